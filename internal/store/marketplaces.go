package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/wire"
)

// Marketplace is what every view needs to know of a marketplace.
type Marketplace struct {
	ID                   int64
	Name                 string
	Audience             wire.Audience
	Revision, Generation int64
	// Purges counts the times that its history was rewritten.
	Purges int64
}

const marketplaceColumns = `m.id, m.name, m.audience, m.revision, m.generation, m.purges`

// About is what a marketplace file says besides its entries.
type About struct {
	// File is empty for a source that has none, such as a single plugin.
	File string `json:"file,omitempty"`
	// Name is what upstream calls the marketplace, and so what its plugins' dependencies call it.
	Name        string             `json:"name,omitempty"`
	Description string             `json:"description,omitempty"`
	Owner       wire.Person        `json:"owner"`
	Renames     map[string]*string `json:"renames,omitempty"`
}

// Upstream is what a mirror follows.
type Upstream struct {
	Source string `json:"source"`
	Ref    string `json:"ref"`
	// Credential is sealed.
	Credential []byte `json:"credential"`
}

// Mirror is a marketplace with how it follows its source, and how that has gone.
type Mirror struct {
	Header
	Upstream
	// WebhookSecret is sealed.
	WebhookSecret             []byte
	IntervalSeconds, TagLimit int
	Paused                    bool
	NextSyncAt                time.Time
	Failures                  int
	Failure                   Text
	SyncedAt                  *time.Time
	Commit, SettledKey        string
	Problems                  []wire.Problem
	Listed                    int
}

const selectMirrors = `
	SELECT ` + marketplaceColumns + `, m.about, m.policy, coalesce(source, ''), coalesce(ref, ''), credential, webhook_secret,
		coalesce(interval_seconds, 0), coalesce(tag_limit, 0), paused IS TRUE, coalesce(next_sync_at, now()), coalesce(failures, 0),
		coalesce(failure, '""'), synced_at, coalesce(commit, ''), coalesce(settled_key, ''), coalesce(problems, '[]'), m.listed
	FROM marketplaces m LEFT JOIN mirrors r ON r.marketplace_id = m.id `

// Hosted reports whether the marketplace is published to. It then has none of a mirror's fields.
func (m *Mirror) Hosted() bool { return m.Source == "" }

// Marketplaces lists those that are served, by name.
func (s *Store) Marketplaces(ctx context.Context) ([]Marketplace, error) {
	return all[Marketplace](ctx, s.pool, `SELECT `+marketplaceColumns+` FROM marketplaces m WHERE revision > 0 ORDER BY lower(name)`)
}

// Mirrors returns these mirrors, by name.
func (s *Store) Mirrors(ctx context.Context, ids []int64) ([]Mirror, error) {
	return all[Mirror](ctx, s.pool, selectMirrors+`WHERE m.id = ANY($1) ORDER BY lower(m.name)`, ids)
}

// Mirror returns one mirror.
func (s *Store) Mirror(ctx context.Context, id int64) (*Mirror, error) {
	return one[Mirror](ctx, s.pool, "such marketplace any more", selectMirrors+`WHERE m.id = $1`, id)
}

// MirrorNamed finds a mirror, even one whose first sync has not ended.
func (s *Store) MirrorNamed(ctx context.Context, name string) (*Mirror, error) {
	return one[Mirror](ctx, s.pool, fmt.Sprintf("marketplace %q", name), selectMirrors+`WHERE lower(m.name) = lower($1)`, storable(name))
}

// AddMirror stores a mirror's name, audience, policy, upstream, interval and tag limit, and queues its first sync.
func (s *Store) AddMirror(ctx context.Context, event Event, mirror Mirror) (sync *wire.Sync, err error) {
	err = s.change(ctx, &event, func(tx pgx.Tx) error {
		if err := tx.QueryRow(ctx, `
			WITH added AS (INSERT INTO marketplaces (name, audience, policy) VALUES ($1, $2, $8) RETURNING id)
			INSERT INTO mirrors (marketplace_id, source, ref, credential, interval_seconds, tag_limit)
			SELECT id, $3, $4, $5, $6, $7 FROM added RETURNING marketplace_id`,
			mirror.Name, mirror.Audience, mirror.Source, mirror.Ref, mirror.Credential, mirror.IntervalSeconds, mirror.TagLimit, mirror.Policy,
		).Scan(&mirror.ID); err != nil {
			return err
		}
		event.Marketplace = mirror.Marketplace
		sync, err = s.queueSync(ctx, tx, mirror.ID, nil)
		return err
	})
	return sync, explainTaken(err, mirror.Name)
}

func explainTaken(err error, name string) error {
	if isDuplicate(err) {
		return fault.Conflict.Errorf("there is already a marketplace %q; edit it, remove it, or choose another name", name)
	}
	return err
}

// AddHosted stores a marketplace with an empty first revision.
func (s *Store) AddHosted(ctx context.Context, event Event, m Header) error {
	event.Marketplace = m.Marketplace
	return explainTaken(s.change(ctx, &event, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `
			WITH added AS (INSERT INTO marketplaces (name, audience, about, policy, revision) VALUES ($1, $2, $3, $4, `+clock+`) RETURNING id, revision, about)
			INSERT INTO revisions SELECT * FROM added RETURNING marketplace_id`, m.Name, m.Audience, m.About, m.Policy).Scan(&event.Marketplace.ID)
	}), m.Name)
}

// SetWebhookSecret replaces a mirror's sealed secret; nil removes it.
func (s *Store) SetWebhookSecret(ctx context.Context, event Event, sealed []byte) error {
	return s.changeRows(ctx, event, "such mirror", `UPDATE mirrors SET webhook_secret = $2 WHERE marketplace_id = $1`, event.Marketplace.ID, sealed)
}

// Proposal is an edit that takes effect only when a sync from its upstream has succeeded.
type Proposal struct {
	Upstream
	Settings Settings `json:"settings"`
	// Event is recorded if it does.
	Event Event `json:"event"`
}

// Settings changes the fields that are not nil.
type Settings struct {
	Audience        *wire.Audience `json:"audience"`
	IntervalSeconds *int           `json:"intervalSeconds"`
	TagLimit        *int           `json:"tagLimit"`
	Paused          *bool          `json:"paused"`
}

// EditMirror applies settings to the event's marketplace now.
func (s *Store) EditMirror(ctx context.Context, event Event, settings Settings) error {
	return s.change(ctx, &event, func(tx pgx.Tx) error {
		batch := &pgx.Batch{}
		queueSettings(batch, event.Marketplace.ID, settings)
		return tx.SendBatch(ctx, batch).Close()
	})
}

func queueSettings(batch *pgx.Batch, id int64, settings Settings) {
	batch.Queue(`UPDATE marketplaces SET audience = coalesce($2, audience) WHERE id = $1`, id, settings.Audience)
	batch.Queue(`
		UPDATE mirrors SET interval_seconds = coalesce($2, interval_seconds), tag_limit = coalesce($3, tag_limit),
			paused = coalesce($4, paused), next_sync_at = least(next_sync_at, now() + make_interval(secs => $2))
		WHERE marketplace_id = $1`, id, settings.IntervalSeconds, settings.TagLimit, settings.Paused)
}

// RemoveMarketplace deletes the event's marketplace with its releases. Their names stay taken, and its revocations stand.
func (s *Store) RemoveMarketplace(ctx context.Context, event Event) error {
	id := event.Marketplace.ID
	return s.change(ctx, &event, func(tx pgx.Tx) error {
		batch := &pgx.Batch{}
		batch.Queue(`SELECT FROM marketplaces WHERE id = $1 FOR UPDATE`, id)
		for _, counts := range []string{"downloads", "fetchers"} { // locked in the order in which AddFetches takes them
			batch.Queue(`DELETE FROM `+counts+` WHERE ctid = ANY(ARRAY(
				SELECT ctid FROM (SELECT *, ctid FROM `+counts+` WHERE plugin_id IN (SELECT id FROM plugins WHERE marketplace_id = $1) ORDER BY 1, 2, 3 FOR UPDATE) ordered))`, id)
		}
		batch.Queue(`DELETE FROM marketplaces WHERE id = $1`, id)
		batch.Queue(`DELETE FROM words WHERE marketplace_id = $1`, id)
		return tx.SendBatch(ctx, batch).Close()
	})
}

// AllMarketplaces lists every marketplace, served or not yet.
func (s *Store) AllMarketplaces(ctx context.Context) ([]Marketplace, error) {
	return all[Marketplace](ctx, s.pool, `SELECT `+marketplaceColumns+` FROM marketplaces m`)
}
