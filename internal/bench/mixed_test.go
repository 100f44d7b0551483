package bench

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/wire"
)

// elsewhere starts a command that would run on another machine, so it gets only the CPU that nothing else wants.
var elsewhere = []string{"chrt", "--idle", "0"}

// probe is one kind of request, with how long each took.
type probe struct {
	name        string
	url         func(n int) string
	isRight     func(n int, answer []byte) bool
	quiet, busy []time.Duration
}

// traffic sends requests by the clock, without waiting for answers, so that a stall counts for everyone who would meet it.
type traffic struct {
	b        *testing.B
	client   *http.Client
	probes   []*probe
	sent     int
	mu       sync.Mutex
	failures int
}

const requestsPerSecond = 400

func (t *traffic) during(do func(), into func(*probe) *[]time.Duration) {
	var requests sync.WaitGroup
	ctx, stop := context.WithCancel(t.b.Context())
	defer requests.Wait()
	defer stop()
	requests.Go(func() {
		for due := time.Now(); ctx.Err() == nil; t.sent++ {
			due = due.Add(time.Second / requestsPerSecond)
			time.Sleep(time.Until(due))
			p, n := t.probes[t.sent%len(t.probes)], t.sent/len(t.probes)
			requests.Go(func() { t.send(p, n, into(p)) })
		}
	})
	do()
}

func (t *traffic) send(p *probe, n int, times *[]time.Duration) {
	request := must(http.NewRequestWithContext(t.b.Context(), http.MethodGet, p.url(n), nil))
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Accept-Encoding": {"gzip"}}
	var answer []byte
	began := time.Now()
	response, err := t.client.Do(request)
	if err == nil {
		defer response.Body.Close()
		answer, err = io.ReadAll(response.Body)
	}
	took, right := time.Since(began), err == nil && response.StatusCode == http.StatusOK && p.isRight(n, answer)
	t.mu.Lock()
	defer t.mu.Unlock()
	if *times = append(*times, took); !right {
		t.failures++
	}
}

func p99(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)*99/100]
}

// BenchmarkMixedLoad reads one marketplace while others are mirrored for the first time, one after another, and two laptops clone without pause.
func BenchmarkMixedLoad(b *testing.B) {
	git, w := gittest.NewServer(b), newWriter()
	r, large := startRegistry(b, git), publish(git, "large.git", w.crowded())
	r.orrery("admin", "mirror", "m", publish(git, "m.git", w.marketplace(200, 10)).URL)
	forge := &cgi.Handler{
		Path: must(exec.LookPath(elsewhere[0])), Args: append(elsewhere[1:], "git", "http-backend"),
		Env: append(gittest.Env(), "GIT_PROJECT_ROOT="+git.Root, "GIT_HTTP_EXPORT_ALL=1"),
	}
	git.Intercept(func(w http.ResponseWriter, r *http.Request) bool { forge.ServeHTTP(w, r); return true })

	entries := r.signedIndex("m").Plugins
	index, tarballs := r.body(wire.IndexPath("m"), "Accept-Encoding: gzip"), make([]string, len(entries))
	for i, entry := range entries {
		tarballs[i] = r.signedTarball("m", entry)
	}
	isIndex := func(_ int, answer []byte) bool { return string(answer) == index }
	// nginx does nothing else, so what it loses is lost to the shared cores, whatever a server does.
	nginx := startNginx(b, map[string]string{"index.json.gz": index})
	control := &probe{url: func(int) string { return nginx.url + "/index.json" }, isRight: isIndex}
	t := &traffic{b: b, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}, probes: []*probe{
		{name: "index", url: func(int) string { return r.url + wire.IndexPath("m") }, isRight: isIndex},
		{name: "tarball", url: func(n int) string { return r.url + wire.TarballPath("m", entries[n%len(entries)].Name, "1.0.0") },
			isRight: func(n int, answer []byte) bool { return string(answer) == tarballs[n%len(entries)] }},
		// The 50 commonest words are in every such marketplace. Each pair of them is new.
		{name: "search", url: func(n int) string {
			return r.url + "/api/v1/search?marketplace=m&q=" + w.words[n%50] + "+" + w.words[n/50]
		},
			isRight: func(_ int, answer []byte) bool { return decoded[wire.SearchPage](string(answer)).Total > 0 }},
		control,
	}}
	defer t.client.CloseIdleConnections()

	var mirrors, clones int
	var counting sync.Mutex
	cloneUntil := func(ctx context.Context, marketplace string) {
		for dir := filepath.Join(b.TempDir(), "clone"); ctx.Err() == nil; check(os.RemoveAll(dir)) {
			run(b, nil, slices.Concat(elsewhere, []string{"git", "clone", "-q", "--bare", "--depth=1", r.gitURL(marketplace, ""), dir})...)
			counting.Lock()
			clones++
			counting.Unlock()
		}
	}
	const rounds, phase = 4, 5 * time.Second
	newest := "m"
	for range rounds {
		t.during(func() { time.Sleep(phase) }, func(p *probe) *[]time.Duration { return &p.quiet })
		t.during(func() {
			ctx, stop := context.WithTimeout(b.Context(), phase)
			defer stop()
			var laptops sync.WaitGroup
			defer laptops.Wait()
			laptops.Go(func() { cloneUntil(ctx, "m") })
			// The last round's mirror has never been cloned, so its git view is built now.
			uncloned := newest
			laptops.Go(func() { cloneUntil(ctx, uncloned) })
			for ; ctx.Err() == nil; mirrors++ {
				newest = fmt.Sprint("large-", mirrors)
				sync := must(r.api().AddMirror(b.Context(), wire.NewMirror{Name: newest, Source: large.URL}))
				expect(b, "mirrored", must(r.api().WaitForSync(b.Context(), sync, func(*wire.Sync) {})).Outcome.Plugins, crowdedPlugins)
			}
		}, func(p *probe) *[]time.Duration { return &p.busy })
		time.Sleep(2 * time.Second) // for the last sync to tidy up
	}
	for _, p := range t.probes[:len(t.probes)-1] {
		compare("Mixed load, p99 of "+p.name, p99(p.busy), "quiet", p99(p.quiet), atMost(3))
	}
	busy, quiet := p99(control.busy), p99(control.quiet)
	add(row{work: "Mixed load, p99 of an idle nginx beside it", ours: spoken(busy), theirs: "quiet, " + spoken(quiet), ratio: digits(float64(busy)/float64(quiet)) + "× its time"})
	report(fmt.Sprintf("Mixed load (%d requests a second, %d first mirrors, %d clones), errors", requestsPerSecond, mirrors, clones), "", float64(t.failures), atMost(0))
}
