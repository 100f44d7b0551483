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

func runnerOf(kind, name string, object jsondoc.Value) card.Runner {
	keys := slices.DeleteFunc(membersOf(object), func(m member) bool { return m.key == "name" && m.value.Text() == name })
	runner := card.Runner{Kind: kind, Name: name, Command: keys.text("command"), Args: keys.list("args")}
	runner.Options = keys.pairs()
	return runner
}

// listRunner adds a runner whose Command is no command line.
func (v view) listRunner(file string, runner card.Runner) bool {
	runner.Origin = v.origin(file)
	ok := v.spend(size(runner.Args, runner.Options, runner.Name, runner.Command, file))
	if ok {
		v.card.Runners = append(v.card.Runners, runner)
	}
	return ok
}

func (v view) addRunner(at place, runner card.Runner) {
	if v.listRunner(at.file, runner) {
		v.checkCommand(at, runner.Command, runner.Args, runner.Options)
	}
}

// addOthersRunner adds a runner of a kind that Kepler does not start.
func (v view) addOthersRunner(at place, runner card.Runner) {
	v.addRunner(at, runner)
	v.notRun(runner.Kind, runner.Name, at.file)
}

// addProgram adds a bundled file that other agents run whole.
func (v view) addProgram(kind, name string, f file) {
	v.listRunner(f.path, card.Runner{Kind: kind, Name: name, Command: f.path})
	v.notRun(kind, name, f.path)
	v.listScript(f)
}

func (r *reader) notRun(kind, name, file string) {
	if r.spend(len(name)+len(file)) && r.once("not run: "+kind, name) {
		r.card.NotRun = append(r.card.NotRun, card.Part{Kind: kind, Name: name, File: file})
	}
}

// folderParts are the parts, each one file, that Kepler does not load.
var folderParts = []struct {
	key, folder, kind string
	extensions        []string
	runs              bool
}{
	{"outputStyles", "output-styles", "output style", []string{".md"}, false},
	{"themes", "themes", "theme", []string{".json"}, false},
	{"rules", "rules", "rule", []string{".mdc", ".md"}, false},
	{"workflows", "workflows", "workflow", []string{".js", ".mjs", ".cjs", ".ts"}, true},
}

// knownKeys are the manifest keys that hold a list or an object and are read, or only describe.
var knownKeys = []string{
	"author", "repository", "license", "keywords", "tags", "interface", "extensions", "metadata", "minClientVersions", "publisher",
	"skills", "commands", "agents", "hooks", "mcpServers", "lspServers", "monitors", "apps", "outputStyles", "themes", "rules", "workflows",
	"experimental", "binaries", "userConfig", "settings", "variables", "channels", "dependencies",
}

func (v view) readExtras(m *manifest.Manifest) {
	for _, part := range folderParts {
		files := slices.DeleteFunc(slices.Clone(v.files.below(part.folder)), func(f file) bool { return !f.hasExt(part.extensions...) })
		for _, value := range declarations(m, part.key) {
			for item := range value.Items() {
				found, dir := v.resolve(m.File, item)
				for _, f := range found {
					if (dir == "" || f.hasExt(part.extensions...)) && v.spend(0) {
						files = append(files, f)
					}
				}
			}
		}
		for _, f := range files {
			switch name := withoutExt(path.Base(f.path)); {
			case !v.first(part.key, f.path):
			case part.runs:
				v.addProgram(part.kind, name, f)
			default:
				v.notRun(part.kind, name, f.path)
			}
		}
	}
	for _, binaries := range declarations(m, "binaries") {
		v.addOthersRunner(placeOf(m.File, binaries), card.Runner{Kind: "downloaded programs", Name: "binaries", Args: binaries.Texts()})
	}
	for _, object := range append(slices.Collect(m.JSON.Each("experimental")), m.JSON) {
		for key, value := range object.Members() {
			if (value.IsObject() || value.IsList() || key == "evals") && !slices.Contains(knownKeys, key) {
				v.notRun("manifest key", key, m.File)
			}
		}
	}
}

// readPrograms lists what Claude Code takes from fixed places, whatever the manifest says.
func (v view) readPrograms() {
	for _, f := range v.files.below("bin") {
		if name := f.under("bin"); !strings.Contains(name, "/") {
			v.addProgram("program on PATH", name, f)
		}
	}
	for _, f := range v.find("settings.json") {
		doc, _ := v.json(f)
		for key, value := range doc.Members() {
			v.readAgentSetting(f.path, key, value)
		}
	}
	for _, lock := range []string{"package-lock.json", "npm-shrinkwrap.json", "bun.lock", "bun.lockb"} {
		if len(v.files.named(lock)) > 0 {
			v.readPackages(lock)
			break
		}
	}
}

// readPackages lists the npm packages that Claude Code downloads for a plugin with a lock file.
func (v view) readPackages(lock string) {
	for _, f := range v.find("package.json") {
		doc, _ := v.json(f)
		runner := card.Runner{Kind: "npm packages", Name: lock}
		for packages := range doc.Each("dependencies", "optionalDependencies", "peerDependencies", "devDependencies") {
			runner.Options = append(runner.Options, membersOf(packages).pairs()...)
		}
		v.listRunner(f.path, runner)
		v.notRun(runner.Kind, lock, f.path)
	}
}

// readAgentSetting lists a setting that changes the agent itself, and reports whether this is one.
func (v view) readAgentSetting(file, key string, value jsondoc.Value) bool {
	switch {
	case value.Get("command").Exists():
		v.addOthersRunner(placeOf(file, value), runnerOf("settings command", key, value))
	case key == "agent" && value.IsString():
		v.notRun("default agent", cmp.Or(value.Str(), key), file)
	default:
		return false
	}
	return true
}
