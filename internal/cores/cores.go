// Package cores shares the process's cores between requests and background work. With every thread busy, Go's
// scheduler looks for new requests only each 10 ms. So background work adds threads and, while requests keep coming, leaves them a core.
package cores

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// wantedAt answers a second are more than those who only watch a sync will cause.
	wantedAt = 25
	// extraThreads are one for requests, and one for the garbage collector.
	extraThreads = 2
	window       = 250 * time.Millisecond
)

// Shared is the process's.
var Shared = New(runtime.GOMAXPROCS(0))

// Cores are a number of cores.
type Cores struct {
	count int
	// spare is all but one of them.
	spare   *semaphore.Weighted
	answers atomic.Int64

	mu     sync.Mutex
	since  time.Time
	wanted bool
	// crowding counts those who have called Crowd and are not done.
	crowding int
}

// New shares this many.
func New(count int) *Cores {
	return &Cores{count: count, spare: semaphore.NewWeighted(int64(max(1, count-1))), since: time.Now()}
}

// Count is how many there are. GOMAXPROCS may be more.
func (c *Cores) Count() int { return c.count }

// Answered notes an answer to a request.
func (c *Cores) Answered() { c.answers.Add(1) }

// Wanted reports whether requests have lately kept coming.
func (c *Cores) Wanted() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if passed := time.Since(c.since); passed >= window {
		c.since, c.wanted = time.Now(), float64(c.answers.Swap(0)) >= wantedAt*passed.Seconds()
	}
	return c.wanted
}

// Crowd is for work that keeps every core busy. Until done is called Go may run more threads than there are cores,
// so that one is free to wait for requests, and the kernel to put it first.
func (c *Cores) Crowd() (done func()) {
	c.addCrowding(1)
	return func() { c.addCrowding(-1) }
}

func (c *Cores) addCrowding(more int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.crowding += more
	runtime.GOMAXPROCS(c.count + min(c.crowding, 1)*extraThreads)
}

// Yielding does background work: at once, or on a spare core if requests want one. The work must not wait for another host, or yield again.
func (c *Cores) Yielding(ctx context.Context, work func() error) error {
	if c.Wanted() {
		if err := c.spare.Acquire(ctx, 1); err != nil {
			return err
		}
		defer c.spare.Release(1)
	}
	return work()
}
