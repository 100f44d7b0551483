package server_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/pgtest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

// pair starts two replicas with a mirror m. The second reaches the database through a proxy.
func pair(t *testing.T) (first, second *servertest.Registry, link *pgtest.Proxy, repo *gittest.Repo) {
	first, repo = servertest.Start(t, server.Config{}), gittest.NewRepo(t, t.TempDir())
	repo.Commit(servertest.Marketplace("lint"))
	first.Mirror("m", repo.Dir)
	link = pgtest.NewProxy(t, first.Config.DatabaseURL)
	second = servertest.Start(t, server.Config{DatabaseURL: link.URL, SecretFile: filepath.Join(first.Config.DataDir, "secret.json")})
	return first, second, link, repo
}

func awaitStatus(t *testing.T, r *servertest.Registry, path string, status int) {
	t.Helper()
	servertest.Eventually(t, fmt.Sprint(status, " from ", path), func() bool { return r.Get(path).Status == status })
}

func TestAChangeShowsOnAnotherReplicaWithoutItsNotification(t *testing.T) {
	t.Parallel()
	first, second, link, repo := pair(t)
	anyone := func() int { return second.Do(http.MethodGet, wire.IndexPath("m"), "").Status }
	if anyone() != http.StatusUnauthorized {
		t.Fatal("the mirror is not private")
	}
	first.Must(pgtest.Connect(t, first.Config.DatabaseURL).Exec(t.Context(), `UPDATE marketplaces SET audience = 'public'; UPDATE registry SET changes = changes + 1`))
	servertest.Eventually(t, "a change that was not announced", func() bool { return anyone() == http.StatusOK })

	link.Refuse(true)
	repo.Commit(servertest.Plugin("lint", "2.0.0", ""))
	first.Sync("m")
	link.Refuse(false)
	servertest.Eventually(t, "a change made while it was cut off", func() bool { return strings.Contains(second.Get(wire.IndexPath("m")).Body, `"2.0.0"`) })
}

func TestAnOutageIs503AndEndsByItself(t *testing.T) {
	t.Parallel()
	_, second, link, _ := pair(t)
	paths := []string{"/readyz", wire.IndexPath("m"), wire.TarballPath("m", "lint", "1.0.0"), "/api/v1/search?q=lint", "/api/v1/audit", "/m/m.git/info/refs?service=git-upload-pack", "/m/m"}
	for _, begin := range []func() (end func()){
		func() func() { link.Refuse(true); return func() { link.Refuse(false) } },
		link.Stall,
	} {
		for _, path := range paths {
			awaitStatus(t, second, path, http.StatusOK)
		}
		end := begin()
		defer end()
		for _, path := range paths {
			servertest.Eventually(t, "503 from "+path, func() bool {
				answer := second.Get(path)
				if answer.Status != http.StatusOK && answer.Status != http.StatusServiceUnavailable {
					t.Fatalf("%s: %d %.200s", path, answer.Status, answer.Body)
				}
				return answer.Status == http.StatusServiceUnavailable
			})
		}
		if metrics := second.Get("/metrics").Body; second.Get("/healthz").Status != http.StatusOK || !strings.Contains(metrics, "\norrery_db_up 0") {
			t.Errorf("it is not healthy, or does not say that the database is down")
		}
		end()
	}
	awaitStatus(t, second, "/readyz", http.StatusOK)
	second.Sync("m")
}

func TestASyncIsTakenFromAReplicaThatHasFallenSilent(t *testing.T) {
	t.Parallel()
	registry, _, _, repo := pair(t)
	// This stands for a frozen replica: it holds the lock, and last said so a minute ago.
	frozen := pgtest.Connect(t, registry.Config.DatabaseURL)
	registry.Must(frozen.Exec(t.Context(), `SELECT pg_advisory_lock(x'4f520002'::int, id::int) FROM marketplaces`))
	repo.Commit(servertest.Plugin("lint", "2.0.0", ""))
	registry.Must(frozen.Exec(t.Context(), `INSERT INTO syncs (marketplace_id, marketplace, state, starts, updated_at) SELECT id, name, 'running', 1, now() - interval '1 minute' FROM marketplaces`))
	servertest.Eventually(t, "another replica to run the sync", func() bool { return registry.Listed("m") == "lint=2.0.0" })
	if frozen.Ping(t.Context()) == nil {
		t.Error("the silent replica can still write")
	}
}

func TestMetricsAndRequestIDs(t *testing.T) {
	t.Parallel()
	registry, _, _, repo := pair(t)
	registry.Must(registry.Admin.EditPolicy(t.Context(), "m", wire.PolicyEdit{Review: new(wire.ReviewAll)}))
	for _, version := range []string{"2.0.0", "3.0.0"} {
		repo.Commit(servertest.Plugin("lint", version, ""))
		registry.Sync("m")
	}
	repo.Commit(gittest.Files{servertest.MarketplaceFile: "{"})
	registry.Finish(registry.Admin.StartSync(t.Context(), "m"))
	metrics := registry.Get("/metrics").Body
	for _, want := range []string{
		"orrery_held_releases 1\n", `orrery_mirror_failures{marketplace_id="1"} 1`, `orrery_mirror_age_seconds{marketplace_id="1"}`, "orrery_db_up 1\n",
		`orrery_jobs{queue="notices",state="available"} 0`, `orrery_cache_limit_bytes{cache="disk"}`, `orrery_db_connections{state="max"} 20`,
	} {
		if !strings.Contains(metrics, want) {
			t.Errorf("the metrics lack %q", want)
		}
	}
	idFor := func(given string) string {
		return registry.Get("/healthz", "X-Request-Id", given).Header.Get("X-Request-Id")
	}
	if made := idFor(`a "b"`); idFor("from-the-proxy") != "from-the-proxy" || made == "" || strings.Contains(made, " ") || made == idFor(`a "b"`) {
		t.Errorf("the id made is %q", made)
	}
}

func TestASyncThatLosesItsConnectionIsTakenOverAndNotFailed(t *testing.T) {
	t.Parallel()
	registry, upstream := servertest.Start(t, server.Config{}), gittest.NewServer(t)
	repo, db := upstream.Repo("plugins.git"), pgtest.Connect(t, registry.Config.DatabaseURL)
	repo.Commit(servertest.Marketplace("lint"))
	cut := sync.OnceFunc(func() {
		ended, err := db.Exec(t.Context(), `
			SELECT pg_terminate_backend(pid) FROM pg_locks l JOIN pg_database d ON d.oid = l.database
			WHERE locktype = 'advisory' AND classid = x'4f520002'::int AND datname = current_database()`)
		if ended.RowsAffected() != 1 {
			t.Errorf("the lock's connection was not ended: %v", err)
		}
	})
	upstream.Intercept(func(http.ResponseWriter, *http.Request) bool {
		cut()
		return false
	})
	if registry.Mirror("m", repo.URL); registry.Listed("m") != "lint=1.0.0" {
		t.Errorf("it lists %q", registry.Listed("m"))
	}
}
