package store

import (
	"testing"
	"time"
)

func TestAReplicaThatWakesFromAFreezeTrustsNothingInMemory(t *testing.T) {
	var e events
	e.heard.Store(new(time.Now().Add(time.Hour)))
	before := e.Epoch()
	if e.Epoch() != before {
		t.Error("the epoch moved with no change")
	}
	e.heard.Store(new(time.Now().Add(-time.Second)))
	if e.Epoch() == before {
		t.Error("the epoch stood, a second after the last check")
	}
}
