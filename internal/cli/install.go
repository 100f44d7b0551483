package cli

import (
	"context"
	"errors"
	"fmt"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/internal/display"
)

type installCommand struct {
	Plugin  string `arg:"" complete:"offer" help:"PLUGIN, PLUGIN@MARKETPLACE, a GitHub owner/repo, a git URL, a folder, or a plugin's address in a registry."`
	Version string `help:"An exact version or a range. Updates then stay within it."`
	approval
}

func (installCommand) Help() string {
	return "Shows the card and asks. Without a terminal it prints the card, changes nothing and exits 3.\n\n" + examples(
		"install terraform-review",
		"install terraform-review@tools --version '^1.2'",
		"install acme/lint-plugin#v2.0.0",
		"install ./my-plugin --approve sha256:…")
}

func (c *installCommand) Run(ctx context.Context, a *app) error {
	plan, err := a.client.PlanInstall(ctx, c.Plugin, c.Version)
	if errors.Is(err, client.ErrNotFound) && a.registryURL != "" && c.Version == "" {
		if link, _ := a.findInRegistry(ctx, c.Plugin); link != "" { // only a hint
			err = fmt.Errorf("%w\nyour registry has it: add its marketplace, or run `orrery install %s`", err, link)
		}
	}
	if err != nil {
		return err
	}
	return a.carryOut(ctx, plan, c.approval, "Already installed.")
}

type listCommand struct{}

func (listCommand) Run(ctx context.Context, a *app) error {
	all, err := a.client.Inventory(ctx)
	if err != nil {
		return err
	}
	defer a.warnStale(all.Stale)
	return report(a, all, func() {
		rows := [][]display.Span{display.Header("NAME", "VERSION", "STATUS", "FROM")}
		for _, plugin := range all.Plugins {
			rows = append(rows, listRow(plugin))
		}
		a.table(rows, "No plugin is installed. Find one with `orrery search`.")
		for _, plugin := range all.Plugins {
			switch plugin.Status {
			case client.StatusRevoked:
				a.warn("%s.", plugin.Advice)
			case client.StatusChanged:
				a.warn("%s does not load: %s changed. Run `orrery review %[1]s` or `orrery restore %[1]s`.", plugin.Name, display.Count(len(plugin.Changes), "file"))
			}
			if plugin.Deprecated != "" {
				a.warn("%s is deprecated: %s", plugin.Name, plugin.Deprecated)
			}
		}
		for _, revoked := range all.RevokedCopies {
			a.warn("%s.", revoked.Advice)
		}
	})
}

func (a *app) warnStale(checks []client.StaleCheck) {
	for _, check := range checks {
		last := "never made"
		if !check.CheckedAt.IsZero() {
			last = "last made " + relative(&check.CheckedAt)
		}
		a.warn("The check for revoked plugins in %s is stale (%s): %s. `orrery update` tries again now.", check.Marketplace, last, check.Failure)
	}
}

func listRow(plugin client.Installed) []display.Span {
	version, from, status := plugin.Version, plugin.Marketplace, display.Green.Of("on")
	if plugin.Pin != "" {
		version += " (pinned)"
	}
	if from == "" {
		from = plugin.Source.String()
	}
	if !plugin.Signed() {
		from += " (unsigned)"
	}
	switch off := len(plugin.DisabledSkills) + len(plugin.DisabledHooks); {
	case plugin.Status == client.StatusRevoked:
		status = display.Red.Of("revoked")
	case plugin.Status == client.StatusChanged:
		status = display.Red.Of("Changed on disk")
	case !plugin.Enabled:
		status = display.Dim.Of("off")
	case off > 0:
		status.Text += ", " + display.Count(off, "part") + " off"
	}
	if plugin.Deprecated != "" {
		status.Text += ", deprecated"
	}
	return []display.Span{display.Bold.Of(plugin.Name), display.Plain.Of(version), status, display.Plain.Of(from)}
}

// installedPlugin is the argument of a command that works on one.
type installedPlugin struct {
	Plugin string `arg:"" complete:"installed" help:"An installed plugin."`
}

type removeCommand struct{ installedPlugin }

func (c *removeCommand) Run(ctx context.Context, a *app) error {
	removed, err := a.client.Remove(ctx, c.Plugin)
	if err != nil {
		return err
	}
	return report(a, removed, func() {
		if removed.Reminder {
			a.out.Succeeded("Removed the reminder that %s is revoked", removed.Name)
			return
		}
		a.out.Succeeded("Removed %s, with its data and settings", removed.Name)
		for _, warning := range removed.Warnings {
			a.warn("%s", warning)
		}
	})
}

type switchFlags struct {
	installedPlugin
	Skill string `xor:"part" help:"Only this skill."`
	Hook  string `xor:"part" placeholder:"EVENT:N" help:"Only this hook, named as on the card."`
}

func (f *switchFlags) set(ctx context.Context, a *app, on bool, word string) error {
	which := client.Switch{Plugin: f.Plugin, Skill: f.Skill, Hook: f.Hook}
	if err := a.client.SetEnabled(ctx, which, on); err != nil {
		return err
	}
	return a.done("Switched %s %s", word, which)
}

type enableCommand struct{ switchFlags }

func (c *enableCommand) Run(ctx context.Context, a *app) error { return c.set(ctx, a, true, "on") }

type disableCommand struct{ switchFlags }

func (disableCommand) Help() string {
	return examples("disable terraform-review", "disable terraform-review --skill plan", "disable terraform-review --hook PreToolUse:1")
}

func (c *disableCommand) Run(ctx context.Context, a *app) error { return c.set(ctx, a, false, "off") }
