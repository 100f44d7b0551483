package cores

import (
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
