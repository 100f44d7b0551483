package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/powers"
	"orrery.internal/orrery/internal/stock"
	"orrery.internal/orrery/internal/wire"
)

// Release is what is known of a release without reading its larger parts.
type Release struct {
	ID, PluginID                   int64
	Version, Declared, Fingerprint string
	Standing
	SHA256    string
	Size      int64
	CreatedAt time.Time
	Extras    stock.Extras
	Kinds     []card.Kind
	Agents    []string
	Logo      string
	// PowersKey is its card's, or UnknownPowers.
	PowersKey string
}

// UnknownPowers is the key of a release whose card has yet to be made again.
const UnknownPowers = "?"

// Standing is the part of a release that changes. Its pointers are replaced, never written through.
type Standing struct {
	// PriorState is what a revoked release was.
	State, PriorState wire.State
	Hold              *Hold
	Decision          *wire.Decision
	// SourceYank is the yank that is in force where a picked release comes from.
	SourceYank *wire.Decision
	// LiveSince is the revision at which it was let through.
	LiveSince int64
	Purged    bool
	// BranchSince and BranchLast are the revisions at which the branch first and last came to it; 0 for one known only from a tag.
	BranchSince, BranchLast int64
	Retreated               bool
}

// Hold marks a release that the policy has yet to let through or, if it is live, to make the latest.
type Hold struct {
	wire.Hold
	// Approved is set once a reviewer has passed it, and Early if they also waived its age.
	Approved bool `json:"approved,omitempty"`
	Early    bool `json:"early,omitempty"`
	// After has the fingerprints whose revocations it has been held for. That outlasts their quarantines, or
	// approving a mended release would let the unmended ones through.
	After []string `json:"after,omitempty"`
	// Rejected is set once it has been, so that reopening it is no approval.
	Rejected bool `json:"rejected,omitempty"`
	// Dropped is set on a live release whose return as the latest was rejected, or is asked for no more. Only a fallback takes it.
	Dropped bool `json:"dropped,omitempty"`
}

// Waits reports whether the release is in the review queue.
func (s *Standing) Waits() bool {
	return s.Hold != nil && !s.Hold.Dropped && (s.State == wire.StateHeld || s.State == wire.StateLive)
}

// Waiting returns what the release waits for, or nil.
func (s *Standing) Waiting() *wire.Hold {
	if !s.Waits() {
		return nil
	}
	return &s.Hold.Hold
}

// Unreleased reports whether only reviewers and owners have ever been told of the release.
func (s *Standing) Unreleased() bool {
	unreleased := func(state wire.State) bool { return state == wire.StateHeld || state == wire.StateRejected }
	return unreleased(s.State) || unreleased(s.PriorState)
}

const releaseColumns = `r.id, r.plugin_id, r.version, r.declared, r.fingerprint, r.state, r.prior_state, r.hold, r.decision, r.source_yank, r.live_since, r.purged,
	r.branch_since, r.branch_last, r.retreated, r.sha256, r.size, r.created_at, r.extras, r.kinds, r.agents, r.logo, r.powers_key`

const fromReleases = ` FROM releases r JOIN plugins p ON p.id = r.plugin_id `

// Revisable is a release with all that the rules go by.
type Revisable struct {
	Release
	Listing           wire.Listing
	Provenance        wire.Provenance
	Authors           []string
	Warnings, Servers []string
}

const revisableColumns = releaseColumns + `, r.listing, r.provenance, r.authors, r.warnings, r.servers`

// Signature returns a release's signature.
func (s *Store) Signature(ctx context.Context, releaseID int64) ([]byte, error) {
	row, err := one[struct{ Signature []byte }](ctx, s.pool, "such release any more", `SELECT signature FROM releases WHERE id = $1`, releaseID)
	if err != nil {
		return nil, err
	}
	return row.Signature, nil
}

// Details are the parts of a plugin that are too large to keep in memory.
type Details struct {
	// Card is one release's, or nil. Provenances are the plugin's by release id, and Problems are the marketplace's.
	Card        *card.Card
	Provenances map[int64]wire.Provenance
	Problems    []wire.Problem
	Owners      []string
}

// Details reads them. releaseID may be 0.
func (s *Store) Details(ctx context.Context, marketplaceID, pluginID, releaseID int64) (*Details, error) {
	return one[Details](ctx, s.pool, "such plugin any more", `
		SELECT (SELECT card FROM releases WHERE id = $3 AND NOT purged), (SELECT json_object_agg(id, provenance) FROM releases WHERE plugin_id = $2),
			coalesce((SELECT problems FROM mirrors WHERE marketplace_id = $1), '[]'), ARRAY(SELECT who FROM owners WHERE plugin_id = $2 ORDER BY 1)
		FROM plugins WHERE id = $2`, marketplaceID, pluginID, releaseID)
}

// Derived is what the reader makes of a tarball.
type Derived struct {
	ReaderVersion   int
	Agents          []string
	Logo, PowersKey string
	Card            *card.Card
}

const derivedColumns = `reader_version, agents, logo, powers_key, card, kinds, commands, hosts, events, warnings, servers`

func (d Derived) values() []any {
	s := powers.Of(d.Card)
	return []any{
		d.ReaderVersion, orEmpty(d.Agents), storable(d.Logo), d.PowersKey, d.Card, d.Card.Kinds(),
		allStorable(s.Commands), allStorable(s.Hosts), allStorable(s.Events), allStorable(s.Warnings), allStorable(s.Servers),
	}
}

// OutdatedRelease is one whose card an earlier reader made.
type OutdatedRelease struct {
	ID, PluginID, MarketplaceID int64
	Plugin, Fingerprint, SHA256 string
	Size                        int64
}

// OutdatedReleases returns some of them, newest first.
func (s *Store) OutdatedReleases(ctx context.Context, readerVersion int, beforeID int64) ([]OutdatedRelease, error) {
	return all[OutdatedRelease](ctx, s.pool, `SELECT r.id, p.id, p.marketplace_id, p.name, r.fingerprint, r.sha256, r.size`+fromReleases+`
		WHERE reader_version < $1 AND r.id < $2 AND NOT purged ORDER BY r.id DESC LIMIT 100`, readerVersion, beforeID)
}

// ReplaceDerived stores a release's new card, and has whatever was held for its old one judged again.
func (s *Store) ReplaceDerived(ctx context.Context, release OutdatedRelease, derived Derived) error {
	return s.change(ctx, &Event{}, func(tx pgx.Tx) error {
		batch := &pgx.Batch{}
		batch.Queue(`UPDATE marketplaces SET generation = generation + 1 WHERE id = $1`, release.MarketplaceID)
		batch.Queue(`UPDATE releases SET (`+derivedColumns+`) = ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) WHERE id = $12 AND reader_version < $1 AND NOT purged`,
			append(derived.values(), release.ID)...)
		batch.Queue(`UPDATE revocations SET powers_key = $3 WHERE fingerprint = $2 AND marketplace = (SELECT lower(name) FROM marketplaces WHERE id = $1)`,
			release.MarketplaceID, release.Fingerprint, derived.PowersKey)
		batch.Queue(`UPDATE plugins SET due_at = now() WHERE id = $1 AND EXISTS (SELECT FROM releases WHERE plugin_id = $1 AND hold IS NOT NULL)`, release.PluginID)
		return tx.SendBatch(ctx, batch).Close()
	})
}
