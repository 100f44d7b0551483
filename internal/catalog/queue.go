package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

// waiting is a release in the review queue.
type waiting struct {
	*store.Release
	plugin *plugin
}

func (w waiting) older() bool {
	return !w.plugin.Present || w.plugin.HeadID != 0 && w.plugin.HeadID != w.ID
}

// Queue lists the releases that wait in the marketplaces that the caller reviews.
func (c *Catalog) Queue(ctx context.Context, caller *auth.Caller, query wire.QueueQuery) (*wire.Queue, error) {
	shelves, err := c.scope(ctx, caller, query.Marketplace)
	if err == nil && query.Marketplace != "" {
		err = caller.Require(auth.Review, &shelves[0].Marketplace)
	}
	if err != nil {
		return nil, err
	}
	queue, name := &wire.Queue{Releases: []wire.Held{}}, ident.Key(strings.TrimSpace(query.Plugin))
	var found []waiting
	for _, s := range shelves {
		if !caller.Can(auth.Review, &s.Marketplace) {
			continue
		}
		contents, err := c.contents(ctx, s)
		if errors.Is(err, fault.NotFound) {
			continue // removed this instant
		} else if err != nil {
			return nil, err
		}
		for _, w := range contents.waiting {
			switch {
			case name != "" && ident.Key(w.plugin.Name) != name:
			case query.All || !w.older():
				found = append(found, w)
			default:
				queue.Older++
			}
		}
	}
	slices.SortFunc(found, func(a, b waiting) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), strings.Compare(a.plugin.slug, b.plugin.slug), cmp.Compare(a.ID, b.ID))
	})
	queue.Total, found = len(found), found[min(query.Offset, len(found)):]
	for _, w := range found[:min(query.Limit, len(found))] {
		p, latest := w.plugin, cmp.Or(w.plugin.latest, &store.Release{})
		queue.Releases = append(queue.Releases, wire.Held{
			Marketplace: p.in.Name, Plugin: p.Name, Version: w.Version, Fingerprint: w.Fingerprint, State: w.State, CreatedAt: w.CreatedAt.UTC(),
			Hold: w.Hold.Hold, Older: w.older(), AgainstVersion: latest.Version, Against: latest.Fingerprint,
			URL: c.publicURL + wire.ReleasePath(p.in.Name, p.Name, w.Version),
		})
	}
	return queue, nil
}
