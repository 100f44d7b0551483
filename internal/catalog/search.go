package catalog

import (
	"cmp"
	"context"
	"iter"
	"math"
	"math/bits"
	"slices"
	"strings"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/version"
	"orrery.internal/orrery/internal/wire"
)

// search is one query over the marketplaces that its caller can see and asked for.
type search struct {
	*corpus
	directory *directory
	shelves   []*shelf
	// open says, in the directory's order, which shelves are searched; size counts their docs.
	open []bool
	size int

	category, kind, agent string
	versions              *version.Range
	noCode                bool
	order                 wire.Order
	popularity            map[int64]int64
}

// Search finds listed plugins.
func (c *Catalog) Search(ctx context.Context, caller *auth.Caller, query wire.SearchQuery) (*wire.SearchPage, error) {
	s, err := c.newSearch(ctx, caller, query)
	if err != nil {
		return nil, err
	}
	matches := s.everything()
	if text := strings.TrimSpace(query.Words); text != "" {
		words, err := c.findWords(ctx, s, queryWords(text))
		if err != nil {
			return nil, err
		}
		matches = s.score(text, words)
	}
	ranked, facets := s.filter(matches)
	page := &wire.SearchPage{Total: len(ranked), Facets: facets, Results: []wire.SearchResult{}}
	from := min(query.Offset, page.Total)
	ranked = best(ranked, from+query.Limit)[from:]
	if query.Offset = from + len(ranked); query.Offset < page.Total {
		page.Next = c.publicURL + "/api/v1/search?" + query.Encode()
	}
	for _, rank := range ranked {
		p := s.docs[rankedDoc(rank)].plugin
		r := s.releaseOf(p)
		page.Results = append(page.Results, wire.SearchResult{
			Marketplace: p.in.Name, Name: p.Name, Version: r.Version, Listing: p.Listing, Kinds: r.Kinds, Agents: r.Agents,
			NoCode: r.PowersKey == "", Logo: r.Logo, Deprecated: p.Deprecated != nil, CreatedAt: r.CreatedAt.UTC(), Downloads: s.popularity[p.ID],
		})
	}
	return page, nil
}

func (c *Catalog) newSearch(ctx context.Context, caller *auth.Caller, query wire.SearchQuery) (s *search, err error) {
	s = &search{category: ident.Slug(query.Category), agent: ident.Slug(query.Agent), noCode: query.NoCode, order: query.Sort, popularity: *c.tally.popularity.Load()}
	if s.directory, s.shelves, err = c.scope(ctx, caller, query.Marketplace); err != nil {
		return nil, err
	}
	if s.kind, err = parseKind(query.Kind); err != nil {
		return nil, err
	}
	if strings.TrimSpace(query.Version) != "" {
		versions, err := version.ParseRange(query.Version)
		if err != nil {
			return nil, fault.Invalid.Errorf("%v", err)
		}
		s.versions = &versions
	}
	if s.corpus, err = c.corpus(ctx, s.directory); err != nil {
		return nil, err
	}
	s.open = make([]bool, len(s.directory.all))
	rest := s.shelves // in the directory's order too
	for i, shelf := range s.directory.all {
		if len(rest) > 0 && rest[0] == shelf {
			s.open[i], s.size, rest = true, s.size+s.sizes[i], rest[1:]
		}
	}
	return s, nil
}

// parseKind also takes the plurals and the card's own field names.
func parseKind(written string) (string, error) {
	kind := strings.TrimSuffix(strings.TrimSuffix(strings.Join(ident.Words(written), ""), "s"), "server")
	if strings.TrimSpace(written) != "" && !slices.Contains(card.AllKinds, card.Kind(kind)) {
		return "", fault.Invalid.Errorf("%.40q is not a kind of component; the kinds are %v", written, card.AllKinds)
	}
	return kind, nil
}

// inScope leaves hits, which may be shared, as they are.
func (s *search) inScope(hits []hit) []hit {
	if s.size == len(s.docs) {
		return hits
	}
	return slices.DeleteFunc(slices.Clone(hits), func(h hit) bool { return !s.open[s.docs[h.doc()].shelf] })
}

// releaseOf returns the release that stands for a plugin in this search, or nil.
func (s *search) releaseOf(p *plugin) *store.Release {
	if s.versions == nil {
		return p.latest
	}
	return p.best(*s.versions)
}

// filter ranks and counts the docs that pass every filter.
func (s *search) filter(matches iter.Seq2[int32, float32]) ([]uint64, wire.Facets) {
	category, knownCategory := s.categories.numbers[s.category]
	wanted := traits{kinds: s.kinds.bit(s.kind), agents: s.agents.bit(s.agent)}
	categories, shelves := make([]int, len(s.categories.names)), make([]int, len(s.open))
	var kinds, agents [32]int
	var ranked []uint64
	var noCode int
	for i, score := range matches {
		doc := &s.docs[i]
		if !s.open[doc.shelf] || s.category != "" && (!knownCategory || doc.category != category) {
			continue
		}
		has := doc.traits
		if s.versions != nil {
			r := s.releaseOf(doc.plugin)
			if r == nil {
				continue
			}
			has = s.traitsOf(r)
		}
		if s.kind != "" && has.kinds&wanted.kinds == 0 || s.agent != "" && has.agents&wanted.agents == 0 || s.noCode && !has.noCode {
			continue
		}
		ranked = append(ranked, rank(i, s.merit(doc, score)))
		if has.noCode {
			noCode++
		}
		categories[doc.category]++
		shelves[doc.shelf]++
		countBits(&kinds, has.kinds)
		countBits(&agents, has.agents)
	}
	names := make([]string, len(shelves))
	for i, shelf := range s.directory.all {
		names[i] = shelf.Name
	}
	return ranked, wire.Facets{
		Categories: facet(s.categories.names, categories), Marketplaces: facet(names, shelves),
		Kinds: facet(s.kinds.names, kinds[:]), Agents: facet(s.agents.names, agents[:]), NoCode: noCode,
	}
}

// merit is what the results are sorted by, highest first. Among equals the name decides.
func (s *search) merit(doc *doc, relevance float32) uint32 {
	switch s.order {
	case wire.ByName:
		return 0
	case wire.ByNewest:
		return uint32(s.releaseOf(doc.plugin).CreatedAt.Unix())
	case wire.ByDownloads:
		return uint32(min(s.popularity[doc.plugin.ID], math.MaxUint32))
	}
	return math.Float32bits(relevance) // which is never negative, and so sorts as its bits do
}

func countBits(counts *[32]int, set uint32) {
	for ; set != 0; set &= set - 1 {
		counts[bits.TrailingZeros32(set)]++
	}
}

// facet lists the values that occur, commonest first.
func facet(names []string, counts []int) []wire.Facet {
	occurring := []wire.Facet{}
	for i, name := range names {
		if counts[i] > 0 && name != "" {
			occurring = append(occurring, wire.Facet{Value: name, Count: counts[i]})
		}
	}
	slices.SortFunc(occurring, func(a, b wire.Facet) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Value, b.Value))
	})
	return occurring
}
