package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"orrery.internal/orrery/internal/wire"
)

// Pick is a plugin that a hosted marketplace takes, or once took, from a mirror.
type Pick struct {
	MarketplaceID int64
	// Source and Plugin are ident.Keys. SourceID tells the mirror from a later one of its name.
	Source, Plugin string
	SourceID       int64
	// Versions is a range or, if Pinned, a release's name. Empty follows the latest.
	Versions       string
	Pinned, Active bool
	// Granted is the widest audience that an admin of the source has given it, if one has.
	Granted wire.Audience
}

const (
	pickColumns = `marketplace_id, source, plugin, source_id, versions, pinned, active, granted`
	selectPicks = `SELECT ` + pickColumns + ` FROM picks `
)

// Picks lists all that a marketplace has ever had.
func (t *Tx) Picks(ctx context.Context, marketplaceID int64) ([]Pick, error) {
	return all[Pick](ctx, t.tx, selectPicks+`WHERE marketplace_id = $1`, marketplaceID)
}

// ActivePick is a pick with how its plugin stands. SourceAudience is empty if the source has been removed.
type ActivePick struct {
	Pick
	Name, Wanted, Latest string
	Present              bool
	SourceAudience       wire.Audience
}

// ActivePicks lists a marketplace's, by plugin.
func (s *Store) ActivePicks(ctx context.Context, marketplaceID int64) ([]ActivePick, error) {
	return all[ActivePick](ctx, s.pool, `
		SELECT k.*, p.name, (SELECT version FROM releases WHERE id = head_id), coalesce((SELECT version FROM releases WHERE id = latest_id), ''), present,
			coalesce((SELECT audience FROM marketplaces WHERE id = source_id), '')
		FROM (`+selectPicks+`WHERE marketplace_id = $1 AND active) k JOIN plugins p ON p.marketplace_id = $1 AND lower(p.name) = plugin ORDER BY plugin`, marketplaceID)
}

func queuePick(batch *pgx.Batch, p *Pick) {
	batch.Queue(`
		INSERT INTO picks (`+pickColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (marketplace_id, plugin, source) DO UPDATE SET (source_id, versions, pinned, active, granted) = ($4, $5, $6, $7, $8)`,
		p.MarketplaceID, p.Source, p.Plugin, p.SourceID, p.Versions, p.Pinned, p.Active, p.Granted)
}
