package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/internal/display"
)

type marketplaceCommands struct {
	Add     marketplaceAdd     `cmd:"" help:"Add a marketplace and keep a local copy of it."`
	List    marketplaceList    `cmd:"" help:"List the added marketplaces."`
	Refresh marketplaceRefresh `cmd:"" help:"Fetch marketplaces again. Only a revocation changes an installed plugin."`
	Remove  marketplaceRemove  `cmd:"" help:"Remove a marketplace, keeping the plugins installed from it."`
}

type marketplacesJSON struct {
	Marketplaces []client.Marketplace `json:"marketplaces"`
}

type marketplaceAdd struct {
	Source string `arg:"" help:"A registry's URL ending in /m/NAME, a GitHub owner/repo, a git URL or a folder."`
	Name   string `help:"What to call it here. By default, its own name."`
	Key    string `help:"The registry's public key. By default, the one it serves now is pinned."`
}

func (marketplaceAdd) Help() string {
	return examples(
		"marketplace add https://plugins.example.com/m/tools",
		"marketplace add acme/plugins#stable --name acme",
		"marketplace add ./my-marketplace")
}

func examples(lines ...string) string {
	text := "Examples:\n"
	for _, line := range lines {
		text += "\n\torrery " + line
	}
	return text
}

func (c *marketplaceAdd) Run(ctx context.Context, a *app) error {
	added, err := a.client.AddMarketplace(ctx, client.NewMarketplace{Location: c.Source, Name: c.Name, Key: c.Key})
	if err != nil {
		return err
	}
	return report(a, added, func() {
		a.out.Succeeded("Added %s, with %s", added.Name, display.Count(added.Plugins, "plugin"))
		if added.Source.Kind == client.SourceRegistry {
			a.out.Linef("  Pinned key %s: %s", added.Source.KeyID(), added.Source.Key)
		} else {
			a.out.Line(display.Yellow.Of("  It is unsigned: no registry vouches for its files."))
		}
		a.showProblems(added.Problems)
		a.hint("Browse it with `orrery search --marketplace %s`.", added.Name)
	})
}

func (a *app) showProblems(problems []client.Problem) {
	for _, problem := range problems {
		a.out.Prose([]display.Span{display.Yellow.Of("  ! ")}, display.Plain.Of(cmp.Or(problem.Plugin, "marketplace")+": "+problem.Message), 0)
	}
}

type marketplaceList struct{}

func (marketplaceList) Run(ctx context.Context, a *app) error {
	all, err := a.client.Marketplaces(ctx)
	if err != nil {
		return err
	}
	return report(a, marketplacesJSON{all}, func() {
		if len(all) == 0 {
			a.hint("No marketplace is added. Add one with `orrery marketplace add`.")
			return
		}
		rows := [][]display.Span{display.Header("NAME", "PLUGINS", "PROBLEMS", "KEY", "SOURCE")}
		for _, m := range all {
			rows = append(rows, []display.Span{
				display.Bold.Of(m.Name), number(m.Plugins), number(len(m.Problems)),
				display.Plain.Of(cmp.Or(m.Source.KeyID(), "unsigned")), display.Plain.Of(m.Source.String()),
			})
		}
		a.out.Table(rows)
	})
}

func number(n int) display.Span { return display.Plain.Of(fmt.Sprint(n)) }

type marketplaceRefresh struct {
	Names []string `arg:"" optional:"" name:"name" complete:"marketplace" help:"By default, all."`
}

func (c *marketplaceRefresh) Run(ctx context.Context, a *app) error {
	refreshed, err := a.client.RefreshMarketplaces(ctx, c.Names...)
	if refreshed == nil {
		return err
	}
	return errors.Join(err, report(a, marketplacesJSON{refreshed}, func() {
		for _, m := range refreshed {
			a.out.Succeeded("Refreshed %s, with %s", m.Name, display.Count(m.Plugins, "plugin"))
			a.showProblems(m.Problems)
		}
		if len(refreshed) == 0 && err == nil {
			a.hint("No marketplace is added. Add one with `orrery marketplace add`.")
		}
	}))
}

type marketplaceRemove struct {
	Name string `arg:"" complete:"marketplace"`
}

func (c *marketplaceRemove) Run(ctx context.Context, a *app) error {
	if err := a.client.RemoveMarketplace(ctx, c.Name); err != nil {
		return err
	}
	return a.done("Removed the marketplace %s. The plugins installed from it stay.", c.Name)
}
