package web_test

import (
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"

	"orrery.internal/orrery/internal/api"
	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
	"orrery.internal/orrery/web"
)

// rank orders people by what they may see.
type rank int

const (
	anonymous rank = iota
	outsider
	reader
	reviewer
	admin
	operator
)

// pages has an address of every page, with the least rank that gets it and its forms.
var pages = []struct {
	path  string
	least rank
	forms string
}{
	{"/", anonymous, ""}, {"/?q=lint&kind=hook", anonymous, ""}, {"/reference", anonymous, ""}, {"/exposure", anonymous, ""},
	{"/login", anonymous, ""}, {"/login/link?code=c", anonymous, ""}, {"/device", anonymous, ""},
	{"/marketplaces", outsider, ""}, {"/exposure?event=Stop", outsider, ""}, {"/tokens", outsider, "create revoke"},
	{"/m/vault", reader, ""}, {"/m/vault?problems=all", reader, ""}, {"/m/tools", reader, ""}, {"/m/vault/lint", reader, ""}, {"/m/vault/lint?version=1.0.0", reader, ""},
	{"/p/vault/lint/versions", reader, ""}, {"/p/vault/lint/downloads", reader, ""}, {"/p/vault/lint/compare?from=1.0.0&to=1.1.0", reader, ""},
	{"/p/vault/lint/files/1.1.0/", reader, ""}, {"/p/vault/lint/files/1.1.0/run.sh", reader, ""}, {"/p/vault/lint/raw/1.1.0/assets/logo.svg", reader, ""},
	{"/m/vault/lint?version=2.0.0", reviewer, ""}, {"/p/vault/lint/files/2.0.0/run.sh", reviewer, ""}, {"/p/vault/lint/raw/2.0.0/run.sh", reviewer, ""},
	{"/p/vault/lint/compare?to=2.0.0", reviewer, ""}, {"/p/vault/lint/compare?from=2.0.0&to=1.0.0", reviewer, ""},
	{"/review", reviewer, "one many"}, {"/review?open=vault/lint/2.0.0", reviewer, ""}, {"/audit", reviewer, ""},
	{"/p/vault/lint/manage", reviewer, "add remove"}, {"/p/vault/lint/decide?action=revoke&version=1.0.0", reviewer, "decide"},
	{"/manage/vault", admin, "edit remove"}, {"/manage/vault/source", admin, "move credential forget"}, {"/manage/vault/webhook", admin, "make remove"},
	{"/manage/vault/policy", admin, "edit"}, {"/manage/vault/members", admin, "set remove"}, {"/manage/tools/picks", admin, "add remove"},
	{"/manage/tools/publishers", admin, "add remove"}, {"/notices", admin, "add remove"}, {"/syncs/1", admin, ""},
	{"/new/mirror", operator, "add"}, {"/new/hosted", operator, "add"}, {"/accounts", operator, "link"}, {"/accounts/edit?name=admin", operator, "edit"},
}

func TestTheTableHasEveryPage(t *testing.T) {
	parts := func() api.Parts {
		return api.Parts{PublicURL: &url.URL{}, Metrics: prometheus.NewRegistry(), Log: slog.New(slog.DiscardHandler)}
	}
	site, _ := web.New("", "")
	bare, whole := api.New(parts()).(*chi.Mux), api.New(parts(), site.AddPages).(*chi.Mux)
	covered := map[string]bool{"/assets/{file}": true, "/login/callback": true, "/logout": true} // other tests have these
	for _, p := range pages {
		path, _, _ := strings.Cut(p.path, "?")
		covered[whole.Find(chi.NewRouteContext(), http.MethodGet, path)] = true
	}
	patterns := func(router *chi.Mux) (all []string) {
		_ = chi.Walk(router, func(_, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
			all = append(all, pattern)
			return nil
		})
		return all
	}
	ofAPI := patterns(bare)
	for _, pattern := range patterns(whole) {
		if !covered[pattern] && !slices.Contains(ofAPI, pattern) {
			t.Errorf("%s is not in the table", pattern)
		}
	}
}

func TestEveryPageAsEveryRole(t *testing.T) {
	t.Parallel()
	w := newWorld(t, server.Config{})
	people := []person{{world: w}, {w, w.Session("outsider@example.com")}, w.member(wire.RoleReader), w.member(wire.RoleReviewer), w.member(wire.RoleAdmin), w.operator()}
	lastEvent := func() int64 {
		events, err := w.Admin.Audit(t.Context(), wire.AuditQuery{Limit: 1})
		w.Must(nil, err)
		return events.Events[0].ID
	}
	before := lastEvent()
	for _, p := range pages {
		// The most trusted come first, so that the others would get whatever they left in a cache.
		for i, who := range slices.Backward(people) {
			got, allowed := who.open(p.path), rank(i) >= p.least
			if allowed != (got.Status == http.StatusOK) || got.Status >= http.StatusInternalServerError {
				t.Errorf("%s at rank %d: %d", p.path, i, got.Status)
			}
			if rank(i) < reviewer {
				got.lacks("unreviewed")
				if !strings.Contains(p.path, "2.0.0") {
					got.lacks("2.0.0")
				}
			}
			if rank(i) < reader && !strings.Contains(p.path, "vault") {
				got.lacks("vault")
			}
			if policy := got.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") {
				t.Errorf("%s has the policy %q", p.path, policy)
			}
			for do := range strings.FieldsSeq(p.forms) {
				fields := url.Values{"do": {do}, "confirmed": {"yes"}, "name": {"vault"}, "who": {"reader@example.com"}, "role": {"admin"}, "audience": {"public"}, "reason": {"r"}, "account": {"a@example.com"}}
				if status := w.Form(p.path, fields, "Cookie", who.cookie, "Sec-Fetch-Site", "cross-site").Status; status != http.StatusForbidden {
					t.Errorf("%s %s from another site's page: %d", p.path, do, status)
				}
				if !allowed && w.Form(p.path, fields, "Cookie", who.cookie).Status/100 != 4 {
					t.Errorf("%s %s was not refused at rank %d", p.path, do, i)
				}
			}
		}
	}
	if lastEvent() != before {
		t.Error("a refused form changed something")
	}
	w.Must(w.Admin.SetMember(t.Context(), "tools", wire.Member{Who: "outsider@example.com", Role: wire.RoleReader}))
	people[operator].open("/").is(http.StatusOK, "/m/vault/lint")
	for _, path := range []string{"/", "/?sort=name", "/marketplaces", "/exposure?event=Stop", "/tokens"} {
		people[outsider].open(path).is(http.StatusOK).lacks("vault", "lint")
	}
	hidden, missing := people[outsider].open("/m/vault/lint"), people[outsider].open("/m/other/lint")
	if strings.ReplaceAll(hidden.Body, "vault", "other") != missing.Body {
		t.Error("a private marketplace can be told from one that does not exist")
	}
}

func TestAnOwnerSeesAHeldReleasesCardButNotItsFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t, server.Config{})
	owner, judge := w.member(wire.RolePublisher), w.member(wire.RoleReviewer)
	w.Must(w.Admin.EditPolicy(t.Context(), "tools", wire.PolicyEdit{Review: new(wire.ReviewAll)}))
	w.Must(w.Client(w.Login(owner.cookie)).Publish(t.Context(), "tools", wire.Upload{}, w.Archive("zip", servertest.Plugin("mine", "1.0.0", "a"))))
	path := wire.ReleasePath("tools", "mine", "1.0.0")
	owner.open(path).is(http.StatusOK, "This release is held", "run.sh").lacks("/files/", "Review it", "orrery install")
	owner.open("/p/tools/mine/raw/1.0.0/run.sh").is(http.StatusNotFound)
	w.member(wire.RoleReader).open(path).is(http.StatusNotFound)
	judge.open(path).is(http.StatusOK, "Review it", "/files/1.0.0/run.sh", "1.0.0.tar.gz").lacks(wire.SignatureSuffix, "minisign -V")

	release := judge.open("/review?marketplace=tools").between(`type="hidden" name="release" value="`, `"`)
	judge.post("/review", "one", "release", release, "action", "reject", "reason", "Pin the <package>.").is(http.StatusSeeOther)
	owner.open(path).is(http.StatusOK, "was rejected", "Pin the <package>.", "reviewer@example.com").lacks("<package>")

	owner.post("/p/tools/mine/manage", "add", "who", "group:platform").is(http.StatusSeeOther)
	owner.open("/p/tools/mine/manage").is(http.StatusOK, "group:platform")
	owner.confirm("/p/tools/mine/manage", "remove", "who", "group:platform").is(http.StatusSeeOther)
	owner.open("/p/tools/mine/manage").lacks("group:platform")
	boss := w.member(wire.RoleAdmin)
	boss.confirm("/p/tools/mine/manage", "remove", "who", "publisher@example.com").is(http.StatusSeeOther)
	boss.open("/p/tools/mine/manage").is(http.StatusOK, "only admins can publish it", "Add owner")
	boss.open("/p/vault/lint/manage").is(http.StatusOK).lacks("Add owner")
}

func TestPagesAndOtherRoutesKeepApart(t *testing.T) {
	t.Parallel()
	names := []string{"simple", "info", "api", "settings", "git-upload-pack", "files"}
	for _, config := range []server.Config{{}, {PublicURL: "https://tools.example.com/m"}} {
		w := newWorld(t, config)
		w.repo.Commit(servertest.Marketplace(names...))
		w.Mirror("m", w.repo.Dir)
		w.Mirror("review", w.repo.Dir)
		for _, name := range names {
			for path, mediaType := range map[string]string{
				"/m/vault": "text/html", "/m/review/" + name: "text/html", "/p/m/" + name + "/files/1.0.0/run.sh": "text/html",
				wire.IndexPath("m"): "application/json", wire.PythonPath("m"): "application/vnd.pypi", wire.TarballPath("m", name, "1.0.0"): "application/gzip",
				"/m/m/info/refs?service=git-upload-pack": "application/x-git", "/m/review/" + name + ".git/info/refs?service=git-upload-pack": "application/x-git",
			} {
				if got := w.Get(path, "Accept", "application/vnd.pypi.simple.v1+json"); got.Status != http.StatusOK || !strings.HasPrefix(got.Header.Get("Content-Type"), mediaType) {
					t.Errorf("%s under %q: %d %s", path, config.PublicURL, got.Status, got.Header.Get("Content-Type"))
				}
			}
		}
	}
}

func TestWhatReadersLearnOfAHeldRelease(t *testing.T) {
	t.Parallel()
	w := newWorld(t, server.Config{})
	files := servertest.Plugin("newcomer", "1.0.0", "a")
	files[servertest.MarketplaceFile] = servertest.Listing("lint", "fmt", "newcomer", "missing")
	files["newcomer/unreviewed"], files["lint/unreviewed"] = gittest.Link("nowhere"), gittest.Link("nowhere")
	w.release(files)
	judge, user := w.member(wire.RoleReviewer), w.member(wire.RoleReader)
	const api = "/api/v1/marketplaces"
	withProblems := []string{"/m/vault?problems=all", "/m/vault/lint", api, api + "/vault", api + "/vault/plugins/lint"}
	for _, path := range withProblems {
		judge.open(path).is(http.StatusOK, "unreviewed")
		user.open(path).is(http.StatusOK).lacks("unreviewed", "newcomer")
	}
	judge.open("/").is(http.StatusOK, "3 problems")
	user.open("/").is(http.StatusOK, "1 problem")
	user.open("/m/vault").is(http.StatusOK, "missing")

	judge.post("/review", "one", "release", judge.open("/review?open=vault/lint/2.0.0").between(`type="hidden" name="release" value="`, `"`), "action", "approve").is(done)
	for _, path := range withProblems {
		user.open(path).is(http.StatusOK, "unreviewed").lacks("newcomer")
	}

	// The same files may have been installed from elsewhere, so the index recalls them. Nothing else shows the release.
	judge.post("/p/vault/newcomer/decide?action=revoke&version=1.0.0", "decide", "reason", "It leaks.").is(done)
	user.open(wire.IndexPath("vault")).is(http.StatusOK, `"revoked":[{"plugin":"newcomer","version":"1.0.0"`)
	user.open("/m/vault/newcomer").is(http.StatusNotFound)
	user.open(api + "/vault").is(http.StatusOK).lacks("newcomer")
}

func TestAProxySaysThatItStrippedThePrefix(t *testing.T) {
	t.Parallel()
	w := newWorld(t, server.Config{PublicURL: "https://tools.example.com/m"})
	w.Mirror("m", w.repo.Dir)
	w.Mirror("review", w.repo.Dir)
	for path, want := range map[string]string{
		"/m/m/lint.git/info/refs?service=git-upload-pack": "refs/tags/", "/m/m/lint": "Review card", "/m/review": "Add it to your agent",
	} {
		for _, got := range []servertest.Answer{w.Get(path, "X-Forwarded-Prefix", "/m"), w.Get("/m" + path)} {
			page{got, t, path}.is(http.StatusOK, want)
		}
	}
}
