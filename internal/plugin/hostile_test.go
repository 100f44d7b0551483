package plugin_test

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/plugin"
	"orrery.internal/orrery/internal/seeded"
)

func treeOf(t *testing.T, f files) *bundle.Tree {
	t.Helper()
	var list []bundle.File
	for name, content := range f {
		open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }
		list = append(list, bundle.File{Path: name, Size: int64(len(content)), Open: open})
	}
	tree, err := bundle.NewTree(list, limit.Default())
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func many(f files, n int, pattern, content string) files {
	for i := range n {
		f[fmt.Sprintf(pattern, i)] = content
	}
	return f
}

func TestHostileInputIsCheap(t *testing.T) {
	repeat := strings.Repeat
	aliases := "---\na0: &a0 [x, x]\n"
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	const agentTable = "[project.entry-points.\"maestro.agents\"]\n"
	var agents strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&agents, "a%d = \"m:A\"\n", i)
	}
	spellings := files{skill: repeat("!`"+repeat("aaaaaaaaaaaaaa.md ", 1000)+"` ", 20)}
	for i := range 1 << 14 {
		spellings[strings.NewReplacer("0", "a", "1", "A").Replace(fmt.Sprintf("%014b.md", i))] = ""
	}
	for _, c := range []cardCase{
		{"alias bomb", files{skill: aliases + "hooks: *a40\n---"}, "front-matter"},
		{"alias cycle", files{skill: "---\n&a\n<<: *a\n---"}, "front-matter"},
		{"deep YAML", files{skill: "---\nhooks: " + repeat("[", 5000) + repeat("]", 5000) + "\n---"}, "front-matter"},
		{"much YAML", many(files{}, 400, "agents/%d.md", "---\n\"a\": ["+repeat("1,", 30_000)+"]\n---"), "card-size"},
		{"deep JSON", files{hooks: repeat("[", 5000) + repeat("]", 5000)}, "nested"},
		{"deep TOML", files{"pyproject.toml": agentTable + "a = " + repeat("[", 60_000)}, "pyproject.toml"},
		{"long TOML key", files{"pyproject.toml": agentTable + repeat("a.", 30_000) + "a = 1"}, "pyproject.toml"},
		{"long TOML", files{"pyproject.toml": agentTable + repeat("a.", 500_000) + "a = 1"}, "64 KiB"},
		{"deep shell", files{hooks: stopHook(repeat("(", 32_000))}, "blocked-command"},
		{"deep shell without brackets", files{hooks: stopHook(repeat("if ", 10_000))}, "unparsed-command"},
		{"deep arithmetic", files{hooks: stopHook("((" + repeat("~", 32_000) + "1))")}, "hook Stop"},
		{"long shell", files{hooks: stopHook(repeat("$(", 20_000))}, "blocked-command"},
		{"many hooks", files{hooks: `{"E":[` + repeat("{},", 300_000) + `{}]}`}, "card-size"},
		{"a big matcher on many hooks", files{hooks: `{"E":[{"matcher":"` + repeat("a", 500_000) + `","hooks":[` + repeat("{},", 100_000) + `{}]}]}`}, "card-size"},
		{"many spans", files{skill: repeat("!`a` ", 200_000)}, "card-size"},
		{"one file named often", files{kepler: `{"hooks":[` + repeat(`"h",`, 50_000) + `"h"]}`, "h": stopHook("a") + repeat(" ", 1_000_000)}, "hook Stop command a"},
		{"one folder named often", many(files{kepler: `{"agents":[` + repeat(`"a",`, 200_000) + `"a"]}`}, 10_000, "a/%d.md", ""), "card-size"},
		{"many globs", many(files{kepler: `{"agents":[` + repeat(`"*x",`, 100_000) + `"a"]}`}, 10_000, "%d.md", ""), "card-size"},
		{"one module named often", files{"pyproject.toml": agentTable + agents.String(), "m.py": "class A:\n" + repeat(" a\n", 300_000)}, "card-size"},
		{"a long class", files{"pyproject.toml": agentTable + "a = 'm:" + repeat("A", 60_000) + "'", "m.py": repeat("a\n", 500_000)}, "Maestro agent"},
		{"a deep indent", files{"pyproject.toml": agentTable + "a = 'm:A'", "m.py": "class A:\n" + repeat(" ", 500_000) + repeat(" a\n", 150_000)}, "Maestro agent"},
		{"a command with many contents", files{kepler: `{"commands":{"a":{` + repeat(`"content":"",`, 70_000) + `"a":1}}}`}, "card-size"},
		{"a long name on many files", many(files{kepler: `{"commands":{"a":{"source":"c"},"` + repeat("a", 900_000) + `":{` + repeat(`"source":"c",`, 300) + `"a":1}}}`}, 10_000, "c/%d.md", ""), "card-size"},
		{"a long kind named often", many(files{"manifest.json": `{"components":{"` + repeat("a", 500_000) + `":[` + repeat(`"c",`, 100_000) + `"c"]}}`}, 5, "c/%d", ""), "unknown-component"},
		{"many spellings of one word", spellings, "card-size"},
		{"a line of endless continuations", files{hooks: stopHook("sh a.sh"), "a.sh": repeat("\\\n", 500_000)}, "script a.sh"},
	} {
		t.Run(c.name, func(t *testing.T) {
			tree := treeOf(t, c.files)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			start := time.Now()
			p, err := plugin.Read(tree, "demo", limit.Default())
			took := time.Since(start)
			runtime.ReadMemStats(&after)
			got := fmt.Sprint(err)
			if err == nil {
				got = fmt.Sprint(summary(p.Card), p.Card.Unreadable)
			}
			if grown := (after.Sys - before.Sys) >> 20; !strings.Contains(got, c.want) || took > 30*time.Second || grown > 256 {
				t.Errorf("after %v and %d MiB: got %.200s, want %q", took, grown, got, c.want)
			}
		})
	}
}

func TestAnyCommandIsOnTheCardAsWritten(t *testing.T) {
	shapes := []string{
		`{"hooks":{"E":[{"hooks":[{"command":%s}]}]}}`, `{"hooks":{"E":[{"bash":%s}]}}`, `{"hooks":[{"event":"E","command":%s}]}`,
		`{"Hooks":{"hooks":{"E":{"command":%s}}}}`, `{"experimental":{"hooks":[{"E":[{"command":%s}]}]}}`,
	}
	manifests := []string{kepler, claude, cursor, codex, ".github/plugin/plugin.json", ".plugin/plugin.json", "plugin.json"}
	seeded.Check(t, func(t *rapid.T) {
		f, commands := files{}, []string{}
		for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(manifests), 1, -1, rapid.ID).Draw(t, "manifests") {
			command := rapid.StringN(1, -1, -1).Draw(t, "command")
			quoted, _ := json.Marshal(command)
			if rapid.Bool().Draw(t, "upper case") {
				name = strings.ToUpper(name)
			}
			f[name], commands = fmt.Sprintf(rapid.SampledFrom(shapes).Draw(t, "shape"), quoted), append(commands, command)
		}
		p, err := plugin.Read(f.FS(), "demo", limit.Default())
		if err != nil {
			t.Fatal(err)
		}
		for _, command := range commands {
			if !slices.ContainsFunc(p.Card.Hooks, func(hook card.Hook) bool { return hook.Command == command }) {
				t.Fatalf("%q is not among %+v", command, p.Card.Hooks)
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(kepler, `{"hooks":["hooks",{"E":[{"command":"a | b"}]}],"skills":"./*","commands":{"a":{"source":"m.py"}},"settings":{"a":{"min":1}}}`)
	f.Add(hooks, stopHook("cd x; ${KEPLER_PLUGIN_ROOT}/m.py"))
	f.Add(".mcp.json", `{"a":{"url":"u","oauth":{"callbackPort":1}}}`)
	f.Add(skill, "---\nname: a\nhooks: &a {Stop: [{command: a}]}\n---\n!`a`")
	f.Add("manifest.json", `{"components":{"hooks":["m.py"],"agents":["manifest.json"]}}`)
	f.Add("pyproject.toml", pyproject)
	f.Add("m.py", "class A:\n  stage = 'a'\n")
	f.Fuzz(func(t *testing.T, name, content string) {
		tree, err := bundle.NewTree([]bundle.File{bundle.MemoryFile(name, []byte(content))}, limit.Default())
		if err != nil {
			return
		}
		first, err := plugin.Read(tree, "demo", limit.Default())
		second, _ := plugin.Read(tree, "demo", limit.Default())
		if !reflect.DeepEqual(first, second) {
			t.Fatalf("two readings differ:\n%+v\n%+v", first, second)
		}
		if _, marshalErr := json.Marshal(first); err == nil && marshalErr != nil {
			t.Fatal(marshalErr)
		}
	})
}
