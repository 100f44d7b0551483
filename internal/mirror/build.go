package mirror

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"

	"orrery.internal/orrery/internal/cores"
	"orrery.internal/orrery/internal/marketplace"
	"orrery.internal/orrery/internal/registry"
	"orrery.internal/orrery/internal/release"
	"orrery.internal/orrery/internal/source"
	"orrery.internal/orrery/internal/version"
	"orrery.internal/orrery/internal/wire"
)

// result is what became of one entry. With neither a candidate nor an error, it has not changed.
type result struct {
	name      string
	candidate *registry.Candidate
	// asPacked is the candidate before its origin was filled in.
	asPacked *registry.Candidate
	tarball  *registry.Spool
	err      error
	// unsettled means that another sync may find something new, though the marketplace's commit is the same.
	unsettled bool
}

// origin is a set of files that entries are built from.
type origin struct {
	files fs.FS
	// offline, if set, is the same files without the parts that must be fetched.
	offline    fs.FS
	provenance wire.Provenance
	// version stands in for a plugin that declares none.
	version string
}

// task is one entry to build.
type task struct {
	entry marketplace.Entry
	from  *origin
	// key, if set, is recorded in place of the draft's own.
	key string
	// known says that there is no need to pack a draft with this key.
	known func(key string) bool
}

// buildOffline takes one of the cores. It gives source.ErrNeedsFetch rather than wait for the network with it.
func (r *run) buildOffline(ctx context.Context, t task) result {
	if err := r.cores.Acquire(ctx, 1); err != nil {
		return result{name: t.entry.Name, err: err}
	}
	defer r.cores.Release(1)
	built := result{name: t.entry.Name}
	err := cores.Shared.Yielding(ctx, func() error {
		built = r.buildFrom(cmp.Or(t.from.offline, t.from.files), t)
		return built.err
	})
	built.err = err
	return built
}

// buildOnline may wait for submodules and LFS files.
func (r *run) buildOnline(t task) result {
	built := r.buildFrom(t.from.files, t)
	built.unsettled = built.err != nil && !errors.Is(built.err, source.ErrNoAddress)
	return built
}

func (r *run) build(ctx context.Context, t task) result {
	built := r.buildOffline(ctx, t)
	if errors.Is(built.err, source.ErrNeedsFetch) {
		return r.buildOnline(t)
	}
	return built
}

func (r *run) buildFrom(files fs.FS, t task) (built result) {
	built.name = t.entry.Name
	defer func() {
		if built.err != nil {
			built.tarball.Discard()
			built.candidate, built.tarball = nil, nil
		}
	}()
	defer r.survivePanic(t.entry.Name, &built.err)
	draft, err := release.Gather(files, t.entry.Source.Path, t.entry, r.Limits)
	if err != nil {
		built.err = err
		return built
	}
	key := cmp.Or(t.key, draft.InputKey())
	if key != "" && t.known(key) {
		return built
	}
	if built.candidate, built.tarball, built.err = registry.Pack(draft, r.upstreamName, r.CacheDir, r.Limits); built.err == nil {
		built.candidate.InputKey = key
		built.asPacked = built.candidate
		built.candidate = placed(*built.candidate, t)
	}
	return built
}

// survivePanic is deferred. One plugin must not take the server down, least of all again at each restart.
func (w *Worker) survivePanic(plugin string, err *error) {
	if cause := recover(); cause != nil {
		w.Log.Error("reading a plugin panicked", "plugin", plugin, "cause", cause, "stack", string(debug.Stack()))
		*err = errors.New("the registry failed while reading it; the server's log has more")
	}
}

// placed returns a copy of a candidate that says where it was found.
func placed(candidate registry.Candidate, t task) *registry.Candidate {
	candidate.Provenance = t.from.provenance
	candidate.Provenance.Folder = t.entry.Source.Path
	if candidate.Declared == version.None {
		candidate.Declared = version.Declared(t.from.version)
	}
	return &candidate
}

// keyOf makes one short key of several strings.
func keyOf(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:16])
}
