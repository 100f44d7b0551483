package plugin

import (
	"path"
	"slices"
	"strings"

	"orrery.internal/orrery/internal/frontmatter"
	"orrery.internal/orrery/internal/jsondoc"
	"orrery.internal/orrery/internal/powers"
)

// readSkillServers lists the MCP servers that Codex offers to install when a skill is used. It finds skills at any depth.
func (v view) readSkillServers() {
	for _, f := range v.files {
		skill, found := strings.CutSuffix("/"+f.folded, "/agents/openai.yaml")
		if !found || len(v.files.named(path.Join(".", skill, "SKILL.md"))) == 0 {
			continue
		}
		text, ok := v.text(f)
		if !ok || !v.spend(len(text)) {
			continue
		}
		fields, err := frontmatter.Parse(text, "dependencies")
		if err != nil {
			v.unreadable(place{file: f.path}, "syntax", "the file is not YAML that can be read in full", "Write it as short, valid YAML without aliases.")
		}
		for _, field := range fields {
			v.addSkillServers(f.path, field.Value)
		}
	}
}

func (v view) addSkillServers(file string, dependencies jsondoc.Value) {
	if dependencies.IsString() {
		v.wrongType(file, dependencies, `"dependencies"`, `valid YAML with a list of "tools"`)
	}
	for tools := range dependencies.Each("tools") {
		for tool := range tools.Items() {
			// One with neither only names a server that the user may have.
			if len(slices.Collect(tool.Each("command", "url"))) > 0 {
				v.addRunner(place{file: file}, runnerOf(powers.SkillServer, tool.Get("value").Text(), tool))
			}
		}
	}
}
