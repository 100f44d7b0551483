package catalog

import (
	"context"
	"errors"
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
	maxEnding                 = len("ment")
)

// fillers say nothing about what is wanted. Postgres's own stop words lack those that people put in a request.
var fillers = strings.Fields(`a about after all already also am an and any anything are as at be been before between but by can could did do
	does doing find for from get give good had has have help helps how i if im in into is it its just let lets like ll looking m make me more much
	my need needs no not of on or our out over please plugin plugins re s should show so some something stuff sure t than that the their them then
	there these they thing things this those to too up us use using ve very want wants was way we were what when where which while who why will with
	without would you your`)

// synonyms are the short and the long names of one thing.
var synonyms = byEach(`a11y accessibility, admin administration, app application, auth authentication, cert certificate, config configuration,
	db database, dep dependency, dev development, doc documentation, dotnet net, env environment, go golang, i18n internationalization localization,
	infra infrastructure, javascript js, k8s kubernetes, mongo mongodb, ms microsoft, node nodejs, o11y observability, perf performance,
	postgres postgresql, py python, repo repository, spec specification, ssl tls, ts typescript, vuln vulnerability`)

func byEach(groups string) map[string][]string {
	others := map[string][]string{}
	for group := range strings.SplitSeq(groups, ",") {
		for _, name := range strings.Fields(group) {
			others[name] = slices.DeleteFunc(strings.Fields(group), func(other string) bool { return other == name })
		}
	}
	return others
}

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
	// words are found in any inflection, by their stems. So are the words that start with prefix, if it is set.
	words, stems []string
	prefix       string
	// guessed says that the word typed seems a slip for the others.
	guessed bool
}

// forms yields the words that answer to a term, some perhaps twice.
func (s *search) forms(t term) iter.Seq2[*word, likeness] {
	return func(yield func(*word, likeness) bool) {
		for i, stem := range t.stems {
			for _, w := range s.vocabulary.byStem[stem] {
				if !yield(w, likenessOf(w.text, t.words[i])) {
					return
				}
			}
		}
		if t.prefix == "" {
			return
		}
		for _, w := range s.vocabulary.startingWith(t.prefix) {
			if w.stem != t.stems[0] && !yield(w, sameStart) {
				return
			}
		}
	}
}

// likenessOf compares words of one stem. A long ending changes the meaning: "access" has little to do with "accessibility".
func likenessOf(a, b string) likeness {
	switch {
	case a == b:
		return sameWord
	case max(len(a)-len(b), len(b)-len(a)) <= maxEnding:
		return sameStem
	}
	return sameStart
}

// nearest is the likeness of the nearest word to a term that is in the marketplaces being searched, or 0.
func (s *search) nearest(t term) (best likeness) {
	defer s.look()()
	for w, like := range s.forms(t) {
		if like > best && slices.ContainsFunc(w.hits, func(h hit) bool { return s.open[s.docs[h.doc()].section] }) {
			best = like
		}
	}
	return best
}

// termsOf looks only at what the caller can see, so neither a correction nor a rank tells of anything hidden.
func (c *Catalog) termsOf(ctx context.Context, s *search, query string) ([]term, error) {
	words := queryWords(query)
	terms := make([]term, len(words))
	for i, typed := range words {
		t := &terms[i]
		others := synonyms[typed]
		if others == nil {
			others = synonyms[strings.TrimSuffix(typed, "s")]
		}
		if err := c.extend(ctx, t, append([]string{typed}, others...)); err != nil {
			return nil, err
		}
		length := utf8.RuneCountInString(typed)
		if length >= minPrefix {
			t.prefix = typed
		}
		nearest := s.nearest(*t)
		if t.guessed = nearest == 0; t.guessed {
			t.prefix = typed
		}
		// A slip can share its stem with some other word, so a stem is no proof that the word is right.
		if length >= minCorrectable && (nearest == 0 || nearest == sameStem) {
			similar, err := c.store.SimilarWords(ctx, typed, idsOf(s.shelves))
			if err := errors.Join(err, c.extend(ctx, t, corrections([]rune(typed), similar))); err != nil {
				return nil, err
			}
		}
	}
	return terms, nil
}

func (c *Catalog) extend(ctx context.Context, t *term, words []string) error {
	stems, err := c.stemsOf(ctx, words)
	t.words, t.stems = append(t.words, words...), append(t.stems, stems...)
	return err
}

// corrections are the nearest of some words, within one slip, or two in a long word.
func corrections(typed []rune, similar []string) (nearest []string) {
	allowed := 1
	if len(typed) >= 8 {
		allowed = 2
	}
	for _, word := range similar {
		slips := editDistance(typed, []rune(word))
		if slips < allowed {
			allowed, nearest = slips, nil
		}
		if slips == allowed && len(nearest) < maxCorrections {
			nearest = append(nearest, word)
		}
	}
	return nearest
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
