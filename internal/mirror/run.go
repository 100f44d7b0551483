package mirror

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"orrery.internal/orrery/internal/cores"
	"orrery.internal/orrery/internal/gitpack"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/marketplace"
	"orrery.internal/orrery/internal/plugin"
	"orrery.internal/orrery/internal/policy"
	"orrery.internal/orrery/internal/source"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

// run is one sync of one mirror.
type run struct {
	*Worker
	lock     *store.SyncLock
	mirror   *store.Mirror
	upstream store.Upstream
	session  *source.Session
	progress *progress

	// latestKeys has the input key of each listed plugin as the sync began. The builders share it.
	latestKeys   map[string]string
	upstreamName string
	results      chan result
	working      sync.WaitGroup
	fetches      *semaphore.Weighted
	retries
	collector
}

// newRun opens a session, which the caller closes.
func (w *Worker) newRun(job syncJob, progress *progress) (*run, error) {
	mirror, proposal := job.mirror, job.Proposal
	r := &run{Worker: w, lock: job.lock, mirror: mirror, upstream: mirror.Upstream, progress: progress}
	r.results, r.fetches = make(chan result, 16), semaphore.NewWeighted(fetchesPerSync)
	if r.change.Mirror.Adopted = proposal; proposal != nil {
		r.upstream = proposal.Upstream
	}
	address, _, err := source.ParseAddress(r.upstream.Source)
	if err != nil {
		return nil, err
	}
	credential, err := w.Registry.Credential(mirror.Name, r.upstream)
	if err != nil {
		return nil, err
	}
	r.session, err = w.Fetcher.Session(address, credential, filepath.Join(w.CacheDir, cacheName(mirror.Marketplace)))
	return r, err
}

// sync brings the mirror up to date, and returns the key under which the next sync may do nothing.
func (r *run) sync(ctx context.Context) (outcome *wire.Outcome, settledKey string, err error) {
	if r.session.IsWorkingCopy(r.upstream.Ref) {
		snapshot, err := r.session.OpenHome(ctx, "")
		if err != nil {
			return nil, "", err
		}
		defer snapshot.Close()
		defer cores.Shared.Crowd()()
		outcome, err = r.mirrorFiles(ctx, &origin{files: snapshot.Files, provenance: wire.Provenance{Source: snapshot.Origin}}, nil)
		return outcome, "", err
	}
	home := r.session.Home()
	commit, err := home.Resolve(ctx, r.upstream.Ref)
	if err != nil {
		return nil, "", err
	}
	allTags, err := home.Tags(ctx)
	if err != nil {
		return nil, "", err
	}
	settledKey = keyOf(commit, fmt.Sprint(allTags, r.mirror.TagLimit, plugin.ReaderVersion, *r.Limits, r.mirror.Policy.Include, r.mirror.Policy.Exclude))
	if settledKey == r.mirror.SettledKey && r.change.Mirror.Adopted == nil {
		return &wire.Outcome{Commit: commit, Plugins: r.mirror.Listed, Problems: r.mirror.Problems}, settledKey, nil
	}
	defer cores.Shared.Crowd()()
	from, err := gitOrigin(ctx, home, commit)
	if err == nil {
		outcome, err = r.mirrorFiles(ctx, from, newestTags(allTags, r.mirror.TagLimit))
	}
	if err == nil && home.Damaged() {
		err = gitpack.ErrDamaged
	}
	if r.unsettled {
		settledKey = ""
	}
	return outcome, settledKey, err
}

func (r *run) mirrorFiles(ctx context.Context, from *origin, tags []versionTag) (*wire.Outcome, error) {
	file, err := marketplace.Read(from.files, r.mirror.Name, r.Limits)
	if err != nil {
		return nil, err
	}
	// Without the file, whatever folders look like plugins would take the whole listing's place.
	if was := r.mirror.About.File; was != "" && file.Path == "" && r.change.Mirror.Adopted == nil {
		return nil, fmt.Errorf("%s has gone from the source; if that is meant, edit the mirror to give its source again", was)
	}
	// What the policy does not admit is not even fetched.
	rules := policy.New(r.mirror.Policy)
	file.Entries = slices.DeleteFunc(file.Entries, func(entry marketplace.Entry) bool { return !rules.Admits(entry.Name) })
	file.Problems = slices.DeleteFunc(file.Problems, func(problem wire.Problem) bool { return problem.Plugin != "" && !rules.Admits(problem.Plugin) })
	if err := r.prepare(ctx, file, from.provenance.Commit); err != nil {
		return nil, err
	}
	defer r.discardTarballs()
	if err := r.buildEntries(ctx, file.Entries, from); err != nil {
		return nil, err
	}
	if err := r.indexTags(ctx, tags, file.Entries); err != nil {
		return nil, err
	}
	now, err := r.Store.Mirror(ctx, r.mirror.ID)
	if err != nil {
		return nil, err
	}
	return &wire.Outcome{Commit: from.provenance.Commit, Plugins: now.Listed, NewReleases: r.made, Held: r.held, Unlisted: r.unlisted, Problems: r.problems()}, nil
}

// isLatest tells whether a plugin's latest release was made from the input with a given key.
func (r *run) isLatest(name string) func(key string) bool {
	return func(key string) bool { return r.latestKeys[ident.Key(name)] == key }
}

// buildEntries reads, packs and stores at the same time, and returns when every entry is published.
func (r *run) buildEntries(ctx context.Context, entries []marketplace.Entry, from *origin) error {
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		cancel()
		r.working.Wait()
		for len(r.results) > 0 {
			(<-r.results).tarball.Discard()
		}
	}()
	r.progress.begin("reading plugins", len(entries))
	var local, external []marketplace.Entry
	for _, entry := range entries {
		if entry.Source.Kind == marketplace.Local {
			local = append(local, entry)
		} else {
			external = append(external, entry)
		}
	}
	defer r.recallFailures(external)()
	r.startExternal(ctx, external)
	return r.collect(ctx, len(entries), r.startLocal(ctx, local, from))
}

// startLocal closes its channel when only entries that wait for the network are left.
func (r *run) startLocal(ctx context.Context, entries []marketplace.Entry, from *origin) <-chan struct{} {
	queue, done := make(chan marketplace.Entry, len(entries)), make(chan struct{})
	for _, entry := range entries {
		queue <- entry
	}
	close(queue)
	r.working.Go(func() {
		defer close(done)
		var builders sync.WaitGroup
		defer builders.Wait()
		for range cores.Shared.Count() {
			builders.Go(func() {
				for entry := range queue {
					t := task{entry: entry, from: from, known: r.isLatest(entry.Name)}
					if built := r.buildOffline(ctx, t); errors.Is(built.err, source.ErrNeedsFetch) {
						r.working.Go(func() { r.atHost(ctx, r.upstream.Source, func() { r.deliver(ctx, r.buildOnline(t)) }) })
					} else {
						r.deliver(ctx, built)
					}
				}
			})
		}
	})
	return done
}

func (r *run) deliver(ctx context.Context, built result) {
	select {
	case r.results <- built:
	case <-ctx.Done():
		built.tarball.Discard()
	}
}
