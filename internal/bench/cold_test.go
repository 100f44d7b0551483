package bench

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

// BenchmarkCold times the first requests after a start and after a change.
func BenchmarkCold(b *testing.B) {
	b.Run("2500", func(b *testing.B) { firstRequests(b, "2,500", 2_500) })
	b.Run("25000", func(b *testing.B) { firstRequests(b, "25,000", 25_000) })
}

func firstRequests(b *testing.B, size string, plugins int) {
	const rounds, releases = 3, 10
	git, w := gittest.NewServer(b), newWriter()
	r := &registry{dataDir: b.TempDir(), home: b.TempDir()}
	r.restart(b)
	entries := make([]string, plugins)
	for i := range entries {
		entries[i] = w.entry(fmt.Sprint("plugin-", i), "./p", 30)
	}
	repo := publish(git, "m", gittest.Files{servertest.MarketplaceFile: servertest.Listing(entries...), "p/commands/go.md": "0"})
	r.orrery("admin", "mirror", "m", repo.URL)
	for release := 1; release < releases; release++ {
		repo.Commit(gittest.Files{"p/commands/go.md": fmt.Sprint(release)})
		r.orrery("admin", "sync", "m")
	}

	// Both check their answers, once the clock has stopped, against the first plugin's newest version.
	newest := fmt.Sprint("0.0.0+r", releases)
	index := func() time.Duration {
		took := timed(func() { r.get(wire.IndexPath("m"), "Accept-Encoding: gzip") })
		listed := r.signedIndex("m").Plugins
		expect(b, "plugins in the index", len(listed), plugins)
		expect(b, "the version in the index", listed[0].Version, newest)
		return took
	}
	search := func() time.Duration {
		var answer string
		took := timed(func() { answer = r.body("/api/v1/search?q=" + w.words[200] + "+0") })
		expect(b, "the search finds plugins", decoded[wire.SearchPage](answer).Total > 0, true)
		expect(b, "the version found", decoded[wire.SearchPage](r.body("/api/v1/search?q=plugin-0")).Results[0].Version, newest)
		return took
	}
	afterStart := func(first func() time.Duration) func(int) time.Duration {
		return func(int) time.Duration {
			r.restart(b)
			return first()
		}
	}
	afterSync := func(first func() time.Duration) func(int) time.Duration {
		return func(int) time.Duration {
			entries[0] = w.entry("plugin-0", "./own", 20)
			repo.Commit(gittest.Files{servertest.MarketplaceFile: servertest.Listing(entries...), "own/commands/go.md": w.prose(20)})
			r.orrery("admin", "sync", "m")
			newest = fmt.Sprint("0.0.0+r", must(strconv.Atoi(strings.TrimPrefix(newest, "0.0.0+r")))+1)
			return first()
		}
	}
	size += " plugins of ten releases"
	times := inTurns(rounds, afterStart(index), afterStart(search))
	note("First index after a start, "+size, spoken(times[0]))
	note("First search after a start, "+size, spoken(times[1]))
	note("Memory after that search, "+size, digits(r.megabytes("VmRSS"))+" MB")
	times = inTurns(rounds, afterSync(index), afterSync(search))
	note("First index after a one-plugin sync, "+size, spoken(times[0]))
	note("First search after a one-plugin sync, "+size, spoken(times[1]))
}

// restart ends the registry, if it runs, and starts it on the same data with room for a large marketplace.
func (r *registry) restart(b *testing.B) {
	if r.pid != 0 {
		check(syscall.Kill(r.pid, syscall.SIGTERM))
		servertest.Eventually(b, "orreryd to end", func() bool { // it is reaped when the benchmark ends
			return strings.Contains(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", r.pid)))), ") Z ")
		})
	}
	address := freeAddress(b)
	r.daemon = startDaemon(b, address, []string{"ORRERY_ADMIN_TOKEN=" + token}, built("orreryd"), "serve", "--listen", address, "--data-dir", r.dataDir,
		"--limit", "marketplace-entries=25000")
}
