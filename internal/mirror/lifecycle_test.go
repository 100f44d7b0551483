package mirror_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/pgtest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

func (w *world) query(sql string) (answer string) {
	w.t.Helper()
	if err := pgtest.Connect(w.t, w.Config.DatabaseURL).QueryRow(w.t.Context(), sql).Scan(&answer); err != nil {
		w.t.Fatal(err)
	}
	return answer
}

func TestASourceThatCannotBeMirroredAddsNothing(t *testing.T) {
	w := newWorld(t, server.Config{Limit: []string{"marketplace-entries=2"}}, gittest.Files{"README.md": "no marketplace"})
	w.repo.CommitOn("broken", gittest.Files{listing: "{\n  \"plugins\": [,]\n}"})
	w.repo.CommitOn("large", servertest.Marketplace("a", "b", "c"))
	closed := httptest.NewServer(nil)
	closed.Close()
	for want, mirror := range map[string]wire.NewMirror{
		"connection refused":     {Source: closed.URL + "/a.git"},
		"no marketplace file":    {Source: w.repo.URL},
		listing + ":2:15":        {Source: w.repo.URL, Ref: "broken"},
		"marketplace-entries":    {Source: w.repo.URL, Ref: "large"},
		"no branch or tag":       {Source: w.repo.URL, Ref: "nope"},
		"cannot open the folder": {Source: filepath.Join(t.TempDir(), "nope")},
	} {
		mirror.Name = "m"
		w.wantFailure(want)(w.Admin.AddMirror(t.Context(), mirror))
	}
	if rows := w.query(`SELECT ((SELECT count(*) FROM marketplaces) + (SELECT count(*) FROM release_names))::text`); rows != "0" {
		t.Fatalf("%s rows were left", rows)
	}
}

func TestACredentialIsStoredEncryptedAndStaysWithItsSource(t *testing.T) {
	w := newWorld(t, server.Config{}, servertest.Marketplace("lint"))
	w.git.Intercept(gittest.RequirePassword("hunter2"))
	w.wantFailure("refused the credential")(w.Admin.AddMirror(t.Context(), wire.NewMirror{Name: "m", Source: w.repo.URL, Credential: &wire.Credential{Password: "wrong"}}))
	w.Mirror("m", strings.Replace(w.repo.URL, "://", "://ci:hunter2@", 1))
	w.push(servertest.Plugin("lint", "2.0.0", ""))
	w.wantListed("lint=2.0.0")
	seen := w.query(`SELECT encode(credential, 'escape') || source || (SELECT string_agg(provenance::text, '') FROM releases) FROM mirrors`) +
		w.Get("/api/v1/marketplaces/m").Body
	if strings.Contains(seen, "hunter2") || !w.marketplace().Mirror.HasCredential {
		t.Fatalf("the password can be read, or is gone: %s", seen)
	}

	other := w.git.Repo("other.git")
	other.Commit(servertest.Marketplace("other"))
	edit := func(edit wire.MirrorEdit) (*wire.Sync, error) {
		result, err := w.Admin.EditMirror(t.Context(), "m", edit)
		if err != nil {
			return nil, err
		}
		return result.Sync, nil
	}
	w.wantFailure("needs a credential")(edit(wire.MirrorEdit{Source: &other.URL, Audience: new(wire.AudiencePublic)}))
	w.wantFailure("needs a credential")(edit(wire.MirrorEdit{Credential: &wire.Credential{}}))
	if m := w.marketplace(); m.Mirror.Source != w.repo.URL || !m.Mirror.HasCredential || m.Audience != wire.AudienceMembers || len(m.Problems) > 0 {
		t.Fatalf("a failed edit changed something: %+v %+v", m, m.Mirror)
	}
	w.Succeed(edit(wire.MirrorEdit{Source: &other.URL, Credential: &wire.Credential{Password: "hunter2"}, Audience: new(wire.AudiencePublic)}))
	w.Sync("m")
	if w.wantListed("other=1.0.0"); w.marketplace().Audience != wire.AudiencePublic {
		t.Fatal("half of the edit was lost")
	}
}

func TestWhileUpstreamIsDownTheCatalogStaysAndRetriesBackOff(t *testing.T) {
	w := mirrored(t, servertest.Marketplace("lint"))
	wantWait := func(minutes float64) {
		t.Helper()
		// Both times are the database's, from one transaction, so the machine's speed plays no part.
		wait, err := time.ParseDuration(w.query(`SELECT extract(epoch FROM next_sync_at - (SELECT max(updated_at) FROM syncs))::int || 's' FROM mirrors`))
		if err != nil || wait.Minutes() < 0.89*minutes || wait.Minutes() > 1.11*minutes {
			t.Fatalf("the next sync is in %v, want about %v minutes; %v", wait, minutes, err)
		}
	}
	wantWait(5)
	w.git.Intercept(gittest.Status(http.StatusTooManyRequests))
	for _, minutes := range []float64{10, 20, 40, 60, 60} {
		w.wantFailure("429")(w.Admin.StartSync(t.Context(), "m"))
		wantWait(minutes)
	}
	w.wantListed("lint=1.0.0")
	w.wantProblems(": the last sync failed")
	w.git.Intercept(nil)

	w.repo.Commit(gittest.Files{listing: "{"})
	w.wantFailure(listing + ":1:")(w.Admin.StartSync(t.Context(), "m"))
	w.wantListed("lint=1.0.0")
	w.push(servertest.Marketplace("lint"))
	w.wantProblems()
	wantWait(5)
}

func TestASyncWithNothingNewWritesNoContent(t *testing.T) {
	files := servertest.Marketplace("a", "b")
	files[listing], files["lost"] = servertest.Listing("a", "b", "lost"), gittest.Submodule(strings.Repeat("1", 40))
	w := mirrored(t, files)
	if w.query(`SELECT settled_key FROM mirrors`) == "" {
		t.Error("a fault that only a commit can mend has every sync read the repository again")
	}
	const rows = `SELECT string_agg(xmin::text, ' ') FROM (SELECT xmin FROM marketplaces UNION ALL SELECT xmin FROM plugins
		UNION ALL SELECT xmin FROM releases UNION ALL SELECT xmin FROM tarball_chunks UNION ALL SELECT xmin FROM words) AS content`
	before := w.query(rows)
	w.git.TakeRequests()
	if outcome := w.Sync("m"); outcome.Plugins != 2 || len(w.git.TakeRequests()) != 1 {
		t.Fatalf("it took more than one request, or: %+v", outcome)
	}
	if w.push(gittest.Files{"README.md": ""}); w.query(rows) != before {
		t.Fatal("rows were written")
	}
}

func TestTheScheduleSyncsUnlessPaused(t *testing.T) {
	w := newWorld(t, server.Config{}, servertest.Marketplace("lint"))
	for _, name := range []string{"m", "clock"} {
		w.Succeed(w.Admin.AddMirror(t.Context(), wire.NewMirror{Name: name, Source: w.repo.URL, IntervalSeconds: 1}))
	}
	pause := func(paused bool) {
		if _, err := w.Admin.EditMirror(t.Context(), "m", wire.MirrorEdit{Paused: &paused}); err != nil {
			t.Fatal(err)
		}
	}
	pause(true)
	w.Sync("m") // so that none is under way
	for _, version := range []string{"2.0.0", "3.0.0"} {
		w.repo.Commit(servertest.Plugin("lint", version, ""))
		servertest.Eventually(t, "the schedule", func() bool { return w.Listed("clock") == "lint="+version })
	}
	w.wantListed("lint=1.0.0")
	pause(false)
	servertest.Eventually(t, "the resumed mirror", func() bool { return w.Listed("m") == "lint=3.0.0" })
}

// holdFetch makes the next fetch wait until release is called, and returns once a sync is waiting there.
func (w *world) holdFetch(start func()) (release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	w.git.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			w.git.Intercept(nil)
			close(arrived)
			<-released
		}
		return false
	})
	release = sync.OnceFunc(func() { close(released) })
	w.t.Cleanup(release)
	start()
	<-arrived
	return release
}

func TestARequestDuringASyncIsNotLost(t *testing.T) {
	w := mirrored(t, servertest.Marketplace("lint"))
	w.repo.Commit(servertest.Plugin("lint", "2.0.0", ""))
	release := w.holdFetch(func() { _, _ = w.Admin.StartSync(t.Context(), "m") })
	w.repo.Commit(servertest.Plugin("lint", "3.0.0", ""))
	first, err := w.Admin.StartSync(t.Context(), "m")
	if second, secondErr := w.Admin.StartSync(t.Context(), "m"); errors.Join(err, secondErr) != nil || second.ID != first.ID {
		t.Fatalf("waiting requests do not share a sync: %v, %v", err, secondErr)
	}
	release()
	w.Succeed(first, nil)
	w.wantListed("lint=3.0.0")
}

func TestRemovingAMirrorDuringItsSync(t *testing.T) {
	w := mirrored(t, servertest.Marketplace("lint"))
	w.repo.Commit(servertest.Plugin("lint", "2.0.0", ""))
	var running *wire.Sync
	release := w.holdFetch(func() { running, _ = w.Admin.StartSync(t.Context(), "m") })
	if err := w.Admin.RemoveMarketplace(t.Context(), "m"); err != nil {
		t.Fatal(err)
	}
	release()
	w.wantFailure("was removed")(running, nil)
	if status, rows := w.Get(wire.TarballPath("m", "lint", "1.0.0")).Status, w.query(`SELECT count(*)::text FROM tarball_chunks`); status != http.StatusNotFound || rows != "0" {
		t.Fatalf("status %d, %s chunks", status, rows)
	}
}

func TestASyncThatAStopCutOffIsTakenUp(t *testing.T) {
	w := newWorld(t, server.Config{}, servertest.Marketplace("lint"))
	var running *wire.Sync
	w.holdFetch(func() { running, _ = w.Admin.AddMirror(t.Context(), wire.NewMirror{Name: "m", Source: w.repo.URL}) })
	w.Stop()
	w.Registry = servertest.Start(t, w.Config)
	w.Succeed(running, nil)
	w.wantListed("lint=1.0.0")
}

func TestTheCacheIsOnlyACache(t *testing.T) {
	w := mirrored(t, servertest.Marketplace("a", "b"))
	w.Stop()
	packs, _ := filepath.Glob(filepath.Join(w.Config.DataDir, "cache", "sources", "*", "*", "packs"))
	if len(packs) != 1 {
		t.Fatalf("found %v", packs)
	}
	content, _ := os.ReadFile(packs[0])
	clear(content)
	if err := os.WriteFile(packs[0], content, 0o600); err != nil {
		t.Fatal(err)
	}
	w.Registry = servertest.Start(t, w.Config)
	w.push(servertest.Plugin("a", "2.0.0", ""))
	w.wantListed("a=2.0.0 b=1.0.0")
	w.wantProblems()
}

func TestCardsOfAnEarlierReaderAreMadeAgain(t *testing.T) {
	w := mirrored(t, servertest.Marketplace("lint"))
	before := w.Index("m")
	w.Stop()
	w.query(`UPDATE releases SET reader_version = 0, card = '{}', kinds = '{}' RETURNING version`)
	w.Registry = servertest.Start(t, w.Config)
	servertest.Eventually(t, "the new card", func() bool { return len(w.plugin("lint").Latest.Card.Hooks) == 1 })
	if after := w.Index("m"); after.Revision != before.Revision || after.Plugins[0].Tarball.SHA256 != before.Plugins[0].Tarball.SHA256 {
		t.Fatal("a release changed")
	}
}

func TestASyncThatKeepsBeingCutOffIsGivenUp(t *testing.T) {
	w := mirrored(t, servertest.Marketplace("lint"))
	w.repo.Commit(servertest.Plugin("lint", "2.0.0", ""))
	w.query(`INSERT INTO syncs (marketplace_id, marketplace, state, starts, updated_at) SELECT id, name, 'running', 3, now() - interval '1 h' FROM marketplaces RETURNING state`)
	servertest.Eventually(t, "the sync to fail", func() bool { return len(w.marketplace().Problems) > 0 })
	w.wantProblems(": stopped during this sync 3 times")
	w.wantListed("lint=1.0.0")
}

func TestTarballsThatAnInterruptedSyncLeftAreUsedOrDeleted(t *testing.T) {
	w := mirrored(t, servertest.Marketplace("lint"))
	w.repo.Commit(gittest.Files{"lint/run.sh": gittest.Executable("next")})
	w.Mirror("ahead", w.repo.URL)
	const ofM = `(SELECT id FROM marketplaces WHERE name = 'm')`
	w.Must(pgtest.Connect(t, w.Config.DatabaseURL).Exec(t.Context(), `
		INSERT INTO tarball_chunks SELECT `+ofM+`, sha256, position, content FROM tarball_chunks WHERE marketplace_id <> `+ofM+`
		UNION ALL SELECT `+ofM+`, 'of no release', 0, ''`))
	w.Sync("m")
	w.wantScript("lint", "1.0.0+r2", "next")
	servertest.Eventually(t, "the unused one to go", func() bool {
		return w.query(`SELECT count(*)::text FROM tarball_chunks WHERE marketplace_id = `+ofM) == "2"
	})
}
