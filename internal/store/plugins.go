package store

import (
	"context"
	"fmt"
	"math"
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

// Contents is a marketplace at one moment.
type Contents struct {
	Header
	Mark Mark
	// Whole says that Plugins are all that there are. Otherwise they include all that have changed.
	Whole bool
	// Plugins are sorted by name.
	Plugins     []*Plugin
	Releases    []*Release
	Revocations []Revocation
}

// Mark is how far a marketplace has been read. The zero Mark is before everything.
type Mark struct {
	read                  bool
	generation, nameFloor int64
}

// follows is false across a restore, which takes back changes without a trace in the rows. It moves the name floor.
func (m Mark) follows(earlier Mark) bool {
	return earlier.read && m.generation >= earlier.generation && m.nameFloor == earlier.nameFloor
}

// Header is a marketplace without its plugins.
type Header struct {
	Marketplace
	About  About
	Policy wire.Policy
}

const selectHeader = `SELECT ` + marketplaceColumns + `, m.about, m.policy FROM marketplaces m WHERE id = $1`

// Until it has been analysed, a table that has just been filled tempts the planner to read all of it.
const preferIndexes = `SELECT set_config('enable_seqscan', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true)`

// Contents reads the plugins of a marketplace that have changed since a mark, each with all its releases.
func (s *Store) Contents(ctx context.Context, marketplaceID int64, since Mark) (*Contents, error) {
	var contents Contents
	err := pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		header, err := one[struct {
			Header
			NameFloor int64
		}](ctx, tx, "such marketplace any more", `
			SELECT `+marketplaceColumns+`, m.about, m.policy, coalesce((SELECT name_floor FROM registry), 0) FROM marketplaces m WHERE id = $1`, marketplaceID)
		if err != nil {
			return err
		}
		contents.Header, contents.Mark = header.Header, Mark{true, header.Generation, header.NameFloor}
		if contents.Whole = !contents.Mark.follows(since); contents.Whole {
			since.generation = math.MinInt64
		}
		const changed = `WHERE p.marketplace_id = $1 AND p.changed >= $2 `
		batch, common := &pgx.Batch{}, newRepeats()
		batch.Queue(preferIndexes)
		queueEach(batch, &contents.Plugins, func(p *Plugin) { common.share(&p.Listing.Category) },
			selectPlugins+changed+`ORDER BY lower(name) COLLATE "C"`, marketplaceID, since.generation)
		// OFFSET 0 has the releases found plugin by plugin, however many plugins the planner expects.
		queueEach(batch, &contents.Releases, common.inRelease, `
			SELECT r.* FROM plugins p, LATERAL (SELECT `+releaseColumns+` FROM releases r WHERE r.plugin_id = p.id OFFSET 0) r `+changed,
			marketplaceID, since.generation)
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
}

// Mirrored lists a marketplace's plugins.
func (s *Store) Mirrored(ctx context.Context, marketplaceID int64) ([]Mirrored, error) {
	return all[Mirrored](ctx, s.pool, `SELECT name, present, input_key, notes FROM plugins WHERE marketplace_id = $1`, marketplaceID)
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
