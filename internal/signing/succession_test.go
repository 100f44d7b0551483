package signing

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"orrery.internal/orrery/internal/seeded"
)

func TestAKeyLeadsOnlyToWhatItHasVouchedFor(t *testing.T) {
	keys := make([]*PrivateKey, 8)
	for i := range keys {
		var err error
		if keys[i], err = GenerateKey(); err != nil {
			t.Fatal(err)
		}
	}
	own, strangers := keys[:5], keys[5:]
	seeded.Check(t, func(t *rapid.T) {
		chain, from, broken := Vouch(own), rapid.IntRange(0, 4).Draw(t, "from"), rapid.IntRange(1, 5).Draw(t, "broken")
		want := own[4]
		if broken < 5 {
			if chain[broken].Key = strangers[0].Public().String(); from < broken {
				want = own[broken-1]
			}
		}
		chain = slices.Insert(chain, rapid.IntRange(0, 5).Draw(t, "at"), Vouch(strangers)...)
		if got := own[from].Public().Follow(chain); got.String() != want.Public().String() {
			t.Fatalf("it leads to %s, not %s", got, want.Public())
		}
	})
}
