package client

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/filediff"
	"orrery.internal/orrery/internal/journal"
	"orrery.internal/orrery/internal/ondisk"
)

// Status says whether an installed plugin is still what was reviewed.
type Status string

// Only a plugin whose status is StatusOK loads.
const (
	StatusOK      Status = "ok"
	StatusChanged Status = "changed"
	StatusRevoked Status = "revoked"
)

// Installed is a plugin on this machine.
type Installed struct {
	Name string `json:"name"`
	Release
	Enabled bool   `json:"enabled"`
	Status  Status `json:"status"`
	// Revoked says by whom and why, and Advice says that to a person, with what to do.
	Revoked *Revocation `json:"revoked,omitempty"`
	Advice  string      `json:"advice,omitempty"`
	// Deprecated is its marketplace's reason why it should no longer be chosen.
	Deprecated string `json:"deprecated,omitempty"`
	// Changes are the differences on disk from what was reviewed.
	Changes        []FileChange `json:"changes,omitempty"`
	Pin            string       `json:"pin,omitempty"`
	DisabledSkills []string     `json:"disabledSkills,omitempty"`
	DisabledHooks  []string     `json:"disabledHooks,omitempty"`
	// Dir is the installed copy.
	Dir string `json:"dir"`
}

func (h *home) describe(name string, r *record, status Status) Installed {
	return Installed{
		Name: name, Release: r.Release, Enabled: r.Enabled, Status: status, Pin: r.Pin, Deprecated: r.Deprecated,
		DisabledSkills: r.DisabledSkills, DisabledHooks: r.DisabledHooks, Dir: h.pluginDir(name),
	}
}

// scan lists an installed copy by reading every file.
func (h *home) scan(name string, r *record) bundle.Listing {
	return scanAgainst(h.pluginDir(name), r.Fingerprint, h.own, func() bundle.Listing { return h.reviewedListing(r.Fingerprint) })
}

// scanAgainst asks for the reviewed list, and probes the disk in probeDir, only when dir does not have the fingerprint.
func scanAgainst(dir, fingerprint, probeDir string, reviewed func() bundle.Listing) bundle.Listing {
	found := ondisk.Scan(dir)
	if found.Fingerprint() == fingerprint {
		return found
	}
	shipped := reviewed()
	if shipped == nil { // without it, litter cannot be told from the plugin's own files
		return found
	}
	return ondisk.Settle(dir, found, shipped, ondisk.HoldsRunBits(probeDir))
}

// inParallel calls each for 0 to n-1, on every core.
func inParallel(n int, each func(i int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error { each(i); return nil })
	}
	_ = group.Wait() // each cannot fail
}

// Inventory is what is on this machine.
type Inventory struct {
	Plugins       []Installed   `json:"plugins"`
	RevokedCopies []RevokedCopy `json:"revokedCopies,omitempty"`
	Stale         []StaleCheck  `json:"stale,omitempty"`
}

// Inventory reads all the installed plugins' files to tell their status. Once an hour it first
// asks their registries for revocations, for at most three seconds.
func (c *Client) Inventory(ctx context.Context) (*Inventory, error) {
	all := &Inventory{}
	stale, err := c.viewChecked(ctx, func(h *home) {
		names := sortedNames(h.Plugins)
		all.Plugins, all.RevokedCopies = make([]Installed, len(names)), h.revokedCopies()
		inParallel(len(names), func(i int) { all.Plugins[i] = h.examine(names[i]) })
	})
	if err != nil {
		return nil, err
	}
	all.Stale = stale
	return all, nil
}

func (h *home) examine(name string) Installed {
	r := h.Plugins[name]
	plugin := h.describe(name, r, StatusOK)
	if err := h.checkNotRevoked(name, r); err != nil {
		plugin.Status, plugin.Revoked, plugin.Advice = StatusRevoked, &r.Revoked.Revocation, err.Error()
	} else if found := h.scan(name, r); found.Fingerprint() != r.Fingerprint {
		plugin.Status, plugin.Changes = StatusChanged, fileChanges(filediff.Compare(h.reviewedListing(r.Fingerprint), found))
	}
	return plugin
}

// List returns the plugins of the Inventory, by name.
func (c *Client) List(ctx context.Context) ([]Installed, error) {
	all, err := c.Inventory(ctx)
	if err != nil {
		return nil, err
	}
	return all.Plugins, nil
}

// Names lists the installed plugins without reading their files.
func (c *Client) Names(ctx context.Context) ([]string, error) {
	h, err := c.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return sortedNames(h.Plugins), nil
}

// Removed is a plugin that is gone.
type Removed struct {
	Name string `json:"name"`
	// Reminder is set if all that went is the reminder of a RevokedCopy.
	Reminder bool `json:"reminder,omitempty"`
	// Warnings say what stayed behind, and which plugins needed this one.
	Warnings []string `json:"warnings,omitempty"`
}

// Remove deletes a plugin with its data, its settings and its keychain entries.
func (c *Client) Remove(ctx context.Context, target string) (*Removed, error) {
	removed, hadSecrets := &Removed{}, false
	err := c.locked(ctx, func(h *home) error {
		name, r, err := h.plugin(target)
		if forgotten := h.forgetRevokedCopies(target); err != nil && forgotten != "" {
			removed.Name, removed.Reminder = forgotten, true
			return h.commit()
		}
		if err != nil {
			return err
		}
		removed.Name, hadSecrets = name, r.hasSecrets()
		delete(h.Plugins, name)
		for _, other := range sortedNames(h.Plugins) {
			if h.Plugins[other].needs(name) {
				removed.Warnings = append(removed.Warnings, fmt.Sprintf("%s needs %s, and may not work without it", other, name))
			}
		}
		if err := h.commit(journal.Move{To: h.loadedDir(name)}, journal.Move{To: h.revokedDir(name)}, journal.Move{To: h.dataDir(name)}); err != nil {
			return err
		}
		h.prune()
		return nil
	})
	if err != nil {
		return nil, err
	}
	// A locked or missing keychain must never keep a plugin on the machine.
	if hadSecrets {
		if err := keychainOf(removed.Name).DeleteAll(); err != nil {
			removed.Warnings = append(removed.Warnings, fmt.Sprintf("its entries under %q are still in the keychain: %v", keychainOf(removed.Name), err))
		}
	}
	return removed, nil
}

var errChanged = errors.New("changed on disk")

// reviewedContents reads a plugin that must not be revoked, nor have changed on disk.
func (c *Client) reviewedContents(h *home, name string, r *record) (*contents, error) {
	if err := h.checkNotRevoked(name, r); err != nil {
		return nil, err
	}
	found := h.scan(name, r)
	if found.Fingerprint() != r.Fingerprint {
		return nil, fmt.Errorf("%s has %w; run `orrery review %[1]s` or `orrery restore %[1]s`", name, errChanged)
	}
	return c.readInstalled(h, name, found)
}
