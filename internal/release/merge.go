package release

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/jsondoc"
	"orrery.internal/orrery/internal/jsonfile"
	"orrery.internal/orrery/internal/manifest"
	"orrery.internal/orrery/internal/marketplace"
)

var (
	// addedKeys are the components that an entry may add to a plugin's own manifest.
	addedKeys = []string{"skills", "commands", "agents", "outputStyles", "themes", "hooks"}
	// definingKeys count only where the plugin has no manifest, so that the entry is its manifest.
	definingKeys = []string{
		"mcpServers", "lspServers", "userConfig", "settings", "channels", "dependencies", "monitors", "workflows", "rules", "experimental",
	}
	// replacedFolders stop being read once their key is declared, so a merge has to name them.
	replacedFolders = map[string]string{"commands": "commands", "agents": "agents", "outputStyles": "output-styles", "themes": "themes"}
)

// object is a JSON object whose values are copied through unread. It is written with sorted keys.
type object map[string]json.RawMessage

func objectOf(v jsondoc.Value) object {
	o := object{}
	for key, value := range v.Members() {
		o[key] = value.JSON()
	}
	return o
}

// Tree returns the release's files. They are the source's, unless the entry declares components:
// then the merged manifest is added, and skills that belong to other entries are left out.
func (d *Draft) Tree() (*bundle.Tree, error) { return d.tree() }

func (d *Draft) mergedTree() (*bundle.Tree, error) {
	entry, err := d.entryJSON()
	if err != nil {
		return nil, err
	}
	added, defining := declared(entry, addedKeys), declared(entry, definingKeys)
	if len(added)+len(defining) == 0 {
		return d.source, nil
	}
	merged := object{"name": jsondoc.String(d.entry.Name).JSON()}
	switch own, err := manifest.First(d.source, ".", d.limits); {
	case errors.Is(err, manifest.ErrNone):
		for _, key := range slices.Concat(added, defining) {
			merged[key] = entry.Get(key).JSON()
		}
	case err != nil:
		return nil, err
	case len(added) == 0 || own.Agent == manifest.Magia || own.Agent == manifest.Maestro:
		return d.source, nil
	default:
		merged = objectOf(own.JSON)
		for _, key := range added {
			merged[key] = d.join(key, own.JSON.Get(key), entry.Get(key))
		}
	}
	isOthers := d.othersSkills(entry.Get("skills"))
	files := slices.DeleteFunc(slices.Clone(d.source.Files()), func(file bundle.File) bool {
		return file.Path == manifest.KeplerFile || isOthers(file.Path)
	})
	return bundle.NewTree(append(files, bundle.MemoryFile(manifest.KeplerFile, encode(merged))), d.limits)
}

func declared(entry jsondoc.Value, keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		return slices.Contains([]string{"", "[]", "{}"}, entry.Get(key).Text())
	})
}

// join appends the entry's components to the manifest's. Inline hooks are replaced event by event.
func (d *Draft) join(key string, own, added jsondoc.Value) json.RawMessage {
	var items []json.RawMessage
	if folder, replaced := replacedFolders[key]; replaced && !own.Exists() && d.has(folder) {
		own = jsondoc.String("./" + folder)
	}
	newEvents := objectOf(manifest.Events(added))
	for item := range own.Items() {
		if key != "hooks" || !item.IsObject() || item.Get("event").Exists() {
			items = append(items, item.JSON())
			continue
		}
		events := objectOf(manifest.Events(item))
		maps.DeleteFunc(events, func(event string, _ json.RawMessage) bool { return newEvents[event] != nil })
		if len(events) > 0 {
			items = append(items, encode(events))
		}
	}
	if len(items) == 0 {
		return added.JSON()
	}
	for item := range added.Items() {
		items = append(items, item.JSON())
	}
	return encode(items)
}

func encode[T object | []json.RawMessage](value T) []byte {
	content, _ := jsonfile.Encode(value) // its raw parts were parsed as JSON
	return content
}

func (d *Draft) has(name string) bool {
	_, err := fs.Stat(d.source, name)
	return err == nil
}

func (d *Draft) sharesRoot() bool {
	return d.entry.Source.Kind == marketplace.Local && d.entry.Source.Path == "."
}

// othersSkills matches the files of skills that an entry at the marketplace's root does not list.
// Folders in skills/ that are no skill stay, since the listed skills may use them.
func (d *Draft) othersSkills(skills jsondoc.Value) func(file string) bool {
	listed, others := map[string]bool{}, map[string]bool{}
	for item := range skills.Items() {
		if dir, ok := manifest.Path(item.Str()); ok && d.has(dir) {
			listed[strings.TrimSuffix(dir, "/SKILL.md")] = true
		}
	}
	if d.sharesRoot() && len(listed) > 0 {
		for _, file := range d.source.Files() {
			if strings.HasPrefix(file.Path, "skills/") && path.Base(file.Path) == "SKILL.md" && file.Path != "skills/SKILL.md" {
				others[path.Dir(file.Path)] = true
			}
		}
	}
	return func(file string) bool { return inside(others, file) && !inside(listed, file) }
}

func inside(folders map[string]bool, file string) bool {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if folders[dir] {
			return true
		}
	}
	return false
}
