package plugin

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/jsondoc"
	"orrery.internal/orrery/internal/manifest"
)

// readMagia reads the files that manifest.json lists. Magia has no default places.
func (v view) readMagia(m *manifest.Manifest) {
	for components := range m.JSON.Each("components") {
		if !components.IsObject() {
			v.wrongType(m.File, components, `"components"`, "an object that maps kinds to lists of files")
		}
		for kind, paths := range components.Members() {
			kind = fmt.Sprintf("%.80s", kind) // it is looked up for each file
			for item := range paths.Items() {
				files, _ := v.resolve(m.File, item)
				for _, f := range files {
					if v.first("magia "+kind, f.path) {
						v.readMagiaFile(kind, f)
					}
				}
			}
		}
	}
}

func (v view) readMagiaFile(kind string, f file) {
	name := withoutExt(path.Base(f.path))
	switch strings.ToLower(kind) {
	case "skills":
		v.addPrompt(skills, f, name)
	case "commands":
		v.addPrompt(commands, f, name)
	case "hooks":
		// The file's code decides when it acts; nothing declares an event.
		v.card.Hooks = append(v.card.Hooks, card.Hook{Event: "any", Type: "javascript", Command: f.path, Origin: v.origin(f.path)})
		v.listScript(f)
	case "mcpservers":
		if doc, ok := v.magiaObject(f); ok {
			keys := membersOf(doc)
			name = cmp.Or(keys.text("name"), name)
			v.addServer(placeOf(f.path, doc), name, keys)
		}
	case "agents":
		if f.hasExt(".md") {
			v.addPrompt(agents, f, name)
		} else if doc, ok := v.magiaObject(f); ok {
			name = cmp.Or(doc.Get("name").Text(), name)
			v.addComponent(agents, f.path, name, doc.Get("description").Text())
			v.addGrant("allowed tools", f.path, "agent "+name, doc.Get("tools"))
		}
	default:
		v.unreadable(place{file: f.path}, "unknown-component", "manifest.json lists this file as "+kind+", which is no kind of component",
			"Use mcpServers, skills, agents, hooks or commands.")
	}
}

func (v view) magiaObject(f file) (jsondoc.Value, bool) {
	doc, ok := v.json(f)
	if ok && !doc.IsObject() {
		v.wrongType(f.path, doc, "the file", "an object")
	}
	return doc, doc.IsObject()
}
