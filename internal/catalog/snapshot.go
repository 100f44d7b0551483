package catalog

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/version"
	"orrery.internal/orrery/internal/wire"
)

// snapshot is a marketplace's plugins and releases at one moment. It never changes.
type snapshot struct {
	store.Header
	// listed is sorted by name; byName also has the plugins that left.
	listed  []*plugin
	byName  map[string]*plugin
	index   lazy[Index]
	waiting []waiting
	// revoked has, by fingerprint, the revocations that are in force, and reinstated the last word on the others.
	revoked, reinstated map[string]*store.Revocation
}

type plugin struct {
	*store.Plugin
	in   *snapshot
	slug string
	// latest is nil if no release is live.
	latest *store.Release
	// releases has the latest first, then those that the branch has held, then those from tags.
	releases []*store.Release
	// released says that readers have been told of some release.
	released bool

	parse      sync.Once
	candidates []version.Candidate
}

func (c *Catalog) contents(ctx context.Context, s *shelf) (*snapshot, error) {
	return s.contents.get(func() (*snapshot, error) {
		contents, err := c.store.Contents(ctx, s.ID)
		if err != nil {
			return nil, err
		}
		return newSnapshot(contents), nil
	})
}

func newSnapshot(contents *store.Contents) *snapshot {
	s := &snapshot{Header: contents.Header, byName: make(map[string]*plugin, len(contents.Plugins))}
	byID := make(map[int64]*plugin, len(contents.Plugins))
	for i := range contents.Plugins {
		p := &plugin{Plugin: &contents.Plugins[i], in: s, slug: ident.Slug(contents.Plugins[i].Name)}
		if s.byName[ident.Key(p.Name)], byID[p.ID] = p, p; p.Listed {
			s.listed = append(s.listed, p)
		}
	}
	for i := range contents.Releases {
		r := &contents.Releases[i]
		p := byID[r.PluginID]
		if p.released = p.released || !r.Unreleased(); r.Waits() {
			s.waiting = append(s.waiting, waiting{r, p})
		}
		if r.ID == p.LatestID {
			// Until the return to an earlier release is approved, this one is what every view gives.
			p.latest, r.Retreated = r, false
		} else {
			p.releases = append(p.releases, r)
		}
	}
	for _, p := range byID {
		slices.SortFunc(p.releases, func(a, b *store.Release) int {
			return cmp.Or(cmp.Compare(b.BranchSince, a.BranchSince), cmp.Compare(b.ID, a.ID))
		})
		if p.latest != nil {
			p.releases = slices.Insert(p.releases, 0, p.latest)
		}
	}
	s.addRevocations(contents.Revocations)
	return s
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
func (p *plugin) best(within version.Range) *store.Release {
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
