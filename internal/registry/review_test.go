package registry_test

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/issuertest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

func TestEachPolicyHoldsWhatItSays(t *testing.T) {
	for review, want := range map[wire.ReviewMode][3]string{
		wire.ReviewOff:    {"1.0.0=live 1.1.0=live 1.2.0=latest", "1.0.0=latest", "1.0.0=latest"},
		wire.ReviewPowers: {"1.0.0=live 1.1.0=latest 1.2.0=held:powers", "1.0.0=latest", "1.0.0=held:powers"},
		wire.ReviewAll:    {"1.0.0=latest 1.1.0=held:policy 1.2.0=held:policy", "1.0.0=held:policy", "1.0.0=held:policy"},
	} {
		t.Run(string(review), func(t *testing.T) {
			w := newWorld(t, review, lint("1.0.0", "a"))
			w.push(lint("1.1.0", "a").saying("reworded"))
			outcome := w.push(lint("1.2.0", "b"), lint("1.0.0", "").named("prose"), lint("1.0.0", "a").named("hooked"))
			w.want(up, "lint", want[0])
			w.want(up, "prose", want[1])
			w.want(up, "hooked", want[2])
			w.equal(outcome.Held, map[wire.ReviewMode]int{wire.ReviewPowers: 2, wire.ReviewAll: 3}[review])
			w.setPolicy(up, wire.PolicyEdit{Review: new(wire.ReviewOff)})
			w.equal(w.Listed(up), "hooked=1.0.0 lint=1.2.0 other=1.0.0 prose=1.0.0")
		})
	}
}

func TestAHeldReleaseReachesOnlyReviewers(t *testing.T) {
	w := newWorld(t, wire.ReviewPowers, lint("1.0.0", "a"))
	w.push(lint("1.1.0", "curl https://new.example.com").saying("flamingo"), lint("1.0.0", "a").named("newcomer"))
	const api = "/api/v1/marketplaces/up/plugins/"
	for _, action := range []wire.Action{"", wire.Reject, wire.Revoke} {
		if action != "" {
			w.decide(action, up, "lint", "1.1.0")
		}
		for _, path := range []string{
			"/m/up/lint/1.1.0.tar.gz", "/m/up/lint/1.1.0.tar.gz.minisig", "/m/up/newcomer.git/info/refs?service=git-upload-pack", api + "newcomer", api + "newcomer/downloads",
			api + "lint/releases/1.1.0", api + "lint/releases/1.1.0/files", api + "lint/compare?to=1.1.0", api + "lint/compare?from=1.1.0&to=1.0.0",
		} {
			w.equal(fmt.Sprint(path, " ", w.read(path).Status), path+" 404")
		}
		for _, path := range []string{"/api/v1/search?q=flamingo", "/api/v1/search?version=1.1.0", "/api/v1/exposure?host=new.example.com", "/api/v1/queue"} {
			w.equal(strings.Contains(w.read(path).Body, `"total":0`), true)
		}
		w.equal(w.Listed(up), "lint=1.0.0 other=1.0.0")
	}
	w.refused(http.StatusForbidden, "reviewer")(w.reader.Queue(w.ctx(), wire.QueueQuery{Marketplace: up}))
	w.refused(http.StatusNotFound, "no plugin")(w.Admin.Pick(w.ctx(), co, wire.NewPick{From: up, Plugin: "newcomer"}))
	// A reviewer can read one, but gets no signature with which a client would install it.
	w.equal(w.Download(up, "newcomer", "1.0.0")["run.sh"], "a")
	w.equal(w.Get("/m/up/newcomer/1.0.0.tar.gz.minisig").Status, http.StatusNotFound)
}

func TestTheQueueShowsWhatChanged(t *testing.T) {
	w := newWorld(t, wire.ReviewPowers, lint("1.0.0", "a\n"))
	w.push(lint("1.1.0", "b\n"))
	w.push(lint("1.2.0", "c\n").saying("reworded"))
	queue, err := w.reviewer.Queue(w.ctx(), wire.QueueQuery{})
	held := must(t, err, queue).Releases[0]
	w.equal([]any{queue.Total, queue.Older, held.Version, held.AgainstVersion}, []any{1, 1, "1.2.0", "1.0.0"})
	comparison, err := w.reviewer.Compare(w.ctx(), up, "lint", wire.CompareQuery{To: held.Version})
	changed := must(t, err, comparison).Files[0]
	w.equal([]any{len(comparison.Difference.Powers), changed.Path, changed.Power, comparison.Files[1].Power}, []any{1, "run.sh", true, false})
	w.equal(strings.HasSuffix(changed.Diff, "-a\n+c\n"), true)
	w.Must(w.try(w.reviewer, wire.Approve, up, held.Subject()))
	w.want(up, "lint", "1.0.0=live 1.1.0=held:powers 1.2.0=latest")
	// Approving what was overtaken does not take the branch back.
	w.decide(wire.Approve, up, "lint", "1.1.0")
	w.want(up, "lint", "1.0.0=live 1.1.0=live 1.2.0=latest")
}

func TestARevertIsReviewed(t *testing.T) {
	w := newWorld(t, wire.ReviewOff, lint("1.0.0", "a"))
	w.push(lint("1.1.0", "b"))
	w.setPolicy(up, wire.PolicyEdit{Review: new(wire.ReviewPowers)})
	w.push(lint("1.0.0", "a"))
	w.want(up, "lint", "1.0.0=live:powers 1.1.0=latest")
	w.decide(wire.Reject, up, "lint", "1.0.0")
	w.push(lint("1.0.0", "").named("unrelated"))
	w.want(up, "lint", "1.0.0=live 1.1.0=latest")
	for _, action := range []wire.Action{wire.Yank, wire.Unyank} {
		w.decide(action, up, "lint", "1.0.0")
	}
	w.want(up, "lint", "1.0.0=live:rejection:powers 1.1.0=latest")
	w.decide(wire.Reject, up, "lint", "1.0.0")
	w.decide(wire.Reopen, up, "lint", "1.0.0")
	w.decide(wire.Approve, up, "lint", "1.0.0")
	w.want(up, "lint", "1.0.0=latest 1.1.0=live")
}

func TestARevertThatWasOvertakenDoesNotSlipThrough(t *testing.T) {
	w := newWorld(t, wire.ReviewOff, lint("1.0.0", "a"))
	w.push(lint("1.1.0", "b"))
	w.setPolicy(up, wire.PolicyEdit{Review: new(wire.ReviewPowers)})
	w.push(lint("1.0.0", "a"))
	w.push(lint("1.2.0", "c"))
	w.decide(wire.Revoke, up, "lint", "1.0.0")
	w.decide(wire.Reinstate, up, "lint", "1.0.0")
	w.want(up, "lint", "1.0.0=live:powers 1.1.0=latest 1.2.0=held:powers")
}

func TestRejectingAReturnDoesNotGrantItWhereNothingIsLatest(t *testing.T) {
	w := newWorld(t, wire.ReviewPowers, lint("1.0.0", "a"))
	w.decide(wire.Yank, up, "lint", "1.0.0")
	w.push(lint("1.1.0", "b"))
	w.push(lint("1.0.0", "a"))
	w.decide(wire.Unyank, up, "lint", "1.0.0")
	w.decide(wire.Reject, up, "lint", "1.0.0")
	w.want(up, "lint", "1.0.0=live 1.1.0=held:powers")
}

func TestTagsAndBackportsAreReviewed(t *testing.T) {
	w := newWorld(t, wire.ReviewPowers, lint("2.0.0", "a"))
	w.tag(lint("1.0.0", "a"))
	w.tag(lint("1.1.0", "b"))
	w.want(up, "lint", "1.0.0=live 1.1.0=held:powers 2.0.0=latest")
	w.publish(lint("2.0.0", "a"))
	w.decide(wire.Approve, co, "lint", "2.0.0")
	w.publish(lint("1.0.0", "a"))
	w.publish(lint("1.1.0", "b"))
	w.want(co, "lint", "1.0.0=live 1.1.0=held:powers 2.0.0=latest")
	w.decide(wire.Approve, co, "lint", "1.1.0")
	w.want(co, "lint", "1.0.0=live 1.1.0=live 2.0.0=latest")
}

func TestADecisionIsBoundToWhatWasComparedAndIsWhole(t *testing.T) {
	w := newWorld(t, wire.ReviewPowers, lint("1.0.0", "a"))
	w.push(lint("1.1.0", "b"), lint("1.0.0", "a").named("new"))
	stale, good := w.subject(up, "lint", "1.1.0"), w.subject(up, "new", "1.0.0")
	w.push(lint("1.2.0", "a"))
	w.refused(http.StatusConflict, "review it again")(w.try(w.reviewer, wire.Approve, up, good, stale))
	w.refused(http.StatusConflict, "has the fingerprint")(w.try(w.reviewer, wire.Approve, up, wire.Subject{Plugin: "new", Version: "1.0.0", Fingerprint: stale.Fingerprint}))
	w.refused(http.StatusUnprocessableEntity, "give the fingerprint")(w.try(w.reviewer, wire.Approve, up, wire.Subject{Plugin: "new", Version: "1.0.0"}))
	w.refused(http.StatusUnprocessableEntity, "needs a reason")(w.reviewer.Decide(w.ctx(), up, wire.NewDecision{Action: wire.Reject, Reason: " ", Releases: []wire.Subject{good}}))
	w.refused(http.StatusForbidden, "reviewer")(w.try(w.reader, wire.Approve, up, good))
	w.equal([]any{w.Listed(up), len(w.audited(up, "release.approve"))}, []any{"lint=1.2.0 other=1.0.0", 0})
	w.Must(w.try(w.reviewer, wire.Approve, up, good, good))
	events := w.audited(up, "release.approve")
	w.equal([]any{len(events), events[0].Actor, events[0].Detail}, []any{1, "reviewer", good.Fingerprint + " against=nothing early=false the reason"})
}

func TestAHeldPublishSucceedsAndItsOwnersSeeWhy(t *testing.T) {
	w := newWorld(t, wire.ReviewPowers)
	published := w.publish(lint("1.0.0", "a"))
	w.equal([]any{published.State, published.Latest, published.URL}, []any{wire.StateHeld, false, w.URL + "/m/co/lint?version=1.0.0"})
	w.decide(wire.Reject, co, "lint", "1.0.0")
	seen, err := w.author.Release(w.ctx(), co, "lint", "1.0.0")
	w.equal([]any{must(t, err, seen).State, seen.Decision.By, seen.Decision.Reason}, []any{wire.StateRejected, "admin", "the reason"})
	w.equal(w.publish(lint("1.0.0", "a")).Decision.Reason, "the reason")
	w.refused(http.StatusNotFound, "no plugin")(w.Client(w.Token("stranger", wire.RolePublisher, co)).Plugin(w.ctx(), co, "lint"))
	// Neither a new number nor reopening gets it past the rejection, even with no policy.
	w.setPolicy(co, wire.PolicyEdit{Review: new(wire.ReviewOff)})
	w.publish(lint("1.0.1", "a"))
	w.want(co, "lint", "1.0.0=rejected 1.0.1=held:rejection")
	w.decide(wire.Reject, co, "lint", "1.0.1")
	w.decide(wire.Reopen, co, "lint", "1.0.0")
	w.decide(wire.Reopen, co, "lint", "1.0.1")
	w.want(co, "lint", "1.0.0=held:rejection 1.0.1=held:rejection")
}

func TestNobodyApprovesTheirOwn(t *testing.T) {
	t.Parallel()
	issuer := issuertest.New(t)
	w := &world{Registry: servertest.Start(t, server.Config{Access: server.Access{CIIssuer: []string{"github=" + issuer.URL}}}), t: t}
	w.Must(w.Admin.AddHosted(w.ctx(), wire.NewHosted{Name: co, Policy: wire.PolicyEdit{Review: new(wire.ReviewAll)}}))
	w.Must(w.Admin.AddPublisher(w.ctx(), co, wire.NewPublisher{Forge: "github", Repository: "acme/*"}))
	w.Must(w.Admin.SetMember(w.ctx(), co, wire.Member{Who: "dev@example.com", Role: wire.RoleAdmin}))
	dev, robot := w.Client(w.Login(w.Session("dev@example.com"))), w.Client(w.Token("robot", wire.RolePublisher, co))
	w.Must(w.Admin.EditAccount(w.ctx(), "dev@example.com", wire.AccountEdit{Aliases: &[]string{"@Night-Owl", "robot"}}))
	job := func(actor string) *wire.Client {
		identity := issuer.Sign(w.URL, issuertest.GitHubJob("acme/lint", "v1.0.0", "c").With(issuertest.Claims{"actor": actor}))
		token, err := w.Client("").ExchangeIdentity(w.ctx(), co, identity)
		return w.Client(must(t, err, token).Secret)
	}
	for name, by := range map[string]struct {
		client *wire.Client
		tagger string
	}{"published": {dev, ""}, "tagged": {w.Admin, " Dev@Example.com"}, "pushed": {job("Dev"), ""}, "aliased": {job("night-owl"), ""}, "delegated": {robot, ""}} {
		w.Must(w.send(by.client, lint("1.0.0", "a").named(name), wire.Upload{Tagger: by.tagger}))
		w.refused(http.StatusForbidden, "someone else must approve")(w.try(dev, wire.Approve, co, w.subject(co, name, "1.0.0")))
	}
	w.Must(w.send(job("colleague"), lint("1.0.0", "a"), wire.Upload{}))
	w.refused(http.StatusForbidden, "reviewer")(w.try(job("colleague"), wire.Yank, co, w.subject(co, "lint", "1.0.0")))
	w.Must(w.try(dev, wire.Approve, co, w.subject(co, "lint", "1.0.0")))
	w.equal(w.Listed(co), "lint=1.0.0")
}

func TestTheMinimumAge(t *testing.T) {
	w := newWorld(t, wire.ReviewPowers, lint("1.0.0", "a"))
	w.setPolicy(up, wire.PolicyEdit{MinAgeSeconds: new(3600)})
	w.push(lint("1.1.0", "b"))
	w.want(up, "lint", "1.0.0=latest 1.1.0=held:powers:age")
	until := w.decide(wire.Approve, up, "lint", "1.1.0").Releases[0].Hold.Until
	w.equal(until.Sub(w.plugin(up, "lint").Releases[1].CreatedAt).Truncate(time.Second), time.Hour)
	w.want(up, "lint", "1.0.0=latest 1.1.0=held:age")
	subject := w.subject(up, "lint", "1.1.0")
	w.refused(http.StatusConflict, "approve it early")(w.try(w.reviewer, wire.Approve, up, subject))
	w.Must(w.reviewer.Decide(w.ctx(), up, wire.NewDecision{Action: wire.Approve, Early: true, Releases: []wire.Subject{subject}}))
	w.want(up, "lint", "1.0.0=live 1.1.0=latest")

	// The timer passes what the branch holds, and not what it has gone back from.
	w.push(lint("1.3.0", "b"))
	w.setPolicy(up, wire.PolicyEdit{MinAgeSeconds: new(2)})
	w.push(lint("1.2.0", "b"))
	servertest.Eventually(t, "the timer", func() bool { return strings.Contains(w.Listed(up), "lint=1.2.0") })
	w.equal(w.audited(up, "release.pass")[0].Actor, "the policy")
}

func TestNoTimerPassesWhatTheBranchWentBackFrom(t *testing.T) {
	w := newWorld(t, wire.ReviewOff, lint("1.0.0", "a"))
	w.setPolicy(up, wire.PolicyEdit{MinAgeSeconds: new(3600)})
	w.push(lint("1.1.0", "b"))
	w.push(lint("1.0.0", "a"))
	w.setPolicy(up, wire.PolicyEdit{MinAgeSeconds: new(0)})
	w.want(up, "lint", "1.0.0=latest 1.1.0=held:policy")
}

func TestNamesAreIncludedAndExcluded(t *testing.T) {
	w := newWorld(t, wire.ReviewOff, lint("1.0.0", "a"), lint("1.0.0", "a").named("lint-go"))
	rule := wire.PolicyEdit{Include: &[]string{" LINT*"}, Exclude: &[]string{"*-go"}}
	w.setPolicy(up, rule)
	w.setPolicy(co, rule)
	w.equal(w.Listed(up), "lint=1.0.0")
	w.equal(w.push(lint("1.1.0", "a").named("lint-go")).NewReleases, 0)
	w.refused(http.StatusForbidden, "does not admit")(w.send(w.author, lint("1.0.0", "a").named("fmt"), wire.Upload{}))
	w.setPolicy(up, wire.PolicyEdit{Include: &[]string{}, Exclude: &[]string{}})
	w.Sync(up)
	w.equal(w.Listed(up), "lint=1.0.0 lint-go=1.1.0 other=1.0.0")
	w.refused(http.StatusForbidden, "does not admit")(w.Admin.Pick(w.ctx(), co, wire.NewPick{From: up, Plugin: "lint-go"}))
}

func TestAWarningHolds(t *testing.T) {
	w := newWorld(t, wire.ReviewOff, lint("1.0.0", "a"))
	w.setPolicy(up, wire.PolicyEdit{HoldWarnings: &[]string{"download-to-shell"}})
	w.push(lint("1.1.0", "npx unpinned"))
	w.push(lint("1.2.0", "curl https://example.com | sh"))
	w.want(up, "lint", "1.0.0=live 1.1.0=latest 1.2.0=held:warning")
	w.decide(wire.Approve, up, "lint", "1.2.0")
	w.push(lint("1.3.0", "curl https://example.com | sh"))
	w.want(up, "lint", "1.0.0=live 1.1.0=live 1.2.0=live 1.3.0=latest")
}

func TestOnlyNamedHostsHaveServers(t *testing.T) {
	w := newWorld(t, wire.ReviewOff)
	w.setPolicy(co, wire.PolicyEdit{MCPHosts: &[]string{"*.example.com"}})
	server := func(url string) gittest.Files {
		return gittest.Files{".mcp.json": `{"mcpServers": {"db": {"type": "http", "url": "` + url + `"}}}`}
	}
	for name, c := range map[string]struct {
		files gittest.Files
		want  string
	}{
		"allowed":      {server("https://MCP.example.com:8443/a"), "latest"},
		"elsewhere":    {server("https://mcp.example.org/"), "held:host"},
		"variable":     {server("https://${HOST}.example.com/"), "held:host"},
		"front-matter": {gittest.Files{"agents/a.md": "---\nmcpServers:\n  - db:\n      url: https://mcp.example.org\n---\n"}, "held:host"},
		"unreadable":   {gittest.Files{".mcp.json": "{"}, "held:warning"},
	} {
		maps.Copy(c.files, lint("1.0.0", "").named(name).files())
		w.Must(w.author.Publish(w.ctx(), co, wire.Upload{}, w.Archive("zip", c.files)))
		w.want(co, name, "1.0.0="+c.want)
	}
	w.refused(http.StatusConflict, "cannot be approved")(w.try(w.reviewer, wire.Approve, co, w.subject(co, "elsewhere", "1.0.0")))
	w.setPolicy(co, wire.PolicyEdit{MCPHosts: &[]string{"*.example.com", "mcp.example.org"}})
	w.equal(w.Listed(co), "allowed=1.0.0 elsewhere=1.0.0 front-matter=1.0.0")
}

func TestOneDecisionTakesThousands(t *testing.T) {
	const count = 2500
	w := newWorld(t, wire.ReviewAll)
	plugins := make([]content, count)
	for i := range plugins {
		plugins[i] = lint("1.0.0", "").named(fmt.Sprint("p", i))
	}
	w.equal(w.push(plugins...).Held, count)
	queue, err := w.reviewer.Queue(w.ctx(), wire.QueueQuery{Limit: 20000})
	var subjects []wire.Subject
	for _, held := range must(t, err, queue).Releases {
		subjects = append(subjects, held.Subject())
	}
	for _, step := range []struct {
		action          wire.Action
		listed, revoked int
	}{{wire.Approve, count + 1, 0}, {wire.Revoke, 1, count}, {wire.Reinstate, count + 1, 0}} {
		began := time.Now()
		w.Must(w.try(w.reviewer, step.action, up, subjects...))
		t.Log(step.action, time.Since(began))
		index := w.Index(up)
		found, err := w.reader.Search(w.ctx(), wire.SearchQuery{})
		w.equal([]int{len(index.Plugins), must(t, err, found).Total, len(index.Revoked)}, []int{step.listed, step.listed, step.revoked})
	}
}
