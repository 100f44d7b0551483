package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// ClaimPublicKey records key if the database has none yet, and returns the one it has. An empty key only asks.
func (s *Store) ClaimPublicKey(ctx context.Context, key string) (claimed string, err error) {
	if key != "" {
		_, err = s.pool.Exec(ctx, `INSERT INTO registry (public_key) VALUES ($1) ON CONFLICT DO NOTHING`, key)
	}
	if err == nil {
		err = s.pool.QueryRow(ctx, `SELECT coalesce((SELECT public_key FROM registry), '')`).Scan(&claimed)
	}
	return claimed, err
}

// UsePublicKey has every replica sign with this key from now on.
func (m *Maintenance) UsePublicKey(ctx context.Context, key string) error {
	batch := &pgx.Batch{}
	queueRotation(batch, key)
	batch.Queue(announceChange)
	return m.pool.SendBatch(ctx, batch).Close() // a batch is one transaction
}

// queueRotation must suit every version of the schema, since a restore does it before migrating.
func queueRotation(batch *pgx.Batch, key string) {
	batch.Queue(`UPDATE registry SET public_key = $1`, key)
	queueEvent(batch, new(Operator.Did("key.rotate", Marketplace{}, key, "")))
}

// ReplaceSignature stores a release's signature by a later key.
func (s *Store) ReplaceSignature(ctx context.Context, releaseID int64, signature []byte) error {
	// To the trigger, writing the same one twice is a change: it would lock the plugin after the release, and writers do the reverse.
	_, err := s.pool.Exec(ctx, `UPDATE releases SET signature = $2 WHERE id = $1 AND signature <> $2`, releaseID, signature)
	return err
}
