package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"orrery.internal/orrery/internal/display"
	"orrery.internal/orrery/internal/wire"
)

var decidedWords = map[wire.Action]string{
	wire.Approve: "Approved", wire.Reject: "Rejected", wire.Reopen: "Reopened", wire.Yank: "Yanked", wire.Unyank: "Unyanked",
	wire.Revoke: "Revoked", wire.Reinstate: "Reinstated", wire.Purge: "Purged", wire.Deprecate: "Deprecated", wire.Undeprecate: "Undeprecated",
}

type reasonFlag struct {
	Reason string `help:"Why. Everyone who can see the release sees this."`
}

// verdictFlags name the held releases to approve or reject.
type verdictFlags struct {
	Plugins     []string `arg:"" name:"plugin" help:"PLUGIN@MARKETPLACE, or several of one marketplace. With --all, the marketplace."`
	All         bool     `help:"Every release that 'admin queue MARKETPLACE' shows, which leaves out the overtaken ones."`
	Version     *string  `help:"By default, the release that waits."`
	Fingerprint *string  `help:"Only if the release has this fingerprint."`
	Against     *string  `placeholder:"FINGERPRINT" help:"Only if the latest release has this fingerprint, or 'none' if there is no latest."`
	reasonFlag
}

const verdictHelp = "`orrery admin queue` and `diff` print --fingerprint and --against, which bind the decision to what you read. " +
	"Without them it takes what is in the queue now, and on a terminal shows the difference and asks.\n\n"

func (f *verdictFlags) Validate() error {
	one := f.Version != nil || f.Fingerprint != nil || f.Against != nil
	switch {
	// A script's unset variable must not turn a decision on one release into a decision on whichever waits.
	case isBlank(f.Version) || isBlank(f.Fingerprint):
		return usageError("--version and --fingerprint must not be empty")
	case f.All && (len(f.Plugins) > 1 || slices.ContainsFunc(f.Plugins, func(name string) bool { return strings.Contains(name, "@") })):
		return usageError("--all takes one marketplace's name")
	case one && (f.All || len(f.Plugins) > 1):
		return usageError("--version, --fingerprint and --against are for one plugin")
	}
	return nil
}

func isBlank(flag *string) bool { return flag != nil && strings.TrimSpace(*flag) == "" }

// fingerprintOf reads one as people paste it.
func fingerprintOf(text string) string {
	if text = strings.ToLower(strings.TrimSpace(text)); text == "" {
		return ""
	}
	return "sha256:" + strings.TrimPrefix(text, "sha256:")
}

func (f *verdictFlags) waiting(ctx context.Context, api *wire.Client) (marketplace string, all []wire.Held, err error) {
	if f.All {
		queue, err := api.Queue(ctx, wire.QueueQuery{Marketplace: f.Plugins[0], Limit: largestQueuePage})
		return f.Plugins[0], valueOf(queue).Releases, err
	}
	for _, target := range f.Plugins {
		plugin, in, err := splitPlugin(target)
		if err != nil {
			return "", nil, err
		}
		if marketplace = cmp.Or(marketplace, in); !strings.EqualFold(in, marketplace) {
			return "", nil, usageError("one decision is about one marketplace; run the command once for each")
		}
		wanted := wire.Held{Plugin: plugin, Version: strings.TrimSpace(valueOf(f.Version)), Fingerprint: fingerprintOf(valueOf(f.Fingerprint))}
		held := &wanted
		if !f.bound() || wanted.Version == "" {
			if held, err = heldRelease(ctx, api, marketplace, wanted.Subject()); err != nil {
				return "", nil, err
			}
		}
		// What was given is sent as it is, for the registry to refuse if things have moved on.
		held.Fingerprint = cmp.Or(wanted.Fingerprint, held.Fingerprint)
		if f.Against != nil {
			if held.Against = fingerprintOf(*f.Against); held.Against == fingerprintOf(noRelease) {
				held.Against = ""
			}
		}
		if !slices.ContainsFunc(all, func(other wire.Held) bool { return other.Plugin == held.Plugin }) {
			all = append(all, *held)
		}
	}
	return marketplace, all, nil
}

func (f *verdictFlags) bound() bool { return f.Fingerprint != nil && f.Against != nil }

func (f *verdictFlags) decide(ctx context.Context, a *app, api *wire.Client, decision wire.NewDecision) error {
	marketplace, all, err := f.waiting(ctx, api)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		return report(a, wire.Decided{Releases: []wire.Standing{}}, func() { a.hint("Nothing waits for review in %s.", marketplace) })
	}
	if !f.bound() && a.interactive() {
		for _, held := range all {
			comparison, err := api.Compare(ctx, marketplace, held.Plugin, wire.CompareQuery{From: held.AgainstVersion, To: held.Version})
			if err != nil {
				return err
			}
			a.showComparison(marketplace, held.Plugin, comparison)
		}
		if err := a.insist(ctx, fmt.Sprintf("Go ahead and %s %s?", decision.Action, display.Count(len(all), "release"))); err != nil {
			return err
		}
	}
	for _, held := range all {
		decision.Releases = append(decision.Releases, held.Subject())
	}
	decision.Reason = f.Reason
	return a.decide(ctx, api, marketplace, decision)
}

type adminApprove struct {
	verdictFlags
	Early bool `help:"Do not wait for the minimum age."`
}

func (adminApprove) Help() string {
	return verdictHelp + examples("admin approve lint@tools --version 1.2.0", "admin approve lint@tools format@tools --early", "admin approve tools --all")
}

func (c *adminApprove) Run(ctx context.Context, a *app, api *wire.Client) error {
	return c.decide(ctx, a, api, wire.NewDecision{Action: wire.Approve, Early: c.Early})
}

type adminReject struct{ verdictFlags }

func (adminReject) Help() string {
	return "It needs --reason, which the plugin's owners see. " + verdictHelp + examples("admin reject lint@tools --reason 'Pin the server'")
}

func (c *adminReject) Run(ctx context.Context, a *app, api *wire.Client) error {
	if strings.TrimSpace(c.Reason) == "" {
		return usageError("say why with --reason; the plugin's owners will read it")
	}
	return c.decide(ctx, a, api, wire.NewDecision{Action: wire.Reject})
}

// releaseDecision is each command that is named for its action and needs only some releases' names.
type releaseDecision struct {
	pluginArgument
	Version []string `required:"" help:"A release's exact name. Can be repeated."`
	reasonFlag
}

func (c *releaseDecision) Run(ctx context.Context, a *app, api *wire.Client, parsed *kong.Context) error {
	return c.decide(ctx, a, api, wire.Action(parsed.Selected().Name))
}

func (c *releaseDecision) decide(ctx context.Context, a *app, api *wire.Client, action wire.Action) error {
	plugin, marketplace, err := splitPlugin(c.Plugin)
	if err != nil {
		return err
	}
	decision := wire.NewDecision{Action: action, Reason: c.Reason}
	for _, version := range c.Version {
		decision.Releases = append(decision.Releases, wire.Subject{Plugin: plugin, Version: strings.TrimSpace(version)})
	}
	return a.decide(ctx, api, marketplace, decision)
}

type adminPurge struct {
	releaseDecision
	Irreversible bool `help:"Go ahead without asking."`
}

func (adminPurge) Help() string {
	return "For a leaked secret, which you must still replace. On a terminal it asks; without one it needs --irreversible.\n\n" +
		examples("admin purge lint@tools --version 1.2.0 --reason 'It held a token'")
}

func (c *adminPurge) Run(ctx context.Context, a *app, api *wire.Client) error {
	if !c.Irreversible {
		if !a.interactive() {
			return usageError("a purge deletes the release's bytes for good; add --irreversible, or use `orrery admin revoke`, which can be undone")
		}
		if err := a.insist(ctx, fmt.Sprintf("Delete the bytes of %s %s? This cannot be undone.", c.Plugin, strings.Join(c.Version, ", "))); err != nil {
			return err
		}
	}
	return c.decide(ctx, a, api, wire.Purge)
}

// pluginDecision is each command that is named for its action and is about a whole plugin.
type pluginDecision struct {
	pluginArgument
	reasonFlag
}

func (c *pluginDecision) Run(ctx context.Context, a *app, api *wire.Client, parsed *kong.Context) error {
	plugin, marketplace, err := splitPlugin(c.Plugin)
	if err != nil {
		return err
	}
	return a.decide(ctx, api, marketplace, wire.NewDecision{Action: wire.Action(parsed.Selected().Name), Reason: c.Reason, Releases: []wire.Subject{{Plugin: plugin}}})
}

func (a *app) decide(ctx context.Context, api *wire.Client, marketplace string, decision wire.NewDecision) error {
	decided, err := api.Decide(ctx, marketplace, decision)
	if err != nil {
		return err
	}
	return report(a, decided, func() {
		for _, s := range decided.Releases {
			outcome := "no release is live"
			if s.Latest != "" {
				outcome = "the latest is " + s.Latest
			}
			if s.Version == "" {
				a.out.Succeeded("%s %s@%s", decidedWords[decision.Action], s.Plugin, marketplace)
			} else {
				a.out.Succeeded("%s %s@%s %s: it is %s, and %s", decidedWords[decision.Action], s.Plugin, marketplace, s.Version, s.State, outcome)
			}
			a.showHold(s.Hold)
		}
		for _, note := range decided.Notes {
			a.warn("%s", note)
		}
	})
}
