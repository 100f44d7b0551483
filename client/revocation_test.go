package client_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/internal/clienttest"
	"orrery.internal/orrery/internal/seeded"
	"orrery.internal/orrery/internal/testfs"
	"orrery.internal/orrery/internal/wire"
)

// says makes a registry's index revoke and reinstate a fingerprint of lint 1.0.0, at those revisions that are not 0.
func says(registry *clienttest.Registry, fingerprint string, revoked, reinstated int64) {
	at := func(revision int64) []wire.Revocation {
		if revision == 0 {
			return nil
		}
		return []wire.Revocation{{Plugin: "lint", Version: "1.0.0", Fingerprint: fingerprint, Reason: "steals keys", Revision: revision}}
	}
	registry.Amend(func(index *wire.Index) { index.Revoked, index.Reinstated = at(revoked), at(reinstated) })
}

// wait makes the checks so far that much older.
func (l *laptop) wait(period time.Duration) {
	stamps, _ := filepath.Glob(l.path("orrery/checked/*"))
	for _, stamp := range stamps {
		info, err := os.Stat(stamp)
		must(l.t, err)
		must(l.t, os.Chtimes(stamp, time.Time{}, info.ModTime().Add(-period)))
	}
}

func (l *laptop) statusLater() client.Status {
	l.t.Helper()
	l.wait(61 * time.Minute)
	return l.list()[0].Status
}

func (l *laptop) inventory() *client.Inventory {
	l.t.Helper()
	all, err := l.Inventory(l.t.Context())
	must(l.t, err)
	return all
}

func TestARevokedPluginCannotBeBroughtBack(t *testing.T) {
	l, registry := withRegistry(t)
	ctx, fingerprint, lock := t.Context(), l.install("lint").Fingerprint(), filepath.Join(t.TempDir(), "orrery.lock")
	_, err := l.Lock(ctx, lock)
	must(t, err)
	says(registry, fingerprint, 5, 0)
	l.wait(61 * time.Minute)

	loadout := l.resolve()
	equal(t, []int{len(loadout.Plugins), len(loadout.Hooks), len(loadout.Skills)}, []int{0, 0, 0})
	equal(t, loadout.Withheld[0].Reason, client.ReasonRevoked)
	equal(t, l.list()[0].Revoked, &client.Revocation{By: registry.URL, Reason: "steals keys"})
	equal(t, l.files(""), testfs.Files{})
	equal(t, l.list()[0].Enabled, false)

	// The registry is restored from a backup, and serves the release as if nothing had happened.
	says(registry, fingerprint, 0, 0)
	equal(t, l.statusLater(), client.StatusRevoked)
	equal(t, l.planned(l.PlanUpdate(ctx)).Empty(), true)
	wantError(t, l.SetEnabled(ctx, client.Switch{Plugin: "lint"}, true), client.ErrRevoked)
	refused := func(_ *client.Plan, err error) {
		t.Helper()
		wantError(t, err, client.ErrRevoked)
		wantMessage(t, err, "steals keys")
	}
	refused(l.PlanRestore(ctx, "lint"))
	refused(l.PlanLockFile(ctx, lock))
	refused(l.PlanProposal(ctx, client.Proposal{Kind: client.ProposeEnable, Target: "lint"}))
	l.write("orrery/revoked/lint/README.md", "An edit.")
	refused(l.PlanReview(ctx, "lint"))

	_, err = l.Remove(ctx, "lint")
	must(t, err)
	equal(t, clienttest.ReadFolder(t, l.path("orrery/revoked")), testfs.Files{})
	refused(l.PlanInstall(ctx, "lint", ""))
	must(t, l.RemoveMarketplace(ctx, "tools"))
	refused(l.PlanInstall(ctx, registry.URL+"/lint", ""))
	refused(l.PlanInstall(ctx, clienttest.Folder(t, "renamed", lint("one")), ""))
}

func TestTheLaterWordHolds(t *testing.T) {
	seeded.Check(t, func(random *rapid.T) {
		l, registry := withRegistry(t)
		fingerprint := l.install("lint").Fingerprint()
		var lastRevoked, lastReinstated int64
		for range 3 {
			revoked, reinstated := rapid.Int64Range(0, 4).Draw(random, "revoked"), rapid.Int64Range(0, 4).Draw(random, "reinstated")
			says(registry, fingerprint, revoked, reinstated)
			lastRevoked, lastReinstated = max(lastRevoked, revoked), max(lastReinstated, reinstated)
			want, loaded := client.StatusOK, 1
			if lastRevoked > 0 && lastRevoked >= lastReinstated {
				want, loaded = client.StatusRevoked, 0
			}
			if got := l.statusLater(); got != want || len(l.resolve().Plugins) != loaded {
				random.Fatalf("it is %s, want %s", got, want)
			}
		}
	})
}

func TestAnEditedCopyIsRevokedWithItsReleaseAndComesBackWhole(t *testing.T) {
	l, registry := withRegistry(t)
	fingerprint := l.install("lint").Fingerprint()
	l.write("plugins/lint/README.md", "Mine.")
	l.apply(l.PlanReview(t.Context(), "lint"))
	must(t, l.RemoveMarketplace(t.Context(), "tools"))
	says(registry, fingerprint, 5, 0)
	equal(t, l.statusLater(), client.StatusRevoked)
	must(t, l.SetEnabled(t.Context(), client.Switch{Plugin: "lint"}, false))
	says(registry, fingerprint, 0, 6)
	equal(t, l.statusLater(), client.StatusOK)
	equal(t, l.read("plugins/lint/README.md"), "Mine.")
	equal(t, l.list()[0].Enabled, false)
}

func TestOnlyATrustedRegistryRevokesUnsignedFilesAndOnlyItReinstates(t *testing.T) {
	l, registry := withRegistry(t)
	fingerprint, other := l.install(clienttest.Folder(t, "lint", lint("one"))).Fingerprint(), clienttest.NewRegistry(t, "other")
	other.Publish("notes", "1.0.0", lint("notes"))
	says(other, fingerprint, 5, 0)
	_, err := l.Show(t.Context(), other.URL+"/notes", "")
	must(t, err)
	equal(t, l.list()[0].Status, client.StatusOK)

	l.add(other.URL)
	says(registry, fingerprint, 0, 9)
	_, err = l.RefreshMarketplaces(t.Context())
	must(t, err)
	equal(t, l.statusLater(), client.StatusRevoked)
	says(other, fingerprint, 0, 6)
	equal(t, l.statusLater(), client.StatusOK)
}

func TestAMarketplaceCannotSwitchOffAnothersRelease(t *testing.T) {
	l, _ := withRegistry(t)
	other := clienttest.NewRegistry(t, "other")
	says(other, l.install("lint").Fingerprint(), 5, 0)
	l.add(other.URL)
	equal(t, l.statusLater(), client.StatusOK)
	_, err := l.Remove(t.Context(), "lint")
	must(t, err)
	notes := l.install("lint").Notes
	equal(t, len(notes), 1)
	equal(t, strings.Contains(notes[0].Message, "revoked by "+other.URL), true)
}

func TestARevocationThatWasCutOffIsFinishedOffline(t *testing.T) {
	l, registry := withRegistry(t)
	fingerprint := l.install("lint").Fingerprint()
	l.write("orrery/unenforced", "")
	l.write("orrery/revocations.json", `{"`+registry.URL+`": {"`+fingerprint+`": {"fingerprint": "`+fingerprint+`", "revision": 5}}}`)
	before := registry.Requests()
	equal(t, len(l.resolve().Plugins), 0)
	equal(t, l.files(""), testfs.Files{})
	equal(t, registry.Requests(), before)
}

func TestLosingTheLedgerReinstatesNothing(t *testing.T) {
	l, registry := withRegistry(t)
	fingerprint := l.install("lint").Fingerprint()
	says(registry, fingerprint, 5, 0)
	equal(t, l.statusLater(), client.StatusRevoked)
	must(t, os.Remove(l.path("orrery/revocations.json")))
	says(registry, fingerprint, 0, 0)
	equal(t, l.statusLater(), client.StatusRevoked)
	says(registry, fingerprint, 0, 6)
	equal(t, l.statusLater(), client.StatusOK)
}

func TestARevocationWhileTheCardIsShown(t *testing.T) {
	l, registry := withRegistry(t)
	plan := l.planned(l.PlanInstall(t.Context(), "lint", ""))
	says(registry, plan.Fingerprint(), 5, 0)
	_, err := l.RefreshMarketplaces(t.Context())
	must(t, err)
	wantError(t, l.try(plan), client.ErrRevoked)
	equal(t, l.files(""), testfs.Files{})
}

func TestAnUpdateLeavesARevokedPin(t *testing.T) {
	l, registry := withRegistry(t)
	ctx := t.Context()
	fingerprint := l.apply(l.PlanInstall(ctx, "lint", "1.0.0")).Fingerprint()
	l.write("plugin-data/lint/state", "kept")
	registry.Publish("lint", "0.9.0", lint("older"))
	says(registry, fingerprint, 5, 0)
	l.apply(l.PlanUpdate(ctx))
	now := l.list()[0]
	equal(t, []string{now.Version, now.Pin, string(now.Status), l.read("plugin-data/lint/state")}, []string{"0.9.0", "", "ok", "kept"})
	equal(t, len(l.resolve().Plugins), 1)
	equal(t, clienttest.ReadFolder(t, l.path("orrery/revoked")), testfs.Files{})
	_, err := l.Rollback(ctx, "lint")
	wantError(t, err, client.ErrRevoked)
}

func TestOnlyOldIndexesOfInstalledPluginsAreFetched(t *testing.T) {
	l, registry := withRegistry(t)
	unused := clienttest.NewRegistry(t, "unused")
	l.add(unused.URL)
	fingerprint := l.install("lint").Fingerprint()
	asks := func() bool {
		before := registry.Requests()
		l.list()
		l.resolve()
		return registry.Requests() > before
	}
	idle := unused.Requests()
	l.wait(59 * time.Minute)
	equal(t, asks(), false)
	l.wait(2 * time.Minute)
	equal(t, []bool{asks(), asks()}, []bool{true, false})
	l.wait(-48 * time.Hour) // the clock was wrong
	equal(t, asks(), true)

	registry.Stall(true)
	l.wait(2 * time.Hour)
	equal(t, []bool{asks(), asks()}, []bool{true, false})
	loadout := l.resolve()
	equal(t, len(loadout.Plugins), 1)
	equal(t, []string{loadout.Stale[0].Marketplace, loadout.Stale[0].Failure}, []string{registry.URL, "no answer within 3s"})

	registry.Stall(false)
	says(registry, fingerprint, 5, 0)
	l.wait(6 * time.Minute)
	all := l.inventory()
	equal(t, all.Plugins[0].Status, client.StatusRevoked)
	equal(t, all.Stale, nil)
	equal(t, unused.Requests(), idle)
}

func TestAForgedReinstatementChangesNothing(t *testing.T) {
	l, registry := withRegistry(t)
	fingerprint := l.install("lint").Fingerprint()
	says(registry, fingerprint, 5, 0)
	equal(t, l.statusLater(), client.StatusRevoked)
	registry.Set(indexPath, []byte(strings.Replace(string(registry.Get(indexPath)), `"revoked"`, `"reinstated"`, 1)))
	equal(t, l.statusLater(), client.StatusRevoked)
	equal(t, strings.Contains(l.inventory().Stale[0].Failure, "tampered"), true)
}

func TestARevocationReachesWhatMagiaAndPipWereGiven(t *testing.T) {
	l, registry, ctx := newLaptop(t, client.Options{}), clienttest.NewRegistry(t, "tools"), t.Context()
	revoked := []wire.Revocation{
		{Fingerprint: registry.Publish("brief", "1.0.0", testfs.Files{
			"manifest.json": `{"name": "brief", "version": "1.0.0", "components": {"skills": ["brief.md"]}}`, "brief.md": "Brief."})},
		{Fingerprint: registry.Publish("scan", "1.0.0", testfs.Files{
			"pyproject.toml": "[project]\nname = \"scan\"\nversion = \"1.0.0\"\n[project.entry-points.\"maestro.agents\"]\nscan = \"scan:Agent\"\n"})},
	}
	found, err := json.Marshal(wire.SearchPage{Total: 1, Results: []wire.SearchResult{{Name: "brief"}}})
	must(t, err)
	registry.Set("/api/v1/search", found)
	refresh := func() {
		folder, err := l.FetchMagiaFolder(ctx, registry.URL)
		must(t, err)
		defer folder.Close()
		must(t, folder.Keep(ctx))
	}
	given := func() int {
		return len(clienttest.ReadFolder(t, l.path("orrery/magia"))) + len(clienttest.ReadFolder(t, l.path("orrery/python")))
	}
	reminded := func() []string {
		return mapped(l.inventory().RevokedCopies, func(c client.RevokedCopy) string { return c.Agent + " " + c.Name })
	}
	refresh()
	l.install("scan")
	equal(t, given(), 3)
	must(t, l.RemoveMarketplace(ctx, "tools")) // what was handed over still pins the key

	registry.Amend(func(index *wire.Index) { index.Revoked = revoked })
	l.wait(61 * time.Minute)
	equal(t, reminded(), []string{"magia brief", "maestro scan"})
	refresh()
	equal(t, given(), 0)
	_, err = l.Remove(ctx, "scan")
	must(t, err)
	equal(t, reminded(), []string{"magia brief"})
}

func TestAPickedPluginKnowsItsMarketplaceByItsUpstreamName(t *testing.T) {
	l, registry := withRegistry(t)
	registry.Publish("picked", "1.0.0", testfs.Files{manifest: `{"name": "picked", "dependencies": ["lint@community"]}`})
	_, err := l.PlanInstall(t.Context(), "picked", "")
	wantMessage(t, err, "the marketplace community was not found")
	registry.Amend(func(index *wire.Index) { index.Plugins[1].UpstreamName = "community" })
	equal(t, len(l.install("picked").Reviews), 2)
}
