package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/wire"
)

// Account is a person or a service account.
type Account struct {
	ID                       int64
	Name                     string
	Service, Admin, Disabled bool
	Groups                   []string
	SignedInAt               *time.Time
	// Aliases are the other names under which the person publishes or tags, in lower case.
	Aliases []string
}

const accountColumns = `id, name, service, admin, disabled, groups, signed_in_at, aliases`

// Accounts lists them by name.
func (s *Store) Accounts(ctx context.Context) ([]Account, error) {
	return all[Account](ctx, s.pool, `SELECT `+accountColumns+` FROM accounts ORDER BY name`)
}

// AccountNamed finds one.
func (s *Store) AccountNamed(ctx context.Context, name string) (*Account, error) {
	return one[Account](ctx, s.pool, fmt.Sprintf("account %.130q", name), `SELECT `+accountColumns+` FROM accounts WHERE name = $1`, storable(name))
}

// EditAccount changes the account that the event names.
func (s *Store) EditAccount(ctx context.Context, event Event, edit wire.AccountEdit) error {
	return s.changeRows(ctx, event, fmt.Sprintf("account %.130q", event.Subject),
		`UPDATE accounts SET admin = coalesce($2, admin), disabled = coalesce($3, disabled), aliases = coalesce($4, aliases) WHERE name = $1`,
		storable(event.Subject), edit.Admin, edit.Disabled, edit.Aliases)
}

// ensureAccount makes the account if there is none. It never takes a right away.
func ensureAccount(ctx context.Context, tx pgx.Tx, a Account) (*Account, error) {
	account, err := one[Account](ctx, tx, "account", `
		INSERT INTO accounts (name, service, admin) VALUES ($1, $2, $3)
		ON CONFLICT (name) DO UPDATE SET admin = accounts.admin OR $3 RETURNING `+accountColumns, a.Name, a.Service, a.Admin)
	if err == nil && account.Disabled {
		return nil, disabled(account.Name)
	}
	return account, err
}

func disabled(name string) error { return fault.Forbidden.Errorf("the account %q is disabled", name) }

// Person is whom a provider vouched for.
type Person struct {
	Subject, Name string
	Groups        []string
}

// SignIn starts a session. An account keeps the name that it first had, and belongs for good to its first subject.
func (s *Store) SignIn(ctx context.Context, address string, person Person, session NewToken) error {
	event := Actor{Token: session.Name, Address: address}.Did("account.sign-in", Marketplace{}, "", fmt.Sprint("groups=", person.Groups))
	return s.change(ctx, &event, func(tx pgx.Tx) error {
		accounts, err := all[Account](ctx, tx, `UPDATE accounts SET groups = $2, signed_in_at = now() WHERE subject = $1 RETURNING `+accountColumns,
			person.Subject, orEmpty(person.Groups))
		if err == nil && len(accounts) == 0 {
			accounts, err = all[Account](ctx, tx, `
				INSERT INTO accounts (subject, groups, name, service, signed_in_at) VALUES ($1, $2, $3, false, now())
				ON CONFLICT (name) DO UPDATE SET subject = $1, groups = $2, signed_in_at = now() WHERE accounts.subject IS NULL
				RETURNING `+accountColumns, person.Subject, orEmpty(person.Groups), person.Name)
		}
		switch {
		case err != nil:
			return err
		case len(accounts) == 0:
			return fault.Forbidden.Errorf("the account %q belongs to another identity at the provider", person.Name)
		case accounts[0].Disabled:
			return disabled(accounts[0].Name)
		}
		event.Name, session.AccountID = accounts[0].Name, &accounts[0].ID
		return insertToken(ctx, tx, session)
	})
}

// TurnAway records that the provider no longer gives a person what sign-in needs, which ends all that they hold.
func (s *Store) TurnAway(ctx context.Context, address string, person Person) error {
	event := Actor{Name: person.Name, Address: address}.Did("account.turn-away", Marketplace{}, "", "in no allowed group or domain")
	return s.change(ctx, &event, func(tx pgx.Tx) error {
		ended, err := tx.Exec(ctx, `
			WITH uncollected AS (DELETE FROM challenges USING accounts a WHERE a.id = account_id AND a.subject = $1)
			DELETE FROM tokens USING accounts a WHERE a.id = account_id AND a.subject = $1`, person.Subject)
		if ended.RowsAffected() == 0 {
			event.Action = ""
		}
		return err
	})
}

// Members lists a marketplace's.
func (s *Store) Members(ctx context.Context, marketplaceID int64) ([]wire.Member, error) {
	return all[wire.Member](ctx, s.pool, `SELECT who, role FROM members WHERE marketplace_id = $1 ORDER BY who`, marketplaceID)
}

const setMember = `INSERT INTO members SELECT id, $2, $3 FROM marketplaces WHERE id = $1 ON CONFLICT (who, marketplace_id) DO UPDATE SET role = $3`

// SetMember gives the event's subject a role in its marketplace.
func (s *Store) SetMember(ctx context.Context, event Event, role wire.Role) error {
	return s.changeRows(ctx, event, "such marketplace any more", setMember, event.Marketplace.ID, event.Subject, role)
}

// RemoveMember takes it away.
func (s *Store) RemoveMember(ctx context.Context, event Event) error {
	return s.changeRows(ctx, event, fmt.Sprintf("member %q of %s", event.Subject, event.Marketplace.Name),
		`DELETE FROM members WHERE marketplace_id = $1 AND who = $2`, event.Marketplace.ID, event.Subject)
}

// Owners lists a plugin's.
func (s *Store) Owners(ctx context.Context, pluginID int64) ([]string, error) {
	return column[string](ctx, s.pool, `SELECT who FROM owners WHERE plugin_id = $1 ORDER BY 1`, pluginID)
}

// AddOwner adds one.
func (s *Store) AddOwner(ctx context.Context, event Event, owner Owner) error {
	return s.changeRows(ctx, event, "such plugin any more", `
		INSERT INTO owners SELECT id, $2 FROM plugins WHERE id = $1 ON CONFLICT (plugin_id, who) DO UPDATE SET who = $2`, owner.PluginID, owner.Who)
}

// RemoveOwner removes one.
func (s *Store) RemoveOwner(ctx context.Context, event Event, owner Owner) error {
	return s.changeRows(ctx, event, fmt.Sprintf("owner %.300q of %s", owner.Who, event.Subject),
		`DELETE FROM owners WHERE plugin_id = $1 AND who = $2`, owner.PluginID, storable(owner.Who))
}
