package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/journal"
	"orrery.internal/orrery/internal/jsonfile"
	"orrery.internal/orrery/internal/signing"
)

// LockFileName is the file in which a project records its plugins.
const LockFileName = "orrery.lock"

const lockLayout = "orrery-lock/1"

// lockFile holds no switches and no settings. A folder in it is relative to the file, with forward slashes.
type lockFile struct {
	Layout  string             `json:"layout"`
	Plugins map[string]Release `json:"plugins"`
}

func (c *Client) readLockFile(file string) (*lockFile, error) {
	lock, err := jsonfile.Read[lockFile](file)
	if err != nil {
		return nil, err
	}
	if lock.Layout != lockLayout || lock.Plugins == nil {
		return nil, fmt.Errorf(`%s is not a lock file that this orrery reads: it needs "layout": %q and "plugins"`, file, lockLayout)
	}
	for name, release := range lock.Plugins {
		if err := ident.CheckName(name, c.limits); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		if !isFingerprint(release.Fingerprint) {
			return nil, fmt.Errorf("%s: the plugin %s has no valid fingerprint", file, name)
		}
	}
	return lock, nil
}

// editLockFile holds the home's lock, so that two processes lose none of each other's entries.
func (c *Client) editLockFile(ctx context.Context, file string, edit func(*home, *lockFile) error) (names []string, err error) {
	err = c.locked(ctx, func(h *home) error {
		lock, err := c.readLockFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			lock, err = &lockFile{lockLayout, map[string]Release{}}, nil
		}
		if err != nil {
			return err
		}
		if err := edit(h, lock); err != nil {
			return err
		}
		names = append([]string{}, sortedNames(lock.Plugins)...)
		content, err := jsonfile.Encode(lock)
		if err != nil {
			return err
		}
		return journal.WriteFile(file, content, 0o644)
	})
	return names, err
}

// Lock records installed plugins, with those they depend on, in a lock file, and returns all that it then holds.
// With no names it brings the file's plugins up to date or, if it has none, records every installed one.
func (c *Client) Lock(ctx context.Context, file string, names ...string) ([]string, error) {
	dir, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	return c.editLockFile(ctx, file, func(h *home, lock *lockFile) error {
		if names = slices.Clone(names); len(names) == 0 && len(lock.Plugins) == 0 {
			names = sortedNames(h.Plugins)
		} else if len(names) == 0 {
			names = slices.DeleteFunc(sortedNames(lock.Plugins), func(name string) bool { return h.Plugins[name] == nil })
		}
		for i := 0; i < len(names); i++ {
			name, r, err := h.plugin(names[i])
			if err != nil {
				return err
			}
			if err := h.checkNotRevoked(name, r); err != nil {
				return err
			}
			if lock.Plugins[name], err = portable(name, r.Release, dir); err != nil {
				return err
			}
			for _, need := range r.Needs {
				if !slices.Contains(names, need.Name) {
					names = append(names, need.Name)
				}
			}
		}
		return nil
	})
}

func portable(name string, release Release, dir string) (Release, error) {
	if release.Local {
		return Release{}, fmt.Errorf("the files of %s exist only on this machine, so no one else could restore them; "+
			"install it from its source first, or name the plugins to lock", name)
	}
	if release.Marketplace, release.Revision = "", 0; release.Source.Kind == SourceFolder {
		relative, err := filepath.Rel(dir, release.Source.Location)
		if err != nil {
			return Release{}, fmt.Errorf("the folder of %s cannot be named from %s: %w", name, dir, err)
		}
		release.Source.Location = filepath.ToSlash(relative)
	}
	return release, nil
}

// Unlock drops plugins from a lock file, and returns those that it still holds.
func (c *Client) Unlock(ctx context.Context, file string, names ...string) ([]string, error) {
	return c.editLockFile(ctx, file, func(_ *home, lock *lockFile) error {
		for _, wanted := range names {
			name, _, found := lookUp(lock.Plugins, wanted)
			if !found {
				return fmt.Errorf("%s was %w in %s", wanted, ErrNotFound, file)
			}
			delete(lock.Plugins, name)
		}
		return nil
	})
}

// PlanLockFile prepares exactly the bytes that a lock file records, all in one plan. It needs no marketplace to be added.
func (c *Client) PlanLockFile(ctx context.Context, file string) (*Plan, error) {
	lock, err := c.readLockFile(file)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	// A plugin that is installed already is not downloaded, so nothing else would tell of its revocation.
	if _, err := c.viewChecked(ctx, func(*home) {}); err != nil {
		return nil, err
	}
	return c.plan(ctx, func(p *planner) error {
		for _, name := range sortedNames(lock.Plugins) {
			switch err := p.addLocked(ctx, name, lock.Plugins[name], dir); {
			case errors.Is(err, ErrRevoked):
				return fmt.Errorf("%s: %w. Lock another release with `orrery update %s` and `orrery lock`, or run `orrery lock --drop %[3]s`", file, err, name)
			case errors.Is(err, signing.ErrOtherClaim):
				return fmt.Errorf("%s: %w\nif they restored it from a backup, that version may now name other files: whoever locked %s can update it and run `orrery lock`", file, err, name)
			case err != nil:
				return fmt.Errorf("%s: %w", file, err)
			}
		}
		return p.checkDependents()
	})
}

func (p *planner) addLocked(ctx context.Context, name string, locked Release, dir string) error {
	source, err := p.lockedSource(locked.Source, dir)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	locked.Source = source
	// It may have been reinstated since. Offline, the last word stands.
	if source.Kind == SourceRegistry && p.revoked.find(name, locked) != nil {
		_, _ = p.open(ctx, source, true)
	}
	if err := p.revoked.refuse(name, locked); err != nil {
		return err
	}
	pin := ""
	if _, r, installed := lookUp(p.home.Plugins, name); installed {
		if r.Fingerprint == locked.Fingerprint && p.home.scan(name, r).Fingerprint() == r.Fingerprint {
			return nil
		}
		if pin = r.Pin; pin != "" && !inRange(locked.Version, pin) {
			pin = locked.Version
		}
	}
	marketplace, _ := p.home.marketplaceOf(source)
	var taken *staged
	if source.Kind == SourceRegistry {
		taken, err = p.download(ctx, name, Release{Version: locked.Version, Fingerprint: locked.Fingerprint, Source: source, Marketplace: marketplace}, 0)
	} else {
		taken, err = p.takeFromRepository(ctx, p.openAt(source, marketplace, locked.Commit), name, locked.Elsewhere)
	}
	if err != nil {
		return err
	}
	if taken.release.Fingerprint != locked.Fingerprint {
		return fmt.Errorf("%s no longer has the locked files of %s: its fingerprint is now %s, not %s; whoever locked it can update it and run `orrery lock`",
			source, name, taken.release.Fingerprint, locked.Fingerprint)
	}
	taken.yanked = yankReason(p.askAbout(ctx, name, taken.release), taken.release)
	_, err = p.add(taken, pin, "")
	return err
}

// lockedSource checks a source that came with a project, and so is anyone's word.
func (p *planner) lockedSource(source Source, dir string) (Source, error) {
	if source.Kind == SourceFolder {
		if source.Location = filepath.FromSlash(source.Location); !filepath.IsAbs(source.Location) {
			source.Location = filepath.Join(dir, source.Location)
		}
		return Source{Kind: SourceFolder, Location: source.Location}, nil
	}
	parsed, _, err := parseSource(source.Location)
	if err != nil {
		return Source{}, err
	}
	if parsed.Kind != source.Kind {
		return Source{}, fmt.Errorf("%s is not a source of the kind %q", source.Location, source.Kind)
	}
	if parsed.Ref = source.Ref; parsed.Kind == SourceRegistry {
		// A project cannot replace a key that this machine has pinned.
		parsed.Key = cmp.Or(p.home.pinnedKey(parsed), source.Key)
	}
	return parsed, nil
}

func (p *planner) openAt(source Source, marketplace, commit string) *shelf {
	for _, opened := range p.shelves {
		if opened.source.same(source) && opened.commit == commit {
			return opened
		}
	}
	s := &shelf{source: source, marketplace: marketplace, commit: commit}
	p.shelves = append(p.shelves, s)
	return s
}
