package wire

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Role is what someone may do in one marketplace. Each includes reading, and admin includes all.
type Role string

// The roles.
const (
	RoleReader    Role = "reader"
	RolePublisher Role = "publisher"
	RoleReviewer  Role = "reviewer"
	RoleAdmin     Role = "admin"
)

// Member is a role given in a marketplace.
type Member struct {
	Who  string `json:"who" doc:"A person's e-mail address, group:NAME, or a service account's name."`
	Role Role   `json:"role" enum:"reader,publisher,reviewer,admin"`
}

// Members is all of a marketplace's.
type Members struct {
	Members []Member `json:"members"`
}

// Account is a person, named by e-mail address, or a service account.
type Account struct {
	Name       string     `json:"name"`
	Service    bool       `json:"service"`
	Admin      bool       `json:"admin" doc:"Runs the whole registry."`
	Disabled   bool       `json:"disabled"`
	Groups     []string   `json:"groups" doc:"As the provider gave them at the last sign-in."`
	SignedInAt *time.Time `json:"signedInAt,omitempty"`
	Aliases    []string   `json:"aliases,omitempty"`
}

// Accounts is every account.
type Accounts struct {
	Accounts []Account `json:"accounts"`
}

// AccountEdit changes the fields that are present.
type AccountEdit struct {
	Admin    *bool     `json:"admin,omitempty"`
	Disabled *bool     `json:"disabled,omitempty" doc:"A disabled account's tokens and logins stop working."`
	Aliases  *[]string `json:"aliases,omitempty" maxItems:"50" doc:"The person's forge logins, other addresses and service accounts. They cannot approve what those published or tagged."`
}

// Me is the caller.
type Me struct {
	Account   string     `json:"account"`
	Admin     bool       `json:"admin"`
	Groups    []string   `json:"groups"`
	Token     string     `json:"token" doc:"The name of the token that was used."`
	ExpiresAt *time.Time `json:"expiresAt,omitempty"`
}

// NewToken asks for a token. It can never do more than its account can.
type NewToken struct {
	Name         string   `json:"name"`
	Account      string   `json:"account,omitempty" doc:"Whose it is: yours, or for an admin a service account's. An admin who names none gets a new service account, of the token's name and with its role."`
	Admin        bool     `json:"admin,omitempty" doc:"It may run the whole registry."`
	Role         Role     `json:"role,omitempty" enum:"reader,publisher,reviewer,admin" doc:"The most that it may do. By default, reader."`
	Marketplaces []string `json:"marketplaces,omitempty" doc:"Where it may do so. By default, wherever its account may."`
	Days         int      `json:"days,omitempty" minimum:"1" maximum:"730" doc:"How long it lasts. By default, 90."`
}

// Token describes a token, a login or a browser's session.
type Token struct {
	Name         string     `json:"name"`
	Kind         string     `json:"kind" enum:"token,login,session"`
	Account      string     `json:"account"`
	Admin        bool       `json:"admin"`
	Role         Role       `json:"role"`
	Marketplaces []string   `json:"marketplaces,omitempty"`
	CreatedAt    time.Time  `json:"createdAt"`
	ExpiresAt    *time.Time `json:"expiresAt,omitempty"`
	LastUsedAt   *time.Time `json:"lastUsedAt,omitempty" doc:"To the minute."`
	Secret       string     `json:"secret,omitempty" doc:"Given once, when the token is made."`
}

// Tokens is the caller's own, or for an admin everyone's.
type Tokens struct {
	Tokens []Token `json:"tokens"`
}

// NewLink asks for a sign-in link, in a registry that has no provider.
type NewLink struct {
	Account string `json:"account" doc:"The person's e-mail address."`
	Admin   bool   `json:"admin,omitempty" doc:"Also make them an admin."`
}

// Link signs one person in, once.
type Link struct {
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expiresAt"`
}

// NewLogin starts a login from a terminal.
type NewLogin struct {
	Device string `json:"device" maxLength:"64" doc:"What the person who approves it is shown, such as the machine's name."`
}

// Login is a login that waits for approval in a browser.
type Login struct {
	Code            string    `json:"code" doc:"For the person to type at the URL."`
	URL             string    `json:"url"`
	Handle          string    `json:"handle" doc:"For the terminal to ask with. It is a secret."`
	IntervalSeconds int       `json:"intervalSeconds"`
	ExpiresAt       time.Time `json:"expiresAt"`
}

// LoginHandle asks how a login stands.
type LoginHandle struct {
	Handle string `json:"handle"`
}

// LoginResult has a token once the login is approved. A login that was denied or has expired is an error.
type LoginResult struct {
	Token *Token `json:"token,omitempty"`
}

// Event is one entry of the audit log.
type Event struct {
	ID          int64     `json:"id"`
	At          time.Time `json:"at"`
	Actor       string    `json:"actor"`
	Token       string    `json:"token,omitempty"`
	Address     string    `json:"address,omitempty"`
	Action      string    `json:"action"`
	Marketplace string    `json:"marketplace,omitempty"`
	Subject     string    `json:"subject,omitempty"`
	Detail      string    `json:"detail,omitempty"`
}

// AuditQuery picks events.
type AuditQuery struct {
	Marketplace string `query:"marketplace" doc:"Needed, unless the caller runs the whole registry."`
	Actor       string `query:"actor"`
	Before      int64  `query:"before" minimum:"0" doc:"Only events with a lower id; give the last id of a page to get the next."`
	Limit       int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

// Events is one page of the audit log, newest first.
type Events struct {
	Events []Event `json:"events"`
}

// Me says who the caller is.
func (c *Client) Me(ctx context.Context) (*Me, error) {
	return call[Me](ctx, c, http.MethodGet, "/me", nil)
}

// Logout revokes the token that the client uses.
func (c *Client) Logout(ctx context.Context) error { return c.remove(ctx, "/me") }

// StartLogin needs no token.
func (c *Client) StartLogin(ctx context.Context, login NewLogin) (*Login, error) {
	return call[Login](ctx, c, http.MethodPost, "/logins", login)
}

// CollectLogin asks once whether a login has been approved.
func (c *Client) CollectLogin(ctx context.Context, login *Login) (*LoginResult, error) {
	return call[LoginResult](ctx, c, http.MethodPost, "/logins/collect", LoginHandle{login.Handle})
}

// MakeLink makes a one-time sign-in link.
func (c *Client) MakeLink(ctx context.Context, link NewLink) (*Link, error) {
	return call[Link](ctx, c, http.MethodPost, "/links", link)
}

// Accounts lists the accounts.
func (c *Client) Accounts(ctx context.Context) (*Accounts, error) {
	return call[Accounts](ctx, c, http.MethodGet, "/accounts", nil)
}

// EditAccount changes an account.
func (c *Client) EditAccount(ctx context.Context, name string, edit AccountEdit) (*Account, error) {
	return call[Account](ctx, c, http.MethodPatch, "/accounts?"+encodeQuery(map[string]string{"name": name}), edit)
}

// Members lists a marketplace's members.
func (c *Client) Members(ctx context.Context, marketplace string) (*Members, error) {
	return call[Members](ctx, c, http.MethodGet, marketplacePath(marketplace)+"/members", nil)
}

// SetMember gives someone a role, in place of the one they had.
func (c *Client) SetMember(ctx context.Context, marketplace string, member Member) (*Members, error) {
	return call[Members](ctx, c, http.MethodPost, marketplacePath(marketplace)+"/members", member)
}

// RemoveMember takes someone's role away.
func (c *Client) RemoveMember(ctx context.Context, marketplace, who string) error {
	return c.remove(ctx, marketplacePath(marketplace)+"/members?"+encodeQuery(map[string]string{"who": who}))
}

// CreateToken makes a token. Only this answer holds its secret.
func (c *Client) CreateToken(ctx context.Context, token NewToken) (*Token, error) {
	return call[Token](ctx, c, http.MethodPost, "/tokens", token)
}

// Tokens lists the tokens.
func (c *Client) Tokens(ctx context.Context) (*Tokens, error) {
	return call[Tokens](ctx, c, http.MethodGet, "/tokens", nil)
}

// RevokeToken makes a token useless.
func (c *Client) RevokeToken(ctx context.Context, name string) error {
	return c.remove(ctx, "/tokens/"+url.PathEscape(name))
}

// Audit reads one page of the audit log.
func (c *Client) Audit(ctx context.Context, q AuditQuery) (*Events, error) {
	query := encodeQuery(map[string]string{"marketplace": q.Marketplace, "actor": q.Actor, "before": unlessZero(q.Before), "limit": unlessZero(q.Limit)})
	return call[Events](ctx, c, http.MethodGet, "/audit?"+query, nil)
}
