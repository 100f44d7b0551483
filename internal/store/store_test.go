package store_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"orrery.internal/orrery/internal/pgtest"
	"orrery.internal/orrery/internal/store"
)

func TestAReplicaWithAFullPoolStillBeats(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	s, err := store.Open(ctx, pgtest.URL(t)+"&pool_max_conns=2", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for id := range int64(2) {
		lock, locked, err := s.TryLockSync(ctx, id)
		if !locked {
			t.Fatal(err)
		}
		defer lock.Release(ctx)
	}
	if err := s.Beat(ctx); err != nil {
		t.Error(err)
	}
	if _, err := s.Gauges(ctx); err != nil {
		t.Error(err)
	}
}

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	for _, url := range []string{
		"postgres://orrery:hunter/hunter@127.0.0.1/orrery",
		"postgres://orrery:hunter@127.0.0.1/orrery?sslmode=perhaps",
		"postgres://127.0.0.1/orrery?password=hunter&sslmode=perhaps",
	} {
		if err := migrate(t, url); err == nil || !strings.Contains(err.Error(), "database URL") || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
