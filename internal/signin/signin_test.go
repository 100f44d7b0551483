package signin_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"orrery.internal/orrery/internal/issuertest"
	"orrery.internal/orrery/internal/pgtest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

// Every registry here believes that it is behind a proxy.
const public = "https://tools.example.com/plugins"

type company struct {
	*servertest.Registry
	t        *testing.T
	provider *issuertest.Issuer
}

func newCompany(t *testing.T) company {
	t.Parallel()
	provider := issuertest.New(t)
	return company{servertest.Start(t, server.Config{PublicURL: public, Access: server.Access{
		OIDCIssuer: provider.URL + "/", OIDCClientID: issuertest.ClientID, OIDCClientSecret: issuertest.ClientSecret,
		OIDCScope: []string{"teams", "email"}, OIDCAllowGroup: []string{"contractors"}, OIDCAllowDomain: []string{"@Example.com"}, OIDCAdminGroup: []string{"platform"},
	}}), t, provider}
}

func cookieOf(answer servertest.Answer) string {
	all := answer.Header.Values("Set-Cookie")
	cookie, _, _ := strings.Cut(all[len(all)-1], ";")
	return cookie
}

// away goes from a page to the provider, and returns the callback's path and the browser's cookie.
func (c company) away(page string, person issuertest.Claims) (callback, cookie string) {
	c.provider.SignInAs(person)
	begun := c.Do(http.MethodGet, page, "")
	if !strings.Contains(begun.Header.Get("Location"), "scope=email+openid+profile+teams&") {
		c.t.Errorf("the operator's scopes are not added to the usual ones: %v", begun.Header)
	}
	request, _ := http.NewRequestWithContext(c.t.Context(), http.MethodGet, begun.Header.Get("Location"), nil)
	back, err := http.DefaultTransport.RoundTrip(request)
	c.Must(nil, err)
	defer back.Body.Close()
	return strings.TrimPrefix(back.Header.Get("Location"), public), cookieOf(begun)
}

func (c company) signIn(person issuertest.Claims) servertest.Answer {
	callback, cookie := c.away("/login", person)
	return c.Do(http.MethodGet, callback, "", "Cookie", cookie)
}

func (c company) me(cookie string) (me wire.Me) {
	_ = json.Unmarshal([]byte(c.Do(http.MethodGet, "/api/v1/me", "", "Cookie", cookie).Body), &me)
	return me
}

func person(subject, email string, groups ...string) issuertest.Claims {
	return issuertest.Claims{"sub": subject, "email": email, "email_verified": true, "groups": groups}
}

func TestWhoMaySignIn(t *testing.T) {
	c := newCompany(t)
	for _, each := range []struct {
		person issuertest.Claims
		want   string
	}{
		{person("1", "Dev@example.com"), "dev@example.com false"},
		{person("1", "renamed@example.com"), "dev@example.com false"},
		{person("2", "dev@example.com"), "belongs to another identity"},
		{person("3", "ops@example.org", "platform"), "ops@example.org true"},
		{person("4", "temp@example.org").With(issuertest.Claims{"groups": "contractors", "email_verified": "true"}), "temp@example.org false"},
		{person("5", "guest@example.org", "Platform"), "in no group or verified domain"},
		{person("6", "guest@notexample.com"), "in no group or verified domain"},
		{person("7", "lead@example.com").With(issuertest.Claims{"email_verified": false}), "in no group or verified domain"},
		{person("8", "lead@example.com", "contractors").With(issuertest.Claims{"email_verified": nil}), "@unverified.invalid false"},
		{person("9", "\u212aey@example.com"), "in no group or verified domain"},
		{person("10", "qa@example.com").With(issuertest.Claims{"nonce": "another"}), "not for this sign-in"},
		{person("10", "qa@example.com").With(issuertest.Claims{"aud": "another"}), "claim aud"},
	} {
		answer := c.signIn(each.person)
		got := answer.Body
		if answer.Status == http.StatusSeeOther {
			me := c.me(cookieOf(answer))
			got = fmt.Sprint(me.Account, " ", me.Admin)
		}
		if !strings.Contains(got, each.want) {
			t.Errorf("%v: got %s; want %s", each.person, got[max(len(got)-300, 0):], each.want)
		}
	}
	if _, err := c.Admin.MakeLink(t.Context(), wire.NewLink{Account: "dev@example.com"}); err == nil {
		t.Error("a link gets round the provider")
	}
}

func TestASignInBelongsToOneBrowserAndLeadsOnlyHome(t *testing.T) {
	c := newCompany(t)
	callback, cookie := c.away("/device?code=//evil.example.com", person("1", "dev@example.com"))
	_, another := c.away("/login", person("1", "dev@example.com"))
	for _, wrong := range []string{"a=b", another} {
		if status := c.Do(http.MethodGet, callback, "", "Cookie", wrong).Status; status != http.StatusForbidden {
			t.Errorf("in another browser: %d", status)
		}
	}
	done := c.Do(http.MethodGet, callback, "", "Cookie", cookie, "Host", "evil.example.com")
	set := done.Header.Values("Set-Cookie")[1]
	if !strings.HasPrefix(done.Header.Get("Location"), public+"/device?code=") || !strings.HasPrefix(set, "__Secure-") ||
		!strings.HasSuffix(set, "; Path=/plugins/; Max-Age=43200; HttpOnly; Secure; SameSite=Lax") {
		t.Fatalf("%v", done.Header)
	}
	if status := c.Do(http.MethodGet, callback, "", "Cookie", cookie).Status; status != http.StatusForbidden {
		t.Errorf("a second time: %d", status)
	}
	session := cookieOf(done)
	if c.Form("/logout", nil, "Cookie", session, "Origin", "https://evil.example.com"); c.me(session).Account == "" {
		t.Error("another site signed a person out")
	}
	if c.Form("/plugins/logout", nil, "Cookie", session, "Origin", "https://tools.example.com"); c.me(session).Account != "" {
		t.Error("signing out did not end the session")
	}
}

func TestGroupsGiveRolesUntilTheProviderSaysOtherwise(t *testing.T) {
	c := newCompany(t)
	c.Host("h")
	c.Must(c.Admin.SetMember(t.Context(), "h", wire.Member{Who: "Group: contractors", Role: wire.RoleReader}))
	c.Must(c.Admin.SetMember(t.Context(), "h", wire.Member{Who: "group:Leads", Role: wire.RoleAdmin}))
	login := c.Client(c.Login(cookieOf(c.signIn(person("1", "temp@example.org", "contractors", "Leads")))))
	can := func(want string) {
		t.Helper()
		_, reading := login.Marketplace(t.Context(), "h")
		_, running := login.Members(t.Context(), "h")
		if got := fmt.Sprint(reading == nil, running == nil); got != want {
			t.Fatalf("reading and running: %v, %v", reading, running)
		}
	}
	can("true true")
	c.signIn(person("1", "temp@example.org", "contractors", "leads"))
	can("true false")

	db := pgtest.Connect(t, c.Config.DatabaseURL)
	c.Must(db.Exec(t.Context(), `UPDATE accounts SET signed_in_at = now() - interval '31 days'`))
	servertest.Eventually(t, "the provider's word to be too old", func() bool {
		_, err := login.Me(t.Context())
		return err != nil && strings.Contains(err.Error(), "orrery login "+public)
	})
	session := cookieOf(c.signIn(person("1", "temp@example.org", "contractors")))
	can("true false")
	uncollected, err := c.Client("").StartLogin(t.Context(), wire.NewLogin{})
	c.Must(nil, err)
	c.Form("/device", url.Values{"code": {uncollected.Code}, "decision": {"approve"}}, "Cookie", session)
	c.signIn(person("1", "temp@example.org"))
	can("false false")
	if _, err := c.Client("").CollectLogin(t.Context(), uncollected); err == nil {
		t.Error("a login that was approved earlier outlasts being turned away")
	}
}

func TestAProviderThatKeepsClaimsOutOfItsToken(t *testing.T) {
	c := newCompany(t)
	thin := issuertest.Claims{"sub": "1"}
	c.provider.AnswerUserInfo(http.StatusOK, person("1", "temp@example.org", "contractors"))
	session := cookieOf(c.signIn(thin))
	for _, status := range []int{http.StatusBadGateway, http.StatusTooManyRequests} {
		c.provider.AnswerUserInfo(status, nil)
		if got := c.signIn(thin).Status; got != http.StatusServiceUnavailable || c.me(session).Account != "temp@example.org" {
			t.Errorf("after the provider's %d: %d, and the earlier session is %+v", status, got, c.me(session))
		}
	}
	for _, info := range []issuertest.Claims{{"sub": "2", "email": "lead@example.com"}, person("3", "lead@example.com")} {
		c.provider.AnswerUserInfo(http.StatusOK, info)
		if got := c.signIn(person("2", "guest@example.org")).Status; got != http.StatusForbidden {
			t.Errorf("with %v: %d", info, got)
		}
	}
}

func TestLinksAndLogins(t *testing.T) {
	t.Parallel()
	c := company{servertest.Start(t, server.Config{PublicURL: public, Access: server.Access{LoginIdle: time.Hour, LoginMaxAge: 5 * time.Hour}}), t, nil}
	ctx, terminal := t.Context(), c.Client("a stale token")
	link, err := c.Admin.MakeLink(ctx, wire.NewLink{Account: "ops@example.com", Admin: true})
	c.Must(nil, err)
	_, code, _ := strings.Cut(link.URL, "code=")
	c.Do(http.MethodGet, strings.TrimPrefix(link.URL, public), "") // a preview
	session := cookieOf(c.Form("/login/link", url.Values{"code": {code}}))
	if again := c.Form("/login/link", url.Values{"code": {code}}); !c.me(session).Admin || again.Status != http.StatusForbidden {
		t.Fatalf("%+v; the second use gave %d", c.me(session), again.Status)
	}

	login, err := terminal.StartLogin(ctx, wire.NewLogin{Device: "<b>laptop</b>"})
	c.Must(nil, err)
	typed := " " + strings.ToLower(strings.ReplaceAll(login.Code, "-", " "))
	if page := c.Do(http.MethodGet, "/device?code="+url.QueryEscape(typed), "", "Cookie", session).Body; !strings.Contains(page, "&lt;b&gt;laptop") {
		t.Fatalf("the page does not show the device, as text: %s", page)
	}
	if result, err := terminal.CollectLogin(ctx, login); err != nil || result.Token != nil {
		t.Fatalf("before approval: %+v, %v", result, err)
	}
	c.Form("/device", url.Values{"code": {typed}, "decision": {"approve"}}, "Cookie", session)
	if asLink := c.Form("/login/link", url.Values{"code": {login.Handle}}); asLink.Status != http.StatusForbidden {
		t.Fatal("a terminal's handle opened a browser's session")
	}
	result, err := terminal.CollectLogin(ctx, login)
	if _, again := terminal.CollectLogin(ctx, login); err != nil || result.Token.Account != "ops@example.com" || again == nil {
		t.Fatalf("%+v, %v; and again: %v", result, err, again)
	}

	denied, _ := terminal.StartLogin(ctx, wire.NewLogin{})
	c.Form("/device", url.Values{"code": {denied.Code}, "decision": {"deny"}}, "Cookie", session)
	if _, err := terminal.CollectLogin(ctx, denied); err == nil || !strings.Contains(err.Error(), "denied") {
		t.Errorf("a denied login: %v", err)
	}

	// Time passes for the token alone: each use renews it, until its fifth hour.
	db, client := pgtest.Connect(t, c.Config.DatabaseURL), c.Client(result.Token.Secret)
	for step := 1; step <= 7; step++ {
		c.Must(db.Exec(ctx, `
			UPDATE tokens SET expires_at = expires_at - d, ends_at = ends_at - d, last_used_at = last_used_at - d
			FROM (SELECT interval '45 minutes') AS passing (d) WHERE kind = 'login'`))
		c.Host(fmt.Sprint("any-change-", step)) // so that the token is checked again
		if _, err := client.Me(ctx); (err == nil) != (step < 7) {
			t.Fatalf("after %d minutes: %v", 45*step, err)
		}
	}
}
