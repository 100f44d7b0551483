package web_test

import (
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

const (
	done    = http.StatusSeeOther
	refused = http.StatusUnprocessableEntity
)

func (w world) wantListed(marketplace, want string) {
	w.t.Helper()
	if got := w.Listed(marketplace); got != want {
		w.t.Errorf("%s lists %q; want %q", marketplace, got, want)
	}
}

func TestADecisionIsBoundToWhatWasCompared(t *testing.T) {
	t.Parallel()
	w := newWorld(t, server.Config{})
	p := w.member(wire.RoleReviewer)
	compared := func(plugin string) string {
		return p.open("/review?open=vault/"+plugin+"/2.0.0").between(`type="hidden" name="release" value="`, `"`)
	}
	stale := compared("lint")
	p.post("/p/vault/lint/decide?action=yank&version=1.1.0", "decide", "reason", "Slow.").is(done)
	p.post("/review", "one", "release", stale, "action", "approve", "reason", "Looks fine.").is(http.StatusConflict, "review it again", "Looks fine.", "with the live 1.0.0")
	p.confirm("/review", "many", "release", stale, "release", compared("fmt"), "action", "approve").is(http.StatusConflict)
	p.post("/review", "many", "release", compared("fmt"), "action", "approve", "early", "on").is(http.StatusOK, "whatever its age")
	w.wantListed("vault", "fmt=1.0.0 lint=1.0.0")
	p.confirm("/review", "many", "release", compared("lint"), "release", compared("fmt"), "action", "approve").is(done)
	w.wantListed("vault", "fmt=2.0.0 lint=2.0.0")
	p.open("/review").is(http.StatusOK, "Nothing is waiting")
}

func TestRecalls(t *testing.T) {
	t.Parallel()
	w := newWorld(t, server.Config{})
	boss, user := w.member(wire.RoleAdmin), w.member(wire.RoleReader)
	files := []string{"/p/vault/lint/files/1.1.0/run.sh", "/p/vault/lint/raw/1.1.0/run.sh", "/p/vault/lint/compare?from=1.0.0&to=1.1.0", "/p/vault/lint/compare?from=1.1.0&to=1.0.0"}
	for _, path := range files {
		user.open(path).is(http.StatusOK, "second")
	}
	user.open("/").is(http.StatusOK, "1.1.0")
	const decide = "/p/vault/lint/decide?version=1.1.0&action="
	boss.open(decide+"revoke").is(http.StatusOK, "Revoke lint@vault 1.1.0?", "no longer be served", "The signed index gives this")
	boss.post(decide+"revoke", "decide", "reason", "It leaks.").is(done)
	for _, path := range files {
		user.open(path).is(http.StatusGone)
		boss.open(path).is(http.StatusGone)
	}
	user.open("/m/vault/lint?version=1.1.0").is(http.StatusOK, "was revoked", "It leaks.").lacks("orrery install", "run.sh", "admin@example.com")
	boss.post(decide+"purge", "decide", "reason", "A key.", "version", "1.0.0").is(refused, "type its version", "A key.")
	boss.post(decide+"purge", "decide", "reason", "A key.", "version", "1.1.0").is(done)
	boss.open("/m/vault/lint?version=1.1.0").is(http.StatusOK).lacks("run.sh")
	boss.open("/p/vault/lint/versions").is(http.StatusOK, "Purged", "Powers changed")
	user.open("/").is(http.StatusOK).lacks("1.1.0", "Deprecated")
	boss.post("/p/vault/lint/decide?action=deprecate", "decide", "reason", "Use fmt.\r\nIt is faster.").is(done)
	user.open("/").is(http.StatusOK, "Deprecated")
	user.open("/m/vault/lint").is(http.StatusOK, "deprecated", "Use fmt.\nIt is faster.")

	w.Do(http.MethodGet, wire.TarballPath("vault", "lint", "1.0.0"), "", "Cookie", user.cookie)
	servertest.Eventually(t, "the download to be counted", func() bool { return strings.Contains(boss.open("/p/vault/lint/downloads").Body, "reader@example.com") })
	user.open("/p/vault/lint/downloads").is(http.StatusOK, "1 download").lacks("Who fetched")
}

func TestSettings(t *testing.T) {
	t.Parallel()
	w := newWorld(t, server.Config{})
	p := w.operator()
	vault := func() *wire.Marketplace {
		m, err := w.Admin.Marketplace(t.Context(), "vault")
		w.Must(nil, err)
		return m
	}
	p.post("/manage/vault/policy", "edit", "review", "sometimes", "exclude", "typed-*").is(refused, "typed-*")
	p.post("/manage/vault/policy", "edit", "review", "all", "age", "36", "unit", "3600", "exclude", " a-*\r\nb, c\r\n", "warnings", "unreadable", "codes", "missing-script").is(done)
	want := &wire.Policy{Review: wire.ReviewAll, MinAgeSeconds: 36 * 3600, Exclude: []string{"a-*", "b", "c"}, HoldWarnings: []string{"missing-script", "unreadable"}}
	if got := vault().Policy; !reflect.DeepEqual(got, want) {
		t.Errorf("the policy is %+v", got)
	}
	p.open("/manage/vault/policy").is(http.StatusOK, `value="36"`, `value="3600" selected`, `value="unreadable" checked`, `value="missing-script"`)

	p.post("/manage/vault", "edit", "audience", "signed-in", "interval", "soon").is(refused, `value="soon"`, `value="signed-in" checked`)
	p.confirm("/manage/vault", "edit", "audience", "public", "interval", "60", "paused", "on").is(done)
	if m := vault(); m.Audience != wire.AudiencePublic || m.Mirror.IntervalSeconds != 60 || !m.Mirror.Paused {
		t.Errorf("%+v, %+v", m, m.Mirror)
	}
	p.post("/manage/vault/webhook", "make").is(http.StatusOK, "whsec_", "/api/v1/marketplaces/vault/webhook")
	p.confirm("/manage/vault/webhook", "remove").is(done)
	if vault().Mirror.HasWebhook {
		t.Error("the webhook is still on")
	}
	p.post("/manage/vault/source", "credential", "password", "hunter2").is(done)
	servertest.Eventually(t, "the credential", func() bool { return vault().Mirror.HasCredential })
	p.confirm("/manage/vault/source", "forget").is(done)
	servertest.Eventually(t, "no credential", func() bool { return !vault().Mirror.HasCredential })

	p.post("/manage/vault/members", "set", "who", "dev@example.com", "role", "king").is(refused, `value="dev@example.com"`)
	p.post("/manage/vault/members", "set", "who", " Dev@Example.com ", "role", "reviewer").is(done)
	p.open("/manage/vault/members").is(http.StatusOK, "<strong>dev@example.com")
	p.confirm("/manage/vault/members", "remove", "who", "dev@example.com").is(done)
	p.open("/manage/vault/members").is(http.StatusOK, "No members yet")

	p.post("/manage/tools/picks", "add", "from", "vault", "plugin", "lint", "versions", "1.0.0").is(done)
	w.wantListed("tools", "lint=1.0.0")
	p.confirm("/manage/tools/picks", "remove", "plugin", "lint").is(done)
	w.wantListed("tools", "")

	p.post("/manage/tools/publishers", "add", "forge", "github", "repository", "acme/ours").is(done)
	id := p.open("/manage/tools/publishers").is(http.StatusOK, "acme/ours", "ORRERY_URL: "+w.URL, `MARKETPLACE: "tools"`).lacks("plugins.example.com").between(`name="id" value="`, `"`)
	p.confirm("/manage/tools/publishers", "remove", "id", id).is(done)
	p.open("/manage/tools/publishers").lacks("acme/ours")

	p.post("/manage/tools", "remove", "name", "vault").is(refused)
	p.post("/manage/tools", "remove", "name", "tools").is(done)
	p.open("/m/tools").is(http.StatusNotFound)
	p.post("/new/hosted", "add", "name", "tools", "description", "Ours.").is(done)
	p.open("/m/tools").is(http.StatusOK, "Ours.")
}

func TestLooseningAPolicyAsksFirst(t *testing.T) {
	t.Parallel()
	w := newWorld(t, server.Config{})
	p := w.operator()
	const path = "/manage/vault/policy"
	strict := []string{"review", "all", "age", "2", "include", "lint fmt", "exclude", "old", "warnings", "unreadable", "hosts", "a.example.com"}
	changed := func(name, value string) []string {
		fields := slices.Clone(strict)
		fields[slices.Index(fields, name)+1] = value
		return fields
	}
	p.post(path, "edit", strict...).is(done)
	for _, c := range [][3]string{
		{"review", "powers", "Everything → Changed powers"}, {"age", "1", "2 days → 1 day"}, {"include", "", "every plugin"}, {"include", "LINT fmt new", "included: new<"},
		{"exclude", "", "excluded: old"}, {"warnings", "", "hold: unreadable"}, {"hosts", "", "every host"}, {"hosts", "b.example.com", "allowed: b.example.com"},
	} {
		p.post(path, "edit", changed(c[0], c[1])...).is(http.StatusOK, `name="confirmed"`, c[2])
	}
	p.post(path, "edit", changed("hosts", "none")...).is(done)
	p.post(path, "edit", "review", "off").is(http.StatusOK)
	w.wantListed("vault", "fmt=1.0.0 lint=1.1.0")
	p.confirm(path, "edit", "review", "off").is(done)
	w.wantListed("vault", "fmt=2.0.0 lint=2.0.0")
}

func TestAFailedMirrorLeadsBackToItsForm(t *testing.T) {
	t.Parallel()
	w := newWorld(t, server.Config{})
	p, nowhere := w.operator(), httptest.NewServer(http.NotFoundHandler())
	defer nowhere.Close()
	source := nowhere.URL + "/acme/plugins.git"
	watch := p.post("/new/mirror", "add", "source", strings.Replace(source, "://", "://me:hunter2@", 1), "audience", "public", "ref", "stable").is(done).Header.Get("Location")
	var failed page
	servertest.Eventually(t, "the sync to fail", func() bool {
		failed = p.open(strings.TrimPrefix(watch, w.URL)).is(http.StatusOK, "acme-plugins").lacks("hunter2")
		return t.Failed() || strings.Contains(failed.Body, "failed")
	})
	p.open(failed.between(`class="button primary" href="`, `"`)).is(http.StatusOK, `value="`+source+`"`, `value="stable"`, `value="public" checked`)

	overSSH := strings.Replace(source, "http://", "ssh://me:hunter2@", 1)
	if watch := p.post("/new/mirror", "add", "source", overSSH, "name", "ssh").is(done).Header.Get("Location"); strings.Contains(watch, "hunter2") {
		t.Error(watch)
	}
}

func TestAccountsTokensAndNotices(t *testing.T) {
	t.Parallel()
	w := newWorld(t, server.Config{})
	p := w.operator()
	code := p.post("/accounts", "link", "account", "new@example.com").is(http.StatusOK).between("/login/link?code=", "<")
	cookie, _, _ := strings.Cut(person{world: w}.post("/login/link", "", "code", code).Header.Get("Set-Cookie"), ";")
	newcomer := person{w, cookie}
	newcomer.post("/tokens", "create", "name", "mine", "days", "731").is(refused, `value="mine"`, "730")
	newcomer.post("/tokens", "create", "name", "mine").is(http.StatusOK, "orrery_")
	newcomer.confirm("/tokens", "revoke", "name", "mine").is(done)
	newcomer.open("/tokens").is(http.StatusOK).lacks(">mine<")
	p.confirm("/accounts/edit?name=new@example.com", "edit", "disabled", "on", "aliases", "octonew").is(done)
	newcomer.open("/tokens").is(http.StatusUnauthorized)
	p.open("/accounts/edit?name=new@example.com").is(http.StatusOK, "octonew")
	p.open("/audit?actor=new@example.com").is(http.StatusOK, "token.revoke").lacks("account.edit")

	told := make(chan struct{}, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { told <- struct{}{} }))
	defer receiver.Close()
	id := p.post("/notices", "add", "url", receiver.URL+"/secret-path", "format", "slack", "topics", "held").is(http.StatusOK, "whsec_").lacks("secret-path").between(`name="id" value="`, `"`)
	servertest.Eventually(t, "the test notice", func() bool { return t.Failed() || len(told) > 0 })
	p.confirm("/notices", "remove", "id", id).is(done)
	p.open("/notices").lacks(`name="id"`)
}
