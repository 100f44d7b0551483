package catalog

import (
	"iter"
	"math"
	"slices"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/store"
)

var placeWeights = [...]float32{
	store.InComponents: 1, store.StartsListingWord: 1.2, store.InListing: 2, store.StartsNameWord: 2.5, store.InName: 4,
}

const (
	guessWeight = 0.6
	// A result has a word of the query in its name, or this share of what the best result has of the
	// query, by the rarity of the words. So a mention of "reviews" alone is no answer to "terraform reviews".
	minCoverage = 0.5
	// These lift an exact name above any sum of words.
	sameWordsBonus, sameNameBonus = 1e4, 2e4
)

// scored is a doc that has some of a query's words.
type scored struct {
	doc             int32
	score, coverage float32
	named           bool
}

// merge adds one word's hits to the sums so far. Both are sorted by doc, and so is the result.
func merge(sums []scored, hits []hit, rarity float32) []scored {
	merged := make([]scored, 0, len(sums)+len(hits))
	for _, hit := range hits {
		for len(sums) > 0 && sums[0].doc < hit.doc() {
			merged, sums = append(merged, sums[0]), sums[1:]
		}
		sum := scored{doc: hit.doc()}
		if len(sums) > 0 && sums[0].doc == sum.doc {
			sum, sums = sums[0], sums[1:]
		}
		sum.score += rarity * placeWeights[hit.place()]
		sum.coverage += rarity
		sum.named = sum.named || hit.place() == store.InName
		merged = append(merged, sum)
	}
	return append(merged, sums...)
}

// score yields the docs that match, with their relevance. A rare word counts for more, and so does a word in the name.
func (s *search) score(query string, words []wordHits) iter.Seq2[int32, float32] {
	var sums []scored
	for _, word := range words {
		rarity := float32(math.Log(1 + float64(s.size)/float64(max(len(word.hits), 1))))
		if word.guessed {
			rarity *= guessWeight
		}
		sums = merge(sums, word.hits, rarity)
	}
	var most float32
	for _, sum := range sums {
		most = max(most, sum.coverage)
	}
	sameWords := s.bySlug[ident.Slug(query)]
	return func(yield func(int32, float32) bool) {
		for _, sum := range sums {
			doc := &s.docs[sum.doc]
			// Having more of the query matters most. Then, the shorter name is more about it.
			score := sum.score * sum.coverage / most * (1 - float32(doc.nameLength)/10_000)
			if slices.Contains(sameWords, sum.doc) {
				if score = sameWordsBonus; ident.Key(doc.plugin.Name) == ident.Key(query) {
					score = sameNameBonus
				}
			}
			if (sum.named || sum.coverage >= most*minCoverage) && !yield(sum.doc, score) {
				return
			}
		}
	}
}

// everything is what a search without words matches.
func (s *search) everything() iter.Seq2[int32, float32] {
	return func(yield func(int32, float32) bool) {
		for i := range s.docs {
			if !yield(int32(i), 0) {
				return
			}
		}
	}
}

// rank packs a doc and its merit so that plain ascending order is best first, then by name.
func rank(doc int32, merit uint32) uint64 { return uint64(^merit)<<32 | uint64(doc) }

func rankedDoc(rank uint64) int { return int(uint32(rank)) }

// best returns the first n ranks in order, without sorting the many that are no contenders.
func best(ranks []uint64, n int) []uint64 {
	kept, cutoff := ranks[:0], uint64(math.MaxUint64)
	for _, rank := range ranks {
		if rank > cutoff {
			continue
		}
		if kept = append(kept, rank); len(kept) == 2*n {
			slices.Sort(kept)
			kept, cutoff = kept[:n], kept[n-1]
		}
	}
	slices.Sort(kept)
	return kept[:min(n, len(kept))]
}
