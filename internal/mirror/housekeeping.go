package mirror

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/plugin"
	"orrery.internal/orrery/internal/registry"
	"orrery.internal/orrery/internal/store"
)

// Housekeep does the chores that no request waits for.
func (w *Worker) Housekeep(ctx context.Context) error {
	return errors.Join(w.SweepCache(ctx), w.remakeCards(ctx))
}

// cacheName changes with each purge, so that the fetched copy of the purged files is swept away.
func cacheName(m store.Marketplace) string {
	return strings.TrimSuffix(fmt.Sprint(m.ID, ".", m.Purges), ".0")
}

// SweepCache deletes what removed marketplaces, purges and crashes left behind.
func (w *Worker) SweepCache(ctx context.Context) error {
	if err := os.MkdirAll(w.CacheDir, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(w.CacheDir) // before the ids, or a marketplace added meanwhile would seem removed
	if err != nil {
		return err
	}
	marketplaces, err := w.Store.AllMarketplaces(ctx)
	if err != nil {
		return err
	}
	used := map[string]bool{}
	for _, m := range marketplaces {
		used[cacheName(m)] = true
	}
	for _, entry := range entries {
		if !used[entry.Name()] {
			err = errors.Join(err, os.RemoveAll(filepath.Join(w.CacheDir, entry.Name())))
		}
	}
	return err
}

// remakeCards reads again each tarball whose card an earlier reader made. No release changes.
func (w *Worker) remakeCards(ctx context.Context) error {
	for before := int64(math.MaxInt64); ; {
		outdated, err := w.Store.OutdatedReleases(ctx, plugin.ReaderVersion, before)
		if len(outdated) == 0 {
			return err
		}
		for _, release := range outdated {
			if err := w.remakeCard(ctx, release); err != nil && ctx.Err() == nil {
				w.Log.Warn("cannot make a release's card again", "plugin", release.Plugin, "error", err)
			}
			before = release.ID
		}
	}
}

func (w *Worker) remakeCard(ctx context.Context, release store.OutdatedRelease) (err error) {
	defer w.survivePanic(release.Plugin, &err)
	dir, err := os.MkdirTemp(w.CacheDir, "card")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	tree, files, err := bundle.Unpack(w.Store.OpenTarball(ctx, release.MarketplaceID, release.SHA256, release.Size), dir, w.Limits)
	if err != nil {
		return err
	}
	read, err := plugin.Read(tree, release.Plugin, w.Limits)
	if err != nil {
		return err
	}
	return w.Store.ReplaceDerived(ctx, release, registry.Derive(read, files))
}
