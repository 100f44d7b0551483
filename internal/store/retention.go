package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// Cut is where a git repository's history begins. PluginID is 0 for a whole marketplace's.
type Cut struct {
	PluginID, Revision int64
	// Commit is the commit object at that revision, or empty if the branch had none yet.
	Commit []byte
}

// Cut returns a repository's, or the zero one if it has all its history.
func (s *Store) Cut(ctx context.Context, marketplaceID, pluginID int64) (Cut, error) {
	cuts, err := all[Cut](ctx, s.pool, `SELECT plugin_id, revision, commit FROM cuts WHERE marketplace_id = $1 AND plugin_id = $2`, marketplaceID, pluginID)
	return append(cuts, Cut{})[0], err
}

// Expiry is what a mirror no longer needs: releases of Plugins that left the listing by Revision, the last before Cutoff.
type Expiry struct {
	Cutoff   time.Time
	Revision int64
	Plugins  []ExpiredPlugin
}

// ExpiredPlugin is a plugin with releases to delete.
type ExpiredPlugin struct {
	ID   int64
	Name string
}

// fallbacks is how many of a plugin's newest live releases stay, so that a recall has something to fall back to.
const fallbacks = "3"

// expired selects the releases of the mirror $1 that have been of no use since the revision $2 and the time $3.
// A release on which something was decided stays, or it would return undecided. So does one in the Python index, or its
// project and version there would pass to the next that asks. That is read from the text, since -> refuses JSON with a NUL.
const expired = `
	WITH shown AS (SELECT plugin_id, revision, coalesce(release_id, retained_id) AS id FROM revision_entries WHERE marketplace_id = $1),
	needed AS (
		(SELECT DISTINCT ON (plugin_id) id FROM shown WHERE revision <= $2 AND id IS NOT NULL ORDER BY plugin_id, revision DESC)
		UNION SELECT id FROM shown WHERE revision > $2),
	own AS (
		SELECT r.id, r.plugin_id, p.name, r.sha256, r.fingerprint, r.state, r.created_at, r.id IN (p.latest_id, p.head_id) AS current,
			r.extras::text LIKE '%"python":%' AS python,
			row_number() OVER (PARTITION BY r.plugin_id, r.state ORDER BY r.branch_last DESC, r.id DESC) AS newest` + fromReleases + `
		WHERE p.marketplace_id = $1 AND EXISTS (SELECT FROM mirrors WHERE marketplace_id = $1))
	SELECT id, plugin_id, name, sha256 FROM own
	WHERE NOT current AND created_at < $3 AND (state = 'held' OR state = 'live' AND NOT python AND newest > ` + fallbacks + `)
		AND NOT EXISTS (SELECT FROM needed WHERE needed.id = own.id)
		AND NOT EXISTS (SELECT FROM fetchers WHERE plugin_id = own.plugin_id AND release_id = own.id AND last_at >= $3)
		AND NOT EXISTS (
			SELECT` + fromReleases + `JOIN picks k ON k.marketplace_id = p.marketplace_id AND k.plugin = lower(p.name)
			WHERE r.fingerprint = own.fingerprint AND k.source = (SELECT lower(name) FROM marketplaces WHERE id = $1))`

// Expiry finds what a marketplace has had no use for since cutoff.
func (s *Store) Expiry(ctx context.Context, marketplaceID int64, cutoff time.Time) (Expiry, error) {
	e := Expiry{Cutoff: cutoff}
	err := s.pool.QueryRow(ctx, `SELECT coalesce(max(revision), 0) FROM revisions WHERE marketplace_id = $1 AND revision <= $2`, marketplaceID, cutoff.UnixMicro()).Scan(&e.Revision)
	if err == nil && e.Revision > 0 {
		e.Plugins, err = all[ExpiredPlugin](ctx, s.pool, `SELECT DISTINCT plugin_id, name FROM (`+expired+`) expired`, marketplaceID, e.Revision, cutoff)
	}
	return e, err
}

// Expire deletes the expired releases of the plugins that have a cut, and the history before the cuts. Their names stay taken.
// It needs the lock, since a sync counts on the tarballs that it found stored.
func (l *SyncLock) Expire(ctx context.Context, m Marketplace, e Expiry, cuts []Cut) error {
	return l.Transact(ctx, func(t *Tx) error {
		now, err := t.Lock(ctx, m.ID)
		if err != nil || now.Purges != m.Purges { // the cuts are of a history that has been rewritten
			return err
		}
		batch, plugins := &pgx.Batch{}, make([]int64, len(cuts))
		for i, cut := range cuts {
			plugins[i] = cut.PluginID
			batch.Queue(`INSERT INTO cuts VALUES ($1, $2, $3, $4) ON CONFLICT (marketplace_id, plugin_id) DO UPDATE SET revision = $3, commit = $4`,
				m.ID, cut.PluginID, cut.Revision, orEmpty(cut.Commit))
		}
		gone, err := column[int64](ctx, t.tx, `DELETE FROM releases WHERE id IN (SELECT id FROM (`+expired+`) expired WHERE plugin_id = ANY($4)) RETURNING id`,
			m.ID, e.Revision, e.Cutoff, plugins)
		if len(gone) == 0 {
			return err
		}
		queueCollapse(batch, m.ID, e.Revision, plugins)
		batch.Queue(deleteUnusedTarballs, m.ID)
		// In the order in which AddFetches locks them.
		batch.Queue(`DELETE FROM downloads WHERE plugin_id = ANY($1) AND release_id = ANY($2)`, plugins, gone)
		batch.Queue(`DELETE FROM fetchers WHERE plugin_id = ANY($1) AND release_id = ANY($2)`, plugins, gone)
		batch.Queue(`UPDATE marketplaces SET purges = purges + 1, generation = generation + 1 WHERE id = $1`, m.ID)
		queueEvent(batch, new(Operator.Did("marketplace.retain", m, "", fmt.Sprintf("%d releases unused since %s", len(gone), e.Cutoff.UTC().Format(time.RFC3339)))))
		return t.tx.SendBatch(ctx, batch).Close()
	})
}

// queueCollapse leaves these plugins one entry up to the revision, which says what their branches then held.
func queueCollapse(batch *pgx.Batch, marketplaceID, revision int64, plugins []int64) {
	const early = `marketplace_id = $1 AND revision <= $2 AND plugin_id = ANY($3)`
	batch.Queue(`
		UPDATE revision_entries e SET retained_id = (
			SELECT coalesce(release_id, retained_id) FROM revision_entries
			WHERE marketplace_id = $1 AND plugin_id = e.plugin_id AND revision < e.revision AND coalesce(release_id, retained_id) IS NOT NULL
			ORDER BY revision DESC LIMIT 1)
		WHERE `+early+` AND release_id IS NULL AND retained_id IS NULL`, marketplaceID, revision, plugins)
	batch.Queue(`
		DELETE FROM revision_entries e WHERE `+early+` AND revision < (
			SELECT max(revision) FROM revision_entries WHERE marketplace_id = $1 AND plugin_id = e.plugin_id AND revision <= $2)`, marketplaceID, revision, plugins)
	batch.Queue(`DELETE FROM revisions WHERE marketplace_id = $1 AND revision < $2`, marketplaceID, revision)
}
