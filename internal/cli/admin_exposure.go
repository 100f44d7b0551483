package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"orrery.internal/orrery/internal/display"
	"orrery.internal/orrery/internal/wire"
)

type adminExposure struct {
	Runs        string `placeholder:"WORDS" help:"Words that stand, in this order, in one command."`
	Host        string `help:"A host, or one below it, in a URL of a command, a server or a named script."`
	Event       string `help:"A hook's event, such as PreToolUse."`
	Warning     string `placeholder:"CODE" help:"A warning's code."`
	Marketplace string `help:"By default, every one that you can see."`
	Latest      bool   `help:"Only latest releases. By default older ones too, since they may be installed."`
	pageFlags
}

func (adminExposure) Help() string {
	return "All that is given must hold. `orrery admin downloads` then tells who fetched a release.\n\n" +
		examples("admin exposure --runs 'npx some-server'", "admin exposure --host api.example.com --event PreToolUse")
}

func (c *adminExposure) Run(ctx context.Context, a *app, api *wire.Client) error {
	if cmp.Or(c.Runs, c.Host, c.Event, c.Warning) == "" {
		return usageError("name a power with --runs, --host, --event or --warning")
	}
	found, err := api.Exposure(ctx, wire.ExposureQuery{
		Runs: c.Runs, Host: c.Host, Event: c.Event, Warning: c.Warning, Marketplace: c.Marketplace, Latest: c.Latest, Limit: c.Count, Offset: c.Offset,
	})
	if err != nil {
		return err
	}
	return report(a, found, func() {
		if found.Total == 0 {
			a.hint("No release that you can see has that power.")
		}
		for _, release := range found.Releases {
			standing := string(release.State)
			if release.Latest {
				standing = "latest"
			}
			a.out.Line(display.Title.Of(release.Plugin+"@"+release.Marketplace), display.Bold.Of(" "+release.Version),
				display.Dim.Fmt("  %s, %s", standing, display.Count(int(release.Downloads), "download")))
			for _, match := range release.Matches {
				a.out.Exact([]display.Span{display.Plain.Of("    ")}, display.Cyan.Of(match))
			}
		}
		c.hintAtRest(a, len(found.Releases), found.Total)
	})
}

type adminDownloads struct {
	pluginArgument
	Version string `help:"By default, every release."`
	Days    int    `default:"30" help:"How far back to look."`
}

const whatIsCounted = "Tarballs, Python distributions and fetches of the plugin's own git repository are counted. Clones of a whole marketplace are not."

func (adminDownloads) Help() string {
	return whatIsCounted + "\n\n" + examples("admin downloads lint@tools --version 1.2.0 --days 90")
}

func (c *adminDownloads) Run(ctx context.Context, a *app, api *wire.Client) error {
	plugin, marketplace, err := splitPlugin(c.Plugin)
	if err != nil {
		return err
	}
	if c.Days < 1 {
		return usageError("--days must be at least 1")
	}
	counted, err := api.Downloads(ctx, marketplace, plugin, wire.DownloadsQuery{Version: c.Version, Days: c.Days})
	if err != nil {
		return err
	}
	return report(a, struct {
		*wire.Downloads
		Note string `json:"note"`
	}{counted, whatIsCounted}, func() {
		a.out.Line(display.Bold.Fmt("%s in the last %s", display.Count(int(counted.Total), "download"), display.Count(c.Days, "day")))
		days, fetchers := [][]display.Span{display.Header("DAY", "VERSION", "COUNT")}, [][]display.Span{display.Header("WHO", "VERSION", "COUNT", "LAST")}
		for _, d := range counted.Days {
			days = append(days, row(display.Plain.Of(d.Day), d.Version, fmt.Sprint(d.Count)))
		}
		for _, f := range counted.Fetchers {
			fetchers = append(fetchers, row(display.Bold.Of(cmp.Or(f.Account, "(no token)")), f.Version, fmt.Sprint(f.Count), f.LastAt.UTC().Format(time.RFC3339)))
		}
		for _, rows := range [][][]display.Span{days, fetchers} {
			if len(rows) > 1 {
				a.out.Table(rows)
				a.out.Line()
			}
		}
		a.hint("%s", whatIsCounted)
	})
}
