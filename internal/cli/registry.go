package cli

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"orrery.internal/orrery/internal/tokenstore"
	"orrery.internal/orrery/internal/wire"
)

var errNoRegistry = usageError("run `orrery login URL`, or set ORRERY_URL to the registry's address and ORRERY_TOKEN to your token")

var errStrayToken = errors.New("you are logged in to several registries, so set ORRERY_URL to the one that ORRERY_TOKEN is for")

// recallLogins lets the latest login stand in for ORRERY_URL.
func (a *app) recallLogins() error {
	logins, err := tokenstore.Logins()
	if a.registryURL == "" && len(logins) > 0 {
		a.registryURL = logins[0]
		if a.strayToken = a.hasToken() && len(logins) > 1; a.strayToken {
			a.token = ""
		}
	}
	return err
}

func (a *app) hasToken() bool { return strings.TrimSpace(a.token) != "" }

// tokenFor is ORRERY_TOKEN at the origin of the user's registry, and otherwise the login to that very address, if any.
func (a *app) tokenFor(address string) (string, error) {
	registry, err := parseRegistry(address)
	if err != nil {
		return "", err
	}
	if own, err := url.Parse(a.registryURL); err == nil && a.hasToken() && wire.SameOrigin(own, registry) {
		return a.token, nil
	}
	// Read again, since `orrery mcp` outlives a login.
	logins, err := tokenstore.Logins()
	if err != nil || !slices.Contains(logins, registry.String()) {
		return "", err
	}
	if a.strayToken {
		return "", errStrayToken
	}
	slot, err := tokenstore.Open(registry.String())
	if err != nil {
		return "", err
	}
	if slot.Token == "" && slot.NoKeychain != nil {
		return "", fmt.Errorf("cannot read your login: %w. Or %s", slot.NoKeychain, wire.HowToSignIn(registry.String()))
	}
	return slot.Token, nil
}

// savedToken is the one that `orrery setup` saved, if it can be read. It serves only for reading marketplaces.
func savedToken(address string) string {
	registry, err := parseRegistry(address)
	if err != nil {
		return ""
	}
	slot, err := tokenstore.Open(registry.String())
	if err != nil {
		return ""
	}
	return strings.TrimSpace(slot.Token)
}

// connect calls a registry with the token that belongs to it.
func (a *app) connect(address string) (*wire.Client, error) {
	token, err := a.tokenFor(address)
	if err != nil {
		return nil, err
	}
	return wire.NewClient(address, token, nil)
}

// registry calls the user's registry.
func (a *app) registry() (*wire.Client, error) {
	if _, err := a.ownRegistry(); err != nil {
		return nil, err
	}
	return a.connect(a.registryURL)
}

func (a *app) ownRegistry() (*url.URL, error) {
	if a.registryURL == "" {
		return nil, errNoRegistry
	}
	registry, err := parseRegistry(a.registryURL)
	if err != nil {
		return nil, fmt.Errorf("ORRERY_URL: %w", err)
	}
	return registry, nil
}

// anonymous calls a registry without a token, in order to be given one.
func anonymous(registry *url.URL) (*wire.Client, error) {
	if !wire.Confidential(registry) {
		return nil, fmt.Errorf("refusing to get a token from %s in the clear; use https://", registry.Host)
	}
	return wire.NewClient(registry.String(), "", nil)
}
