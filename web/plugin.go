package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/version"
	"orrery.internal/orrery/internal/wire"
)

const versionsPerPage = 50

// subject is the plugin that a page is about, at one of its releases.
type subject struct {
	*wire.Plugin
	release *wire.Release
	ref     catalog.Ref
	// isOpen says that the reader may see the release's files, and managed that they review or own the plugin.
	isOpen, managed bool
	hasReadme       bool
}

// outline is enough for a page's head. It is at the latest release if version is empty, or at the newest if none is live.
func (v *visit) outline(version string) (*subject, error) {
	p, inside, err := v.Catalog.Outline(v.ctx(), v.caller, v.marketplace(), v.plugin())
	if err != nil {
		return nil, err
	}
	return v.subjectAt(p, inside, version)
}

// subject also has the provenance, the owners, the problems and the latest card.
func (v *visit) subject(version string) (*subject, error) {
	s, err := v.outline(version)
	if err != nil {
		return nil, err
	}
	p, err := v.Catalog.Plugin(v.ctx(), v.caller, s.Marketplace, s.Name)
	if err != nil {
		return nil, err
	}
	return v.subjectAt(p, s.managed, version)
}

func (v *visit) subjectAt(p *wire.Plugin, managed bool, version string) (*subject, error) {
	version = plusAgain(version)
	s := &subject{Plugin: p, release: p.Latest, managed: managed}
	if p.Latest == nil || version != "" && version != p.Latest.Version {
		i := slices.IndexFunc(p.Releases, func(r wire.Release) bool { return version == "" || r.Version == version })
		if i < 0 {
			return nil, fault.NotFound.Errorf("%s@%s has no release %.130q", p.Name, p.Marketplace, version)
		}
		s.release = &p.Releases[i]
	}
	s.ref, s.isOpen = s.at(s.release.Version), v.mayOpen(p.Marketplace, s.release)
	return s, nil
}

// plusAgain mends a version such as 1.0.0+r2 that was pasted into a query, where "+" reads as a space.
func plusAgain(version string) string { return strings.ReplaceAll(version, " ", "+") }

func (v *visit) mayOpen(marketplace string, r *wire.Release) bool {
	return r.State.Served() || r.State != wire.StateRevoked && !r.Purged && v.reviews(marketplace)
}

func (s *subject) isLatest() bool { return s.Latest != nil && s.Latest.Version == s.release.Version }

func (s *subject) path(page string) string { return pluginPath(s.Marketplace, s.Name, page) }

func (s *subject) releasePath(version string) string {
	if s.Latest != nil && s.Latest.Version == version {
		return wire.PagePath(s.Marketplace, s.Name)
	}
	return wire.ReleasePath(s.Marketplace, s.Name, version)
}

func (s *subject) logo() string {
	if s.isOpen {
		return s.release.Logo
	}
	return ""
}

func showPlugin(v *visit) error {
	marketplace, name := v.marketplace(), v.plugin() // the router reuses them once this returns
	downloads := background(func() (*wire.Downloads, error) {
		return v.Catalog.Downloads(v.ctx(), v.caller, marketplace, name, wire.DownloadsQuery{Days: chartDays})
	})
	s, err := v.subject(v.asked("version"))
	if err != nil {
		return err
	}
	card, err := v.card(s)
	if err != nil {
		return err
	}
	readme, err := v.readme(s)
	if err != nil {
		return err
	}
	s.hasReadme = readme != nil
	counted, err := downloads()
	if err != nil {
		return err
	}
	return v.show(pluginPage(v, s, card, readme, counted))
}

// background starts a read, and returns a way to wait for it.
func background[T any](read func() (T, error)) func() (T, error) {
	var value T
	var err error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer func() { // net/http guards only the request's own goroutine
			if cause := recover(); cause != nil {
				err = fmt.Errorf("a read panicked: %v", cause)
			}
		}()
		value, err = read()
	}()
	return func() (T, error) {
		<-ended
		return value, err
	}
}

// card is nil for a release whose card the reader may not see.
func (v *visit) card(s *subject) (templ.Component, error) {
	if s.release.Purged {
		return nil, nil
	}
	full := s.release
	if full.Card == nil {
		var err error
		if full, err = v.Catalog.Release(v.ctx(), v.caller, s.ref); err != nil || full.Card == nil {
			return nil, err
		}
	}
	return v.fragments.get(v.ctx(), fmt.Sprint("card ", s.ref, full.Fingerprint, s.isOpen), func() (templ.Component, error) {
		return v.drawCard(s.ref, full, s.isOpen), nil
	})
}

// versionRow is a release, with the one before it that the reader can compare it with.
type versionRow struct {
	*wire.Release
	before *wire.Release
}

// inOrder has the highest version first. Dates would not do, since old tags are read after the branch.
func inOrder(releases []wire.Release) []wire.Release {
	parsed := make(map[string]version.Version, len(releases))
	for _, r := range releases {
		parsed[r.Version] = version.Parse(r.Version)
	}
	return slices.SortedStableFunc(slices.Values(releases), func(a, b wire.Release) int {
		return cmp.Or(parsed[b.Version].Compare(parsed[a.Version]), b.CreatedAt.Compare(a.CreatedAt))
	})
}

func showVersions(v *visit) error {
	s, err := v.outline("")
	if err != nil {
		return err
	}
	releases := inOrder(s.Releases)
	rows := make([]versionRow, len(releases))
	var before *wire.Release
	for i := len(releases) - 1; i >= 0; i-- {
		if rows[i] = (versionRow{&releases[i], before}); releases[i].State.Served() {
			before = &releases[i]
		}
	}
	return v.show(versionsPage(v, s, rows))
}

func showPluginSettings(v *visit) error {
	s, err := v.subject("")
	if err != nil {
		return err
	}
	if !s.managed {
		return v.require(auth.Review, s.Marketplace, "owners and reviewers")
	}
	m, err := v.Catalog.Marketplace(v.ctx(), v.caller, s.Marketplace)
	if err != nil {
		return err
	}
	isPublished := m.Hosted && s.release.Provenance.PickedFrom == ""
	return v.show(pluginSettingsPage(v, s, len(s.Owners) > 0 || isPublished && v.administers(m.Name)))
}

func addOwner(v *visit) error {
	_, err := v.Registry.AddOwner(v.ctx(), v.caller, v.marketplace(), v.plugin(), v.sent("who"))
	return v.done(err, v.path(), v.sent("who")+" is now an owner.")
}

func removeOwner(v *visit) error {
	who := v.sent("who")
	return v.ask(question{title: "Remove this owner?", consequence: who + " will no longer be able to publish " + v.plugin() + "@" + v.marketplace() + ".", button: "Remove owner"}, func() error {
		return v.done(v.Registry.RemoveOwner(v.ctx(), v.caller, v.marketplace(), v.plugin(), who), v.path(), who+" is no longer an owner.")
	})
}

func (s *subject) at(version string) catalog.Ref {
	return catalog.Ref{Marketplace: s.Marketplace, Plugin: s.Name, Version: version}
}
