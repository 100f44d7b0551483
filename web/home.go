package web

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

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
	facetsShown, facetsListed = 7, 40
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
	var popular, newest *wire.SearchPage
	var marketplaces *wire.Marketplaces
	var reads errgroup.Group
	reads.Go(func() (err error) {
		marketplaces, err = v.Catalog.Marketplaces(v.ctx(), v.caller)
		return err
	})
	reads.Go(func() (err error) {
		newest, err = v.Catalog.Search(v.ctx(), v.caller, wire.SearchQuery{Sort: wire.ByNewest, Limit: homePlugins})
		return err
	})
	popular, err := v.Catalog.Search(v.ctx(), v.caller, wire.SearchQuery{Sort: wire.ByDownloads, Limit: homePlugins})
	if err := cmp.Or(reads.Wait(), err); err != nil {
		return err
	}
	slices.SortStableFunc(marketplaces.Marketplaces, func(a, b wire.Marketplace) int { return cmp.Compare(b.Plugins, a.Plugins) })
	return v.show(homePage(v, overview(v, popular, newest, marketplaces.Marketplaces)))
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
