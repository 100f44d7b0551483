package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"orrery.internal/orrery/internal/githelper"
	"orrery.internal/orrery/internal/tokenstore"
	"orrery.internal/orrery/internal/wire"
)

// gitCredentialCommand is run by git, as `orrery setup` told it to.
type gitCredentialCommand struct {
	Registry  string `arg:""`
	Operation string `arg:""`
}

func (c *gitCredentialCommand) Run(ctx context.Context, a *app) error {
	registry, err := parseRegistry(c.Registry)
	if err != nil {
		return err
	}
	wanted, err := githelper.ReadRequest(a.input)
	if err != nil || !githelper.Within(wanted, registry) {
		return err
	}
	switch c.Operation {
	case "get":
		token, err := a.tokenForGit(ctx, registry)
		if err != nil {
			_, _ = io.WriteString(a.out.To, githelper.Quit)
			return err
		}
		_, err = io.WriteString(a.out.To, githelper.Answer(token))
		return err
	case "erase":
		a.warn("%s refused your token; %s", registry, howToSignIn(registry))
	}
	return nil
}

func (a *app) tokenForGit(ctx context.Context, registry *url.URL) (string, error) {
	if !wire.Confidential(registry) {
		return "", fmt.Errorf("refusing to send a token to %s in the clear; use https://", registry.Host)
	}
	token := a.environmentToken(registry)
	if token == "" {
		slot, err := tokenstore.Open(registry.String())
		if err != nil {
			return "", err
		}
		if token = slot.Token; token == "" {
			return "", errors.Join(fmt.Errorf("no token for %s was found; %s", registry, howToSignIn(registry)), slot.NoKeychain)
		}
	}
	if strings.ContainsAny(token, "\r\n") { // git would take the rest for further answers
		return "", fmt.Errorf("the token has a line break in it; %s", howToSignIn(registry))
	}
	return token, githelper.Section{Registry: registry}.CheckAlone(ctx)
}

func howToSignIn(registry *url.URL) string {
	return wire.HowToSignIn(registry.String()) + " and run `orrery setup git`"
}

// environmentToken is ORRERY_TOKEN, if it is meant for this very registry.
func (a *app) environmentToken(registry *url.URL) string {
	if !sameRegistry(a.registryURL, registry) {
		return ""
	}
	return strings.TrimSpace(a.token)
}

func sameRegistry(address string, registry *url.URL) bool {
	named, err := parseRegistry(address)
	return err == nil && wire.SameOrigin(named, registry) && named.Path == registry.Path
}

// parseRegistry gives one spelling of an address, since it names a saved token and a section of git's configuration.
func parseRegistry(address string) (*url.URL, error) {
	api, err := wire.NewClient(address, "", nil)
	if err != nil {
		return nil, err
	}
	registry, err := url.Parse(api.URL())
	if err != nil || registry.RawQuery != "" || registry.Fragment != "" {
		return nil, errors.New("a registry's address has no ? or # in it; a token goes in ORRERY_TOKEN")
	}
	registry.Host = strings.ToLower(registry.Host)
	return registry, nil
}
