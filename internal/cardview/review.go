package cardview

import (
	"cmp"
	"fmt"
	"strings"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/display"
)

var verbs = map[client.Action]string{
	client.ActionInstall: "Install ",
	client.ActionUpdate:  "Update ",
	client.ActionAccept:  "Accept the changes on disk to ",
	client.ActionRestore: "Restore ",
}

// Plan draws everything that approving a plan would do.
func Plan(out *display.Printer, plan *client.Plan) {
	if plan.Summary != "" {
		out.Exact(nil, display.Bold.Of(plan.Summary))
	}
	if plan.Hook != nil {
		view{Printer: out}.hook(plan.Hook.Event, *plan.Hook)
	}
	for i := range plan.Reviews {
		if i > 0 {
			out.Line()
		}
		Review(out, &plan.Reviews[i])
	}
	if len(plan.Reviews) > 1 {
		names := make([]string, len(plan.Reviews))
		for i, review := range plan.Reviews {
			names[i] = review.Name + " " + review.Version
		}
		out.Line()
		out.Prose(lead(display.Bold.Fmt("All %d together: ", len(names))), display.Plain.Of(strings.Join(names, ", ")), 0)
	}
}

// Review draws one plugin: where it is from, what has changed, and its card.
func Review(out *display.Printer, review *client.Review) {
	v := view{out, review.Name}
	if out.Width > 0 {
		out.Line(display.Dim.Of(strings.Repeat("─", min(out.Width-1, 100))))
	}
	version := review.Version
	if review.From != nil && review.From.Version != version {
		version = review.From.Version + v.Symbol(" → ", " -> ") + version
	}
	out.Line(display.Plain.Of(verbs[review.Action]), display.Title.Of(review.Name), display.Bold.Of(" "+version))
	if review.Description != "" {
		out.Prose(nil, display.Plain.Of(review.Description), 2*descriptionLines)
	}
	out.Line()
	v.provenance(review)
	if changes := review.Changes; changes != nil && review.Action != client.ActionRestore {
		Changes(out, review.Name, changes)
	}
	section(v, "Your changes on disk that this undoes", review.Discards, each(v.fileChange))
	Card(out, review.Name, review.Card)
	if review.Changes != nil && len(review.Changes.Powers) > 0 {
		out.Line(display.Yellow.Fmt("Its powers have %s, listed first.", display.Count(len(review.Changes.Powers), "change")))
	}
}

// Changes draws what differs between two releases, powers first.
func Changes(out *display.Printer, plugin string, changes *card.Difference) {
	v := view{out, plugin}
	if len(changes.Powers) == 0 {
		out.Line()
		out.Line(display.Green.Of("Its powers are unchanged."))
	}
	section(v, "Changed powers", changes.Powers, each(v.change))
	section(v, "Changed skills, commands and agents", changes.Prompts, each(v.change))
	section(v, "Other changed files", changes.Other, each(v.change))
}

func (v view) provenance(review *client.Review) {
	row := func(label string, value display.Span) { v.Prose(lead(display.Dim.Fmt("%-12s", label)), value, 0) }
	from := review.Source.String()
	if review.Marketplace != "" {
		from = fmt.Sprintf("%s (%s)", review.Marketplace, from)
	}
	row("From", display.Plain.Of(from))
	if review.Commit != "" {
		row("Commit", display.Plain.Of(review.Commit))
	}
	if files := review.EntryLocation; files != "" {
		if review.EntryCommit != "" {
			files += " at " + review.EntryCommit
		}
		row("Files from", display.Plain.Of(files))
		if review.From != nil && review.From.EntryLocation != review.EntryLocation {
			row("Until now", display.Yellow.Of(cmp.Or(review.From.EntryLocation, review.From.Source.String())))
		}
	}
	switch {
	case review.NewKey:
		row("Signature", display.Yellow.Of("verified, but with key "+review.Source.KeyID()+", which this machine has not seen before"))
	case review.Signed:
		row("Signature", display.Green.Of("verified with the pinned key "+review.Source.KeyID()))
	case review.Local:
		row("Signature", display.Yellow.Of("unsigned: these files are from this machine, not fetched from the source"))
	default:
		row("Signature", display.Yellow.Of("unsigned: no registry vouches for these files"))
	}
	// Never wrapped, so that it can be copied.
	v.Line(display.Dim.Of("Fingerprint "), display.Plain.Of(review.Fingerprint))
	if from := review.From; from != nil && from.Signed() && review.Signed && from.Version == review.Version && from.Fingerprint != review.Fingerprint {
		row("Name reused", display.Yellow.Of("the registry gave this version to other files before, which is expected only after a restore from backup"))
	}
	if review.Revoked != nil {
		row("Revoked", display.Red.Of(review.Revoked.String()+", so it does not load"))
	}
	if review.Yanked != "" {
		row("Yanked", display.Yellow.Of(review.Yanked))
	}
	if review.Deprecated != "" {
		row("Deprecated", display.Yellow.Of(review.Deprecated))
	}
	if review.NeededBy != "" {
		row("Needed by", display.Plain.Of(review.NeededBy))
	}
	if !review.Enabled && review.Revoked == nil {
		row("Switch", display.Plain.Of("off, until `orrery enable "+review.Name+"`"))
	}
}

func (v view) fileChange(change client.FileChange) {
	v.Exact(indented(2, changeStyle(change.Change), fmt.Sprintf("%-8s ", change.Change)), display.Plain.Of(change.Path))
}

func changeStyle(change string) display.Style {
	switch change {
	case "added":
		return display.Green
	case "removed":
		return display.Red
	}
	return display.Yellow
}

// Diff draws the plan's files as a unified diff.
func Diff(out *display.Printer, plan *client.Plan) error {
	var diff strings.Builder
	if err := plan.WriteDiff(&diff); err != nil {
		return err
	}
	Unified(out, diff.String())
	return nil
}

// Unified draws the text of a unified diff.
func Unified(out *display.Printer, diff string) {
	styles := map[byte]display.Style{'+': display.Green, '-': display.Red, '@': display.Cyan, 'd': display.Bold}
	for line := range strings.Lines(diff) {
		text := strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    ")
		out.Exact(nil, styles[line[0]].Of(text))
	}
}
