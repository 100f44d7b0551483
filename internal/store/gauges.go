package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Gauges are what an operator watches, over all replicas.
type Gauges struct {
	Mirrors []MirrorGauge
	Jobs    []JobGauge
	// Held counts the releases in the review queue, without those that a later one has overtaken.
	Held int64
}

// MirrorGauge is one mirror that is not paused, and has been synced.
type MirrorGauge struct {
	MarketplaceID int64
	AgeSeconds    float64
	Failures      int
}

// JobGauge counts a queue's jobs in one state.
type JobGauge struct {
	Queue, State string
	Count        int64
}

// Gauges reads them.
func (s *Store) Gauges(ctx context.Context) (*Gauges, error) {
	gauges, batch := &Gauges{}, &pgx.Batch{}
	queueAll(batch, &gauges.Mirrors, `SELECT marketplace_id, extract(epoch FROM now() - synced_at)::float8, failures FROM mirrors WHERE NOT paused AND synced_at IS NOT NULL`)
	queueAll(batch, &gauges.Jobs, `
		SELECT q, s::text, (SELECT count(*) FROM river_job WHERE queue = q AND state = s)
		FROM unnest(ARRAY['default', $1]) q, unnest('{available, running, retryable, discarded}'::river_job_state[]) s`, NoticeQueue)
	batch.Queue(`SELECT count(*)` + fromReleases + `WHERE hold IS NOT NULL AND state IN ('held', 'live') AND present AND head_id IN (0, r.id)`).
		QueryRow(func(row pgx.Row) error { return row.Scan(&gauges.Held) })
	return gauges, s.spare.SendBatch(ctx, batch).Close()
}

// Connections counts this replica's pool.
func (s *Store) Connections() (acquired, idle, most int32) {
	stat := s.pool.Stat()
	return stat.AcquiredConns(), stat.IdleConns(), stat.MaxConns()
}
