package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/issuer"
	"orrery.internal/orrery/internal/store"
)

// Provider is the company's OpenID Connect provider, with whom the operator lets in.
type Provider struct {
	Issuer                 *issuer.Issuer
	ClientID, ClientSecret string
	Scopes                 []string
	Groups, Domains        []string
}

// Flow is what a browser keeps while it is away at the provider. It ties the answer to that browser.
type Flow struct{ State, Nonce, Verifier string }

func (s *Service) oauth(ctx context.Context) (*oauth2.Config, *oidc.Provider, error) {
	p := s.Provider
	if p == nil {
		return nil, nil, fault.NotFound.Errorf("this registry has no sign-in provider; ask an admin for a link, which `orrery admin link YOUR-ADDRESS` makes")
	}
	provider, err := p.Issuer.Provider(ctx)
	if err != nil {
		return nil, nil, err
	}
	config := &oauth2.Config{ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: s.PublicURL + CallbackPath}
	config.Scopes = append([]string{oidc.ScopeOpenID, "email", "profile"}, p.Scopes...)
	// Some providers send groups only when asked, and others refuse a scope that they do not know.
	var offered struct {
		Scopes []string `json:"scopes_supported"`
	}
	if provider.Claims(&offered) == nil && slices.Contains(offered.Scopes, "groups") {
		config.Scopes = append(config.Scopes, "groups")
	}
	config.Scopes = slices.Compact(slices.Sorted(slices.Values(config.Scopes)))
	return config, provider, nil
}

// Begin returns where to send the browser.
func (s *Service) Begin(ctx context.Context) (string, Flow, error) {
	config, _, err := s.oauth(ctx)
	if err != nil {
		return "", Flow{}, err
	}
	flow := Flow{rand.Text(), rand.Text(), oauth2.GenerateVerifier()}
	return config.AuthCodeURL(flow.State, oidc.Nonce(flow.Nonce), oauth2.S256ChallengeOption(flow.Verifier)), flow, nil
}

type personClaims struct {
	Email string `json:"email"`
	// Verified is true or "true", by provider.
	Verified json.RawMessage `json:"email_verified"`
	Groups   oneOrMany       `json:"groups"`
}

type oneOrMany []string

func (m *oneOrMany) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		text = []byte("[" + string(text) + "]")
	}
	return json.Unmarshal(text, (*[]string)(m))
}

// complete asks for what some providers keep out of the token. Others always refuse to be asked, which leaves it unknown.
// An outage is an error, or the person would seem to have left their groups, and lose their tokens.
func (c *personClaims) complete(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, subject string) error {
	if c.Groups != nil && c.Verified != nil {
		return nil
	}
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil && isOutage(err) {
		return fault.Unavailable.Errorf("the provider did not say who you are, so try again: %.300v", err)
	}
	if err == nil && info.Subject == subject {
		if info.Email != "" && info.Email != c.Email {
			c.Verified = nil // that was said of the other address
		}
		_ = info.Claims(c) // what cannot be read stays unknown
	}
	return nil
}

// passingStatus matches the error of go-oidc, which gives a status only as the start of its text.
var passingStatus = regexp.MustCompile(`^(408|429|5\d\d)\b`)

func isOutage(err error) bool {
	_, unreachable := errors.AsType[net.Error](err)
	return unreachable || errors.Is(err, io.ErrUnexpectedEOF) || passingStatus.MatchString(err.Error())
}

// Finish takes the provider's answer, and returns a session's secret.
func (s *Service) Finish(ctx context.Context, caller *auth.Caller, flow Flow, state, code string) (string, error) {
	if flow.State == "" || state != flow.State {
		return "", fault.Forbidden.Errorf("this sign-in was not started in this browser, or took too long; start again")
	}
	var person store.Person
	var verified bool
	if err := s.Attempts.Try(caller.Address, code, func() (wrong bool, err error) {
		person, verified, err = s.ask(ctx, flow, code)
		return err != nil, err
	}); err != nil {
		return "", err
	}
	_, domain, _ := strings.Cut(person.Name, "@")
	if !slices.ContainsFunc(person.Groups, func(group string) bool { return slices.Contains(s.Provider.Groups, group) }) &&
		(!verified || !slices.Contains(s.Provider.Domains, domain)) {
		return "", cmp.Or(s.Store.TurnAway(ctx, caller.Address, person),
			fault.Forbidden.Errorf("%s is in no group or verified domain that may use this registry; ask its operator", person.Name))
	}
	secret, session := auth.Mint(store.KindSession, min(SessionLife, s.LoginMaxAge), 0)
	return secret, s.Store.SignIn(ctx, caller.Address, person, session)
}

// ask trades the code for the provider's word on a person.
func (s *Service) ask(ctx context.Context, flow Flow, code string) (person store.Person, verified bool, err error) {
	config, provider, err := s.oauth(ctx)
	if err != nil {
		return person, false, err
	}
	from := s.Provider.Issuer
	tokens, err := config.Exchange(from.Context(ctx), code, oauth2.VerifierOption(flow.Verifier))
	if err != nil {
		return person, false, fault.Forbidden.Errorf("the provider did not complete the sign-in: %.300v", err)
	}
	var claims personClaims
	unverified, _ := tokens.Extra("id_token").(string)
	token, err := from.Verify(ctx, unverified, config.ClientID, &claims)
	if err != nil {
		return person, false, err
	}
	if token.Nonce != flow.Nonce || token.Subject == "" {
		return person, false, fault.Forbidden.Errorf("the provider's token is not for this sign-in; start again")
	}
	if err := claims.complete(from.Context(ctx), provider, tokens, token.Subject); err != nil {
		return person, false, err
	}
	person = store.Person{Subject: fmt.Sprintf("%q", []string{token.Issuer, token.Subject})}
	person.Groups = slices.DeleteFunc(claims.Groups, func(group string) bool { return strings.ContainsRune(group, 0) })
	name, isAddress := auth.PersonName(claims.Email)
	if verified = isAddress && !strings.HasSuffix(name, ".invalid") && strings.Trim(string(claims.Verified), `"`) == "true"; !verified {
		// Roles are given to addresses, so one that its holder could have typed in must not name the account.
		label, _, _ := strings.Cut(ident.Slug(claims.Email)+"-", "-")
		name, _ = auth.PersonName(fmt.Sprintf("%.20s.%.8x@unverified.invalid", label, auth.Hash(person.Subject)))
	}
	person.Name = name
	return person, verified, nil
}
