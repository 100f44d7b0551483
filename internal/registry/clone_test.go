package registry_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/wire"
)

const mainBranch = "refs/heads/main"

// clone is the reader's copy of a git view.
type clone struct {
	w    *world
	path string
	repo *gittest.Repo
	refs map[string]string
	// filler is a blob with which git grep succeeds even if the commits are empty.
	filler string
	// history is the branch's commits, newest first, and files has each commit's.
	history []string
	files   map[string]map[string]string
}

func newClone(w *world, m, plugin string) *clone {
	return &clone{w: w, path: wire.GitPath(m, plugin), repo: gittest.NewRepo(w.t, w.t.TempDir()), files: map[string]map[string]string{}}
}

var advertised = regexp.MustCompile(`([0-9a-f]{40}) (refs/[^\x00\n]+)`)

// fetch runs git only if the refs have changed, since a test takes thousands of looks.
func (c *clone) fetch() {
	c.w.t.Helper()
	answer := c.w.read(c.path + "/info/refs?service=git-upload-pack")
	c.w.equal(answer.Status, http.StatusOK)
	before := c.refs
	c.refs = map[string]string{}
	for _, match := range advertised.FindAllStringSubmatch(answer.Body, -1) {
		c.refs[match[2]] = match[1]
	}
	if maps.Equal(c.refs, before) {
		return
	}
	if c.history = nil; len(c.refs) > 0 {
		c.repo.Git("-c", "http.extraHeader=Authorization: Bearer "+c.w.readerToken, "-c", "fetch.unpackLimit=1",
			"fetch", "--quiet", "--prune", "--no-auto-maintenance", c.w.URL+c.path, "+refs/*:refs/*")
	}
	if c.refs[mainBranch] != "" {
		c.history = strings.Fields(c.repo.Git("rev-list", mainBranch))
	}
	c.read(slices.AppendSeq(slices.Clone(c.history), maps.Values(c.refs)))
}

func (c *clone) read(commits []string) {
	args := []string{"grep", "-z", "-e", ""}
	for _, commit := range commits {
		if c.files[commit] == nil {
			args, c.files[commit] = append(args, commit), map[string]string{}
		}
	}
	if len(args) == 4 {
		return
	}
	if c.filler == "" {
		c.filler = strings.TrimSpace(string(c.repo.Run([]byte("text"), "hash-object", "-w", "--stdin")))
	}
	for line := range strings.Lines(string(c.repo.Run(nil, append(args, c.filler)...))) {
		place, text, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\x00")
		if commit, path, found := strings.Cut(place, ":"); found {
			c.files[commit][path] += text
		}
	}
}

// pluginIn reads the plugin in a folder, with the registry's name for its version. It is the zero one if there is none.
func pluginIn(files map[string]string, folder string) content {
	var manifest struct{ Name, Version string }
	_ = json.Unmarshal([]byte(files[folder+".kepler-plugin/plugin.json"]), &manifest)
	return content{name: manifest.Name, version: manifest.Version, script: files[folder+"run.sh"], prose: files[folder+"README.md"]}
}
