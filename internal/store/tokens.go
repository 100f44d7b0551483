package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/wire"
)

// TokenKind says how a token came to be.
type TokenKind string

// The kinds.
const (
	KindToken   TokenKind = "token"
	KindLogin   TokenKind = "login"
	KindSession TokenKind = "session"
	KindJob     TokenKind = "job"
)

// Scope is the most that a token may do. With nil MarketplaceIDs, it holds in every marketplace.
type Scope struct {
	Admin          bool
	Role           wire.Role
	MarketplaceIDs []int64
}

// Job is what a CI system vouched for.
type Job struct {
	// Owner is the repository as a plugin's owner. Only what follows its "#" identifies it.
	Owner      string          `json:"owner"`
	Plugins    []string        `json:"plugins"`
	Provenance wire.Provenance `json:"provenance"`
	// Actors are the logins and addresses of whoever started it.
	Actors []string `json:"actors,omitempty"`
}

// NewToken is a token to store.
type NewToken struct {
	Name string
	Hash []byte
	Kind TokenKind
	Scope
	// It belongs to an account, or to a trusted publisher's job.
	AccountID, PublisherID *int64
	Job                    *Job
	// Lasts is its life, or 0 for ever. If it Renews, it also ends after that long unused.
	Lasts, Renews time.Duration
}

func insertToken(ctx context.Context, tx pgx.Tx, t NewToken) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO tokens (name, hash, kind, admin, role, marketplace_ids, account_id, publisher_id, job, ends_at, renews, expires_at)
		SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, now() + lasts, renews, now() + least(lasts, renews)
		FROM (SELECT nullif($10::interval, '0'), nullif($11::interval, '0')) AS given (lasts, renews)`,
		t.Name, t.Hash, t.Kind, t.Admin, t.Role, t.MarketplaceIDs, t.AccountID, t.PublisherID, t.Job, t.Lasts, t.Renews)
	if isDuplicate(err) {
		return fault.Conflict.Errorf("there is already a token %q; revoke it or choose another name", t.Name)
	}
	return err
}

// AddToken stores a token of an account, which it makes if need be. With enrol, the account is given the token's role in its marketplaces.
func (s *Store) AddToken(ctx context.Context, event Event, owner Account, token NewToken, enrol bool) error {
	return s.change(ctx, &event, func(tx pgx.Tx) error {
		account, err := ensureAccount(ctx, tx, owner)
		if err != nil {
			return err
		}
		if token.AccountID = &account.ID; enrol {
			err = enrolAccount(ctx, tx, event.Actor, account.Name, token.Scope)
		}
		return cmp.Or(err, insertToken(ctx, tx, token))
	})
}

// enrolAccount records each role in its marketplace's own log, whose admins cannot read the token's entry.
func enrolAccount(ctx context.Context, tx pgx.Tx, by Actor, account string, scope Scope) error {
	marketplaces, err := all[Marketplace](ctx, tx, `SELECT `+marketplaceColumns+` FROM marketplaces m WHERE id = ANY($1) ORDER BY id`, scope.MarketplaceIDs)
	if err != nil {
		return err
	}
	batch := &pgx.Batch{}
	for _, m := range marketplaces {
		batch.Queue(setMember, m.ID, account, scope.Role)
		queueEvent(batch, new(by.Did("member.set", m, account, string(scope.Role))))
	}
	return tx.SendBatch(ctx, batch).Close()
}

// SetAdminToken makes hash the secret of the token, and the service account, of this name.
func (s *Store) SetAdminToken(ctx context.Context, name string, hash []byte) error {
	event := Operator.Did("token.create", Marketplace{}, name, "the server's own admin token")
	return s.change(ctx, &event, func(tx pgx.Tx) error {
		account, err := ensureAccount(ctx, tx, Account{Name: name, Service: true, Admin: true})
		if err != nil {
			return err
		}
		set, err := tx.Exec(ctx, `
			INSERT INTO tokens (name, hash, kind, admin, role, account_id) VALUES ($1, $2, 'token', true, 'admin', $3)
			ON CONFLICT (lower(name)) DO UPDATE SET hash = $2, created_at = now() WHERE tokens.hash <> $2`, name, hash, account.ID)
		if set.RowsAffected() == 0 {
			event.Action = ""
		}
		return err
	})
}

// Tokens lists an account's tokens, or with 0 every account's.
func (s *Store) Tokens(ctx context.Context, accountID int64) ([]wire.Token, error) {
	return all[wire.Token](ctx, s.pool, `
		SELECT t.name, kind, a.name, t.admin, role, ARRAY(SELECT name FROM marketplaces WHERE id = ANY(marketplace_ids) ORDER BY 1),
			created_at, expires_at, last_used_at, ''
		FROM tokens t JOIN accounts a ON a.id = account_id WHERE $1 IN (0::bigint, a.id) ORDER BY a.name, lower(t.name)`, accountID)
}

// RemoveToken deletes the token that the event names, if it is this account's; 0 means anyone's.
func (s *Store) RemoveToken(ctx context.Context, event Event, accountID int64) error {
	return s.changeRows(ctx, event, fmt.Sprintf("token %.130q", event.Subject),
		`DELETE FROM tokens WHERE lower(name) = lower($1) AND $2 IN (0::bigint, account_id)`, storable(event.Subject), accountID)
}

// Holder is a token with whoever holds it. A job's has the zero Account.
type Holder struct {
	Token string
	Kind  TokenKind
	Scope
	Job       *Job
	ExpiresAt *time.Time
	Expired   bool
	Account
	// FromProvider is set for a person whose groups are only as fresh as SignedInAt.
	FromProvider bool
	Roles        []struct {
		MarketplaceID int64
		Role          wire.Role
	}
}

// UseToken finds a token's holder. It notes the use, and renews the token, at most once a minute.
func (s *Store) UseToken(ctx context.Context, hash []byte) (*Holder, error) {
	return one[Holder](ctx, s.pool, "such token", `
		WITH used AS (
			UPDATE tokens SET last_used_at = now(), expires_at = least(ends_at, now() + renews)
			WHERE id IN (
				SELECT id FROM tokens WHERE hash = $1 AND (expires_at <= now()) IS NOT TRUE
					AND (last_used_at > now() - least(interval '1 minute', renews / 10)) IS NOT TRUE
				FOR UPDATE SKIP LOCKED)
			RETURNING expires_at)
		SELECT t.name, kind, t.admin, role, marketplace_ids, job, coalesce((SELECT expires_at FROM used), expires_at), (expires_at <= now()) IS TRUE,
			coalesce(a.id, 0), coalesce(a.name, ''), service IS TRUE, a.admin IS TRUE, disabled IS TRUE, coalesce(groups, '{}'), signed_in_at, coalesce(aliases, '{}'),
			subject IS NOT NULL,
			(SELECT coalesce(json_agg(json_build_object('MarketplaceID', marketplace_id, 'Role', m.role)), '[]') FROM members m
				WHERE who = ANY(a.name || ARRAY(SELECT 'group:' || unnest(groups))))
		FROM tokens t LEFT JOIN accounts a ON a.id = account_id WHERE hash = $1`, hash)
}
