package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/journal"
	"orrery.internal/orrery/internal/signing"
)

// Marketplace is an added marketplace, as its local copy has it.
type Marketplace struct {
	Name        string    `json:"name"`
	Description string    `json:"description,omitempty"`
	Source      Source    `json:"source"`
	Commit      string    `json:"commit,omitempty"`
	Plugins     int       `json:"plugins"`
	Problems    []Problem `json:"problems"`
}

// Problem is something wrong with a plugin or, if Plugin is empty, with a whole marketplace.
type Problem struct {
	Plugin  string `json:"plugin"`
	Message string `json:"message"`
}

func describeMarketplace(name string, source Source, listed *catalog) Marketplace {
	m := Marketplace{Name: name, Description: listed.Description, Source: source, Commit: listed.Commit, Plugins: len(listed.Plugins), Problems: []Problem{}}
	for _, problem := range listed.Problems {
		m.Problems = append(m.Problems, Problem(problem))
	}
	return m
}

// NewMarketplace asks for a marketplace to be added.
type NewMarketplace struct {
	// Location is a registry's …/m/NAME, a GitHub owner/repo, a git URL or a folder. Git takes a final #REF.
	Location string
	// Name defaults to the marketplace's own.
	Name string
	// Key is a registry's public key. Without it, the key that the registry first serves is pinned.
	// Giving one for a marketplace that is already added replaces its pin.
	Key string
}

// AddMarketplace fetches a marketplace and keeps a local copy. Nothing in it runs.
func (c *Client) AddMarketplace(ctx context.Context, request NewMarketplace) (*Marketplace, error) {
	source, err := c.marketplaceSource(ctx, request)
	if err != nil {
		return nil, err
	}
	work, err := c.newScratch(ctx)
	if err != nil {
		return nil, err
	}
	defer work.close()
	fetched, dir, err := c.fetchCatalog(ctx, work, source, "", 0)
	if err != nil {
		return nil, err
	}
	var added Marketplace
	err = c.locked(ctx, func(h *home) error {
		name, err := c.nameFor(h, source, strings.TrimSpace(request.Name), fetched.Name)
		if err != nil {
			return err
		}
		if present := h.revisionOf(name); fetched.Revision < present {
			return olderIndex(fetched, present)
		}
		h.Marketplaces[name], added = source, describeMarketplace(name, source, fetched)
		if err := h.commit(journal.Move{From: dir, To: h.copyDir(name)}); err != nil || source.Kind != SourceRegistry {
			return err
		}
		return h.learn(source, fetched)
	})
	if err != nil {
		return nil, err
	}
	return &added, nil
}

func (c *Client) marketplaceSource(ctx context.Context, request NewMarketplace) (Source, error) {
	source, plugin, err := parseSource(request.Location)
	if err != nil {
		return Source{}, err
	}
	if plugin != "" {
		return Source{}, fmt.Errorf("that is the address of the plugin %s; its marketplace is %s", plugin, source)
	}
	h, err := c.snapshot(ctx)
	if err != nil {
		return Source{}, err
	}
	if request.Key == "" {
		return c.withKey(ctx, h, source)
	}
	if source.Kind != SourceRegistry {
		return Source{}, fmt.Errorf("%s is unsigned, so no key can be checked; a registry's address ends in /m/NAME", source)
	}
	key, err := signing.ParsePublicKey(request.Key)
	if err != nil {
		return Source{}, fmt.Errorf("the key is %w", err)
	}
	source.Key = key.String()
	return source, nil
}

func (c *Client) nameFor(h *home, source Source, wanted, own string) (string, error) {
	if name, added := h.marketplaceOf(source); added {
		if wanted != "" && !strings.EqualFold(wanted, name) {
			return "", fmt.Errorf("%s is already added, as %s", source, name)
		}
		return name, nil
	}
	if ident.CheckName(own, c.limits) != nil {
		own = ident.Slug(own)
	}
	name := cmp.Or(wanted, own)
	if err := ident.CheckName(name, c.limits); err != nil {
		return "", fmt.Errorf("%w; choose one with --name", err)
	}
	if _, other, taken := lookUp(h.Marketplaces, name); taken {
		return "", fmt.Errorf("cannot add %s: %w by %s; choose another with --name", name, ErrNameTaken, other)
	}
	return name, nil
}

// Marketplaces lists the added marketplaces, without the network.
func (c *Client) Marketplaces(ctx context.Context) ([]Marketplace, error) {
	all := []Marketplace{}
	err := c.view(ctx, func(h *home) error {
		for _, name := range sortedNames(h.Marketplaces) {
			listed, err := h.readCatalog(name)
			if err != nil {
				all = append(all, Marketplace{Name: name, Source: h.Marketplaces[name], Problems: []Problem{{Message: err.Error()}}})
				continue
			}
			all = append(all, describeMarketplace(name, h.Marketplaces[name], listed))
		}
		return nil
	})
	return all, err
}

// RefreshMarketplaces fetches the named marketplaces again, or all of them. Only a revocation changes an installed plugin.
// One that fails keeps its copy and is in the error; the others are returned all the same.
func (c *Client) RefreshMarketplaces(ctx context.Context, names ...string) ([]Marketplace, error) {
	h, err := c.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = sortedNames(h.Marketplaces)
	}
	work, err := c.newScratch(ctx)
	if err != nil {
		return nil, err
	}
	defer work.close()
	refreshed := []Marketplace{}
	var failures []error
	for _, wanted := range names {
		name, source, err := h.marketplace(wanted)
		var fetched *catalog
		var save func() error
		if err == nil {
			fetched, save, err = c.refresh(ctx, work, h, name)
		}
		if err == nil && source.Kind == SourceRegistry {
			err = c.locked(ctx, func(h *home) error { return h.learn(source, fetched) })
		}
		if err == nil {
			err = save()
		}
		if err != nil {
			failures = append(failures, err)
			continue
		}
		refreshed = append(refreshed, describeMarketplace(name, source, fetched))
	}
	return refreshed, errors.Join(failures...)
}

// RemoveMarketplace forgets a marketplace and its local copy. Its plugins stay, and can still be updated.
func (c *Client) RemoveMarketplace(ctx context.Context, name string) error {
	return c.locked(ctx, func(h *home) error {
		name, source, err := h.marketplace(name)
		if err != nil {
			return err
		}
		// Its plugins carry the pin from now on, and may have come with a key that was since replaced.
		for _, r := range h.Plugins {
			if r.Source.same(source) {
				r.Source.Key = source.Key
			}
		}
		for _, handed := range h.Handed {
			if handed.Source.same(source) {
				handed.Source.Key = source.Key
			}
		}
		delete(h.Marketplaces, name)
		return h.commit(journal.Move{To: h.copyDir(name)})
	})
}
