package plugin

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/jsondoc"
	"orrery.internal/orrery/internal/manifest"
)

// eachNamed visits a map from names to objects, with or without a wrapper key around it.
func (v view) eachNamed(file string, doc jsondoc.Value, what string, wrappers []string, visit func(name string, object jsondoc.Value)) {
	if !doc.IsObject() {
		v.wrongType(file, doc, "the "+what+" list", "an object that maps names to their settings")
	}
	for name, value := range doc.Members() {
		isWrapper := slices.ContainsFunc(wrappers, func(key string) bool { return strings.EqualFold(key, name) })
		// A server may itself be called "servers".
		isServer := name == "servers" && (value.Get("command").IsString() || value.Get("url").IsString())
		switch {
		case v.err != nil || isRemark(name, value):
		case !value.IsObject():
			v.wrongType(file, value, fmt.Sprintf("the %s %.80q", what, name), "an object")
		case isWrapper && !isServer:
			v.eachNamed(file, value, what, nil, visit)
		default:
			visit(name, value)
		}
	}
}

func (v view) readServers(file string, doc jsondoc.Value) {
	v.eachNamed(file, doc, "MCP server", []string{"mcpServers", "mcp_servers", "servers"}, func(name string, object jsondoc.Value) {
		v.addServer(placeOf(file, object), name, membersOf(object))
	})
}

func (v view) addServer(at place, name string, keys members) {
	server := card.MCPServer{
		Name: name, Type: keys.text("type"), Command: keys.text("command"), Args: keys.list("args"), Env: keys.table("env"),
		URL: keys.text("url"), Headers: keys.table("headers"), Origin: v.origin(at.file),
	}
	switch {
	case server.Type == "streamable-http", server.Type == "" && server.Command == "" && server.URL != "":
		server.Type = "http"
	case server.Type == "", server.Type == "local" && v.onlyIn == manifest.Copilot:
		server.Type = "stdio"
	}
	signInError := readSignIn(&server, &keys)
	server.ConfigError = cmp.Or(transportError(server), signInError)
	server.Options = keys.pairs()
	pairs := slices.Concat(server.Env, server.Headers, server.Options)
	if !v.spend(size(server.Args, pairs, name, server.Command, server.URL, at.file)) {
		return
	}
	v.card.MCPServers = append(v.card.MCPServers, server)
	v.checkValues(at, name, server.URL)
	v.checkCommand(at, server.Command, server.Args, pairs)
	for _, option := range server.Options {
		if strings.EqualFold(option.Name, "headersHelper") || option.Name == "http_headers_helper" {
			v.addRunner(at, card.Runner{Kind: "MCP headers helper", Name: name, Command: option.Value})
		}
	}
}

func transportError(server card.MCPServer) string {
	switch server.Type {
	case "stdio":
		if server.Command == "" {
			return "not configured: it has no command or URL"
		}
	case "http", "sse", "ws":
		if server.URL == "" {
			return "not configured: its URL is empty"
		}
	default:
		return fmt.Sprintf("the type %.40q is unknown; use stdio, http, sse or ws", server.Type)
	}
	return ""
}

// readSignIn takes the keys that it can show in full as a sign-in, and returns what is wrong with them.
func readSignIn(server *card.MCPServer, keys *members) (configError string) {
	oauth := keys.take("oauth", jsondoc.Value.Exists)
	if !oauth.Exists() {
		// Cursor's and Codex's keys also mean a sign-in, and stay among the options.
		for _, m := range *keys {
			if m.key == "auth" && m.value.IsObject() || m.key == "oauth_resource" {
				server.SignIn = &card.SignIn{ClientID: m.value.Get("CLIENT_ID").Str()}
			}
		}
		return ""
	}
	block := membersOf(oauth)
	signIn := card.SignIn{
		ClientID:     block.take("clientId", jsondoc.Value.IsString).Str(),
		CallbackPort: port(block.take("callbackPort", func(v jsondoc.Value) bool { return port(v) != 0 })),
		Scopes:       block.take("scopes", jsondoc.Value.IsString).Str(),
	}
	for _, m := range block {
		*keys = append(*keys, member{"oauth." + m.key, m.value})
		switch m.key {
		case "clientId":
			configError = "oauth.clientId must be a string"
		case "callbackPort":
			configError = "oauth.callbackPort must be a whole number from 1 to 65535"
		case "scopes":
			configError = "oauth.scopes must be one string, with spaces between the scopes"
		}
	}
	switch {
	case !oauth.IsObject():
		*keys = append(*keys, member{"oauth", oauth})
		return "oauth must be an object"
	case server.Type == "stdio":
		configError = "oauth is for remote servers, and this one is a local command"
	}
	server.SignIn = &signIn
	return configError
}

// port is 0 unless v is a TCP port.
func port(v jsondoc.Value) int {
	if n, _ := v.Number(); n >= 1 && n <= math.MaxUint16 && n == math.Trunc(n) {
		return int(n)
	}
	return 0
}

func isBundle(written string) bool {
	return strings.Contains(written, "://") || slices.Contains([]string{".mcpb", ".dxt"}, strings.ToLower(path.Ext(written)))
}

// addBundle lists a packaged server, whose command is inside an archive.
func (v view) addBundle(at place, written string) {
	server := card.MCPServer{Name: withoutExt(path.Base(written)), Type: "bundle", Origin: v.origin(at.file)}
	if strings.Contains(written, "://") {
		server.URL = written
	} else {
		server.Command = written
		v.addScript(at, written, nil)
	}
	v.unreadable(at, "mcp-bundle", fmt.Sprintf("what the MCP bundle %q runs is inside the bundle", written), "Declare the server's command in .mcp.json.")
	if v.err == nil {
		v.card.MCPServers = append(v.card.MCPServers, server)
	}
}

func (v view) readLanguageServers(file string, doc jsondoc.Value) {
	v.eachNamed(file, doc, card.RunnerLSP, []string{"lspServers"}, func(name string, object jsondoc.Value) {
		v.addOthersRunner(placeOf(file, object), runnerOf(card.RunnerLSP, name, object))
	})
}

func (v view) readMonitors(file string, doc jsondoc.Value) {
	for monitor := range doc.Items() {
		if monitor.Get("command").Exists() {
			v.addOthersRunner(placeOf(file, monitor), runnerOf("monitor", monitor.Get("name").Text(), monitor))
		} else if wrapped := monitor.Get("monitors"); wrapped.Exists() {
			v.readMonitors(file, wrapped)
		} else {
			v.wrongType(file, monitor, "a monitor", `an object with a "name" and a "command"`)
		}
	}
}

// readApps lists Codex's hosted connectors.
func (v view) readApps(file string, doc jsondoc.Value) {
	v.eachNamed(file, doc, "app connector", []string{"apps"}, func(name string, object jsondoc.Value) {
		v.addOthersRunner(placeOf(file, object), runnerOf("app connector", name, object))
	})
}
