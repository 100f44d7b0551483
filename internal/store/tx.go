package store

import (
	"context"
	"io"

	"github.com/jackc/pgx/v5"

	"orrery.internal/orrery/internal/ident"
)

// Tx is a transaction that revises marketplaces. So that two never wait for each other, it locks a mirror
// before any hosted marketplace, and those in the order of their ids.
type Tx struct {
	tx    pgx.Tx
	store *Store
	wipe  bool
}

// Transact runs do in one transaction.
func (s *Store) Transact(ctx context.Context, do func(*Tx) error) error {
	return s.transact(ctx, s.pool, do)
}

// Transact is Store.Transact on the lock's own connection.
func (l *SyncLock) Transact(ctx context.Context, do func(*Tx) error) error {
	return l.store.transact(ctx, l.conn, do)
}

func (s *Store) transact(ctx context.Context, db beginner, do func(*Tx) error) error {
	return s.changeOn(ctx, db, &Event{}, func(tx pgx.Tx) error {
		t := &Tx{tx: tx, store: s}
		err := do(t)
		if err == nil && t.wipe { // last, as this lock is shared by all marketplaces
			_, err = tx.Exec(ctx, wipeCaches)
		}
		return err
	})
}

// Lock returns a marketplace, which no one else can change until the transaction ends.
func (t *Tx) Lock(ctx context.Context, marketplaceID int64) (*Header, error) {
	return one[Header](ctx, t.tx, "such marketplace any more", selectHeader+` FOR NO KEY UPDATE`, marketplaceID)
}

// Before is the part of a locked marketplace that a revision concerns.
type Before struct {
	Header
	Plugins []Plugin
	// Releases come oldest first, and Names are all that these plugins' releases have ever had.
	Releases []*Revisable
	Names    []ReleaseName
	Owners   []Owner
	// Picks are these plugins' own, and Pickers those that other marketplaces have made of them, by marketplace.
	Picks, Pickers []Pick
	// Revocations are the whole marketplace's.
	Revocations []Revocation
	// FreeIDs are for new plugins and releases, in rising order.
	FreeIDs []int64
	// NextRevision is the clock in microseconds, or the last revision plus one if the clock is behind.
	NextRevision int64
	// NameFloor is the lowest N for a new +rN. While Restored is set, a version's first content takes one too,
	// as it does for the plugins, by ident.Key, that are Unread since a restore.
	NameFloor int
	Restored  bool
	Unread    []string
}

// ReleaseName is a version's tombstone. Plugin is an ident.Key.
type ReleaseName struct{ Plugin, Version, Declared, Fingerprint string }

// Owner is one who may publish a plugin.
type Owner struct {
	PluginID int64
	Who      string
}

// clock is the time as a revision.
const clock = `(extract(epoch FROM clock_timestamp()) * 1e6)::bigint`

func keysOf(plugins []string) []string {
	keys := make([]string, len(plugins))
	for i, name := range plugins {
		keys[i] = ident.Key(storable(name))
	}
	return keys
}

const concerned = `WHERE p.marketplace_id = $1 AND lower(p.name) = ANY($2) `

// Read reads the named plugins of a marketplace from Lock, and takes this many ids.
func (t *Tx) Read(ctx context.Context, header *Header, plugins []string, ids int) (*Before, error) {
	before, keys, name := &Before{Header: *header}, keysOf(plugins), ident.Key(header.Name)
	batch := &pgx.Batch{}
	queueAll(batch, &before.Plugins, selectPlugins+concerned+`ORDER BY id`, header.ID, keys)
	queueEach(batch, &before.Releases, newRepeats().inRevisable, `SELECT `+revisableColumns+fromReleases+concerned+`ORDER BY r.id`, header.ID, keys)
	queueAll(batch, &before.Owners, `SELECT plugin_id, who FROM owners JOIN plugins p ON p.id = plugin_id `+concerned, header.ID, keys)
	queueAll(batch, &before.Names, `SELECT plugin, version, declared, fingerprint FROM release_names WHERE marketplace = $1 AND plugin = ANY($2)`, name, keys)
	queueAll(batch, &before.Picks, selectPicks+`WHERE marketplace_id = $1 AND plugin = ANY($2)`, header.ID, keys)
	queueAll(batch, &before.Pickers, selectPicks+`WHERE source = $1 AND plugin = ANY($2) ORDER BY marketplace_id`, name, keys)
	queueAll(batch, &before.Revocations, selectRevocations, name)
	batch.Queue(`
		SELECT ARRAY(SELECT nextval('ids') FROM generate_series(1, $1::int)), greatest(revision + 1, `+clock+`), name_floor, restored, unread
		FROM marketplaces, registry WHERE id = $2`, ids, header.ID).
		QueryRow(func(row pgx.Row) error {
			return row.Scan(&before.FreeIDs, &before.NextRevision, &before.NameFloor, &before.Restored, &before.Unread)
		})
	return before, t.tx.SendBatch(ctx, batch).Close()
}

// PluginNames lists all of a marketplace's.
func (t *Tx) PluginNames(ctx context.Context, marketplaceID int64) ([]string, error) {
	return column[string](ctx, t.tx, `SELECT name FROM plugins WHERE marketplace_id = $1`, marketplaceID)
}

// Twins lists the plugins that have ever had the same bytes as one of these, and those held for a revocation of such bytes.
func (t *Tx) Twins(ctx context.Context, marketplaceID int64, plugins []string) ([]string, error) {
	return column[string](ctx, t.tx, `
		WITH theirs AS (SELECT r.fingerprint`+fromReleases+concerned+`)
		SELECT lower(p.name)`+fromReleases+`WHERE p.marketplace_id = $1 AND r.fingerprint = ANY(ARRAY(TABLE theirs))
		UNION SELECT unnest(quarantined) FROM revocations
		WHERE marketplace = (SELECT lower(name) FROM marketplaces WHERE id = $1) AND fingerprint = ANY(ARRAY(TABLE theirs))`, marketplaceID, keysOf(plugins))
}

// Derived reads these releases' cards, by id.
func (t *Tx) Derived(ctx context.Context, releaseIDs []int64) (map[int64]Derived, error) {
	rows, err := all[struct {
		ID int64
		Derived
	}](ctx, t.tx, `SELECT id, reader_version, agents, logo, powers_key, card FROM releases WHERE id = ANY($1)`, releaseIDs)
	derived := make(map[int64]Derived, len(rows))
	for _, row := range rows {
		derived[row.ID] = row.Derived
	}
	return derived, err
}

// OpenTarball is Store.OpenTarball within the transaction.
func (t *Tx) OpenTarball(ctx context.Context, marketplaceID int64, sha256 string, size int64) *io.SectionReader {
	return openTarball(ctx, t.tx, marketplaceID, sha256, size)
}

// CopyTarball gives one marketplace its own copy of another's tarball.
func (t *Tx) CopyTarball(ctx context.Context, from, to int64, sha256 string) error {
	_, err := t.tx.Exec(ctx, `
		INSERT INTO tarball_chunks SELECT $2, sha256, position, content FROM tarball_chunks WHERE marketplace_id = $1 AND sha256 = $3
		ON CONFLICT DO NOTHING`, from, to, sha256)
	return err
}

// MarketplacesByID reads these marketplaces, without locking them.
func (t *Tx) MarketplacesByID(ctx context.Context, ids []int64) ([]Marketplace, error) {
	return all[Marketplace](ctx, t.tx, `SELECT `+marketplaceColumns+` FROM marketplaces m WHERE id = ANY($1)`, ids)
}
