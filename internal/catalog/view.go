package catalog

import (
	"bytes"
	"context"
	"io"
	"iter"
	"maps"
	"slices"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/store"
)

// View is a marketplace, or one plugin in it, that a caller may see. The git view and the Python index are made from it.
type View struct {
	store.Marketplace
	// Plugin is nil for a whole marketplace.
	Plugin *store.Plugin

	catalog *Catalog
	caller  *auth.Caller
	plugins iter.Seq[*plugin]
}

// Release is a release with its plugin.
type Release struct {
	*store.Release
	Plugin *store.Plugin
}

// View opens a marketplace or, if pluginName is not empty, one plugin.
func (c *Catalog) View(ctx context.Context, caller *auth.Caller, marketplace, pluginName string) (*View, error) {
	if pluginName == "" {
		s, err := c.snapshot(ctx, caller, marketplace)
		if err != nil {
			return nil, err
		}
		return &View{Marketplace: s.Marketplace, catalog: c, caller: caller, plugins: maps.Values(s.byName)}, nil
	}
	p, err := c.plugin(ctx, caller, marketplace, pluginName)
	if err == nil && !p.released {
		err = p.in.noPlugin(pluginName)
	}
	if err != nil {
		return nil, err
	}
	return &View{Marketplace: p.in.Marketplace, Plugin: p.Plugin, catalog: c, caller: caller, plugins: slices.Values([]*plugin{p})}, nil
}

// Releases yields, in no order, every release that is or was served. History needs the revoked ones; nothing else may offer them.
func (v *View) Releases(yield func(Release) bool) {
	for p := range v.plugins {
		for _, r := range p.releases {
			if !r.Unreleased() && !yield(Release{r, p.Plugin}) {
				return
			}
		}
	}
}

// Open reads a release's tarball.
func (v *View) Open(ctx context.Context, r Release) *io.SectionReader {
	return v.catalog.store.OpenTarball(ctx, v.ID, r.SHA256, r.Size)
}

// OpenEach calls read with each release's tarball, in order. It fetches small ones a chunk's worth at a time.
func (v *View) OpenEach(ctx context.Context, releases []Release, read func(Release, io.Reader) error) error {
	for len(releases) > 0 {
		hashes, size := []string{releases[0].SHA256}, releases[0].Size
		for _, r := range releases[1:] {
			if size += r.Size; size > store.ChunkSize {
				break
			}
			hashes = append(hashes, r.SHA256)
		}
		chunks, err := v.catalog.store.FirstChunks(ctx, v.ID, hashes)
		if err != nil {
			return err
		}
		for _, r := range releases[:len(hashes)] {
			first := chunks[r.SHA256]
			rest := io.NewSectionReader(v.Open(ctx, r), int64(len(first)), r.Size-int64(len(first)))
			if err := read(r, io.MultiReader(bytes.NewReader(first), rest)); err != nil {
				return err
			}
		}
		releases = releases[len(hashes):]
	}
	return nil
}

// Count notes a download.
func (v *View) Count(r *store.Release) { v.catalog.Count(v.caller, r) }

// History returns what happened after a revision, up to the view's own.
func (v *View) History(ctx context.Context, after int64) (*store.History, error) {
	var pluginID int64
	if v.Plugin != nil {
		pluginID = v.Plugin.ID
	}
	return v.catalog.store.History(ctx, v.ID, pluginID, after, v.Revision)
}
