package plugin

import (
	"cmp"
	"path"
	"strings"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/jsondoc"
	"orrery.internal/orrery/internal/manifest"
)

// promptKind is skills, commands or agents: the parts that are written in Markdown.
type promptKind struct {
	// key is the manifest's key and the default folder.
	key, noun string
	list      func(*card.Card) *[]card.Component
}

var (
	skills   = promptKind{"skills", "skill", func(c *card.Card) *[]card.Component { return &c.Skills }}
	commands = promptKind{"commands", "command", func(c *card.Card) *[]card.Component { return &c.Commands }}
	agents   = promptKind{"agents", "agent", func(c *card.Card) *[]card.Component { return &c.Agents }}
)

// readSkills looks one level into skills/ and into each declared folder. Deeper copies are plain files.
func (v view) readSkills(m *manifest.Manifest) {
	found := v.readSkillFolder(v.files.below(skills.key), skills.key)
	for _, value := range declarations(m, skills.key) {
		for item := range value.Items() {
			found = v.readSkillFolder(v.resolve(m.File, item)) || found
		}
	}
	for _, f := range v.find("SKILL.md") {
		if !found {
			v.addPrompt(skills, f, v.name)
		} else if v.first("root skill", f.path) && len(v.visitors[visit{skills.key, f.path}]) == 0 {
			v.scanFile(skills, f, v.name)
		}
	}
}

func (v view) readSkillFolder(files index, dir string) (found bool) {
	for _, f := range files {
		name := path.Base(path.Dir(f.path))
		switch isSkillFile := path.Base(f.folded) == "skill.md"; {
		case isSkillFile && (dir == "" || strings.Count(f.under(dir), "/") <= 1):
		case dir == "" && f.hasExt(".md"):
			name = withoutExt(path.Base(f.path))
		default:
			continue
		}
		if name == "." {
			name = v.name
		}
		v.addPrompt(skills, f, name)
		found = true
	}
	return found
}

// readPrompts reads commands or agents. What is declared replaces the default folder.
func (v view) readPrompts(m *manifest.Manifest, kind promptKind) {
	found, declared := false, declarations(m, kind.key)
	for _, value := range declared {
		for item := range value.Items() {
			if item.IsObject() && kind.key == commands.key {
				found = v.readCommandMap(m.File, item) || found
				continue
			}
			files, dir := v.resolve(m.File, item)
			found = found || len(files) > 0
			v.addPrompts(kind, files, dir)
		}
	}
	if !found {
		v.addPrompts(kind, v.files.below(kind.key), kind.key)
	}
}

// readUndeclared shows what can run in the unlisted files of the default and declared folders, since not every agent skips them.
func (v view) readUndeclared(kind promptKind) {
	for _, f := range v.files.below(kind.key) {
		if f.hasExt(".md") {
			v.unlisted[visit{kind.key, f.path}] = promptName(kind, f.under(kind.key))
		}
	}
	for _, f := range v.files {
		if name, found := v.unlisted[visit{kind.key, f.path}]; found && v.first(kind.key, f.path) {
			v.scanFile(kind, f, name)
		}
	}
}

func (v view) addPrompts(kind promptKind, files index, dir string) {
	for _, f := range files {
		switch {
		case dir == "":
			v.addPrompt(kind, f, promptName(kind, path.Base(f.path)))
		case !f.hasExt(".md"):
		case strings.HasPrefix(path.Base(f.path), "_"):
			v.unlisted[visit{kind.key, f.path}] = promptName(kind, f.under(dir))
		default:
			v.addPrompt(kind, f, promptName(kind, f.under(dir)))
		}
	}
}

// promptName makes db/tuner.md "db:tuner".
func promptName(kind promptKind, relative string) string {
	name := withoutExt(relative)
	if kind.key == agents.key {
		name = strings.TrimSuffix(name, ".agent")
	}
	return strings.ReplaceAll(name, "/", ":")
}

// readCommandMap reads commands given by name, each with a source file or its content.
func (v view) readCommandMap(from string, object jsondoc.Value) (found bool) {
	for name, command := range object.Members() {
		found = true
		if !command.IsObject() {
			v.wrongType(from, command, "the command "+name, `an object with a "source" or a "content"`)
		}
		description, owner := command.Get("description").Str(), "command "+name
		for source := range command.Each("source") {
			files, _ := v.resolve(from, source)
			for _, f := range files {
				if v.spend(len(name)) && (v.first(commands.key, f.path) || v.first("command name", name)) {
					v.addComponent(commands, f.path, name, cmp.Or(description, v.scanFile(commands, f, name).Description))
				}
			}
		}
		for content := range command.Each("content") {
			found := v.scan(commands, placeOf(from, content), name, content.Text())
			v.addComponent(commands, from, name, cmp.Or(description, found.Description))
		}
		for tools := range command.Each("allowedTools") {
			v.addGrant("allowed tools", from, owner, tools)
		}
	}
	return found
}

func (v view) addPrompt(kind promptKind, f file, name string) {
	if v.first(kind.key, f.path) {
		found := v.scanFile(kind, f, name)
		v.addComponent(kind, f.path, found.Name, found.Description)
	}
}

func (v view) addComponent(kind promptKind, file, name, description string) {
	if v.spend(len(file) + len(name) + len(description)) {
		v.checkValues(place{file: file}, name, description)
		list := kind.list(&v.card)
		*list = append(*list, card.Component{Name: name, Description: description, Origin: v.origin(file)})
	}
}
