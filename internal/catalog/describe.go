package catalog

import (
	"context"
	"errors"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

// Marketplaces describes those that the caller can see.
func (c *Catalog) Marketplaces(ctx context.Context, caller *auth.Caller) (*wire.Marketplaces, error) {
	shelves, err := c.scope(ctx, caller, "")
	if err != nil {
		return nil, err
	}
	mirrors, err := c.store.Mirrors(ctx, idsOf(shelves))
	if err != nil {
		return nil, err
	}
	list := &wire.Marketplaces{Marketplaces: make([]wire.Marketplace, 0, len(mirrors))}
	for i := range mirrors {
		described, err := c.describeMirror(ctx, caller, &mirrors[i])
		if errors.Is(err, fault.NotFound) {
			continue // removed this instant
		} else if err != nil {
			return nil, err
		}
		list.Marketplaces = append(list.Marketplaces, *described)
	}
	return list, nil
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
	return c.describeMirror(ctx, caller, mirror)
}

func (c *Catalog) describeMirror(ctx context.Context, caller *auth.Caller, m *store.Mirror) (*wire.Marketplace, error) {
	problems, err := c.problemsFor(ctx, caller, &m.Marketplace, m.Problems)
	if err != nil {
		return nil, err
	}
	described := &wire.Marketplace{
		Name: m.Name, URL: c.publicURL + "/m/" + m.Name, Description: m.About.Description, Hosted: m.Hosted(), Audience: m.Audience,
		Commit: m.Commit, Revision: m.Revision, Plugins: m.Listed, Problems: problems, SyncedAt: m.SyncedAt,
	}
	if m.Failure.String != "" {
		described.Problems = append([]wire.Problem{{Message: "the last sync failed, so the catalog is as it was before: " + m.Failure.String}}, problems...)
	}
	if caller.Can(auth.Review, &m.Marketplace) || caller.Can(auth.Publish, &m.Marketplace) {
		described.Policy = &m.Policy
	}
	if !m.Hosted() && caller.Can(auth.Administer, &m.Marketplace) {
		described.Mirror = &wire.Mirror{
			ID: m.ID, Source: m.Source, Ref: m.Ref, HasCredential: m.Credential != nil, IntervalSeconds: m.IntervalSeconds,
			Tags: m.TagLimit, Paused: m.Paused, Failures: m.Failures, HasWebhook: m.WebhookSecret != nil,
		}
		if !m.Paused {
			described.Mirror.NextSyncAt = &m.NextSyncAt
		}
	}
	return described, nil
}

// Plugin describes a plugin and its releases.
func (c *Catalog) Plugin(ctx context.Context, caller *auth.Caller, marketplace, name string) (*wire.Plugin, error) {
	p, err := c.plugin(ctx, caller, marketplace, name)
	if err != nil {
		return nil, err
	}
	details, err := c.store.Details(ctx, p.in.ID, p.ID, p.LatestID)
	if err != nil {
		return nil, err
	}
	described := c.describePlugin(p, details, p.admits(caller, details.Owners))
	if caller.Can(auth.Publish, &p.in.Marketplace) {
		described.Owners = details.Owners
	}
	for _, problem := range details.Problems {
		if ident.Key(problem.Plugin) == ident.Key(p.Name) {
			described.Problems = append(described.Problems, problem)
		}
	}
	described.Problems, err = c.problemsFor(ctx, caller, &p.in.Marketplace, described.Problems)
	return described, err
}

// Outline is Plugin from memory, and so without card, provenance, owners or problems.
// It also says whether the caller reviews or owns the plugin.
func (c *Catalog) Outline(ctx context.Context, caller *auth.Caller, marketplace, name string) (outline *wire.Plugin, inside bool, err error) {
	p, err := c.plugin(ctx, caller, marketplace, name)
	if err != nil {
		return nil, false, err
	}
	if inside, err = c.insider(ctx, caller, p); err != nil {
		return nil, false, err
	}
	return c.describePlugin(p, &store.Details{}, inside), inside, nil
}

func (c *Catalog) describePlugin(p *plugin, details *store.Details, inside bool) *wire.Plugin {
	described := &wire.Plugin{
		Marketplace: p.in.Name, Name: p.Name, Listing: p.Listing, Listed: p.Listed, Deprecated: told(p.Deprecated, inside), Problems: []wire.Problem{},
	}
	for _, r := range p.releases {
		if inside || !r.Unreleased() {
			described.Releases = append(described.Releases, c.describeRelease(p, r, details, inside))
		}
	}
	if p.latest != nil {
		described.Latest = new(described.Releases[0])
		described.Latest.Card = details.Card
	}
	return described
}

// Release describes one release, with its card.
func (c *Catalog) Release(ctx context.Context, caller *auth.Caller, ref Ref) (*wire.Release, error) {
	p, r, err := c.release(ctx, caller, ref)
	if err != nil {
		return nil, err
	}
	return c.withCard(ctx, caller, p, r)
}

// withCard leaves out the card of a revoked release, but for insiders: it may hold what the release was revoked for.
func (c *Catalog) withCard(ctx context.Context, caller *auth.Caller, p *plugin, r *store.Release) (*wire.Release, error) {
	details, err := c.store.Details(ctx, p.in.ID, p.ID, r.ID)
	if err != nil {
		return nil, err
	}
	inside := p.admits(caller, details.Owners)
	described := c.describeRelease(p, r, details, inside)
	if inside || r.State.Served() {
		described.Card = details.Card
	}
	return &described, nil
}

func (c *Catalog) describeRelease(p *plugin, r *store.Release, details *store.Details, inside bool) wire.Release {
	described := wire.Release{
		Version: r.Version, Fingerprint: r.Fingerprint, State: r.State, Retreated: r.Retreated, Purged: r.Purged, PowersKey: r.PowersKey,
		Tarball: c.tarballOf(p, r), Provenance: details.Provenances[r.ID], CreatedAt: r.CreatedAt.UTC(), Agents: r.Agents, Logo: r.Logo,
	}
	switch {
	case r.State == wire.StateRevoked:
		described.Decision = told(&p.in.revoked[r.Fingerprint].Decision, inside)
	case inside:
		described.Hold, described.Decision = r.Waiting(), r.Decision
	case r.State == wire.StateYanked:
		described.Decision = told(r.Decision, inside)
	}
	return described
}

// told keeps from readers who decided, and where.
func told(decision *wire.Decision, inside bool) *wire.Decision {
	if decision == nil || inside {
		return decision
	}
	return &wire.Decision{Action: decision.Action, Reason: decision.Reason, At: decision.At}
}
