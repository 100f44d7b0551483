package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"orrery.internal/orrery/internal/wire"
)

// History is the revisions of a marketplace, or of one of its plugins, over some span.
type History struct {
	// Known is false if the revision that the span starts after is not one of this marketplace's.
	Known bool
	// Revisions come oldest first, as do Entries, which begin with how each plugin stood before the span.
	Revisions []PastRevision
	Entries   []PastEntry
}

// PastRevision is a marketplace's header at one revision.
type PastRevision struct {
	Number int64
	About  About
}

// PastEntry is a change to a plugin's place in the listing. ReleaseID is 0 where it left.
type PastEntry struct {
	Revision, PluginID, ReleaseID int64
	Listing                       wire.Listing
	// Retained, if set, is the release that a plugin that has left moves to, or 0 for none.
	Retained *int64
}

// History reads the revisions after one, which may be 0, and through another. pluginID 0 means every plugin.
func (s *Store) History(ctx context.Context, marketplaceID, pluginID, after, through int64) (*History, error) {
	var history History
	const entries = `revision, plugin_id, coalesce(release_id, 0), coalesce(listing, '{}'), retained_id FROM revision_entries
		WHERE marketplace_id = $1 AND plugin_id BETWEEN $4 AND coalesce(nullif($4, 0), 9223372036854775807)`
	batch := &pgx.Batch{}
	batch.Queue(`SELECT $2 = 0::bigint OR EXISTS (SELECT FROM revisions WHERE marketplace_id = $1 AND revision = $2)`, marketplaceID, after).
		QueryRow(func(row pgx.Row) error { return row.Scan(&history.Known) })
	if pluginID == 0 {
		queueAll(batch, &history.Revisions, `SELECT revision, about FROM revisions WHERE marketplace_id = $1 AND revision > $2 AND revision <= $3 ORDER BY 1`,
			marketplaceID, after, through)
	}
	queueAll(batch, &history.Entries, `
		(SELECT DISTINCT ON (plugin_id) `+entries+` AND revision <= $2 ORDER BY plugin_id, revision DESC)
		UNION ALL SELECT `+entries+` AND revision > $2 AND revision <= $3 ORDER BY 1, 2`, marketplaceID, after, through, pluginID)
	return &history, s.pool.SendBatch(ctx, batch).Close()
}
