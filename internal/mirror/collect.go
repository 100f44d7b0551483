package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"orrery.internal/orrery/internal/cores"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/marketplace"
	"orrery.internal/orrery/internal/registry"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

const (
	// slowHostGrace is how long finished entries wait for the others before they are published without them.
	slowHostGrace = time.Second
	// tarballBatch is how many bytes of tarballs are stored at a time, while others are being packed.
	tarballBatch = 512 << 10
	// maxUnpublished is how many bytes of cards may wait for one transaction. Any number of entries can name one large plugin.
	maxUnpublished = 32 << 20
)

// collector gathers a run's results into changes. One goroutine uses it at a time.
type collector struct {
	// mirrored, by ident.Key, follows what has been published.
	mirrored map[string]store.Mirrored
	change   registry.Change
	// weight is that of the change's plugins.
	weight int64

	// kept has the hashes of the tarballs that this run has stored, or will.
	kept         map[string]bool
	waiting      []result
	waitingBytes int64

	// general problems are the marketplace file's and the tags'; the others are by plugin.
	general  []wire.Problem
	byPlugin map[string][]wire.Problem
	noted    []string

	made, held, unlisted int
	unsettled            bool
}

// prepare sets what is known before any entry is built.
func (r *run) prepare(ctx context.Context, file *marketplace.File, commit string) error {
	plugins, err := r.Store.Mirrored(ctx, r.mirror.ID)
	if err != nil {
		return err
	}
	r.change.About = store.About{File: file.Path, Name: file.Name, Description: file.Description, Owner: file.Owner, Renames: file.Renames}
	r.upstreamName, r.change.Mirror.Commit, r.general = file.Name, commit, file.Problems
	r.mirrored, r.latestKeys, r.kept, r.byPlugin = map[string]store.Mirrored{}, map[string]string{}, map[string]bool{}, map[string][]wire.Problem{}

	// An entry that has turned unusable is still in the source, so its plugin keeps its last good release.
	named := map[string]bool{}
	for _, problem := range file.Problems {
		named[ident.Key(problem.Plugin)] = true
	}
	for _, entry := range file.Entries {
		named[ident.Key(entry.Name)] = true
	}
	for _, p := range plugins {
		key := ident.Key(p.Name)
		if p.Present && !named[key] {
			r.change.Unlist, p.Present = append(r.change.Unlist, p.Name), false
			r.unlisted++
		}
		if r.mirrored[key] = p; p.Present {
			r.latestKeys[key] = p.InputKey
		}
	}
	// Until its result is in, an entry has the problems that it had.
	for _, problem := range r.mirror.Problems {
		if key := ident.Key(problem.Plugin); key != "" && named[key] && !slices.Contains(file.Problems, problem) {
			r.byPlugin[key] = append(r.byPlugin[key], problem)
		}
	}
	for _, problem := range file.Problems {
		delete(r.byPlugin, ident.Key(problem.Plugin))
	}
	return nil
}

// collect publishes the results in one transaction, unless some host is slow.
func (r *run) collect(ctx context.Context, count int, localDone <-chan struct{}) error {
	var grace <-chan time.Time
	for count > 0 {
		select {
		case built := <-r.results:
			if err := r.take(ctx, built); err != nil {
				return err
			}
			if count--; localDone == nil && grace == nil && built.candidate != nil {
				grace = time.After(slowHostGrace)
			}
		case <-localDone:
			localDone, grace = nil, time.After(slowHostGrace)
		case <-grace:
			grace = nil
			// Storing a large tarball can outlast the grace, with finished entries queued behind it.
			for range len(r.results) {
				if err := r.take(ctx, <-r.results); err != nil {
					return err
				}
				count--
			}
			if err := r.publish(ctx); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	r.progress.begin("publishing", 0)
	return r.publish(ctx)
}

func (r *run) take(ctx context.Context, built result) error {
	key := ident.Key(built.name)
	messages := r.mirrored[key].Notes
	switch {
	case built.err != nil:
		messages = []string{fmt.Sprintf("%.1000s", built.err)} // it may quote a host
	case built.candidate != nil:
		messages = built.candidate.Notes
		r.change.Heads = append(r.change.Heads, built.candidate)
		r.mirrored[key] = store.Mirrored{Present: true}
	}
	if built.err == nil && len(messages) > 0 {
		r.noted = append(r.noted, built.name)
	}
	delete(r.byPlugin, key)
	for _, message := range messages {
		r.byPlugin[key] = append(r.byPlugin[key], wire.Problem{Plugin: built.name, Message: message})
	}
	r.noteAttempt(built)
	r.unsettled = r.unsettled || built.unsettled
	r.progress.advance()
	return r.keep(ctx, built)
}

// keep follows the adding of a result to the change, and publishes one that has grown too heavy to hold.
func (r *run) keep(ctx context.Context, built result) error {
	if err := r.keepTarball(ctx, built); err != nil || built.candidate == nil {
		return err
	}
	if r.weight += built.candidate.Weight; r.weight < maxUnpublished {
		return nil
	}
	return r.publish(ctx)
}

// keepTarball has the result's tarball stored by the next publish, unless it is a repeat.
func (r *run) keepTarball(ctx context.Context, built result) error {
	if errors.Is(built.err, registry.ErrSpool) {
		return built.err
	}
	if built.tarball == nil || r.kept[built.candidate.SHA256] {
		built.tarball.Discard()
		return nil
	}
	r.kept[built.candidate.SHA256], r.waiting = true, append(r.waiting, built)
	if r.waitingBytes += built.candidate.Size; r.waitingBytes < tarballBatch {
		return nil
	}
	return r.storeTarballs(ctx)
}

func (r *run) storeTarballs(ctx context.Context) error {
	if len(r.waiting) == 0 {
		return nil
	}
	defer r.discardTarballs()
	tarballs := make([]store.Tarball, len(r.waiting))
	for i, built := range r.waiting {
		tarballs[i] = built.candidate.Tarball(built.tarball)
	}
	return cores.Shared.Yielding(ctx, func() error { return r.lock.AddTarballs(ctx, tarballs) })
}

func (c *collector) discardTarballs() {
	for _, built := range c.waiting {
		built.tarball.Discard()
	}
	c.waiting, c.waitingBytes = nil, 0
}

// publish makes what has been collected visible, in one transaction.
func (r *run) publish(ctx context.Context) error {
	if err := r.storeTarballs(ctx); err != nil {
		return err
	}
	r.change.Mirror.Problems = r.problems()
	var applied registry.Applied
	if err := cores.Shared.Yielding(ctx, func() (err error) {
		applied, err = r.Registry.Apply(ctx, r.lock, r.mirror.ID, r.change)
		return err
	}); err != nil {
		return err
	}
	r.made, r.held, r.weight = r.made+applied.Made, r.held+applied.Held, 0
	r.change = registry.Change{About: r.change.About, Mirror: store.MirrorState{Commit: r.change.Mirror.Commit}}
	return nil
}

func (c *collector) problems() []wire.Problem {
	problems := append([]wire.Problem{}, c.general...)
	for ofPlugin := range maps.Values(c.byPlugin) {
		problems = append(problems, ofPlugin...)
	}
	slices.SortStableFunc(problems, func(a, b wire.Problem) int { return cmp.Compare(a.Plugin, b.Plugin) })
	return problems
}
