package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/cardview"
)

// part is anything on a card that can run or asks for something, reduced to lines, so that it is drawn and compared in one way.
type part struct {
	name, kind string
	card.Origin
	lines []line
}

// line is one fact about a part. Its value is the author's, and is never shortened.
type line struct {
	label, value string
	style        lineStyle
}

type lineStyle string

const (
	styleExact   lineStyle = "exact"
	styleCommand lineStyle = "command"
	styleProse   lineStyle = "prose"
	styleCaution lineStyle = "caution"
	styleAlarm   lineStyle = "alarm"
)

func (p *part) add(label, value string, style lineStyle) {
	if value != "" {
		p.lines = append(p.lines, line{label, value, style})
	}
}

func (p *part) addPairs(label, separator string, pairs []card.Pair) {
	for _, pair := range pairs {
		p.add(label, pair.Name+separator+pair.Value, styleExact)
	}
}

func hookPart(h card.Hook) part {
	p := part{name: h.Event, kind: h.Type, Origin: h.Origin}
	p.add("Blocked", h.Blocked, styleAlarm)
	p.add("Runs", cardview.CommandLine(h.Command, h.Args), styleCommand)
	if len(h.Args) > 0 { // the same words would do more in a shell
		p.add("Shell", "None: each argument is passed as it is", styleProse)
	}
	p.add("Calls", h.URL, styleCommand)
	p.add("Prompt", h.Prompt, styleExact)
	p.add("On", h.Matcher, styleExact)
	p.add("If", h.If, styleExact)
	p.addPairs("With", " = ", h.Options)
	return p
}

func serverPart(s card.MCPServer) part {
	p := part{name: s.Name, kind: s.Type, Origin: s.Origin}
	p.add("Config error", s.ConfigError, styleAlarm)
	p.add("Runs", cardview.CommandLine(s.Command, s.Args), styleCommand)
	p.add("Calls", s.URL, styleCommand)
	p.addPairs("Env", "=", s.Env)
	p.addPairs("Header", ": ", s.Headers)
	p.addPairs("With", " = ", s.Options)
	if s.SignIn != nil {
		p.add("Sign-in", "Needs a sign-in in your browser", styleCaution)
		p.add("Client", s.SignIn.ClientID, styleExact)
		p.add("Scopes", s.SignIn.Scopes, styleExact)
		if s.SignIn.CallbackPort != 0 {
			p.add("Callback port", fmt.Sprint(s.SignIn.CallbackPort), styleExact)
		}
	}
	return p
}

func runnerPart(r card.Runner) part {
	p := part{name: r.Name, kind: r.Kind, Origin: r.Origin}
	if r.Kind == "allowed tools" {
		p.add("Allows", cardview.CommandLine(r.Command, r.Args), styleExact)
	} else {
		p.add("Runs", cardview.CommandLine(r.Command, r.Args), styleCommand)
	}
	p.addPairs("With", " = ", r.Options)
	return p
}

func settingPart(s card.Setting) part {
	p := part{name: s.Key}
	p.add("For", cardview.SettingText(s), styleProse)
	p.add("Takes", cardview.SettingTraits(s), styleExact)
	return p
}

func channelPart(c card.Channel) part {
	p := part{name: cmp.Or(c.DisplayName, c.Server)}
	p.add("Server", c.Server, styleExact)
	for _, s := range c.Settings {
		p.add("Setting", s.Key+" ("+cardview.SettingTraits(s)+") "+cardview.SettingText(s), styleExact)
	}
	return p
}

func dependencyPart(d card.Dependency) part {
	p := part{name: d.Name}
	p.add("From", d.Marketplace, styleExact)
	p.add("Version", cmp.Or(d.Version, "any"), styleExact)
	return p
}

func notRunPart(n card.Part) part {
	return part{name: n.Name, kind: n.Kind, Origin: card.Origin{File: n.File}}
}

func partsOf[T any](items []T, convert func(T) part) []part {
	parts := make([]part, len(items))
	for i, item := range items {
		parts[i] = convert(item)
	}
	return parts
}

// scriptsIn finds the bundled scripts that a command names, by the ends of its words.
func scriptsIn(command string, scripts map[string]bool) (named []string) {
	seen := map[string]bool{}
	for word := range strings.FieldsFuncSeq(command, func(r rune) bool { return strings.ContainsRune(" \t\n'\";|&<>()=", r) }) {
		for more := len(word) < 2048; more; _, word, more = strings.Cut(word, "/") {
			if scripts[word] && !seen[word] {
				seen[word], named = true, append(named, word)
				break
			}
		}
	}
	return named
}

// verdict is the card's first line.
func verdict(c *card.Card, hasPowers bool) (tone, title, detail string) {
	var runs []string
	for _, kind := range []struct {
		n    int
		noun string
	}{{len(c.Hooks), "hook"}, {len(c.MCPServers), "MCP server"}, {len(c.Runners), "other part"}} {
		if kind.n > 0 {
			runs = append(runs, count(kind.n, kind.noun))
		}
	}
	switch {
	case len(c.Unreadable) > 0:
		return "bad", "Could not be read in full", "A part that cannot be read may hold anything."
	case len(runs) > 0:
		return "warn", "Can run " + strings.Join(runs, ", "), "Each is shown below exactly as its author wrote it."
	case hasPowers:
		return "plain", "Declares nothing that runs by itself", "It holds more than prose and images, which an agent could be told to use."
	}
	return "good", "Runs no code", "It holds only prose and images. Prose can still steer an agent."
}

// markedLine is a line that a change keeps, or takes away or adds.
type markedLine struct {
	line
	mark string
	// other is the value that it replaces or is replaced by, if there is one.
	other string
}

// changedLines draws a part as the card does, with the lines that it loses and gains.
func changedLines(change card.Change) (marked []markedLine) {
	before, after := linesOf(change.Kind, change.Before), linesOf(change.Kind, change.After)
	had, has := map[line]int{}, map[line]int{}
	for _, l := range before {
		had[l]++
	}
	for _, l := range after {
		has[l]++
	}
	gone := map[string][]markedLine{}
	for _, l := range before {
		if has[l]--; has[l] < 0 {
			gone[l.label] = append(gone[l.label], markedLine{line: l, mark: "del"})
		}
	}
	for _, l := range after {
		marked = append(marked, gone[l.label]...)
		delete(gone, l.label)
		if had[l]--; had[l] < 0 {
			marked = append(marked, markedLine{line: l, mark: "ins"})
		} else {
			marked = append(marked, markedLine{line: l})
		}
	}
	for _, l := range before {
		marked = append(marked, gone[l.label]...)
		delete(gone, l.label)
	}
	if !slices.ContainsFunc(marked, func(l markedLine) bool { return l.mark != "" }) { // they differ in a way that lines do not show
		return []markedLine{{line{"Was", change.Before, styleExact}, "del", change.After}, {line{"Is", change.After, styleExact}, "ins", change.Before}}
	}
	for i := 1; i < len(marked); i++ {
		if was, is := &marked[i-1], &marked[i]; was.mark == "del" && is.mark == "ins" && was.label == is.label {
			was.other, is.other = is.value, was.value
		}
	}
	return marked
}

// linesOf reads one side of a change, which is a part as JSON or else a finding's message.
func linesOf(kind, detail string) []line {
	var p part
	var ok bool
	switch kind {
	case "warning", "unreadable part":
		p.add("Says", detail, styleCaution)
		return p.lines
	case "hook":
		p, ok = decoded(detail, hookPart)
	case "MCP server":
		p, ok = decoded(detail, serverPart)
	case "channel":
		p, ok = decoded(detail, channelPart)
	case "setting":
		p, ok = decoded(detail, settingPart)
	case "dependency":
		p, ok = decoded(detail, dependencyPart)
	default:
		p, ok = decoded(detail, runnerPart)
	}
	if !ok {
		p.add("Is", detail, styleExact)
	}
	if p.kind != kind {
		p.add("Type", p.kind, styleExact)
	}
	p.add("In", p.File, styleExact)
	p.add("Only for", p.OnlyIn, styleExact)
	return p.lines
}

// decoded fails unless detail is a T and no more, so that no field can go unseen.
func decoded[T any](detail string, convert func(T) part) (part, bool) {
	var item T
	decoder := json.NewDecoder(strings.NewReader(detail))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&item) != nil {
		return part{}, false
	}
	return convert(item), true
}
