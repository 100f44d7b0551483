package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/wire"
)

// Plugin is a plugin's place in its marketplace.
type Plugin struct {
	ID   int64
	Name string
	// Present says that its source, its pick or its publisher offers it. Listed also needs a latest release, and a name that the policy admits.
	Present, Listed bool
	// LatestID is 0 if no release is live. HeadID is what its branch or its pick holds, and 0 if it is published.
	LatestID, HeadID int64
	Listing          wire.Listing
	// InputKey is what the head was made from, and Notes say where it differs from that.
	InputKey   string
	Notes      []string `json:",omitempty"`
	WordsKey   string
	Deprecated *wire.Decision
	// DueAt is when its held releases are next judged.
	DueAt *time.Time
}

const (
	pluginColumns = `id, name, present, listed, latest_id, head_id, listing, input_key, notes, words_key, deprecated, due_at`
	selectPlugins = `SELECT ` + pluginColumns + ` FROM plugins p `
)

func (p *Plugin) values() []any {
	return []any{p.ID, p.Name, p.Present, p.Listed, p.LatestID, p.HeadID, p.Listing, p.InputKey, orEmpty(p.Notes), p.WordsKey, p.Deprecated, p.DueAt}
}

// Contents is a whole marketplace at one moment.
type Contents struct {
	Header
	// Plugins are sorted by name, and Releases come oldest first.
	Plugins     []Plugin
	Releases    []Release
	Revocations []Revocation
}

// Header is a marketplace without its plugins.
type Header struct {
	Marketplace
	About  About
	Policy wire.Policy
}

const selectHeader = `SELECT ` + marketplaceColumns + `, m.about, m.policy FROM marketplaces m WHERE id = $1`

// Contents reads a marketplace.
func (s *Store) Contents(ctx context.Context, marketplaceID int64) (*Contents, error) {
	var contents Contents
	err := pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		header, err := one[Header](ctx, tx, "such marketplace any more", selectHeader, marketplaceID)
		if err != nil {
			return err
		}
		contents.Header = *header
		batch := &pgx.Batch{}
		queueAll(batch, &contents.Plugins, selectPlugins+`WHERE marketplace_id = $1 ORDER BY lower(name) COLLATE "C"`, marketplaceID)
		queueAll(batch, &contents.Releases, `SELECT `+releaseColumns+fromReleases+`WHERE p.marketplace_id = $1 ORDER BY r.id`, marketplaceID)
		queueAll(batch, &contents.Revocations, selectRevocations, ident.Key(header.Name))
		return tx.SendBatch(ctx, batch).Close()
	})
	return &contents, err
}

// PluginNamed finds a plugin.
func (s *Store) PluginNamed(ctx context.Context, m Marketplace, name string) (*Plugin, error) {
	return one[Plugin](ctx, s.pool, fmt.Sprintf("plugin %.130q in %s", name, m.Name),
		selectPlugins+`WHERE marketplace_id = $1 AND lower(name) = lower($2)`, m.ID, storable(name))
}

// Mirrored is what a sync needs to know of a plugin to tell whether it has changed.
type Mirrored struct {
	Name     string
	Present  bool
	InputKey string
	Notes    []string
	// Tarballs are the hashes of all its releases.
	Tarballs []string
}

// Mirrored lists a marketplace's plugins.
func (s *Store) Mirrored(ctx context.Context, marketplaceID int64) ([]Mirrored, error) {
	return all[Mirrored](ctx, s.pool, `
		SELECT name, present, input_key, notes, ARRAY(SELECT sha256 FROM releases WHERE plugin_id = p.id)
		FROM plugins p WHERE marketplace_id = $1`, marketplaceID)
}

// ReadTags lists the keys of the tags that have been read.
func (s *Store) ReadTags(ctx context.Context, marketplaceID int64) ([]string, error) {
	return column[string](ctx, s.pool, `SELECT key FROM mirror_tags WHERE marketplace_id = $1`, marketplaceID)
}

// Due is the plugins of one marketplace whose time has come.
type Due struct {
	MarketplaceID int64
	Plugins       []string
}

// Due lists them.
func (s *Store) Due(ctx context.Context) ([]Due, error) {
	return all[Due](ctx, s.pool, `SELECT marketplace_id, array_agg(name) FROM plugins WHERE due_at <= now() GROUP BY 1`)
}
