package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/internal/display"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/setup"
	"orrery.internal/orrery/internal/tokenstore"
	"orrery.internal/orrery/internal/wire"
)

type setupCommand struct {
	Agent       string `arg:"" enum:"kepler,claude,codex,copilot,magia,git" help:"kepler, claude, codex, copilot, magia or git."`
	Marketplace string `arg:"" optional:"" help:"A name in your registry, or an address ending in /m/NAME. By default, all that you can see."`
	DryRun      bool   `help:"Show the changes, and make none."`
}

func (setupCommand) Help() string {
	return "Shows what it will change, and how to undo it. On a terminal it then asks; without one it goes ahead.\n\n" + examples(
		"setup claude tools",
		"setup kepler https://plugins.example.com/m/tools",
		"setup magia tools --dry-run")
}

func (c *setupCommand) Run(ctx context.Context, a *app) error {
	registry, named, err := c.target(a)
	if err != nil {
		return err
	}
	if a.strayToken {
		return errStrayToken
	}
	slot, err := tokenstore.Open(registry.String())
	if err != nil {
		return err
	}
	token := cmp.Or(a.environmentToken(registry), slot.Token)
	marketplaces, err := visibleMarketplaces(ctx, registry, token, named)
	if errors.Is(err, errNoAccess) && a.environmentToken(registry) == "" && a.interactive() {
		if token, err = a.readSecret(ctx, "-", "Your token for "+registry.String()); err == nil {
			marketplaces, err = visibleMarketplaces(ctx, registry, token, named)
		}
	}
	if err != nil {
		return err
	}
	if len(marketplaces) == 0 && c.Agent != "git" {
		return fmt.Errorf("you can read no marketplace in %s yet, so there is nothing to give %s; ask an admin to make you a member of one", registry, c.Agent)
	}
	plan := setup.New(registry)
	defer plan.Close()
	plan.SaveToken(slot, token)
	add := func(marketplace string) error { return plan.AddMarketplace(ctx, c.Agent, marketplace) }
	if c.Agent == "magia" {
		var signedIn *client.Client
		signedIn, err = client.New(client.Options{RegistryURL: registry.String(), Token: token, Limits: a.limits, Progress: a.showDownload})
		add = func(marketplace string) error { return plan.KeepMagiaFolder(ctx, signedIn, marketplace) }
	} else {
		err = plan.RegisterHelper(ctx)
	}
	for _, marketplace := range marketplaces {
		if err == nil {
			err = add(marketplace)
		}
	}
	if err != nil {
		return err
	}
	return c.carryOut(ctx, a, plan)
}

var marketplaceAddress = regexp.MustCompile(`^(.+)/m/([\w.-]+?)(?:\.git|/marketplace\.json)?/*$`)

// target returns no name if the user gave none.
func (c *setupCommand) target(a *app) (registry *url.URL, name string, err error) {
	address, name := a.registryURL, strings.TrimSpace(c.Marketplace)
	if match := marketplaceAddress.FindStringSubmatch(name); match != nil {
		address, name = match[1], match[2]
	} else if address == "" || name != "" && ident.CheckName(name, limit.Default()) != nil {
		return nil, "", usageError("give a marketplace's address, which ends in /m/NAME, or run `orrery login URL` and give the name")
	}
	registry, err = parseRegistry(address)
	return registry, name, err
}

var errNoAccess = errors.New("a private marketplace needs a token")

// visibleMarketplaces returns the named one, as the registry spells it, or else all. It also proves the token.
func visibleMarketplaces(ctx context.Context, registry *url.URL, token, named string) ([]string, error) {
	api, err := wire.NewClient(registry.String(), token, nil)
	if err != nil {
		return nil, err
	}
	advice := fmt.Errorf("%w: %s", errNoAccess, wire.HowToSignIn(registry.String()))
	visible, err := api.Marketplaces(ctx)
	if client.RefusedWith(err, http.StatusUnauthorized) {
		return nil, errors.Join(err, advice)
	} else if err != nil {
		return nil, err
	}
	var names []string
	for _, m := range visible.Marketplaces {
		// The name goes into commands that the user may paste.
		if ident.CheckName(m.Name, limit.Default()) == nil && (named == "" || strings.EqualFold(m.Name, named)) {
			names = append(names, m.Name)
		}
	}
	if len(names) == 0 && (named != "" || token == "") {
		return nil, errors.Join(fmt.Errorf("%s has no %s that you can see", registry, strings.TrimSpace("marketplace "+named)), advice)
	}
	return names, nil
}

func (c *setupCommand) carryOut(ctx context.Context, a *app, plan *setup.Plan) error {
	if !a.json {
		a.showChanges(plan.Changes)
	}
	making := len(plan.Changes) > 0 && !c.DryRun
	if making && a.interactive() {
		if err := a.insist(ctx, "Make these changes?"); err != nil {
			return err
		}
	}
	if making {
		if err := plan.Apply(ctx); err != nil {
			return err
		}
	}
	return report(a, struct {
		*setup.Plan
		Made bool `json:"made"`
	}{plan, making}, func() {
		switch {
		case making:
			a.out.Succeeded("Made %s.", display.Count(len(plan.Changes), "change"))
		case len(plan.Changes) == 0:
			a.out.Succeeded("Already set up; nothing was changed.")
		default:
			a.out.Linef("Nothing was changed. To go ahead, run the same command without --dry-run.")
			return
		}
		for _, next := range plan.Next {
			a.out.Linef("%s", next)
		}
	})
}

// showChanges wraps nothing, so that a command or a path can be copied.
func (a *app) showChanges(changes []setup.Change) {
	for i, change := range changes {
		a.out.Line(display.Bold.Fmt("%d. %s", i+1, change.What))
		for _, detail := range change.Details {
			a.out.Linef("     %s", detail)
		}
		a.hint("   To undo: %s", change.Undo)
	}
}
