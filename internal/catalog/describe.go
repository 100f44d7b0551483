package catalog

import (
	"context"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

// Marketplaces describes those that the caller can see.
func (c *Catalog) Marketplaces(ctx context.Context, caller *auth.Caller) (*wire.Marketplaces, error) {
	d, err := c.directory.Get(ctx)
	if err != nil {
		return nil, err
	}
	shelves, err := d.visible(caller)
	if err != nil {
		return nil, err
	}
	mirrors, err := c.store.Mirrors(ctx, idsOf(shelves))
	list := &wire.Marketplaces{Marketplaces: make([]wire.Marketplace, len(mirrors))}
	for i := range mirrors {
		list.Marketplaces[i] = *c.describeMirror(caller, &mirrors[i])
	}
	return list, err
}

func idsOf(shelves []*shelf) []int64 {
	ids := make([]int64, len(shelves))
	for i, s := range shelves {
		ids[i] = s.ID
	}
	return ids
}

// Marketplace describes one marketplace.
func (c *Catalog) Marketplace(ctx context.Context, caller *auth.Caller, name string) (*wire.Marketplace, error) {
	s, err := c.shelf(ctx, caller, name)
	if err != nil {
		return nil, err
	}
	mirror, err := c.store.Mirror(ctx, s.ID)
	if err != nil {
		return nil, err
	}
	return c.describeMirror(caller, mirror), nil
}

func (c *Catalog) describeMirror(caller *auth.Caller, m *store.Mirror) *wire.Marketplace {
	described := &wire.Marketplace{
		Name: m.Name, URL: c.publicURL + "/m/" + m.Name, Description: m.About.Description, Hosted: m.Hosted(), Audience: m.Audience,
		Commit: m.Commit, Revision: m.Revision, Plugins: m.Listed, Problems: m.Problems, SyncedAt: m.SyncedAt,
	}
	if m.Failure.String != "" {
		described.Problems = append([]wire.Problem{{Message: "the last sync failed, so the catalog is as it was before: " + m.Failure.String}}, m.Problems...)
	}
	if !m.Hosted() && caller.Can(auth.Administer, &m.Marketplace) {
		described.Mirror = &wire.Mirror{
			Source: m.Source, Ref: m.Ref, HasCredential: m.Credential != nil, IntervalSeconds: m.IntervalSeconds,
			Tags: m.TagLimit, Paused: m.Paused, Failures: m.Failures, HasWebhook: m.WebhookSecret != nil,
		}
		if !m.Paused {
			described.Mirror.NextSyncAt = &m.NextSyncAt
		}
	}
	return described
}

// Plugin describes a plugin and its releases.
func (c *Catalog) Plugin(ctx context.Context, caller *auth.Caller, marketplace, name string) (*wire.Plugin, error) {
	p, err := c.plugin(ctx, caller, marketplace, name)
	if err != nil {
		return nil, err
	}
	details, err := c.store.Details(ctx, p.in.ID, p.ID, p.latest.ID)
	if err != nil {
		return nil, err
	}
	described := &wire.Plugin{Marketplace: p.in.Name, Name: p.Name, Listing: p.Listing, Listed: p.Listed, Problems: []wire.Problem{}}
	for _, r := range p.releases {
		described.Releases = append(described.Releases, c.describeRelease(p, r, details))
	}
	if caller.Can(auth.Publish, &p.in.Marketplace) {
		described.Owners = details.Owners
	}
	described.Latest = new(described.Releases[0])
	described.Latest.Card = &details.Card
	for _, problem := range details.Problems {
		if ident.Key(problem.Plugin) == ident.Key(p.Name) {
			described.Problems = append(described.Problems, problem)
		}
	}
	return described, nil
}

// Release describes one release, with its card.
func (c *Catalog) Release(ctx context.Context, caller *auth.Caller, ref Ref) (*wire.Release, error) {
	p, r, err := c.release(ctx, caller, ref)
	if err != nil {
		return nil, err
	}
	details, err := c.store.Details(ctx, p.in.ID, p.ID, r.ID)
	if err != nil {
		return nil, err
	}
	described := c.describeRelease(p, r, details)
	described.Card = &details.Card
	return &described, nil
}

func (c *Catalog) describeRelease(p *plugin, r *store.Release, details *store.Details) wire.Release {
	return wire.Release{
		Version: r.Version, Fingerprint: r.Fingerprint, State: r.State, Retreated: r.Retreated,
		Tarball: c.tarballOf(p, r), Provenance: details.Provenances[r.ID], CreatedAt: r.CreatedAt.UTC(),
	}
}
