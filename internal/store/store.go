// Package store holds all of the registry's SQL, and enqueues its jobs in the same transactions.
package store

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"orrery.internal/orrery/internal/fault"
)

// Each running sync holds one connection, and River a few.
const defaultConnections = 20

// Store is a migrated database.
type Store struct {
	pool *pgxpool.Pool
	// spare is for beats and gauges, so that a replica whose pool is full is not taken for dead, nor its database for down.
	spare *pgxpool.Pool
	jobs  *river.Client[pgx.Tx]
	log   *slog.Logger
	// direct is for the connection that tells whether the link is up.
	direct *pgx.ConnConfig
	link   *link
	events
}

// Open connects, migrates and starts listening for other replicas' changes.
func Open(ctx context.Context, url string, log *slog.Logger) (*Store, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	config.MaxConnIdleTime = 5 * time.Minute
	config.ConnConfig.RuntimeParams["jit"] = "off" // compiling takes longer than any query here
	config.PingTimeout = listenPatience
	limitSessions(config.ConnConfig)
	s := &Store{log: log, direct: config.ConnConfig.Copy(), link: &link{conns: map[*linkedConn]bool{}}}
	s.direct.DialFunc, config.ConnConfig.DialFunc = dialer.DialContext, s.link.dial
	spare := config.Copy()
	spare.MaxConns, spare.MinConns, spare.MinIdleConns = 2, 0, 0
	if s.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	if err = s.migrate(ctx); err == nil {
		s.jobs, err = s.NewJobClient(nil, 0)
	}
	if err == nil {
		s.spare, err = pgxpool.NewWithConfig(ctx, spare)
	}
	if err != nil {
		s.pool.Close()
		return nil, err
	}
	s.startListening(ctx)
	return s, nil
}

// Close ends every connection.
func (s *Store) Close() {
	s.stopListening()
	s.spare.Close()
	s.pool.Close()
}

// NewJobClient makes a River client that runs this many jobs at once; with no workers it only enqueues.
func (s *Store) NewJobClient(workers *river.Workers, atOnce int) (*river.Client[pgx.Tx], error) {
	config := &river.Config{
		Logger: s.quietLog(),
		// People wait for syncs, so a job must start as soon as it is enqueued.
		FetchCooldown: river.FetchCooldownMin,
		// A sync is repeated by its own schedule and bounded by its own deadline, not by River.
		MaxAttempts: 1, JobTimeout: -1, CompletedJobRetentionPeriod: time.Hour,
		// A notice that a dead replica was sending is sent again. One without a time-out, as a sync is, River leaves alone.
		RescueStuckJobsAfter: 20 * time.Second,
	}
	if workers != nil {
		config.Workers, config.Queues = workers, map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: atOnce}, NoticeQueue: {MaxWorkers: atOnce}}
	}
	return river.NewClient(riverpgxv5.New(s.pool), config)
}

// quietLog is for a library that reports its routine.
func (s *Store) quietLog() *slog.Logger { return slog.New(warningsOnly{s.log.Handler()}) }

type warningsOnly struct{ slog.Handler }

func (warningsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

// change runs a transaction that alters what is served or who may have it, and records event in it, as
// do leaves it. When it returns, this replica's caches know, and the other replicas have been told.
func (s *Store) change(ctx context.Context, event *Event, do func(pgx.Tx) error) error {
	return s.changeOn(ctx, s.pool, event, do)
}

type beginner interface {
	Begin(ctx context.Context) (pgx.Tx, error)
}

func (s *Store) changeOn(ctx context.Context, db beginner, event *Event, do func(pgx.Tx) error) error {
	defer s.Invalidate() // even after an error: a commit whose answer was lost may have happened
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		if err := do(tx); err != nil {
			return err
		}
		batch := &pgx.Batch{}
		queueEvent(batch, event)
		batch.Queue(announceChange)
		return tx.SendBatch(ctx, batch).Close()
	})
}

// changeRows is change for one statement. If it touches no row, there is no such thing as what.
func (s *Store) changeRows(ctx context.Context, event Event, what, sql string, args ...any) error {
	return s.change(ctx, &event, func(tx pgx.Tx) error {
		done, err := tx.Exec(ctx, sql, args...)
		if err == nil && done.RowsAffected() == 0 {
			return fault.NotFound.Errorf("there is no %s", what)
		}
		return err
	})
}

type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// all reads rows into structs whose fields are in the order of the columns.
func all[Row any](ctx context.Context, db querier, sql string, args ...any) ([]Row, error) {
	rows, _ := db.Query(ctx, sql, args...) // rows repeats the error
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Row])
}

// column reads rows of one column.
func column[Value any](ctx context.Context, db querier, sql string, args ...any) ([]Value, error) {
	rows, _ := db.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, pgx.RowTo[Value])
}

// one is all for a single row, which is called what if it is missing.
func one[Row any](ctx context.Context, db querier, what, sql string, args ...any) (*Row, error) {
	rows, err := all[Row](ctx, db, sql, args...)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, fault.NotFound.Errorf("there is no %s", what)
	}
	return &rows[0], nil
}

func queueAll[Row any](batch *pgx.Batch, into *[]Row, sql string, args ...any) {
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
		*into, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Row])
		return err
	})
}

// orEmpty keeps pgx from writing a nil slice as NULL.
func orEmpty[T any](values []T) []T {
	if values == nil {
		return []T{}
	}
	return values
}

func isDuplicate(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == "23505"
}

// storable makes a name from a request fit for a text parameter. One that had to change matches nothing.
func storable(name string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(name, "\x00", "\ufffd"), "\ufffd")
}

func allStorable(texts []string) []string {
	fit := make([]string, len(texts))
	for i, text := range texts {
		fit[i] = storable(text)
	}
	return fit
}

// Forget deletes the rows that have outlived their use. An expired token stays a while, so that its holder can be told so.
func (s *Store) Forget(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, `
		DELETE FROM syncs WHERE state IN ('succeeded', 'failed') AND updated_at < now() - interval '1 day';
		DELETE FROM tokens WHERE expires_at < now() - interval '30 days';
		DELETE FROM challenges WHERE expires_at < now();
		DELETE FROM used_identities WHERE expires_at < now() - interval '1 day'`)
	return err
}
