// Package api is the registry's HTTP face: a request in, one call, bytes out.
package api

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/semaphore"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/gitview"
	"orrery.internal/orrery/internal/notify"
	"orrery.internal/orrery/internal/publish"
	"orrery.internal/orrery/internal/pyindex"
	"orrery.internal/orrery/internal/registry"
	"orrery.internal/orrery/internal/signin"
	"orrery.internal/orrery/internal/wire"
)

// Parts are what the API calls.
type Parts struct {
	Catalog  *catalog.Catalog
	Registry *registry.Registry
	Auth     *auth.Service
	SignIn   *signin.Service
	Publish  *publish.Service
	Notices  *notify.Service
	Git      *gitview.Server
	Python   *pyindex.Index
	// PublicURL has no final slash. Every link starts with it; a request's Host is never used.
	PublicURL *url.URL
	// TrustedProxies may say in X-Forwarded-For where a request came from.
	TrustedProxies []netip.Prefix
	// ClientDir holds the clients to offer for download.
	ClientDir string
	// Ready fails while the server should get no traffic.
	Ready func(context.Context) error
	// IsOutage reports whether an error only means that the database is away.
	IsOutage func(error) bool
	// Stopping is closed when requests that only wait should end.
	Stopping <-chan struct{}
	Metrics  *prometheus.Registry
	Log      *slog.Logger
}

type api struct {
	Parts
	router           *chi.Mux
	origins          *http.CrossOriginProtection
	largeGitRequests *semaphore.Weighted
	document         *huma.OpenAPI
	// pages has the patterns that a site added, and missingPage is its answer to a browser that finds none.
	pages       map[string]bool
	missingPage http.HandlerFunc
}

// New returns the handler of every route, and of the pages that sites add.
func New(parts Parts, sites ...func(*Host)) http.Handler {
	a := &api{
		Parts: parts, router: chi.NewRouter(), origins: http.NewCrossOriginProtection(),
		largeGitRequests: semaphore.NewWeighted(largeGitRequestsAtOnce), pages: map[string]bool{},
	}
	// For older browsers, the check compares Origin with Host, which a proxy may have changed.
	_ = a.origins.AddTrustedOrigin(a.PublicURL.Scheme + "://" + a.PublicURL.Host) // the URL has been checked
	a.router.Use(newObserver(parts.Metrics, parts.Log).wrap)
	a.router.NotFound(a.plain(a.notFound))
	a.router.MethodNotAllowed(a.methodNotAllowed)
	a.addDownloads()
	a.router.Post(webhookPath("{marketplace}"), a.plain(a.webhook))
	a.get("/healthz", func(w http.ResponseWriter, _ *http.Request) error { return sendText(w, []byte("ok\n")) })
	a.get("/readyz", a.ready)
	a.get(wire.KeyPath, func(w http.ResponseWriter, _ *http.Request) error { return sendText(w, a.Catalog.PublicKey().File()) })
	a.get(wire.KeysPath, func(w http.ResponseWriter, _ *http.Request) error {
		w.Header()["Content-Type"], w.Header()["Cache-Control"] = jsonType, revalidate
		return json.NewEncoder(w).Encode(a.Catalog.Keys())
	})
	// No metric names a marketplace or a plugin, so none needs a token.
	a.router.Get("/metrics", promhttp.HandlerFor(parts.Metrics, promhttp.HandlerOpts{}).ServeHTTP)
	a.get(wire.IndexPath("{marketplace}"), a.index)
	a.get(wire.IndexPath("{marketplace}")+wire.SignatureSuffix, a.indexSignature)
	a.get(releaseFilePattern, a.releaseFile)
	a.addGitRoutes()
	a.addPythonRoutes()
	a.addOperations()
	for _, addPages := range sites {
		addPages(&Host{api: a})
	}
	if a.PublicURL.Path == "" {
		return a.router
	}
	return http.HandlerFunc(a.withoutPrefix)
}

const releaseFilePattern = "/m/{marketplace}/{plugin}/{file}"

func (a *api) patternOf(method, path string) string {
	return a.router.Find(chi.NewRouteContext(), method, path)
}

// withoutPrefix lets a proxy pass the public URL's path on or strip it, as it likes.
func (a *api) withoutPrefix(w http.ResponseWriter, r *http.Request) {
	if rest, found := strings.CutPrefix(r.URL.Path, a.PublicURL.Path+"/"); found && !a.wasStripped(r) {
		if pattern := a.patternOf(r.Method, "/"+rest); pattern != "" && (!a.pages[pattern] || !a.isForPrograms(r)) {
			http.StripPrefix(a.PublicURL.Path, a.router).ServeHTTP(w, r)
			return
		}
	} else if r.URL.Path == a.PublicURL.Path && a.patternOf(r.Method, r.URL.Path) == "" {
		http.Redirect(w, r, a.PublicURL.String()+"/", http.StatusFound) // cookies are sent only below the slash
		return
	}
	a.router.ServeHTTP(w, r)
}

// wasStripped takes a proxy's word on a path that reads both ways, as /m/m/lint.git does under the prefix /m.
func (a *api) wasStripped(r *http.Request) bool {
	return strings.TrimSuffix(r.Header.Get("X-Forwarded-Prefix"), "/") == a.PublicURL.Path && a.patternOf(r.Method, r.URL.Path) != ""
}

// isForPrograms keeps a page from taking a request whose own path merely starts like the prefix, as under the prefix /m.
func (a *api) isForPrograms(r *http.Request) bool {
	pattern := a.patternOf(r.Method, r.URL.Path)
	if pattern == releaseFilePattern {
		return strings.HasSuffix(strings.TrimSuffix(r.URL.Path, wire.SignatureSuffix), ".tar.gz")
	}
	return pattern != "" && !a.pages[pattern]
}

func (a *api) notFound(w http.ResponseWriter, r *http.Request) error {
	if a.missingPage != nil && strings.Contains(r.Header.Get("Accept"), "text/html") {
		a.missingPage(w, r)
		return nil
	}
	return fault.NotFound.Errorf("nothing is served at this address; the API is described at %s%s.json", a.PublicURL, openAPIPath)
}

type handler func(http.ResponseWriter, *http.Request) error

func (a *api) get(pattern string, h handler) {
	a.router.Get(pattern, a.plain(h))
	a.router.Head(pattern, a.plain(h))
}

func (a *api) plain(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := h(w, r); err != nil {
			sendProblem(w, a.problem(r.Context(), err))
		}
	}
}

func (a *api) ready(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	if err := a.Ready(ctx); err != nil {
		a.Log.Warn("not ready", "error", err)
		sendProblem(w, newProblem(http.StatusServiceUnavailable, "the server is stopping, its database does not answer, or it lacks the signing key; its log says which"))
		return nil
	}
	return sendText(w, []byte("ok\n"))
}

func (a *api) methodNotAllowed(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPatch, http.MethodDelete} {
		if a.router.Match(chi.NewRouteContext(), method, r.URL.Path) {
			allowed = append(allowed, method)
		}
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	sendProblem(w, newProblem(http.StatusMethodNotAllowed, "this address takes only "+strings.Join(allowed, ", ")))
}

func sendText(w http.ResponseWriter, text []byte) error {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header()["Cache-Control"] = revalidate
	_, _ = w.Write(text) //nolint:gosec // plain text, never sniffed; and on failure no one is left to tell
	return nil
}
