package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/version"
	"orrery.internal/orrery/internal/wire"
)

// shelf is a source that one plan takes plugins from. Each part is fetched at most once.
type shelf struct {
	source Source
	// marketplace is empty unless the source is an added marketplace.
	marketplace string
	// catalog is nil for a repository that is not an added marketplace.
	catalog *catalog
	repo    *repository
	// commit, if set, is read instead of the source's ref.
	commit string
	err    error
}

func (s *shelf) String() string { return cmp.Or(s.marketplace, s.source.String()) }

// open reads a source's catalog. A registry's is always fetched; another's local copy serves unless fresh is set.
func (p *planner) open(ctx context.Context, source Source, fresh bool) (*shelf, error) {
	for _, opened := range p.shelves {
		if opened.source.same(source) && opened.commit == "" {
			return opened, opened.err
		}
	}
	s := &shelf{source: source}
	p.shelves = append(p.shelves, s)
	name, added := p.home.marketplaceOf(source)
	var saveLater func() error
	switch {
	case added && (fresh || p.updating || source.Kind == SourceRegistry):
		s.source, s.marketplace = p.home.Marketplaces[name], name
		var save func() error
		s.catalog, save, s.err = p.client.refresh(ctx, p.work, p.home, name)
		if s.err == nil && source.Kind == SourceRegistry {
			saveLater = save
		} else if s.err == nil {
			s.err = save() // its plugins are taken from the local copy
		}
	case added:
		s.marketplace = name
		s.catalog, s.err = p.home.readCatalog(name)
	case source.Kind == SourceRegistry:
		s.source.Key = cmp.Or(p.home.pinnedKey(source), source.Key)
		s.catalog, _, s.err = p.client.fetchCatalog(ctx, p.work, s.source, "", 0)
	}
	if s.err == nil && s.catalog != nil {
		s.err = p.home.checkRevision(source, s.catalog)
	}
	if s.err == nil && source.Kind == SourceRegistry {
		s.err = p.learn(ctx, s.source, s.catalog)
	}
	if saveLater != nil { // only now, or learning would wait for its lock
		p.saving.Go(saveLater)
	}
	return s, s.err
}

func (p *planner) repository(ctx context.Context, s *shelf) (*repository, error) {
	if s.repo == nil && s.err == nil {
		s.repo, s.err = p.client.openRepository(ctx, p.work, s.source, s.commit)
	}
	return s.repo, s.err
}

// take stages a plugin: its latest release or, if wanted is set, the best in that range.
func (p *planner) take(ctx context.Context, s *shelf, name, wanted string) (*staged, error) {
	if err := ident.CheckName(name, p.client.limits); err != nil {
		return nil, err
	}
	switch s.source.Kind {
	case SourceRegistry:
		taken, err := p.takeSigned(ctx, s, name, wanted)
		if entry := s.catalog.find(name); err == nil && entry != nil {
			taken.deprecated = entry.Deprecated
		}
		return taken, err
	case SourceClaudeCode:
		return p.retakeFromClaude(s.source, name)
	}
	taken, err := p.takeUnsigned(ctx, s, name)
	if err == nil && wanted != "" && !inRange(taken.release.Version, wanted) {
		return nil, fmt.Errorf("version %s of %s was %w: %s has only %s. A registry keeps every version; for git, name a tag, as in URL#v1.2.0",
			wanted, name, ErrNotFound, s, taken.release.Version)
	}
	return taken, err
}

func inRange(name, wanted string) bool {
	versions, err := version.ParseRange(wanted)
	return err == nil && versions.Has(name)
}

func (p *planner) takeSigned(ctx context.Context, s *shelf, name, wanted string) (*staged, error) {
	latest := s.catalog.find(name)
	if latest != nil {
		name = latest.Name
	}
	release := Release{Source: s.source, Marketplace: s.marketplace, Revision: s.catalog.Revision}
	if wanted == "" {
		if latest == nil {
			return nil, errors.Join(notListed(name, s.String(), s.catalog.Renames, nil), p.revoked.explainAbsence(s.source, name))
		}
		conflict := p.conflictWith(name, latest.Version)
		if conflict == nil {
			release.Version, release.Fingerprint = latest.Version, latest.Fingerprint
			return p.download(ctx, name, release, latest.Tarball.Size)
		}
		wanted = conflict.need.Version
		p.note(name, fmt.Sprintf("its latest is %s, but %s needs %s", latest.Version, conflict.dependent, wanted))
	}
	r, err := p.client.openRegistry(s.source)
	if err != nil {
		return nil, err
	}
	chosen, err := r.choose(ctx, name, wanted, func(candidate wire.Release) bool {
		return p.conflictWith(name, candidate.Version) == nil && p.revoked.find(name, Release{Source: s.source, Fingerprint: candidate.Fingerprint}) == nil
	})
	if err != nil {
		return nil, err
	}
	release.Version, release.Fingerprint = chosen.Version, chosen.Fingerprint
	taken, err := p.download(ctx, name, release, chosen.Tarball.Size)
	if err == nil {
		taken.yanked = yankReason(chosen, release)
	}
	return taken, err
}

// yankReason is empty unless served is this very release, and yanked.
func yankReason(served *wire.Release, release Release) string {
	if served == nil || served.Fingerprint != release.Fingerprint || served.State != wire.StateYanked {
		return ""
	}
	return decisionOn(served).Why()
}

// askAbout gets what a registry now has under a release's name. It is only for warnings, so it is nil if the registry does not say.
func (p *planner) askAbout(ctx context.Context, name string, release Release) *wire.Release {
	if !release.Signed() {
		return nil
	}
	r, err := p.client.connect(release.Source)
	if err != nil {
		return nil
	}
	served, _ := r.api.Release(ctx, r.marketplace, name, release.Version)
	return served
}

// noteStanding says what a card would have, for a plugin that gets none.
func (p *planner) noteStanding(name, version, deprecated, yanked string) {
	if deprecated != "" {
		p.note(name, "it is deprecated: "+deprecated)
	}
	if yanked != "" {
		p.note(name, version+" is yanked: "+yanked)
	}
}

func (p *planner) download(ctx context.Context, name string, release Release, size int64) (*staged, error) {
	if !isFingerprint(release.Fingerprint) {
		return nil, fmt.Errorf("refusing %s %s: %q is not a fingerprint", name, release.Version, release.Fingerprint)
	}
	if err := p.revoked.refuse(name, release); err != nil {
		return nil, err
	}
	r, err := p.client.openRegistry(release.Source)
	if err != nil {
		return nil, err
	}
	return p.client.stage(p.work, name, func(s *staged, tarball string) error {
		s.release = release
		return createFile(tarball, func(w io.Writer) error { return r.download(ctx, w, name, release, size) })
	})
}

func (p *planner) takeUnsigned(ctx context.Context, from *shelf, name string) (*staged, error) {
	if from.catalog == nil {
		return p.takeFromRepository(ctx, from, name, Elsewhere{})
	}
	entry := from.catalog.find(name)
	if entry == nil {
		return nil, notListed(name, from.String(), from.catalog.Renames, from.catalog.Problems)
	}
	if entry.Fingerprint == "" {
		return p.takeFromRepository(ctx, from, name, Elsewhere{})
	}
	return p.client.stage(p.work, entry.Name, func(s *staged, tarball string) error {
		s.release = Release{
			Version: entry.Version, Fingerprint: entry.Fingerprint, Source: from.source, Marketplace: from.marketplace, Commit: from.catalog.Commit,
		}
		s.switchedOn = new(!slices.Contains(from.catalog.StartOff, entry.Name))
		return copyFile(catalogTarball(p.home.copyDir(from.marketplace), entry.Name), tarball)
	})
}

func (p *planner) takeFromRepository(ctx context.Context, from *shelf, name string, locked Elsewhere) (*staged, error) {
	repo, err := p.repository(ctx, from)
	if err != nil {
		return nil, err
	}
	entry, err := repo.entry(name)
	if err != nil {
		return nil, err
	}
	return p.client.stage(p.work, entry.Name, func(s *staged, tarball string) error {
		packed, elsewhere, err := p.client.packEntry(ctx, p.work, repo, entry, locked, tarball)
		if err != nil {
			return fmt.Errorf("%s: %w", entry.Name, err)
		}
		s.release = Release{Version: packed.Version, Source: from.source, Marketplace: from.marketplace, Commit: repo.Commit, Elsewhere: elsewhere}
		s.switchedOn = &packed.DefaultEnabled
		for _, problem := range packed.Problems {
			p.note(entry.Name, problem)
		}
		return nil
	})
}
