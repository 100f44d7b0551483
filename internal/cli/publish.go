package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/internal/cardview"
	"orrery.internal/orrery/internal/cijob"
	"orrery.internal/orrery/internal/display"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/upload"
	"orrery.internal/orrery/internal/wire"
)

type publishCommand struct {
	Folder string `arg:"" optional:"" default:"." help:"A plugin, or a repository of several. By default, this folder."`
	To     string `required:"" placeholder:"MARKETPLACE" help:"A hosted marketplace in your registry."`
	Tag    string `help:"v1.2.0, NAME-v1.2.0, NAME--v1.2.0 or NAME@1.2.0. By default, the tag that started this CI job."`
	DryRun bool   `help:"Show the card and what changed in its powers, and publish nothing."`
}

func (publishCommand) Help() string {
	return "In a git checkout it sends the committed files of HEAD. In GitHub Actions and GitLab CI it needs no token. " +
		"A release that is held for review is no failure.\n\n" +
		examples("publish --to tools --tag v1.2.0", "publish plugins/lint --to tools --dry-run")
}

// publication is what became of each plugin in the folder.
type publication struct {
	DryRun    bool             `json:"dryRun"`
	Published []*upload.Result `json:"published"`
	Skipped   []wire.Problem   `json:"skipped"`
	Failed    []wire.Problem   `json:"failed"`
}

func (c *publishCommand) Run(ctx context.Context, a *app) error {
	limits, err := limit.Parse(a.limits)
	if err != nil {
		return err
	}
	if _, err := a.ownRegistry(); err != nil {
		return err
	}
	project, err := upload.Open(ctx, c.Folder, limits)
	if err != nil {
		return err
	}
	defer project.Close()
	choice, err := project.Choose(ctx, cmp.Or(c.Tag, cijob.Tag()))
	if err != nil {
		return err
	}
	if choice.Warning != "" {
		a.warn("%s", choice.Warning)
	}
	api, err := c.signIn(ctx, a)
	if err != nil {
		return err
	}
	done := publication{DryRun: c.DryRun, Published: []*upload.Result{}, Skipped: choice.Skipped, Failed: choice.Broken}
	for _, plugin := range choice.Plugins {
		a.status.show("Sending "+plugin.Name, 0, 0)
		result, err := project.Send(ctx, api, c.To, plugin, c.DryRun)
		if client.RefusedWith(err, http.StatusUnauthorized) || ctx.Err() != nil {
			err = cmp.Or(ctx.Err(), errors.Join(err, cijob.Advice()))
			if len(done.Published) > 0 { // those are out, and must be reported
				done.Failed = append(done.Failed, wire.Problem{Plugin: plugin.Name, Message: "publishing stopped here"})
				err = errors.Join(done.finish(a), err)
			}
			return err
		}
		if err != nil {
			done.Failed = append(done.Failed, wire.Problem{Plugin: plugin.Name, Message: err.Error()})
			continue
		}
		if done.Published = append(done.Published, result); !a.json {
			c.show(a, result)
		}
	}
	return done.finish(a)
}

// signIn prefers the job's own identity, since only that makes a release's provenance verified.
func (c *publishCommand) signIn(ctx context.Context, a *app) (*wire.Client, error) {
	if !cijob.HasIdentity() {
		return a.registry()
	}
	registry, err := a.ownRegistry()
	if err != nil {
		return nil, err
	}
	api, err := anonymous(registry)
	if err != nil {
		return nil, err
	}
	identity, err := cijob.Identity(ctx, api.URL())
	if err != nil {
		return nil, err
	}
	token, err := api.ExchangeIdentity(ctx, c.To, identity)
	if err != nil {
		return nil, fmt.Errorf("this job cannot publish to %s: %s", c.To, err.Error()) // not wrapped, since no login would help
	}
	return wire.NewClient(api.URL(), token.Secret, nil)
}

func (c *publishCommand) show(a *app, result *upload.Result) {
	if c.DryRun {
		a.out.Line(display.Title.Of(result.Plugin), display.Bold.Of(" "+result.Version))
		a.out.Line(display.Dim.Of("Fingerprint "), display.Plain.Of(result.Fingerprint))
		if result.Changes == nil {
			a.out.Linef("This is its first release, or no other is live, so all its powers are new.")
		} else {
			a.out.Linef("Compared with %s:", result.ComparedWith)
			cardview.Changes(a.out, result.Plugin, result.Changes)
		}
		cardview.Card(a.out, result.Plugin, result.Card)
		a.out.Line()
	}
	a.out.Succeeded("%s %s %s to %s", verdict(result, c.DryRun), result.Plugin, result.Version, result.Marketplace)
	if state := standing(result, c.DryRun); state != "" {
		a.out.Prose([]display.Span{display.Plain.Of("  ")}, display.Yellow.Of(state), 0)
	}
	if !c.DryRun || !result.Created {
		a.out.Linef("  %s", result.URL)
	}
	for _, note := range result.Notes {
		a.warn("%s: %s", result.Plugin, note)
	}
}

func verdict(result *upload.Result, dryRun bool) string {
	switch {
	case !result.Created:
		return "Already published"
	case dryRun:
		return "Would publish"
	}
	return "Published"
}

// standing is empty for a release that is simply live.
func standing(result *upload.Result, dryRun bool) string {
	why := strings.Join(holdAndDecision(result.Hold, result.Decision), "; ")
	text := "It is " + string(result.State)
	switch {
	case cmp.Or(result.State, wire.StateLive) == wire.StateLive && why == "": // an earlier registry gives no state
		return ""
	case dryRun && result.Created:
		text = "It would be " + string(result.State)
	}
	if why != "" {
		text += ": " + why
	}
	return text
}

// finish reports, and fails if any plugin has.
func (p publication) finish(a *app) error {
	var summary cijob.Summary
	for _, result := range p.Published {
		link := result.URL
		if p.DryRun && result.Created {
			link = ""
		}
		summary.Add(verdict(result, p.DryRun), result.Plugin+" "+result.Version, link)
		if state := standing(result, p.DryRun); state != "" {
			summary.Explain(state)
		}
	}
	for _, skipped := range p.Skipped {
		summary.Add("Skipped", skipped.Plugin+": "+skipped.Message, "")
	}
	var failures []error
	for _, failed := range p.Failed {
		line := cmp.Or(failed.Plugin, "an entry") + ": " + failed.Message
		summary.Add("Failed", line, "")
		failures = append(failures, errors.New(line))
	}
	if err := summary.Write(); err != nil {
		a.warn("The job's summary was not written: %v", err)
	}
	return errors.Join(append(failures, report(a, p, func() {
		for _, skipped := range p.Skipped {
			a.hint("Skipped %s: %s", skipped.Plugin, skipped.Message)
		}
	}))...)
}
