package main

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"orrery.internal/orrery/internal/browsertest"
	"orrery.internal/orrery/internal/clienttest"
	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

const person = "dev@example.com"

// office is a registry with the marketplaces tools, which person can read, and finance. Its browser is person's, signed in.
type office struct {
	*servertest.Registry
	browser *browsertest.Browser
}

func newOffice(t *testing.T) office {
	o := office{servertest.Start(t, server.Config{}), browsertest.New(t)}
	repo := gittest.NewRepo(t, t.TempDir())
	repo.Commit(servertest.Marketplace("lint"))
	o.Mirror("tools", repo.Dir)
	o.Mirror("finance", repo.Dir)
	_, err := o.Admin.SetMember(t.Context(), "tools", wire.Member{Who: person, Role: wire.RoleReader})
	must(t, err)
	link, err := o.Admin.MakeLink(t.Context(), wire.NewLink{Account: person})
	must(t, err)
	o.browser.Open(link.URL)
	o.browser.Press("Sign in", nil)
	return o
}

func (u user) logIn(o office, button string, env ...string) (string, error) {
	command := u.command("orrery", "login", o.URL+"/")
	command.Env = append(command.Env, env...)
	login := browsertest.StartLogin(u.t, command)
	o.browser.Open(login.URL)
	o.browser.Answer(login.Code, button)
	return login.Finish()
}

// wants runs orrery, and wants that exit code and every text in its output.
func (u user) wants(code int, env []string, args string, texts ...string) string {
	u.t.Helper()
	command := u.command("orrery", strings.Fields(args)...)
	command.Env = append(command.Env, env...)
	output, _ := command.CombinedOutput()
	if command.ProcessState.ExitCode() != code {
		u.t.Fatalf("orrery %s: %s\n%s", args, command.ProcessState, output)
	}
	wantIn(u.t, string(output), texts...)
	return string(output)
}

func wantIn(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("no %q in:\n%s", text, output)
		}
	}
}

func (u user) tokenFile(o office) string {
	return filepath.Join(u.home, ".kepler", "orrery", "tokens", url.QueryEscape(o.URL))
}

func TestAfterALoginNothingNeedsAVariable(t *testing.T) {
	u, o := newUser(t), newOffice(t)
	if said, err := u.logIn(o, "Deny"); err == nil {
		t.Fatalf("a denied login succeeded:\n%s", said)
	}
	u.wants(2, nil, "whoami", "orrery login URL")

	said, err := u.logIn(o, "Approve")
	must(t, err)
	wantIn(t, said, "as "+person, u.tokenFile(o), "Pinned key", "Added tools")
	token, err := os.ReadFile(u.tokenFile(o))
	must(t, err)
	if info, _ := os.Stat(u.tokenFile(o)); info.Mode().Perm() != 0o600 || strings.Contains(said, "finance") || strings.Contains(said, string(token)) {
		t.Errorf("the token's file is %s, and login said:\n%s", info.Mode(), said)
	}
	u.wants(0, nil, "whoami", person, o.URL)
	u.wants(0, nil, "search --kind hook", "lint@tools")
	u.wants(3, nil, "install lint", "verified with the pinned key")
	u.startAgent(nil).call("read_card", arguments{"plugin": "lint"}, "run.sh")
	u.wants(0, nil, "setup git")
	if output, err := u.command("git", "ls-remote", o.URL+"/m/tools.git").CombinedOutput(); err != nil {
		t.Errorf("git: %v\n%s", err, output)
	}
	u.wants(0, []string{"ORRERY_TOKEN=" + servertest.AdminToken}, "whoami", "from ORRERY_TOKEN", "of the whole registry")

	var leaked atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		leaked.CompareAndSwap(false, r.Header.Get("Authorization") != "")
		http.NotFound(w, r)
	}))
	defer other.Close()
	u.wants(1, []string{"ORRERY_URL=" + other.URL}, "whoami")
	u.wants(1, []string{"ORRERY_TOKEN=" + servertest.AdminToken}, "marketplace add "+other.URL+"/m/tools")
	if leaked.Load() {
		t.Error("a token went to another origin")
	}

	u.wants(0, nil, "logout", "Logged out")
	if _, err := o.Client(string(token)).Me(t.Context()); err == nil {
		t.Error("the token works after logout")
	}
	if _, err := os.Stat(u.tokenFile(o)); err == nil {
		t.Error("the token's file is still there")
	}
	u.wants(1, nil, "install lint", "orrery login "+o.URL)
}

func TestALoginThatHasEndedNamesTheCommand(t *testing.T) {
	u, o := newUser(t), newOffice(t)
	_, err := u.logIn(o, "Approve")
	must(t, err)
	u.wants(0, nil, "setup git")
	_, err = o.Admin.EditAccount(t.Context(), person, wire.AccountEdit{Disabled: new(true)})
	must(t, err)
	for _, args := range []string{"whoami", "install lint", "marketplace refresh", "search --kind hook"} {
		u.wants(1, nil, args, "orrery login "+o.URL)
	}
	u.startAgent(nil).call("read_card", arguments{"plugin": "lint"}, "orrery login "+o.URL)
	output, _ := u.command("git", "ls-remote", o.URL+"/m/tools.git").CombinedOutput()
	wantIn(t, string(output), "orrery login "+o.URL)
	u.wants(0, nil, "logout")
}

func TestEachRegistryGetsItsOwnLogin(t *testing.T) {
	u, first, second := newUser(t), newOffice(t), newOffice(t)
	for _, o := range []office{first, second} {
		_, err := u.logIn(o, "Approve")
		must(t, err)
	}
	u.wants(0, nil, "whoami", second.URL)
	u.wants(3, nil, "install lint@tools", first.URL)
	u.wants(1, []string{"ORRERY_TOKEN=" + servertest.AdminToken}, "whoami", "set ORRERY_URL")
	u.wants(0, nil, "logout")
	u.wants(0, nil, "whoami", first.URL)
}

func TestALoginRefusesAnotherKey(t *testing.T) {
	u, o := newUser(t), newOffice(t)
	_, err := u.logIn(o, "Approve")
	must(t, err)
	u.wants(0, nil, "marketplace remove tools")
	o.Stop()
	replaced := servertest.Start(t, server.Config{Listen: strings.TrimPrefix(o.URL, "http://")})
	u.wants(1, nil, "login", "another key", "--key")
	u.wants(1, nil, "login http://plugins.example.com", "in the clear")

	key := strings.Fields(replaced.Get(wire.KeyPath).Body)
	command := u.command("orrery", "login", "--key", key[len(key)-1])
	login := browsertest.StartLogin(t, command)
	must(t, command.Process.Kill())
	_, _ = login.Finish()
}

func TestALoginOutlastsABrokenAnswer(t *testing.T) {
	registry := clienttest.NewRegistry(t, "tools")
	registry.Set("/api/v1/logins", []byte(`{"code": "ABCD"}`))
	registry.SetOnce("/api/v1/logins/collect", []byte(`{"tok`))
	registry.Set("/api/v1/logins/collect", []byte(`{"token": {"account": "dev@example.com", "secret": "s"}}`))
	registry.Set("/api/v1/marketplaces", []byte(`{}`))
	newUser(t).wants(0, []string{"ORRERY_URL=" + registry.Base + "/other"}, "login "+registry.Base, "Signed in", "ORRERY_URL names another registry")
}
