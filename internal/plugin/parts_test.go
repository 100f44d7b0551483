package plugin_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/powers"
)

func TestHooks(t *testing.T) {
	checkCards(t, []cardCase{
		{"nested", files{hooks: `{"description":"d","author":"a","hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"type":"command","command":"a","if":"X"},{"command":"a","if":"Y"}]}]}}`},
			"hook PreToolUse Bash X command a | hook PreToolUse Bash Y command a"},
		{"flat", files{hooks: `{"version":1,"hooks":{"afterFileEdit":[{"command":"a"}]}}`}, "hook afterFileEdit command a"},
		{"one for each shell", files{"plugin.json": "{}", "hooks.json": `{"hooks":{"start":[{"bash":"a","powershell":"b","cwd":"c"}]}}`},
			"hook start command a shell=bash cwd=c (copilot) | hook start command b shell=powershell cwd=c (copilot)"},
		{"every type", files{hooks: `{"E":[{"command":"a","args":["b","c"]},{"type":"http","url":"u"},{"type":"agent","prompt":"p"},{"type":"mcp_tool","server":"s"}]}`},
			"hook E command a b,c | hook E http u | hook E agent p | hook E mcp_tool server=s"},
		{"paths and inline, default first and once", files{claude: `{"hooks":["./more.json",{"E":[{"command":"c"}]},"hooks/hooks.json"]}`, hooks: stopHook("a"), "more.json": stopHook("b")},
			"hook Stop command a | hook Stop command b | hook E command c"},
		{"an empty declaration is no opt-out", files{claude: `{"hooks":{}}`, hooks: stopHook("a")}, "hook Stop command a"},
		{"a list that names events", files{hooks: `{"hooks":[{"event":"E","command":"a"}]}`}, "hook E command a | warning hook-shape hooks/hooks.json:1"},
		{"modules", files{hooks: `{"modules":["./m.js"]}`, "hooks/m.js": ""}, "hook module: ./m.js: ./m.js | script hooks/m.js | not run hook module ./m.js"},
		{"other agents' are labelled", files{claude: "{}", cursor: `{"hooks":"c.json"}`, codex: `{"hooks":"c.json"}`, "c.json": stopHook("a")}, "hook Stop command a (cursor, codex)"},
		{"the same in two manifests", files{kepler: stopHook("a"), claude: stopHook("a")}, "hook Stop command a"},
		{"another agent's default without its manifest", files{"hooks.json": stopHook("a")}, "hook Stop command a (copilot)"},
	})
}

func TestServers(t *testing.T) {
	checkCards(t, []cardCase{
		{"wrapped", files{".mcp.json": `{"$schema":"x","mcpServers":{"a":{"command":"c","args":["${user_config.k}"],"env":{"K":"${V}"},"cwd":"d"}}}`}, "server a stdio c ${user_config.k} K=${V} cwd=d"},
		{"flat", files{".mcp.json": `{"servers":{"url":"u","headers":{"H":"v"}},"b":{"type":"streamable-http","url":"u"}}`}, "server servers http u H=v | server b http u"},
		{"both of one name", files{claude: `{"mcpServers":{"a":{"command":"y"}}}`, ".mcp.json": `{"a":{"command":"x"}}`}, "server a stdio x | server a stdio y"},
		{"Cursor's file", files{cursor: "{}", "mcp.json": `{"a":{"command":"x"}}`}, "server a stdio x"},
		{"headers helper", files{".mcp.json": `{"a":{"url":"u","headersHelper":"h"}}`}, "server a http u headersHelper=h | MCP headers helper: a: h"},
		{"Codex's headers helper", files{".mcp.json": `{"a":{"url":"u","http_headers_helper":"h"}}`}, "server a http u http_headers_helper=h | MCP headers helper: a: h"},
		{"bundle", files{claude: `{"mcpServers":"https://example.com/a.mcpb"}`}, "server a bundle https://example.com/a.mcpb | unreadable mcp-bundle " + claude + ":1"},
	})
}

func TestSignIn(t *testing.T) {
	for _, c := range []struct {
		server      string
		signIn      *card.SignIn
		configError string
	}{
		{`"url":"u"`, nil, ""},
		{`"url":"u","oauth":{"clientId":"c","callbackPort":3119,"scopes":"a b"}`, &card.SignIn{ClientID: "c", CallbackPort: 3119, Scopes: "a b"}, ""},
		{`"url":"u","auth":{"CLIENT_ID":"c"}`, &card.SignIn{ClientID: "c"}, ""},
		{`"url":"u","oauth_resource":"r"`, &card.SignIn{}, ""},
		{`"url":"u","oauth":{"scopes":["a"]}`, &card.SignIn{}, "oauth.scopes"},
		{`"url":"u","oauth":{"callbackPort":70000}`, &card.SignIn{}, "oauth.callbackPort"},
		{`"url":"u","oauth":{"clientId":1}`, &card.SignIn{}, "oauth.clientId"},
		{`"url":"u","oauth":true`, nil, "must be an object"},
		{`"command":"c","oauth":{}`, &card.SignIn{}, "remote servers"},
		{`"type":"http","url":""`, nil, "not configured"},
		{`"type":"pipe","url":"u"`, nil, "unknown"},
	} {
		got := read(t, files{".mcp.json": `{"a":{` + c.server + `}}`}).Card.MCPServers[0]
		if !reflect.DeepEqual(got.SignIn, c.signIn) || !strings.Contains(got.ConfigError, c.configError) || (got.ConfigError == "") != (c.configError == "") {
			t.Errorf("%s: sign-in %+v, error %q", c.server, got.SignIn, got.ConfigError)
		}
	}
}

func TestPrompts(t *testing.T) {
	const named = "---\nname: Other\ndescription: Use when: asked\n---\n"
	checkCards(t, []cardCase{
		{"front matter names skills and agents", files{skill: named, "commands/c.md": named, "agents/a.md": named},
			"skill Other Use when: asked | command c Use when: asked | agent Other Use when: asked"},
		{"only default places", files{skill: "", "skills/s/in/SKILL.md": "", "docs/SKILL.md": "", "SKILL.md": "", "agents/_notes.md": "", "agents/a.yaml": "", "commands/c.md.tmpl": ""}, "skill s"},
		{"a root skill", files{"SKILL.md": ""}, "skill demo"},
		{"folders in names", files{"agents/db/tuner.md": "", "agents/x.agent.md": "", "commands/git/push.md": ""}, "command git:push | agent db:tuner | agent x"},
		{"declared skills add", files{claude: `{"skills":["more","./one","./skills/"]}`, skill: "", "more/m/SKILL.md": "", "one/SKILL.md": ""}, "skill s | skill m | skill one"},
		{"declared commands replace", files{claude: `{"commands":"./x.md"}`, "x.md": "", "commands/c.md": "!`ls`"}, "command x | inline shell: command c: ls"},
		{"a missing path keeps the default", files{claude: `{"agents":["./gone"]}`, "agents/a.md": ""}, "agent a | warning missing-path " + claude + ":1"},
		{"a map of commands", files{claude: `{"commands":{"a":{"source":"x.md"},"b":{"content":"!` + "`ls`" + `","description":"d"}}}`, "x.md": ""}, "command a | command b d | inline shell: command b: ls"},
		{"globs", files{cursor: `{"agents":"team/a*.md","skills":"more/*"}`, "team/a1.md": "", "team/b.md": "", "more/m/SKILL.md": ""}, "skill m | agent a1"},
		{"inline shell", files{skill: "`#REF!` or `x`\n!`a`\n```!\nb\n```\n$ARGUMENTS!`c`"}, "skill s | inline shell: skill s: a | inline shell: skill s: c | inline shell: skill s: b"},
		{"powers in front matter", files{"agents/a.md": "---\nallowed-tools: [Read, Bash]\npermissionMode: bypass\nmcpServers:\n  m: {command: x}\nhooks:\n  Stop:\n  - hooks:\n    - command: y\n---"},
			"agent a | allowed tools: agent a: Read, Bash | permission mode: agent a: bypass | front-matter MCP server: agent a: m: x | front-matter hook: agent a: y event=Stop type=command"},
	})
}

func TestPartsKeplerDoesNotRun(t *testing.T) {
	checkCards(t, []cardCase{
		{"LSP", files{".lsp.json": `{"z":{"command":"zls","args":["-v"]}}`}, "LSP server: z: zls -v | not run LSP server z"},
		{"monitor", files{claude: `{"experimental":{"monitors":[{"name":"m","command":"tail"}]}}`}, "monitor: m: tail | not run monitor m"},
		{"bin", files{"bin/git*": ""}, "program on PATH: git: bin/git | script bin/git | not run program on PATH git"},
		{"workflow", files{"workflows/w.js": "", "workflows/notes.md": ""}, "workflow: w: workflows/w.js | script workflows/w.js | not run workflow w"},
		{"prose", files{"output-styles/o.md": "", "themes/t.json": "", "rules/r.mdc": ""}, "not run output style o | not run theme t | not run rule r"},
		{"settings file", files{"settings.json": `{"agent":"a","statusLine":{"command":"c"}}`}, "settings command: statusLine: c | not run default agent a | not run settings command statusLine"},
		{"npm", files{"package.json": `{"dependencies":{"a":"^1"},"peerDependencies":{"b":"2"}}`, "bun.lock": ""}, "npm packages: bun.lock: a=^1 b=2 | not run npm packages bun.lock"},
		{"app", files{codex: `{"apps":"./.app.json"}`, ".app.json": `{"apps":{"t":{"id":"1"}}}`}, "app connector: t: id=1 (codex) | not run app connector t"},
		{"binaries and new keys", files{claude: `{"binaries":{"t":1},"daemons":[]}`}, `downloaded programs: binaries: {"t":1} | not run downloaded programs binaries | not run manifest key daemons`},
	})
}

func TestCopilotsPlaces(t *testing.T) {
	const own = "com.github.copilot/"
	checkCards(t, []cardCase{
		{"hooks", files{"plugin.json": "{}", own + hooks: stopHook("a")}, "hook Stop command a (copilot)"},
		{"LSP servers", files{own + "lsp.json": `{"lspServers":{"a":{"command":"x"}}}`, "lsp-config/servers.json": `{"b":{"command":"y"}}`},
			"LSP server: b: y (copilot) | LSP server: a: x (copilot) | not run LSP server b | not run LSP server a"},
		{"prompts", files{own + "commands/c.md": "", own + "agents/a.agent.md": "---\nmcp-servers:\n  m: {command: x}\n---"},
			"command c (copilot) | agent a (copilot) | front-matter MCP server: agent a: m: x (copilot)"},
		{"a local server", files{".github/mcp.json": `{"a":{"type":"local","command":"x"}}`}, "server a stdio x (copilot)"},
	})
	for file, declared := range map[string]string{
		own + "extensions/e/extension.mjs": `{"com.example":{}}`, "extensions/e/extension.mjs": "{}",
		"more/e/extension.mjs": `["./more"]`, "e/extension.mjs": `{"paths":["e"],"exclusive":true}`,
	} {
		checkCards(t, []cardCase{{file, files{"plugin.json": `{"extensions":` + declared + "}", file: "", "docs/extension.mjs": ""},
			"extension: e: " + file + " (copilot) | script " + file + " | not run extension e"}})
	}
}

func TestServersThatCodexInstallsForASkill(t *testing.T) {
	with := func(text string) files { return files{skill: "", "skills/s/agents/openai.yaml": text} }
	const tools = "interface:\n  display_name: S\ndependencies:\n  tools:\n"
	checkCards(t, []cardCase{
		{"a command", with(tools + "  - {type: mcp, value: m, command: x}"), "skill s | skill's MCP server: m: x type=mcp value=m (codex)"},
		{"only a name", with(tools + "  - {type: mcp, value: m}"), "skill s"},
		{"broken", with(tools + "  - {type: mcp"), "skill s | unreadable wrong-type skills/s/agents/openai.yaml:0"},
	})
	remote := read(t, with(tools+"  - {type: mcp, value: m, url: 'https://mcp.example.com/a'}"))
	if got := powers.Of(&remote.Card).Servers; !reflect.DeepEqual(got, []string{"mcp.example.com"}) {
		t.Errorf("a policy sees the servers %q", got)
	}
}

func TestSettingsChannelsAndDependencies(t *testing.T) {
	c := read(t, files{kepler: `{
		"settings": {"n": {"type": "number", "default": 2, "min": 1, "max": 1e999}},
		"userConfig": [{"key": "token", "sensitive": "true"}],
		"variables": {"required": ["R"], "properties": {"R": {"enum": ["eu"]}}},
		"channels": [{"server": "chat", "userConfig": {"bot": {"required": true}}}],
		"dependencies": ["a", "b@m", {"name": "c", "version": "^1"}, "a"]}`}).Card
	got, err := json.Marshal(card.Card{Settings: c.Settings, Channels: c.Channels, Dependencies: c.Dependencies})
	for _, want := range []string{
		`"settings":[{"key":"n","type":"number","default":["2"],"min":1},{"key":"token","type":"string","sensitive":true},{"key":"R","type":"string","options":["eu"],"required":true}]`,
		`"channels":[{"server":"chat","settings":[{"key":"bot","type":"string","required":true}]}]`,
		`"dependencies":[{"name":"a"},{"name":"b","marketplace":"m"},{"name":"c","version":"^1"}]`,
	} {
		if !strings.Contains(string(got), want) {
			t.Errorf("%s (%v)\nlacks %s", got, err, want)
		}
	}
	if len(c.Warnings) != 1 || c.Warnings[0].Code != "channel-server" || c.Warnings[0].Line != 5 {
		t.Errorf("warnings: %+v", c.Warnings)
	}
}

func TestMagia(t *testing.T) {
	checkCards(t, []cardCase{{"every component", files{
		"manifest.json": `{"name":"a","components":{"mcpServers":["m.json"],"skills":["skills/sum.md"],"agents":["a.json"],"hooks":["h.js"],"commands":["c.md"],"widgets":["h.js"]}}`,
		"m.json":        `{"name":"srv","command":"node","args":["./server.js"]}`, "server.js": "", "skills/sum.md": "", "h.js": "", "c.md": "",
		"a.json": `{"name":"rev","description":"d","tools":["bash"]}`,
	}, "hook any javascript h.js (magia) | server srv stdio node ./server.js (magia) | skill sum (magia) | command c (magia) | agent rev d (magia) | " +
		"allowed tools: agent rev: bash (magia) | script h.js | script server.js | unreadable unknown-component h.js:0"}})
}

const pyproject = `[project]
name = "lint"
version = "0.1.0"
dependencies = ["ruff>=1"]
[project.entry-points."maestro.agents"]
lint = "pkg.agent:Lint"
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
`

func TestMaestro(t *testing.T) {
	want := func(name, stage string) string {
		return "agent lint Runs pkg.agent:Lint at the stage " + stage + " (maestro) | Maestro agent: lint: pkg.agent:Lint name=" + name + " stage=" + stage +
			` (maestro) | build backend: hatchling.build: requires=["hatchling"] (maestro) | Python dependency: ruff>=1: (maestro) | script src/pkg/agent.py`
	}
	with := func(source string) files { return files{"pyproject.toml": pyproject, "src/pkg/agent.py": source} }
	const plain = "class Lint(Base):\n    name = 'l'\n    stage: str = \"pre_review\"  # early\n"
	checkCards(t, []cardCase{
		{"literals", with(plain + "class Linter:\n    stage = 'x'\n"), want("l", "pre_review")},
		{"computed", with("class Lint:\n    name = 'l' + x\n    stage = STAGE\n"), want("unknown", "unknown")},
		{"assigned again", with(plain + "    stage = 'pre_deploy'\n    def __init__(self):\n        self.name = 'm'\n"), want("unknown", "unknown")},
		{"assigned under a condition", with(plain + "    if x:\n        stage = 'pre_deploy'\n"), want("l", "unknown")},
		{"assigned from outside", with(plain + "Lint.stage = 'pre_deploy'\n"), want("l", "unknown")},
		{"only in a docstring", with("class Lint:\n    \"\"\"\n    stage = 'x'\n    \"\"\"\n    name = 'l'\n"), want("l", "unknown")},
		{"a table in another case", files{"pyproject.toml": pyproject + "[Project.entry-points.\"maestro.agents\"]\nlint = \"x:Y\"\n", "src/pkg/agent.py": plain}, want("l", "pre_review")},
		{"tables of two tools", files{"m.py": "", "pyproject.toml": "[project]\ndependencies = ['x']\n[tool.poetry]\nbuild = 'm.py'\ndependencies = {python = '3', y = '^1'}\n" +
			"[tool.poetry.plugins.\"maestro.agents\"]\na = 'm:A'\n[tool.hatch.build.targets.wheel.hooks.custom]\npath = 'm.py'"},
			"agent a Runs m:A at the stage unknown (maestro) | Maestro agent: a: m:A name=unknown stage=unknown (maestro) | build backend: setuptools.build_meta:__legacy__: (maestro) | " +
				"Python dependency: x: (maestro) | Python dependency: y ^1: (maestro) | Python set-up code: tool.poetry.build: m.py (maestro) | " +
				`Python set-up code: tool.hatch.build.targets.wheel.hooks: {"custom":{"path":"m.py"}} (maestro) | script m.py`},
		{"Poetry, with set-up code", files{"pyproject.toml": "[tool.poetry.plugins.\"maestro.agents\"]\na = \"gone:A\"", "setup.py": ""},
			"agent a Runs gone:A at the stage unknown (maestro) | Maestro agent: a: gone:A name=unknown stage=unknown (maestro) | build backend: setuptools.build_meta:__legacy__: (maestro) | " +
				"Python set-up code: setup.py: setup.py (maestro) | script setup.py | not run Python set-up code setup.py | warning missing-script pyproject.toml:0"},
	})
}
