package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/version"
	"orrery.internal/orrery/internal/wire"
)

// snapshot is a marketplace's plugins and releases at one moment. It never changes.
type snapshot struct {
	store.Header
	mark store.Mark
	// all and listed are sorted by name. all and byName also have the plugins that left.
	all, listed []*record
	byName      map[string]*plugin
	index       *lazy[Index]
	waiting     []waiting
	// revoked has, by fingerprint, the revocations that are in force, and reinstated the last word on the others.
	revoked, reinstated map[string]*store.Revocation
}

// plugin is a record in one snapshot.
type plugin struct {
	*record
	in *snapshot
}

// record is a plugin with its releases. Snapshots share it until the plugin changes.
type record struct {
	*store.Plugin
	key, slug string
	// latest is nil if no release is live.
	latest *store.Release
	// releases has the latest first, then those that the branch has held, then those from tags.
	releases []*store.Release
	// released says that readers have been told of some release, and waits that some release is in the review queue.
	released, waits bool

	parse      sync.Once
	candidates []version.Candidate
}

// contents reads only what has changed since the marketplace's last snapshot.
func (c *Catalog) contents(ctx context.Context, s *shelf) (*snapshot, error) {
	return s.contents.get(func() (*snapshot, error) {
		return s.last.getIf(func(last *snapshot) bool { return last.Marketplace == s.Marketplace }, func() (*snapshot, error) {
			ctx, cancel := forEveryone(ctx)
			defer cancel()
			last := cmp.Or(s.last.value.Load(), &snapshot{})
			contents, err := c.store.Contents(ctx, s.ID, last.mark)
			if err != nil {
				return nil, err
			}
			c.work.snapshots.Add(1)
			c.work.plugins.Add(int64(len(contents.Plugins)))
			return last.with(contents), nil
		})
	})
}

func (s *snapshot) with(contents *store.Contents) *snapshot {
	next := &snapshot{Header: contents.Header, mark: contents.Mark, all: recordsOf(contents), index: &lazy[Index]{}}
	if !contents.Whole {
		next.all = overlay(s.all, next.all, func(a, b *record) int { return strings.Compare(a.key, b.key) })
		if next.Revision == s.Revision && next.Purges == s.Purges {
			next.index = s.index
		}
	}
	plugins := make([]plugin, len(next.all))
	next.byName, next.listed = make(map[string]*plugin, len(plugins)), make([]*record, 0, len(plugins))
	for i, p := range next.all {
		plugins[i] = plugin{p, next}
		if next.byName[p.key] = &plugins[i]; p.Listed {
			next.listed = append(next.listed, p)
		}
		for j := 0; p.waits && j < len(p.releases); j++ {
			if r := p.releases[j]; r.Waits() {
				next.waiting = append(next.waiting, waiting{r, &plugins[i]})
			}
		}
	}
	next.addRevocations(contents.Revocations)
	return next
}

// overlay merges two sorted lists into a new one, comparing only for the items of top. Those replace their equals.
func overlay[T any](base, top []T, compare func(a, b T) int) []T {
	merged := make([]T, 0, len(base)+len(top))
	for _, item := range top {
		at, found := slices.BinarySearchFunc(base, item, compare)
		if merged = append(append(merged, base[:at]...), item); found {
			at++
		}
		base = base[at:]
	}
	return append(merged, base...)
}

func recordsOf(contents *store.Contents) []*record {
	records, byID := make([]*record, len(contents.Plugins)), make(map[int64]*record, len(contents.Plugins))
	for i, p := range contents.Plugins {
		records[i] = &record{Plugin: p, key: ident.Key(p.Name), slug: ident.Slug(p.Name)}
		byID[p.ID] = records[i]
	}
	for _, r := range contents.Releases {
		p := byID[r.PluginID]
		p.released, p.waits = p.released || !r.Unreleased(), p.waits || r.Waits()
		if r.ID == p.LatestID {
			// Until the return to an earlier release is approved, this one is what every view gives.
			p.latest, r.Retreated = r, false
		} else {
			p.releases = append(p.releases, r)
		}
	}
	for _, p := range records {
		slices.SortFunc(p.releases, func(a, b *store.Release) int {
			return cmp.Or(cmp.Compare(b.BranchSince, a.BranchSince), cmp.Compare(b.ID, a.ID))
		})
		if p.latest != nil {
			p.releases = slices.Insert(p.releases, 0, p.latest)
		}
	}
	return records
}

// addRevocations takes them oldest first.
func (s *snapshot) addRevocations(revocations []store.Revocation) {
	s.revoked, s.reinstated = map[string]*store.Revocation{}, map[string]*store.Revocation{}
	for i, r := range revocations {
		if r.Active {
			s.revoked[r.Fingerprint] = &revocations[i]
			delete(s.reinstated, r.Fingerprint)
		} else if s.revoked[r.Fingerprint] == nil {
			s.reinstated[r.Fingerprint] = &revocations[i]
		}
	}
}

// best returns the release that a range chooses, or nil.
func (p *record) best(within version.Range) *store.Release {
	p.parse.Do(func() {
		for _, r := range p.releases {
			p.candidates = append(p.candidates, version.Candidate{Version: version.Parse(r.Version), ExactOnly: r.Retreated || r.State != wire.StateLive})
		}
	})
	if i := within.Best(p.candidates); i >= 0 && p.releases[i].State.Served() {
		return p.releases[i]
	}
	return nil
}

func (c *Catalog) tarballOf(p *plugin, r *store.Release) wire.Tarball {
	return wire.Tarball{URL: c.publicURL + wire.TarballPath(p.in.Name, p.Name, r.Version), SHA256: r.SHA256, Size: r.Size}
}
