package catalog

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"orrery.internal/orrery/internal/seeded"
)

func TestAWindowIsPartOfTheSortedRanks(t *testing.T) {
	seeded.Check(t, func(rt *rapid.T) {
		var ranks []pair
		for position, merit := range rapid.SliceOfN(rapid.Uint32Range(0, 5), 0, 200).Draw(rt, "merits") {
			ranks = append(ranks, pairOf(merit, int32(position)))
		}
		from := rapid.IntRange(0, len(ranks)).Draw(rt, "from")
		to := rapid.IntRange(from, len(ranks)).Draw(rt, "to")
		want := slices.Sorted(slices.Values(ranks))[from:to]
		if got := window(ranks, from, to); !slices.Equal(got, want) {
			rt.Fatalf("got %v, want %v", got, want)
		}
	})
}
