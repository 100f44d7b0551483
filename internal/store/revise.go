package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/wire"
)

// NewRelease is a release with all its parts.
type NewRelease struct {
	Revisable
	Derived   Derived
	Signature []byte
}

// Entry is a plugin's new place in the listing. For one that is not listed, Retained is set if its latest release has changed.
type Entry struct {
	*Plugin
	Retained bool
}

// Revision is everything that one transaction writes to one marketplace.
type Revision struct {
	// About and Number are the marketplace's; Number stays as it was if the index does.
	About  About
	Number int64
	// Policy and Audience are set if they change.
	Policy   *wire.Policy
	Audience *wire.Audience

	NewPlugins, ChangedPlugins []*Plugin
	// Relisted are those of the above whose place in the listing changed.
	Relisted []Entry
	// MoreListed is by how many the listing grows, or shrinks.
	MoreListed  int
	NewReleases []*NewRelease
	// ChangedReleases have a new Standing or Listing, and Purged are the ids of those whose bytes go.
	ChangedReleases []*Revisable
	Purged          []int64
	NewNames        []ReleaseName
	// Unindexed plugins lose the words that they had, and then Documents are added.
	Unindexed []int64
	Documents []Document

	NewOwners   []Owner
	Revocations []*Revocation
	Picks       []*Pick
	// Tarball, if set, is stored in the same transaction. A sync stores its own ahead.
	Tarball *Tarball

	// Mirror is set by a sync.
	Mirror  *MirrorState
	Events  []Event
	Notices []wire.Notice
}

// MirrorState is what a sync records along with the releases that it made.
type MirrorState struct {
	Commit   string
	Problems []wire.Problem
	// Adopted, if set, is what the mirror follows from now on.
	Adopted  *Proposal
	ReadTags []string
}

// statementsAtOnce bounds memory: while pgx is still sending a batch, it gives each answer a buffer of its own.
const statementsAtOnce = 200

// Write stores a revision of a marketplace from Lock.
func (t *Tx) Write(ctx context.Context, m Marketplace, revision *Revision) error {
	if revision.Tarball != nil {
		if err := addTarballs(ctx, t.tx.Conn(), m.ID, []Tarball{*revision.Tarball}); err != nil {
			return err
		}
	}
	if err := copyNewRows(ctx, t.tx, m, revision); err != nil {
		return err
	}
	batch := &pgx.Batch{}
	queueUpdates(batch, m, revision)
	queuePurge(batch, m.ID, revision.Purged)
	queueWords(batch, m.ID, revision.Unindexed, revision.Documents)
	queueMirrorState(batch, m.ID, revision.Mirror)
	for i := range revision.Events {
		queueEvent(batch, &revision.Events[i])
	}
	t.wipe = t.wipe || len(revision.Purged) > 0
	for part := range slices.Chunk(batch.QueuedQueries, statementsAtOnce) {
		if err := t.tx.SendBatch(ctx, &pgx.Batch{QueuedQueries: part}).Close(); err != nil {
			return err
		}
	}
	return t.store.queueNotices(ctx, t.tx, m.ID, revision.Notices...)
}

func copyRows[Row any](ctx context.Context, tx pgx.Tx, table, columns string, rows []Row, values func(Row) []any) error {
	if len(rows) == 0 {
		return nil
	}
	names := strings.Fields(strings.ReplaceAll(columns, ",", " "))
	_, err := tx.CopyFrom(ctx, pgx.Identifier{table}, names, pgx.CopyFromSlice(len(rows), func(i int) ([]any, error) {
		return values(rows[i]), nil
	}))
	return err
}

const changingColumns = `state, prior_state, hold, decision, source_yank, live_since, purged, branch_since, branch_last, retreated, listing`

func (r *Revisable) changing() []any {
	return []any{r.State, r.PriorState, r.Hold, r.Decision, r.SourceYank, r.LiveSince, r.Purged, r.BranchSince, r.BranchLast, r.Retreated, r.Listing}
}

func copyNewRows(ctx context.Context, tx pgx.Tx, m Marketplace, revision *Revision) error {
	// After one fails the rest fail too, for that reason alone.
	return cmp.Or(
		copyRows(ctx, tx, "plugins", pluginColumns+", marketplace_id", revision.NewPlugins, func(p *Plugin) []any { return append(p.values(), m.ID) }),
		copyRows(ctx, tx, "releases", `id, plugin_id, version, declared, fingerprint, sha256, size, created_at, extras, signature, provenance, authors, `+
			changingColumns+", "+derivedColumns, revision.NewReleases, func(r *NewRelease) []any {
			fixed := []any{r.ID, r.PluginID, r.Version, r.Declared, r.Fingerprint, r.SHA256, r.Size, r.CreatedAt, r.Extras, r.Signature, r.Provenance, allStorable(r.Authors)}
			return append(append(fixed, r.changing()...), r.Derived.values()...)
		}),
		copyRows(ctx, tx, "owners", "plugin_id, who", revision.NewOwners, func(o Owner) []any { return []any{o.PluginID, o.Who} }),
		copyRows(ctx, tx, "release_names", "marketplace, plugin, version, declared, fingerprint", revision.NewNames, func(n ReleaseName) []any {
			return []any{ident.Key(m.Name), n.Plugin, n.Version, n.Declared, n.Fingerprint}
		}),
		copyRows(ctx, tx, "revision_entries", "marketplace_id, revision, plugin_id, release_id, listing, retained_id", revision.Relisted, func(e Entry) []any {
			switch {
			case e.Listed:
				return []any{m.ID, revision.Number, e.ID, e.LatestID, e.Listing, nil}
			case e.Retained:
				return []any{m.ID, revision.Number, e.ID, nil, nil, e.LatestID}
			}
			return []any{m.ID, revision.Number, e.ID, nil, nil, nil}
		}),
	)
}

func queueUpdates(batch *pgx.Batch, m Marketplace, revision *Revision) {
	for _, p := range revision.ChangedPlugins {
		batch.Queue(`UPDATE plugins SET (`+pluginColumns+`) = ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) WHERE id = $1`, p.values()...)
	}
	for _, r := range revision.ChangedReleases {
		batch.Queue(`UPDATE releases SET (`+changingColumns+`) = ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) WHERE id = $12`, append(r.changing(), r.ID)...)
	}
	for _, r := range revision.Revocations {
		queueRevocation(batch, ident.Key(m.Name), r)
	}
	for _, p := range revision.Picks {
		queuePick(batch, p)
	}
	if revision.Number != m.Revision {
		batch.Queue(`INSERT INTO revisions VALUES ($1, $2, $3)`, m.ID, revision.Number, revision.About)
	}
	if batch.Len()+len(revision.NewReleases) > 0 || revision.Policy != nil || revision.Audience != nil {
		batch.Queue(`
			UPDATE marketplaces SET about = $2, revision = $3, generation = generation + 1, policy = coalesce($4, policy), audience = coalesce($5, audience),
				listed = listed + $6
			WHERE id = $1`, m.ID, revision.About, revision.Number, revision.Policy, revision.Audience, revision.MoreListed)
	}
}

func queueMirrorState(batch *pgx.Batch, id int64, state *MirrorState) {
	if state == nil {
		return
	}
	// The settled key is set again when the sync ends; one that is cut off must not leave the old key standing.
	batch.Queue(`UPDATE mirrors SET commit = $2, problems = $3, settled_key = '' WHERE marketplace_id = $1`, id, state.Commit, orEmpty(state.Problems))
	if len(state.ReadTags) > 0 {
		batch.Queue(`INSERT INTO mirror_tags SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING`, id, state.ReadTags)
	}
	if adopted := state.Adopted; adopted != nil {
		batch.Queue(`UPDATE mirrors SET source = $2, ref = $3, credential = $4 WHERE marketplace_id = $1`, id, adopted.Source, adopted.Ref, adopted.Credential)
		queueSettings(batch, id, adopted.Settings)
		queueEvent(batch, &adopted.Event)
	}
}

// Resync has a mirror read every entry and tag again, as it must once more names are admitted.
func (t *Tx) Resync(ctx context.Context, marketplaceID int64) error {
	if _, err := t.tx.Exec(ctx, `DELETE FROM mirror_tags WHERE marketplace_id = $1`, marketplaceID); err != nil {
		return err
	}
	_, err := t.tx.Exec(ctx, `UPDATE mirrors SET settled_key = '', next_sync_at = now() WHERE marketplace_id = $1`, marketplaceID)
	return err
}
