package catalog

import (
	"context"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"orrery.internal/orrery/internal/ident"
)

const (
	maxQueryWords = 16
	// A shorter word starts too many others, and is one slip away from too many.
	minPrefix, minCorrectable = 3, 4
	maxCorrections            = 3
)

// fillers say nothing about what is wanted. Postgres's own stop words lack those that people put in a request.
var fillers = strings.Fields(`a about all an and any anything are as at be by can could do does find for from get give good has have help
	helps how i in into is it its let lets like looking me my need needs of on or our please plugin plugins should show so some something
	stuff that the their them there thing things this to us use using want wants way we what when where which who will with would you your`)

// queryWords returns the words worth looking for. If all are fillers, they are what is meant.
func queryWords(query string) []string {
	var telling, all []string
	for _, word := range ident.Words(query) {
		if !slices.Contains(all, word) {
			if all = append(all, word); !slices.Contains(fillers, word) {
				telling = append(telling, word)
			}
		}
	}
	if len(telling) == 0 {
		telling = all
	}
	return telling[:min(len(telling), maxQueryWords)]
}

// term is what is looked for in place of one word of a query.
type term struct {
	// stems find their words in any inflection, and prefix, if set, the words that start with it.
	stems  []string
	prefix string
	// guessed marks other words, which the one typed may be a slip for.
	guessed bool
}

// forms yields the words that answer to a term, each with what it counts for.
func (s *search) forms(t term) iter.Seq2[*word, weights] {
	return func(yield func(*word, weights) bool) {
		for _, stem := range t.stems {
			for _, w := range s.vocabulary.byStem[stem] {
				if !yield(w, wholeWeights) {
					return
				}
			}
		}
		if t.prefix == "" {
			return
		}
		for _, w := range s.vocabulary.startingWith(t.prefix) {
			if !slices.Contains(t.stems, w.stem) && !yield(w, prefixWeights) {
				return
			}
		}
	}
}

func (s *search) finds(t term) bool {
	defer s.look()()
	for w := range s.forms(t) {
		if slices.ContainsFunc(w.hits, func(h hit) bool { return s.open[s.docs[h.doc()].section] }) {
			return true
		}
	}
	return false
}

// termsOf looks only at what the caller can see, so neither a correction nor a rank tells of anything hidden.
func (c *Catalog) termsOf(ctx context.Context, s *search, query string) ([]term, error) {
	words := queryWords(query)
	stems, err := c.stemsOf(ctx, words)
	if err != nil {
		return nil, err
	}
	terms := make([]term, len(words))
	for i, typed := range words {
		if terms[i].stems = stems[i : i+1]; utf8.RuneCountInString(typed) >= minPrefix {
			terms[i].prefix = typed
		}
		if !s.finds(terms[i]) {
			if terms[i], err = c.guess(ctx, s, typed); err != nil {
				return nil, err
			}
		}
	}
	return terms, nil
}

// guess is what to look for when a word finds nothing: the nearest words, within one slip, or two in a long word.
func (c *Catalog) guess(ctx context.Context, s *search, written string) (term, error) {
	typed := []rune(written)
	if len(typed) < minCorrectable {
		return term{prefix: written, guessed: true}, nil
	}
	similar, err := c.store.SimilarWords(ctx, written, idsOf(s.shelves))
	if err != nil {
		return term{}, err
	}
	allowed := 1
	if len(typed) >= 8 {
		allowed = 2
	}
	var nearest []string
	for _, word := range similar {
		slips := editDistance(typed, []rune(word))
		if slips < allowed {
			allowed, nearest = slips, nil
		}
		if slips == allowed && len(nearest) < maxCorrections {
			nearest = append(nearest, word)
		}
	}
	stems, err := c.stemsOf(ctx, nearest)
	return term{stems: stems, guessed: true}, err
}

// editDistance counts insertions, deletions, replacements and swaps of neighbours.
func editDistance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			row[j+1] = 1 + min(previous[j+1], row[j], previous[j])
			if a[i] == b[j] {
				row[j+1] = min(row[j+1], previous[j])
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
