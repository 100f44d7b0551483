// Package mirror keeps marketplaces in step with their sources.
package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/riverqueue/river"
	"golang.org/x/sync/semaphore"

	"orrery.internal/orrery/internal/cores"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/gitpack"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/registry"
	"orrery.internal/orrery/internal/source"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

const (
	// SyncsAtOnce is how many marketplaces one server syncs at a time.
	SyncsAtOnce = 8
	syncTimeout = time.Hour
	// maxStarts keeps a source that brings the server down from doing so at every restart.
	maxStarts  = 3
	maxBackOff = time.Hour
	// One failure is no news, so the notice goes out once, with the second in a row.
	failuresToNotify = 2

	removed = "the marketplace was removed"
)

// Parts are what a Worker works with.
type Parts struct {
	Store    *store.Store
	Registry *registry.Registry
	Fetcher  *source.Fetcher
	Limits   *limit.Set
	// CacheDir holds nothing that cannot be fetched again.
	CacheDir string
	// Changed is called after a sync that changed a marketplace, once no one is waiting.
	Changed func(ctx context.Context, marketplace string) error
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Worker runs sync jobs.
type Worker struct {
	river.WorkerDefaults[store.SyncJob]
	Parts
	cores *semaphore.Weighted
	// hostSlots limits how many fetches, over all syncs, go to one host at a time.
	hostSlots sync.Map
	// failing maps a marketplace's id to its failures.
	failing   sync.Map
	durations *prometheus.HistogramVec
	releases  prometheus.Counter
	// shrink gives memory back once syncs have been quiet for a moment; an idle runtime would keep it for minutes.
	shrink *time.Timer
}

// NewWorker makes a Worker.
func NewWorker(parts Parts) *Worker {
	count, metrics := cores.Shared.Count(), promauto.With(parts.Metrics)
	shrink := time.AfterFunc(time.Hour, func() {
		runtime.GC() // the first collection only ages what pools hold
		debug.FreeOSMemory()
	})
	shrink.Stop()
	return &Worker{
		shrink: shrink, Parts: parts, cores: semaphore.NewWeighted(int64(count)),
		durations: metrics.NewHistogramVec(prometheus.HistogramOpts{
			Name: "orrery_sync_duration_seconds", Help: "How long syncs took, by how they ended.", Buckets: prometheus.ExponentialBuckets(0.025, 4, 8),
		}, []string{"state"}),
		releases: metrics.NewCounter(prometheus.CounterOpts{Name: "orrery_releases_made_total", Help: "Releases made by syncs."}),
	}
}

// Work implements river.Worker. A job that finds its marketplace locked leaves its sync to the holder,
// who looks again after letting go.
func (w *Worker) Work(ctx context.Context, job *river.Job[store.SyncJob]) error {
	id := job.Args.MarketplaceID
	for queued := true; queued; {
		lock, locked, err := w.Store.TryLockSync(ctx, id)
		if !locked {
			return err
		}
		if err := w.syncLocked(ctx, lock, id); err != nil {
			return err
		}
		if queued, err = w.Store.HasQueuedSync(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

func (w *Worker) syncLocked(ctx context.Context, lock *store.SyncLock, marketplaceID int64) error {
	defer lock.Release(ctx)
	next, found, err := lock.StartSync(ctx)
	if !found {
		return err
	}
	mirror, err := w.Store.Mirror(ctx, marketplaceID)
	if errors.Is(err, fault.NotFound) {
		return w.Store.EndSync(ctx, store.SyncEnd{SyncID: next.ID, Failure: removed})
	}
	if err != nil {
		return err
	}
	if next.Proposal != nil {
		mirror.IntervalSeconds = *cmp.Or(next.Proposal.Settings.IntervalSeconds, &mirror.IntervalSeconds)
		mirror.TagLimit = *cmp.Or(next.Proposal.Settings.TagLimit, &mirror.TagLimit)
	}
	// A damaged cache is thrown away as the first attempt ends, so the second fetches afresh.
	job := syncJob{next, lock, mirror}
	if next.Starts > maxStarts {
		return w.fail(ctx, job, fmt.Errorf("the server stopped during this sync %d times, so it is not tried again now", maxStarts))
	}
	if err = w.attempt(ctx, job, true); errors.Is(err, gitpack.ErrDamaged) {
		err = w.attempt(ctx, job, false)
	}
	return err
}

// syncJob is a sync that has been started.
type syncJob struct {
	store.NextSync
	lock   *store.SyncLock
	mirror *store.Mirror
}

// attempt ends the sync before it tidies up, which no one need wait for.
func (w *Worker) attempt(ctx context.Context, job syncJob, mayRetry bool) error {
	mirror, end := job.mirror, store.SyncEnd{SyncID: job.ID, MarketplaceID: job.mirror.ID}
	began, progress := time.Now(), &progress{}
	r, failure := w.newRun(job, progress)
	if failure == nil {
		defer w.tidy(ctx, r)
		progress.start(r.session.Fetched)
		stop := progress.report(ctx, func(now wire.Progress) {
			_ = w.Store.ReportProgress(ctx, job.ID, now) // if the database is away, the sync itself will say so
		})
		syncing, cancel := context.WithTimeoutCause(ctx, syncTimeout, fmt.Errorf("the sync was stopped after %v", syncTimeout))
		end.Outcome, end.SettledKey, failure = r.sync(syncing)
		end.Noted, failure = r.noted, cmp.Or(context.Cause(syncing), failure)
		cancel()
		stop()
	}
	switch {
	case ctx.Err() != nil:
		return nil // the server is stopping; the sync stays unfinished, and the next server takes it up
	case failure != nil && time.Since(began) < syncTimeout && job.lock.Lost(ctx):
		return failure // the source is not at fault, and another worker may have taken the sync over already
	case mayRetry && errors.Is(failure, gitpack.ErrDamaged):
		return failure
	case failure != nil:
		w.durations.WithLabelValues(string(wire.SyncFailed)).Observe(time.Since(began).Seconds())
		return w.fail(ctx, job, failure)
	}
	took, outcome := time.Since(began), end.Outcome
	outcome.BytesFetched, outcome.Milliseconds, end.NextIn = r.session.Fetched(), took.Milliseconds(), nextIn(mirror.IntervalSeconds, 0)
	w.durations.WithLabelValues(string(wire.SyncSucceeded)).Observe(took.Seconds())
	w.releases.Add(float64(outcome.NewReleases))
	w.Log.Info("synced", "marketplace", mirror.Name, "commit", outcome.Commit, "plugins", outcome.Plugins, "new_releases", outcome.NewReleases,
		"problems", len(outcome.Problems), "bytes_fetched", outcome.BytesFetched, "ms", outcome.Milliseconds)
	return w.Store.EndSync(ctx, end)
}

func (w *Worker) fail(ctx context.Context, job syncJob, failure error) error {
	mirror := job.mirror
	w.Log.Warn("sync failed", "marketplace", mirror.Name, "error", failure)
	end := store.SyncEnd{SyncID: job.ID, MarketplaceID: mirror.ID, Failure: failure.Error(), SparesMirror: job.Proposal != nil}
	end.NextIn = nextIn(mirror.IntervalSeconds, mirror.Failures+1)
	if refusal, ok := errors.AsType[*source.StatusError](failure); ok {
		end.NextIn = max(end.NextIn, min(refusal.RetryAfter, 24*time.Hour))
	}
	switch now, err := w.Store.Mirror(ctx, mirror.ID); {
	case errors.Is(err, fault.NotFound):
		end.Failure = removed
	case err != nil:
		return err
	case now.Revision == 0: // nothing was ever served, so adding it changes nothing
		if err := w.Store.RemoveMarketplace(ctx, store.Syncer.Did("marketplace.remove", mirror.Marketplace, "", "its first sync failed")); err != nil {
			return err
		}
	case !end.SparesMirror && now.Failures+1 == failuresToNotify:
		notice := wire.Notice{Topic: wire.TopicFailing, Marketplace: mirror.Name, At: time.Now().UTC(), Message: fmt.Sprintf("%.1000s", end.Failure)}
		if err := w.Store.Notify(ctx, mirror.ID, notice); err != nil {
			return err
		}
	}
	return w.Store.EndSync(ctx, end)
}

func (w *Worker) tidy(ctx context.Context, r *run) {
	var err error
	if r.made > 0 {
		err = w.Changed(ctx, r.mirror.Name)
	}
	if err = errors.Join(err, r.session.Close()); r.made > 0 {
		err = errors.Join(err, w.Store.TidySearch(ctx))
	}
	if r.mirrored != nil {
		err = errors.Join(err, r.lock.RemoveUnusedTarballs(ctx))
		// A purge meanwhile has swept a folder that this sync went on writing to.
		if now, _ := w.Store.Mirror(ctx, r.mirror.ID); now != nil && now.Purges != r.mirror.Purges {
			err = errors.Join(err, w.SweepCache(ctx))
		}
		w.shrink.Reset(time.Second)
	}
	if err != nil && ctx.Err() == nil {
		w.Log.Warn("cannot tidy up after a sync", "marketplace", r.mirror.Name, "error", err)
	}
}

// nextIn doubles with each failure in a row, and is off by up to a tenth so that mirrors drift apart.
func nextIn(intervalSeconds, failures int) time.Duration {
	wait := time.Duration(intervalSeconds) * time.Second
	for ; failures > 0 && wait < maxBackOff; failures-- {
		wait = min(2*wait, maxBackOff)
	}
	return wait - wait/10 + rand.N(wait/5) //nolint:gosec // jitter
}
