package retention_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

type world struct {
	*servertest.Registry
	t    *testing.T
	repo *gittest.Repo
}

func (w *world) push(files gittest.Files) {
	w.repo.Commit(files)
	w.Sync("m")
}

func (w *world) versions(marketplace, plugin string) string {
	p, err := w.Admin.Plugin(w.t.Context(), marketplace, plugin)
	w.Must(nil, err)
	var versions []string
	for _, r := range p.Releases {
		versions = append(versions, r.Version)
	}
	slices.Sort(versions)
	return strings.Join(versions, " ")
}

// restart has the server sweep, which it does as it starts, and waits for the log to have this many sweeps.
func (w *world) restart(retain time.Duration, sweeps int) {
	w.Stop()
	w.Config.Retain = retain
	time.Sleep(2 * retain)
	w.Must(nil, os.RemoveAll(filepath.Join(w.Config.DataDir, "cache")))
	w.Registry = servertest.Start(w.t, w.Config)
	servertest.Eventually(w.t, "the sweep", func() bool {
		log, err := w.Admin.Audit(w.t.Context(), wire.AuditQuery{Actor: "the operator", Marketplace: "m"})
		return err == nil && len(log.Events) == sweeps
	})
}

// fetch fast-forwards a copy of a view, and returns its tip.
func (w *world) fetch(into *gittest.Repo, plugin string) string {
	address := strings.Replace(w.URL, "//", "//x:"+servertest.AdminToken+"@", 1) + wire.GitPath("m", plugin)
	into.Git("fetch", "--quiet", "--no-tags", "--update-shallow", address, "main:main")
	into.Git("fsck", "--connectivity-only")
	return into.Git("rev-parse", "main")
}

func TestOnlyWhatIsOfNoUseGoesAndHistoryKeepsItsIDs(t *testing.T) {
	w := &world{servertest.Start(t, server.Config{}), t, gittest.NewRepo(t, t.TempDir())}
	w.repo.Commit(servertest.Marketplace("lint", "gone", "still"))
	w.Mirror("m", w.repo.Dir)
	w.Host("h")
	w.Must(w.Admin.Pick(t.Context(), "h", wire.NewPick{From: "m", Plugin: "lint", Versions: "1.0.0"}))
	for n := 1; n <= 6; n++ {
		version := fmt.Sprintf("1.%d.0", n)
		w.repo.Commit(servertest.Plugin("gone", version, version))
		w.push(servertest.Plugin("lint", version, version))
		w.Must(w.Admin.Publish(t.Context(), "h", wire.Upload{}, w.Archive("zip", servertest.Plugin("own", version, version))))
	}
	w.push(gittest.Files{servertest.MarketplaceFile: servertest.Listing("lint", "still")})
	w.Must(w.Admin.Decide(t.Context(), "m", wire.NewDecision{Action: wire.Yank, Releases: []wire.Subject{{Plugin: "lint", Version: "1.2.0"}}}))
	laptops, tips := map[string]*gittest.Repo{}, map[string]string{}
	for _, plugin := range []string{"", "lint", "gone", "still"} {
		laptops[plugin] = gittest.NewRepo(t, t.TempDir())
		tips[plugin] = w.fetch(laptops[plugin], plugin)
	}
	sameTips := func() {
		t.Helper()
		for plugin, tip := range tips {
			if fresh := w.fetch(gittest.NewRepo(t, t.TempDir()), plugin); fresh != tip {
				t.Errorf("%q is at %s, not %s", plugin, fresh, tip)
			}
		}
	}
	index := w.Listed("m")

	w.restart(50*time.Millisecond, 1)
	for plugin, want := range map[string]string{"lint": "1.0.0 1.2.0 1.4.0 1.5.0 1.6.0", "gone": "1.4.0 1.5.0 1.6.0", "still": "1.0.0"} {
		if got := w.versions("m", plugin); got != want {
			t.Errorf("%s has %s, not %s", plugin, got, want)
		}
	}
	if got := w.versions("h", "own"); strings.Count(got, " ") != 5 || w.Listed("m") != index {
		t.Errorf("published releases: %s; listed: %s", got, w.Listed("m"))
	}
	if status := w.Get(wire.TarballPath("m", "lint", "1.1.0")).Status; status != http.StatusNotFound {
		t.Errorf("a deleted release answers %d", status)
	}
	sameTips()

	// A deleted version's name still means its own content, which may return.
	w.push(servertest.Plugin("lint", "1.1.0", "other"))
	w.push(servertest.Plugin("lint", "1.3.0", "1.3.0"))
	if got := w.versions("m", "lint"); got != "1.0.0 1.1.0+r2 1.2.0 1.3.0 1.4.0 1.5.0 1.6.0" || w.Download("m", "lint", "1.3.0")["run.sh"] != gittest.Executable("1.3.0") {
		t.Errorf("after two more: %s", got)
	}
	for plugin, laptop := range laptops {
		tips[plugin] = w.fetch(laptop, plugin)
	}
	w.restart(50*time.Millisecond, 2)
	sameTips()
}

func TestWhatWasOfUseWithinThePeriodStays(t *testing.T) {
	w := &world{servertest.Start(t, server.Config{}), t, gittest.NewRepo(t, t.TempDir())}
	w.repo.Commit(servertest.Marketplace("lint"))
	w.Mirror("m", w.repo.Dir)
	for n := 1; n <= 5; n++ {
		w.push(servertest.Plugin("lint", fmt.Sprintf("1.%d.0", n), ""))
	}
	db, err := pgx.Connect(t.Context(), w.Config.DatabaseURL)
	w.Must(nil, err)
	defer db.Close(t.Context())
	w.Must(db.Exec(t.Context(), `
		UPDATE revisions SET revision = revision - 7200e6; UPDATE revision_entries SET revision = revision - 7200e6;
		UPDATE releases SET created_at = created_at - interval '2 hours'`))
	w.Download("m", "lint", "1.1.0")
	for n := 6; n <= 9; n++ {
		w.push(servertest.Plugin("lint", fmt.Sprintf("1.%d.0", n), ""))
	}
	w.Stop()
	w.Config.Retain = time.Hour
	w.Registry = servertest.Start(t, w.Config)
	servertest.Eventually(t, "the sweep", func() bool { return !strings.Contains(w.versions("m", "lint"), "1.0.0") })
	if got := w.versions("m", "lint"); got != "1.1.0 1.5.0 1.6.0 1.7.0 1.8.0 1.9.0" {
		t.Errorf("it has %s", got)
	}
}

func TestAReleaseInThePythonIndexStays(t *testing.T) {
	w := &world{servertest.Start(t, server.Config{}), t, gittest.NewRepo(t, t.TempDir())}
	w.repo.Commit(servertest.Marketplace("lint", "snake"))
	w.repo.Commit(gittest.Files{"snake/pyproject.toml": "[project]\nname = 'snake'\n[project.entry-points.'maestro.agents']\nsnake = 'snake:Snake'\n"})
	w.Mirror("m", w.repo.Dir)
	for n := 1; n <= 3; n++ {
		w.repo.Commit(servertest.Plugin("lint", fmt.Sprintf("1.%d.0", n), ""))
		w.push(servertest.Plugin("snake", fmt.Sprintf("1.%d.0", n), ""))
	}
	w.restart(50*time.Millisecond, 1)
	if lint, snake := w.versions("m", "lint"), w.versions("m", "snake"); lint != "1.1.0 1.2.0 1.3.0" || snake != "1.0.0 "+lint {
		t.Errorf("lint has %s, and snake %s", lint, snake)
	}
}
