package bench

import (
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/issuertest"
	"orrery.internal/orrery/internal/wire"
)

// tiny has plugins of three files.
func (w *writer) tiny(plugins int) gittest.Files {
	return withAgents(w.marketplace(plugins, 0), plugins)
}

// BenchmarkSurveyPlugins times every route and command as the registry grows. One marketplace lists at most 20,000.
func BenchmarkSurveyPlugins(b *testing.B) {
	g := newGrid("Plugins")
	for _, size := range []struct {
		name                      string
		plugins, others, releases int
	}{{"20", 20, 1, 2}, {"2500", largestPublic, 1, 2}, {"25000x10", 20_000, 5000, 10}} {
		b.Run(size.name, func(b *testing.B) {
			git, ci, w := gittest.NewServer(b), issuertest.New(b), newWriter()
			c := g.column(size.name, startRegistry(b, git, "--ci-issuer", "github="+ci.URL))
			repo, other := publish(git, "m.git", w.tiny(size.plugins)), publish(git, "other.git", w.tiny(size.others))
			c.heavy("First mirror", func() { c.orrery("admin", "mirror", "m", repo.URL) })
			c.orrery("admin", "mirror", "other", other.URL)
			// Every plugin ends at 10.0.0.
			for version := 12 - size.releases; version <= 10; version++ {
				bumpAll(repo, size.plugins, version)
				bumpAll(other, size.others, version)
				c.sync("other")
				c.heavy("A sync that changes every plugin", func() { expect(b, "releases", c.sync("m").NewReleases, size.plugins) })
			}
			c.surveyReads()
			c.surveyPages()
			c.surveyViews(repo)
			c.surveyLaptop(repo)
			c.surveyAdmin(repo)
			c.surveyOutsiders(ci)
			c.set("Memory at the end", fmt.Sprintf("%.0f MB", c.megabytes("VmRSS")))
			c.set("Database", digits(c.databaseMegabytes())+" MB")
			c.once("Removing the marketplace", func() { check(c.api().RemoveMarketplace(b.Context(), "m")) })
			c.listUntimedRoutes()
		})
	}
}

func bumpAll(repo *gittest.Repo, plugins, version int) {
	files := gittest.Files{}
	for i := range plugins {
		maps.Copy(files, bump(i, fmt.Sprint(version, ".0.0")))
	}
	repo.Commit(files)
}

func (c column) surveyReads() {
	const market, plugin = "/api/v1/marketplaces/m", "/api/v1/marketplaces/m/plugins/plugin-0"
	c.once("The first search after a sync", func() { c.body("/api/v1/search?q=plugin") })
	for _, read := range [][2]string{
		{"/healthz", "ok"}, {"/readyz", "ok"}, {"/metrics", "orrery_"}, {"/minisign.pub", "comment"}, {"/api/v1/openapi.json", "paths"},
		{"/m/m/marketplace.json", "plugin-19"}, {"/m/m/marketplace.json.minisig", "comment"},
		{"/m/m/plugin-0/10.0.0.tar.gz", "\x1f\x8b"}, {"/m/m/plugin-0/10.0.0.tar.gz.minisig", "comment"},
		{"/m/m/simple/", "plugin-10"}, {"/m/m/simple/plugin-0/", "10.0.0"}, {"/m/m/simple/plugin-0/plugin_0-10.0.0.tar.gz", "\x1f\x8b"},
		{"/api/v1/search", "plugin-"}, {"/api/v1/search?q=plugin-7", "plugin-7"}, {"/api/v1/search?version=%5E1", "plugin-"},
		{"/api/v1/search?sort=new&offset=19000", "total"}, {"/api/v1/search?sort=downloads&limit=1000", "plugin-"},
		{"/api/v1/marketplaces", "other"}, {market, "commit"}, {market + "/members", "members"},
		{plugin, "10.0.0"}, {plugin + "/releases/1.0.0", "run.sh"}, {plugin + "/releases/1.0.0/files", "run.sh"},
		{plugin + "/compare?from=1.0.0&to=10.0.0", "plugin.json"}, {plugin + "/downloads", "total"},
		{"/api/v1/exposure?event=Stop", "plugin-"}, {"/api/v1/exposure?runs=nothing", `"total":0`}, {"/api/v1/queue", "total"},
		{"/api/v1/me", "account"}, {"/api/v1/accounts", "accounts"}, {"/api/v1/tokens", "tokens"}, {"/api/v1/audit", "marketplace.sync"},
		{"/api/v1/receivers", "receivers"},
	} {
		c.request(read[0], read[1])
	}
}

func (c column) surveyPages() {
	for page := range strings.FieldsSeq(`/ /?q=plugin-7 /reference /marketplaces /m/m /m/m/plugin-0 /p/m/plugin-0/versions
		/p/m/plugin-0/files/1.0.0/run.sh /p/m/plugin-0/compare?from=1.0.0&to=10.0.0 /p/m/plugin-0/downloads /p/m/plugin-0/manage
		/review /exposure?event=Stop /new/mirror /new/hosted /syncs/1 /manage/m /manage/m/source /manage/m/webhook /manage/m/policy
		/manage/m/members /tokens /accounts /notices /audit /login /device /login/link?code=c`) {
		c.request(page, "</html>")
	}
}

func (c column) surveyViews(repo *gittest.Repo) {
	laptop := gittest.NewRepo(c.b, c.b.TempDir())
	fetch := func() { laptop.Git("fetch", "--quiet", "--depth=1", c.gitURL("m", ""), "+main:main") }
	c.heavy("The git view's first clone", fetch)
	c.once("A plugin's first clone", func() { c.clone("m", "plugin-0") })
	c.time("A sync with nothing new", 5, func(int) { c.sync("m") })
	repo.Commit(bump(10, "11.0.0"))
	c.heavy("A sync of one plugin, and then the index", func() {
		c.sync("m")
		expectIn(c.b, c.body(wire.IndexPath("m")), "11.0.0")
	})
	c.once("The next `git fetch`", fetch)
	expectIn(c.b, laptop.Git("show", "main:marketplace.json"), "11.0.0")
}

func (c column) surveyLaptop(repo *gittest.Repo) {
	latest := func() string { return must(c.api().Plugin(c.b.Context(), "m", "plugin-1")).Latest.Fingerprint }
	c.command(1, "marketplace add", "m", c.url+"/m/m")
	c.command(1, "install plugin-1 --approve", "plugin-1", latest())
	for _, read := range [][2]string{
		{"marketplace list", "m"}, {"marketplace refresh", "m"}, {"search plugin-7", "plugin-7"}, {"show plugin-2@m", "run.sh"}, {"list", "plugin-1"},
		{"update", ""}, {"review", ""}, {"resolve", "run.sh"}, {"settings plugin-1 --show", ""}, {"whoami", ""}, {"import", ""},
		{"restore plugin-1", "as they were reviewed"},
	} {
		c.command(3, read[0], read[1])
	}
	c.surveyProject()
	repo.Commit(bump(1, "11.0.0"))
	c.sync("m")
	c.command(1, "update plugin-1 --approve", "11.0.0", latest())
	for _, verb := range []string{"disable", "enable", "pin", "unpin", "rollback", "remove"} {
		c.command(1, verb+" plugin-1", "plugin-1")
	}
	c.command(1, "marketplace remove m", "m")
}

func (c column) surveyProject() {
	project := c.b.TempDir()
	c.command(1, "new", "fresh", filepath.Join(project, "fresh"))
	c.command(1, "setup git m", "credential")
	c.once("`orrery lock`", func() { expectIn(c.b, run(c.b, c.laptop(), "env", "-C", project, built("orrery"), "lock"), "plugin-1") })
	c.once("`orrery mcp`, from its start to a search's answer", func() {
		server := exec.CommandContext(c.b.Context(), built("orrery"), "mcp")
		server.Env = c.laptop()
		session := must(mcp.NewClient(&mcp.Implementation{Name: "host"}, nil).Connect(c.b.Context(), &mcp.CommandTransport{Command: server}, nil))
		defer session.Close()
		found := must(session.CallTool(c.b.Context(), &mcp.CallToolParams{Name: "search_plugins", Arguments: json.RawMessage(`{"need": "plugin-7"}`)}))
		expectIn(c.b, found.Content[0].(*mcp.TextContent).Text, "plugin-7")
	})
}

// surveyOutsiders times what concerns a CI system or a receiver of notices.
func (c column) surveyOutsiders(ci *issuertest.Issuer) {
	api, ctx := c.api(), c.b.Context()
	must(api.AddPublisher(ctx, "picked", wire.NewPublisher{Forge: "github", Repository: "acme/lint"}))
	var identities [7]string
	for i := range identities {
		identities[i] = ci.Sign(c.url, issuertest.GitHubJob("acme/lint", "v1.0.0", "c0ffee"))
	}
	c.time("A CI job's token", len(identities), func(i int) { must(api.ExchangeIdentity(ctx, "picked", identities[i])) })
	c.once("Adding a receiver, and removing it", func() { check(api.RemoveReceiver(ctx, must(api.AddReceiver(ctx, wire.NewReceiver{URL: ci.URL})).ID)) })
}

func (c column) surveyAdmin(repo *gittest.Repo) {
	api, ctx := c.api(), c.b.Context()
	for _, line := range []string{
		"list", "show m", "show plugin-0@m", "audit", "pause m", "resume m", "webhook m", "host picked", "token list", "account list", "member list m",
	} {
		c.command(1, "admin "+line, "")
	}
	c.once("Ending a webhook", func() { check(api.RemoveWebhook(ctx, "m")) })
	c.once("Making a token, a member, an owner and a publisher, and removing them", func() {
		must(api.CreateToken(ctx, wire.NewToken{Name: "ci", Role: wire.RolePublisher, Marketplaces: []string{"picked"}}))
		must(api.SetMember(ctx, "m", wire.Member{Who: "ci", Role: wire.RoleReader}))
		c.orrery("publish", authored(c.b, "own", 0), "--to", "picked", "--tag", "v1.0.0")
		must(api.AddOwner(ctx, "picked", "own", "ci"))
		trusted := must(api.AddPublisher(ctx, "picked", wire.NewPublisher{Forge: "github", Repository: "acme/tools"}))
		expect(c.b, "publishers", len(must(api.Publishers(ctx, "picked")).Publishers), 1)
		check(api.RemovePublisher(ctx, "picked", trusted.ID))
		check(api.RemoveOwner(ctx, "picked", "own", "ci"))
		check(api.RemoveMember(ctx, "m", "ci"))
		check(api.RevokeToken(ctx, "ci"))
	})
	c.once("A sign-in link, and a login's start", func() {
		must(api.MakeLink(ctx, wire.NewLink{Account: "someone@example.com"}))
		must(api.EditAccount(ctx, "someone@example.com", wire.AccountEdit{Admin: new(false)}))
		must(api.CollectLogin(ctx, must(api.StartLogin(ctx, wire.NewLogin{Device: "a laptop"}))))
	})
	c.once("A pick", func() { must(api.Pick(ctx, "picked", wire.NewPick{From: "m", Plugin: "plugin-3"})) })
	c.request("/api/v1/marketplaces/picked/picks", "plugin-3")
	c.request("/manage/picked/picks", "plugin-3")
	c.request("/manage/picked/publishers", "</html>")
	c.once("Ending a pick", func() { check(api.Unpick(ctx, "picked", "plugin-3")) })
	for _, action := range []wire.Action{wire.Yank, wire.Unyank, wire.Revoke, wire.Reinstate} {
		c.once(fmt.Sprintf("A decision (%s), and then the index", action), func() {
			must(api.Decide(ctx, "m", wire.NewDecision{Action: action, Reason: "To time it.", Releases: []wire.Subject{{Plugin: "plugin-5", Version: "10.0.0"}}}))
			c.body(wire.IndexPath("m"))
		})
	}
	c.once("Changing the policy", func() { must(api.EditPolicy(ctx, "m", wire.PolicyEdit{Review: new(wire.ReviewAll)})) })
	plugins := must(api.Marketplace(ctx, "m")).Plugins
	bumpAll(repo, plugins, 12)
	c.heavy("A sync that holds every plugin", func() { expect(c.b, "held", c.sync("m").Held, plugins) })
	c.request("/api/v1/queue?marketplace=m", "12.0.0")
	c.request("/review?marketplace=m", "12.0.0")
	c.heavy("Approving them all, and then the index", func() {
		decision := wire.NewDecision{Action: wire.Approve}
		for _, held := range must(api.Queue(ctx, wire.QueueQuery{Limit: plugins})).Releases {
			decision.Releases = append(decision.Releases, held.Subject())
		}
		must(api.Decide(ctx, "m", decision))
		expect(c.b, "approved", strings.Count(c.body(wire.IndexPath("m")), `"version":"12.0.0"`), plugins)
	})
}

// listUntimedRoutes names each route of the API's description that the server's metrics have never seen.
func (c column) listUntimedRoutes() {
	metrics := c.body("/metrics")
	for _, route := range slices.Sorted(maps.Keys(decoded[struct{ Paths map[string]struct{} }](c.body("/api/v1/openapi.json")).Paths)) {
		if !strings.Contains(metrics, fmt.Sprintf("route=%q", route)) {
			c.set("`"+route+"`", "not timed")
		}
	}
}
