package upload

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/plugin"
	"orrery.internal/orrery/internal/release"
	"orrery.internal/orrery/internal/wire"
)

// Result is the registry's answer. A dry run also compares the plugin with its latest release, if it has one.
type Result struct {
	*wire.Published
	ComparedWith string           `json:"comparedWith,omitempty"`
	Changes      *card.Difference `json:"changes,omitempty"`
}

// Send packs a plugin into a temporary file, so that its size costs no memory, and publishes that.
func (p *Project) Send(ctx context.Context, api *wire.Client, marketplace string, chosen Plugin, dryRun bool) (*Result, error) {
	draft, err := release.Gather(p.files, chosen.Folder, chosen.entry, p.limits)
	if err != nil {
		return nil, err
	}
	work, err := os.MkdirTemp("", "orrery-publish-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(work)
	archive, err := os.Create(filepath.Join(work, "plugin.tar.gz"))
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	packed, err := draft.Pack(archive)
	if err != nil {
		return nil, err
	}
	size, err := archive.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil, err
	}
	chosen.DryRun = dryRun
	published, err := api.Publish(ctx, marketplace, chosen.Upload, io.NewSectionReader(archive, 0, size))
	if err != nil {
		return nil, err
	}
	published.Notes, published.Card = append(packed.Problems, published.Notes...), &packed.Plugin.Card
	result := &Result{Published: published}
	if dryRun {
		if err := p.compare(ctx, api, result, packed.Files, work); err != nil {
			return nil, fmt.Errorf("comparing it with its latest release: %w", err)
		}
	}
	return result, nil
}

func (p *Project) compare(ctx context.Context, api *wire.Client, result *Result, files bundle.Listing, work string) error {
	known, err := api.Plugin(ctx, result.Marketplace, result.Plugin)
	if client.RefusedWith(err, http.StatusNotFound) || err == nil && known.Latest == nil {
		return nil
	}
	if err != nil {
		return err
	}
	tarball, err := api.Open(ctx, wire.TarballPath(result.Marketplace, known.Name, url.PathEscape(known.Latest.Version)))
	if err != nil {
		return err
	}
	defer tarball.Close()
	unpacked, err := os.MkdirTemp(work, "")
	if err != nil {
		return err
	}
	tree, before, err := bundle.Unpack(tarball, unpacked, p.limits)
	if err != nil {
		return err
	}
	// Both cards come from this program's reader, so a newer registry adds no differences.
	latest, err := plugin.Read(tree, known.Name, p.limits)
	if err != nil {
		return err
	}
	result.ComparedWith = known.Latest.Version
	result.Changes = new(card.Diff(&latest.Card, before, result.Card, files))
	return nil
}
