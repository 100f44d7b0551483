package client

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"orrery.internal/orrery/internal/version"
)

// PlanInstall prepares a plugin and the plugins that it depends on. target is PLUGIN,
// PLUGIN@MARKETPLACE, or a link: a GitHub owner/repo, a git URL, a folder, or a registry's
// …/m/NAME/PLUGIN. wanted may be an exact version or a semver range; it becomes the plugin's pin.
func (c *Client) PlanInstall(ctx context.Context, target, wanted string) (*Plan, error) {
	wanted = strings.TrimSpace(wanted)
	return c.plan(ctx, func(p *planner) error {
		taken, err := p.takeTarget(ctx, target, wanted)
		if err != nil {
			return err
		}
		if taken.isForMaestro() {
			return p.addForPip(taken)
		}
		added, err := p.add(taken, wanted, "")
		if err != nil {
			return err
		}
		if !added {
			p.note(taken.name, "already installed, at "+taken.release.Version)
			p.noteStanding(taken.name, taken.release.Version, taken.deprecated, taken.yanked)
			if wanted != "" && p.home.Plugins[taken.name].Pin != wanted {
				p.note(taken.name, fmt.Sprintf("to keep it there, run `orrery pin %s '%s'`", taken.name, wanted))
			}
			if err := p.addNeedsOf(ctx, taken); err != nil {
				return err
			}
		}
		if err := p.addNeeds(ctx, 0); err != nil {
			return err
		}
		return p.checkDependents()
	})
}

// Show returns a card and changes no plugin. It takes what PlanInstall takes, but a bare name with no
// version means the installed plugin, if there is one.
func (c *Client) Show(ctx context.Context, target, wanted string) (*Review, error) {
	var review Review
	plan, err := c.plan(ctx, func(p *planner) (err error) {
		var taken *staged
		name, r, installed := lookUp(p.home.Plugins, strings.TrimSpace(target))
		if installed = installed && wanted == ""; installed {
			taken, err = c.stageReviewed(p.work, p.home, name, r.Release)
		} else {
			taken, err = p.takeTarget(ctx, target, wanted)
		}
		if err != nil {
			return err
		}
		if review = p.review(taken); installed {
			review.Enabled = r.Enabled
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	plan.Close()
	return &review, nil
}

func (p *planner) takeTarget(ctx context.Context, target, wanted string) (*staged, error) {
	if wanted != "" {
		if _, err := version.ParseRange(wanted); err != nil {
			return nil, err
		}
	}
	if target = strings.TrimSpace(target); IsLink(target) {
		return p.takeLink(ctx, target, wanted)
	}
	name, marketplace, _ := strings.Cut(target, "@")
	var taken *staged
	source, err := p.locate(ctx, name, marketplace)
	if err == nil {
		taken, err = p.takeFrom(ctx, source, name, wanted)
	}
	// A bare word never means a folder, or any project could stand in for a marketplace's plugin.
	if errors.Is(err, ErrNotFound) && isDir(target) {
		err = fmt.Errorf("%w\nfor the folder of that name, write ./%s", err, target)
	}
	return taken, err
}

func (p *planner) takeLink(ctx context.Context, link, wanted string) (*staged, error) {
	source, name, err := parseSource(link)
	if err != nil {
		return nil, err
	}
	if source.Kind == SourceRegistry && name == "" {
		return nil, fmt.Errorf("%s is a marketplace; run `orrery marketplace add %[1]s`, then install by name", source)
	}
	if source, err = p.client.withKey(ctx, p.home, source); err != nil {
		return nil, err
	}
	s, err := p.open(ctx, source, true)
	if err != nil {
		return nil, err
	}
	if name == "" {
		repo, err := p.repository(ctx, s)
		if err != nil {
			return nil, err
		}
		entry, err := repo.onlyEntry()
		if err != nil {
			return nil, err
		}
		name = entry.Name
	}
	return p.take(ctx, s, name, wanted)
}

// locate finds the added marketplace that a name means.
func (p *planner) locate(ctx context.Context, name, marketplace string) (Source, error) {
	if marketplace != "" {
		_, source, err := p.home.marketplace(marketplace)
		return source, err
	}
	all := sortedNames(p.home.Marketplaces)
	if len(all) == 1 {
		return p.home.Marketplaces[all[0]], nil
	}
	var found []string
	var source Source
	var failures []error
	for _, candidate := range all {
		// A registry that is down is judged by its local copy, so that it blocks no other.
		s, err := p.open(ctx, p.home.Marketplaces[candidate], false)
		listed := s.catalog
		if err != nil {
			failures = append(failures, err)
			listed, _ = p.home.readCatalog(candidate)
		}
		if listed != nil && listed.find(name) != nil {
			found, source = append(found, name+"@"+candidate), s.source
		} else if err := p.revoked.explainAbsence(s.source, name); err != nil {
			failures = append(failures, err)
		}
	}
	switch {
	case len(found) == 1:
		return source, nil
	case len(found) > 1:
		return Source{}, fmt.Errorf("%s is %w; choose %s", name, ErrAmbiguous, strings.Join(found, " or "))
	case len(all) == 0:
		return Source{}, fmt.Errorf("%s was %w: no marketplace is added; add one with `orrery marketplace add`", name, ErrNotFound)
	}
	return Source{}, errors.Join(append(failures, notListed(name, strings.Join(all, ", "), nil, nil))...)
}
