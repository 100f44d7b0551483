package cli

import (
	"cmp"
	"context"

	"orrery.internal/orrery/internal/display"
	"orrery.internal/orrery/internal/wire"
)

type adminPick struct {
	Plugin  string `arg:"" help:"PLUGIN@MIRROR."`
	To      string `required:"" placeholder:"MARKETPLACE" help:"The hosted marketplace that takes it."`
	Version string `help:"A semver range, or one release's exact name. By default, the mirror's latest."`
}

func (adminPick) Help() string {
	return "Its releases pass the policy of the marketplace that takes it. Picking it again changes what it follows.\n\n" +
		examples("admin pick lint@community --to tools", "admin pick lint@community --to tools --version '^1.2'")
}

func (c *adminPick) Run(ctx context.Context, a *app, api *wire.Client) error {
	plugin, mirror, err := splitPlugin(c.Plugin)
	if err != nil {
		return err
	}
	pick, err := api.Pick(ctx, c.To, wire.NewPick{From: mirror, Plugin: plugin, Versions: c.Version})
	if err != nil {
		return err
	}
	return report(a, pick, func() {
		a.out.Succeeded("Picked %s@%s into %s, following %s", pick.Plugin, pick.From, c.To, follows(*pick))
		if pick.Latest != "" {
			a.out.Linef("  %s is served.", pick.Latest)
		}
		if pick.Wanted != pick.Latest && pick.Wanted != "" {
			a.out.Linef("  %s is not served yet; see `orrery admin queue %s`.", pick.Wanted, c.To)
		}
		for _, note := range append(pick.Notes, pick.Problem) {
			if note != "" {
				a.warn("%s", note)
			}
		}
	})
}

func follows(pick wire.Pick) string { return cmp.Or(pick.Versions, "latest") }

type adminUnpick struct {
	Plugin string `arg:"" help:"PLUGIN@MARKETPLACE, in the marketplace that took it."`
}

func (c *adminUnpick) Run(ctx context.Context, a *app, api *wire.Client) error {
	plugin, marketplace, err := splitPlugin(c.Plugin)
	if err != nil {
		return err
	}
	if err := api.Unpick(ctx, marketplace, plugin); err != nil {
		return err
	}
	return a.done("Took %s off the listing of %s. Its releases stay.", plugin, marketplace)
}

type adminPicks struct{ marketplaceName }

func (c *adminPicks) Run(ctx context.Context, a *app, api *wire.Client) error {
	all, err := api.Picks(ctx, c.Name)
	if err != nil {
		return err
	}
	return report(a, all, func() {
		rows := [][]display.Span{display.Header("PLUGIN", "FROM", "FOLLOWS", "WANTED", "SERVED", "PROBLEM")}
		for _, pick := range all.Picks {
			rows = append(rows, row(display.Bold.Of(pick.Plugin), pick.From, follows(pick), pick.Wanted, pick.Latest, pick.Problem))
		}
		a.table(rows, "Nothing is picked. Take a plugin from a mirror with `orrery admin pick`.")
	})
}
