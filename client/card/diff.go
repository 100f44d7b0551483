package card

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// File is one of a release's files.
type File struct {
	Path       string `json:"path"`
	Size       int64  `json:"size"`
	Executable bool   `json:"executable,omitempty"`
	SHA256     string `json:"sha256"`
}

// Action says what happened to a part or a file.
type Action string

// The actions.
const (
	Added   Action = "added"
	Removed Action = "removed"
	Changed Action = "changed"
)

// Change is one difference between two releases. Its strings are the author's, and must be escaped.
type Change struct {
	Action Action `json:"action"`
	// Kind is a short phrase for people, such as "hook", "script" or "skill".
	Kind string `json:"kind"`
	Name string `json:"name"`
	// File is the file, or the one that declares the part, for a power that has one.
	File string `json:"file,omitempty"`
	// Before and After hold all that the card says of a part, on one line. They are empty for files and prompts.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// Difference is what an update changes, in the order to show it.
type Difference struct {
	// Powers are changes to what can run: parts of the card, and any file that is not prose, an image or a manifest's display fields.
	Powers []Change `json:"powers"`
	// Prompts are changed skills, commands and agents, which run nothing but steer the agent.
	Prompts []Change `json:"prompts"`
	// Other are the remaining files.
	Other []Change `json:"other"`
}

// Diff compares two releases, each given by its card and its files.
func Diff(before *Card, beforeFiles []File, after *Card, afterFiles []File) Difference {
	d := Difference{Powers: diffParts(before.powers(), after.powers()), Prompts: []Change{}, Other: []Change{}}
	scripts, prompts := map[string]bool{}, map[string]bool{}
	for _, c := range []*Card{before, after} {
		for _, script := range c.Scripts {
			scripts[script.Path] = true
		}
		for _, prompt := range slices.Concat(c.Skills, c.Commands, c.Agents) {
			prompts[prompt.File] = true
		}
	}
	was, is, listed := before.code(beforeFiles), after.code(afterFiles), map[string]bool{}
	for _, change := range diffParts(fileParts(beforeFiles), fileParts(afterFiles)) {
		change.Before, change.After, listed[change.Name] = "", "", true
		if was[change.Name] != is[change.Name] {
			if change.File = change.Name; scripts[change.Name] {
				change.Kind = "script"
			}
			d.Powers = append(d.Powers, change)
		} else if !prompts[change.Name] {
			d.Other = append(d.Other, change)
		}
	}
	// A file that is as it was can still become code, or cease to be, by what names it.
	for _, file := range afterFiles {
		if !listed[file.Path] && was[file.Path] != is[file.Path] {
			d.Powers = append(d.Powers, Change{Action: Changed, Kind: "use of", Name: file.Path, File: file.Path})
		}
	}
	for _, change := range diffParts(before.prompts(beforeFiles), after.prompts(afterFiles)) {
		change.Before, change.After = "", ""
		d.Prompts = append(d.Prompts, change)
	}
	return d
}

// part is something on a card, reduced to what it is compared by.
type part struct{ kind, name, detail, file string }

func (c *Card) powers() []part {
	var parts []part
	add := func(kind, name, detail, file string) { parts = append(parts, part{kind, name, detail, file}) }
	for _, hook := range c.Hooks {
		add("hook", hook.Event, oneLine(hook), hook.File)
	}
	for _, server := range c.MCPServers {
		add("MCP server", server.Name, oneLine(server), server.File)
	}
	for _, runner := range c.Runners {
		add(runner.Kind, runner.Name, oneLine(runner), runner.File)
	}
	for _, channel := range c.Channels {
		add("channel", channel.Server, oneLine(channel), "")
	}
	for _, setting := range c.Settings {
		add("setting", setting.Key, oneLine(setting), "")
	}
	for _, dependency := range c.Dependencies {
		add("dependency", dependency.Name, oneLine(dependency), "")
	}
	for _, finding := range c.Unreadable {
		add("unreadable part", finding.File, finding.Message, finding.File)
	}
	for _, finding := range c.Warnings {
		add("warning", cmp.Or(finding.File, finding.Code), finding.Message, finding.File)
	}
	return parts
}

// oneLine is JSON, so that a field added to a part is compared without further ado.
func oneLine[T Hook | MCPServer | Runner | Channel | Setting | Dependency](item T) string {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(item) // only strings and finite numbers
	return strings.TrimSuffix(line.String(), "\n")
}

func fileParts(files []File) []part {
	parts := make([]part, len(files))
	for i, file := range files {
		parts[i] = part{"file", file.Path, file.content(), ""}
	}
	return parts
}

func (c *Card) prompts(files []File) []part {
	hashes := make(map[string]string, len(files))
	for _, file := range files {
		hashes[file.Path] = file.SHA256
	}
	var parts []part
	add := func(kind Kind, components []Component) {
		for _, component := range components {
			parts = append(parts, part{string(kind), component.Name, hashes[component.File] + component.OnlyIn + " " + component.File, ""})
		}
	}
	add(KindSkill, c.Skills)
	add(KindCommand, c.Commands)
	add(KindAgent, c.Agents)
	return parts
}

// diffParts sets equal parts aside, and pairs what is left by kind and name. Removals come last.
func diffParts(before, after []part) []Change {
	gone, come := without(before, after), without(after, before)
	waiting := map[part][]int{}
	for i, old := range gone {
		key := part{kind: old.kind, name: old.name}
		waiting[key] = append(waiting[key], i)
	}
	changes, paired := []Change{}, make([]bool, len(gone))
	for _, p := range come {
		change, key := Change{Action: Added, Kind: p.kind, Name: p.name, File: p.file, After: p.detail}, part{kind: p.kind, name: p.name}
		if queue := waiting[key]; len(queue) > 0 {
			change.Action, change.Before = Changed, gone[queue[0]].detail
			paired[queue[0]], waiting[key] = true, queue[1:]
		}
		changes = append(changes, change)
	}
	for i, old := range gone {
		if !paired[i] {
			changes = append(changes, Change{Action: Removed, Kind: old.kind, Name: old.name, File: old.file, Before: old.detail})
		}
	}
	return changes
}

// without counts repeats: a hook that now runs twice is a change.
func without(parts, others []part) []part {
	count := make(map[part]int, len(others))
	for _, other := range others {
		count[other]++
	}
	return slices.DeleteFunc(slices.Clone(parts), func(p part) bool {
		count[p]--
		return count[p] >= 0
	})
}
