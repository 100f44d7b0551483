package plugin_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/plugin"
	"orrery.internal/orrery/internal/testfs"
)

type files = testfs.Files

const (
	kepler = ".kepler-plugin/plugin.json"
	claude = ".claude-plugin/plugin.json"
	cursor = ".cursor-plugin/plugin.json"
	codex  = ".codex-plugin/plugin.json"
	hooks  = "hooks/hooks.json"
	skill  = "skills/s/SKILL.md"
)

func read(t *testing.T, f files) *plugin.Plugin {
	t.Helper()
	p, err := plugin.Read(f.FS(), "demo", limit.Default())
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// summary has one line for each thing on a card.
func summary(c card.Card) []string {
	var lines []string
	add := func(origin card.Origin, pairs []card.Pair, words ...string) {
		for _, pair := range pairs {
			words = append(words, pair.Name+"="+pair.Value)
		}
		if origin.OnlyIn != "" {
			words = append(words, "("+origin.OnlyIn+")")
		}
		lines = append(lines, strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " "))
	}
	for _, h := range c.Hooks {
		add(h.Origin, h.Options, "hook", h.Event, h.Matcher, h.If, h.Type, h.Command, strings.Join(h.Args, ","), h.URL, h.Prompt)
	}
	for _, s := range c.MCPServers {
		add(s.Origin, slices.Concat(s.Env, s.Headers, s.Options), "server", s.Name, s.Type, s.Command, strings.Join(s.Args, ","), s.URL)
	}
	for i, list := range [][]card.Component{c.Skills, c.Commands, c.Agents} {
		for _, component := range list {
			add(component.Origin, nil, []string{"skill", "command", "agent"}[i], component.Name, component.Description)
		}
	}
	for _, r := range c.Runners {
		add(r.Origin, r.Options, r.Kind+":", r.Name+":", r.Command, strings.Join(r.Args, ","))
	}
	for _, script := range c.Scripts {
		lines = append(lines, "script "+script.Path)
	}
	for _, part := range c.NotRun {
		lines = append(lines, "not run "+part.Kind+" "+part.Name)
	}
	for _, f := range c.Unreadable {
		lines = append(lines, fmt.Sprintf("unreadable %s %s:%d", f.Code, f.File, f.Line))
	}
	for _, f := range c.Warnings {
		lines = append(lines, fmt.Sprintf("warning %s %s:%d", f.Code, f.File, f.Line))
	}
	return lines
}

// cardCase is a plugin and the whole summary of its card, with " | " between the lines.
type cardCase struct {
	name  string
	files files
	want  string
}

func checkCards(t *testing.T, cases []cardCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if got := strings.Join(summary(read(t, c.files).Card), " | "); got != c.want {
				t.Errorf("\n got %s\nwant %s", got, c.want)
			}
		})
	}
}

func stopHook(command string) string {
	quoted, _ := json.Marshal(command)
	return `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":` + string(quoted) + `}]}]}}`
}

func TestFirstManifestDefinesThePlugin(t *testing.T) {
	order := []string{kepler, claude, cursor, codex, ".github/plugin/plugin.json", ".plugin/plugin.json", "plugin.json", "manifest.json"}
	for i, first := range order {
		f := files{}
		for _, name := range order[i:] {
			f[name] = `{"name": "other", "version": "` + name + `"}`
		}
		if p := read(t, f); p.Version != first || p.Name != "demo" {
			t.Errorf("got %s at %s, want demo at %s", p.Name, p.Version, first)
		}
	}
}

func TestListing(t *testing.T) {
	for manifest, want := range map[string]string{
		`{"author": "Web Team", "repository": {"url": "https://example.com/r"}, "keywords": ["a", 1], "tags": ["a", "b"]}`: `{"description":"","category":"","keywords":["a","b"],"author":{"name":"Web Team"},"repository":"https://example.com/r"}`,
		`{"interface": {"displayName": "D", "shortDescription": "S", "category": "C", "developerName": "T"}}`:              `{"displayName":"D","description":"S","category":"C","author":{"name":"T"}}`,
		`{"extensions": {"com.openai": {"interface": {"displayName": "D"}}}, "description": " a\u0000b ", "license": 7}`:   `{"displayName":"D","description":"ab","category":""}`,
	} {
		if got, _ := json.Marshal(read(t, files{codex: manifest}).Listing); string(got) != want {
			t.Errorf("%s\n got %s\nwant %s", manifest, got, want)
		}
	}
}

func TestAListingIsBounded(t *testing.T) {
	long := strings.Repeat("é", 5000)
	listing := read(t, files{codex: `{"description": "` + long + `", "keywords": ["` + long + `"]}`}).Listing
	if listing.Description != strings.Repeat("é", 3999)+"…" || listing.Keywords[0] != strings.Repeat("é", 99)+"…" {
		t.Errorf("a description of %d bytes, a keyword of %d", len(listing.Description), len(listing.Keywords[0]))
	}
}

func TestAgents(t *testing.T) {
	for want, f := range map[string]files{
		"kepler claude-code codex copilot": {skill: "", "manifest.json": `{"name": "app", "start_url": "/"}`, "pyproject.toml": "[broken"},
		"kepler":                           {kepler: "{}", hooks: stopHook("${KEPLER_PLUGIN_ROOT}/a")},
		"kepler claude-code codex":         {kepler: "{}", hooks: stopHook("a")},
		"kepler cursor codex":              {cursor: "{}"},
		"codex":                            {codex: "{}"},
		"kepler codex":                     {codex: "{}", skill: ""},
		"claude-code copilot":              {"plugin.json": `{"name": "a"}`},
		"magia":                            {"manifest.json": `{"name": "a"}`, "commands/a.md": ""},
		"maestro":                          {"pyproject.toml": pyproject},
	} {
		if got := strings.Join(read(t, f).Agents, " "); got != want {
			t.Errorf("%v: got %q, want %q", f, got, want)
		}
	}
}

func TestLogo(t *testing.T) {
	big := strings.Repeat("x", 256<<10+1)
	for _, c := range []struct {
		files files
		want  string
	}{
		{files{kepler: `{"logo": "./a.webp"}`, "a.webp": "", "assets/logo.svg": ""}, "a.webp"},
		{files{kepler: `{"icon": "a.jpg"}`, "a.jpg": big[1:]}, "a.jpg"},
		{files{kepler: `{"logo": "https://example.com/a.png"}`, "assets/logo.png": ""}, "assets/logo.png"},
		{files{kepler: `{"logo": "a.html"}`, "a.html": ""}, ""},
		{files{"assets/logo.svg": big}, ""},
	} {
		if got := read(t, c.files).Logo; got != c.want {
			t.Errorf("%s: got %q, want %q", c.files[kepler], got, c.want)
		}
	}
}

func TestBrokenDefiningManifest(t *testing.T) {
	for want, f := range map[string]files{
		claude + ":3:1: broken JSON":            {claude: "{\n  \"name\": \"a\",\n}"},
		kepler + ":1:1: expected a JSON object": {kepler: "[]", claude: "{}"},
		"pyproject.toml:2:5: broken TOML":       {"pyproject.toml": "[project.entry-points.\"maestro.agents\"]\na = = 1"},
		"over the manifest-size limit":          {kepler: strings.Repeat(" ", 1<<20) + "{}"},
		"is a link":                             {hooks + "@": "../a"},
	} {
		if _, err := plugin.Read(f.FS(), "demo", limit.Default()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEmptyCardHasNoNull(t *testing.T) {
	p := read(t, files{kepler: `{"defaultEnabled": false}`})
	if text, _ := json.Marshal(p.Card); strings.Contains(string(text), "null") || p.DefaultEnabled {
		t.Errorf("card %s, enabled %t", text, p.DefaultEnabled)
	}
}

func TestSavedFilesReadLikeCleanOnes(t *testing.T) {
	clean := files{
		kepler:      "{\n\"description\": \"Révision\"\n}\n",
		hooks:       stopHook("echo é") + "\n",
		".mcp.json": `{"a":{"command":"pwsh","args":["./a.ps1"]}}`,
		"a.ps1":     "irm https://example.com/a\n# \u202e\n",
		skill:       "---\nname: café\ndescription: >\n  a\n  b\nhooks:\n  Stop:\n    - command: x\n---\n```!\nls\npwd\n```\n",
	}
	for name, save := range map[string]func(string) string{
		"BOM":  func(text string) string { return "\uFEFF" + text },
		"CRLF": func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"UTF-16": func(text string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		},
	} {
		saved := files{}
		for path, text := range clean {
			saved[path] = save(text)
		}
		got, want := read(t, saved), read(t, clean)
		got.Weight, got.Card.Scripts[0].Size = want.Weight, want.Card.Scripts[0].Size
		got.Card.Descriptors = want.Card.Descriptors // beside UTF-16 code, as beside a program, a manifest counts whole
		if !reflect.DeepEqual(got, want) || len(got.Card.Runners) != 2 || len(got.Card.Hosts) != 1 || len(got.Card.Warnings) != 1 {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, want)
		}
	}
}
