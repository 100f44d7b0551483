package catalog

import (
	"cmp"
	"context"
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
	shelves []*shelf
	// open says, by number, which sections are searched; size counts their docs.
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
	terms, err := c.termsOf(ctx, s, query.Words)
	if err != nil {
		return nil, err
	}
	page := s.run(query, terms)
	if query.Offset += len(page.Results); query.Offset < page.Total {
		page.Next = c.publicURL + "/api/v1/search?" + query.Encode()
	}
	return page, nil
}

func (c *Catalog) newSearch(ctx context.Context, caller *auth.Caller, query wire.SearchQuery) (s *search, err error) {
	s = &search{
		corpus: c.corpus, category: ident.Slug(query.Category), agent: ident.Slug(query.Agent), noCode: query.NoCode, order: query.Sort,
		popularity: *c.tally.popularity.Load(),
	}
	if s.shelves, err = c.scope(ctx, caller, query.Marketplace); err != nil {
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
		s.versions = new(versions.Remembering())
	}
	return s, c.makeAllSearchable(ctx, s.shelves)
}

// look holds the corpus still until done is called. Nothing may wait for the database meanwhile.
func (s *search) look() (done func()) {
	s.mu.RLock()
	s.open, s.size = make([]bool, len(s.sections)), 0
	for _, shelf := range s.shelves {
		if section := shelf.section; section.number != noSection {
			s.open[section.number], s.size = true, s.size+len(section.docs)
		}
	}
	return s.mu.RUnlock
}

func (s *search) run(query wire.SearchQuery, terms []term) *wire.SearchPage {
	defer s.look()()
	sheet := s.takeSheet()
	defer s.sheets.Put(sheet)
	if text := strings.TrimSpace(query.Words); text != "" {
		s.score(sheet, text, terms)
	} else {
		s.everything(sheet)
	}
	ranks, facets := s.filter(sheet.matches)
	page := &wire.SearchPage{Total: len(ranks), Facets: facets}
	from := min(query.Offset, page.Total)
	ranks = window(ranks, from, min(from+query.Limit, page.Total))
	page.Results = make([]wire.SearchResult, len(ranks))
	for i, rank := range ranks {
		n := s.byName[rank.low()]
		p := s.records[n]
		r := s.releaseOf(p)
		page.Results[i] = wire.SearchResult{
			Marketplace: s.sections[s.docs[n].section].name, Name: p.Name, Version: r.Version, Listing: p.Listing, Kinds: r.Kinds, Agents: r.Agents,
			NoCode: r.PowersKey == "", Logo: r.Logo, Deprecated: p.Deprecated != nil, CreatedAt: r.CreatedAt.UTC(), Downloads: s.popularity[p.ID],
		}
	}
	return page
}

// parseKind also takes the plurals and the card's own field names.
func parseKind(written string) (string, error) {
	kind := strings.TrimSuffix(strings.TrimSuffix(strings.Join(ident.Words(written), ""), "s"), "server")
	if strings.TrimSpace(written) != "" && !slices.Contains(card.AllKinds, card.Kind(kind)) {
		return "", fault.Invalid.Errorf("%.40q is not a kind of component; the kinds are %v", written, card.AllKinds)
	}
	return kind, nil
}

// releaseOf returns the release that stands for a plugin in this search, or nil.
func (s *search) releaseOf(p *record) *store.Release {
	if s.versions == nil {
		return p.latest
	}
	return p.best(*s.versions)
}

// filter counts the matches that pass every filter, and turns them, in place, into ranks.
func (s *search) filter(matches []pair) ([]pair, wire.Facets) {
	category, knownCategory := s.categories.numbers[s.category]
	wanted, passes := traits{kinds: s.kinds.bit(s.kind), agents: s.agents.bit(s.agent)}, make([]bool, len(s.traits.all))
	for i, has := range s.traits.all {
		passes[i] = (s.kind == "" || has.kinds&wanted.kinds != 0) && (s.agent == "" || has.agents&wanted.agents != 0) && (!s.noCode || has.noCode)
	}
	categories, sections, byTraits := make([]int, len(s.categories.all)), make([]int, len(s.sections)), make([]int, len(passes))
	ranks, byRelevance := matches[:0], s.order == "" || s.order == wire.ByRelevance
	for _, match := range matches {
		doc := &s.docs[match.low()]
		has, merit := doc.traits, match.high()
		if s.versions != nil {
			r := s.releaseOf(s.records[match.low()])
			if r == nil {
				continue
			}
			has = s.traits.numbers[s.traitsOf(r)]
		}
		if !passes[has] || s.category != "" && (!knownCategory || doc.category != category) {
			continue
		}
		if !byRelevance {
			merit = s.merit(match.low())
		}
		ranks = append(ranks, pairOf(^merit, doc.position))
		categories[doc.category]++
		sections[doc.section]++
		byTraits[has]++
	}
	return ranks, s.facets(categories, sections, byTraits)
}

func (s *search) facets(categories, sections, byTraits []int) wire.Facets {
	var kinds, agents [32]int
	var noCode int
	for i, has := range s.traits.all {
		addToEach(&kinds, has.kinds, byTraits[i])
		addToEach(&agents, has.agents, byTraits[i])
		if has.noCode {
			noCode += byTraits[i]
		}
	}
	names := make([]string, len(sections))
	for i, count := range sections {
		if count > 0 {
			names[i] = s.sections[i].name
		}
	}
	return wire.Facets{
		Categories: facet(s.categories.all, categories), Marketplaces: facet(names, sections),
		Kinds: facet(s.kinds.all, kinds[:]), Agents: facet(s.agents.all, agents[:]), NoCode: noCode,
	}
}

// merit is what the results are sorted by, highest first, in place of their relevance. Among equals the name decides.
func (s *search) merit(doc int32) uint32 {
	switch s.order {
	case wire.ByNewest:
		return uint32(s.releaseOf(s.records[doc]).CreatedAt.Unix())
	case wire.ByDownloads:
		return uint32(min(s.popularity[s.records[doc].ID], math.MaxUint32))
	}
	return 0
}

func addToEach(counts *[32]int, set uint32, count int) {
	for ; set != 0; set &= set - 1 {
		counts[bits.TrailingZeros32(set)] += count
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
