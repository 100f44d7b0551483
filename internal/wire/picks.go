package wire

import (
	"context"
	"net/http"
	"net/url"
)

// NewPick has a hosted marketplace take a plugin from a mirror. Picking it again changes what it follows.
type NewPick struct {
	From     string `json:"from" doc:"The mirror."`
	Plugin   string `json:"plugin"`
	Versions string `json:"versions,omitempty" maxLength:"200" doc:"A semver range, or one release's exact name. By default, the mirror's latest."`
}

// Pick is a plugin that a hosted marketplace takes from a mirror.
type Pick struct {
	NewPick
	Wanted  string   `json:"wanted,omitempty" doc:"The version that it last took."`
	Latest  string   `json:"latest,omitempty" doc:"The version that is served. It differs while the wanted one is held."`
	Problem string   `json:"problem,omitempty" doc:"Why it follows its source no more."`
	Notes   []string `json:"notes,omitempty" doc:"When it is made: what it depends on that the marketplace lacks."`
}

// Picks is all of a marketplace's, by name.
type Picks struct {
	Picks []Pick `json:"picks"`
}

// Picks lists a marketplace's picks.
func (c *Client) Picks(ctx context.Context, marketplace string) (*Picks, error) {
	return call[Picks](ctx, c, http.MethodGet, marketplacePath(marketplace)+"/picks", nil)
}

// Pick adds or changes a pick.
func (c *Client) Pick(ctx context.Context, marketplace string, pick NewPick) (*Pick, error) {
	return call[Pick](ctx, c, http.MethodPost, marketplacePath(marketplace)+"/picks", pick)
}

// Unpick takes a picked plugin off the listing. Its releases stay.
func (c *Client) Unpick(ctx context.Context, marketplace, plugin string) error {
	return c.remove(ctx, marketplacePath(marketplace)+"/picks/"+url.PathEscape(plugin))
}
