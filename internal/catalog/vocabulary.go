package catalog

import (
	"slices"
	"strings"

	"orrery.internal/orrery/internal/store"
)

// place is where a word stands in a plugin, from the least telling.
type place uint8

const (
	inComponents place = iota
	inListing
	inName
	places
)

// hit is a doc that has a word, and where.
type hit uint32

func newHit(doc int32, at place) hit { return hit(doc)<<2 | hit(at) }
func (h hit) doc() int32             { return int32(h >> 2) }
func (h hit) place() place           { return place(h & 3) }

type word struct {
	text, stem string
	hits       []hit
}

func compareWords(a, b *word) int { return strings.Compare(a.text, b.text) }

// vocabulary leads from words to docs.
type vocabulary struct {
	sorted []*word
	byText map[string]*word
	byStem map[string][]*word
}

func newVocabulary() vocabulary {
	return vocabulary{byText: map[string]*word{}, byStem: map[string][]*word{}}
}

// startingWith returns the words that have a prefix.
func (v *vocabulary) startingWith(prefix string) []*word {
	from, _ := slices.BinarySearchFunc(v.sorted, &word{text: prefix}, compareWords)
	to := from
	for to < len(v.sorted) && strings.HasPrefix(v.sorted[to].text, prefix) {
		to++
	}
	return v.sorted[from:to]
}

// addedWords are the words of some plugins, which are numbered from 0.
type addedWords struct {
	// texts are sorted, and stems are theirs.
	texts, stems []string
	byText       map[string]*word
	// keys and weights are by plugin.
	keys    []string
	weights []weights
}

// invert leaves the stems to be filled in. A plugin that is no longer listed has no words, and an empty key.
func invert(plugins []*record, stored []store.StoredWords) *addedWords {
	byID := make(map[int64]store.StoredWords, len(stored))
	for _, words := range stored {
		byID[words.PluginID] = words
	}
	added := &addedWords{keys: make([]string, len(plugins)), weights: make([]weights, len(plugins)), byText: map[string]*word{}}
	for i, p := range plugins {
		words := byID[p.ID]
		if added.keys[i] = words.Key; words.Key == p.WordsKey {
			added.keys[i] = p.WordsKey // one copy is enough
		}
		var counts [places]int
		for at, texts := range [places]string{inName: words.Name, inListing: words.Listing, inComponents: words.Components} {
			for text := range strings.FieldsSeq(texts) {
				w := added.byText[text]
				if w == nil {
					w = &word{text: strings.Clone(text)}
					added.byText[w.text], added.texts = w, append(added.texts, w.text)
				}
				w.hits = append(w.hits, newHit(int32(i), place(at)))
				counts[at]++
			}
		}
		added.weights[i] = weightsOf(counts)
	}
	slices.Sort(added.texts)
	return added
}

// add takes over the words of the docs that are numbered from first on.
func (v *vocabulary) add(added *addedWords, first int32) {
	var unknown []*word
	for at, text := range added.texts {
		w := added.byText[text]
		for i := range w.hits {
			w.hits[i] += newHit(first, 0)
		}
		if known := v.byText[w.text]; known != nil {
			known.hits = append(known.hits, w.hits...)
		} else {
			w.stem, unknown = added.stems[at], append(unknown, w)
			v.enter(w)
		}
	}
	if len(unknown) > 0 {
		v.sorted = overlay(v.sorted, unknown, compareWords)
	}
}

func (v *vocabulary) enter(w *word) {
	v.byText[w.text], v.byStem[w.stem] = w, append(v.byStem[w.stem], w)
}

// renumber forgets the docs whose new number is negative, and the words that only they had.
func (v *vocabulary) renumber(numbers []int32) {
	words := v.sorted
	*v = newVocabulary()
	for _, w := range words {
		kept := w.hits[:0]
		for _, h := range w.hits {
			if n := numbers[h.doc()]; n >= 0 {
				kept = append(kept, newHit(n, h.place()))
			}
		}
		if len(kept) > 0 {
			w.hits, v.sorted = slices.Clone(kept), append(v.sorted, w)
			v.enter(w)
		}
	}
}
