package wire

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
)

func marketplacePath(name string) string { return "/marketplaces/" + url.PathEscape(name) }

func pluginPath(marketplace, plugin string) string {
	return marketplacePath(marketplace) + "/plugins/" + url.PathEscape(plugin)
}

func releasePath(marketplace, plugin, version string) string {
	return pluginPath(marketplace, plugin) + "/releases/" + url.PathEscape(version)
}

// Encode writes the query as a URL's query string.
func (q SearchQuery) Encode() string {
	return encodeQuery(map[string]string{
		"q": q.Words, "category": q.Category, "marketplace": q.Marketplace, "version": q.Version, "kind": q.Kind, "agent": q.Agent,
		"noCode": unlessZero(q.NoCode), "sort": string(q.Sort), "limit": unlessZero(q.Limit), "offset": unlessZero(q.Offset),
	})
}

// encodeQuery leaves out the empty values.
func encodeQuery(parameters map[string]string) string {
	values := url.Values{}
	for key, value := range parameters {
		if value != "" {
			values.Set(key, value)
		}
	}
	return values.Encode()
}

func unlessZero[T int | int64 | bool](value T) string {
	if value == *new(T) {
		return ""
	}
	return fmt.Sprint(value)
}

// Search finds plugins.
func (c *Client) Search(ctx context.Context, query SearchQuery) (*SearchPage, error) {
	return call[SearchPage](ctx, c, http.MethodGet, "/search?"+query.Encode(), nil)
}

// Marketplaces lists the marketplaces that the caller can see.
func (c *Client) Marketplaces(ctx context.Context) (*Marketplaces, error) {
	return call[Marketplaces](ctx, c, http.MethodGet, "/marketplaces", nil)
}

// Marketplace describes one marketplace.
func (c *Client) Marketplace(ctx context.Context, name string) (*Marketplace, error) {
	return call[Marketplace](ctx, c, http.MethodGet, marketplacePath(name), nil)
}

// Plugin describes a plugin and its releases. The answer is not signed.
func (c *Client) Plugin(ctx context.Context, marketplace, plugin string) (*Plugin, error) {
	return call[Plugin](ctx, c, http.MethodGet, pluginPath(marketplace, plugin), nil)
}

// Release describes one release, with its card. The answer is not signed.
func (c *Client) Release(ctx context.Context, marketplace, plugin, version string) (*Release, error) {
	return call[Release](ctx, c, http.MethodGet, releasePath(marketplace, plugin, version), nil)
}

// AddMirror adds a marketplace and starts its first sync.
func (c *Client) AddMirror(ctx context.Context, mirror NewMirror) (*Sync, error) {
	return call[Sync](ctx, c, http.MethodPost, "/marketplaces", mirror)
}

// EditMirror changes a marketplace.
func (c *Client) EditMirror(ctx context.Context, name string, edit MirrorEdit) (*EditResult, error) {
	return call[EditResult](ctx, c, http.MethodPatch, marketplacePath(name), edit)
}

// RemoveMarketplace removes a marketplace and its releases.
func (c *Client) RemoveMarketplace(ctx context.Context, name string) error {
	return c.remove(ctx, marketplacePath(name))
}

// StartSync asks for a sync that starts after this call.
func (c *Client) StartSync(ctx context.Context, name string) (*Sync, error) {
	return call[Sync](ctx, c, http.MethodPost, marketplacePath(name)+"/sync", nil)
}

// WaitForSync follows a sync until it has succeeded or failed, passing each change to report.
func (c *Client) WaitForSync(ctx context.Context, sync *Sync, report func(*Sync)) (*Sync, error) {
	for !sync.Finished() {
		report(sync)
		var err error
		if sync, err = call[Sync](ctx, c, http.MethodGet, fmt.Sprintf("/syncs/%d?after=%d", sync.ID, sync.Step), nil); err != nil {
			return nil, err
		}
	}
	return sync, nil
}

// AddHosted adds a marketplace that is published to.
func (c *Client) AddHosted(ctx context.Context, hosted NewHosted) (*Marketplace, error) {
	return call[Marketplace](ctx, c, http.MethodPost, "/hosted", hosted)
}

// MakeWebhook gives a mirror a new webhook secret.
func (c *Client) MakeWebhook(ctx context.Context, marketplace string) (*Webhook, error) {
	return call[Webhook](ctx, c, http.MethodPost, marketplacePath(marketplace)+"/webhook-secret", nil)
}

// RemoveWebhook makes a mirror refuse webhooks.
func (c *Client) RemoveWebhook(ctx context.Context, marketplace string) error {
	return c.remove(ctx, marketplacePath(marketplace)+"/webhook-secret")
}

func (c *Client) remove(ctx context.Context, path string) error {
	_, err := call[struct{}](ctx, c, http.MethodDelete, path, nil)
	return err
}
