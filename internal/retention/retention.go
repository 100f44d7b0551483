// Package retention deletes the releases that mirrors have long had no use for.
package retention

import (
	"context"
	"errors"
	"fmt"
	"time"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/gitview"
	"orrery.internal/orrery/internal/store"
)

// Sweeper keeps what has been of use within Period.
type Sweeper struct {
	Store   *store.Store
	Catalog *catalog.Catalog
	Git     *gitview.Server
	Period  time.Duration
}

// Sweep goes through every mirror that is not being synced. Every replica may call it at any time.
func (s Sweeper) Sweep(ctx context.Context) error {
	// The cutoff moves in steps, since each deletion has the git views built again.
	cutoff := time.Now().Add(-s.Period).Truncate(s.Period / 30)
	marketplaces, err := s.Store.Marketplaces(ctx)
	for _, m := range marketplaces {
		if failure := s.sweep(ctx, m, cutoff); failure != nil && !errors.Is(failure, fault.NotFound) {
			err = errors.Join(err, fmt.Errorf("%s: %w", m.Name, failure))
		}
	}
	return err
}

func (s Sweeper) sweep(ctx context.Context, m store.Marketplace, cutoff time.Time) error {
	expiry, err := s.Store.Expiry(ctx, m.ID, cutoff)
	if len(expiry.Plugins) == 0 {
		return err
	}
	var cuts []store.Cut
	for _, plugin := range append(expiry.Plugins, store.ExpiredPlugin{}) {
		cut := store.Cut{PluginID: plugin.ID, Revision: expiry.Revision}
		view, err := s.Catalog.View(ctx, auth.Itself(), m.Name, plugin.Name)
		if err == nil && view.Purges != m.Purges {
			return nil // one of the two has missed a purge; the next sweep tries again
		}
		if err == nil {
			cut.Commit, err = s.Git.CommitAt(ctx, view, cut.Revision)
		} else if errors.Is(err, fault.NotFound) {
			err = nil // nothing of it was ever released, so it has no commit
		}
		if err != nil {
			return err
		}
		cuts = append(cuts, cut)
	}
	lock, locked, err := s.Store.TryLockSync(ctx, m.ID)
	if !locked {
		return err
	}
	defer lock.Release(ctx)
	return lock.Expire(ctx, m, expiry, cuts)
}
