package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/version"
)

// PlanUpdate fetches the sources of the named plugins again, or of all. The plan is empty if none has
// changed. When no plugin is named, one whose source fails becomes a Note and holds up no other.
// No plugin moves out of the range that another needs.
func (c *Client) PlanUpdate(ctx context.Context, names ...string) (*Plan, error) {
	return c.plan(ctx, func(p *planner) error {
		p.updating = true
		var chosen []string
		for _, target := range names {
			name, _, err := p.home.plugin(target)
			if err != nil {
				return err
			}
			chosen = append(chosen, name)
		}
		all := len(names) == 0
		if all {
			chosen = sortedNames(p.home.Plugins)
		}
		// A plugin's new release may allow more of its dependencies than the installed one does.
		chosen = p.home.dependentsFirst(chosen)
		var held []Note
		for {
			causes, err := p.addUpdates(ctx, chosen, all)
			if err != nil {
				return err
			}
			at, conflict := p.firstConflict()
			if conflict == nil {
				p.Notes = append(p.Notes, held...)
				return nil
			}
			// The other updates may have counted on this one, so they are planned again.
			held = append(held, stays(causes[at], conflict))
			chosen = slices.DeleteFunc(chosen, func(name string) bool { return name == causes[at] })
			p.steps, p.Reviews, p.Notes = nil, nil, nil
		}
	})
}

func stays(name string, why error) Note {
	return Note{Plugin: name, Message: "stays as it is: " + why.Error()}
}

// addUpdates returns, for each step, the plugin whose update brought it.
func (p *planner) addUpdates(ctx context.Context, names []string, goOn bool) (causes []string, err error) {
	for _, name := range names {
		before := len(p.steps)
		if err = p.addUpdate(ctx, name, p.home.Plugins[name]); err == nil {
			err = p.addNeeds(ctx, before)
		}
		switch {
		case err == nil:
			causes = append(causes, slices.Repeat([]string{name}, len(p.steps)-before)...)
		// A plugin that has left its source, or whose pin its source has left, simply has no update.
		case (errors.Is(err, ErrNotFound) || errors.Is(err, ErrRevoked)) && len(p.steps) == before:
			p.Notes = append(p.Notes, stays(name, err))
		case !goOn || ctx.Err() != nil:
			return nil, err
		default:
			p.steps, p.Reviews = p.steps[:before], p.Reviews[:before]
			p.Notes = append(p.Notes, Note{Plugin: name, Message: err.Error(), Failed: true})
		}
	}
	return causes, nil
}

func (p *planner) addUpdate(ctx context.Context, name string, r *record) error {
	if p.planned(name) != nil {
		return nil
	}
	s, err := p.openForUpdate(ctx, r)
	if r.Pin == r.Version && r.Revoked == nil {
		p.note(name, fmt.Sprintf("pinned to %s; `orrery unpin %s` lets it move", r.Pin, name))
		if err == nil {
			p.notePinned(ctx, name, r)
		}
		return nil
	}
	if err != nil {
		return err
	}
	if r.Revoked != nil {
		return p.replaceRevoked(ctx, s, name, r)
	}
	isInstalled := func(version, fingerprint string) bool { return version == r.Version && fingerprint == r.Fingerprint }
	if s.catalog != nil {
		if latest := s.catalog.find(name); latest != nil && isInstalled(latest.Version, latest.Fingerprint) {
			p.noteStanding(name, r.Version, r.Deprecated, "")
			return nil
		}
	}
	var yanked string
	var present *installedCopy
	var meanwhile sync.WaitGroup
	meanwhile.Go(func() { yanked, present = yankReason(p.askAbout(ctx, name, r.Release), r.Release), p.readCopy(name, r) })
	taken, err := p.take(ctx, s, name, r.Pin)
	meanwhile.Wait()
	p.noteStanding(name, r.Version, "", yanked)
	if err != nil {
		return err
	}
	taken.replaces = present
	if isInstalled(taken.release.Version, taken.release.Fingerprint) {
		p.noteStanding(name, r.Version, r.Deprecated, "")
		return nil
	}
	_, err = p.add(taken, r.Pin, "")
	return err
}

func (p *planner) notePinned(ctx context.Context, name string, r *record) {
	served := p.askAbout(ctx, name, r.Release)
	p.noteStanding(name, r.Version, r.Deprecated, yankReason(served, r.Release))
	if served != nil && served.Fingerprint != r.Fingerprint {
		p.note(name, fmt.Sprintf("its registry now has other files as %s, as after a restore from backup; `orrery install %s --version %[1]s` shows their card", r.Version, name))
	}
}

// openForUpdate leaves alone the source of a plugin that cannot move, unless that source can revoke it.
func (p *planner) openForUpdate(ctx context.Context, r *record) (*shelf, error) {
	if r.Pin == r.Version && r.Revoked == nil && r.Source.Kind != SourceRegistry {
		return nil, nil
	}
	return p.open(ctx, r.Source, true)
}

// replaceRevoked offers the best release within the plugin's pin or else the latest, even if that is older.
func (p *planner) replaceRevoked(ctx context.Context, s *shelf, name string, r *record) error {
	p.note(name, fmt.Sprintf("%s is %s", r.Version, r.Revoked.Revocation))
	unusable := func(err error) bool { return errors.Is(err, ErrNotFound) || errors.Is(err, ErrRevoked) }
	for _, pin := range slices.Compact([]string{r.Pin, ""}) {
		taken, err := p.take(ctx, s, name, pin)
		if err == nil {
			_, err = p.add(taken, pin, "")
		}
		if !unusable(err) {
			return err
		}
	}
	p.note(name, fmt.Sprintf("%s has no other release to offer, so it stays unloaded. Try again later, or run `orrery remove %s`", s, name))
	return nil
}

// PlanReview prepares to accept a plugin's files as they now are on disk. The plan is empty if they have not changed.
func (c *Client) PlanReview(ctx context.Context, target string) (*Plan, error) {
	return c.plan(ctx, func(p *planner) error {
		name, r, err := p.home.plugin(target)
		if err == nil {
			err = p.home.checkNotRevoked(name, r)
		}
		if err != nil {
			return err
		}
		present := p.readCopy(name, r)
		if present.onDisk.Fingerprint() == r.Fingerprint {
			return nil
		}
		taken, err := c.stage(p.work, name, func(s *staged, tarball string) error {
			s.release, s.replaces, s.fromDisk, s.deprecated = r.Release, present, true, r.Deprecated
			s.release.Fingerprint, s.release.Local = "", true
			return createFile(tarball, func(w io.Writer) error { return c.packInstalled(w, p.home.pluginDir(name), present.onDisk) })
		})
		if err != nil {
			return fmt.Errorf("the changed files of %s cannot be reviewed: %w; `orrery restore %[1]s` puts the reviewed ones back", name, err)
		}
		if taken.release.Fingerprint == r.Fingerprint { // all that was added was links and the like
			taken.release = r.Release
		}
		_, err = p.add(taken, r.Pin, "")
		return err
	})
}

func (c *Client) packInstalled(w io.Writer, dir string, scanned bundle.Listing) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	tree, _, err := bundle.Collect(root.FS(), ".", c.limits)
	if err != nil {
		return err
	}
	// The scan has the run bits that this disk may be unable to hold.
	executable := map[string]bool{}
	for _, entry := range scanned {
		executable[entry.Path] = entry.Executable
	}
	files := append([]bundle.File(nil), tree.Files()...)
	for i := range files {
		files[i].Executable = executable[files[i].Path]
	}
	if tree, err = bundle.NewTree(files, c.limits); err != nil {
		return err
	}
	_, err = bundle.Pack(w, tree)
	return err
}

// PlanRestore prepares to put back a plugin's reviewed files, without the network. The plan is empty if they have not changed.
func (c *Client) PlanRestore(ctx context.Context, target string) (*Plan, error) {
	return c.plan(ctx, func(p *planner) error {
		name, r, err := p.home.plugin(target)
		if err != nil {
			return err
		}
		return p.addReviewed(name, r.Release, r.Pin)
	})
}

func (p *planner) addReviewed(name string, release Release, pin string) error {
	taken, err := p.client.stageReviewed(p.work, p.home, name, release)
	if err == nil {
		_, err = p.add(taken, pin, "")
	}
	return err
}

// Rollback returns a plugin to the release that it had before, and pins it there. It needs neither
// the network nor a new approval: those bytes were approved when they were installed.
func (c *Client) Rollback(ctx context.Context, target string) (*Applied, error) {
	plan, err := c.plan(ctx, func(p *planner) error {
		name, r, err := p.home.plugin(target)
		if err != nil {
			return err
		}
		if r.Previous == nil {
			return fmt.Errorf("%s has had no other release on this machine; install one with `orrery install %[1]s --version V`", name)
		}
		if p.home.scan(name, r).Fingerprint() != r.Fingerprint {
			return fmt.Errorf("%s has changed on disk, and rolling back would lose that; first run `orrery review %[1]s` or `orrery restore %[1]s`", name)
		}
		if err := p.addReviewed(name, *r.Previous, r.Previous.Version); err != nil {
			return err
		}
		return p.checkDependents()
	})
	if err != nil {
		return nil, err
	}
	defer plan.Close()
	return c.Apply(ctx, Approval{plan})
}

// Pin keeps updates within a semver range that holds the installed version or, if within is empty, at that version.
func (c *Client) Pin(ctx context.Context, target, within string) error {
	return c.edit(ctx, target, func(_ *home, name string, r *record) error {
		if r.Pin = strings.TrimSpace(within); r.Pin == "" {
			r.Pin = r.Version
		}
		if _, err := version.ParseRange(r.Pin); err != nil {
			return err
		}
		if !inRange(r.Version, r.Pin) {
			return fmt.Errorf("%s is at %s, outside %s; move it with `orrery install %[1]s --version '%[3]s'`", name, r.Version, r.Pin)
		}
		return nil
	})
}

// Unpin lets updates follow the source's latest again.
func (c *Client) Unpin(ctx context.Context, target string) error {
	return c.edit(ctx, target, func(_ *home, _ string, r *record) error {
		r.Pin = ""
		return nil
	})
}
