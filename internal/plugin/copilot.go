package plugin

import (
	"path"
	"slices"
	"strings"

	"orrery.internal/orrery/internal/manifest"
)

// copilotFolder is where Copilot looks for its own parts in a plugin of the Agent Plugins format.
const copilotFolder = "com.github.copilot/"

func (v view) readCopilotFolders() {
	for _, kind := range []promptKind{commands, agents} {
		v.addPrompts(kind, v.files.below(copilotFolder+kind.key), copilotFolder+kind.key)
	}
	for _, dir := range []string{"extensions", copilotFolder + "extensions"} {
		v.addExtensions(v.files.below(dir), dir)
	}
}

// readDeclaredExtensions reads "extensions" where it names folders. As an object without "paths", it is agents' own data.
func (v view) readDeclaredExtensions(m *manifest.Manifest) {
	for _, value := range declarations(m, "extensions") {
		if value.IsObject() {
			value = value.Get("paths")
		}
		for item := range value.Items() {
			v.addExtensions(v.resolve(m.File, item))
		}
	}
}

// addExtensions lists the Node programs that Copilot starts with each session. dir is an extension, or a folder of them.
func (v view) addExtensions(files index, dir string) {
	for _, f := range files {
		isEntry := slices.Contains([]string{"extension.mjs", "extension.cjs", "extension.js"}, path.Base(f.folded))
		if isEntry && (dir == "" || strings.Count(f.under(dir), "/") <= 1) && v.first("extension", f.path) {
			v.addProgram("extension", path.Base(path.Dir(f.path)), f)
		}
	}
}
