package catalog

import (
	"math"
	"math/rand/v2"
	"slices"

	"orrery.internal/orrery/internal/ident"
)

// weights say, in tenths, how much a word counts in each place.
type weights [places + 1]uint8

var (
	wholeWeights  = weights{inComponents: 10, inListing: 20, inName: 40}
	prefixWeights = weights{inComponents: 10, inListing: 12, inName: 25}
)

const (
	guessWeight = 0.6
	// A result has a word of the query in its name, or this share of what the best result has of the
	// query, by the rarity of the words. So a mention of "reviews" alone is no answer to "terraform reviews".
	minCoverage = 0.5
	// These lift an exact name above any sum of words.
	sameWordsBonus, sameNameBonus = 1e5, 2e5
)

// sheet is where one search does its sums. It is used again, so that a search costs what it matches, not what there is.
type sheet struct {
	// sums are by doc, and all zero between searches.
	sums []sum
	// having are the docs with the term at hand, and touched those with any.
	having, touched []int32
	// matches pair a relevance with a doc.
	matches []pair
}

type sum struct {
	score, coverage float32
	// weight is the best that the term at hand has in the doc.
	weight uint8
	named  bool
}

func (s *search) takeSheet() *sheet {
	taken, _ := s.sheets.Get().(*sheet)
	if taken == nil {
		taken = &sheet{}
	}
	if missing := len(s.docs) - len(taken.sums); missing > 0 {
		taken.sums = append(taken.sums, make([]sum, missing)...)
	}
	taken.touched, taken.matches = taken.touched[:0], taken.matches[:0]
	return taken
}

// mark notes the docs being searched that have one form of the term at hand.
func (s *search) mark(sheet *sheet, w *word, weights weights) {
	having, sums, docs, open := sheet.having, sheet.sums, s.docs, s.open
	for _, h := range w.hits {
		if n := h.doc(); open[docs[n].section] {
			if sums[n].weight == 0 {
				having = append(having, n)
			}
			sums[n].weight = max(sums[n].weight, weights[h.place()])
		}
	}
	sheet.having = having
}

// score finds the docs that match, with their relevance. A rare word counts for more, and so does a word in the name.
func (s *search) score(sheet *sheet, query string, terms []term) {
	var most float32
	for _, t := range terms {
		sheet.having = sheet.having[:0]
		for w, weights := range s.forms(t) {
			s.mark(sheet, w, weights)
		}
		rarity := float32(math.Log(1 + float64(s.size)/float64(max(len(sheet.having), 1))))
		if t.guessed {
			rarity *= guessWeight
		}
		for _, n := range sheet.having {
			sum := &sheet.sums[n]
			if sum.coverage == 0 {
				sheet.touched = append(sheet.touched, n)
			}
			sum.score += rarity * float32(sum.weight)
			sum.coverage += rarity
			sum.named, sum.weight = sum.named || sum.weight == wholeWeights[inName], 0
			if sum.coverage > most {
				most = sum.coverage
			}
		}
	}
	for _, n := range s.withSlug(ident.Slug(query)) {
		if sum := &sheet.sums[n]; sum.coverage > 0 {
			if sum.score, sum.coverage = sameWordsBonus, most; s.records[n].key == ident.Key(query) {
				sum.score = sameNameBonus
			}
		}
	}
	for _, n := range sheet.touched {
		if sum := &sheet.sums[n]; sum.named || sum.coverage >= most*minCoverage {
			// Having more of the query matters most. Then, the shorter name is more about it.
			score := sum.score * sum.coverage * (10_000 - float32(s.docs[n].nameLength))
			sheet.matches = append(sheet.matches, pairOf(math.Float32bits(score), n)) // which is positive, and so sorts as its bits do
		}
		sheet.sums[n] = sum{}
	}
}

// everything is what a search without words matches.
func (s *search) everything(sheet *sheet) {
	for n := range s.docs {
		if s.open[s.docs[n].section] {
			sheet.matches = append(sheet.matches, pairOf(0, int32(n)))
		}
	}
}

// pair is two numbers that sort as one. A rank is the pair of a doc's merit, inverted, and its position by name.
type pair uint64

func pairOf(high uint32, low int32) pair { return pair(high)<<32 | pair(uint32(low)) }
func (p pair) high() uint32              { return uint32(p >> 32) }
func (p pair) low() int32                { return int32(uint32(p)) }

// window returns ranks[from:to] as they would be if sorted, in a time that does not depend on how deep that is.
func window(ranks []pair, from, to int) []pair {
	split(ranks, to)
	split(ranks[:to], from)
	slices.Sort(ranks[from:to])
	return ranks[from:to]
}

// split moves the n least of some distinct ranks to the front.
func split(ranks []pair, n int) {
	for n > 0 && n < len(ranks) {
		pivot, below := ranks[rand.IntN(len(ranks))], 0
		for i, rank := range ranks {
			// Swapping every time leaves no branch to mispredict.
			ranks[i], ranks[below] = ranks[below], rank
			if rank < pivot {
				below++
			}
		}
		if n <= below {
			ranks = ranks[:below]
		} else {
			ranks, n = ranks[below:], n-below
		}
	}
}
