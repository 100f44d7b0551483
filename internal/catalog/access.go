package catalog

import (
	"cmp"
	"context"
	"slices"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

func (c *Catalog) snapshot(ctx context.Context, caller *auth.Caller, marketplace string) (*snapshot, error) {
	s, err := c.shelf(ctx, caller, marketplace)
	if err != nil {
		return nil, err
	}
	return c.contents(ctx, s)
}

// admits reports whether the caller is told of a plugin's held and rejected releases: its reviewers and its owners are.
func (p *plugin) admits(caller *auth.Caller, owners []string) bool {
	return caller.Can(auth.Review, &p.in.Marketplace) || caller.Owns(&p.in.Marketplace, owners)
}

// insider is admits, and reads the owners only if the answer depends on them.
func (c *Catalog) insider(ctx context.Context, caller *auth.Caller, p *plugin) (bool, error) {
	if inside := p.admits(caller, nil); inside || !caller.Can(auth.Publish, &p.in.Marketplace) {
		return inside, nil
	}
	owners, err := c.store.Owners(ctx, p.ID)
	return p.admits(caller, owners), err
}

// problemsFor keeps from readers the problems of a plugin whose source holds a release that they may not be told of,
// since those name the plugin and that release's files. The snapshot is taken after the problems were read, so it has that release.
func (c *Catalog) problemsFor(ctx context.Context, caller *auth.Caller, m *store.Marketplace, problems []wire.Problem) ([]wire.Problem, error) {
	if len(problems) == 0 || caller.Can(auth.Review, m) {
		return problems, nil
	}
	s, err := c.snapshot(ctx, caller, m.Name)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(problems, func(problem wire.Problem) bool {
		p := s.byName[ident.Key(problem.Plugin)]
		return p != nil && slices.ContainsFunc(p.releases, func(r *store.Release) bool { return r.ID == p.HeadID && r.Unreleased() })
	}), nil
}

// plugin finds one. One of which nothing has been released exists only for insiders.
func (c *Catalog) plugin(ctx context.Context, caller *auth.Caller, marketplace, name string) (*plugin, error) {
	s, err := c.snapshot(ctx, caller, marketplace)
	if err != nil {
		return nil, err
	}
	if p := s.byName[ident.Key(name)]; p != nil && p.released {
		return p, nil
	} else if p != nil {
		if inside, err := c.insider(ctx, caller, p); inside || err != nil {
			return p, err
		}
	}
	return nil, s.noPlugin(name)
}

func (s *snapshot) noPlugin(name string) error {
	if renamed := s.About.Renames[name]; renamed != nil {
		return fault.NotFound.Errorf("%.130q is now called %q in %s", name, *renamed, s.Name)
	}
	return fault.NotFound.Errorf("there is no plugin %.130q in %s", name, s.Name)
}

// Ref names a release exactly.
type Ref struct{ Marketplace, Plugin, Version string }

// release finds one that the caller may be told of.
func (c *Catalog) release(ctx context.Context, caller *auth.Caller, ref Ref) (*plugin, *store.Release, error) {
	p, err := c.plugin(ctx, caller, ref.Marketplace, ref.Plugin)
	if err != nil {
		return nil, nil, err
	}
	r, err := c.releaseOf(ctx, caller, p, ref.Version)
	return p, r, err
}

func (c *Catalog) releaseOf(ctx context.Context, caller *auth.Caller, p *plugin, version string) (*store.Release, error) {
	for _, r := range p.releases {
		if r.Version == version && !r.Unreleased() {
			return r, nil
		} else if r.Version == version {
			if inside, err := c.insider(ctx, caller, p); inside || err != nil {
				return r, err
			}
		}
	}
	return nil, fault.NotFound.Errorf("%s@%s has no release %.130q; the latest is %s", p.Name, p.in.Name, version, cmp.Or(p.latest, &store.Release{Version: "none"}).Version)
}

// mayOpen says whether the caller may look into a release that they may be told of. Reviewers may into any that still has bytes.
func (p *plugin) mayOpen(caller *auth.Caller, r *store.Release) error {
	if caller.Can(auth.Review, &p.in.Marketplace) && !r.Purged {
		return nil
	}
	return p.served(r)
}

// served refuses a release that no one may install.
func (p *plugin) served(r *store.Release) error {
	switch {
	case r.State.Served():
		return nil
	case r.State == wire.StateRevoked:
		return fault.Gone.Errorf("%s@%s %s has been revoked: %s", p.Name, p.in.Name, r.Version, p.in.revoked[r.Fingerprint].Decision.Why())
	}
	return fault.NotFound.Errorf("%s@%s %s is %s, and cannot be installed until a reviewer approves it", p.Name, p.in.Name, r.Version, r.State)
}

func reasonOf(decision *wire.Decision) string {
	if decision == nil {
		return ""
	}
	return decision.Why()
}
