package store

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5/pgxpool"
)

// Maintenance is a database as it stands. Unlike Open, it migrates nothing, so it is safe beside a running server of another version.
type Maintenance struct{ pool *pgxpool.Pool }

// OpenMaintenance connects.
func OpenMaintenance(ctx context.Context, url string) (*Maintenance, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("cannot reach the database: %w", err)
	}
	return &Maintenance{pool}, nil
}

// Close ends every connection.
func (m *Maintenance) Close() { m.pool.Close() }

// Origin says whose a database is, and from which Orrery.
type Origin struct {
	Schema    uint   `json:"schema"`
	PublicKey string `json:"publicKey"`
}

// Origin fails for a database that holds no registry, or one from a later Orrery.
func (m *Maintenance) Origin(ctx context.Context) (Origin, error) { return identify(ctx, m.pool) }

func identify(ctx context.Context, db querier) (Origin, error) {
	var found []Origin
	exists, err := hasTable(ctx, db, "registry")
	if exists {
		// A dirty step has not happened; see package migrations.
		found, err = all[Origin](ctx, db, `SELECT version - dirty::int, public_key FROM schema_migrations, registry`)
	}
	if err != nil {
		return Origin{}, err
	}
	if len(found) == 0 {
		return Origin{}, errNoRegistry
	}
	return found[0], CheckSchema(found[0].Schema)
}

var errNoRegistry = errors.New("the database holds no registry; give the settings that the server runs with")

func hasTable(ctx context.Context, db querier, name string) (bool, error) {
	found, err := column[bool](ctx, db, `SELECT true WHERE to_regclass($1) IS NOT NULL`, name)
	return len(found) > 0, err
}

// StoredRelease is what a release's bytes must match.
type StoredRelease struct {
	ID, MarketplaceID            int64
	Marketplace, Plugin, Version string
	Fingerprint, SHA256          string
	Size                         int64
	Signature                    []byte
	Purged                       bool
}

// ReleasesAfter returns up to limit releases in any state, in the order of their ids.
func (m *Maintenance) ReleasesAfter(ctx context.Context, id int64, limit int) ([]StoredRelease, error) {
	return all[StoredRelease](ctx, m.pool, `
		SELECT r.id, m.id, m.name, p.name, r.version, r.fingerprint, r.sha256, r.size, r.signature, r.purged
		FROM releases r JOIN plugins p ON p.id = r.plugin_id JOIN marketplaces m ON m.id = p.marketplace_id
		WHERE r.id > $1 ORDER BY r.id LIMIT $2`, id, limit)
}

// OpenTarball reads a release's bytes as the server would.
func (m *Maintenance) OpenTarball(ctx context.Context, r StoredRelease) io.Reader {
	return openTarball(ctx, m.pool, r.MarketplaceID, r.SHA256, r.Size)
}
