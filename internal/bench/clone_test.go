package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"path"
	"syscall"
	"testing"
	"time"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/stock"
)

// BenchmarkClone serves one repository both ways: as the git view, and as a packed clone of it under git http-backend.
func BenchmarkClone(b *testing.B) {
	git := gittest.NewServer(b)
	r, upstream := startRegistry(b, git), subject(b, git)
	r.orrery("admin", "mirror", "m", upstream.URL)
	view := r.gitURL("m", "")
	// git checks each object against its id, so clones of one commit hold the same files.
	var tip string
	clone := func(url string) time.Duration {
		dir := b.TempDir()
		took := timed(func() { run(b, nil, "git", "clone", "-q", "--bare", "--depth=1", url, dir) })
		cloned := run(b, nil, "git", "-C", dir, "rev-parse", "HEAD")
		tip = cmp.Or(tip, cloned)
		expect(b, "the cloned commit", cloned, tip)
		return took
	}
	cold, copied := clone(view), git.Repo("copy.git")
	copied.Git("fetch", "--quiet", view, "main:main")
	copied.Git("gc", "--quiet")

	const rounds = 21
	var spent []time.Duration
	wall := inTurns(rounds, func(int) time.Duration {
		before, took := r.cpu(), clone(view)
		spent = append(spent, r.cpu()-before)
		return took
	}, func(int) time.Duration { return clone(copied.URL) })

	// http-backend's CPU is that of this process's children, so a clone's requests are made again without git as the client.
	var replay []func()
	git.Intercept(func(_ http.ResponseWriter, asked *http.Request) bool {
		body := must(io.ReadAll(asked.Body))
		asked.Body = io.NopCloser(bytes.NewReader(body))
		replay = append(replay, func() {
			daemon{b: b, url: git.URL}.call(asked.Method, asked.RequestURI, string(body), "Git-Protocol: version=2", "Content-Type: "+asked.Header.Get("Content-Type"))
		})
		return false
	})
	clone(copied.URL)
	git.Intercept(nil)
	theirs := inTurns(rounds, func(int) time.Duration {
		before := childrenCPU()
		for _, request := range replay {
			request()
		}
		return childrenCPU() - before
	})[0]
	compare("Repeated shallow clone, server CPU", median(spent), "`git http-backend`", theirs, atLeast(25))
	compare("Repeated shallow clone, time", wall[0], "`git http-backend`", wall[1], atMost(1))

	plugins, first := r.expectMirrored("m", upstream), r.signedIndex("m").Plugins[0].Name
	var refreshes []time.Duration
	for round := range 5 {
		upstream.Commit(gittest.Files{path.Join(plugins[0], "CHANGES.md"): fmt.Sprint(round)})
		r.orrery("admin", "sync", "m")
		refreshes = append(refreshes, timed(func() { copied.Git("fetch", "--quiet", view, "main:main") }))
		expect(b, "the fetched change", copied.Git("show", "main:"+stock.Folder(first)+"/CHANGES.md"), fmt.Sprint(round))
	}
	compare("Fetch after a one-plugin change", median(refreshes), "our first clone", cold, atMost(0.25))
}

func childrenCPU() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
