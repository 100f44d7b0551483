package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// BeatEvery is how often a replica should call Beat.
	BeatEvery = 5 * time.Second
	// silentFor is how long a sync's replica may miss its beats.
	silentFor = `interval '35 s'`

	syncLocks = `
		SELECT objid::bigint AS marketplace_id, pid, application_name = current_setting('application_name') AS ours
		FROM pg_locks l JOIN pg_stat_activity a USING (pid)
		WHERE locktype = 'advisory' AND classid = $1 AND granted AND l.database = a.datid AND datname = current_database()`
)

// Beat says that this replica's syncs are alive, and takes the lock from any whose replica has stopped saying so. A replica that
// is killed loses its locks by itself, but one that is frozen or cut off does not. QueueDueSyncs then has the sync run again.
func (s *Store) Beat(ctx context.Context) error {
	batch := &pgx.Batch{}
	batch.Queue(`
		UPDATE syncs SET updated_at = now() WHERE id IN (
			SELECT id FROM syncs WHERE state IN ('queued', 'running') AND marketplace_id IN (SELECT marketplace_id FROM (`+syncLocks+`) held WHERE ours)
			FOR UPDATE SKIP LOCKED)`, syncLock)
	batch.Queue(`
		SELECT pg_terminate_backend(pid) FROM (`+syncLocks+`) held WHERE NOT ours AND (
			SELECT min(updated_at) FROM syncs s
			WHERE s.marketplace_id = held.marketplace_id AND state IN ('queued', 'running')) < now() - `+silentFor, syncLock)
	// River never gives up on a job that has no time-out.
	batch.Queue(`
		DELETE FROM river_job WHERE kind = $2 AND state = 'running' AND attempted_at < now() - interval '10 s'
			AND (args ->> 'marketplace')::bigint NOT IN (SELECT marketplace_id FROM (`+syncLocks+`) held)`, syncLock, SyncJob{}.Kind())
	return s.spare.SendBatch(ctx, batch).Close()
}

// Lost reports whether the lock has ended with its connection. Its sync is then another worker's to finish.
func (l *SyncLock) Lost(ctx context.Context) bool { return l.conn.Ping(ctx) != nil }
