package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"orrery.internal/orrery/internal/wire"
)

// Actor is who makes a change, with what, and from where.
type Actor struct{ Name, Token, Address string }

// The actors that are no account. No account's name has a space.
var (
	Syncer   = Actor{Name: "the mirror"}
	Policy   = Actor{Name: "the policy"}
	Operator = Actor{Name: "the operator"}
)

// Event is an entry for the audit log. One without an Action is not recorded.
type Event struct {
	Actor
	Action          string
	Marketplace     Marketplace
	Subject, Detail string
}

// Did makes an event. The marketplace may be the zero one.
func (a Actor) Did(action string, m Marketplace, subject, detail string) Event {
	return Event{a, action, m, subject, detail}
}

func queueEvent(batch *pgx.Batch, e *Event) {
	if e.Action != "" {
		batch.Queue(`INSERT INTO audit (actor, token, address, action, marketplace_id, marketplace, subject, detail) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			storable(e.Name), e.Token, e.Address, e.Action, e.Marketplace.ID, e.Marketplace.Name, storable(e.Subject), storable(e.Detail))
	}
}

// Events reads the audit log, newest first. A marketplaceID other than 0 leaves out earlier marketplaces of the same name.
func (s *Store) Events(ctx context.Context, marketplaceID int64, q wire.AuditQuery) ([]wire.Event, error) {
	return all[wire.Event](ctx, s.pool, `
		SELECT id, at, actor, token, address, action, marketplace, subject, detail FROM audit
		WHERE ($1 = '' OR lower(marketplace) = lower($1)) AND ($2 = 0::bigint OR marketplace_id = $2)
			AND ($3 = '' OR lower(actor) = lower($3)) AND ($4 = 0::bigint OR id < $4)
		ORDER BY id DESC LIMIT $5`,
		pgx.QueryExecModeDescribeExec, storable(q.Marketplace), marketplaceID, storable(q.Actor), q.Before, q.Limit) // planned for the filters given
}
