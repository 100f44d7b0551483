package bench

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

func subject(b *testing.B, git *gittest.Server) *gittest.Repo {
	given := os.Getenv("ORRERY_BENCH_REPO")
	if given == "" {
		return publish(git, "subject.git", newWriter().crowded())
	}
	repo := git.Repo("subject.git")
	repo.Git("fetch", "--quiet", "--keep", "--update-shallow", given, "HEAD:refs/heads/main")
	b.Logf("mirroring %s", given)
	return repo
}

// contentWritten changes with any write to a row or a cached file that holds content.
func (r *registry) contentWritten() (state string) {
	check(r.database().QueryRow(r.b.Context(), `SELECT count(*) || ' ' || sum(xmin::text::bigint) FROM (SELECT xmin FROM tarball_chunks
		UNION ALL SELECT xmin FROM releases UNION ALL SELECT xmin FROM plugins UNION ALL SELECT xmin FROM revisions) written`).Scan(&state))
	return state + run(r.b, nil, "find", filepath.Join(r.dataDir, "cache"), "-type", "f", "-printf", "%p %s %T@\\n")
}

func (r *registry) sync(marketplace string) *wire.Outcome {
	return decoded[wire.Sync](r.orrery("admin", "sync", marketplace, "--json")).Outcome
}

func BenchmarkSync(b *testing.B) {
	git := gittest.NewServer(b)
	repo := subject(b, git)
	var r *registry
	var plugins []string
	var peaks []float64
	var clone string
	first := inTurns(5, func(int) time.Duration {
		r = startRegistry(b, git)
		took := timed(func() {
			r.orrery("admin", "mirror", "m", repo.URL)
			expect(b, "a search finds plugins", decoded[wire.SearchPage](r.body("/api/v1/search?q=skill")).Total > 0, true)
		})
		peaks, plugins = append(peaks, r.megabytes("VmHWM")), r.expectMirrored(repo)
		return took
	}, timing(func(int) {
		clone = filepath.Join(b.TempDir(), "clone")
		run(b, nil, append([]string{"bash", "-ec", `git clone -q --depth 1 --bare "$0" "$1"; cd "$1"; shift
			for p; do git archive "HEAD:${p#.}" | gzip | sha256sum; done`, repo.URL, clone}, plugins...)...)
	}))
	compare(fmt.Sprintf("First mirror of %d plugins, until searchable", len(plugins)), first[0], "`git clone` and `git archive`", first[1], atMost(0.5))
	report("First mirror, peak memory", "", median(peaks), atMost(150).in(" MB"))
	if os.Getenv("ORRERY_BENCH_REPO") == "" {
		expect(b, "plugins", len(plugins), crowdedPlugins)
	}

	before, tip := r.contentWritten(), repo.Git("rev-parse", "main")
	idle := inTurns(41, timing(func(int) { expect(b, "the commit", r.sync("m").Commit, tip) }),
		timing(func(int) { expectIn(b, run(b, nil, "git", "ls-remote", repo.URL), tip) }))
	expect(b, "the content after syncs with nothing new", r.contentWritten(), before)
	compare("Sync with nothing new, which writes no content", idle[0], "`git ls-remote`", idle[1], atMost(1))

	var times []time.Duration
	var ours, theirs []int64
	for round := range 9 {
		repo.Commit(gittest.Files{filepath.Join(plugins[round*7%len(plugins)], "CHANGES.md"): fmt.Sprint("change ", round)})
		git.Sent.Store(0)
		times = append(times, timed(func() { expect(b, "a release was made", r.sync("m").NewReleases > 0, true) }))
		ours = append(ours, git.Sent.Swap(0))
		run(b, nil, "git", "-C", clone, "fetch", "-q", "origin", "main:main")
		theirs = append(theirs, git.Sent.Load())
	}
	compare("Sync of a one-plugin commit", median(times), "our first mirror", first[0], atMost(0.25))
	compareAmounts("Sync of a one-plugin commit, fetched", " bytes", float64(median(ours)), "`git fetch`", float64(median(theirs)), atMost(1.5))
	r.expectMirrored(repo)
}

func BenchmarkExternalSources(b *testing.B) {
	const count, distance = 200, 50 * time.Millisecond
	home, far, w := gittest.NewServer(b), gittest.NewServer(b), newWriter()
	var entries, urls []string
	for i := range count {
		repo := publish(far, fmt.Sprintf("github.com/acme/%d.git", i), w.marketplace(1, 3))
		urls = append(urls, repo.URL)
		entries = append(entries, fmt.Sprintf(`{"name": "p%d", "source": {"source": "github", "repo": "acme/%[1]d", "path": "plugin-0", "sha": %q}}`, i, repo.Git("rev-parse", "main")))
	}
	far.Intercept(func(http.ResponseWriter, *http.Request) bool {
		time.Sleep(distance)
		return false
	})
	repo, r := publish(home, "home.git", gittest.Files{servertest.MarketplaceFile: servertest.Listing(entries...)}), startRegistry(b, far)
	ours := timed(func() { r.orrery("admin", "mirror", "m", repo.URL) })
	listed := r.signedIndex("m").Plugins
	expect(b, "plugins", len(listed), count)
	for _, entry := range listed {
		r.signedTarball("m", entry)
	}
	far.TakeRequests()
	repo.Commit(gittest.Files{"README.md": ""})
	r.orrery("admin", "sync", "m")
	again := len(far.TakeRequests())
	theirs := timed(func() {
		for _, url := range urls {
			run(b, nil, "git", "clone", "-q", "--depth=1", "--bare", url, b.TempDir())
		}
	})
	compare("200 external sources, 50 ms away", ours, "`git clone` one by one", theirs, atLeast(8))
	report("200 external sources, requests for unchanged pins", "", float64(again), atMost(0))
}
