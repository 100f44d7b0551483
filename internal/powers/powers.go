// Package powers reduces a card to the plain lists that rules and searches by power go by.
package powers

import (
	"bytes"
	"iter"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"orrery.internal/orrery/client/card"
)

// Unreadable stands among the warnings for any part that could not be read.
const Unreadable = "unreadable"

// SkillServer is the Runner.Kind of an MCP server that Codex installs for a skill.
const SkillServer = "skill's MCP server"

// WarningCodes are all that a card's warnings can have, and Unreadable.
var WarningCodes = strings.Fields(`blocked-command case-collision channel-server crlf-script download-to-shell hidden-character hook-shape
	logo-too-big missing-path missing-script not-executable other-spelling reserved-path unchecked-script unparsed-command unpinned-package ` + Unreadable)

// Summary is sorted lists without repeats.
type Summary struct {
	// Commands each have their arguments, with single spaces between words.
	Commands []string
	// Hosts are those of every URL in what can run, in lower case.
	Hosts, Events, Warnings []string
	// Servers are the hosts of the remote MCP servers, or the whole URL where that names no fixed one.
	Servers []string
}

// Of summarises a card.
func Of(c *card.Card) Summary {
	s := Summary{Hosts: slices.Clone(c.Hosts)}
	for _, hook := range c.Hooks {
		s.Events = append(s.Events, hook.Event)
		s.add(hook.Command, hook.Args, hook.URL, hook.Options)
	}
	for _, server := range c.MCPServers {
		s.add(server.Command, server.Args, server.URL, slices.Concat(server.Env, server.Options))
		if server.URL != "" {
			s.Servers = append(s.Servers, hostOf(server.URL))
		}
		s.addServers(server.Options)
	}
	for _, runner := range c.Runners {
		s.add(runner.Command, runner.Args, "", runner.Options)
		if runner.Kind == card.RunnerMCP || runner.Kind == SkillServer {
			s.addServers(runner.Options)
		}
	}
	for _, script := range c.Scripts {
		for _, line := range script.Fetches {
			s.add(line, nil, "", nil)
		}
	}
	for _, warning := range c.Warnings {
		s.Warnings = append(s.Warnings, warning.Code)
	}
	if len(c.Unreadable) > 0 {
		s.Warnings = append(s.Warnings, Unreadable)
	}
	for _, list := range []*[]string{&s.Commands, &s.Hosts, &s.Events, &s.Warnings, &s.Servers} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return s
}

// addServers takes any key like "url", since another spelling may be the one that an agent goes by.
func (s *Summary) addServers(options []card.Pair) {
	for _, option := range options {
		if strings.HasSuffix(strings.ToLower(option.Name), "url") && option.Value != "" {
			s.Servers = append(s.Servers, hostOf(option.Value))
		}
	}
}

func (s *Summary) add(command string, args []string, address string, pairs []card.Pair) {
	line := strings.Join(strings.Fields(command+" "+strings.Join(args, " ")), " ")
	if line != "" {
		s.Commands = append(s.Commands, line)
	}
	s.Hosts = slices.AppendSeq(s.Hosts, HostsIn([]byte(line+" "+address)))
	for _, pair := range pairs {
		s.Hosts = slices.AppendSeq(s.Hosts, HostsIn([]byte(pair.Value)))
	}
}

// maxHost is not in the pattern, where it would take every command a millisecond to compile.
const maxHost = 253

var (
	plainHost = regexp.MustCompile(`^[a-z0-9_]([a-z0-9._-]*[a-z0-9])?$|^[0-9a-f:]{2,45}$`)
	// plainStart has nothing before the path that a variable could fill, or that parsers disagree on.
	plainStart = regexp.MustCompile(`^[A-Za-z]+://[A-Za-z0-9._:\[\]-]+([/?#]|$)`)
)

func hostOf(address string) string {
	if u, err := url.Parse(plainStart.FindString(address)); err == nil && u.Hostname() != "" {
		return Host(u.Hostname())
	}
	return address
}

// Host folds the spellings of one host.
func Host(written string) string { return strings.TrimSuffix(strings.ToLower(written), ".") }

// IsHost reports whether text, from Host, is a name or an address and nothing more.
func IsHost(text string) bool { return len(text) <= maxHost && plainHost.MatchString(text) }

// HostsIn yields the host of each URL in text.
func HostsIn(text []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			var found bool
			if _, text, found = bytes.Cut(text, []byte("://")); !found {
				return
			}
			authority := text[:min(len(text), 400)]
			if end := bytes.IndexAny(authority, "/?#\\\"'`<>(),;| \t\r\n"); end >= 0 {
				authority = authority[:end]
			}
			host, _, _ := bytes.Cut(authority[bytes.LastIndexByte(authority, '@')+1:], []byte(":"))
			if name := Host(string(bytes.TrimRight(host, "}]*"))); IsHost(name) && !yield(name) {
				return
			}
		}
	}
}
