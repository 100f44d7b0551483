package web

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/a-h/templ"
)

func TestManyVisitorsDrawAFragmentOnceAndSurviveOneWhoHangsUp(t *testing.T) {
	cache := newFragments()
	defer cache.cache.StopAllGoroutines()
	var draws, failures atomic.Int32
	var visitors sync.WaitGroup
	for range 100 {
		visitors.Go(func() {
			found, err := cache.get(t.Context(), "key", func() (templ.Component, error) {
				first := draws.Add(1) == 1
				if time.Sleep(50 * time.Millisecond); first {
					return nil, context.Canceled
				}
				return templ.Raw("drawn"), nil
			})
			if err != nil || string(found.plain) != "drawn" {
				failures.Add(1)
			}
		})
	}
	if visitors.Wait(); draws.Load() > 3 || failures.Load() != 1 { // one may begin just as the last is stored
		t.Errorf("%d draws, %d failures", draws.Load(), failures.Load())
	}
}
