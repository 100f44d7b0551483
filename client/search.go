package client

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/wire"
	"orrery.internal/orrery/internal/wordmatch"
)

// Query is a search of the added marketplaces. Every part is optional.
type Query struct {
	// Words may be a sentence that describes the need.
	Words string
	// Category is matched without regard to case and punctuation.
	Category    string
	Marketplace string
}

// Offer is a plugin that a marketplace lists.
type Offer struct {
	Marketplace string   `json:"marketplace"`
	Name        string   `json:"name"`
	Version     string   `json:"version"`
	Description string   `json:"description"`
	Category    string   `json:"category"`
	Keywords    []string `json:"keywords,omitempty"`
	// Deprecated says why it should no longer be chosen.
	Deprecated string `json:"deprecated,omitempty"`
	// Installed is set if a plugin of this name was installed from this marketplace.
	Installed bool `json:"installed"`
	// fields are what words are matched against.
	fields []wordmatch.Field
}

func (h *home) offers(only string) ([]Offer, error) {
	names := sortedNames(h.Marketplaces)
	if only != "" {
		name, _, err := h.marketplace(only)
		if err != nil {
			return nil, err
		}
		names = []string{name}
	}
	offers := []Offer{}
	for _, name := range names {
		listed, err := h.readCatalog(name)
		if err != nil {
			return nil, err
		}
		for _, entry := range listed.Plugins {
			installed := h.Plugins[entry.Name]
			offers = append(offers, Offer{
				Marketplace: name, Name: entry.Name, Version: entry.Version,
				Description: entry.Description, Category: entry.Category, Keywords: entry.Keywords, Deprecated: entry.Deprecated,
				Installed: installed != nil && installed.Source.samePlace(h.Marketplaces[name]),
				fields:    searchFields(entry),
			})
		}
	}
	return offers, nil
}

func searchFields(entry wire.IndexEntry) []wordmatch.Field {
	return []wordmatch.Field{
		{Text: entry.Name + " " + entry.DisplayName, Weight: 4},
		{Text: strings.Join(entry.Keywords, " ") + " " + entry.Category, Weight: 2},
		{Text: entry.Description + " " + cmp.Or(entry.Author, &wire.Person{}).Name, Weight: 1},
	}
}

// Search looks through the local copies, without the network. The best match comes first.
func (c *Client) Search(ctx context.Context, query Query) ([]Offer, error) {
	var offers []Offer
	err := c.view(ctx, func(h *home) (err error) {
		offers, err = h.offers(query.Marketplace)
		return err
	})
	if err != nil {
		return nil, err
	}
	if category := ident.Slug(query.Category); category != "" {
		offers = slices.DeleteFunc(offers, func(offer Offer) bool { return ident.Slug(offer.Category) != category })
	}
	if strings.TrimSpace(query.Words) == "" {
		return offers, nil
	}
	offers = rank(offers, query.Words)
	wanted := ident.Slug(query.Words)
	exact, others := []Offer{}, []Offer{}
	for _, offer := range offers {
		if ident.Slug(offer.Name) == wanted {
			exact = append(exact, offer)
		} else {
			others = append(others, offer)
		}
	}
	return append(exact, others...), nil
}

func rank(offers []Offer, words string) []Offer {
	return wordmatch.Rank(words, offers, func(offer Offer) []wordmatch.Field { return offer.fields })
}

// Suggest returns up to n plugins that are neither installed nor deprecated, those most like the installed ones first.
// With nothing to go by, they come in the order their marketplaces chose.
func (c *Client) Suggest(ctx context.Context, n int) ([]Offer, error) {
	offers, err := c.Search(ctx, Query{})
	if err != nil {
		return nil, err
	}
	var interests []string
	for _, offer := range offers {
		if offer.Installed {
			interests = append(append(interests, offer.Name, offer.Category), offer.Keywords...)
		}
	}
	offers = slices.DeleteFunc(offers, func(offer Offer) bool { return offer.Installed || offer.Deprecated != "" })
	if alike := rank(offers, strings.Join(interests, " ")); len(alike) > 0 {
		offers = alike
	}
	return offers[:min(max(n, 0), len(offers))], nil
}
