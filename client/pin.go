package client

import (
	"context"
	"fmt"

	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/wire"
)

func servedKey(ctx context.Context, api *wire.Client) (signing.PublicKey, error) {
	served, err := api.Read(ctx, wire.KeyPath, signatureSize)
	if err != nil {
		return signing.PublicKey{}, err
	}
	return signing.ParsePublicKey(string(served))
}

// PinRegistry pins the key that the registry at a URL serves, for all its marketplaces. That must be
// the key given or, if none is, any that is pinned already, or a successor that it has vouched for.
func (c *Client) PinRegistry(ctx context.Context, registry, key string) (Source, error) {
	api, err := wire.NewClient(registry, "", c.options.Transport)
	if err != nil {
		return Source{}, err
	}
	served, err := servedKey(ctx, api)
	if err != nil {
		return Source{}, fmt.Errorf("getting the key of %s: %w; is that a registry's address?", api.URL(), err)
	}
	pinned := Source{Kind: SourceRegistry, Location: api.URL(), Key: served.String()}
	if key == "" {
		h, err := c.snapshot(ctx)
		if err != nil {
			return Source{}, err
		}
		key = h.pinnedKey(Source{Kind: SourceRegistry, Location: api.URL() + "/m/"})
	}
	if err := c.checkServedKey(ctx, api, served, key); err != nil {
		return Source{}, err
	}
	return pinned, c.locked(ctx, func(h *home) error {
		if h.Registries == nil {
			h.Registries = map[string]string{}
		}
		h.Registries[api.URL()] = pinned.Key
		for name, source := range h.Marketplaces {
			if base, _ := splitLocation(source.Location); source.Kind == SourceRegistry && base == api.URL() {
				source.Key = pinned.Key
				h.Marketplaces[name] = source
			}
		}
		return h.commit()
	})
}

// checkServedKey refuses a registry whose key is neither the one wanted, if there is one, nor its successor.
func (c *Client) checkServedKey(ctx context.Context, api *wire.Client, served signing.PublicKey, key string) error {
	if key == "" {
		return nil
	}
	wanted, err := signing.ParsePublicKey(key)
	if err != nil {
		return fmt.Errorf("the key is %w", err)
	}
	if wanted = c.currentKey(api, wanted); wanted.String() != served.String() {
		wanted, err = c.followKey(ctx, api, wanted)
	}
	if err == nil && wanted.String() != served.String() {
		return fmt.Errorf("refusing %s: it serves another key than %s. If its admins changed their key, get it from them and give it with --key", api.URL(), wanted)
	}
	return err
}
