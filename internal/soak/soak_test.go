//go:build soak

package soak

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"orrery.internal/orrery/internal/pgtest"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/wire"
)

var (
	count = flag.Int("faults", 200, "how many faults to inject")
	seed  = flag.Uint64("seed", 1, "picks their order, their targets and their lengths")
)

func TestNothingIsLostUnderFaults(t *testing.T) {
	began, c := time.Now(), newCluster(t)
	defer c.explainFailures()
	l, random, injected := newLoad(c), rand.New(rand.NewPCG(*seed, 0)), map[string]int{}
	// The first replica is not killed in the second half, so that what it leaks has time to show.
	dealt, survivor := deck(random, *count), c.replicas[0]
	var usage [2]footprint
	for half, faults := range [][]fault{dealt[:*count/2], dealt[*count/2:]} {
		stop := l.run()
		defer stop()
		for _, f := range faults {
			target, length := c.replicas[random.IntN(2)], time.Duration(random.IntN(1500))*time.Millisecond
			if half == 1 && f.name == kill {
				target = c.replicas[1]
			}
			time.Sleep(time.Duration(random.IntN(700)) * time.Millisecond)
			f.inject(c, target, func() { time.Sleep(length) })
			injected[f.name]++
			c.awaitReady()
		}
		stop()
		l.settle()
		usage[half] = c.footprint(survivor)
	}
	releases := l.checkEverything()
	if was, is := usage[0], usage[1]; is.goroutines > was.goroutines+20 || is.files > was.files+20 || is.heap > was.heap+16<<20 {
		t.Errorf("a replica has grown from %+v to %+v", was, is)
	}
	if l.stalest > time.Second {
		t.Errorf("a replica left out a publish that had been acknowledged %v before it was asked", l.stalest)
	}
	if len(l.approved) == 0 {
		t.Error("nothing was ever approved, so no decision was checked")
	}
	for user := range l.users() {
		if l.done[user] == 0 {
			t.Errorf("no %s ever succeeded", user)
		}
	}
	t.Logf("seed %d, %v\nfaults: %v\noperations that succeeded: %v\nand that a fault failed: %v\nanswers by status: %v", *seed, time.Since(began).Round(time.Second), injected, l.done, l.failed, c.statuses)
	t.Logf("checked %d acknowledged publishes, %d approvals, %d revocations and %d downloads\nthe stalest answer was %v behind; a replica went from %+v to %+v",
		len(l.published), len(l.approved), len(l.revoked), releases, l.stalest.Round(time.Millisecond), usage[0], usage[1])
}

// settle waits, asking for nothing, until no sync and no job is left over from the faults.
func (l *load) settle() {
	db, since := pgtest.Connect(l.t, l.databaseURL()), time.Now()
	servertest.Eventually(l.t, "every earlier sync and job to end", func() bool {
		var left int
		must(0, db.QueryRow(l.t.Context(), `
			SELECT (SELECT count(*) FROM syncs WHERE state IN ('queued', 'running') AND id < (SELECT coalesce(max(id), 0) - 2 FROM syncs))
				+ (SELECT count(*) FROM river_job WHERE finalized_at IS NULL AND created_at < $1)`, since).Scan(&left))
		return left == 0
	})
	for _, marketplace := range []string{followed, reviewed} {
		ctx, cancel := context.WithTimeout(l.t.Context(), time.Minute)
		if err := l.awaitSync(ctx, marketplace); err != nil {
			l.t.Fatalf("%s does not sync once the faults are over: %v", marketplace, err)
		}
		cancel()
	}
}

type footprint struct{ goroutines, files, heap int }

// footprint takes the least of several readings, since the scheduled syncs go on.
func (c *cluster) footprint(r *replica) footprint {
	least := footprint{math.MaxInt, math.MaxInt, math.MaxInt}
	for range 20 {
		http.DefaultClient.CloseIdleConnections()
		time.Sleep(100 * time.Millisecond)
		least.goroutines, least.files = min(least.goroutines, int(c.metric(r, "go_goroutines"))), min(least.files, int(c.metric(r, "process_open_fds")))
		least.heap = min(least.heap, int(c.metric(r, "go_memstats_heap_alloc_bytes")))
	}
	return least
}

// checkEverything compares what is served with what was acknowledged, and returns how many releases it downloaded.
func (l *load) checkEverything() (downloaded int) {
	t, ctx := l.t, l.t.Context()
	_, keyFile := l.get(ctx, l.front.URL+wire.KeyPath)
	key, found := must(signing.ParsePublicKey(string(keyFile))), map[string]wire.Release{}
	for marketplace, names := range map[string][]string{followed: plugins, reviewed: plugins, hosted: {"a", "own"}} {
		for _, name := range names {
			for _, r := range must(l.admin.Plugin(ctx, marketplace, name)).Releases {
				if found[marketplace+" "+name+" "+r.Version] = r; !r.State.Served() {
					continue
				}
				_, tarball := l.get(ctx, r.Tarball.URL)
				_, signature := l.get(ctx, r.Tarball.URL+wire.SignatureSuffix)
				err := key.Verify(signing.DigestOf(tarball), signature, signing.ReleaseClaim(marketplace, name, r.Version, r.Fingerprint))
				if downloaded++; err != nil || fmt.Sprintf("%x", sha256.Sum256(tarball)) != r.Tarball.SHA256 {
					t.Errorf("%s@%s %s does not verify: %v", name, marketplace, r.Version, err)
				}
			}
		}
	}
	for version, fingerprint := range l.published {
		if found[hosted+" own "+version].Fingerprint != fingerprint {
			t.Errorf("the publish of %s was acknowledged, and is lost", version)
		}
	}
	for release := range l.approved {
		state := found[reviewed+" "+release.Plugin+" "+release.Version].State
		if state != wire.StateRevoked && (state != wire.StateLive || l.revoked[release]) {
			t.Errorf("%+v is %q, though it was approved, and revoked: %t", release, state, l.revoked[release])
		}
	}
	for _, marketplace := range []string{followed, hosted} {
		if latest := must(l.index(ctx, marketplace)).Plugins[0].Version; latest != versionOf(l.commits) {
			t.Errorf("%s is at %s, and its source at %s", marketplace, latest, versionOf(l.commits))
		}
	}
	for range l.replicas { // each has had its cache spoiled
		if err := l.fetch(ctx); err != nil {
			t.Errorf("the git view cannot be fetched: %v", err)
		}
	}
	if said, err := exec.CommandContext(ctx, orreryd, "verify", "--database-url", l.databaseURL(), "--secret-file", l.path("secret.json")).CombinedOutput(); err != nil {
		t.Errorf("verify: %v: %s", err, said)
	}
	return downloaded
}

// explainFailures reports each answer of 500 with what the replicas logged of it, and any panic.
func (c *cluster) explainFailures() {
	var warnings strings.Builder
	for line := range strings.Lines(string(must(os.ReadFile(c.path("log"))))) {
		if !strings.Contains(line, `"level":"INFO"`) {
			warnings.WriteString(line)
		}
		if strings.Contains(line, "panic") || strings.Contains(line, servertest.AdminToken) {
			c.t.Errorf("the log has: %s", line)
		}
		for _, id := range c.failures {
			if id != "" && strings.Contains(line, id) {
				c.t.Log(line)
			}
		}
	}
	if len(c.failures) > 0 {
		c.t.Errorf("%d requests were answered with 500, where a fault should give 503", len(c.failures))
	}
	if log := warnings.String(); c.t.Failed() {
		c.t.Logf("the log ends:\n%s", log[max(0, len(log)-4000):])
	}
}
