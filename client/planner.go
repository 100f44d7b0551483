package client

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/filediff"
)

// planner builds one Plan, from a snapshot of the home and without holding its lock.
type planner struct {
	*Plan
	client *Client
	home   *home
	// folders were in plugins/ when the snapshot was taken.
	folders []os.DirEntry
	shelves []*shelf
	revoked ledger
	// updating makes every source be fetched again, though a dependency may be the first to open it.
	updating bool
	// saving writes registries' indexes while their releases download.
	saving errgroup.Group
}

func (c *Client) plan(ctx context.Context, build func(*planner) error) (*Plan, error) {
	p := &planner{Plan: &Plan{}, client: c}
	err := c.view(ctx, func(h *home) (err error) {
		p.home, p.folders = h, h.folders()
		p.revoked, err = h.readLedger()
		return err
	})
	if err != nil {
		return nil, err
	}
	if p.work, err = c.newScratch(ctx); err != nil {
		return nil, err
	}
	err = cmp.Or(build(p), p.saving.Wait())
	for _, s := range p.shelves {
		if s.repo != nil {
			s.repo.close()
		}
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p.Plan, nil
}

func (p *planner) note(plugin, message string) {
	p.Notes = append(p.Notes, Note{Plugin: plugin, Message: message})
}

func (p *planner) planned(name string) *step {
	at := slices.IndexFunc(p.steps, func(s *step) bool { return strings.EqualFold(s.name, name) })
	if at < 0 {
		return nil
	}
	return p.steps[at]
}

func (p *planner) review(s *staged) Review {
	return Review{
		Name: s.name, Description: s.plugin.Listing.Description, Release: s.release, Card: cloneCard(s.plugin.Card),
		Signed: s.release.Signed(), NewKey: s.release.Signed() && p.home.pinnedKey(s.release.Source) == "",
		Enabled: *cmp.Or(s.switchedOn, &s.plugin.DefaultEnabled), Deprecated: s.deprecated, Yanked: s.yanked, Revoked: p.revoked.find(s.name, s.release),
	}
}

// cloneCard gives the caller lists of its own, so that sorting or trimming them for show changes no step.
func cloneCard(c card.Card) *card.Card {
	c.Hooks, c.Dependencies = slices.Clone(c.Hooks), slices.Clone(c.Dependencies)
	return &c
}

// add puts a staged release in the plan, unless it is what is installed already.
func (p *planner) add(s *staged, pin, neededBy string) (added bool, err error) {
	if other := p.planned(s.name); other != nil {
		return false, fmt.Errorf("cannot install %s from %s: %w by the one from %s in the same plan", s.name, s.release.Source, ErrNameTaken, other.release.Source)
	}
	if err := p.revoked.refuse(s.name, s.release); err != nil {
		return false, err
	}
	review, next := p.review(s), &step{staged: s, pin: pin}
	review.Action, review.NeededBy = ActionInstall, neededBy
	name, r, installed := lookUp(p.home.Plugins, s.name)
	if installed {
		if !r.Source.samePlace(s.release.Source) {
			return false, fmt.Errorf("cannot install %s from %s: %w by the one from %s. To replace it, first run `orrery remove %[1]s`, which also deletes its data",
				s.name, s.release.Source, ErrNameTaken, r.Source)
		}
		s.name = name
		if !p.compare(next, &review, r) {
			return false, nil
		}
		if r.Pin != "" && pin == "" {
			p.note(name, "this ends its pin to "+r.Pin)
		}
	} else if err := p.home.checkFree(s.name, p.folders); err != nil {
		return false, err
	}
	if elsewhere := p.revoked.findAnywhere(s.release.Fingerprint); elsewhere != nil {
		p.note(s.name, "its own marketplace serves it, but the same files are "+elsewhere.String())
	}
	next.action, next.enabled = review.Action, review.Enabled
	p.steps, p.Reviews = append(p.steps, next), append(p.Reviews, review)
	return true, nil
}

func (h *home) folders() []os.DirEntry {
	folders, _ := os.ReadDir(h.loadedDir("")) // absent until the first install
	return folders
}

// checkFree refuses to take over a folder that plugins.json does not account for.
func (h *home) checkFree(name string, folders []os.DirEntry) error {
	if slices.ContainsFunc(folders, func(folder os.DirEntry) bool { return strings.EqualFold(folder.Name(), name) }) {
		return fmt.Errorf("cannot install %s: %w by the folder %s, which orrery did not make; move it away first", name, ErrNameTaken, h.pluginDir(name))
	}
	return nil
}

// installedCopy is what a step would replace.
type installedCopy struct {
	onDisk bundle.Listing
	// reviewed is the release as it was approved, and nil if that cannot be read.
	reviewed *contents
}

func (p *planner) readCopy(name string, r *record) *installedCopy {
	present := &installedCopy{onDisk: p.home.scan(name, r)}
	if present.onDisk.Fingerprint() != r.Fingerprint {
		if kept, err := p.client.stageReviewed(p.work, p.home, name, r.Release); err == nil {
			present.reviewed = &kept.contents
		}
	} else if read, err := p.client.readInstalled(p.home, name, present.onDisk); err == nil {
		present.reviewed = read
	}
	return present
}

// compare fills in how a step differs from the installed plugin.
func (p *planner) compare(s *step, review *Review, r *record) (differs bool) {
	if s.replaces == nil {
		s.replaces = p.readCopy(s.name, r)
	}
	onDisk := s.replaces.onDisk
	s.expect = installedState{r.Fingerprint, onDisk.Fingerprint()}
	intact := s.expect.onDisk == r.Fingerprint
	switch same := s.release.Fingerprint == r.Fingerprint && s.release.Version == r.Version; {
	// Fetching a local copy's bytes from their source changes no file, but makes them the source's.
	case same && intact && (s.release.Local || !r.Local):
		return false
	case same && !intact:
		review.Action = ActionRestore
	case s.fromDisk:
		review.Action = ActionAccept
	default:
		review.Action = ActionUpdate
	}
	review.Enabled, review.From = r.wanted(), &r.Release
	if s.before = s.replaces.reviewed; s.before == nil {
		review.Discards = fileChanges(filediff.Compare(s.listing, onDisk))
		p.note(s.name, "the files that were reviewed before cannot be read, so there is nothing to compare with; read the whole card")
		return true
	}
	review.Changes = new(card.Diff(&s.before.plugin.Card, s.before.listing, &s.plugin.Card, s.listing))
	review.Files = fileChanges(filediff.Compare(s.before.listing, s.listing))
	review.Discards = discarded(s.before.listing, onDisk, s.listing)
	return true
}

// discarded lists the changes from reviewed to onDisk that next does not have too.
func discarded(reviewed, onDisk, next bundle.Listing) []FileChange {
	replaced := map[string]bool{}
	for _, change := range filediff.Compare(onDisk, next) {
		replaced[change.Path] = true
	}
	return fileChanges(slices.DeleteFunc(filediff.Compare(reviewed, onDisk), func(c filediff.Change) bool { return !replaced[c.Path] }))
}

func fileChanges(changes []filediff.Change) []FileChange {
	var files []FileChange
	for _, change := range changes {
		files = append(files, FileChange{change.Path, change.Kind()})
	}
	return files
}

func (p *planner) takeFrom(ctx context.Context, source Source, name, wanted string) (*staged, error) {
	s, err := p.open(ctx, source, false)
	if err != nil {
		return nil, err
	}
	return p.take(ctx, s, name, wanted)
}
