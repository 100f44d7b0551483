package plugin

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/jsondoc"
	"orrery.internal/orrery/internal/manifest"
)

const unknown = "unknown"

// readMaestro lists a Python package's agents, and what pip runs and brings when it installs them.
// The build backend decides whether [project] or [tool.poetry] counts, so both are read.
func (v view) readMaestro(m *manifest.Manifest) {
	tools := m.Python.File.Get("tool")
	project, poetry := m.Python.File.Get("project"), tools.Get("poetry")
	v.readEntryPoints(m.File, project, "entry-points")
	v.readEntryPoints(m.File, poetry, "plugins")
	build := membersOf(m.Python.File.Get("build-system"))
	backend := cmp.Or(build.text("build-backend"), "setuptools.build_meta:__legacy__")
	v.listRunner(m.File, card.Runner{Kind: "build backend", Name: backend, Options: build.pairs()})
	requirements := project.Get("dependencies").Texts()
	for name, constraint := range poetry.Get("dependencies").Members() {
		if name != "python" {
			requirements = append(requirements, name+" "+constraint.Text())
		}
	}
	for _, requirement := range requirements {
		v.listRunner(m.File, card.Runner{Kind: "Python dependency", Name: requirement})
	}
	for _, f := range v.files {
		if f.hasExt(".pth") || slices.Contains([]string{"setup.py", "setup.cfg", "hatch_build.py", "pdm_build.py"}, f.folded) {
			v.addProgram(setUpCode, f.path, f)
		}
	}
	for _, keys := range buildHooks {
		v.readBuildHook(m.File, "tool", tools, strings.Split(keys, "."))
	}
	for _, field := range project.Get("dynamic").Texts() {
		if slices.Contains([]string{"dependencies", "entry-points", "scripts", "gui-scripts"}, field) {
			v.unreadable(place{file: m.File}, "dynamic-field", "the package's "+field+" are worked out when it is built", "Write them in pyproject.toml.")
		}
	}
}

func (v view) readEntryPoints(file string, table jsondoc.Value, key string) {
	add := func(group string, entries jsondoc.Value) {
		for name, target := range entries.Members() {
			if group == manifest.MaestroGroup {
				v.addMaestroAgent(file, name, target.Text())
			} else {
				v.listRunner(file, card.Runner{Kind: "Python entry point", Name: name, Command: target.Text(), Options: []card.Pair{{Name: "group", Value: group}}})
			}
		}
	}
	for group, entries := range table.Get(key).Members() {
		add(group, entries)
	}
	add("console_scripts", table.Get("scripts"))
	add("gui_scripts", table.Get("gui-scripts"))
}

const setUpCode = "Python set-up code"

// buildHooks are the keys under [tool] by which a backend runs the package's code while building it. A * is any key.
var buildHooks = strings.Fields(`poetry.build setuptools.cmdclass pdm.build.custom-hook pdm.version.getter
	hatch.build.hooks hatch.build.targets.*.hooks hatch.metadata.hooks`)

func (v view) readBuildHook(file, name string, table jsondoc.Value, keys []string) {
	if len(keys) == 0 {
		v.listRunner(file, card.Runner{Kind: setUpCode, Name: name, Command: table.Text()})
		return
	}
	for key, value := range table.Members() {
		if keys[0] == key || keys[0] == "*" {
			v.readBuildHook(file, name+"."+key, value, keys[1:])
		}
	}
}

func (v view) addMaestroAgent(from, entryName, target string) {
	module, class, _ := strings.Cut(target, ":")
	class, _, _ = strings.Cut(class, "[")
	class = strings.TrimSpace(class)
	name, stage, file := unknown, unknown, from
	if sources := v.moduleFiles(strings.TrimSpace(module)); len(sources) == 0 {
		v.warn(place{file: from}, "missing-script", "the module of "+target+" is not in the plugin", "Add the module or correct the entry point.")
	} else {
		for _, f := range sources {
			v.listScript(f)
		}
		// With several candidates, the build decides which is installed.
		if len(sources) == 1 && v.spend(int(min(sources[0].size, v.limits.ManifestSize.Max))) {
			source, _ := v.text(sources[0])
			lines := classLines(source, class)
			name, stage, file = literal(lines, class, "name"), literal(lines, class, "stage"), sources[0].path
		}
	}
	v.addComponent(agents, file, entryName, "Runs "+target+" at the stage "+stage)
	v.listRunner(from, card.Runner{
		Kind: "Maestro agent", Name: entryName, Command: target,
		Options: []card.Pair{{Name: "name", Value: name}, {Name: "stage", Value: stage}},
	})
}

func (v view) moduleFiles(module string) index {
	name := strings.ReplaceAll(module, ".", "/")
	var found index
	for _, root := range []string{".", "src"} {
		found = slices.Concat(found, v.files.named(path.Join(root, name+".py")), v.files.named(path.Join(root, name, "__init__.py")))
	}
	return found
}

// classLines returns the code of a top-level class, without triple-quoted text, and the lines
// elsewhere that start with its name.
func classLines(source, class string) []string {
	var lines []string
	inside, quote, header, member := false, "", "class "+class, class+"."
	for line := range strings.Lines(source) {
		quoted := quote != ""
		for _, mark := range []string{`"""`, "'''"} {
			if strings.Count(line, mark)%2 == 1 && (quote == "" || quote == mark) {
				quote = strings.TrimPrefix(mark, quote)
				break
			}
		}
		content := strings.TrimSpace(line)
		switch rest, isHeader := strings.CutPrefix(line, header); {
		case quoted || content == "" || content[0] == '#' || content[0] == ')':
		case isHeader && strings.IndexAny(rest, "(: ") == 0:
			inside, lines = true, nil
		case strings.HasPrefix(content, member):
			lines = append(lines, line)
		case indent(line) == 0:
			inside = false
		case inside:
			lines = append(lines, line)
		}
	}
	return lines
}

// literal is the string that a class assigns to an attribute, if nothing else may assign it.
func literal(lines []string, class, attribute string) string {
	if len(lines) == 0 {
		return unknown
	}
	value, assignments, inMethod, margin := unknown, 0, false, indent(lines[0])
	for _, line := range lines {
		left, right, isAssignment := strings.Cut(line, "=")
		target, _, _ := strings.Cut(left, ":")
		target = strings.TrimSpace(target)
		direct := indent(line) == margin
		if direct {
			inMethod = strings.HasPrefix(target, "def ") || strings.HasPrefix(target, "async def ")
		}
		owner, name, qualified := strings.Cut(target, ".")
		switch {
		case strings.HasPrefix(target, "def "+attribute+"("),
			isAssignment && qualified && name == attribute && slices.Contains([]string{"self", "cls", class}, owner):
			return unknown
		case isAssignment && target == attribute && !inMethod:
			if assignments++; direct {
				value = stringLiteral(strings.TrimSpace(right))
			}
		}
	}
	if assignments != 1 {
		return unknown
	}
	return value
}

func stringLiteral(code string) string {
	if strings.IndexAny(code, `"'`) != 0 {
		return unknown
	}
	text, rest, closed := strings.Cut(code[1:], code[:1])
	if rest = strings.TrimSpace(rest); !closed || strings.Contains(text, `\`) || rest != "" && rest[0] != '#' {
		return unknown
	}
	return strings.Clone(text)
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
