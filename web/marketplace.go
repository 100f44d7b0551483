package web

import (
	"fmt"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/wire"
)

const (
	marketplacesPerPage = 60
	// A marketplace's page lists up to problemsShown, and ?problems pages through them all.
	problemsShown, problemsPerPage = 2, 100
)

func showMarketplaces(v *visit) error {
	list, err := v.Catalog.Marketplaces(v.ctx(), v.caller)
	if err != nil {
		return err
	}
	return v.show(marketplacesPage(v, list.Marketplaces))
}

func showMarketplace(v *visit) error {
	m, err := v.Catalog.Marketplace(v.ctx(), v.caller, v.marketplace())
	if err != nil {
		return err
	}
	if v.asked("problems") != "" {
		return v.show(problemsPage(v, m))
	}
	plugins, err := v.Catalog.Search(v.ctx(), v.caller, wire.SearchQuery{Marketplace: m.Name, Sort: wire.ByDownloads, Limit: resultsPerPage, Offset: v.offset()})
	if err != nil {
		return err
	}
	return v.show(marketplacePage(v, m, plugins))
}

func startSync(v *visit) error {
	sync, err := v.Registry.StartSync(v.ctx(), v.caller, v.marketplace())
	if err != nil {
		return err
	}
	return v.goTo(syncPath(sync))
}

func syncPath(sync *wire.Sync) string { return fmt.Sprint("/syncs/", sync.ID) }

func (v *visit) administers(marketplace string) bool {
	return v.rights.Has(auth.Administer, marketplace)
}
func (v *visit) reviews(marketplace string) bool { return v.rights.Has(auth.Review, marketplace) }

func kindOf(m *wire.Marketplace) string {
	if m.Hosted {
		return "Hosted"
	}
	return "Mirror"
}
