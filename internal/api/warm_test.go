package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

// Each answer here is in some cache before it is taken away: the token's, the tarballs', git's or the Python index's.
func TestNoWarmCacheServesWhatWasTakenAway(t *testing.T) {
	t.Parallel()
	registry, repo := servertest.Start(t, server.Config{}), gittest.NewRepo(t, t.TempDir())
	for _, version := range []string{"1.0.0", "2.0.0"} {
		files := servertest.Marketplace("scan")
		files["scan/.kepler-plugin/plugin.json"] = fmt.Sprintf(`{"name": "scan", "version": %q}`, version)
		files["scan/pyproject.toml"] = "[project]\nname = 'scan'\n[project.entry-points.'maestro.agents']\nscan = 'scan:Scan'\n"
		repo.Commit(files)
		if version == "1.0.0" {
			registry.Mirror("m", repo.Dir)
		}
		registry.Sync("m")
	}
	ask := func(token, path, body string) servertest.Answer {
		method := http.MethodGet
		if body != "" {
			method = http.MethodPost
		}
		return registry.Do(method, path, body, "Authorization", "Bearer "+token)
	}
	const refs = "/m/m/scan.git/info/refs?service=git-upload-pack"
	beforeTag, _, _ := strings.Cut(registry.Get(refs).Body, " refs/tags/v2.0.0\n")
	views := []struct{ path, body, ofRelease string }{
		{wire.IndexPath("m"), "", "2.0.0.tar.gz"}, {wire.TarballPath("m", "scan", "2.0.0"), "", "\x1f\x8b"},
		{refs, "", "refs/tags/v2.0.0"}, {"/m/m/scan.git/git-upload-pack", "0032want " + beforeTag[len(beforeTag)-40:] + "\n00000009done\n", "PACK"},
		{"/m/m/simple/scan/", "", "scan-2.0.0.tar.gz"}, {"/m/m/simple/scan/scan-2.0.0.tar.gz", "", "\x1f\x8b"},
	}
	expectServed := func(when, token string, want bool) {
		t.Helper()
		for _, view := range views {
			if answer := ask(token, view.path, view.body); strings.Contains(answer.Body, view.ofRelease) != want || answer.Status >= http.StatusInternalServerError {
				t.Errorf("%s, %s gives %d: %.200q", when, view.path, answer.Status, answer.Body)
			}
		}
	}
	for name, takeAway := range map[string]func() error{
		"its role":  func() error { return registry.Admin.RemoveMember(t.Context(), "m", "its-role") },
		"its token": func() error { return registry.Admin.RevokeToken(t.Context(), "its-token") },
		"its account": func() error {
			_, err := registry.Admin.EditAccount(t.Context(), "its-account", wire.AccountEdit{Disabled: new(true)})
			return err
		},
	} {
		token := registry.Token(strings.ReplaceAll(name, " ", "-"), wire.RoleReader, "m")
		expectServed("with "+name, token, true)
		registry.Must(nil, takeAway())
		expectServed("without "+name, token, false)
	}

	token := registry.Token("reader", wire.RoleReader, "m")
	expectServed("before the revocation", token, true)
	registry.Must(registry.Admin.Decide(t.Context(), "m", wire.NewDecision{Action: wire.Revoke, Reason: "Unsafe.", Releases: []wire.Subject{{Plugin: "scan", Version: "2.0.0"}}}))
	expectServed("after the revocation", token, false)
}
