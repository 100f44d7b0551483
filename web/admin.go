package web

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"orrery.internal/orrery/internal/api"
	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/wire"
)

const (
	maxTokenDays  = 730
	eventsPerPage = 50
)

func showTokens(v *visit) error { return showTokensWith(v, nil) }

func showTokensWith(v *visit, made *wire.Token) error {
	list, err := v.Auth.Tokens(v.ctx(), v.caller)
	if err != nil {
		return err
	}
	slices.SortStableFunc(list.Tokens, func(a, b wire.Token) int { // tokens, then sessions and logins
		return cmp.Or(cmp.Compare(b.Kind, a.Kind), b.CreatedAt.Compare(a.CreatedAt))
	})
	return v.show(tokensPage(v, list.Tokens, made))
}

func createToken(v *visit) error {
	days, err := v.sentNumber("days", "the number of days", 1, maxTokenDays)
	asked := wire.NewToken{
		Name: v.sent("name"), Account: v.sent("account"), Admin: v.ticked("admin"), Role: wire.Role(v.sent("role")),
		Marketplaces: v.sentList("marketplaces"), Days: *cmp.Or(days, new(0)),
	}
	if asked.Admin {
		asked.Role = "" // one of its buttons is always on
	}
	if err := cmp.Or(err, api.Check(v.Host, asked)); err != nil {
		return err
	}
	made, err := v.Auth.CreateToken(v.ctx(), v.caller, asked)
	if err != nil {
		return err
	}
	return showTokensWith(v, made)
}

func revokeToken(v *visit) error {
	name := v.sent("name")
	return v.ask(question{title: "Revoke the token " + name + "?", consequence: "Whatever uses it is refused from now on. This cannot be undone.", button: "Revoke"}, func() error {
		return v.done(v.Auth.RevokeToken(v.ctx(), v.caller, name), v.path(), "Revoked "+name+".")
	})
}

func scopeOf(t *wire.Token) string {
	switch {
	case t.Kind != "token":
		return "Its whole account"
	case t.Admin:
		return "The whole registry"
	case len(t.Marketplaces) > 0:
		return capital(string(t.Role)) + " in " + strings.Join(t.Marketplaces, ", ")
	}
	return capital(string(t.Role))
}

func showAccounts(v *visit) error { return showAccountsWith(v, nil) }

func showAccountsWith(v *visit, link *wire.Link) error {
	list, err := v.Auth.Accounts(v.ctx(), v.caller)
	if err != nil {
		return err
	}
	return v.show(accountsPage(v, list.Accounts, link))
}

func makeLink(v *visit) error {
	link, err := v.SignIn.MakeLink(v.ctx(), v.caller, wire.NewLink{Account: v.sent("account"), Admin: v.ticked("admin")})
	if err != nil {
		return err
	}
	return showAccountsWith(v, link)
}

func (v *visit) account() (*wire.Account, error) {
	list, err := v.Auth.Accounts(v.ctx(), v.caller)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(list.Accounts, func(a wire.Account) bool { return a.Name == v.asked("name") })
	if i < 0 {
		return nil, fault.NotFound.Errorf("there is no account %.130q", v.asked("name"))
	}
	return &list.Accounts[i], nil
}

func showAccount(v *visit) error {
	account, err := v.account()
	if err != nil {
		return err
	}
	return v.show(accountPage(v, account))
}

func editAccount(v *visit) error {
	account, err := v.account()
	if err != nil {
		return err
	}
	// Only what changed is sent, or an admin by their group would become one for good.
	var edit wire.AccountEdit
	var consequences []string
	if admin := v.ticked("admin"); admin != account.Admin {
		edit.Admin = &admin
		consequences = append(consequences, map[bool]string{true: "It will run the whole registry.", false: "It will no longer run the whole registry."}[admin])
	}
	if disabled := v.ticked("disabled"); disabled != account.Disabled {
		edit.Disabled = &disabled
		consequences = append(consequences, map[bool]string{true: "Its tokens and logins will stop working.", false: "Its tokens and logins will work again."}[disabled])
	}
	if aliases := v.sentList("aliases"); !slices.Equal(aliases, account.Aliases) {
		edit.Aliases = &aliases
	}
	if err := api.Check(v.Host, edit); err != nil {
		return err
	}
	save := func() error {
		_, err := v.Auth.EditAccount(v.ctx(), v.caller, account.Name, edit)
		return v.done(err, "/accounts", "Saved "+account.Name+".")
	}
	if len(consequences) == 0 {
		return save()
	}
	return v.ask(question{title: "Change " + account.Name + "?", consequence: strings.Join(consequences, " "), button: "Change account"}, save)
}

var (
	topics = []option{
		{string(wire.TopicHeld), "Held", "A release waits for review."}, {string(wire.TopicRelease), "Released", "A release goes live."},
		{string(wire.TopicRevoked), "Revoked", "A release is recalled."}, {string(wire.TopicFailing), "Failing", "A mirror cannot sync."},
	}
	formats = []option{{"json", "JSON", "Signed as Standard Webhooks are."}, {"slack", "Slack", "For an incoming webhook."}}
)

func showReceivers(v *visit) error { return showReceiversWith(v, nil) }

func showReceiversWith(v *visit, added *wire.Receiver) error {
	if err := v.requireAnywhere(auth.Administer, "admins"); err != nil {
		return err
	}
	list, err := v.Notices.Receivers(v.ctx(), v.caller)
	if err != nil {
		return err
	}
	return v.show(receiversPage(v, list.Receivers, added))
}

func addReceiver(v *visit) error {
	asked := wire.NewReceiver{URL: v.sent("url"), Marketplace: v.sent("marketplace"), Format: v.sent("format")}
	for _, topic := range v.sentList("topics") {
		asked.Topics = append(asked.Topics, wire.Topic(topic))
	}
	if len(asked.Topics) == 0 {
		return fault.Invalid.Errorf("tick at least one thing to be told of")
	}
	if err := api.Check(v.Host, asked); err != nil {
		return err
	}
	added, err := v.Notices.AddReceiver(v.ctx(), v.caller, asked)
	if err != nil {
		return err
	}
	return showReceiversWith(v, added)
}

func removeReceiver(v *visit) error {
	return v.ask(question{title: "Remove this receiver?", consequence: v.sent("host") + " gets no more notices, not even those that wait for it.", button: "Remove receiver"}, func() error {
		return v.done(v.Notices.RemoveReceiver(v.ctx(), v.caller, v.sentID()), v.path(), "Removed the receiver.")
	})
}

// scopes lists the marketplaces in which the caller has a right, after "All" for an admin of the registry.
func (v *visit) scopes(right auth.Right) []option {
	options := optionsOf(v.rights.Where(right))
	if v.caller.IsAdmin() {
		return slices.Insert(options, 0, option{label: "All"})
	}
	return options
}

func showAudit(v *visit) error {
	if err := v.requireAnywhere(auth.Review, "reviewers and admins"); err != nil {
		return err
	}
	before, _ := strconv.ParseInt(v.asked("before"), 10, 64) // anything else is the first page
	query := wire.AuditQuery{
		Marketplace: cmp.Or(v.asked("marketplace"), v.scopes(auth.Review)[0].value), Actor: v.asked("actor"), Before: max(before, 0), Limit: eventsPerPage + 1,
	}
	events, err := v.Auth.Audit(v.ctx(), v.caller, query)
	if err != nil {
		return err
	}
	return v.show(auditPage(v, query, events.Events))
}
