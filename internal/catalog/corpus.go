package catalog

import (
	"context"
	"errors"
	"slices"
	"strings"

	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/store"
)

// corpus is every listed plugin, laid out so that matches can be filtered, ranked and counted without the database.
type corpus struct {
	// serial keeps one corpus's cached hits from another's.
	serial uint64
	// docs are sorted by name, and a doc's number is its position.
	docs     []doc
	byPlugin map[int64]int32
	bySlug   map[string][]int32
	// sizes counts the docs of each shelf, in the directory's order.
	sizes                     []int
	categories, kinds, agents values
}

type doc struct {
	plugin          *plugin
	shelf, category int32
	traits          traits
	nameLength      uint8
}

// traits are bit sets over the corpus's kinds and agents.
type traits struct {
	kinds, agents uint32
	noCode        bool
}

// values numbers the values of a facet.
type values struct {
	names   []string
	numbers map[string]int32
}

func (v *values) number(name string) int32 {
	n, known := v.numbers[name]
	if !known {
		if n = int32(len(v.names)); n == 0 {
			v.numbers = map[string]int32{}
		}
		v.names, v.numbers[name] = append(v.names, name), n
	}
	return n
}

// bit is 0 for a value that no plugin has.
func (v *values) bit(name string) uint32 {
	if n, known := v.numbers[name]; known {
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

func (c *Catalog) corpus(ctx context.Context, d *directory) (*corpus, error) {
	return d.corpus.get(func() (*corpus, error) {
		x := &corpus{serial: c.corpora.Add(1), sizes: make([]int, len(d.all))}
		for i, s := range d.all {
			contents, err := c.contents(ctx, s)
			if errors.Is(err, fault.NotFound) {
				continue // removed this instant
			}
			if err != nil {
				return nil, err
			}
			x.add(int32(i), contents)
		}
		slices.SortStableFunc(x.docs, func(a, b doc) int { return strings.Compare(a.plugin.slug, b.plugin.slug) })
		x.byPlugin, x.bySlug = make(map[int64]int32, len(x.docs)), make(map[string][]int32, len(x.docs))
		for i, doc := range x.docs {
			x.byPlugin[doc.plugin.ID], x.bySlug[doc.plugin.slug] = int32(i), append(x.bySlug[doc.plugin.slug], int32(i))
		}
		return x, nil
	})
}

func (x *corpus) add(shelf int32, contents *snapshot) {
	x.sizes[shelf] = len(contents.listed)
	slugs := map[string]int32{}
	for _, p := range contents.listed {
		for _, r := range p.releases {
			for _, kind := range r.Kinds {
				x.kinds.number(string(kind))
			}
			for _, agent := range r.Agents {
				x.agents.number(agent)
			}
		}
		category, known := slugs[p.Listing.Category]
		if !known {
			category = x.categories.number(ident.Slug(p.Listing.Category))
			slugs[p.Listing.Category] = category
		}
		x.docs = append(x.docs, doc{p, shelf, category, x.traitsOf(p.latest), uint8(min(len(p.Name), 255))})
	}
}

// hit is a doc that has a word, and where. It is one number, so that hits sort quickly: by doc, and then best place first.
type hit uint32

func newHit(doc int32, place store.Place) hit { return hit(doc)<<3 | hit(7-place) }
func (h hit) doc() int32                      { return int32(h >> 3) }
func (h hit) place() store.Place              { return store.Place(7 - h&7) }

func bestPerDoc(hits []hit) []hit {
	slices.Sort(hits)
	return slices.CompactFunc(hits, func(a, b hit) bool { return a.doc() == b.doc() })
}

type hitsKey struct {
	corpus uint64
	term   store.Term
}

// hitsOf asks Postgres for the terms that are not cached, all in one round trip.
func (c *Catalog) hitsOf(ctx context.Context, x *corpus, terms []store.Term) ([][]hit, error) {
	hits := make([][]hit, len(terms))
	var missing []store.Term
	var positions []int
	for i, term := range terms {
		var cached bool
		if hits[i], cached = c.hits.GetIfPresent(hitsKey{x.serial, term}); !cached {
			missing, positions = append(missing, term), append(positions, i)
		}
	}
	if len(missing) == 0 {
		return hits, nil
	}
	matches, err := c.store.Matches(ctx, missing)
	if err != nil {
		return nil, err
	}
	for i, ofTerm := range matches {
		found := make([]hit, 0, len(ofTerm))
		for _, match := range ofTerm {
			if doc, listed := x.byPlugin[match.PluginID()]; listed {
				found = append(found, newHit(doc, match.Place()))
			}
		}
		found = bestPerDoc(found)
		hits[positions[i]] = found
		c.hits.Set(hitsKey{x.serial, missing[i]}, found)
	}
	return hits, nil
}
