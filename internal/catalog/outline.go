package catalog

import (
	"context"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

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
	outline = &wire.Plugin{Marketplace: p.in.Name, Name: p.Name, Listing: p.Listing, Listed: p.Listed, Deprecated: told(p.Deprecated, inside)}
	for _, r := range p.releases {
		if inside || !r.Unreleased() {
			outline.Releases = append(outline.Releases, c.describeRelease(p, r, &store.Details{}, inside))
		}
	}
	if p.latest != nil {
		outline.Latest = &outline.Releases[0]
	}
	return outline, inside, nil
}
