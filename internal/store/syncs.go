package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"orrery.internal/orrery/internal/wire"
)

// SyncJob runs a marketplace's unfinished syncs. A job too many finds nothing to do.
type SyncJob struct {
	MarketplaceID int64 `json:"marketplace"`
}

// Kind implements river.JobArgs.
func (SyncJob) Kind() string { return "sync" }

type syncRow struct {
	ID          int64
	Marketplace string
	State       wire.SyncState
	Step        int
	Progress    wire.Progress
	Outcome     *wire.Outcome
	Error       Text
}

func oneSync(ctx context.Context, db querier, what, sql string, args ...any) (*wire.Sync, error) {
	r, err := one[syncRow](ctx, db, what, sql, args...)
	if err != nil {
		return nil, err
	}
	return &wire.Sync{ID: r.ID, Marketplace: r.Marketplace, State: r.State, Step: r.Step, Progress: r.Progress, Outcome: r.Outcome, Error: r.Error.String}, nil
}

const syncColumns = `id, marketplace, state, step, progress, outcome, error`

// Sync returns a sync as it stands.
func (s *Store) Sync(ctx context.Context, id int64) (*wire.Sync, error) {
	return oneSync(ctx, s.pool, fmt.Sprint("sync ", id), `SELECT `+syncColumns+` FROM syncs WHERE id = $1`, id)
}

// SyncedMarketplace returns the id of a sync's marketplace, or 0 if there is no such sync.
func (s *Store) SyncedMarketplace(ctx context.Context, syncID int64) (id int64, err error) {
	err = s.pool.QueryRow(ctx, `SELECT coalesce((SELECT marketplace_id FROM syncs WHERE id = $1), 0)`, syncID).Scan(&id)
	return id, err
}

// QueueSync returns a sync that will start after this call. proposal may be nil.
func (s *Store) QueueSync(ctx context.Context, marketplaceID int64, proposal *Proposal) (sync *wire.Sync, err error) {
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		sync, err = s.queueSync(ctx, tx, marketplaceID, proposal)
		return err
	})
	return sync, err
}

func (s *Store) queueSync(ctx context.Context, tx pgx.Tx, marketplaceID int64, proposal *Proposal) (*wire.Sync, error) {
	sync, err := oneSync(ctx, tx, "such marketplace any more", `
		INSERT INTO syncs (marketplace_id, marketplace, proposal) SELECT id, name, $2 FROM marketplaces WHERE id = $1
		ON CONFLICT (marketplace_id) WHERE state = 'queued' AND proposal IS NULL DO UPDATE SET updated_at = now()
		RETURNING `+syncColumns, marketplaceID, proposal)
	if err == nil {
		_, err = s.jobs.InsertTx(ctx, tx, SyncJob{marketplaceID}, nil)
	}
	return sync, err
}

// QueueDueSyncs queues each mirror whose time has come, and each sync that a stopped server left behind.
// Every replica may call it at any time.
func (s *Store) QueueDueSyncs(ctx context.Context) error {
	// Nearly always there is none, and one question says so.
	var some bool
	if err := s.pool.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM mirrors WHERE NOT paused AND next_sync_at <= now()) OR EXISTS (SELECT FROM syncs WHERE state IN ('queued', 'running'))`,
	).Scan(&some); !some {
		return err
	}
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		due, err := column[int64](ctx, tx, `
			SELECT marketplace_id FROM mirrors r WHERE NOT paused AND next_sync_at <= now()
				AND NOT EXISTS (SELECT FROM syncs s WHERE s.marketplace_id = r.marketplace_id AND state IN ('queued', 'running'))
			FOR UPDATE SKIP LOCKED`)
		if err != nil {
			return err
		}
		for _, id := range due {
			if _, err := s.queueSync(ctx, tx, id, nil); err != nil {
				return err
			}
		}
		// A running sync whose lock no one holds was cut off. A queued one may have lost its job the same way.
		orphans, err := all[SyncJob](ctx, tx, `
			UPDATE syncs SET updated_at = now() WHERE id IN (
				SELECT id FROM syncs s WHERE state IN ('queued', 'running')
					AND updated_at < now() - CASE state WHEN 'queued' THEN interval '15 s' ELSE interval '2 s' END
					AND NOT EXISTS (
						SELECT FROM pg_locks WHERE locktype = 'advisory' AND classid = $1 AND objid = s.marketplace_id
							AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
				FOR UPDATE SKIP LOCKED)
			RETURNING marketplace_id`, syncLock)
		for _, job := range orphans {
			if _, err := s.jobs.InsertTx(ctx, tx, job, nil); err != nil {
				return err
			}
		}
		return err
	})
}

// HasQueuedSync reports whether a sync of the marketplace is waiting.
func (s *Store) HasQueuedSync(ctx context.Context, marketplaceID int64) (queued bool, err error) {
	err = s.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM syncs WHERE marketplace_id = $1 AND state = 'queued')`, marketplaceID).Scan(&queued)
	return queued, err
}

// SyncLock is the right to sync one marketplace. It ends with its connection, so a crash frees it.
// A sync writes through that same connection, so one that has lost the lock can write no more.
type SyncLock struct {
	store         *Store
	conn          *pgxpool.Conn
	marketplaceID int64
}

// TryLockSync returns false if the marketplace is being synced, on any replica.
func (s *Store) TryLockSync(ctx context.Context, marketplaceID int64) (lock *SyncLock, locked bool, err error) {
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return nil, false, err
	}
	lock = &SyncLock{s, conn, marketplaceID}
	if err = conn.QueryRow(ctx, `SELECT pg_try_advisory_lock($1, $2)`, syncLock, marketplaceID).Scan(&locked); err != nil {
		lock.Release(ctx)
	} else if !locked {
		conn.Release()
	}
	return lock, locked, err
}

// Release gives the right up.
func (l *SyncLock) Release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if _, err := l.conn.Exec(ctx, `SELECT pg_advisory_unlock($1, $2)`, syncLock, l.marketplaceID); err != nil {
		_ = l.conn.Conn().Close(ctx) // so that the lock does not go back into the pool
	}
	l.conn.Release()
}

// NextSync is a sync that its lock's holder has started.
type NextSync struct {
	ID       int64
	Proposal *Proposal
	// Starts counts this one.
	Starts int
}

// StartSync marks the marketplace's oldest unfinished sync as running. It returns false if there is none.
// One that is running already was cut off, since the caller holds the lock.
func (l *SyncLock) StartSync(ctx context.Context) (next NextSync, found bool, err error) {
	started, err := all[NextSync](ctx, l.conn, `
		UPDATE syncs SET state = 'running', starts = starts + 1, updated_at = now()
		WHERE id = (SELECT min(id) FROM syncs WHERE marketplace_id = $1 AND state IN ('queued', 'running'))
		RETURNING id, proposal, starts`, l.marketplaceID)
	if len(started) == 0 {
		return next, false, err
	}
	return started[0], true, nil
}

const notifySync = `NOTIFY ` + syncChannel

// ReportProgress tells those who wait for a sync how far it is.
func (s *Store) ReportProgress(ctx context.Context, id int64, progress wire.Progress) error {
	batch := &pgx.Batch{}
	batch.Queue(`UPDATE syncs SET progress = $2, step = step + 1 WHERE id = $1 AND state = 'running'`, id, progress)
	batch.Queue(notifySync)
	return s.pool.SendBatch(ctx, batch).Close()
}

// SyncEnd is how a sync ended: with an outcome, or with a failure.
type SyncEnd struct {
	SyncID, MarketplaceID int64
	Outcome               *wire.Outcome
	SettledKey            string
	Failure               string
	// Noted names the plugins that were read, and whose problems are only notes.
	Noted []string
	// SparesMirror is set when the failure is not that of the source the mirror follows.
	SparesMirror bool
	NextIn       time.Duration
}

// EndSync records the end and schedules the next sync.
func (s *Store) EndSync(ctx context.Context, end SyncEnd) error {
	batch, state := &pgx.Batch{}, wire.SyncFailed
	if end.Outcome != nil {
		state = wire.SyncSucceeded
		var troubled []string
		for _, problem := range end.Outcome.Problems {
			troubled = append(troubled, problem.Plugin)
		}
		batch.Queue(`
			UPDATE marketplaces SET restored = false, unread = ARRAY(
				SELECT key FROM unnest($2::text[]) key WHERE key <> '' AND (restored OR key = ANY(unread)) EXCEPT SELECT unnest($3::text[]))
			WHERE id = $1 AND (restored OR unread <> '{}')`, end.MarketplaceID, keysOf(troubled), keysOf(end.Noted))
		batch.Queue(`
			UPDATE mirrors SET failures = 0, failure = '""', synced_at = now(), next_sync_at = now() + $2, settled_key = $3, problems = $4
			WHERE marketplace_id = $1`, end.MarketplaceID, end.NextIn, end.SettledKey, end.Outcome.Problems)
	} else if !end.SparesMirror {
		batch.Queue(`UPDATE mirrors SET failures = failures + 1, failure = $3, next_sync_at = now() + $2 WHERE marketplace_id = $1`,
			end.MarketplaceID, end.NextIn, Text{end.Failure})
	}
	batch.Queue(`UPDATE syncs SET state = $2, outcome = $3, error = $4, proposal = NULL, step = step + 1, updated_at = now() WHERE id = $1`,
		end.SyncID, state, end.Outcome, Text{end.Failure})
	batch.Queue(notifySync)
	defer s.wakeSyncWaiters()
	return s.pool.SendBatch(ctx, batch).Close()
}
