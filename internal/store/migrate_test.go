package store_test

import (
	"fmt"
	"io/fs"
	"log/slog"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"orrery.internal/orrery/internal/pgtest"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/migrations"
)

func migrate(t *testing.T, url string) error {
	s, err := store.Open(t.Context(), url, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer s.Close()
	_, err = s.Marketplaces(t.Context())
	return err
}

func TestReplicasMayStartAtOnce(t *testing.T) {
	url := pgtest.EmptyURL(t)
	var replicas errgroup.Group
	for range 4 {
		replicas.Go(func() error { return migrate(t, url) })
	}
	if err := replicas.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestAMigrationThatWasCutOffRunsAgain(t *testing.T) {
	url := pgtest.EmptyURL(t)
	if _, err := pgtest.Connect(t, url).Exec(t.Context(), `
		CREATE TABLE schema_migrations (version bigint PRIMARY KEY, dirty boolean NOT NULL);
		INSERT INTO schema_migrations VALUES (1, true)`); err != nil {
		t.Fatal(err)
	}
	if err := migrate(t, url); err != nil {
		t.Fatal(err)
	}
}

func TestEveryStepClearsTheDirtyFlagItself(t *testing.T) {
	steps, _ := fs.Glob(migrations.Files, "*")
	for _, name := range steps {
		if sql, _ := fs.ReadFile(migrations.Files, name); !strings.HasSuffix(string(sql), "UPDATE schema_migrations SET dirty = false;\n") {
			t.Errorf("%s does not", name)
		}
	}
}

func TestStepsAreNumberedWithoutGaps(t *testing.T) {
	steps, _ := fs.Glob(migrations.Files, "*")
	for i, name := range steps {
		if !strings.HasPrefix(name, fmt.Sprintf("%04d_", i+1)) || !strings.HasSuffix(name, ".up.sql") {
			t.Errorf("%s is not step %d", name, i+1)
		}
	}
}

func TestADatabaseFromALaterVersionIsRefused(t *testing.T) {
	url := pgtest.URL(t)
	if _, err := pgtest.Connect(t, url).Exec(t.Context(), `UPDATE schema_migrations SET version = 9999`); err != nil {
		t.Fatal(err)
	}
	if err := migrate(t, url); err == nil || !strings.Contains(err.Error(), "later Orrery") {
		t.Fatalf("got %v", err)
	}
}
