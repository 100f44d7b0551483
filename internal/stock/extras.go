package stock

import (
	"encoding/json"
	"io/fs"
	"maps"
	"reflect"
	"slices"

	"orrery.internal/orrery/internal/jsondoc"
	"orrery.internal/orrery/internal/jsonfile"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/manifest"
	"orrery.internal/orrery/internal/textfile"
	"orrery.internal/orrery/internal/wire"
)

// Extras is what the views need to know of a release without opening it.
type Extras struct {
	// Components is nil for most releases, all of which are in memory.
	Components *wire.Components `json:"components,omitempty"`
	// Upstream is the name that the release's own dependencies know its marketplace by.
	Upstream string `json:"upstream,omitempty"`
	// Python is set for a Maestro plugin.
	Python *Python `json:"python,omitempty"`
}

// Python is a Maestro plugin as a Python project.
type Python struct {
	Project  string `json:"project"`
	Requires string `json:"requires,omitempty"`
}

// ExtrasOf reads a release's manifests. One that cannot be read is already on the card as such, and adds nothing here.
func ExtrasOf(files fs.FS, upstream string, limits *limit.Set) Extras {
	read := func(file string) (*manifest.Manifest, string) {
		text, err := textfile.Read(files, file, limits.ManifestSize)
		if err != nil {
			return nil, ""
		}
		return parse(file, text), text
	}
	extras := Extras{Upstream: upstream}
	if m, _ := read("pyproject.toml"); m != nil {
		extras.Python = &Python{Project: m.Name, Requires: m.Python.Project.Get("requires-python").Str()}
	}
	kepler, text := read(manifest.KeplerFile)
	if kepler == nil {
		return extras
	}
	claude, _ := read(".claude-plugin/plugin.json")
	if claude == nil {
		claude, _ = read("plugin.json")
	}
	var components wire.Components
	if claude == nil {
		components = allComponents(kepler.JSON, upstream)
	} else if isMerged(text) {
		components = addedComponents(kepler.JSON, claude.JSON)
	}
	if !reflect.ValueOf(components).IsZero() {
		extras.Components = &components
	}
	return extras
}

// parse returns nil for a file that is no manifest, or a broken one.
func parse(file, text string) *manifest.Manifest {
	if i := slices.IndexFunc(manifest.Places, func(p manifest.Place) bool { return p.File == file }); i >= 0 {
		m, _, _ := manifest.Parse(manifest.Places[i], text)
		return m
	}
	return nil
}

// isMerged tells the manifest that the registry wrote, with its sorted keys, from one that an author meant for Kepler alone.
func isMerged(text string) bool {
	var members map[string]json.RawMessage
	return json.Unmarshal([]byte(text), &members) == nil && string(encode(members)) == text
}

func encode[T any](value T) []byte {
	content, _ := jsonfile.Encode(value) // its raw parts were parsed as JSON
	return content
}

// appendable are the components that an entry may add to a manifest's.
func appendable(c *wire.Components) map[string]*json.RawMessage {
	return map[string]*json.RawMessage{
		"skills": &c.Skills, "commands": &c.Commands, "agents": &c.Agents, "outputStyles": &c.OutputStyles, "themes": &c.Themes, "hooks": &c.Hooks,
	}
}

// allComponents makes the entry the plugin's manifest.
func allComponents(kepler jsondoc.Value, upstream string) (c wire.Components) {
	fields := map[string]*json.RawMessage{
		"mcpServers": &c.MCPServers, "lspServers": &c.LSPServers, "userConfig": &c.UserConfig, "channels": &c.Channels,
		"dependencies": &c.Dependencies, "monitors": &c.Monitors, "workflows": &c.Workflows, "experimental": &c.Experimental,
	}
	maps.Copy(fields, appendable(&c))
	for key, field := range fields {
		if value := kepler.Get(key); value.Exists() {
			*field, c.Strict = value.JSON(), new(false)
		}
	}
	if settings := kepler.Get("settings"); c.UserConfig == nil && settings.IsObject() {
		c.UserConfig, c.Strict = settings.JSON(), new(false)
	}
	if local, changed := localDependencies(kepler.Get("dependencies"), upstream); changed {
		c.Dependencies = local
	}
	return c
}

// addedComponents gives back what the source's entry added to the plugin's own manifest.
func addedComponents(merged, own jsondoc.Value) (c wire.Components) {
	for key, field := range appendable(&c) {
		had := map[string]bool{}
		for item := range own.Get(key).Items() {
			had[string(item.JSON())] = true
		}
		var added []json.RawMessage
		for item := range merged.Get(key).Items() {
			if !had[string(item.JSON())] {
				added = append(added, item.JSON())
			}
		}
		switch last := len(added) - 1; {
		case last < 0:
		case added[last][0] == '{': // inline hooks or commands, which an entry cannot have in a list
			*field = added[last]
		default:
			*field = encode(added)
		}
	}
	return c
}
