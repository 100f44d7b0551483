package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"orrery.internal/orrery/internal/journal"
)

// Applied is what a plan left.
type Applied struct {
	Plugins []AppliedPlugin `json:"plugins"`
	// HandOver is set when plugins.json is in Kepler's own layout, and so was left alone. Kepler loads
	// the plugins only once the user gives each one's Dir to its "From a link".
	HandOver bool `json:"handOver,omitempty"`
	// Pip is set, in the place of Plugins, for a plugin that only Maestro can load.
	Pip *PipInstall `json:"pip,omitempty"`
}

// AppliedPlugin is a plugin that has just got new files.
type AppliedPlugin struct {
	Action Action `json:"action"`
	Installed
	// SignIns are its servers that declare a browser sign-in.
	SignIns []string `json:"signIns,omitempty"`
	// MissingSettings are its required settings that have no value.
	MissingSettings []string `json:"missingSettings,omitempty"`
	// MissingPlugins are its dependencies that are not installed at a version that fits.
	MissingPlugins []string `json:"missingPlugins,omitempty"`
	// Yanked says why the release was yanked, if it was.
	Yanked string `json:"yanked,omitempty"`
}

// Apply makes an approved plan's changes, all or none, even if the process is killed. It fails with
// ErrStale if a plugin has changed since its review was made. A plan can be applied once.
func (c *Client) Apply(ctx context.Context, approval Approval) (*Applied, error) {
	plan := approval.plan
	if plan == nil {
		return nil, ErrNotApproved
	}
	plan.mutex.Lock()
	defer plan.mutex.Unlock()
	if plan.spent {
		return nil, errors.New("the plan is closed or was applied already; make a new one")
	}
	plan.spent = true
	applied := &Applied{Plugins: []AppliedPlugin{}, Pip: plan.pip}
	var err error
	if plan.act != nil {
		err = plan.act(ctx)
	} else if len(plan.steps) > 0 {
		err = c.applySteps(ctx, plan.steps, applied)
	}
	if err == nil && plan.settle != nil {
		err = plan.settle()
	}
	if err != nil {
		return nil, err
	}
	return applied, nil
}

// checkStaged reads the fetched files again, since a card may be on screen for a long time.
func (c *Client) checkStaged(steps []*step) error {
	for _, s := range steps {
		if scanAgainst(s.filesDir, s.release.Fingerprint, c.ownDir(), s.keptListing).Fingerprint() != s.release.Fingerprint {
			return fmt.Errorf("the fetched files of %s have %w; nothing was installed", s.name, ErrStale)
		}
	}
	return nil
}

func (c *Client) applySteps(ctx context.Context, steps []*step, applied *Applied) error {
	var staged errgroup.Group
	staged.Go(func() error { return c.checkStaged(steps) })
	defer func() { _ = staged.Wait() }() // no scan outlives a failure
	return c.locked(ctx, func(h *home) error {
		known, err := h.readLedger()
		if err != nil {
			return err
		}
		var moves []journal.Move
		kept := map[string]bool{}
		for _, s := range steps {
			// A revocation may have come in meanwhile.
			if err := cmp.Or(known.refuse(s.name, s.release), h.checkUnchanged(s)); err != nil {
				return err
			}
			if isDir(h.revokedDir(s.name)) {
				moves = append(moves, journal.Move{To: h.revokedDir(s.name)})
			}
			r := h.recordStep(s)
			moves = append(moves, journal.Move{From: s.filesDir, To: h.loadedDir(s.name)})
			if !kept[r.Fingerprint] {
				moves = append(moves, journal.Move{From: s.keptDir, To: h.reviewedDir(r.Fingerprint)})
			}
			kept[r.Fingerprint] = true
			applied.Plugins = append(applied.Plugins, AppliedPlugin{
				Action: s.action, Installed: h.describe(s.name, r, StatusOK), SignIns: signIns(s.plugin.Card.MCPServers),
				MissingSettings: missingSettings(s.plugin.Card.Settings, r.Settings), Yanked: s.yanked,
			})
		}
		for i, plugin := range applied.Plugins {
			applied.Plugins[i].MissingPlugins = unmetNeeds(h.Plugins[plugin.Name].Needs, h.Plugins)
		}
		applied.HandOver = h.apart
		if err := staged.Wait(); err != nil {
			return err
		}
		if err := h.commit(moves...); err != nil {
			return err
		}
		h.prune()
		return nil
	})
}

func (h *home) checkUnchanged(s *step) error {
	var now installedState
	name, r, installed := lookUp(h.Plugins, s.name)
	if installed {
		now = installedState{r.Fingerprint, h.scan(name, r).Fingerprint()}
		if name != s.name || !r.Source.samePlace(s.release.Source) {
			return fmt.Errorf("cannot install %s: %w by the one from %s", s.name, ErrNameTaken, r.Source)
		}
	}
	// Another process may have made this very change.
	if now != s.expect && now != (installedState{s.release.Fingerprint, s.release.Fingerprint}) {
		return stale(s.name)
	}
	if !installed {
		return h.checkFree(s.name, h.folders())
	}
	return nil
}

func stale(name string) error {
	return fmt.Errorf("%s has %w; nothing was changed, so run the command again", name, ErrStale)
}

// recordStep updates the plugin's record, keeping its switches and settings.
func (h *home) recordStep(s *step) *record {
	r := h.Plugins[s.name]
	if r == nil {
		r = &record{Release: s.release, Enabled: s.enabled}
		h.Plugins[s.name] = r
	}
	if previous := r.Release; previous.Fingerprint != s.release.Fingerprint {
		r.Previous = &previous
	}
	if s.before != nil {
		r.DisabledHooks = followHooks(r.DisabledHooks, s.before.plugin.Card.Hooks, s.plugin.Card.Hooks)
	}
	r.Release, r.Pin, r.InstalledAt, r.Needs = s.release, s.pin, time.Now().UTC().Truncate(time.Second), s.plugin.Card.Dependencies
	r.Enabled, r.Revoked, r.Deprecated = r.wanted(), nil, s.deprecated
	r.forgetClearSecrets("", s.plugin.Card.Settings)
	for _, channel := range s.plugin.Card.Channels {
		r.forgetClearSecrets(channel.Server, channel.Settings)
	}
	return r
}

// prune drops the kept releases that no plugin has or can roll back to.
func (h *home) prune() {
	wanted := map[string]bool{}
	for _, r := range h.Plugins {
		wanted[h.reviewedDir(r.Fingerprint)] = true
		if r.Previous != nil {
			wanted[h.reviewedDir(r.Previous.Fingerprint)] = true
		}
	}
	entries, _ := os.ReadDir(h.reviewedRoot()) // what is missed now goes next time
	for _, entry := range entries {
		if dir := filepath.Join(h.reviewedRoot(), entry.Name()); !wanted[dir] {
			_ = journal.RemoveAll(dir)
		}
	}
}
