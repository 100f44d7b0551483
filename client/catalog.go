package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"orrery.internal/orrery/internal/journal"
	"orrery.internal/orrery/internal/jsondoc"
	"orrery.internal/orrery/internal/jsonfile"
	"orrery.internal/orrery/internal/manifest"
	"orrery.internal/orrery/internal/marketplace"
	"orrery.internal/orrery/internal/version"
	"orrery.internal/orrery/internal/wire"
)

const catalogFile = "marketplace.json"

// catalog is the index in a marketplace's local copy. For a registry it is the signed file, as served.
// For any other source it is written here, beside a tarball of each plugin that the source itself holds.
type catalog struct {
	wire.Index
	Commit   string         `json:"commit,omitempty"`
	Problems []wire.Problem `json:"problems,omitempty"`
	// StartOff names the plugins that ask to be installed switched off.
	StartOff []string `json:"startOff,omitempty"`
}

func (h *home) catalogFile(name string) string { return filepath.Join(h.copyDir(name), catalogFile) }

// revisionIn stops reading before the plugins. It is 0 for an unreadable index.
func revisionIn(index io.Reader) int64 {
	revision, _ := jsonfile.Member[int64](index, "revision")
	return revision
}

// revisionOf is 0 for an unreadable copy, which anything may replace.
func (h *home) revisionOf(name string) int64 {
	file, err := os.Open(h.catalogFile(name))
	if err != nil {
		return 0
	}
	defer file.Close()
	return revisionIn(file)
}

func (h *home) readCatalog(name string) (*catalog, error) {
	listed, err := jsonfile.Read[catalog](h.catalogFile(name))
	if err != nil {
		return nil, fmt.Errorf("the local copy of %s is unreadable: %w; run `orrery marketplace refresh %[1]s`", name, err)
	}
	return listed, nil
}

func (c *catalog) find(name string) *wire.IndexEntry {
	for i := range c.Plugins {
		if strings.EqualFold(c.Plugins[i].Name, name) {
			return &c.Plugins[i]
		}
	}
	return nil
}

func catalogTarball(dir, plugin string) string { return filepath.Join(dir, plugin+".tar.gz") }

// notListed explains why a marketplace has no plugin of this name.
func notListed(name, where string, renames map[string]*string, problems []wire.Problem) error {
	for _, problem := range problems {
		if strings.EqualFold(problem.Plugin, name) {
			return fmt.Errorf("%s in %s cannot be used: %s", name, where, problem.Message)
		}
	}
	switch _, now, renamed := lookUp(renames, name); {
	case renamed && now != nil:
		return fmt.Errorf("%s was %w in %s: it is now called %s, so install that", name, ErrNotFound, where, *now)
	case renamed:
		return fmt.Errorf("%s was %w in %s: it has been withdrawn", name, ErrNotFound, where)
	}
	return fmt.Errorf("%s was %w in %s; try `orrery search %[1]s`", name, ErrNotFound, where)
}

// fetchCatalog lays out a new local copy. dir is empty if the source has not changed since the catalog in
// knownFile, which may be missing or unreadable. A registry gets a moment to reach the revision seen.
func (c *Client) fetchCatalog(ctx context.Context, work *scratch, source Source, knownFile string, seen int64) (fetched *catalog, dir string, err error) {
	if source.Kind != SourceRegistry {
		known, _ := jsonfile.Read[catalog](knownFile)
		return c.copyRepository(ctx, work, source, known)
	}
	r, err := c.openRegistry(source)
	if err != nil {
		return nil, "", err
	}
	index, err := r.index(ctx, seen)
	if err != nil {
		return nil, "", err
	}
	fetched = &catalog{Index: index.Index}
	if known, _ := os.ReadFile(knownFile); bytes.Equal(known, index.content) {
		return fetched, "", nil
	}
	if dir, err = work.newDir(); err != nil {
		return nil, "", err
	}
	file := filepath.Join(dir, catalogFile)
	err = errors.Join(os.WriteFile(file, index.content, 0o600), os.WriteFile(file+wire.SignatureSuffix, index.signature, 0o600))
	return fetched, dir, err
}

func (c *Client) copyRepository(ctx context.Context, work *scratch, source Source, known *catalog) (*catalog, string, error) {
	repo, err := c.openRepository(ctx, work, source, "")
	if err != nil {
		return nil, "", err
	}
	defer repo.close()
	// A problem may have come from a limit that has since been raised.
	if known != nil && known.Commit != "" && known.Commit == repo.Commit && len(known.Problems) == 0 {
		return known, "", nil
	}
	dir, err := work.newDir()
	if err != nil {
		return nil, "", err
	}
	file := repo.file
	copied := &catalog{
		Index:  wire.Index{Name: file.Name, Owner: file.Owner, Description: file.Description, Renames: file.Renames},
		Commit: repo.Commit, Problems: file.Problems,
	}
	for _, entry := range file.Entries {
		if err := ctx.Err(); err != nil {
			return nil, "", err
		}
		if entry.Source.Kind != marketplace.Local {
			copied.addElsewhere(entry)
			continue
		}
		packed, _, err := c.packEntry(ctx, work, repo, entry, Elsewhere{}, catalogTarball(dir, entry.Name))
		if err != nil {
			copied.Problems = append(copied.Problems, wire.Problem{Plugin: entry.Name, Message: err.Error()})
			continue
		}
		copied.Plugins = append(copied.Plugins, wire.IndexEntry{
			Name: entry.Name, Version: packed.Version, Listing: packed.Listing, Fingerprint: packed.Files.Fingerprint(),
			Source: wire.IndexSource{Source: string(marketplace.Local)},
		})
		if !packed.DefaultEnabled {
			copied.StartOff = append(copied.StartOff, entry.Name)
		}
		for _, problem := range packed.Problems {
			copied.Problems = append(copied.Problems, wire.Problem{Plugin: entry.Name, Message: problem})
		}
	}
	content, err := jsonfile.Encode(copied)
	if err != nil {
		return nil, "", err
	}
	return copied, dir, os.WriteFile(filepath.Join(dir, catalogFile), content, 0o600)
}

// addElsewhere lists an entry whose files are in another place. They are fetched when it is installed.
func (c *catalog) addElsewhere(entry marketplace.Entry) {
	written, _ := jsondoc.Parse(entry.Name, entry.JSON) // it was parsed once to make the entry
	listed := wire.IndexEntry{Name: entry.Name, Listing: manifest.Listing(written), Source: wire.IndexSource{Source: string(entry.Source.Kind)}}
	if declared := manifest.Version(written); declared != "" {
		listed.Version = version.Declared(declared)
	}
	c.Plugins = append(c.Plugins, listed)
}

// checkRevision goes by the installed plugins, which outlive their marketplace's local copy.
func (h *home) checkRevision(source Source, fetched *catalog) error {
	for _, r := range h.Plugins {
		if r.Source.same(source) && fetched.Revision < r.Revision {
			return olderIndex(fetched, r.Revision)
		}
	}
	return nil
}

func olderIndex(fetched *catalog, seen int64) error {
	return fmt.Errorf("refusing %s: %w (revision %d, after %d), which could bring back a withdrawn release; tell the registry's admins",
		fetched.Name, ErrOlderIndex, fetched.Revision, seen)
}

// refresh fetches an added marketplace, and calling save then brings its local copy up to date.
func (c *Client) refresh(ctx context.Context, work *scratch, before *home, name string) (fetched *catalog, save func() error, err error) {
	source := before.Marketplaces[name]
	// The revision is read first: another process may save a later index while this one is on its way, which is no replay.
	seen := before.revisionOf(name)
	fetched, dir, err := c.fetchCatalog(ctx, work, source, before.catalogFile(name), seen)
	if err != nil {
		return nil, nil, err
	}
	if fetched.Revision < seen {
		return nil, nil, olderIndex(fetched, seen)
	}
	return fetched, func() error {
		if dir == "" {
			return nil
		}
		defer func() { _ = journal.RemoveAll(dir) }() // by then the old copy, which need not wait for the plan's end
		return c.locked(ctx, func(h *home) error {
			if h.Marketplaces[name] != source {
				return fmt.Errorf("the marketplace %s was changed meanwhile; try again", name)
			}
			if fetched.Revision < h.revisionOf(name) {
				return nil
			}
			return journal.Move{From: dir, To: h.copyDir(name)}.Replace()
		})
	}, nil
}
