//go:build soak

package soak

import (
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"orrery.internal/orrery/internal/wire"
)

// fault breaks something, calls wait, and mends it.
type fault struct {
	name   string
	weight int
	inject func(c *cluster, r *replica, wait func())
}

const kill = "kill -9"

var faults = []fault{
	{kill, 5, func(c *cluster, r *replica, wait func()) {
		r.kill()
		wait()
		c.start(r)
	}},
	{"restart Postgres", 1, func(c *cluster, _ *replica, wait func()) {
		must(0, c.postgres.Stop())
		c.outlast(wait)
	}},
	{"crash Postgres", 1, func(c *cluster, _ *replica, wait func()) {
		c.crashPostgres()
		c.outlast(wait)
	}},
	{"cut the database's connections", 3, func(_ *cluster, r *replica, wait func()) {
		r.link.Cut()
		wait()
	}},
	{"stall the database's connections", 2, func(_ *cluster, r *replica, wait func()) {
		defer r.link.Stall()()
		wait()
	}},
	{"cut the clients' connections", 1, func(c *cluster, _ *replica, wait func()) {
		c.front.CloseClientConnections()
		c.upstream.CloseClientConnections()
		wait()
	}},
	{"freeze a replica", 1, func(_ *cluster, r *replica, wait func()) {
		must(0, r.process.Process.Signal(syscall.SIGSTOP))
		wait()
		must(0, r.process.Process.Signal(syscall.SIGCONT))
	}},
	{"stall upstream", 2, func(c *cluster, _ *replica, wait func()) {
		over := make(chan struct{})
		c.upstream.Intercept(func(http.ResponseWriter, *http.Request) bool {
			<-over
			panic(http.ErrAbortHandler)
		})
		wait()
		c.upstream.Intercept(nil)
		close(over)
	}},
	{"fill the cache's disk", 2, func(c *cluster, r *replica, wait func()) {
		c.diskIsFull.Store(true)
		defer c.diskIsFull.Store(false)
		filler := must(os.Create(filepath.Join(r.disk, "filler")))
		for size := 1 << 20; size >= 4096; {
			if _, err := filler.Write(make([]byte, size)); err != nil {
				size /= 16
			}
		}
		wait()
		must(0, filler.Close())
		must(0, os.Remove(filler.Name()))
		time.Sleep(500 * time.Millisecond) // for the answers that it has already spoiled
	}},
}

// outlast checks that the replicas say that Postgres is away, and starts it again.
func (c *cluster) outlast(wait func()) {
	c.awaitStatus("/readyz", http.StatusServiceUnavailable)
	c.awaitStatus(wire.IndexPath(followed), http.StatusServiceUnavailable)
	wait()
	c.startPostgres()
}

// deck deals every kind of fault, by its weight, in a seeded order.
func deck(random *rand.Rand, count int) (dealt []fault) {
	for round := 0; len(dealt) < count; round++ {
		for _, f := range faults {
			if round%5 < f.weight {
				dealt = append(dealt, f)
			}
		}
	}
	dealt = dealt[:count]
	random.Shuffle(count, func(i, j int) { dealt[i], dealt[j] = dealt[j], dealt[i] })
	return dealt
}
