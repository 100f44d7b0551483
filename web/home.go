package web

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/a-h/templ"

	"orrery.internal/orrery/internal/api"
	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/wire"
)

const (
	resultsPerPage = 20
	// The home page shows this many of each list.
	homePlugins, homeMarketplaces, homeCategories = 6, 6, 14
	// facetsShown are open; the rest of a facet's values, up to facetsListed, are folded away.
	facetsShown, facetsListed = 7, 25
)

// filters are the names in a search's address, besides its words, order and offset. They are the API's.
var filters = []string{"category", "marketplace", "agent", "kind", "noCode", "version"}

var orders = []option{
	{value: string(wire.ByRelevance), label: "Best match"}, {value: string(wire.ByDownloads), label: "Most downloaded"},
	{value: string(wire.ByNewest), label: "Newest"}, {value: string(wire.ByName), label: "Name"},
}

func (v *visit) isFiltered() bool {
	return slices.ContainsFunc(filters, func(name string) bool { return v.asked(name) != "" })
}

func (v *visit) isSearching() bool {
	return v.asked("q") != "" || v.asked("sort") != "" || v.isFiltered()
}

func showHome(v *visit) error {
	switch {
	case len(v.rights.Where(auth.Read)) == 0:
		return v.show(closedPage(v))
	case v.isSearching():
		return showResults(v)
	}
	lists, err := v.sharedLists()
	if err != nil {
		return err
	}
	return v.show(homePage(v, lists))
}

var errCatalogMoved = errors.New("the catalog changed while it was read")

// sharedLists are kept for those who see the same plugins, since each takes a pass over the whole catalog.
// Downloads are ranked once a minute, only admins see that a mirror is paused, and only reviewers see every problem.
func (v *visit) sharedLists() (templ.Component, error) {
	stamp := v.rights.Stamp()
	key := fmt.Sprintln("home", stamp, v.rights.Where(auth.Administer), v.rights.Where(auth.Review), time.Now().Unix()/60)
	shared, err := v.fragments.get(v.ctx(), key, func() (templ.Component, error) {
		lists, err := v.homeLists()
		if err != nil {
			return nil, err
		}
		// The lists may have a marketplace that came after the stamp, and that others with this stamp may not see.
		after, err := v.Catalog.Rights(v.ctx(), v.caller)
		if err == nil && after.Stamp() != stamp {
			err = errCatalogMoved
		}
		return lists, err
	})
	if errors.Is(err, errCatalogMoved) {
		return v.homeLists()
	}
	return shared, err
}

func (v *visit) homeLists() (templ.Component, error) {
	newest, newestErr := v.Catalog.Search(v.ctx(), v.caller, wire.SearchQuery{Sort: wire.ByNewest, Limit: homePlugins})
	popular, popularErr := v.Catalog.Search(v.ctx(), v.caller, wire.SearchQuery{Sort: wire.ByDownloads, Limit: homePlugins})
	list, err := v.Catalog.Marketplaces(v.ctx(), v.caller)
	if err := cmp.Or(newestErr, popularErr, err); err != nil {
		return nil, err
	}
	slices.SortStableFunc(list.Marketplaces, func(a, b wire.Marketplace) int { return cmp.Compare(b.Plugins, a.Plugins) })
	return overview(v, popular, newest, list.Marketplaces), nil
}

func showResults(v *visit) error {
	query := wire.SearchQuery{
		Words: v.asked("q"), Category: v.asked("category"), Marketplace: v.asked("marketplace"), Version: v.asked("version"),
		Kind: v.asked("kind"), Agent: v.asked("agent"), NoCode: v.asked("noCode") != "" && v.asked("noCode") != "false",
		Sort: cmp.Or(wire.Order(v.asked("sort")), wire.ByRelevance), Limit: resultsPerPage, Offset: v.offset(),
	}
	page, err := &wire.SearchPage{}, api.Check(v.Host, query)
	if err == nil {
		page, err = v.Catalog.Search(v.ctx(), v.caller, query)
	}
	if errors.Is(err, fault.Invalid) { // such as half a version range, which its field should keep
		var message string
		v.status, message = v.Explain(v.ctx(), err)
		return v.show(homePage(v, results(v, &wire.SearchPage{}, sentence(message))))
	} else if err != nil {
		return err
	}
	return v.show(homePage(v, results(v, page, "")))
}

func first[T any](all []T, n int) []T { return all[:min(len(all), n)] }

// planet is a body in the home page's drawing, on an arm from its centre.
type planet struct {
	orbit, size, x, y int
	class             string
}

func newPlanet(orbit, size int, degrees float64, class string) planet {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return planet{orbit, size, int(math.Round(float64(orbit) * cos)), int(math.Round(float64(orbit) * sin)), class}
}

var planets = []planet{
	newPlanet(58, 6, 205, "h1"), newPlanet(94, 10, 318, "h3"), newPlanet(134, 8, 112, "h0"), newPlanet(176, 15, 168, "h5"), newPlanet(214, 9, 242, "h6"),
}
