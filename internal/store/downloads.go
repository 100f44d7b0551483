package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"orrery.internal/orrery/internal/wire"
)

// Fetch is one account's downloads of one release, on the day of the last.
type Fetch struct {
	PluginID  int64     `json:"plugin_id"`
	ReleaseID int64     `json:"release_id"`
	Account   string    `json:"account"`
	Count     int64     `json:"count"`
	LastAt    time.Time `json:"last_at"`
}

// AddFetches adds to the counts. The rows are taken in order, so that two replicas' batches cannot deadlock.
func (s *Store) AddFetches(ctx context.Context, fetches []Fetch) error {
	const given = ` FROM json_populate_recordset(NULL::fetchers, $1) GROUP BY 1, 2, 3 ORDER BY 1, 2, 3 `
	batch := &pgx.Batch{}
	batch.Queue(`INSERT INTO downloads SELECT plugin_id, (last_at AT TIME ZONE 'UTC')::date, release_id, sum(count)`+given+`
		ON CONFLICT (plugin_id, day, release_id) DO UPDATE SET count = downloads.count + excluded.count`, fetches)
	batch.Queue(`INSERT INTO fetchers SELECT plugin_id, release_id, account, sum(count), max(last_at)`+given+`
		ON CONFLICT (plugin_id, release_id, account) DO UPDATE SET count = fetchers.count + excluded.count, last_at = greatest(fetchers.last_at, excluded.last_at)`, fetches)
	return s.pool.SendBatch(ctx, batch).Close()
}

const today = `(now() AT TIME ZONE 'UTC')::date`

// Downloads reads the last days' counts of these releases of a plugin and, if asked, who made them.
func (s *Store) Downloads(ctx context.Context, pluginID int64, releaseIDs []int64, days int, withFetchers bool) (*wire.Downloads, error) {
	const ofReleases = ` d JOIN releases r ON r.id = release_id WHERE d.plugin_id = $1 AND release_id = ANY($2) AND `
	downloads, batch := &wire.Downloads{}, &pgx.Batch{}
	queueAll(batch, &downloads.Days, `SELECT to_char(day, 'YYYY-MM-DD'), version, count FROM downloads`+ofReleases+`day > `+today+` - $3::int ORDER BY day, r.id`,
		pluginID, releaseIDs, days)
	if withFetchers {
		queueAll(batch, &downloads.Fetchers, `SELECT account, version, count, last_at FROM fetchers`+ofReleases+
			`(last_at AT TIME ZONE 'UTC')::date > `+today+` - $3::int ORDER BY last_at DESC`, pluginID, releaseIDs, days)
	}
	err := s.pool.SendBatch(ctx, batch).Close()
	for _, day := range downloads.Days {
		downloads.Total += day.Count
	}
	return downloads, err
}

// Popularity maps each plugin's id to its downloads in the last 30 days.
func (s *Store) Popularity(ctx context.Context) (map[int64]int64, error) {
	rows, _ := s.pool.Query(ctx, `SELECT plugin_id, sum(count)::bigint FROM downloads WHERE day > `+today+` - 30 GROUP BY 1`)
	counts := map[int64]int64{}
	var id, count int64
	_, err := pgx.ForEachRow(rows, []any{&id, &count}, func() error {
		counts[id] = count
		return nil
	})
	return counts, err
}
