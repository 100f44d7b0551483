package auth

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

const groupPrefix = "group:"

// An address has no ':' or '#', so it can pass for neither a group nor a repository.
var address = regexp.MustCompile(`^[a-z0-9._%+'=-]{1,64}@[a-z0-9.-]{1,190}$`)

// accountName folds only ASCII, or the Kelvin sign would become a "k" and one address another.
func accountName(written string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToLower(r)
	}, strings.TrimSpace(written))
}

// PersonName is the name of the account of an e-mail address.
func PersonName(email string) (name string, ok bool) {
	name = accountName(email)
	return name, address.MatchString(name)
}

// Who reads a person's address, group:NAME or a service account's name. A group's case is the provider's, and counts.
func Who(written string) (string, error) {
	name, isPerson := PersonName(written)
	if strings.HasPrefix(name, groupPrefix) {
		group := strings.TrimSpace(strings.TrimSpace(written)[len(groupPrefix):])
		if group != "" && len(group) <= 256 && utf8.ValidString(group) && !strings.ContainsFunc(group, unicode.IsControl) {
			return groupPrefix + group, nil
		}
	} else if isPerson || ident.CheckName(name, limit.Default()) == nil {
		return name, nil
	}
	return "", fault.Invalid.Errorf("%.130q is not an e-mail address, group:NAME or a service account's name", written)
}

// Changed words a field of an edit for the audit log, if the edit has it.
func Changed[T any](name string, value *T) []string {
	if value == nil {
		return nil
	}
	return []string{fmt.Sprint(name, "=", *value)}
}

func (s *Service) describe(a store.Account) wire.Account {
	s.applyPolicy(&a)
	return wire.Account{Name: a.Name, Service: a.Service, Admin: a.Admin, Disabled: a.Disabled, Groups: a.Groups, SignedInAt: a.SignedInAt, Aliases: a.Aliases}
}

// Accounts lists every account.
func (s *Service) Accounts(ctx context.Context, caller *Caller) (*wire.Accounts, error) {
	if err := caller.RequireAdmin(); err != nil {
		return nil, err
	}
	accounts, err := s.store.Accounts(ctx)
	list := &wire.Accounts{Accounts: make([]wire.Account, len(accounts))}
	for i, account := range accounts {
		list.Accounts[i] = s.describe(account)
	}
	return list, err
}

// EditAccount disables or enables an account, makes it an admin or not, or replaces its aliases.
func (s *Service) EditAccount(ctx context.Context, caller *Caller, name string, edit wire.AccountEdit) (*wire.Account, error) {
	if err := caller.RequireAdmin(); err != nil {
		return nil, err
	}
	if name = accountName(name); name == firstAdmin {
		return nil, errServersOwn
	}
	if edit.Aliases != nil {
		aliases := []string{}
		for _, written := range *edit.Aliases {
			if len(written) > 320 || !utf8.ValidString(written) || strings.ContainsFunc(strings.TrimSpace(written), unicode.IsControl) {
				return nil, fault.Invalid.Errorf("%.130q is not a login or an address", written)
			}
			if alias := strings.TrimPrefix(accountName(written), "@"); alias != "" {
				aliases = append(aliases, alias)
			}
		}
		edit.Aliases = &aliases
	}
	detail := strings.Join(slices.Concat(Changed("admin", edit.Admin), Changed("disabled", edit.Disabled), Changed("aliases", edit.Aliases)), " ")
	if err := s.store.EditAccount(ctx, caller.Did("account.edit", store.Marketplace{}, name, detail), edit); err != nil {
		return nil, err
	}
	account, err := s.store.AccountNamed(ctx, name)
	if err != nil {
		return nil, err
	}
	return new(s.describe(*account)), nil
}

// Members lists a marketplace's.
func (s *Service) Members(ctx context.Context, caller *Caller, marketplace string) (*wire.Members, error) {
	m, err := caller.Find(ctx, s.store, marketplace, Administer)
	if err != nil {
		return nil, err
	}
	return s.members(ctx, m.ID)
}

func (s *Service) members(ctx context.Context, marketplaceID int64) (*wire.Members, error) {
	members, err := s.store.Members(ctx, marketplaceID)
	return &wire.Members{Members: members}, err
}

func (s *Service) memberEvent(ctx context.Context, caller *Caller, action, marketplace string, member wire.Member) (store.Event, error) {
	m, err := caller.Find(ctx, s.store, marketplace, Administer)
	if err != nil {
		return store.Event{}, err
	}
	who, err := Who(member.Who)
	return caller.Did(action, m.Marketplace, who, string(member.Role)), err
}

// SetMember gives someone a role, in place of the one they had.
func (s *Service) SetMember(ctx context.Context, caller *Caller, marketplace string, member wire.Member) (*wire.Members, error) {
	event, err := s.memberEvent(ctx, caller, "member.set", marketplace, member)
	if err == nil {
		err = s.store.SetMember(ctx, event, member.Role)
	}
	if err != nil {
		return nil, err
	}
	return s.members(ctx, event.Marketplace.ID)
}

// RemoveMember takes someone's role away.
func (s *Service) RemoveMember(ctx context.Context, caller *Caller, marketplace, who string) error {
	event, err := s.memberEvent(ctx, caller, "member.remove", marketplace, wire.Member{Who: who})
	if err != nil {
		return err
	}
	return s.store.RemoveMember(ctx, event)
}

// Audit reads the log: all of it for an admin of the registry, and a marketplace's part for its reviewers and admins.
func (s *Service) Audit(ctx context.Context, caller *Caller, query wire.AuditQuery) (*wire.Events, error) {
	var marketplaceID int64
	if !caller.IsAdmin() {
		if query.Marketplace == "" {
			return nil, caller.RequireAdmin()
		}
		m, err := caller.Find(ctx, s.store, query.Marketplace, Review)
		if err != nil {
			return nil, err
		}
		marketplaceID = m.ID
	}
	events, err := s.store.Events(ctx, marketplaceID, query)
	return &wire.Events{Events: events}, err
}
