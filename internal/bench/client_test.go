package bench

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"orrery.internal/orrery/internal/gittest"
)

type listedPlugin struct{ Name, Version, Status string }

func BenchmarkClient(b *testing.B) {
	const rounds, many = 7, 100
	git, clone, home := gittest.NewServer(b), filepath.Join(b.TempDir(), "clone"), b.TempDir()
	r, repo := startRegistry(b, git), publish(git, "m.git", newWriter().marketplace(many+rounds, 5))
	r.orrery("admin", "mirror", "upstream", repo.URL)
	r.orrery("marketplace", "add", r.url+"/m/upstream")
	// Claude Code runs with no network at all, and so reads a clone where orrery downloads and verifies.
	claude := func(args ...string) string {
		return run(b, []string{"HOME=" + home}, append([]string{"unshare", "--net", "--map-root-user", "claude", "plugin"}, args...)...)
	}
	run(b, nil, "git", "clone", "-q", repo.URL, clone)
	claude("marketplace", "add", clone)

	name := func(i int) string { return fmt.Sprint("plugin-", i) }
	approving := func(verb string, i int) time.Duration {
		latest := must(r.api().Plugin(b.Context(), "upstream", name(i))).Latest
		took := timed(func() { r.orrery(verb, name(i), "--approve", latest.Fingerprint) })
		listed := decoded[struct{ Plugins []listedPlugin }](r.orrery("list", "--json")).Plugins
		expect(b, name(i)+" is installed and whole", slices.Contains(listed, listedPlugin{name(i), latest.Version, "ok"}), true)
		return took
	}
	installed, version := 0, 1
	for _, count := range []int{1, many} {
		for ; installed < count; installed++ {
			approving("install", installed)
			claude("install", name(installed)+"@upstream")
		}
		times := inTurns(rounds, timing(func(int) { expectIn(b, r.orrery("list"), name(count-1)) }), timing(func(int) { expectIn(b, claude("list"), name(count-1)) }),
			func(round int) time.Duration {
				defer r.orrery("remove", name(many+round))
				return approving("install", many+round)
			}, func(round int) time.Duration {
				defer claude("uninstall", name(many+round)+"@upstream")
				return timed(func() { claude("install", name(many+round)+"@upstream") })
			}, func(int) time.Duration {
				version++
				repo.Commit(gittest.Files{"plugin-0/.claude-plugin/plugin.json": fmt.Sprintf(`{"name": "plugin-0", "version": "%d.0.0"}`, version)})
				r.orrery("admin", "sync", "upstream")
				run(b, nil, "git", "-C", clone, "pull", "-q")
				return approving("update", 0)
			}, timing(func(int) { expectIn(b, claude("update", "plugin-0@upstream"), fmt.Sprint("to ", version, ".0.0")) }))
		for i, verb := range []string{"list", "install", "update"} {
			compare(fmt.Sprintf("`orrery %s`, %d installed", verb, count), times[2*i], "`claude plugin`", times[2*i+1], atLeast(5))
		}
	}
}
