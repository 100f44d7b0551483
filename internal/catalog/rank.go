package catalog

import (
	"math"
	"math/rand/v2"
	"slices"

	"orrery.internal/orrery/internal/ident"
)

// weights say how much a word counts in each place of one doc. At fullWeight and above, the doc surely has to do with the word.
type weights [places]uint8

const fullWeight = 25

// weightsOf makes each word count for less among many: a pack of thirty skills mentions nearly everything.
func weightsOf(words [places]int) weights {
	return weights{
		inName:       100,
		inListing:    uint8(max(60*80/(80+words[inListing]), fullWeight)),
		inComponents: uint8(max(30*150/(150+words[inComponents]), 1)),
	}
}

// likeness is how near a word is to the one typed, in tenths.
type likeness uint8

const (
	sameStart likeness = 6
	sameStem  likeness = 9
	sameWord  likeness = 10
)

const (
	// guessWeight is the worth of a corrected word.
	guessWeight = 0.8
	// A result has a word of the query in its name, or this share of what the best result has of the
	// query, by the rarity of the words. So a mention of "reviews" alone is no answer to "terraform reviews".
	minCoverage = 0.5
	// These lift an exact name above any sum of words.
	sameWordsBonus, sameNameBonus = 1e7, 2e7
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
	// weight and cover are the best that the term at hand has in the doc.
	weight uint16
	cover  uint8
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
func (s *search) mark(sheet *sheet, w *word, like likeness) {
	having, sums, docs, open := sheet.having, sheet.sums, s.docs, s.open
	for _, h := range w.hits {
		n := h.doc()
		if doc, sum := &docs[n], &sums[n]; open[doc.section] {
			if sum.weight == 0 {
				having = append(having, n)
			}
			weight := doc.weights[h.place()]
			sum.weight, sum.cover = max(sum.weight, uint16(weight)*uint16(like)), max(sum.cover, min(weight, fullWeight)*uint8(like))
			if h.place() == inName && like >= sameStem {
				sum.named = true
			}
		}
	}
	sheet.having = having
}

// score finds the docs that match, with their relevance. A rare word counts for more, and so does a word in the name.
func (s *search) score(sheet *sheet, query string, terms []term) {
	var most float32
	for _, t := range terms {
		sheet.having = sheet.having[:0]
		for w, like := range s.forms(t) {
			s.mark(sheet, w, like)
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
			sum.coverage += rarity * float32(sum.cover)
			if sum.weight, sum.cover = 0, 0; sum.coverage > most {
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
		pivot, below := ranks[rand.IntN(len(ranks))], 0 //nolint:gosec // any pivot gives the same result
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
