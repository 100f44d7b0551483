package server

import (
	"context"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/viewcache"
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("orrery_"+name, help, labels, nil)
}

// A mirror goes by its id, since /metrics needs no token and a name may be private.
var (
	mirrorAge      = gauge("mirror_age_seconds", "Time since a mirror that is not paused was last read successfully.", "marketplace_id")
	mirrorFailures = gauge("mirror_failures", "A mirror's failed syncs in a row.", "marketplace_id")
	jobs           = gauge("jobs", "Jobs over all replicas. Syncs are in the default queue.", "queue", "state")
	heldReleases   = gauge("held_releases", "Releases in the review queue.")
	cacheBytes     = gauge("cache_bytes", "What a cache of this replica holds.", "cache")
	cacheLimit     = gauge("cache_limit_bytes", "The most that it may hold.", "cache")
	dbConnections  = gauge("db_connections", "This replica's pool of connections.", "state")
	dbUp           = gauge("db_up", "1 if the database answers.")
)

// gauges reads its figures when it is scraped.
type gauges struct {
	db    *store.Store
	reads *catalog.Catalog
	views *viewcache.Cache
}

// Describe implements prometheus.Collector. Giving nothing leaves it unchecked, and so spares a query at start.
func (gauges) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (g gauges) Collect(to chan<- prometheus.Metric) {
	set := func(desc *prometheus.Desc, value float64, labels ...string) {
		to <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	used, limit := g.views.Usage()
	for _, cache := range append(g.reads.CacheSizes(), catalog.CacheSize{Name: "disk", Bytes: uint64(used), Limit: uint64(limit)}) {
		set(cacheBytes, float64(cache.Bytes), cache.Name)
		set(cacheLimit, float64(cache.Limit), cache.Name)
	}
	acquired, idle, most := g.db.Connections()
	for state, count := range map[string]int32{"acquired": acquired, "idle": idle, "max": most} {
		set(dbConnections, float64(count), state)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	stored, err := g.db.Gauges(ctx)
	if err != nil {
		set(dbUp, 0)
		return
	}
	set(dbUp, 1)
	set(heldReleases, float64(stored.Held))
	for _, m := range stored.Mirrors {
		id := strconv.FormatInt(m.MarketplaceID, 10)
		set(mirrorAge, m.AgeSeconds, id)
		set(mirrorFailures, float64(m.Failures), id)
	}
	for _, j := range stored.Jobs {
		set(jobs, float64(j.Count), j.Queue, j.State)
	}
}
