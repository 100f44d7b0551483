package client

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"orrery.internal/orrery/internal/journal"
)

const lockPoll = 5 * time.Millisecond

// home is plugins.json as it was read, and the places of everything that it describes.
type home struct {
	*state
	// root is Kepler's folder or, when the plugins.json there is Kepler's own, a folder apart.
	root  string
	apart bool
	// own holds what only this package reads.
	own string
}

func (h *home) stateFile() string            { return filepath.Join(h.root, "plugins.json") }
func (h *home) loadedDir(name string) string { return filepath.Join(h.root, "plugins", name) }
func (h *home) dataDir(name string) string   { return filepath.Join(h.root, "plugin-data", name) }
func (h *home) copyDir(name string) string   { return filepath.Join(h.root, "plugin-marketplaces", name) }
func (h *home) reviewedRoot() string         { return filepath.Join(h.own, "reviewed") }

func (h *home) revokedDir(name string) string { return filepath.Join(h.own, "revoked", name) }

// pluginDir is where an installed copy is now.
func (h *home) pluginDir(name string) string {
	if r := h.Plugins[name]; r != nil && r.Revoked != nil && isDir(h.revokedDir(name)) {
		return h.revokedDir(name)
	}
	return h.loadedDir(name)
}

// reviewedDir keeps an approved release, to compare with, restore and roll back to.
func (h *home) reviewedDir(fingerprint string) string {
	return filepath.Join(h.reviewedRoot(), strings.TrimPrefix(fingerprint, "sha256:"))
}

func (h *home) journal() journal.Journal {
	return journal.Journal{Root: filepath.Dir(h.own), File: h.stateFile(), Dir: filepath.Join(h.own, "changes")}
}

// commit saves the state and makes the moves, all or nothing.
func (h *home) commit(moves ...journal.Move) error {
	content, err := h.encode()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(h.root, 0o700); err != nil {
		return err
	}
	if err := h.journal().Commit(content, moves); err != nil {
		return fmt.Errorf("saving to %s: %w", h.root, err)
	}
	return nil
}

func (c *Client) ownDir() string { return filepath.Join(c.options.Home, "orrery") }

func (c *Client) readHome() (*home, error) {
	h := &home{root: c.options.Home, own: c.ownDir()}
	var err error
	if h.state, err = readState(h.stateFile(), c.limits); errors.Is(err, errOtherLayout) {
		h.root, h.apart = filepath.Join(h.own, "apart"), true
		h.state, err = readState(h.stateFile(), c.limits)
	}
	return h, err
}

// locked runs use while no other process reads or changes the home. Nothing slow belongs in use.
func (c *Client) locked(ctx context.Context, use func(*home) error) error {
	if err := os.MkdirAll(c.ownDir(), 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(c.ownDir(), "lock"))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return fmt.Errorf("waiting for %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	// The state is read first so that recovery never replaces a damaged file.
	h, err := c.readHome()
	if err != nil {
		return err
	}
	finished, err := h.journal().Recover()
	if finished {
		h, err = c.readHome()
	}
	if err != nil {
		return err
	}
	h.resumeEnforcing()
	return use(h)
}

// view is locked for callers that change nothing. It leaves a machine without a home as it is.
func (c *Client) view(ctx context.Context, use func(*home) error) error {
	if _, err := os.Stat(c.options.Home); !errors.Is(err, fs.ErrNotExist) {
		return c.locked(ctx, use)
	}
	h, err := c.readHome()
	if err != nil {
		return err
	}
	return use(h)
}

// snapshot reads the state for work that is too slow to do under the lock.
func (c *Client) snapshot(ctx context.Context) (h *home, err error) {
	err = c.view(ctx, func(read *home) error { h = read; return nil })
	return h, err
}

// edit changes one installed plugin's record.
func (c *Client) edit(ctx context.Context, target string, change func(h *home, name string, r *record) error) error {
	return c.locked(ctx, func(h *home) error {
		name, r, err := h.plugin(target)
		if err != nil {
			return err
		}
		if err := change(h, name, r); err != nil {
			return err
		}
		return h.commit()
	})
}

// scratch is a work folder inside the home, so that its contents move into place by renaming.
type scratch struct {
	dir   string
	inUse *flock.Flock
}

func (c *Client) newScratch(ctx context.Context) (*scratch, error) {
	all := filepath.Join(c.ownDir(), "scratch")
	if err := os.MkdirAll(c.ownDir(), 0o700); err != nil {
		return nil, err
	}
	// Every user of a scratch folder shares this lock, so whoever can have it alone finds only what killed processes left.
	inUse := flock.New(all + ".lock")
	if alone, _ := inUse.TryLock(); alone {
		left, _ := os.ReadDir(all)
		for _, entry := range left {
			_ = journal.RemoveAll(filepath.Join(all, entry.Name()))
		}
		_ = inUse.Unlock()
	}
	if _, err := inUse.TryRLockContext(ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("waiting for %s: %w", inUse.Path(), err)
	}
	s := &scratch{inUse: inUse}
	err := os.MkdirAll(all, 0o700)
	if err == nil {
		s.dir, err = os.MkdirTemp(all, "")
	}
	if err != nil {
		return nil, errors.Join(err, inUse.Close())
	}
	return s, nil
}

func (s *scratch) newDir() (string, error) { return os.MkdirTemp(s.dir, "") }

func (s *scratch) close() {
	_ = journal.RemoveAll(s.dir) // the next process sweeps up
	_ = s.inUse.Close()
}
