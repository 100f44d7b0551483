package bench

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

// BenchmarkSurveyFiles follows one plugin, at the fewest files and at the most.
func BenchmarkSurveyFiles(b *testing.B) {
	g := newGrid("Files in a plugin")
	for _, count := range []int{3, 2000, 20_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			git, w := gittest.NewServer(b), newWriter()
			c, files := g.column(fmt.Sprint(count), startRegistry(b, git)), w.marketplace(1, 0)
			for i := range count - 3 {
				files[fmt.Sprintf("plugin-0/lib/%d/%d.js", i/100, i)] = w.prose(100)
			}
			repo, checkout := publish(git, "m.git", files), filepath.Join(b.TempDir(), "checkout")
			latest := func() string { return c.signedIndex("m").Plugins[0].Fingerprint }
			c.heavy("First mirror", func() { c.orrery("admin", "mirror", "m", repo.URL) })
			c.expectMirrored(repo)
			c.orrery("marketplace", "add", c.url+"/m/m")
			c.command(1, "show plugin-0", "run.sh")
			c.command(1, "install plugin-0 --approve", "1.0.0", latest())
			c.command(3, "list", "plugin-0")
			c.command(3, "resolve", "run.sh")
			c.heavy("The git view's first clone", func() { c.clone("m", "") })
			repo.Commit(gittest.Files{"plugin-0/.claude-plugin/plugin.json": `{"name": "plugin-0", "version": "2.0.0"}`})
			c.once("A sync of one file", func() { expect(b, "releases", c.sync("m").NewReleases, 1) })
			const plugin = "/api/v1/marketplaces/m/plugins/plugin-0"
			c.heavy("The first comparison", func() { c.body(plugin + "/compare?from=1.0.0&to=2.0.0") })
			c.request(plugin+"/compare?from=1.0.0&to=2.0.0", "plugin.json")
			c.request(plugin, "run.sh")
			c.request(plugin+"/releases/2.0.0/files", "run.sh")
			c.request("/m/m/plugin-0/2.0.0.tar.gz", "\x1f\x8b")
			c.command(1, "update plugin-0 --approve", "2.0.0", latest())
			c.command(1, "remove plugin-0", "plugin-0")
			run(b, nil, "git", "clone", "-q", repo.Dir, checkout)
			c.command(1, "check", "run.sh", filepath.Join(checkout, "plugin-0"))
			c.orrery("admin", "host", "tools")
			c.command(1, "publish --to tools", "2.0.0", filepath.Join(checkout, "plugin-0"))
		})
	}
}

// BenchmarkSurveyHistory builds the git view of 2,500 plugins from nothing, after more and more revisions.
func BenchmarkSurveyHistory(b *testing.B) {
	g, git := newGrid("Revisions of 2,500 plugins"), gittest.NewServer(b)
	r := startRegistry(b, git)
	r.mirrorLargest(git, newWriter())
	made := 1
	for _, revisions := range []int{1, 101, 501} {
		for ; made < revisions; made++ { // each takes one more plugin out of the listing
			subject := wire.Subject{Plugin: fmt.Sprint("plugin-", made*37%largestPublic), Version: "1.0.0"}
			must(r.api().Decide(b.Context(), "m", wire.NewDecision{Action: wire.Yank, Releases: []wire.Subject{subject}}))
		}
		c, views := g.column(fmt.Sprint(revisions), r), filepath.Join(r.dataDir, "cache", "views")
		check(os.RemoveAll(views))
		c.heavy("The first shallow clone, with an empty cache", func() { c.clone("m", "") })
		c.set("The cache", strings.Fields(run(b, nil, "du", "-sm", views))[0]+" MiB")
		laptop := gittest.NewRepo(b, b.TempDir())
		c.once("The first whole clone", func() { laptop.Git("fetch", "--quiet", r.gitURL("m", ""), "main:main") })
		expect(b, "commits", laptop.Git("rev-list", "--count", "main"), fmt.Sprint(revisions))
	}
}

// BenchmarkSurveySchedule has mirrors checked every 20 seconds, which is 15 times as often as by default.
func BenchmarkSurveySchedule(b *testing.B) {
	const interval = 20
	g, git := newGrid("Mirrors on the schedule"), gittest.NewServer(b)
	r, repo := startRegistry(b, git), publish(git, "m.git", newWriter().tiny(5))
	added := 0
	for _, mirrors := range []int{50, 500} {
		c := g.column(fmt.Sprint(mirrors), r)
		c.time("Adding one", mirrors-added, func(int) {
			sync := must(r.api().AddMirror(b.Context(), wire.NewMirror{Name: fmt.Sprint("m", added), Source: repo.URL, IntervalSeconds: 3600}))
			expect(b, "plugins", must(r.api().WaitForSync(b.Context(), sync, func(*wire.Sync) {})).Outcome.Plugins, 5)
			added++
		})
		c.request("/api/v1/marketplaces", "m49")
		c.once("The first search", func() { r.body("/api/v1/search?q=plugin") })
		c.request("/api/v1/search?q=plugin", fmt.Sprintf(`"total":%d`, 5*mirrors))
		c.once("Five seconds with nothing due", func() { time.Sleep(5 * time.Second) })
		setInterval := func(seconds int) {
			for i := range mirrors {
				must(r.api().EditMirror(b.Context(), fmt.Sprint("m", i), wire.MirrorEdit{IntervalSeconds: &seconds}))
			}
		}
		setInterval(interval)
		repo.Commit(bump(1, fmt.Sprint(mirrors, ".0.0")))
		c.heavy("Until all have a commit that was pushed", func() {
			for i := range mirrors {
				servertest.Eventually(b, "a scheduled sync", func() bool {
					return strings.Contains(r.body(wire.IndexPath(fmt.Sprint("m", i))), fmt.Sprint(mirrors, ".0.0"))
				})
			}
		})
		git.TakeRequests()
		before := r.wholeCPU()
		time.Sleep(interval * time.Second)
		checks := len(slices.DeleteFunc(git.TakeRequests(), func(request string) bool { return !strings.HasPrefix(request, http.MethodGet) }))
		c.set("Checks in one interval, and CPU for each", fmt.Sprintf("%d, %s", checks, spoken((r.wholeCPU()-before)/time.Duration(checks))))
		setInterval(3600)
	}
}
