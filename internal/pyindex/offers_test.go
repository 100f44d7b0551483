package pyindex

import (
	"math/rand/v2"
	"slices"
	"testing"

	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

func TestOfVersionsThatPipTakesForOneOnlyTheFirstIsOffered(t *testing.T) {
	alike := [][]string{{"1", "1.0", "1.0.0"}, {"1.0.1"}, {"1.1", "1.1.0"}, {"1.0+r2", "1.0.0+r2"}, {"1.0.0+r10"}, {"1.0.0-rc.1", "1.0rc1"}, {"0.9.0"}, {"2", "2.0.0"}}
	versions, random := slices.Concat(alike...), rand.New(rand.NewPCG(1, 0))
	for range 200 {
		random.Shuffle(len(versions), func(i, j int) { versions[i], versions[j] = versions[j], versions[i] })
		var releases []catalog.Release
		var got, want []string
		seen := map[int]bool{}
		for i, version := range versions {
			releases = append(releases, catalog.Release{Release: &store.Release{ID: int64(i), Version: version, Standing: store.Standing{State: wire.StateLive}}})
			if group := slices.IndexFunc(alike, func(group []string) bool { return slices.Contains(group, version) }); !seen[group] {
				want, seen[group] = append(want, version), true
			}
		}
		for _, o := range offers("project", releases) {
			got = append(got, o.Version)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("of %q it offers %q, not %q", versions, got, want)
		}
	}
}
