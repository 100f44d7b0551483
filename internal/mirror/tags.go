package mirror

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/marketplace"
	"orrery.internal/orrery/internal/registry"
	"orrery.internal/orrery/internal/source"
	"orrery.internal/orrery/internal/version"
	"orrery.internal/orrery/internal/wire"
)

const tagsPerFetch = 10

type versionTag struct {
	source.Tag
	// plugin is an ident.Key, or empty for all.
	plugin  string
	version version.Version
}

// key records that the tag was read: for one plugin or, with none, for all.
func (t versionTag) key(plugin ...string) string {
	return keyOf(append([]string{t.Name, t.Commit}, plugin...)...)
}

// newestTags keeps the highest versions of each plugin, and of the whole repository. They come lowest first.
func newestTags(tags []source.Tag, each int) []versionTag {
	var parsed []versionTag
	for _, tag := range tags {
		if named, ok := version.ParseTag(tag.Name); ok {
			parsed = append(parsed, versionTag{tag, ident.Key(named.Plugin), version.Parse(named.Version)})
		}
	}
	slices.SortStableFunc(parsed, func(a, b versionTag) int { return b.version.Compare(a.version) })
	kept := map[string]int{}
	parsed = slices.DeleteFunc(parsed, func(t versionTag) bool {
		kept[t.plugin]++
		return kept[t.plugin] > each
	})
	slices.Reverse(parsed)
	return parsed
}

// indexTags makes releases of what the version tags hold, for the listed plugins that live in the repository.
func (r *run) indexTags(ctx context.Context, tags []versionTag, entries []marketplace.Entry) error {
	if len(tags) == 0 {
		return nil
	}
	keys, err := r.Store.ReadTags(ctx, r.mirror.ID)
	if err != nil {
		return err
	}
	slices.Sort(keys)
	x := &tagIndexer{run: r, listed: map[string]bool{}, readKeys: keys}
	for _, entry := range entries {
		if key := ident.Key(entry.Name); entry.Source.Kind == marketplace.Local {
			x.listed[key] = r.mirrored[key].Present
		}
	}
	tags = slices.DeleteFunc(tags, func(t versionTag) bool {
		return x.wasRead(t.key()) || len(x.listed) == 0 || t.plugin != "" && !x.listed[t.plugin]
	})
	r.progress.begin("reading tags", len(tags))
	for group := range slices.Chunk(tags, tagsPerFetch) {
		commits := make([]string, len(group))
		for i, tag := range group {
			commits[i] = tag.Commit
		}
		if err := r.session.Home().Fetch(ctx, commits...); err != nil && !isCommitsFault(err) {
			r.unsettled = true
			r.general = append(r.general, wire.Problem{Message: "older versions, from tags, are missing: " + err.Error()})
			return ctx.Err()
		}
		for _, tag := range group {
			if err := x.read(ctx, tag); err != nil {
				return err
			}
			r.progress.advance()
		}
		if err := r.publish(ctx); err != nil {
			return err
		}
	}
	return nil
}

type tagIndexer struct {
	*run
	// listed has each local entry, and says whether its plugin has a release of the branch yet.
	listed map[string]bool
	// readKeys is sorted.
	readKeys []string
	// packed maps input keys to candidates, since most plugins are the same from one tag to the next.
	packed       sync.Map
	packedWeight atomic.Int64
}

func (x *tagIndexer) wasRead(key string) bool {
	_, found := slices.BinarySearch(x.readKeys, key)
	return found
}

// read skips what is broken at a tag: no one can mend it, so it is no problem worth showing.
func (x *tagIndexer) read(ctx context.Context, tag versionTag) error {
	from, err := gitOrigin(ctx, x.session.Home(), tag.Commit)
	if err != nil && !isCommitsFault(err) {
		x.unsettled = true
		return ctx.Err()
	}
	var file *marketplace.File
	if err == nil {
		file, err = marketplace.Read(from.files, x.mirror.Name, x.Limits)
	}
	read := []string{tag.key()}
	if err == nil {
		from.provenance.Tag, from.version = tag.Name, tag.version.Name
		if read, err = x.buildAll(ctx, file.Entries, tag, from); err != nil {
			return err
		}
	}
	if x.session.Home().Damaged() {
		x.unsettled = true
	} else {
		x.change.Mirror.ReadTags = append(x.change.Mirror.ReadTags, read...)
	}
	return ctx.Err()
}

// buildAll returns the keys to record: the tag's or, if some plugin has to wait, those of the others.
func (x *tagIndexer) buildAll(ctx context.Context, entries []marketplace.Entry, tag versionTag, from *origin) (read []string, err error) {
	var taking sync.Mutex
	var unlisted, unfetched bool
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(fetchesPerHost)
	for _, entry := range entries {
		key := ident.Key(entry.Name)
		listed, wanted := x.listed[key]
		if entry.Source.Kind != marketplace.Local || !wanted || tag.plugin != "" && tag.plugin != key || x.wasRead(tag.key(key)) {
			continue
		}
		if !listed {
			unlisted = true
			continue
		}
		group.Go(func() error {
			built := x.buildOnce(ctx, entry, from)
			taking.Lock()
			defer taking.Unlock()
			if built.unsettled {
				unfetched, x.unsettled = true, true
			} else {
				read = append(read, tag.key(key))
			}
			if built.candidate != nil {
				x.change.Tagged = append(x.change.Tagged, built.candidate)
			}
			return x.keep(ctx, built)
		})
	}
	if err = group.Wait(); !unlisted && !unfetched {
		read = []string{tag.key()}
	}
	return read, err
}

func (x *tagIndexer) buildOnce(ctx context.Context, entry marketplace.Entry, from *origin) result {
	var earlier *registry.Candidate
	t := task{entry: entry, from: from, known: func(key string) bool {
		found, _ := x.packed.Load(key)
		earlier, _ = found.(*registry.Candidate)
		return earlier != nil
	}}
	built := x.build(ctx, t)
	if earlier != nil {
		built.candidate = placed(*earlier, t)
	} else if built.candidate != nil {
		if x.packedWeight.Add(built.candidate.Weight) > maxUnpublished {
			x.packed.Clear()
			x.packedWeight.Store(0)
		}
		x.packed.Store(built.asPacked.InputKey, built.asPacked)
	}
	return built
}
