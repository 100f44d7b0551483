package gitview

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"os"
	"slices"

	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/gitpack"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/stock"
	"orrery.internal/orrery/internal/store"
)

// blob is a file whose content the repository already has.
type blob struct{ path, id string }

// steps yields each revision with the entries that it brought. The first also has all from before it.
func steps(history *store.History) iter.Seq2[store.PastRevision, []store.PastEntry] {
	return func(yield func(store.PastRevision, []store.PastEntry) bool) {
		entries := history.Entries
		for _, revision := range history.Revisions {
			count, _ := slices.BinarySearchFunc(entries, revision.Number+1, func(e store.PastEntry, n int64) int { return cmp.Compare(e.Revision, n) })
			if !yield(revision, entries[:count]) {
				return
			}
			entries = entries[count:]
		}
	}
}

// addCatalogs puts the catalogs of each revision in the repository, and returns them by revision. They list every plugin and
// a revision changes few, so they go in as differences; fast-import would compress each one whole.
func (s *Server) addCatalogs(ctx context.Context, dir, name string, history *store.History, releases map[int64]catalog.Release) (map[int64][]blob, error) {
	if len(history.Revisions) == 0 {
		return nil, nil
	}
	scratch, err := os.CreateTemp(dir, "catalogs")
	if err != nil {
		return nil, errors.Join(errStale, err)
	}
	defer scratch.Close()
	_ = os.Remove(scratch.Name()) // it lasts while it is open
	versions, blobs, listed := gitpack.NewVersions(scratch), map[int64][]blob{}, newListing(history, releases)
	for revision, entries := range steps(history) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		about := revision.About
		for _, file := range stock.Files(stock.Marketplace{
			Name: name, Description: about.Description, Owner: about.Owner, Renames: about.Renames, Entries: listed.after(entries),
		}) {
			blobs[revision.Number] = append(blobs[revision.Number], blob{file.Path, versions.Add(file.Path, file.Parts)})
		}
	}
	pack, err := versions.Pack()
	if err != nil {
		return nil, err
	}
	return blobs, s.run(ctx, "catalogs", command{dir: dir, args: []string{"index-pack", "--stdin"}, input: pack})
}

// listing has a place, in the order of their names, for each plugin that a history ever lists.
type listing struct {
	releases map[int64]catalog.Release
	places   map[int64]int
	worded   []*stock.Worded
}

func newListing(history *store.History, releases map[int64]catalog.Release) *listing {
	keys, l := map[int64]string{}, &listing{releases: releases, places: map[int64]int{}}
	var plugins []int64
	for _, entry := range history.Entries {
		if release, found := releases[entry.ReleaseID]; found && keys[entry.PluginID] == "" {
			keys[entry.PluginID], plugins = ident.Key(release.Plugin.Name), append(plugins, entry.PluginID)
		}
	}
	slices.SortFunc(plugins, func(a, b int64) int { return cmp.Compare(keys[a], keys[b]) })
	for place, id := range plugins {
		l.places[id] = place
	}
	l.worded = make([]*stock.Worded, len(plugins))
	return l
}

// after applies changes, and returns what is then listed.
func (l *listing) after(changes []store.PastEntry) []*stock.Worded {
	last := map[int64]store.PastEntry{}
	for _, past := range changes {
		last[past.PluginID] = past
	}
	for id, past := range last {
		if place, everListed := l.places[id]; past.ReleaseID != 0 {
			entry := entryOf(l.releases[past.ReleaseID])
			entry.Listing = past.Listing
			l.worded[place] = stock.Word(entry)
		} else if everListed {
			l.worded[place] = nil
		}
	}
	return slices.DeleteFunc(slices.Clone(l.worded), func(w *stock.Worded) bool { return w == nil })
}
