package client

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orrery.internal/orrery/internal/filediff"
	"orrery.internal/orrery/internal/journal"
	"orrery.internal/orrery/internal/manifest"
	"orrery.internal/orrery/internal/ondisk"
	"orrery.internal/orrery/internal/stock"
	"orrery.internal/orrery/internal/wire"
)

// MagiaFolder is a registry marketplace's Magia plugins, fetched and verified, for Magia's "local" source.
// Close it when done with it.
type MagiaFolder struct {
	// Dir is where Keep puts them, each in a folder of its name.
	Dir    string
	Source Source
	// Marketplace is its name on this machine. Unless Added is set, Keep adds it, which pins the source's key.
	Marketplace string
	Added       bool
	// Changes has "NAME VERSION" for each plugin that Dir lacks or holds otherwise, and "NAME removed" for each that goes.
	Changes []string
	// Current is set when Dir holds exactly these files already.
	Current bool

	client  *Client
	plan    *Plan
	fetched string
	taken   []*staged
}

// FetchMagiaFolder takes a registry's …/m/NAME. If one plugin cannot be verified, it fails.
func (c *Client) FetchMagiaFolder(ctx context.Context, location string) (*MagiaFolder, error) {
	source, err := c.marketplaceSource(ctx, NewMarketplace{Location: location})
	if err != nil {
		return nil, err
	}
	folder := &MagiaFolder{client: c}
	if folder.plan, err = c.plan(ctx, func(p *planner) error { return folder.fetch(ctx, p, source) }); err != nil {
		return nil, err
	}
	return folder, nil
}

func (f *MagiaFolder) fetch(ctx context.Context, p *planner, source Source) error {
	from, err := p.open(ctx, source, true)
	if err != nil {
		return err
	}
	if f.Marketplace, err = p.client.nameFor(p.home, from.source, "", from.catalog.Name); err != nil {
		return err
	}
	f.Source, f.Added, f.Dir = from.source, from.marketplace != "", p.home.ownPath(f.path(""))
	if f.fetched, err = p.work.newDir(); err != nil {
		return err
	}
	names, err := p.client.magiaPlugins(ctx, from.source)
	if err != nil {
		return err
	}
	versions := map[string]string{}
	for _, entry := range from.catalog.Plugins {
		if !names[entry.Name] || p.revoked.find(entry.Name, Release{Source: from.source, Fingerprint: entry.Fingerprint}) != nil {
			continue
		}
		taken, err := p.take(ctx, from, entry.Name, "")
		if err == nil && slices.Contains(taken.plugin.Agents, manifest.Magia) {
			f.taken = append(f.taken, taken)
			versions[taken.name], err = taken.release.Version, taken.moveForMagia(filepath.Join(f.fetched, taken.name))
		}
		if err != nil {
			return err
		}
	}
	f.compare(versions)
	// Without a record, a revocation could not find the plugin's folder.
	f.Current = f.Current && !slices.ContainsFunc(f.taken, func(s *staged) bool { return p.home.Handed[f.path(s.name)] == nil })
	return nil
}

func (f *MagiaFolder) path(plugin string) string { return magiaFolder + f.Marketplace + "/" + plugin }

// magiaPlugins only saves downloading the others. The answer is unsigned, and vouches for nothing.
func (c *Client) magiaPlugins(ctx context.Context, source Source) (map[string]bool, error) {
	r, err := c.openRegistry(source)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for query := (wire.SearchQuery{Marketplace: r.marketplace, Agent: manifest.Magia, Limit: 1000}); ; {
		page, err := r.api.Search(ctx, query)
		if err != nil {
			return nil, r.explain("the Magia plugins of "+r.marketplace, err)
		}
		known := len(names)
		for _, result := range page.Results {
			names[result.Name] = true
		}
		if query.Offset += len(page.Results); len(names) == known || query.Offset >= page.Total {
			return names, nil
		}
	}
}

// moveForMagia gives the manifest the release's version, which is all that Magia looks at to find an update.
func (s *staged) moveForMagia(dir string) error {
	const name = "manifest.json"
	content, err := fs.ReadFile(s.tree, name)
	if err != nil {
		return err
	}
	content = stock.Rename(name, content, stock.Entry{Name: s.name, Version: s.release.Version})
	if err := os.WriteFile(filepath.Join(s.filesDir, name), content, 0o644); err != nil {
		return err
	}
	return os.Rename(s.filesDir, dir)
}

func (f *MagiaFolder) compare(versions map[string]string) {
	for _, change := range filediff.Compare(ondisk.Scan(f.Dir), ondisk.Scan(f.fetched)) {
		name, _, _ := strings.Cut(change.Path, "/")
		f.Changes = append(f.Changes, name+" "+cmp.Or(versions[name], "removed"))
	}
	slices.Sort(f.Changes)
	f.Changes = slices.Compact(f.Changes)
	f.Current = len(f.Changes) == 0 && isDir(f.Dir)
}

// Keep replaces Dir, whole, even if the process is killed.
func (f *MagiaFolder) Keep(ctx context.Context) error {
	if !f.Added {
		if _, err := f.client.AddMarketplace(ctx, NewMarketplace{Location: f.Source.Location, Name: f.Marketplace, Key: f.Source.Key}); err != nil {
			return err
		}
	}
	return f.client.locked(ctx, func(h *home) error {
		if err := h.refuseRevoked(f.taken...); err != nil {
			return err
		}
		next := map[string]*handed{}
		for _, s := range f.taken {
			next[f.path(s.name)] = &handed{Name: s.name, Agent: manifest.Magia, Release: s.release}
		}
		// The reminder of a revoked plugin stays until another release takes its place.
		h.hand(next, func(path string, earlier *handed) bool {
			return earlier.Revoked == nil && strings.HasPrefix(path, f.path(""))
		})
		return h.commit(journal.Move{From: f.fetched, To: f.Dir})
	})
}

// Close discards what was fetched.
func (f *MagiaFolder) Close() { f.plan.Close() }
