package client

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"orrery.internal/orrery/client/card"
)

func describeNeed(need card.Dependency) string {
	return strings.TrimSpace(need.Name + " " + need.Version)
}

func fits(need card.Dependency, version string) bool {
	return need.Version == "" || inRange(version, need.Version)
}

func (r *record) needs(name string) bool {
	return slices.ContainsFunc(r.Needs, func(need card.Dependency) bool { return strings.EqualFold(need.Name, name) })
}

func unmetNeeds(needs []card.Dependency, present map[string]*record) []string {
	var unmet []string
	for _, need := range needs {
		if _, r, found := lookUp(present, need.Name); !found || !fits(need, r.Version) {
			unmet = append(unmet, describeNeed(need))
		}
	}
	return unmet
}

// addNeeds extends the plan with what its plugins depend on, and what those depend on.
func (p *planner) addNeeds(ctx context.Context, from int) error {
	for i := from; i < len(p.steps); i++ {
		if err := p.addNeedsOf(ctx, p.steps[i].staged); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) addNeedsOf(ctx context.Context, parent *staged) error {
	for _, need := range parent.plugin.Card.Dependencies {
		if err := p.addNeed(ctx, parent, need); err != nil {
			return fmt.Errorf("%s needs %s: %w", parent.name, describeNeed(need), err)
		}
	}
	return nil
}

func (p *planner) addNeed(ctx context.Context, parent *staged, need card.Dependency) error {
	if other := p.planned(need.Name); other != nil {
		if !fits(need, other.release.Version) {
			return fmt.Errorf("the same plan has %s; install a fitting version of it first, with --version", other.release.Version)
		}
		return nil
	}
	source, named := p.namedSource(ctx, parent, need.Marketplace)
	name, r, installed := lookUp(p.home.Plugins, need.Name)
	switch {
	case installed && named && !r.Source.samePlace(source):
		return fmt.Errorf("%w by the one from %s", ErrNameTaken, r.Source)
	case installed && fits(need, r.Version) && r.Revoked == nil:
		return nil
	case installed && r.Pin != "":
		return fmt.Errorf("it is pinned to %s; run `orrery unpin %s` to let it move", r.Pin, name)
	case installed:
		source = r.Source
	case named:
	case need.Marketplace == "" && p.lists(ctx, parent.release.Source, need.Name):
		source = parent.release.Source
	default:
		var err error
		if source, err = p.locate(ctx, need.Name, need.Marketplace); err != nil {
			return err
		}
	}
	taken, err := p.takeFrom(ctx, source, need.Name, need.Version)
	if err != nil {
		return err
	}
	_, err = p.add(taken, "", parent.name)
	return err
}

// namedSource finds the marketplace that a dependency names. Its author cannot know what a registry or
// the user calls the plugin's own marketplace, so that one's own names come before any given here.
func (p *planner) namedSource(ctx context.Context, parent *staged, marketplace string) (Source, bool) {
	if marketplace == "" {
		return Source{}, false
	}
	own := parent.release.Source
	if names, _ := p.offerOf(ctx, own, parent.name); slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, marketplace) }) {
		return own, true
	}
	_, source, added := lookUp(p.home.Marketplaces, marketplace)
	return source, added
}

func (p *planner) lists(ctx context.Context, source Source, name string) bool {
	_, has := p.offerOf(ctx, source, "")
	return has != nil && has(name)
}

// offerOf gives the names by which a dependent may know its source, and a test for the plugins there. Both are nil if it cannot be read.
func (p *planner) offerOf(ctx context.Context, source Source, dependent string) (names []string, has func(plugin string) bool) {
	if source.Kind == SourceClaudeCode {
		return nil, nil
	}
	s, err := p.open(ctx, source, false)
	if err != nil {
		return nil, nil
	}
	if s.catalog != nil {
		names = []string{s.catalog.Name, s.catalog.UpstreamName}
		if entry := s.catalog.find(dependent); entry != nil {
			names = append(names, entry.UpstreamName)
		}
		return names, func(plugin string) bool { return s.catalog.find(plugin) != nil }
	}
	repo, err := p.repository(ctx, s)
	if err != nil {
		return nil, nil
	}
	return []string{repo.file.Name}, func(plugin string) bool { _, err := repo.entry(plugin); return err == nil }
}

// conflict is a version of a plugin that another plugin cannot work with.
type conflict struct {
	dependent, version string
	need               card.Dependency
}

func (c *conflict) Error() string {
	return fmt.Sprintf("%s needs %s, which rules out %s; update, roll back or remove %[1]s first", c.dependent, describeNeed(c.need), c.version)
}

// conflictWith goes by the plugins as the plan so far would leave them. It is nil if all can work with the version.
func (p *planner) conflictWith(name, version string) *conflict {
	needs := map[string][]card.Dependency{}
	for dependent, r := range p.home.Plugins {
		needs[dependent] = r.Needs
	}
	for _, s := range p.steps {
		needs[s.name] = s.plugin.Card.Dependencies
	}
	for _, dependent := range sortedNames(needs) {
		for _, need := range needs[dependent] {
			if strings.EqualFold(need.Name, name) && !fits(need, version) {
				return &conflict{dependent, version, need}
			}
		}
	}
	return nil
}

// firstConflict finds a step that takes a plugin to a version that another cannot work with.
func (p *planner) firstConflict() (at int, found *conflict) {
	for i, s := range p.steps {
		if r := p.home.Plugins[s.name]; r != nil && r.Version == s.release.Version {
			continue
		}
		if found = p.conflictWith(s.name, s.release.Version); found != nil {
			return i, found
		}
	}
	return 0, nil
}

func (p *planner) checkDependents() error {
	if _, found := p.firstConflict(); found != nil {
		return found
	}
	return nil
}

// dependentsFirst puts each of the installed plugins after those among them that need it.
func (s *state) dependentsFirst(names []string) []string {
	var ordered []string
	seen := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if seen[name] {
			return
		}
		seen[name] = true
		for _, other := range names {
			if s.Plugins[other].needs(name) {
				visit(other)
			}
		}
		ordered = append(ordered, name)
	}
	for _, name := range names {
		visit(name)
	}
	return ordered
}
