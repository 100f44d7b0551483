package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	migratepgx "github.com/golang-migrate/migrate/v4/database/pgx/v5"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"orrery.internal/orrery/migrations"
)

// The first halves of the advisory locks' keys.
const (
	migrationLock = 0x4f520001
	syncLock      = 0x4f520002
)

// migrate holds one lock over our migrations and River's, which take none of their own.
func (s *Store) migrate(ctx context.Context) error {
	holder, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return fmt.Errorf("cannot reach the database: %w", err)
	}
	defer holder.Close(context.WithoutCancel(ctx))
	if _, err := holder.Exec(ctx, `SELECT pg_advisory_lock($1, 0)`, migrationLock); err != nil {
		return err
	}
	if err := s.migrateSchema(); err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	jobs, err := rivermigrate.New(riverpgxv5.New(s.pool), &rivermigrate.Config{Logger: s.quietLog()})
	if err != nil {
		return err
	}
	if _, err := jobs.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	return s.finishRestore(ctx)
}

// steps names the migrations in order. They are numbered from 1, without gaps.
func steps() []string {
	names, _ := fs.Glob(migrations.Files, "*.up.sql") // the pattern is sound
	return names
}

// LatestSchema is the version that this Orrery migrates to.
func LatestSchema() uint { return uint(len(steps())) }

// CheckSchema refuses a version that this Orrery does not know.
func CheckSchema(version uint) error {
	if version > LatestSchema() {
		return fmt.Errorf("its schema, version %d, is from a later Orrery than this one, which knows %d; run that one or newer", version, LatestSchema())
	}
	return nil
}

func (s *Store) migrateSchema() error {
	files, err := iofs.New(migrations.Files, ".")
	if err != nil {
		return err
	}
	db := stdlib.OpenDB(*s.pool.Config().ConnConfig)
	defer db.Close()
	target, err := migratepgx.WithInstance(db, &migratepgx.Config{})
	if err != nil {
		return err
	}
	defer target.Close()
	migrator, err := migrate.NewWithInstance("embedded", files, "postgres", target)
	if err != nil {
		return err
	}
	if version, dirty, err := migrator.Version(); err == nil {
		if err := CheckSchema(version); err != nil {
			return err
		}
		if dirty { // so none of the step happened; see package migrations
			before := database.NilVersion
			if previous, err := files.Prev(version); err == nil {
				before = int(previous)
			}
			if err := migrator.Force(before); err != nil {
				return err
			}
		}
	}
	if err := migrator.Up(); !errors.Is(err, migrate.ErrNoChange) {
		return err
	}
	return nil
}
