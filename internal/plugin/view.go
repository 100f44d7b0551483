package plugin

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/jsondoc"
	"orrery.internal/orrery/internal/manifest"
)

// view reads a plugin as one agent does.
type view struct {
	*reader
	// onlyIn is the agent, or empty for Kepler.
	onlyIn string
	// leftovers skips whatever any agent has read.
	leftovers bool
}

func (v view) origin(file string) card.Origin { return card.Origin{File: file, OnlyIn: v.onlyIn} }

// first is true unless Kepler or this agent has already taken name as this kind of part.
func (v view) first(kind, name string) bool {
	key := visit{kind, name}
	earlier := v.visitors[key]
	if v.err != nil || slices.Contains(earlier, "") || slices.Contains(earlier, v.onlyIn) || v.leftovers && len(earlier) > 0 {
		return false
	}
	v.visitors[key] = append(earlier, v.onlyIn)
	return true
}

// A section is a kind of part that is written in JSON: in default files, in declared files, or inline.
type section struct {
	key string
	// defaults maps an agent to the files it reads unasked. Kepler's, under "", are read in every plugin.
	defaults map[string][]string
	read     func(v view, file string, doc jsondoc.Value)
}

var sections = []section{
	{"hooks", map[string][]string{"": {"hooks/hooks.json"}, manifest.Codex: {"hooks.json"}, manifest.Copilot: {"hooks.json", copilotFolder + "hooks/hooks.json"}}, view.readHooks},
	{"mcpServers", map[string][]string{"": {".mcp.json"}, manifest.Cursor: {"mcp.json"}, manifest.Copilot: {"mcp.json", ".github/mcp.json"}}, view.readServers},
	{"lspServers", map[string][]string{"": {".lsp.json"}, manifest.Copilot: {"lsp.json", ".github/lsp.json", "lsp-config/servers.json", copilotFolder + "lsp.json"}}, view.readLanguageServers},
	{"monitors", map[string][]string{"": {"monitors/monitors.json"}}, view.readMonitors},
	{"apps", map[string][]string{manifest.Codex: {".app.json"}}, view.readApps},
}

// read adds what the default places hold and what m declares.
func (v view) read(m *manifest.Manifest) {
	for _, s := range sections {
		v.readDefaults(s, "")
		v.readDefaults(s, m.Agent)
		for _, value := range declarations(m, s.key) {
			v.readDeclared(s, m.File, value)
		}
	}
	v.readSkills(m)
	v.readPrompts(m, commands)
	v.readPrompts(m, agents)
	v.readSettings(m)
	v.readExtras(m)
	view{reader: v.reader, onlyIn: manifest.Copilot}.readDeclaredExtensions(m)
}

// readLeftovers covers what an agent would load although no manifest of its own is there.
func (r *reader) readLeftovers() {
	for _, agent := range []string{manifest.Cursor, manifest.Copilot, manifest.Codex} {
		for _, s := range sections {
			view{reader: r, onlyIn: agent, leftovers: true}.readDefaults(s, agent)
		}
	}
	view{reader: r, onlyIn: manifest.Copilot, leftovers: true}.readCopilotFolders()
	view{reader: r, onlyIn: manifest.Codex}.readSkillServers()
	v := view{reader: r, leftovers: true}
	v.readUndeclared(commands)
	v.readUndeclared(agents)
	v.readPrograms()
}

// declarations finds a component key wherever a manifest may hold it.
func declarations(m *manifest.Manifest, key string) []jsondoc.Value {
	values := slices.Collect(m.JSON.Each(key))
	for experimental := range m.JSON.Each("experimental") {
		values = slices.AppendSeq(values, experimental.Each(key))
	}
	for extensions := range m.JSON.Each("extensions") {
		for _, extension := range extensions.Members() {
			values = slices.AppendSeq(values, extension.Each(key))
		}
	}
	return values
}

func (v view) readDefaults(s section, agent string) {
	for _, name := range s.defaults[agent] {
		for _, f := range v.find(name) {
			v.readFile(s, f)
		}
	}
}

func (v view) readFile(s section, f file) {
	if !v.first(s.key, f.path) {
		return
	}
	if doc, ok := v.json(f); ok {
		s.read(v, f.path, doc)
	}
}

func (v view) readDeclared(s section, from string, value jsondoc.Value) {
	for item := range value.Items() {
		switch {
		case !item.IsString():
			s.read(v, from, item)
		case s.key == "mcpServers" && isBundle(item.Str()):
			v.addBundle(placeOf(from, item), item.Str())
		default:
			files, dir := v.resolve(from, item)
			for _, f := range files {
				if dir == "" || f.hasExt(".json") {
					v.readFile(s, f)
				}
			}
		}
	}
}

// resolve finds what a declared path names: a file, a glob's matches, or all that is in the folder dir.
func (v view) resolve(from string, written jsondoc.Value) (files index, dir string) {
	if !written.IsString() {
		v.wrongType(from, written, "a component's path", "a string")
		return nil, ""
	}
	relative := written.Str()
	if rest, ok := fromRoot(relative); ok {
		relative = rest
	}
	name, ok := manifest.Path(relative)
	if !ok {
		v.unreadable(placeOf(from, written), "outside-path", fmt.Sprintf("%q is not a path inside the plugin", written.Str()),
			`Start it with "./", and use no ".." or backslash.`)
		return nil, ""
	}
	// Looking costs as much as listing, or one folder could be named without end.
	if !v.spend(len(v.files.named(name)) + len(v.files.below(name))) {
		return nil, ""
	}
	files = v.find(name)
	if below := v.files.below(name); len(below) > 0 {
		// Files of the folder's name can be beside it under another spelling.
		if len(files) > 0 {
			return slices.Concat(files, below), ""
		}
		return below, name
	}
	if len(files) == 0 {
		files, dir = v.glob(name)
	}
	if len(files) == 0 {
		v.warn(placeOf(from, written), "missing-path", fmt.Sprintf("%q is declared but does not exist", written.Str()), "Correct the path or remove it.")
	}
	return files, dir
}

// glob reads Cursor's patterns. One with ** or braces stands for the whole folder that it starts in.
func (v view) glob(pattern string) (files index, dir string) {
	wild := strings.IndexAny(pattern, "*?[{")
	if wild < 0 {
		return nil, ""
	}
	dir = path.Dir(pattern[:wild+1])
	below := v.files.below(dir)
	if !v.spend(len(below) * len(pattern)) {
		return nil, ""
	}
	if strings.Contains(pattern, "**") || strings.Contains(pattern, "{") {
		return below, dir
	}
	pattern = fold(pattern)
	return slices.DeleteFunc(slices.Clone(below), func(f file) bool {
		itself, _ := path.Match(pattern, f.folded) // a bad pattern matches nothing
		folder, _ := path.Match(pattern, path.Dir(f.folded))
		return !itself && !folder
	}), dir
}
