package cores

import (
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestOneCoreIsLeftWhileRequestsKeepComing(t *testing.T) {
	for _, c := range []struct{ cores, perSecond, want int }{{4, 0, 10}, {4, 10, 10}, {4, 100, 3}, {1, 100, 1}} {
		synctest.Test(t, func(t *testing.T) {
			cores := New(c.cores)
			for range c.perSecond {
				cores.Answered()
			}
			time.Sleep(time.Second)
			running, finish := make(chan struct{}, 10), make(chan struct{})
			var work sync.WaitGroup
			for range cap(running) {
				work.Go(func() { _ = cores.Yielding(t.Context(), func() error { running <- struct{}{}; <-finish; return nil }) })
			}
			if synctest.Wait(); len(running) != c.want {
				t.Errorf("%+v: %d ran at once", c, len(running))
			}
			close(finish)
			if work.Wait(); len(running) != cap(running) {
				t.Errorf("%+v: only %d ran", c, len(running))
			}
			if time.Sleep(time.Second); cores.Wanted() {
				t.Errorf("%+v: still wanted after a quiet second", c)
			}
		})
	}
}

func TestThreadsAreAddedUntilTheLastCrowdingEnds(t *testing.T) {
	count := runtime.GOMAXPROCS(0)
	cores := New(count)
	first, second := cores.Crowd(), cores.Crowd()
	if first(); runtime.GOMAXPROCS(0) != count+extraThreads {
		t.Errorf("%d threads on %d crowded cores", runtime.GOMAXPROCS(0), count)
	}
	if second(); runtime.GOMAXPROCS(0) != count {
		t.Errorf("%d threads on %d cores, afterwards", runtime.GOMAXPROCS(0), count)
	}
}
