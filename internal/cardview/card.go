// Package cardview draws review cards. It never shortens a command, and leaves out no part.
package cardview

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/display"
)

// descriptionLines is how much of a description a terminal shows. A pipe gets all of it.
const descriptionLines = 2

type view struct {
	*display.Printer
	plugin string
}

func lead(spans ...display.Span) []display.Span { return spans }

func indented(n int, style display.Style, label string) []display.Span {
	return lead(display.Plain.Of(strings.Repeat(" ", n)), style.Of(label))
}

// Card draws a plugin's parts, in Kepler's order and then the rest.
func Card(out *display.Printer, plugin string, c *card.Card) {
	v := view{out, plugin}
	ids := client.HookIDs(c.Hooks)
	section(v, "Hooks", c.Hooks, func(i int, hook card.Hook) { v.hook(ids[i], hook) })
	section(v, "MCP servers", c.MCPServers, each(v.server))
	section(v, "Skills", c.Skills, each(v.component(plugin+":")))
	section(v, "Commands", c.Commands, each(v.component("/"+plugin+":")))
	section(v, "Agents", c.Agents, each(v.component(plugin+":")))
	section(v, "Channels", c.Channels, each(v.channel))
	section(v, "Settings", c.Settings, each(func(s card.Setting) { v.setting(2, s) }))
	section(v, "Parts Kepler does not run yet", c.NotRun, each(v.part))
	section(v, "Other things that can run", c.Runners, each(v.runner))
	section(v, "Scripts that these commands name", c.Scripts, each(v.script))
	section(v, "Hosts that its code names", c.Hosts, each(func(host string) { v.Exact(indented(2, display.Plain, ""), display.Plain.Of(host)) }))
	section(v, "Needs other plugins", c.Dependencies, each(v.dependency))
	section(v, "Unreadable parts, which may hold anything", c.Unreadable, each(v.finding(display.Red)))
	section(v, "Warnings", c.Warnings, each(v.finding(display.Yellow)))
	v.Line()
	v.tally(c)
}

func each[T any](draw func(T)) func(int, T) { return func(_ int, item T) { draw(item) } }

func section[T any](v view, title string, items []T, draw func(int, T)) {
	if len(items) == 0 {
		return
	}
	v.Line()
	v.Line(display.Title.Of(title), display.Dim.Fmt(" (%d)", len(items)))
	for i, item := range items {
		draw(i, item)
	}
}

// tally repeats what matters most beside the question, since a long card's top scrolls away.
func (v view) tally(c *card.Card) {
	runs := counts(count{len(c.Hooks), "hook"}, count{len(c.MCPServers), "MCP server"}, count{len(c.Runners), "other part"})
	doubts := counts(count{len(c.Unreadable), "unreadable part"}, count{len(c.Warnings), "warning"})
	summary := "Declares nothing that runs by itself."
	if runs != "" {
		summary = "Can run: " + runs + "."
	}
	if doubts != "" {
		doubts = " Has " + doubts + "."
	}
	v.Line(display.Bold.Of(summary), display.Yellow.Of(doubts))
}

type count struct {
	n    int
	noun string
}

func counts(all ...count) string {
	var phrases []string
	for _, c := range all {
		if c.n > 0 {
			phrases = append(phrases, display.Count(c.n, c.noun))
		}
	}
	return strings.Join(phrases, ", ")
}

func (v view) heading(name, detail string, origin card.Origin) {
	where := origin.File
	if origin.OnlyIn != "" {
		where += ", only in " + origin.OnlyIn
	}
	if detail != "" {
		where = detail + v.Symbol(" · ", ", ") + where
	}
	if len(name) > 40 { // it may be long enough to reach the terminal's edge
		v.Exact(indented(2, display.Plain, ""), display.Bold.Of(name))
		name = ""
	}
	v.Prose(indented(2, display.Bold, name+"  "), display.Dim.Of(where), 0)
}

func (v view) field(label, value string) {
	if value != "" {
		v.Exact(indented(4, display.Dim, label+" "), display.Plain.Of(value))
	}
}

func (v view) pairs(label, separator string, pairs []card.Pair) {
	for _, pair := range pairs {
		v.field(label, pair.Name+separator+pair.Value)
	}
}

func (v view) command(command string, args []string) {
	if command == "" && len(args) == 0 {
		return
	}
	v.Exact(indented(4, display.Dim, "$ "), display.Cyan.Of(CommandLine(command, args)))
}

// CommandLine writes a command as written and then its arguments, quoted where their edges would not show.
func CommandLine(command string, args []string) string {
	words := []string{command}
	for _, arg := range args {
		if arg == "" || strings.ContainsAny(arg, " \t\n'\"") {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}

func (v view) hook(id string, hook card.Hook) {
	v.heading(id, hook.Type, hook.Origin)
	v.field("on", hook.Matcher)
	v.field("if", hook.If)
	v.command(hook.Command, hook.Args)
	v.field("url", hook.URL)
	v.field("prompt", hook.Prompt)
	v.pairs("with", " = ", hook.Options)
	if hook.Blocked != "" {
		v.Prose(indented(4, display.Red, "Blocked, and will not run: "), display.Plain.Of(hook.Blocked), 0)
	}
}

func (v view) server(server card.MCPServer) {
	v.heading(server.Name, server.Type, server.Origin)
	v.command(server.Command, server.Args)
	v.field("url", server.URL)
	v.pairs("env", "=", server.Env)
	v.pairs("header", ": ", server.Headers)
	v.pairs("with", " = ", server.Options)
	if signIn := server.SignIn; signIn != nil {
		v.Line(indented(4, display.Yellow, "Needs a sign-in")...)
		v.field("client", signIn.ClientID)
		v.field("scopes", signIn.Scopes)
		if signIn.CallbackPort != 0 {
			v.field("callback port", fmt.Sprint(signIn.CallbackPort))
		}
	}
	if server.ConfigError != "" {
		v.Prose(indented(4, display.Red, "Config error: "), display.Plain.Of(server.ConfigError), 0)
	}
}

func (v view) component(prefix string) func(card.Component) {
	return func(c card.Component) {
		v.heading(prefix+c.Name, "", c.Origin)
		v.description(4, c.Description)
	}
}

func (v view) description(indent int, text string) {
	if text != "" {
		v.Prose(indented(indent, display.Plain, ""), display.Plain.Of(text), descriptionLines)
	}
}

func (v view) channel(channel card.Channel) {
	v.Prose(indented(2, display.Bold, cmp.Or(channel.DisplayName, channel.Server)+"  "), display.Dim.Of("through the server "+channel.Server), 0)
	for _, s := range channel.Settings {
		v.setting(4, s)
	}
}

func (v view) setting(indent int, s card.Setting) {
	v.Prose(indented(indent, display.Bold, s.Key+"  "), display.Dim.Of(SettingTraits(s)), 0)
	v.description(indent+2, SettingText(s))
}

// SettingText joins a setting's title and description.
func SettingText(s card.Setting) string {
	if s.Title == "" || s.Description == "" {
		return s.Title + s.Description
	}
	return s.Title + ": " + s.Description
}

// SettingTraits says what values a setting takes.
func SettingTraits(s card.Setting) string {
	traits := []string{s.Type}
	add := func(when bool, trait string) {
		if when {
			traits = append(traits, trait)
		}
	}
	add(s.Multiple, "several values")
	add(s.Required, "required")
	add(s.Sensitive, "sensitive")
	add(len(s.Options) > 0, "one of "+strings.Join(s.Options, " | "))
	if s.Min != nil {
		add(true, fmt.Sprintf("at least %g", *s.Min))
	}
	if s.Max != nil {
		add(true, fmt.Sprintf("at most %g", *s.Max))
	}
	add(len(s.Default) > 0, "default "+strings.Join(s.Default, ","))
	return strings.Join(traits, ", ")
}

func (v view) part(part card.Part) { v.heading(part.Name, part.Kind, card.Origin{File: part.File}) }

func (v view) runner(runner card.Runner) {
	v.heading(runner.Name, runner.Kind, runner.Origin)
	v.command(runner.Command, runner.Args)
	v.pairs("with", " = ", runner.Options)
}

func (v view) script(script card.Script) {
	detail := humanize.IBytes(uint64(script.Size))
	if script.Executable {
		detail += ", executable"
	}
	v.heading(script.Path, "", card.Origin{File: detail})
	for _, line := range script.Fetches {
		v.field("fetches", line)
	}
}

func (v view) dependency(need card.Dependency) {
	name := need.Name
	if need.Marketplace != "" {
		name += "@" + need.Marketplace
	}
	v.heading(name, "", card.Origin{File: cmp.Or(need.Version, "any version")})
}

// Place writes where a finding is, as FILE:LINE.
func Place(finding card.Finding) string {
	if finding.Line > 0 {
		return fmt.Sprintf("%s:%d", finding.File, finding.Line)
	}
	return finding.File
}

func (v view) finding(style display.Style) func(card.Finding) {
	return func(finding card.Finding) {
		v.Prose(indented(2, style, "! "), display.Plain.Of(finding.Message), 0)
		v.Prose(indented(4, display.Plain, ""), display.Dim.Of(strings.TrimSpace(Place(finding)+" ["+finding.Code+"] "+finding.Fix)), 0)
	}
}
