package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/servertest"
)

// writer makes text whose words are as uneven as a language's, so that it compresses and indexes like prose.
type writer struct {
	*rand.Rand
	words []string
	zipf  *rand.Zipf
}

func newWriter() *writer {
	w := &writer{Rand: rand.New(rand.NewPCG(seed, 1))}
	for seen := map[string]bool{}; len(w.words) < 30_000; {
		var word []byte
		for range 2 + w.IntN(3) {
			word = append(word, "bcdfgklmnprstvz"[w.IntN(15)], "aiou"[w.IntN(4)])
		}
		if word := string(word) + "k"; !seen[word] {
			seen[word], w.words = true, append(w.words, word)
		}
	}
	w.zipf = rand.NewZipf(w.Rand, 1.15, 2, uint64(len(w.words)-1))
	return w
}

func (w *writer) prose(words int) string {
	var text strings.Builder
	for range words {
		text.WriteString(w.words[w.zipf.Uint64()] + " ")
	}
	return strings.TrimSpace(text.String())
}

func (w *writer) entry(name, source string, words int) string {
	return fmt.Sprintf(`{"name": %q, "source": %q, "description": %q, "category": %q}`, name, source, w.prose(words), w.words[w.IntN(40)])
}

// marketplace has plugins of a hook and this many skills of about 4 KB, each with a reference file.
func (w *writer) marketplace(plugins, skills int) gittest.Files {
	files, entries := gittest.Files{}, []string{}
	for i := range plugins {
		name := fmt.Sprint("plugin-", i)
		entries = append(entries, w.entry(name, "./"+name, 30))
		files[name+"/.claude-plugin/plugin.json"] = fmt.Sprintf(`{"name": %q, "version": "1.0.0"}`, name)
		files[name+"/hooks/hooks.json"] = `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "${CLAUDE_PLUGIN_ROOT}/run.sh"}]}]}}`
		files[name+"/run.sh"] = gittest.Executable("#!/bin/sh\necho " + w.prose(100) + "\n")
		for skill := range skills {
			dir := fmt.Sprintf("%s/skills/skill-%d/", name, skill)
			files[dir+"SKILL.md"] = fmt.Sprintf("---\nname: skill-%d\ndescription: %s\n---\n%s\n", skill, w.prose(30), w.prose(550))
			files[dir+"reference.md"] = w.prose(550)
		}
	}
	files[".claude-plugin/marketplace.json"] = servertest.Listing(entries...)
	return files
}

// withAgents makes every tenth plugin a Maestro plugin too, at version 1.0.0.
func withAgents(files gittest.Files, plugins int) gittest.Files {
	for i := 0; i < plugins; i += 10 {
		files[fmt.Sprintf("plugin-%d/pyproject.toml", i)] = pyproject(i, "1.0.0")
	}
	return files
}

func pyproject(plugin int, version string) string {
	return fmt.Sprintf("[project]\nname = 'plugin-%d'\nversion = %q\n[project.entry-points.'maestro.agents']\nscan = 'scan:Scan'\n", plugin, version)
}

// bump gives a plugin of withAgents another version.
func bump(plugin int, version string) gittest.Files {
	files := gittest.Files{fmt.Sprintf("plugin-%d/.claude-plugin/plugin.json", plugin): fmt.Sprintf(`{"name": "plugin-%d", "version": %q}`, plugin, version)}
	if plugin%10 == 0 {
		files[fmt.Sprintf("plugin-%d/pyproject.toml", plugin)] = pyproject(plugin, version)
	}
	return files
}

// largestPublic is how many plugins the largest public marketplace lists.
const largestPublic = 2500

// mirrorLargest mirrors that many as "m".
func (r *registry) mirrorLargest(git *gittest.Server, w *writer) *gittest.Repo {
	repo := publish(git, "m.git", withAgents(w.marketplace(largestPublic, 1), largestPublic))
	r.orrery("admin", "mirror", "m", repo.URL)
	return repo
}

const crowdedPlugins = 300

// crowded is like the largest public marketplaces: 300 plugins of 5,100 files, among 12,000 files that no entry lists.
func (w *writer) crowded() gittest.Files {
	files, boilerplate := w.marketplace(crowdedPlugins, 7), w.prose(400)
	for i := range 12_000 {
		files[fmt.Sprintf("archive/%d/%d/notes.md", i/40, i%40)] = w.prose(40) + boilerplate
	}
	return files
}

// publish commits files and packs them, as a forge would have.
func publish(git *gittest.Server, path string, files gittest.Files) *gittest.Repo {
	repo := git.Repo(path)
	repo.Commit(files)
	repo.Git("repack", "-a", "-d", "-f", "-q")
	return repo
}
