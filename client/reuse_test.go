package client_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/internal/cardview"
	"orrery.internal/orrery/internal/display"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/testfs"
	"orrery.internal/orrery/internal/wire"
)

// A registry that was restored from a backup cannot know the names that it gave since.

func TestAVersionThatIsGivenAgainGetsACard(t *testing.T) {
	for name, plan := range map[string]func(*laptop) (*client.Plan, error){
		"update": func(l *laptop) (*client.Plan, error) { return l.PlanUpdate(l.t.Context()) },
		"update within a range": func(l *laptop) (*client.Plan, error) {
			must(l.t, l.Pin(l.t.Context(), "lint", "^1"))
			return l.PlanUpdate(l.t.Context(), "lint")
		},
		"update without the marketplace": func(l *laptop) (*client.Plan, error) {
			must(l.t, l.RemoveMarketplace(l.t.Context(), "tools"))
			return l.PlanUpdate(l.t.Context())
		},
		"install":           func(l *laptop) (*client.Plan, error) { return l.PlanInstall(l.t.Context(), "lint", "") },
		"install a version": func(l *laptop) (*client.Plan, error) { return l.PlanInstall(l.t.Context(), "lint", "1.0.0") },
	} {
		t.Run(name, func(t *testing.T) {
			l, registry := withRegistry(t)
			lost := l.install("lint").Fingerprint()
			other := registry.Publish("lint", "1.0.0", lint("other"))
			waiting := l.planned(plan(l))
			equal(t, waiting.Fingerprint(), other)
			var card strings.Builder
			cardview.Plan(&display.Printer{To: &card}, waiting)
			equal(t, strings.Contains(card.String(), "Name reused") && strings.Contains(card.String(), "changed  script run.sh"), true)
			_, err := waiting.Approve(lost)
			wantError(t, err, client.ErrNotApproved)

			l.write("plugins/lint/run.sh", "edited")
			l.apply(l.PlanRestore(t.Context(), "lint"))
			equal(t, l.files("lint"), lint("one"))
			must(t, l.try(waiting))
			equal(t, l.files("lint"), lint("other"))
			_, err = l.Rollback(t.Context(), "lint")
			must(t, err)
			equal(t, l.files("lint"), lint("one"))
		})
	}
}

func TestAPinHearsThatItsVersionWasGivenAgainAndNothingOfThatReleasesYank(t *testing.T) {
	l, registry := withRegistry(t)
	l.apply(l.PlanInstall(t.Context(), "lint", "1.0.0"))
	equal(t, len(l.planned(l.PlanUpdate(t.Context())).Notes), 1)
	yanked, err := json.Marshal(wire.Release{Version: "1.0.0", Fingerprint: registry.Publish("lint", "1.0.0", lint("other")), State: wire.StateYanked})
	must(t, err)
	registry.Set("/api/v1/marketplaces/tools/plugins/lint/releases/1.0.0", yanked)
	plan := l.planned(l.PlanUpdate(t.Context()))
	equal(t, plan.Empty(), true)
	equal(t, len(plan.Notes), 2)
	equal(t, strings.Contains(plan.Notes[1].Message, "now has other files as 1.0.0"), true)
}

func TestALockFileTakesNoOtherFilesUnderItsVersion(t *testing.T) {
	author, registry := withRegistry(t)
	author.install("lint")
	file := filepath.Join(t.TempDir(), client.LockFileName)
	_, err := author.Lock(t.Context(), file)
	must(t, err)
	registry.Publish("lint", "1.0.0", lint("other"))
	equal(t, author.planned(author.PlanLockFile(t.Context(), file)).Empty(), true)

	fresh, later := newLaptop(t, client.Options{}), newLaptop(t, client.Options{})
	later.install(registry.URL + "/lint")
	for l, files := range map[*laptop]testfs.Files{fresh: {}, later: lint("other")} {
		_, err := l.PlanLockFile(t.Context(), file)
		wantError(t, err, signing.ErrOtherClaim)
		wantMessage(t, err, "may now name other files")
		equal(t, l.files("lint"), files)
	}
}
