package registry

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

const (
	// maxWords bounds what one plugin adds to the index, in each place.
	maxWords    = 10_000
	cardsAtOnce = 200
)

// WordsOf gathers the words that a plugin can be found by.
func WordsOf(name string, c *card.Card, listing wire.Listing) store.Words {
	listed := append([]string{listing.DisplayName, listing.Category}, listing.Keywords...)
	if listing.Author != nil {
		listed = append(listed, listing.Author.Name)
	}
	var names, descriptions []string
	for _, component := range slices.Concat(c.Skills, c.Commands, c.Agents) {
		names, descriptions = append(names, component.Name), append(descriptions, component.Description)
	}
	for _, server := range c.MCPServers {
		names = append(names, server.Name)
	}
	seen := wordSet{}
	words := store.Words{
		Name:       seen.add(name, strings.Join(ident.Words(name), "")), // "codereview" finds code-review
		Listing:    seen.add(append(listed, listing.Description)...),
		Components: seen.add(append(names, descriptions...)...),
	}
	sum := sha256.Sum256(fmt.Append(nil, words))
	words.Key = fmt.Sprintf("%x", sum[:12])
	return words
}

type wordSet map[string]bool

// add returns the words of texts that are new to the set.
func (s wordSet) add(texts ...string) (added []string) {
	for _, text := range texts {
		for _, word := range ident.Words(text) {
			if !s[word] && len(added) < maxWords {
				s[word], added = true, append(added, word)
			}
		}
	}
	return added
}

// index has each listed plugin found by the words of its latest release, and no other by any.
func (v *reviser) index(ctx context.Context) error {
	var unread []*history
	for h := range v.existing {
		switch latest := h.latest(); {
		case !h.Listed:
			v.setWords(h, store.Words{})
		case latest.words != nil:
			v.setWords(h, *latest.words)
		case !h.was.Listed || h.LatestID != h.was.LatestID || latest.relisted:
			unread = append(unread, h)
		}
	}
	for group := range slices.Chunk(unread, cardsAtOnce) {
		ids := make([]int64, len(group))
		for i, h := range group {
			ids[i] = h.LatestID
		}
		derived, err := v.tx.Derived(ctx, ids)
		if err != nil {
			return err
		}
		for _, h := range group {
			v.setWords(h, WordsOf(h.Name, derived[h.LatestID].Card, h.Listing))
		}
	}
	return nil
}

func (v *reviser) setWords(h *history, words store.Words) {
	if h.WordsKey == words.Key {
		return
	}
	if h.WordsKey != "" {
		v.Unindexed = append(v.Unindexed, h.ID)
	}
	if h.WordsKey = words.Key; words.Key != "" {
		v.Documents = append(v.Documents, store.Document{PluginID: h.ID, Words: words})
	}
}
