package wire

import (
	"context"
	"net/http"
	"time"
)

// ExposureQuery finds releases by what they can do. All that is given must hold, and at least one power must be.
type ExposureQuery struct {
	Runs        string `query:"runs" maxLength:"500" doc:"Words that stand, in this order, in one command, such as 'npx some-server'."`
	Host        string `query:"host" maxLength:"253" doc:"A host, or one below it, that a command, a server or a named script has in a URL."`
	Event       string `query:"event" maxLength:"100" doc:"A hook's event, such as PreToolUse."`
	Warning     string `query:"warning" maxLength:"100" doc:"A warning's code."`
	Marketplace string `query:"marketplace" doc:"By default, every one that the caller can see."`
	Latest      bool   `query:"latest" doc:"Only latest releases. By default older ones too, since they may be installed."`
	Limit       int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Offset      int    `query:"offset" minimum:"0"`
}

// Exposure is one page of the releases that have a power, by marketplace and plugin, newest first.
type Exposure struct {
	Total    int       `json:"total"`
	Releases []Exposed `json:"releases"`
}

// Exposed is a release that has the power asked for.
type Exposed struct {
	Marketplace string   `json:"marketplace"`
	Plugin      string   `json:"plugin"`
	Version     string   `json:"version"`
	State       State    `json:"state"`
	Latest      bool     `json:"latest"`
	Matches     []string `json:"matches" doc:"The commands, hosts, events and warnings that matched, unescaped."`
	Downloads   int64    `json:"downloads" doc:"Ever."`
}

// DownloadsQuery picks a plugin's downloads.
type DownloadsQuery struct {
	Version string `query:"version" doc:"By default, every release."`
	Days    int    `query:"days" minimum:"1" maximum:"3650" default:"30"`
}

// Downloads counts tarballs, Python distributions and fetches of the plugin's own git repository.
// Clones of a whole marketplace are not in it.
type Downloads struct {
	Total int64 `json:"total"`
	Days  []Day `json:"days" doc:"Oldest first. A day without downloads is left out."`
	// Fetchers is nil for those who may not see it.
	Fetchers []Fetcher `json:"fetchers,omitzero" doc:"For reviewers: who fetched in these days, most recent first."`
}

// Day is one release's downloads on one day.
type Day struct {
	Day     string `json:"day" doc:"In UTC, as 2027-01-31."`
	Version string `json:"version"`
	Count   int64  `json:"count"`
}

// Fetcher is an account that fetched a release.
type Fetcher struct {
	Account string    `json:"account" doc:"Empty for callers without a token."`
	Version string    `json:"version"`
	Count   int64     `json:"count"`
	LastAt  time.Time `json:"lastAt"`
}

// Exposure searches by power.
func (c *Client) Exposure(ctx context.Context, q ExposureQuery) (*Exposure, error) {
	return call[Exposure](ctx, c, http.MethodGet, "/exposure?"+encodeQuery(map[string]string{
		"runs": q.Runs, "host": q.Host, "event": q.Event, "warning": q.Warning, "marketplace": q.Marketplace,
		"latest": unlessZero(q.Latest), "limit": unlessZero(q.Limit), "offset": unlessZero(q.Offset),
	}), nil)
}

// Downloads gives a plugin's daily downloads.
func (c *Client) Downloads(ctx context.Context, marketplace, plugin string, q DownloadsQuery) (*Downloads, error) {
	query := encodeQuery(map[string]string{"version": q.Version, "days": unlessZero(q.Days)})
	return call[Downloads](ctx, c, http.MethodGet, pluginPath(marketplace, plugin)+"/downloads?"+query, nil)
}
