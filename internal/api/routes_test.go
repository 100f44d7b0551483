package api_test

import (
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"

	"orrery.internal/orrery/internal/api"
	"orrery.internal/orrery/internal/issuertest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

// The callers. The four roles are people's, in both marketplaces; the job may publish to the hosted one.
const (
	anonymous = "anonymous"
	outsider  = "outsider"
	reader    = "reader"
	reviewer  = "reviewer"
	publisher = "publisher"
	admin     = "admin"
	narrowed  = "an-admin's-reading-token"
	job       = "job"
	operator  = "operator"
)

var (
	operators = []string{operator}
	admins    = []string{admin, operator}
	reviewers = []string{reviewer, admin, operator}
	people    = []string{outsider, reader, reviewer, publisher, admin, operator}
	readers   = []string{reader, reviewer, publisher, admin, narrowed, operator}
	holders   = append([]string{narrowed, job}, people...)
	everyone  = append([]string{anonymous}, holders...)
)

// route says who gets past the access decision. What happens next, be it a 404 for a missing thing, is other tests' business.
type route struct {
	// fill is appended to the address; "hosted" picks that marketplace.
	fill, body string
	hosted     bool
	allowed    []string
}

var routes = map[string]route{
	"GET /healthz": {allowed: everyone}, "GET /readyz": {allowed: everyone}, "GET /metrics": {allowed: everyone},
	"GET /minisign.pub": {allowed: everyone}, "GET /minisign.json": {allowed: everyone},
	"GET /install.sh": {allowed: everyone}, "GET /dl/SHA256SUMS": {allowed: everyone}, "GET /dl/{file}": {allowed: everyone},
	"GET /api/v1/openapi.json": {allowed: everyone}, "GET /api/v1/openapi.yaml": {allowed: everyone},
	"GET /api/v1/openapi-3.0.json": {allowed: everyone}, "GET /api/v1/openapi-3.0.yaml": {allowed: everyone},
	"POST /api/v1/logins": {body: `{"device": "d"}`, allowed: everyone},

	// These take a proof of their own. No token stands in for it.
	"POST /api/v1/logins/collect":                       {body: `{"handle": "h"}`},
	"POST /api/v1/marketplaces/{marketplace}/webhook":   {},
	"POST /api/v1/marketplaces/{marketplace}/job-token": {hosted: true, body: `{"token": "t"}`},
	"POST /m/{marketplace}/git-receive-pack":            {}, "POST /m/{marketplace}/{plugin}/git-receive-pack": {},

	"GET /m/{marketplace}/marketplace.json": {allowed: readers}, "GET /m/{marketplace}/marketplace.json.minisig": {allowed: readers},
	"GET /m/{marketplace}/{plugin}/{file}":    {allowed: readers},
	"GET /m/{marketplace}/info/refs":          {fill: "?service=git-upload-pack", allowed: readers},
	"GET /m/{marketplace}/{plugin}/info/refs": {fill: "?service=git-upload-pack", allowed: readers},
	"POST /m/{marketplace}/git-upload-pack":   {body: "0000", allowed: readers}, "POST /m/{marketplace}/{plugin}/git-upload-pack": {body: "0000", allowed: readers},
	"GET /m/{marketplace}/simple/": {allowed: readers}, "GET /m/{marketplace}/simple/{project}/": {allowed: readers},
	"GET /m/{marketplace}/simple/{project}/{file}": {allowed: readers},
	"GET /api/v1/search":                           {fill: "?marketplace=m", allowed: readers},
	"GET /api/v1/marketplaces/{marketplace}":       {allowed: readers}, "GET /api/v1/marketplaces/{marketplace}/plugins/{plugin}": {allowed: readers},
	"GET /api/v1/marketplaces/{marketplace}/plugins/{plugin}/releases/{version}": {allowed: readers},

	"GET /api/v1/marketplaces": {allowed: holders}, "GET /api/v1/me": {allowed: holders}, "DELETE /api/v1/me": {allowed: holders},
	"GET /api/v1/tokens": {allowed: people}, "POST /api/v1/tokens": {body: `{"name": "t"}`, allowed: people}, "DELETE /api/v1/tokens/{name}": {allowed: people},
	"GET /api/v1/audit": {fill: "?marketplace=m", allowed: reviewers},

	"POST /api/v1/marketplaces/{marketplace}/releases":                  {hosted: true, allowed: []string{publisher, job, admin, operator}},
	"POST /api/v1/marketplaces/{marketplace}/plugins/{plugin}/owners":   {hosted: true, body: `{"who": "ci"}`, allowed: admins},
	"DELETE /api/v1/marketplaces/{marketplace}/plugins/{plugin}/owners": {hosted: true, fill: "?who=nobody", allowed: admins},

	"PATCH /api/v1/marketplaces/{marketplace}": {body: `{"paused": true}`, allowed: admins}, "DELETE /api/v1/marketplaces/{marketplace}": {allowed: admins},
	"POST /api/v1/marketplaces/{marketplace}/sync": {allowed: admins}, "GET /api/v1/syncs/{id}": {allowed: admins},
	"POST /api/v1/marketplaces/{marketplace}/webhook-secret": {allowed: admins}, "DELETE /api/v1/marketplaces/{marketplace}/webhook-secret": {allowed: admins},
	"GET /api/v1/marketplaces/{marketplace}/members":            {allowed: admins},
	"POST /api/v1/marketplaces/{marketplace}/members":           {body: `{"who": "ci", "role": "reader"}`, allowed: admins},
	"DELETE /api/v1/marketplaces/{marketplace}/members":         {fill: "?who=nobody", allowed: admins},
	"GET /api/v1/marketplaces/{marketplace}/publishers":         {hosted: true, allowed: admins},
	"POST /api/v1/marketplaces/{marketplace}/publishers":        {hosted: true, body: `{"forge": "github", "repository": "a/b"}`, allowed: admins},
	"DELETE /api/v1/marketplaces/{marketplace}/publishers/{id}": {hosted: true, fill: "99", allowed: admins},

	"POST /api/v1/marketplaces": {body: `{"name": "n", "source": "?"}`, allowed: operators}, "POST /api/v1/hosted": {body: `{"name": "n"}`, allowed: operators},
	"GET /api/v1/accounts": {allowed: operators}, "PATCH /api/v1/accounts": {fill: "?name=nobody", body: `{}`, allowed: operators},
	"POST /api/v1/links": {body: `{"account": "new@example.com"}`, allowed: operators},

	"PATCH /api/v1/marketplaces/{marketplace}/policy": {body: `{}`, allowed: admins},
	"GET /api/v1/queue": {fill: "?marketplace=m", allowed: reviewers},
	"POST /api/v1/marketplaces/{marketplace}/decisions":                                {body: `{"action": "approve", "releases": [{"plugin": "nope"}]}`, allowed: reviewers},
	"GET /api/v1/marketplaces/{marketplace}/plugins/{plugin}/compare":                  {fill: "?to=1.0.0", allowed: readers},
	"GET /api/v1/marketplaces/{marketplace}/plugins/{plugin}/releases/{version}/files": {allowed: readers},
	"GET /api/v1/marketplaces/{marketplace}/plugins/{plugin}/downloads":                {allowed: readers},
	"GET /api/v1/exposure":                                     {fill: "?marketplace=m&event=Stop", allowed: readers},
	"GET /api/v1/marketplaces/{marketplace}/picks":             {hosted: true, allowed: reviewers},
	"POST /api/v1/marketplaces/{marketplace}/picks":            {hosted: true, body: `{"from": "m", "plugin": "nope"}`, allowed: admins},
	"DELETE /api/v1/marketplaces/{marketplace}/picks/{plugin}": {hosted: true, allowed: admins},
	"GET /api/v1/receivers":                                    {allowed: holders},
	"POST /api/v1/receivers":                                   {body: `{"url": "?", "marketplace": "m"}`, allowed: admins},
	"DELETE /api/v1/receivers/{id}":                            {allowed: holders}, // another's is not found
}

func TestTheTableHasEveryRoute(t *testing.T) {
	router := api.New(api.Parts{PublicURL: &url.URL{}, Metrics: prometheus.NewRegistry(), Log: slog.New(slog.DiscardHandler)}).(chi.Routes)
	served := map[string]bool{}
	_ = chi.Walk(router, func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		name := strings.Replace(method, http.MethodHead, http.MethodGet, 1) + " " + pattern
		if _, found := routes[name]; !found {
			t.Errorf("%s is not in the table", name)
		}
		served[name] = true
		return nil
	})
	if len(served) != len(routes) {
		t.Errorf("the table has %d routes, but %d are served", len(routes), len(served))
	}
}

func TestEveryRouteAsEveryRole(t *testing.T) {
	ci := issuertest.New(t)
	registry, repo := start(t, server.Config{Access: server.Access{CIIssuer: []string{"github=" + ci.URL}}})
	registry.Host("h")
	registry.Must(registry.Admin.Publish(t.Context(), "h", wire.Upload{}, registry.Archive("zip", servertest.Plugin("lint", "1.0.0", ""))))
	registry.Must(registry.Admin.AddPublisher(t.Context(), "h", wire.NewPublisher{Forge: "github", Repository: "acme/*"}))
	traded, err := registry.Client("").ExchangeIdentity(t.Context(), "h", ci.Sign(registry.URL, issuertest.GitHubJob("acme/lint", "v1.0.0", "c")))
	registry.Must(nil, err)
	tokens := map[string]string{anonymous: "", operator: servertest.AdminToken, job: traded.Secret, outsider: registry.Login(registry.Session("outsider@example.com"))}
	for _, role := range []string{reader, reviewer, publisher, admin} {
		for _, marketplace := range []string{"m", "h"} {
			registry.Must(registry.Admin.SetMember(t.Context(), marketplace, wire.Member{Who: role + "@Example.com", Role: wire.Role(role)}))
		}
		tokens[role] = registry.Login(registry.Session(role + "@example.com"))
	}
	tokens[narrowed] = newToken(t, registry.Client(tokens[admin]), wire.NewToken{Name: "narrowed"})

	// The two that destroy what the others need come last.
	const remove, logOut = "DELETE /api/v1/marketplaces/{marketplace}", "DELETE /api/v1/me"
	names := slices.DeleteFunc(slices.Collect(maps.Keys(routes)), func(name string) bool { return name == remove || name == logOut })
	for i, name := range append(names, remove, logOut) {
		r, marketplace := routes[name], "m"
		if r.hosted {
			marketplace = "h"
		}
		method, path, _ := strings.Cut(name, " ")
		path = strings.NewReplacer("{marketplace}", marketplace, "{plugin}", "lint", "{version}", "1.0.0", "{file}", "1.0.0.tar.gz", "{project}", "p", "{id}", "1", "{name}", "nope").Replace(path)
		for _, caller := range []string{anonymous, outsider, reader, reviewer, publisher, narrowed, job, admin, operator} {
			headers := []string{"Content-Type", "application/json", "X-Forwarded-For", fmt.Sprint("192.0.2.", i)}
			if caller != anonymous {
				headers = append(headers, "Authorization", "Bearer "+tokens[caller])
			}
			if name == remove && caller == operator {
				registry.Mirror("m", repo.Dir)
			}
			if method != http.MethodGet && !strings.HasSuffix(path, "/webhook") {
				if status := registry.Do(method, path+r.fill, r.body, append(headers, "Sec-Fetch-Site", "cross-site")...).Status; status != http.StatusForbidden {
					t.Errorf("%s as %s, from another site's page: %d", name, caller, status)
				}
			}
			answer := registry.Do(method, path+r.fill, r.body, headers...)
			refused := answer.Status == http.StatusUnauthorized || answer.Status == http.StatusForbidden || strings.Contains(answer.Body, "there is no marketplace")
			if refused == slices.Contains(r.allowed, caller) || answer.Status >= http.StatusInternalServerError {
				t.Errorf("%s as %s: %d %.200s", name, caller, answer.Status, answer.Body)
			}
		}
	}
}

func TestOnlyTheOperatorMovesAMirror(t *testing.T) {
	registry, _ := start(t, server.Config{})
	client := registry.Client(registry.Token("keeper", wire.RoleAdmin, "m"))
	for _, edit := range []wire.MirrorEdit{{Source: new(t.TempDir())}, {Ref: new("other")}, {Credential: &wire.Credential{}}} {
		if _, err := client.EditMirror(t.Context(), "m", edit); err == nil || !strings.Contains(err.Error(), "whole registry") {
			t.Errorf("%+v: %v", edit, err)
		}
	}
}
