package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"orrery.internal/orrery/internal/display"
	"orrery.internal/orrery/internal/wire"
)

type who struct {
	Who string `arg:"" help:"A person's e-mail address, group:NAME, or a service account's name."`
}

type memberCommands struct {
	Add    memberAdd    `cmd:"" help:"Give someone a role in a marketplace, in place of the one they had."`
	List   memberList   `cmd:"" help:"List a marketplace's members."`
	Remove memberRemove `cmd:"" help:"Take someone's role away."`
}

type memberAdd struct {
	marketplaceName
	who
	Role wire.Role `default:"reader" enum:"reader,publisher,reviewer,admin" help:"reader, publisher, reviewer or admin."`
}

func (memberAdd) Help() string {
	return examples("admin member add tools group:engineering", "admin member add tools ops@example.com --role admin")
}

func (c *memberAdd) Run(ctx context.Context, a *app, api *wire.Client) error {
	all, err := api.SetMember(ctx, c.Name, wire.Member{Who: c.Who, Role: c.Role})
	if err != nil {
		return err
	}
	return report(a, all, func() { a.out.Succeeded("%s has the role %s in %s", c.Who, c.Role, c.Name) })
}

type memberList struct{ marketplaceName }

func (c *memberList) Run(ctx context.Context, a *app, api *wire.Client) error {
	all, err := api.Members(ctx, c.Name)
	if err != nil {
		return err
	}
	return report(a, all, func() {
		rows := [][]display.Span{display.Header("WHO", "ROLE")}
		for _, member := range all.Members {
			rows = append(rows, row(display.Bold.Of(member.Who), string(member.Role)))
		}
		a.out.Table(rows)
	})
}

type memberRemove struct {
	marketplaceName
	who
}

func (c *memberRemove) Run(ctx context.Context, a *app, api *wire.Client) error {
	if err := api.RemoveMember(ctx, c.Name, c.Who); err != nil {
		return err
	}
	return a.done("Removed %s from %s", c.Who, c.Name)
}

type accountCommands struct {
	List    accountList    `cmd:"" help:"List the people and the service accounts."`
	Disable accountDisable `cmd:"" help:"Stop an account's tokens and logins from working."`
	Enable  accountEnable  `cmd:"" help:"Let a disabled account in again."`
	Promote accountPromote `cmd:"" help:"Let an account run the whole registry."`
	Demote  accountDemote  `cmd:"" help:"Leave an account only its roles in marketplaces."`
	Aliases accountAliases `cmd:"" help:"Show or set a person's other names, whose releases they cannot approve."`
}

type accountList struct{}

func (accountList) Run(ctx context.Context, a *app, api *wire.Client) error {
	all, err := api.Accounts(ctx)
	if err != nil {
		return err
	}
	return report(a, all, func() {
		rows := [][]display.Span{display.Header("NAME", "KIND", "SIGNED IN", "ALIASES", "GROUPS")}
		for _, account := range all.Accounts {
			rows = append(rows, row(display.Bold.Of(account.Name), accountKind(account), relative(account.SignedInAt),
				strings.Join(account.Aliases, ","), strings.Join(account.Groups, ", ")))
		}
		a.out.Table(rows)
	})
}

func accountKind(account wire.Account) string {
	kind := "person"
	if account.Service {
		kind = "service"
	}
	if account.Admin {
		kind += ", admin"
	}
	if account.Disabled {
		kind += ", disabled"
	}
	return kind
}

type accountName struct {
	Name string `arg:"" help:"A person's e-mail address, or a service account's name."`
}

func (n accountName) edit(ctx context.Context, a *app, api *wire.Client, edit wire.AccountEdit, verb string) error {
	account, err := api.EditAccount(ctx, n.Name, edit)
	if err != nil {
		return err
	}
	return report(a, account, func() { a.out.Succeeded("%s %s (%s)", verb, account.Name, accountKind(*account)) })
}

type accountDisable struct{ accountName }

func (c *accountDisable) Run(ctx context.Context, a *app, api *wire.Client) error {
	return c.edit(ctx, a, api, wire.AccountEdit{Disabled: new(true)}, "Disabled")
}

type accountEnable struct{ accountName }

func (c *accountEnable) Run(ctx context.Context, a *app, api *wire.Client) error {
	return c.edit(ctx, a, api, wire.AccountEdit{Disabled: new(false)}, "Enabled")
}

type accountPromote struct{ accountName }

func (c *accountPromote) Run(ctx context.Context, a *app, api *wire.Client) error {
	return c.edit(ctx, a, api, wire.AccountEdit{Admin: new(true)}, "Promoted")
}

type accountDemote struct{ accountName }

func (c *accountDemote) Run(ctx context.Context, a *app, api *wire.Client) error {
	return c.edit(ctx, a, api, wire.AccountEdit{Admin: new(false)}, "Demoted")
}

type accountAliases struct {
	accountName
	Aliases []string `arg:"" optional:"" name:"alias" help:"Forge logins, other e-mail addresses and service accounts. They take the place of those before."`
	Clear   bool     `help:"Remove them all."`
}

func (accountAliases) Help() string {
	return examples("admin account aliases ops@example.com ops-login ops@users.example.com", "admin account aliases ops@example.com --clear")
}

func (c *accountAliases) Run(ctx context.Context, a *app, api *wire.Client) error {
	account, err := c.apply(ctx, api)
	if err != nil {
		return err
	}
	return report(a, account, func() { a.out.Linef("%s: %s", account.Name, cmp.Or(strings.Join(account.Aliases, ", "), "no aliases")) })
}

func (c *accountAliases) apply(ctx context.Context, api *wire.Client) (*wire.Account, error) {
	switch given := len(c.Aliases) > 0; {
	case given && c.Clear:
		return nil, usageError("name aliases or give --clear, not both")
	case given || c.Clear:
		return api.EditAccount(ctx, c.Name, wire.AccountEdit{Aliases: new(append([]string{}, c.Aliases...))})
	}
	all, err := api.Accounts(ctx)
	if err != nil {
		return nil, err
	}
	for _, account := range all.Accounts {
		if strings.EqualFold(account.Name, strings.TrimSpace(c.Name)) {
			return &account, nil
		}
	}
	return nil, fmt.Errorf("there is no account %s; `orrery admin account list` shows those there are", c.Name)
}

type adminLink struct {
	Email string `arg:"" help:"The person's e-mail address."`
	Admin bool   `help:"Also let them run the whole registry."`
}

func (adminLink) Help() string {
	return "For a registry without a sign-in provider.\n\n" + examples("admin link ops@example.com --admin")
}

func (c *adminLink) Run(ctx context.Context, a *app, api *wire.Client) error {
	link, err := api.MakeLink(ctx, wire.NewLink{Account: c.Email, Admin: c.Admin})
	if err != nil {
		return err
	}
	return report(a, link, func() {
		a.errs.Linef("Whoever opens this link is signed in as %s. It works once, and expires %s:", c.Email, relative(&link.ExpiresAt))
		a.out.Linef("%s", link.URL)
	})
}
