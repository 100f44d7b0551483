package catalog

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/store"
)

// corpus is every listed plugin that has been searched, laid out so that matches can be found, filtered, ranked and
// counted without the database. It is changed in place, a plugin at a time.
type corpus struct {
	mu sync.RWMutex
	// docs and records are by a doc's number. A doc whose words change is retired and added anew.
	docs    []doc
	records []*record
	retired int
	// byName has the docs' numbers.
	byName []int32
	// sections are by number, with nil where one is free.
	sections                  []*section
	vocabulary                vocabulary
	categories, kinds, agents values[string]
	// traits has the few combinations that occur, so that a search filters and counts each only once.
	traits values[traits]
	sheets sync.Pool
}

func newCorpus() *corpus {
	return &corpus{sections: []*section{noSection: nil}, vocabulary: newVocabulary()}
}

// doc is all that a search reads of each match. It is small, and has no pointers for the collector to follow.
type doc struct {
	section, category, traits int32
	// position is its place in byName.
	position   int32
	weights    weights
	nameLength uint8
}

// noSection is the section of a retired doc, which no search opens.
const noSection = 0

// section is one marketplace's part of the corpus.
type section struct {
	name string
	// following is held by whoever brings the section up to date, and guards listed, which is what it then shows.
	following sync.Mutex
	listed    []*record

	// The corpus's lock guards the rest. docs are by plugin id.
	number  int32
	docs    map[int64]indexed
	dropped bool
}

// indexed is a doc's number, and the key of the words that lead to it.
type indexed struct {
	doc      int32
	wordsKey string
}

// traits are what a release can be filtered by. kinds and agents are bit sets over the corpus's.
type traits struct {
	kinds, agents uint32
	noCode        bool
}

// values numbers the values of a facet.
type values[T comparable] struct {
	all     []T
	numbers map[T]int32
}

func (v *values[T]) number(value T) int32 {
	n, known := v.numbers[value]
	if !known {
		if n = int32(len(v.all)); n == 0 {
			v.numbers = map[T]int32{}
		}
		v.all, v.numbers[value] = append(v.all, value), n
	}
	return n
}

// bit is 0 for a value that no plugin has.
func (v *values[T]) bit(value T) uint32 {
	if n, known := v.numbers[value]; known {
		return 1 << n
	}
	return 0
}

func (x *corpus) traitsOf(r *store.Release) (t traits) {
	t.noCode = r.PowersKey == ""
	for _, kind := range r.Kinds {
		t.kinds |= x.kinds.bit(string(kind))
	}
	for _, agent := range r.Agents {
		t.agents |= x.agents.bit(agent)
	}
	return t
}

// revision is a change to a section.
type revision struct {
	// kept have the words that they had. added come with theirs, and take the place of any that are also among the gone.
	gone, kept, added []*record
	words             *addedWords
}

func (x *corpus) revise(s *section, r *revision) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if s.dropped {
		return
	}
	if s.number == noSection {
		s.number, s.docs = int32(slices.Index(x.sections[1:], nil)+1), make(map[int64]indexed, len(r.added))
		if s.number == noSection {
			s.number, x.sections = int32(len(x.sections)), append(x.sections, nil)
		}
		x.sections[s.number] = s
	}
	for _, p := range r.gone {
		x.retire(s.docs[p.ID].doc)
		delete(s.docs, p.ID)
	}
	slugs := map[string]string{}
	for _, p := range r.kept {
		x.describe(s.docs[p.ID].doc, p, slugs)
	}
	first := int32(len(x.docs))
	for i, p := range r.added {
		x.docs, x.records = append(x.docs, doc{section: s.number, weights: r.words.weights[i]}), append(x.records, nil)
		s.docs[p.ID] = indexed{first + int32(i), r.words.keys[i]}
		x.describe(first+int32(i), p, slugs)
	}
	if len(r.added) > 0 {
		x.vocabulary.add(r.words, first)
		x.order(first)
	}
	x.sweep()
}

// describe remembers in slugs those of the categories.
func (x *corpus) describe(n int32, p *record, slugs map[string]string) {
	for _, r := range p.releases {
		for _, kind := range r.Kinds {
			x.kinds.number(string(kind))
		}
		for _, agent := range r.Agents {
			x.agents.number(agent)
		}
		x.traits.number(x.traitsOf(r))
	}
	category, known := slugs[p.Listing.Category]
	if !known {
		category = ident.Slug(p.Listing.Category)
		slugs[p.Listing.Category] = category
	}
	doc := &x.docs[n]
	x.records[n], doc.nameLength = p, uint8(min(len(p.Name), 255))
	doc.category, doc.traits = x.categories.number(category), x.traits.number(x.traitsOf(p.latest))
}

// retire leaves of a doc only what keeps its place among the names, until the next sweep.
func (x *corpus) retire(n int32) {
	x.docs[n].section, x.records[n] = noSection, &record{slug: x.records[n].slug}
	x.retired++
}

// drop takes out a marketplace that has been removed.
func (x *corpus) drop(s *section) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, indexed := range s.docs {
		x.retire(indexed.doc)
	}
	x.sections[s.number], s.number, s.docs, s.dropped = nil, noSection, nil, true
	x.sweep()
}

// order puts the docs from first on among the others in byName.
func (x *corpus) order(first int32) {
	added := make([]int32, 0, len(x.docs)-int(first))
	for n := first; int(n) < len(x.docs); n++ {
		added = append(added, n)
	}
	compare := func(a, b int32) int {
		if bySlug := strings.Compare(x.records[a].slug, x.records[b].slug); bySlug != 0 {
			return bySlug
		}
		return cmp.Or(strings.Compare(x.tieBreak(a), x.tieBreak(b)), cmp.Compare(a, b))
	}
	slices.SortFunc(added, compare)
	x.setOrder(overlay(slices.DeleteFunc(x.byName, func(n int32) bool { return x.docs[n].section == noSection }), added, compare))
}

// tieBreak orders plugins of one slug the same way on every replica.
func (x *corpus) tieBreak(n int32) string {
	return ident.Key(x.sections[x.docs[n].section].name) + " " + x.records[n].key
}

func (x *corpus) setOrder(byName []int32) {
	x.byName = byName
	for position, n := range byName {
		x.docs[n].position = int32(position)
	}
}

// withSlug returns the docs whose names have just these words.
func (x *corpus) withSlug(slug string) []int32 {
	from, _ := slices.BinarySearchFunc(x.byName, slug, func(n int32, slug string) int { return strings.Compare(x.records[n].slug, slug) })
	to := from
	for to < len(x.byName) && x.records[x.byName[to]].slug == slug {
		to++
	}
	return x.byName[from:to]
}

// sweep frees what retired docs hold once they are a fifth of all, so that each pays for a constant share of the work.
func (x *corpus) sweep() {
	if x.retired*5 <= len(x.docs) {
		return
	}
	live := len(x.docs) - x.retired
	renumbered, docs, records := make([]int32, len(x.docs)), make([]doc, 0, live), make([]*record, 0, live)
	var categories values[string]
	for n, doc := range x.docs {
		if renumbered[n] = -1; doc.section != noSection {
			renumbered[n], doc.category = int32(len(docs)), categories.number(x.categories.all[doc.category])
			ofSection, id := x.sections[doc.section].docs, x.records[n].ID
			ofSection[id] = indexed{renumbered[n], ofSection[id].wordsKey}
			docs, records = append(docs, doc), append(records, x.records[n])
		}
	}
	byName := make([]int32, 0, live)
	for _, n := range x.byName {
		if renumbered[n] >= 0 {
			byName = append(byName, renumbered[n])
		}
	}
	x.docs, x.records, x.categories, x.retired = docs, records, categories, 0
	x.setOrder(byName)
	x.vocabulary.renumber(renumbered)
}
