package api

import (
	"context"
	"net/http"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/wire"
)

type (
	ofComparison struct {
		OfPlugin
		wire.CompareQuery
	}
	ofDownloads struct {
		OfPlugin
		wire.DownloadsQuery
	}
	ofReceiver struct {
		ID int64 `path:"id"`
	}
)

func (a *api) addReview(o operations) {
	const marketplace, plugin = "/marketplaces/{marketplace}", "/marketplaces/{marketplace}/plugins/{plugin}"
	add(o, http.MethodPatch, marketplace+"/policy", "edit-policy", "Change which releases are held or admitted (admin)",
		func(ctx context.Context, caller *auth.Caller, in *inMarketplace[wire.PolicyEdit]) (*wire.Policy, error) {
			return a.Registry.EditPolicy(ctx, caller, in.Marketplace, in.Body)
		})
	add(o, http.MethodGet, "/queue", "list-queue", "List the releases that wait (reviewer)",
		func(ctx context.Context, caller *auth.Caller, in *wire.QueueQuery) (*wire.Queue, error) {
			return a.Catalog.Queue(ctx, caller, *in)
		})
	add(o, http.MethodPost, marketplace+"/decisions", "decide", "Approve, reject, yank, revoke, purge or deprecate, or undo that (reviewer)",
		func(ctx context.Context, caller *auth.Caller, in *inMarketplace[wire.NewDecision]) (*wire.Decided, error) {
			return a.Registry.Decide(ctx, caller, in.Marketplace, in.Body)
		})
	decide := o.huma.OpenAPI().Paths[apiPrefix+marketplace+"/decisions"].Post
	decide.Description = "A plugin's owners may yank, revoke and deprecate it. Only an admin may purge."
	decide.MaxBodyBytes = 10 << 20 // the queue of the largest marketplace
	add(o, http.MethodGet, plugin+"/compare", "compare", "Give the difference of two releases",
		func(ctx context.Context, caller *auth.Caller, in *ofComparison) (*wire.Comparison, error) {
			return a.Catalog.Compare(ctx, caller, in.Marketplace, in.Plugin, in.CompareQuery)
		})
	add(o, http.MethodGet, plugin+"/releases/{version}/files", "list-files", "List a release's files",
		func(ctx context.Context, caller *auth.Caller, in *ofRelease) (*wire.Files, error) {
			files, err := a.Catalog.Files(ctx, caller, catalog.Ref{Marketplace: in.Marketplace, Plugin: in.Plugin, Version: in.Version})
			if err != nil {
				return nil, err
			}
			return &wire.Files{Files: files.List}, nil
		})

	add(o, http.MethodGet, marketplace+"/picks", "list-picks", "List a hosted marketplace's picks (reviewer)",
		func(ctx context.Context, caller *auth.Caller, in *OfMarketplace) (*wire.Picks, error) {
			return a.Registry.Picks(ctx, caller, in.Marketplace)
		})
	add(o, http.MethodPost, marketplace+"/picks", "pick", "Take a plugin from a mirror (admin)",
		func(ctx context.Context, caller *auth.Caller, in *inMarketplace[wire.NewPick]) (*wire.Pick, error) {
			return a.Registry.Pick(ctx, caller, in.Marketplace, in.Body)
		})
	addDelete(o, marketplace+"/picks/{plugin}", "unpick", "End a pick (admin)",
		func(ctx context.Context, caller *auth.Caller, in *OfPlugin) error {
			return a.Registry.Unpick(ctx, caller, in.Marketplace, in.Plugin)
		})

	add(o, http.MethodGet, "/exposure", "find-exposure", "Search releases by what they can do",
		func(ctx context.Context, caller *auth.Caller, in *wire.ExposureQuery) (*wire.Exposure, error) {
			return a.Catalog.Exposure(ctx, caller, *in)
		})
	add(o, http.MethodGet, plugin+"/downloads", "get-downloads", "Count a plugin's downloads, which leave out clones of a whole marketplace",
		func(ctx context.Context, caller *auth.Caller, in *ofDownloads) (*wire.Downloads, error) {
			return a.Catalog.Downloads(ctx, caller, in.Marketplace, in.Plugin, in.DownloadsQuery)
		})

	add(o, http.MethodGet, "/receivers", "list-receivers", "List where the caller's marketplaces send notices",
		func(ctx context.Context, caller *auth.Caller, _ *none) (*wire.Receivers, error) {
			return a.Notices.Receivers(ctx, caller)
		})
	add(o, http.MethodPost, "/receivers", "add-receiver", "Send notices to a webhook (admin)",
		func(ctx context.Context, caller *auth.Caller, in *withBody[wire.NewReceiver]) (*wire.Receiver, error) {
			return a.Notices.AddReceiver(ctx, caller, in.Body)
		})
	addDelete(o, "/receivers/{id}", "remove-receiver", "Stop sending notices to a webhook (admin)",
		func(ctx context.Context, caller *auth.Caller, in *ofReceiver) error {
			return a.Notices.RemoveReceiver(ctx, caller, in.ID)
		})
}
