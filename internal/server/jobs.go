package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/gitview"
	"orrery.internal/orrery/internal/mirror"
	"orrery.internal/orrery/internal/notify"
	"orrery.internal/orrery/internal/registry"
	"orrery.internal/orrery/internal/retention"
	"orrery.internal/orrery/internal/secret"
	"orrery.internal/orrery/internal/store"
)

// Upkeep is the settings for the chores.
type Upkeep struct {
	Retain time.Duration `help:"Delete a mirror's releases that have been of no use for this long, such as 2160h. By default, none are deleted."`
}

// background is what runs with no request waiting for it.
type background struct {
	db      *store.Store
	keys    *secret.Secret
	rules   *registry.Registry
	reads   *catalog.Catalog
	syncs   *mirror.Worker
	notices *notify.Service
	git     *gitview.Server
}

// chore is done at once and then every so often. Its times are in the database, so every replica does it, and a restart loses nothing.
type chore struct {
	what  string
	every time.Duration
	do    func(context.Context) error
}

func (s *server) chores(b background) []chore {
	chores := []chore{
		{"queuing the syncs that are due", time.Second, b.db.QueueDueSyncs},
		{"watching over running syncs", store.BeatEvery, b.db.Beat},
		{"releasing what has reached the minimum age", time.Second, b.rules.ReleaseDue},
		{"following the signing key", time.Second, afterChanges(b.db, func(ctx context.Context) error { return b.keys.Follow(ctx, b.db.ClaimPublicKey) })},
		{"emptying the caches", time.Second, afterChanges(b.db, func(ctx context.Context) error { return s.wipeCaches(ctx, b) })},
		{"saving download counts", 2 * time.Second, b.reads.SaveCounts},
		{"ranking by downloads", time.Minute, b.reads.RankByDownloads},
		{"tidying the sources", time.Hour, b.syncs.Housekeep},
		{"deleting expired rows", time.Hour, b.db.Forget},
	}
	if s.Retain > 0 {
		chores = append(chores, chore{"deleting old releases", time.Hour, retention.Sweeper{Store: b.db, Catalog: b.reads, Git: b.git, Period: s.Retain}.Sweep})
	}
	return chores
}

// afterChanges spares an idle database: it leaves out a chore that has succeeded since the last change.
func afterChanges(db *store.Store, do func(context.Context) error) func(context.Context) error {
	var doneAt *uint64
	return func(ctx context.Context) error {
		epoch := db.Epoch()
		if doneAt != nil && *doneAt == epoch {
			return nil
		}
		err := do(ctx)
		if err == nil {
			doneAt = &epoch
		}
		return err
	}
}

// startJobs runs the jobs and the chores. A sync that stop interrupts is taken up by the next server.
func (s *server) startJobs(ctx context.Context, b background) (stop func(), err error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, b.syncs)
	river.AddWorker(workers, b.notices)
	// A sync holds one connection and borrows others, so syncs that had a small pool to themselves would wait for ever.
	_, _, connections := b.db.Connections()
	jobs, err := b.db.NewJobClient(workers, max(1, min(mirror.SyncsAtOnce, int(connections)/2-1)))
	if err != nil {
		return nil, err
	}
	lasting := context.WithoutCancel(ctx)
	if err := errors.Join(s.wipeCaches(ctx, b), jobs.Start(lasting)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var loops sync.WaitGroup
	for _, c := range s.chores(b) {
		loops.Go(func() { s.repeat(ctx, c) })
	}
	return func() {
		cancel()
		loops.Wait()
		stopping, cancel := context.WithTimeout(lasting, shutdownGrace)
		defer cancel()
		if err := b.reads.SaveCounts(stopping); err != nil {
			s.log.Warn("the last download counts are lost", "error", err)
		}
		_ = jobs.StopAndCancel(stopping) // after the grace, stopping goes on without them
	}, nil
}

func (s *server) repeat(ctx context.Context, c chore) {
	for ticks := time.Tick(c.every); ; {
		if err := c.do(ctx); err != nil && ctx.Err() == nil && !store.IsUnavailable(err) { // the store has said so
			s.log.Warn("a chore failed", "chore", c.what, "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

// wipeCaches deletes this replica's copies of purged bytes, even of those purged while it was stopped.
func (s *server) wipeCaches(ctx context.Context, b background) error {
	wipes, err := b.db.Wipes(ctx)
	if err != nil || wipes == 0 {
		return err
	}
	marker, now := s.path("cache/wiped"), fmt.Append(nil, wipes)
	if done, _ := os.ReadFile(marker); bytes.Equal(done, now) {
		return nil
	}
	b.reads.Forget()
	// Moved first, since requests go on writing to it.
	aside := s.path("cache/wiping")
	if err = errors.Join(os.RemoveAll(aside), os.Rename(s.path("cache/views"), aside)); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err := errors.Join(err, os.RemoveAll(aside), b.syncs.SweepCache(ctx)); err != nil {
		return err
	}
	return os.WriteFile(marker, now, 0o600)
}
