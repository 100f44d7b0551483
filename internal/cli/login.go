package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cli/browser"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/internal/display"
	"orrery.internal/orrery/internal/tokenstore"
	"orrery.internal/orrery/internal/wire"
)

// registryArgument is optional, since the user may have a registry already.
type registryArgument struct {
	URL string `arg:"" optional:"" help:"The registry's address. By default, ORRERY_URL or your last login's."`
}

func (r registryArgument) parse(a *app) (*url.URL, error) {
	address := strings.TrimSpace(r.URL)
	if address == "" {
		return a.ownRegistry()
	}
	if match := marketplaceAddress.FindStringSubmatch(address); match != nil {
		address = match[1]
	}
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	return parseRegistry(address)
}

type loginCommand struct {
	registryArgument
	Key       string `help:"The registry's public key. By default, the one it serves now is pinned."`
	NoBrowser bool   `help:"Only show the address to open."`
}

func (loginCommand) Help() string {
	return "Shows a code to approve in a browser, on any machine. Then it offers the marketplaces that you can read; without a terminal it adds them.\n\n" +
		examples("login https://plugins.example.com")
}

type loginJSON struct {
	Registry string `json:"registry"`
	Account  string `json:"account"`
	Key      string `json:"key"`
	// SavedIn is "keychain" or a file's path.
	SavedIn string               `json:"savedIn"`
	Added   []client.Marketplace `json:"added"`
}

func (c *loginCommand) Run(ctx context.Context, a *app) error {
	registry, err := c.parse(a)
	if err != nil {
		return err
	}
	api, err := anonymous(registry)
	if err != nil {
		return err
	}
	pinned, err := a.client.PinRegistry(ctx, registry.String(), c.Key)
	if err != nil {
		return err
	}
	token, err := c.approveInBrowser(ctx, a, api, registry)
	if err != nil {
		return err
	}
	slot, err := tokenstore.Open(registry.String())
	if err != nil {
		return err
	}
	if err := slot.LogIn(token.Secret); err != nil {
		return fmt.Errorf("saving the token: %w", err)
	}
	result, place := loginJSON{Registry: registry.String(), Account: token.Account, Key: pinned.Key, SavedIn: "keychain"}, "the system's keychain"
	if slot.NoKeychain != nil {
		result.SavedIn, place = slot.File, slot.File+", which only you can read, since no keychain is available"
	}
	a.aside().Succeeded("Signed in to %s as %s", registry, token.Account)
	a.aside().Linef("  The token is in %s.", place)
	a.aside().Linef("  Pinned key %s: %s", pinned.KeyID(), pinned.Key)
	switch named := strings.TrimSpace(os.Getenv("ORRERY_URL")); {
	case named != "" && !sameRegistry(named, registry):
		a.warn("ORRERY_URL names another registry, which `search`, `publish` and `admin` go on using. Unset it to use this one.")
	case a.hasToken() || a.strayToken:
		a.warn("ORRERY_TOKEN is set, and is used in place of a login. Unset it to use this one.")
	}
	a.registryURL, a.token, a.strayToken = registry.String(), "", false
	result.Added, err = a.offerMarketplaces(ctx, registry.String())
	return errors.Join(err, report(a, result, func() { a.hint("Find a plugin with `orrery search`, then `orrery install` it.") }))
}

func (c *loginCommand) approveInBrowser(ctx context.Context, a *app, api *wire.Client, registry *url.URL) (*wire.Token, error) {
	machine, _ := os.Hostname() // only a label
	login, err := api.StartLogin(ctx, wire.NewLogin{Device: fmt.Sprintf("%.64s", cmp.Or(machine, "a terminal"))})
	if err != nil {
		return nil, err
	}
	a.aside().Line(display.Plain.Of("Open "), display.Cyan.Of(login.URL), display.Plain.Of(" and enter the code "), display.Bold.Of(login.Code))
	// The system's opener starts programs for other kinds of address.
	if page, err := url.Parse(login.URL); err == nil && wire.SameOrigin(page, registry) && a.interactive() && !c.NoBrowser {
		browser.Stdout, browser.Stderr = io.Discard, io.Discard
		go func() { _ = browser.OpenURL(page.String()) }() // the address is on the screen
	}
	expired := time.Now().Add(longestLogin)
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Duration(max(login.IntervalSeconds, 1)) * time.Second):
		}
		switch result, err := api.CollectLogin(ctx, login); {
		case isPassing(err) && time.Now().Before(expired):
		case err != nil:
			return nil, err
		case result.Token != nil:
			return result.Token, nil
		}
	}
}

// longestLogin bounds the wait for a registry that has stopped answering. One that answers ends the login itself.
const longestLogin = 15 * time.Minute

// isPassing reports whether asking again may help: a dropped connection or a restart must not cost the user their code.
func isPassing(err error) bool {
	refusal, refused := errors.AsType[*wire.Error](err)
	return err != nil && (!refused || refusal.Status == http.StatusTooManyRequests || refusal.Status >= http.StatusInternalServerError)
}

// offerMarketplaces adds those that the user can read and has not added. One that fails does not stop the others.
func (a *app) offerMarketplaces(ctx context.Context, registry string) ([]client.Marketplace, error) {
	added := []client.Marketplace{}
	api, err := a.connect(registry)
	if err != nil {
		return added, err
	}
	readable, err := api.Marketplaces(ctx)
	if err != nil {
		return added, err
	}
	if len(readable.Marketplaces) == 0 {
		a.warn("You can read no marketplace yet. Ask an admin to make you a member of one.")
	}
	present, err := a.client.Marketplaces(ctx)
	if err != nil {
		return added, err
	}
	for _, m := range readable.Marketplaces {
		location := registry + "/m/" + url.PathEscape(m.Name)
		if slices.ContainsFunc(present, func(other client.Marketplace) bool { return strings.EqualFold(other.Source.Location, location) }) {
			continue
		}
		if a.interactive() {
			yes, err := a.confirm(ctx, fmt.Sprintf("Add the marketplace %s, with %s?", m.Name, display.Count(m.Plugins, "plugin")), true)
			if err != nil {
				return added, err
			}
			if !yes {
				continue
			}
		}
		one, err := a.client.AddMarketplace(ctx, client.NewMarketplace{Location: location})
		if err != nil {
			a.warn("%v. To try again, run `orrery marketplace add %s`.", err, location)
			continue
		}
		added = append(added, *one)
		a.aside().Succeeded("Added %s, with %s", one.Name, display.Count(one.Plugins, "plugin"))
	}
	return added, ctx.Err()
}

type logoutCommand struct{ registryArgument }

func (c *logoutCommand) Run(ctx context.Context, a *app) error {
	if c.URL == "" && a.registryURL == "" {
		return a.done("You are not logged in")
	}
	registry, err := c.parse(a)
	if err != nil {
		return err
	}
	slot, err := tokenstore.Open(registry.String())
	if err != nil {
		return err
	}
	logins, err := tokenstore.Logins()
	if err != nil {
		return err
	}
	if err := slot.LogOut(); err != nil {
		return err
	}
	if slot.Token == "" {
		return a.done("No token for %s was found on this machine", registry)
	}
	if !slices.Contains(logins, registry.String()) {
		return a.done("Deleted the token that `orrery setup` saved for %s. It is not revoked, since others may use it; `orrery admin token revoke` does that.", registry)
	}
	api, err := wire.NewClient(registry.String(), slot.Token, nil)
	if err == nil {
		err = api.Logout(ctx)
	}
	if err != nil && !client.RefusedWith(err, http.StatusUnauthorized) {
		return fmt.Errorf("the token is deleted here, but was not revoked: %w. Log in again, and see `orrery admin token list`", err)
	}
	return a.done("Logged out of %s. Your marketplaces and plugins stay.", registry)
}

type whoamiCommand struct{}

func (whoamiCommand) Run(ctx context.Context, a *app, api *wire.Client) error {
	me, err := api.Me(ctx)
	if err != nil {
		return err
	}
	return report(a, struct {
		Registry string `json:"registry"`
		*wire.Me
	}{api.URL(), me}, func() {
		var about facts
		about.add("Account", me.Account)
		about.add("Registry", api.URL())
		about.addIf(me.Admin, "Admin", "of the whole registry")
		about.add("Groups", strings.Join(me.Groups, ", "))
		about.addIf(a.hasToken(), "Token", me.Token+", from ORRERY_TOKEN")
		about.addIf(!a.hasToken(), "Login", me.Token)
		about.add("Expires", expiry(me.ExpiresAt))
		a.out.Table(about)
	})
}
