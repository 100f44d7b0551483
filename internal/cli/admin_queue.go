package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"orrery.internal/orrery/internal/cardview"
	"orrery.internal/orrery/internal/display"
	"orrery.internal/orrery/internal/shell"
	"orrery.internal/orrery/internal/wire"
)

// pageFlags choose a part of a long answer.
type pageFlags struct {
	Count  int `short:"n" default:"100" help:"How many to show."`
	Offset int `help:"How many to skip."`
}

func (f pageFlags) Validate() error {
	if f.Count < 1 || f.Offset < 0 {
		return usageError("--count must be at least 1, and --offset at least 0")
	}
	return nil
}

func (f pageFlags) hintAtRest(a *app, shown, total int) {
	if next := f.Offset + shown; next < total {
		a.hint("%d of %d; --offset %d shows the next.", shown, total, next)
	}
}

type adminQueue struct {
	Name string `arg:"" optional:"" help:"A marketplace, or PLUGIN@MARKETPLACE. By default, all that you review."`
	All  bool   `help:"Also the releases that a later one has overtaken, and versions from old tags."`
	pageFlags
}

func (adminQueue) Help() string { return examples("admin queue", "admin queue lint@tools --all") }

func (c *adminQueue) Run(ctx context.Context, a *app, api *wire.Client) (err error) {
	query := wire.QueueQuery{Marketplace: c.Name, All: c.All, Limit: c.Count, Offset: c.Offset}
	if strings.Contains(c.Name, "@") {
		if query.Plugin, query.Marketplace, err = splitPlugin(c.Name); err != nil {
			return err
		}
	}
	queue, err := api.Queue(ctx, query)
	if err != nil {
		return err
	}
	return report(a, queue, func() {
		if queue.Total == 0 {
			a.hint("Nothing waits for review.")
		}
		for _, held := range queue.Releases {
			a.out.Line(display.Title.Of(held.Plugin+"@"+held.Marketplace), display.Bold.Of(" "+held.Version), display.Dim.Of("  "+heldTraits(held)))
			a.showHold(&held.Hold)
			a.showCommand("Read:   ", "diff", held.Plugin+"@"+held.Marketplace, "--version", held.Version)
			a.showApproval(held.Marketplace, held.Subject())
			a.out.Line()
		}
		c.hintAtRest(a, len(queue.Releases), queue.Total)
		if queue.Older > 0 && !c.All {
			a.hint("--all also shows %s.", display.Count(queue.Older, "older release"))
		}
	})
}

func heldTraits(held wire.Held) string {
	traits := "seen " + relative(&held.CreatedAt) + "; none is live"
	if held.AgainstVersion != "" {
		traits = "seen " + relative(&held.CreatedAt) + "; the latest is " + held.AgainstVersion
	}
	if held.Older {
		traits += "; not what its source holds now"
	}
	return traits
}

// whyHeld has a sentence for each thing that a release waits for.
func whyHeld(hold *wire.Hold) (reasons []string) {
	for _, reason := range valueOf(hold).Reasons {
		reasons = append(reasons, reason.Message)
	}
	return reasons
}

func (a *app) showHold(hold *wire.Hold) {
	for _, reason := range whyHeld(hold) {
		a.out.Prose([]display.Span{display.Yellow.Of("  Held:    ")}, display.Plain.Of(reason), 0)
	}
}

func describeDecision(d *wire.Decision) string {
	if d == nil {
		return ""
	}
	text := cmp.Or(decidedWords[d.Action], string(d.Action))
	if d.By != "" {
		text += " by " + d.By
	}
	if d.From != "" {
		text += " in " + d.From
	}
	if text += " on " + d.At.UTC().Format(time.DateOnly); d.Reason != "" {
		text += ": " + d.Reason
	}
	return text
}

// showCommand quotes the words for a shell and never wraps them, so that they can be pasted.
func (a *app) showCommand(label string, words ...string) {
	if line, err := shell.Join(words...); err == nil { // only control characters cannot be quoted
		a.out.Line(display.Dim.Of("  "+label+" "), display.Cyan.Of("orrery admin "+line))
	}
}

// noRelease is the --against of a plugin that has no latest.
const noRelease = "none"

func (a *app) showApproval(marketplace string, s wire.Subject) {
	a.showCommand("Approve:", "approve", s.Plugin+"@"+marketplace, "--version", s.Version, "--fingerprint", s.Fingerprint, "--against", cmp.Or(s.Against, noRelease))
}

// pluginArgument names a plugin in the registry.
type pluginArgument struct {
	Plugin string `arg:"" help:"PLUGIN@MARKETPLACE."`
}

type adminDiff struct {
	pluginArgument
	Version string `help:"The release to read. By default, the one that waits."`
	From    string `placeholder:"VERSION" help:"The release to compare it with. By default, the latest."`
	Path    string `placeholder:"FILE" help:"Show the lines of this file only."`
}

func (adminDiff) Help() string {
	return "Shows the changed powers, then the files line by line, then the command that approves exactly that.\n\n" +
		examples("admin diff lint@tools", "admin diff lint@tools --from 1.0.0 --version 1.2.0")
}

func (c *adminDiff) Run(ctx context.Context, a *app, api *wire.Client) error {
	plugin, marketplace, err := splitPlugin(c.Plugin)
	if err != nil {
		return err
	}
	if c.Version = strings.TrimSpace(c.Version); c.Version == "" {
		waiting, err := heldRelease(ctx, api, marketplace, wire.Subject{Plugin: plugin})
		if err != nil {
			return err
		}
		c.Version = waiting.Version
	}
	comparison, err := api.Compare(ctx, marketplace, plugin, wire.CompareQuery{From: c.From, To: c.Version, Path: c.Path})
	if err != nil {
		return err
	}
	return report(a, comparison, func() {
		a.showComparison(marketplace, plugin, comparison)
		// An approval vouches for the difference from the latest, which --from or --path may not have shown.
		if to := comparison.To; to.Hold != nil && c.From == "" && c.Path == "" {
			a.showApproval(marketplace, wire.Subject{Plugin: plugin, Version: to.Version, Fingerprint: to.Fingerprint, Against: valueOf(comparison.From).Fingerprint})
			a.hint("  To turn it down, write reject for approve, and add --reason.")
		}
	})
}

func (a *app) showComparison(marketplace, plugin string, c *wire.Comparison) {
	versions := c.To.Version + ", compared with nothing"
	if c.From != nil {
		versions = c.From.Version + a.out.Symbol(" → ", " -> ") + c.To.Version
	}
	a.out.Line(display.Title.Of(plugin+"@"+marketplace), display.Bold.Of(" "+versions))
	a.out.Table(releaseFacts(&c.To))
	cardview.Changes(a.out, plugin, &c.Difference)
	for _, file := range c.Files {
		a.out.Line()
		a.out.Exact([]display.Span{display.Yellow.Of(file.Kind + " ")}, display.Bold.Of(file.Path))
		switch file.Omitted {
		case "":
			cardview.Unified(a.out, file.Diff)
		case wire.OmittedRoom:
			words := []string{"diff", plugin + "@" + marketplace, "--version", c.To.Version, "--path", file.Path}
			if c.From != nil {
				words = append(words, "--from", c.From.Version)
			}
			a.hint("  Its lines are left out, for lack of room.")
			a.showCommand("Read:", words...)
		default:
			a.hint("  Its lines cannot be shown: the file is %s.", file.Omitted)
		}
	}
	a.out.Line()
}

const largestQueuePage = 20000

// heldRelease finds the one in the queue that has wanted's version and fingerprint, where those are given.
func heldRelease(ctx context.Context, api *wire.Client, marketplace string, wanted wire.Subject) (*wire.Held, error) {
	queue, err := api.Queue(ctx, wire.QueueQuery{Marketplace: marketplace, Plugin: wanted.Plugin, All: true, Limit: largestQueuePage})
	if err != nil {
		return nil, err
	}
	var found []wire.Held
	var versions []string
	for _, held := range queue.Releases {
		versions = append(versions, held.Version)
		if held.Version == wanted.Version || wanted.Version == "" && (held.Fingerprint == wanted.Fingerprint || wanted.Fingerprint == "" && !held.Older) {
			found = append(found, held)
		}
	}
	switch name := wanted.Plugin + "@" + marketplace; {
	case len(found) == 1:
		return &found[0], nil
	case wanted.Version != "":
		release, err := api.Release(ctx, marketplace, wanted.Plugin, wanted.Version)
		if err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("%s %s does not wait for review: it is %s; see `orrery admin show %[1]s --version %[2]s`", name, release.Version, release.State)
	case len(versions) == 0:
		return nil, fmt.Errorf("no release of %s waits for review", name)
	default:
		return nil, fmt.Errorf("choose a release of %s with --version; these wait: %s", name, strings.Join(versions, ", "))
	}
}
