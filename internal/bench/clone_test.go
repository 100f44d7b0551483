package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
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

	// A clone's requests are made again without git as the client, since http-backend's CPU is that of this process's children.
	// The same goes for Orrery, whose timers would otherwise count for as long as git takes to check what it got.
	var requests []func(server daemon, repository string, headers ...string) string
	git.Intercept(func(_ http.ResponseWriter, asked *http.Request) bool {
		body := must(io.ReadAll(asked.Body))
		asked.Body = io.NopCloser(bytes.NewReader(body))
		requests = append(requests, func(server daemon, repository string, headers ...string) string {
			answer, _ := server.call(asked.Method, strings.Replace(asked.RequestURI, "/copy.git", repository, 1), string(body),
				append(headers, "Git-Protocol: version=2", "Content-Type: "+asked.Header.Get("Content-Type"))...)
			return answer
		})
		return false
	})
	clone(copied.URL)
	git.Intercept(nil)
	replay := func(cpu func() time.Duration, server daemon, repository string, headers ...string) func(int) time.Duration {
		var first string
		return func(int) time.Duration {
			http.DefaultClient.CloseIdleConnections()
			time.Sleep(time.Second) // so that the token is checked again
			before, answer := cpu(), ""
			for _, request := range requests {
				answer = request(server, repository, headers...)
			}
			spent := cpu() - before
			first = cmp.Or(first, answer)
			expectIn(b, answer, "shallow "+strings.TrimSpace(tip))
			expect(b, "a whole pack", strings.Contains(answer, "PACK") && strings.HasSuffix(answer, "0000") && len(answer) > len(first)*99/100, true)
			return spent
		}
	}
	cpu := inTurns(9, replay(r.cpu, r.daemon, "/m/m.git", bearer), replay(childrenCPU, daemon{b: b, url: git.URL}, "/copy.git"))
	compare("Repeated shallow clone, server CPU for its requests", cpu[0], "`git http-backend`", cpu[1], atLeast(25))
	compare("Repeated shallow clone, all server CPU while git runs", median(spent), "`git http-backend`", cpu[1], atLeast(25))
	compare("Repeated shallow clone, time", wall[0], "`git http-backend`", wall[1], atMost(1))

	plugins, first := r.expectMirrored(upstream), r.signedIndex("m").Plugins[0].Name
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
