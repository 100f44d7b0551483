package api

import (
	"context"
	"net/http"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/wire"
)

const (
	apiPrefix   = "/api/v1"
	openAPIPath = apiPrefix + "/openapi"
)

// The parts of requests. huma reads their tags.
type (
	none          struct{}
	OfMarketplace struct {
		Marketplace string `path:"marketplace"`
	}
	OfPlugin struct {
		OfMarketplace
		Plugin string `path:"plugin"`
	}
	ofRelease struct {
		OfPlugin
		Version string `path:"version"`
	}
	ofSync struct {
		ID    int64 `path:"id"`
		After int   `query:"after" default:"-1" doc:"Wait up to 20 seconds for a step past this one."`
	}
	inMarketplace[Body any] struct {
		OfMarketplace
		Body Body
	}
	withBody[Body any] struct{ Body Body }
)

func (a *api) addOperations() {
	o := a.newOperations()
	add(o, http.MethodGet, "/search", "search", "Search for plugins",
		func(ctx context.Context, caller *auth.Caller, in *wire.SearchQuery) (*wire.SearchPage, error) {
			return a.Catalog.Search(ctx, caller, *in)
		})
	add(o, http.MethodGet, "/marketplaces", "list-marketplaces", "List the marketplaces that the caller can see",
		func(ctx context.Context, caller *auth.Caller, _ *none) (*wire.Marketplaces, error) {
			return a.Catalog.Marketplaces(ctx, caller)
		})
	add(o, http.MethodGet, "/marketplaces/{marketplace}", "get-marketplace", "Describe a marketplace and its problems",
		func(ctx context.Context, caller *auth.Caller, in *OfMarketplace) (*wire.Marketplace, error) {
			return a.Catalog.Marketplace(ctx, caller, in.Marketplace)
		})
	add(o, http.MethodGet, "/marketplaces/{marketplace}/plugins/{plugin}", "get-plugin", "Describe a plugin, its releases and its latest card",
		func(ctx context.Context, caller *auth.Caller, in *OfPlugin) (*wire.Plugin, error) {
			return a.Catalog.Plugin(ctx, caller, in.Marketplace, in.Plugin)
		})
	add(o, http.MethodGet, "/marketplaces/{marketplace}/plugins/{plugin}/releases/{version}", "get-release", "Describe a release and its card",
		func(ctx context.Context, caller *auth.Caller, in *ofRelease) (*wire.Release, error) {
			return a.Catalog.Release(ctx, caller, catalog.Ref{Marketplace: in.Marketplace, Plugin: in.Plugin, Version: in.Version})
		})

	add(o, http.MethodPost, "/marketplaces", "add-mirror", "Add a mirror and start its first sync (registry admin)",
		func(ctx context.Context, caller *auth.Caller, in *withBody[wire.NewMirror]) (*wire.Sync, error) {
			return a.Registry.AddMirror(ctx, caller, in.Body)
		})
	add(o, http.MethodPatch, "/marketplaces/{marketplace}", "edit-mirror", "Edit, pause or resume a mirror (admin)",
		func(ctx context.Context, caller *auth.Caller, in *inMarketplace[wire.MirrorEdit]) (*wire.EditResult, error) {
			return a.Registry.EditMirror(ctx, caller, in.Marketplace, in.Body)
		})
	addDelete(o, "/marketplaces/{marketplace}", "remove-marketplace", "Remove a marketplace and its releases (admin)",
		func(ctx context.Context, caller *auth.Caller, in *OfMarketplace) error {
			return a.Registry.RemoveMarketplace(ctx, caller, in.Marketplace)
		})
	add(o, http.MethodPost, "/marketplaces/{marketplace}/sync", "start-sync", "Start a sync (admin)",
		func(ctx context.Context, caller *auth.Caller, in *OfMarketplace) (*wire.Sync, error) {
			return a.Registry.StartSync(ctx, caller, in.Marketplace)
		})
	add(o, http.MethodGet, "/syncs/{id}", "get-sync", "Follow a sync (admin)",
		func(ctx context.Context, caller *auth.Caller, in *ofSync) (*wire.Sync, error) {
			return a.Registry.AwaitSync(ctx, caller, in.ID, in.After, a.Stopping)
		})

	add(o, http.MethodPost, "/marketplaces/{marketplace}/webhook-secret", "make-webhook", "Give a mirror a new webhook secret (admin)",
		func(ctx context.Context, caller *auth.Caller, in *OfMarketplace) (*wire.Webhook, error) {
			name, secret, err := a.Registry.MakeWebhookSecret(ctx, caller, in.Marketplace)
			return &wire.Webhook{URL: a.PublicURL.String() + webhookPath(name), Secret: secret}, err
		})
	addDelete(o, "/marketplaces/{marketplace}/webhook-secret", "remove-webhook", "Make a mirror refuse webhooks (admin)",
		func(ctx context.Context, caller *auth.Caller, in *OfMarketplace) error {
			return a.Registry.RemoveWebhookSecret(ctx, caller, in.Marketplace)
		})
	a.addPublishing(o)
	a.addPeople(o)
	a.addReview(o)
}
