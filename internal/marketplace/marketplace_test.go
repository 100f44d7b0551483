package marketplace_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/marketplace"
	"orrery.internal/orrery/internal/testfs"
)

type (
	files  = testfs.Files
	source = marketplace.Source
)

const kepler = ".kepler-plugin/marketplace.json"

func read(t *testing.T, f files) *marketplace.File {
	t.Helper()
	file, err := marketplace.Read(f.FS(), "fallback", limit.Default())
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func withSource(written string) files {
	return files{kepler: `{"metadata":{"pluginRoot":"./all"},"plugins":[{"name":"a",` + written + `}]}`, "here/x/f": "", "all/there/x/f": ""}
}

func TestSources(t *testing.T) {
	sha, sum := strings.Repeat("a", 40), strings.Repeat("b", 64)
	const github, url = "https://github.com/o/r.git", "https://example.com/r"
	local := func(path string) source { return source{Kind: marketplace.Local, Path: path} }
	for written, want := range map[string]source{
		`"./tools/x/"`:                     local("tools/x"),
		`"./"`:                             local("."),
		`"."`:                              local("."),
		`"x"`:                              local("all/x"),
		`"here/x"`:                         local("here/x"),
		`"there/x"`:                        local("all/there/x"),
		`{"source":"local","path":"./x"}`:  local("x"),
		`{"path":"./x"}`:                   local("x"),
		`{"source":"url","url":"./"}`:      local("."),
		`null,"path":"./x"`:                local("x"),
		`"` + url + `"`:                    {Kind: marketplace.Git, Path: ".", URL: url},
		`{"source":"url","url":"git@h:r"}`: {Kind: marketplace.Git, Path: ".", URL: "git@h:r"},
		`{"source":"git-subdir","url":"o/r.git","path":"x"}`:                                            {Kind: marketplace.Git, Path: "x", URL: github},
		`{"source":"github","repo":"o/r","path":"./x","ref":"v1","sha":"` + strings.ToUpper(sha) + `"}`: {Kind: marketplace.Git, Path: "x", URL: github, Ref: "v1", SHA: sha},
		`{"source":"npm","package":"@s/p","version":"^1","registry":"` + url + `"}`:                     {Kind: marketplace.NPM, Path: ".", Package: "@s/p", Version: "^1", Registry: url},
		`{"source":"archive","url":"` + url + `","sha256":"` + sum + `"}`:                               {Kind: marketplace.Archive, Path: ".", URL: url, SHA256: sum},
	} {
		if file := read(t, withSource(`"source":`+written)); len(file.Entries) != 1 || file.Entries[0].Source != want {
			t.Errorf("%s: got %+v %v, want %+v", written, file.Entries, file.Problems, want)
		}
	}
}

func TestUnusableSources(t *testing.T) {
	for written, want := range map[string]string{
		`null`:                               "must be a path or an object",
		`"../x"`:                             "inside the repository",
		`"/x"`:                               "inside the repository",
		`"a\\b"`:                             "inside the repository",
		`{"source":"command","command":"x"}`: "unsupported",
		`{"source":"pip"}`:                   `"pip" is unsupported`,
		`{"source":"npm"}`:                   `needs a "package"`,
		`{"source":"archive","url":"x.zip"}`: "web address",
		`{"source":"url","url":"/srv/r"}`:    "nor a git URL",
		`{"source":"github","repo":"o/r","sha":"abc"}`:   "40 hex digits",
		`{"source":"github","repo":"o/r","sha":1}`:       "must be a string",
		`{"source":"github","repo":"o/r","path":"../x"}`: "inside the repository",
	} {
		file := read(t, withSource(`"source":`+written))
		if len(file.Entries) != 0 || len(file.Problems) != 1 || file.Problems[0].Plugin != "a" || !strings.Contains(file.Problems[0].Message, want) {
			t.Errorf("%s: got %+v %v, want %q", written, file.Entries, file.Problems, want)
		}
	}
}

func TestOneBadEntryHarmsNoOther(t *testing.T) {
	file := read(t, files{kepler: "\uFEFF" + `{"owner":"Web Team","metadata":{"description":"d"},"plugins":[
		{"name":"a","source":"./first"},
		{"name":7,"source":"./x"},
		"text",
		{"name":"A","source":"./second"},
		{"name":"x.git","source":"./x"},
		{"name":"git","source":"./x","keywords":7}]}`})
	var problems []string
	for _, problem := range file.Problems {
		where, _, _ := strings.Cut(strings.TrimPrefix(problem.Message, kepler), " ")
		problems = append(problems, problem.Plugin+where)
	}
	if got := listed(file); got != "a=first git=x" || strings.Join(problems, " ") != ":3: :4: A:5: :6:" {
		t.Errorf("entries %s, problems %v", got, file.Problems)
	}
	if file.Name != "fallback" || file.Description != "d" || file.Owner.Name != "Web Team" {
		t.Errorf("got %+v", file)
	}
}

func listed(file *marketplace.File) string {
	var entries []string
	for _, entry := range file.Entries {
		entries = append(entries, entry.Name+"="+entry.Source.Path)
	}
	return strings.Join(entries, " ")
}

func TestRepositoryShapes(t *testing.T) {
	listing := func(name string) string { return `{"plugins":[{"name":"` + name + `","path":"."}]}` }
	for want, f := range map[string]files{
		"first=.":     {".cursor-plugin/marketplace.json": listing("first"), ".agents/plugins/marketplace.json": listing("b"), "marketplace.json": listing("c")},
		"linked=.":    {kepler + "@": "../x.json", "x.json": listing("linked")},
		"named=.":     {".claude-plugin/plugin.json": `{"name":"named"}`, "example/SKILL.md": ""},
		"lint=.":      {"pyproject.toml": "[project]\nname = 'lint'\nentry-points = {'maestro.agents' = {a = 'm:A'}}"},
		"fallback=.":  {"commands/c.md": ""},
		"m=a b=b c=c": {"a/manifest.json": `{"name":"m"}`, "b/.kepler-plugin/plugin.json": "{broken", "c/agents/x.md": "", "docs/x.md": "", ".mcp.json": "{}"},
	} {
		if got := listed(read(t, f)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOrdinaryRepository(t *testing.T) {
	f := files{"main.go": "", "pyproject.toml": "[project]\nname='a'", "docs/commands/run.md": "", "web/manifest.json": `{"name":"a","icons":[]}`, "agents/README.md": ""}
	if _, err := marketplace.Read(f.FS(), "x", limit.Default()); !errors.Is(err, marketplace.ErrNotFound) || !strings.Contains(err.Error(), kepler) {
		t.Errorf("got %v", err)
	}
}

func TestUnusableFile(t *testing.T) {
	limits, _ := limit.Parse([]string{"marketplace-size=100", "marketplace-entries=2", "path-length=3"})
	for want, f := range map[string]files{
		kepler + ":2:14: broken JSON":  {kepler: "{\n\"plugins\": [1}", "marketplace.json": `{"plugins":[]}`},
		`"plugins" must be a list`:     {kepler: `{"name":"a"}`},
		"marketplace-size limit":       {kepler: strings.Repeat(" ", 101)},
		"marketplace-entries limit":    {kepler: `{"plugins":[1,2,3]}`},
		"pluginRoot is over":           {kepler: `{"metadata":{"pluginRoot":"abcd"},"plugins":[]}`},
		"leads outside the repository": {kepler + "@": "/etc/hostname"},
	} {
		if _, err := marketplace.Read(f.FS(), "x", limits); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRenames(t *testing.T) {
	chain := ""
	for i := range 100 {
		chain += fmt.Sprintf(`"v%d":"v%d",`, i, i+1)
	}
	file := read(t, files{kepler: `{"plugins":[{"name":"new","source":"./"}],
		"renames":{` + chain + `"v100":"new","old":"gone","gone":null,"x":"y","y":"x","new":"v0","bad":"../a"}}`})
	withdrawn, known := file.Renames["old"]
	if len(file.Renames) != 103 || *file.Renames["v0"] != "new" || !known || withdrawn != nil {
		t.Errorf("renames %v", file.Renames)
	}
	if len(file.Problems) != 3 || !strings.Contains(file.Problems[1].Message, "cycle") {
		t.Errorf("problems %v", file.Problems)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"metadata":{"pluginRoot":"p"},"plugins":[{"name":"a","source":"x"},{"name":"b","source":{"source":"url","url":"./","path":"x"}}],"renames":{"c":"a"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := marketplace.Read(files{kepler: text}.FS(), "x", limit.Default())
		if err != nil {
			return
		}
		for _, entry := range file.Entries {
			if ident.CheckName(entry.Name, limit.Default()) != nil || !fs.ValidPath(entry.Source.Path) || entry.Source.Kind == "" {
				t.Errorf("unusable entry %+v", entry)
			}
		}
	})
}
