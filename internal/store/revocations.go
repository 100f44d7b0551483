package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"orrery.internal/orrery/internal/wire"
)

// Revocation is one marketplace's word on a fingerprint. It outlives the release and the marketplace.
type Revocation struct {
	Fingerprint string
	// Origin is the ident.Key of the marketplace in which it was decided.
	Origin          string
	Plugin, Version string
	Active, Purged  bool
	// Revision is when Active last changed.
	Revision int64
	Decision wire.Decision
	// PowersKey and Place are the release's, by which its plugin is known under another name.
	PowersKey, Place string
	// Quarantined has the ident.Keys of the plugins whose releases are held until one is approved.
	Quarantined []string
}

const (
	revocationColumns = `fingerprint, origin, plugin, version, active, purged, revision, decision, powers_key, place, quarantined`
	selectRevocations = `SELECT ` + revocationColumns + ` FROM revocations WHERE marketplace = $1 ORDER BY revision, fingerprint, origin`
)

func queueRevocation(batch *pgx.Batch, marketplace string, r *Revocation) {
	batch.Queue(`
		INSERT INTO revocations (marketplace, `+revocationColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
		ON CONFLICT (marketplace, fingerprint, origin) DO UPDATE SET (active, purged, revision, decision, quarantined) = ($6, $7, $8, $9, $12)`,
		marketplace, r.Fingerprint, r.Origin, r.Plugin, r.Version, r.Active, r.Purged, r.Revision, r.Decision, r.PowersKey, storable(r.Place), orEmpty(r.Quarantined))
}

// queuePurge deletes all that is made of these releases' bytes, and has the git view's history be as if they had never been listed.
func queuePurge(batch *pgx.Batch, marketplaceID int64, releaseIDs []int64) {
	if len(releaseIDs) == 0 {
		return
	}
	batch.Queue(`DELETE FROM tarball_chunks WHERE marketplace_id = $1 AND sha256 IN (SELECT sha256 FROM releases WHERE id = ANY($2))`, marketplaceID, releaseIDs)
	// The Python project stays, so that its version is not given to another release.
	batch.Queue(`
		UPDATE releases SET card = '{}', listing = '{}', logo = '', commands = '{}', hosts = '{}', events = '{}', warnings = '{}', servers = '{}',
			extras = CASE WHEN extras::text LIKE '%\u0000%' ESCAPE '' THEN '{}' ELSE json_strip_nulls(json_build_object('python', extras -> 'python')) END
		WHERE id = ANY($1)`, releaseIDs)
	batch.Queue(`
		UPDATE revision_entries SET release_id = NULL, listing = NULL, retained_id = 0
		WHERE marketplace_id = $1 AND coalesce(release_id, retained_id) = ANY($2)`, marketplaceID, releaseIDs)
	batch.Queue(`UPDATE marketplaces SET purges = purges + 1 WHERE id = $1`, marketplaceID)
}

// Wipes rises whenever caches may hold what must not be kept.
func (s *Store) Wipes(ctx context.Context) (wipes int64, err error) {
	err = s.pool.QueryRow(ctx, `SELECT wipes FROM registry`).Scan(&wipes)
	return wipes, err
}

// Taken from the clock, so that it differs even after a restore.
const wipeCaches = `UPDATE registry SET wipes = ` + clock

// MarkRestored records that the database has forgotten whatever followed its backup. Since any +rN may have been given
// meanwhile, the next is the number of minutes since 2027 began, or far past the highest known.
func (s *Store) MarkRestored(ctx context.Context) error {
	event := Operator.Did("registry.restore", Marketplace{}, "", "")
	return s.change(ctx, &event, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, wipeCaches+`, name_floor = greatest(
				(extract(epoch FROM now() - timestamptz '2027-01-01 00:00Z') / 60)::bigint,
				1000 + (SELECT coalesce(max(substring(version FROM '[+.]r([0-9]{1,9})$')::bigint), 0) FROM release_names WHERE version <> declared));
			UPDATE marketplaces SET restored = id IN (SELECT marketplace_id FROM mirrors), generation = `+clock+`;
			WITH revised AS (UPDATE marketplaces SET revision = greatest(revision + 1, `+clock+`) WHERE revision > 0 RETURNING id, revision, about)
			INSERT INTO revisions SELECT * FROM revised`)
		return err
	})
}
