package catalog

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/powers"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

// tally holds the downloads that have yet to be stored.
type tally struct {
	mu      sync.Mutex
	fetches map[fetchKey]store.Fetch
	// popularity is store.Popularity's last answer.
	popularity atomic.Pointer[map[int64]int64]
}

type fetchKey struct {
	release int64
	account string
}

func (t *tally) add(fetch store.Fetch) {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := fetchKey{fetch.ReleaseID, fetch.Account}
	fetch.Count += t.fetches[key].Count
	t.fetches[key] = fetch
}

// Count notes a download.
func (c *Catalog) Count(caller *auth.Caller, r *store.Release) {
	c.tally.add(store.Fetch{PluginID: r.PluginID, ReleaseID: r.ID, Account: caller.Name, Count: 1, LastAt: time.Now()})
}

// SaveCounts stores the downloads so far, in one batch. After a failure they wait for the next.
func (c *Catalog) SaveCounts(ctx context.Context) error {
	c.tally.mu.Lock()
	fetches := slices.Collect(maps.Values(c.tally.fetches))
	clear(c.tally.fetches)
	c.tally.mu.Unlock()
	if len(fetches) == 0 {
		return nil
	}
	err := c.store.AddFetches(ctx, fetches)
	if err != nil {
		for _, fetch := range fetches {
			c.tally.add(fetch)
		}
	}
	return err
}

// RankByDownloads reads the counts that searches show and sort by.
func (c *Catalog) RankByDownloads(ctx context.Context) error {
	counts, err := c.store.Popularity(ctx)
	if err == nil {
		c.tally.popularity.Store(&counts)
	}
	return err
}

// Downloads gives a plugin's daily downloads and, to its reviewers, who made them.
func (c *Catalog) Downloads(ctx context.Context, caller *auth.Caller, marketplace, name string, query wire.DownloadsQuery) (*wire.Downloads, error) {
	p, err := c.plugin(ctx, caller, marketplace, name)
	if err == nil && query.Version != "" {
		_, err = c.releaseOf(ctx, caller, p, query.Version)
	}
	if err != nil {
		return nil, err
	}
	var ids []int64
	for _, r := range p.releases {
		if query.Version == "" || r.Version == query.Version {
			ids = append(ids, r.ID)
		}
	}
	return c.store.Downloads(ctx, p.ID, ids, query.Days, caller.Can(auth.Review, &p.in.Marketplace))
}

// Exposure finds releases by what they can do.
func (c *Catalog) Exposure(ctx context.Context, caller *auth.Caller, query wire.ExposureQuery) (*wire.Exposure, error) {
	shelves, err := c.scope(ctx, caller, query.Marketplace)
	if err != nil {
		return nil, err
	}
	query.Runs, query.Event, query.Warning = strings.TrimSpace(query.Runs), strings.TrimSpace(query.Event), strings.ToLower(strings.TrimSpace(query.Warning))
	query.Host = powers.Host(strings.TrimPrefix(strings.TrimSpace(query.Host), "*."))
	for host := range powers.HostsIn([]byte(query.Host)) { // a whole URL was pasted
		query.Host = host
		break
	}
	switch {
	case query.Runs+query.Host+query.Event+query.Warning == "":
		return nil, fault.Invalid.Errorf("name a power to look for: runs, host, event or warning")
	case query.Host != "" && !powers.IsHost(query.Host):
		return nil, fault.Invalid.Errorf("%.130q is not a host, such as api.example.com", query.Host)
	case query.Warning != "" && !slices.Contains(powers.WarningCodes, query.Warning):
		return nil, fault.Invalid.Errorf("%.130q is not one of the warnings %s", query.Warning, strings.Join(powers.WarningCodes, ", "))
	}
	reviewed := slices.DeleteFunc(slices.Clone(shelves), func(s *shelf) bool { return !caller.Can(auth.Review, &s.Marketplace) })
	return c.store.Exposure(ctx, idsOf(shelves), idsOf(reviewed), query)
}
