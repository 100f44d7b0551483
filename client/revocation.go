package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/journal"
	"orrery.internal/orrery/internal/jsonfile"
	"orrery.internal/orrery/internal/wire"
)

// Revocation is a marketplace's signed word that a release must not run.
type Revocation struct {
	// By is the marketplace's address.
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
}

func (r Revocation) String() string { return because("revoked by "+r.By, r.Reason) }

func because(what, reason string) string {
	if reason == "" {
		return what
	}
	return fmt.Sprintf("%s (%s)", what, reason)
}

func (r Revocation) refusal(name, version string) error {
	return fmt.Errorf("%s %s is %w by %s", name, version, ErrRevoked, because(r.By, r.Reason))
}

// word is the last that a marketplace has said of a fingerprint.
type word struct {
	wire.Revocation
	Reinstated bool `json:"reinstated,omitempty"`
}

// words are one marketplace's, by fingerprint.
type words map[string]word

// hear keeps the later word on each fingerprint and, of two at one revision, the revocation.
func (w words) hear(index *wire.Index) (changed bool) {
	take := func(said []wire.Revocation, reinstated bool) {
		for _, next := range said {
			last, known := w[next.Fingerprint]
			if !known || next.Revision > last.Revision || next.Revision == last.Revision && last.Reinstated && !reinstated {
				w[next.Fingerprint], changed = word{next, reinstated}, true
			}
		}
	}
	take(index.Revoked, false)
	take(index.Reinstated, true)
	return changed
}

// ledger has every marketplace's words, by its address, so that none can undo another's revocation.
// It is a file apart, since it outlives marketplaces and plugins, and can be too long to read on every call.
type ledger map[string]words

func (h *home) ledgerFile() string { return filepath.Join(h.own, "revocations.json") }

func (h *home) readLedger() (ledger, error) {
	read, err := jsonfile.Read[ledger](h.ledgerFile())
	known := ledger{}
	if err == nil {
		maps.Copy(known, *read)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the record of revocations is %w: %w; repair the file, or move it away and run `orrery update`", ErrDamaged, err)
	}
	// A word that was lost with the file, or found no room on the disk, still holds until it is taken back.
	for name, r := range h.Plugins {
		if r.Revoked != nil && r.Signed() {
			known.hear(r.Revoked.By, &wire.Index{Revoked: []wire.Revocation{{Plugin: name, Version: r.Version, Fingerprint: r.Fingerprint, Reason: r.Revoked.Reason}}})
		}
	}
	return known, nil
}

func (l ledger) hear(location string, index *wire.Index) (changed bool) {
	if l[location] == nil {
		l[location] = words{}
	}
	return l[location].hear(index)
}

// find gives only its own marketplace a say over a signed release, or any marketplace could switch off another's
// plugins for good. Unsigned files answer to every marketplace. A copy that was edited here, or taken from the
// registry's git view, has a fingerprint of its own, and so is also known by its marketplace, name and version.
func (l ledger) find(name string, release Release) *Revocation {
	if release.Signed() {
		return l.findIn(release.Source.Location, release.Fingerprint)
	}
	if revoked := l.findAnywhere(release.Fingerprint); revoked != nil {
		return revoked
	}
	location := marketplaceBehind(release.Source).Location
	for _, w := range l[location] {
		if !w.Reinstated && w.Version == release.Version && ident.Key(w.Plugin) == ident.Key(name) {
			return &Revocation{location, w.Reason}
		}
	}
	return nil
}

func (l ledger) findIn(location, fingerprint string) *Revocation {
	if w, said := l[location][fingerprint]; said && !w.Reinstated {
		return &Revocation{location, w.Reason}
	}
	return nil
}

func (l ledger) findAnywhere(fingerprint string) *Revocation {
	for _, location := range sortedNames(l) {
		if revoked := l.findIn(location, fingerprint); revoked != nil {
			return revoked
		}
	}
	return nil
}

// marketplaceBehind is the source itself, unless that has the address of a git view: …/m/NAME.git or …/m/NAME/PLUGIN.git.
func marketplaceBehind(source Source) Source {
	base, view := splitLocation(source.Location)
	if source.Kind != SourceGit || view == "" {
		return source
	}
	marketplace, _, _ := strings.Cut(strings.TrimSuffix(view, ".git"), "/")
	return Source{Kind: SourceRegistry, Location: base + "/m/" + marketplace}
}

func (l ledger) refuse(name string, release Release) error {
	if revoked := l.find(name, release); revoked != nil {
		return revoked.refusal(name, release.Version)
	}
	return nil
}

// explainAbsence is nil unless a revocation may be why a marketplace does not list a plugin.
func (l ledger) explainAbsence(source Source, name string) error {
	var last *word
	for _, w := range l[source.Location] {
		if !w.Reinstated && ident.Key(w.Plugin) == ident.Key(name) && (last == nil || w.Revision > last.Revision) {
			last = &w
		}
	}
	if last == nil {
		return nil
	}
	return Revocation{source.Location, last.Reason}.refusal(last.Plugin, last.Version)
}

// refuseRevoked is the last check before files are handed over: a revocation may have come in since they were fetched.
func (h *home) refuseRevoked(all ...*staged) error {
	known, err := h.readLedger()
	for _, s := range all {
		if err == nil {
			err = known.refuse(s.name, s.release)
		}
	}
	return err
}

// recall marks an installed plugin as revoked. The plugin is also switched off, and its folder is moved out of
// plugins/, so that a program that knows nothing of revocations cannot load it either.
type recall struct {
	Revocation
	// Fingerprint is the copy's. The mark is void once an earlier orrery, which keeps it unread, has updated the plugin.
	Fingerprint string `json:"fingerprint"`
	// Enabled is the user's own switch, which an update or a reinstatement gives back.
	Enabled bool `json:"enabled"`
}

// wanted is the user's switch, whether or not a revocation overrides it.
func (r *record) wanted() bool {
	if r.Revoked != nil {
		return r.Revoked.Enabled
	}
	return r.Enabled
}

// checkNotRevoked says why an installed plugin must not be used, and what to do.
func (h *home) checkNotRevoked(name string, r *record) error {
	if r.Revoked == nil {
		return nil
	}
	err := fmt.Errorf("%w. Run `orrery update %s` for another release, or `orrery remove %[2]s`", r.Revoked.refusal(name, r.Version), name)
	if h.apart {
		err = fmt.Errorf("%w. Kepler has a copy of its own: remove it in Settings > Customize > Plugins", err)
	}
	return err
}

// enforce makes the installed plugins agree with the ledger. It can be repeated after being cut off.
func (h *home) enforce(known ledger) (changed bool, err error) {
	var failures []error
	for name, r := range h.Plugins {
		revoked := known.find(name, r.Release)
		switch {
		case revoked != nil:
			mark := recall{*revoked, r.Fingerprint, r.wanted()}
			changed = changed || r.Enabled || r.Revoked == nil || *r.Revoked != mark
			r.Revoked, r.Enabled = &mark, false
			failures = append(failures, moveFolder(h.loadedDir(name), h.revokedDir(name)))
		case r.Revoked != nil:
			r.Enabled, r.Revoked, changed = r.wanted(), nil, true
			failures = append(failures, moveFolder(h.revokedDir(name), h.loadedDir(name)))
		}
	}
	for path, handed := range h.Handed {
		revoked := known.find(handed.Name, handed.Release)
		changed = changed || (revoked == nil) != (handed.Revoked == nil)
		if handed.Revoked = revoked; revoked != nil {
			failures = append(failures, journal.RemoveAll(h.ownPath(path)))
		}
	}
	return changed, errors.Join(failures...)
}

// unenforcedFile exists while the ledger may be ahead of the installed plugins.
func (h *home) unenforcedFile() string { return filepath.Join(h.own, "unenforced") }

// enforceAndSave saves the state if enforcing changes it, or if it was edited before.
func (h *home) enforceAndSave(known ledger, edited bool) error {
	changed, err := h.enforce(known)
	if changed || edited {
		err = cmp.Or(h.commit(), err)
	}
	if err == nil {
		_ = os.Remove(h.unenforcedFile()) // left behind, it only makes the work be repeated
	}
	return err
}

// resumeEnforcing finishes what a process was cut off in, without the network. A failure must not stop the
// command, which may be the removal that makes room: h withholds the plugin all the same, and the next command tries again.
func (h *home) resumeEnforcing() {
	if stampedAt(h.unenforcedFile()).IsZero() {
		return
	}
	if known, err := h.readLedger(); err == nil {
		_ = h.enforceAndSave(known, false)
	}
}

// moveFolder does nothing if there is none to move. It replaces what an earlier orrery's restore has left in its way.
func moveFolder(from, to string) error {
	if !isDir(from) {
		return nil
	}
	if err := cmp.Or(journal.RemoveAll(to), os.MkdirAll(filepath.Dir(to), 0o700)); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// noteDeprecations copies the index's word to the records, so that listing them need not read the index.
func (h *home) noteDeprecations(source Source, index *catalog) (changed bool) {
	for name, r := range h.Plugins {
		if !r.Source.same(source) {
			continue
		}
		if entry := index.find(name); entry != nil && entry.Deprecated != r.Deprecated {
			r.Deprecated, changed = entry.Deprecated, true
		}
	}
	return changed
}

// learn takes in what a verified index says of releases that may be on this machine.
func (h *home) learn(source Source, index *catalog) error {
	known, err := h.readLedger()
	if err != nil {
		return err
	}
	// A revocation is acted on even if the disk has no room to record it.
	var errLedger error
	if known.hear(source.Location, &index.Index) {
		stamp(h.unenforcedFile(), "")
		var content []byte
		if content, errLedger = jsonfile.Encode(known); errLedger == nil {
			errLedger = journal.WriteFile(h.ledgerFile(), content, 0o600)
		}
	}
	if err := cmp.Or(errLedger, h.enforceAndSave(known, h.noteDeprecations(source, index))); err != nil {
		return fmt.Errorf("acting on the revocations of %s: %w", source, err)
	}
	h.markChecked(source)
	return nil
}

// learn tells the plan what an index says and, if the user has trusted its registry, the machine too.
// Merely looking at a stranger's link must not let it switch plugins off.
func (p *planner) learn(ctx context.Context, source Source, index *catalog) error {
	p.revoked.hear(source.Location, &index.Index)
	if p.home.pinnedKey(source) == "" {
		return nil
	}
	return p.client.locked(ctx, func(h *home) error {
		err := h.learn(source, index)
		for name, r := range p.home.Plugins {
			if now := h.Plugins[name]; now != nil && now.Release == r.Release {
				*r = *now
			}
		}
		return err
	})
}

// revokers are the addresses of the marketplaces whose word holds something on this machine back.
func (s *state) revokers() []string {
	var all []string
	for _, r := range s.Plugins {
		if r.Revoked != nil {
			all = append(all, r.Revoked.By)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
