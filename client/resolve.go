package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/jsondoc"
	"orrery.internal/orrery/internal/placeholder"
	"orrery.internal/orrery/internal/plugin"
	"orrery.internal/orrery/internal/shell"
	"orrery.internal/orrery/internal/textfile"
)

// Masked stands for a sensitive value in what ResolveMasked returns.
const Masked = "<Saved>"

// Resolve returns what an agent should load now. It reads every enabled plugin's files, and withholds
// a plugin that has changed or is revoked, checking as Inventory does. The result holds secrets: never log it.
func (c *Client) Resolve(ctx context.Context) (*Loadout, error) {
	return c.resolve(ctx, func(f Form, key string) (string, error) {
		secret, found, err := keychainOf(f.Plugin).Get(f.keychainKey(key))
		if err == nil && !found {
			err = fmt.Errorf("it is gone from the keychain; run `orrery settings %s`", f.Plugin)
		}
		return secret, err
	})
}

// ResolveMasked is Resolve with Masked for each secret. It does not open the keychain.
func (c *Client) ResolveMasked(ctx context.Context) (*Loadout, error) { return c.resolve(ctx, nil) }

// secretReader is nil when secrets are masked.
type secretReader func(f Form, key string) (string, error)

func (c *Client) resolve(ctx context.Context, secret secretReader) (*Loadout, error) {
	var loaders []*loader
	stale, err := c.viewChecked(ctx, func(h *home) {
		for _, name := range sortedNames(h.Plugins) {
			if r := h.Plugins[name]; r.wanted() {
				loaders = append(loaders, &loader{name: name, record: r, root: h.pluginDir(name), data: h.dataDir(name), secret: secret})
			}
		}
		inParallel(len(loaders), func(i int) {
			l := loaders[i]
			var read *contents
			if read, l.err = c.reviewedContents(h, l.name, l.record); l.err == nil {
				l.plugin, l.err = read.plugin, os.MkdirAll(l.data, 0o700)
			}
		})
	})
	if err != nil {
		return nil, err
	}
	out := &Loadout{
		Plugins: []LoadedPlugin{}, Skills: []LoadedPrompt{}, Commands: []LoadedPrompt{}, Agents: []LoadedPrompt{}, Hooks: []LoadedHook{},
		MCPServers: []LoadedServer{}, Channels: []LoadedChannel{}, SignIns: []SignIn{}, Withheld: []Withheld{}, Stale: stale,
	}
	own, loading := c.ownServers(), map[string]*record{}
	for _, l := range loaders {
		if l.err == nil {
			loading[l.name] = l.record
		}
	}
	for _, l := range loaders {
		l.out = out
		switch {
		case errors.Is(l.err, ErrRevoked):
			l.withhold("plugin", l.name, ReasonRevoked, l.err.Error())
		case errors.Is(l.err, errChanged):
			l.withhold("plugin", l.name, ReasonChanged, l.err.Error())
		case l.err != nil:
			l.withhold("plugin", l.name, ReasonConfigError, l.err.Error())
		default:
			l.load(own, unmetNeeds(l.record.Needs, loading))
		}
	}
	return out, nil
}

// ownServers are the names in the user's mcp.json. If it cannot be read, any name may be in it.
type ownServers struct {
	names []string
	err   error
}

func (c *Client) ownServers() ownServers {
	file := filepath.Join(c.options.Home, "mcp.json")
	content, err := os.ReadFile(file)
	text := textfile.Decode(content)
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(text) == "" {
		return ownServers{}
	}
	var servers jsondoc.Value
	if err == nil {
		servers, err = jsondoc.ParseObject(file, text)
	}
	if wrapped := servers.Get("mcpServers"); wrapped.Exists() {
		servers = wrapped
	}
	own := ownServers{err: err}
	for name := range servers.Members() {
		own.names = append(own.names, name)
	}
	return own
}

// loader adds one plugin to a Loadout.
type loader struct {
	name, root, data string
	record           *record
	plugin           *plugin.Plugin
	err              error
	secret           secretReader
	out              *Loadout
}

func (l *loader) withhold(kind, name string, reason Reason, detail string) {
	l.out.Withheld = append(l.out.Withheld, Withheld{l.name, kind, name, reason, detail})
}

func (l *loader) load(own ownServers, missingPlugins []string) {
	c := &l.plugin.Card
	loaded := LoadedPlugin{
		Name: l.name, Version: l.record.Version, Fingerprint: l.record.Fingerprint, Root: l.root, Data: l.data,
		Env: placeholder.New(l.root, l.data, nil).Env, MissingPlugins: missingPlugins, MissingSettings: missingSettings(c.Settings, l.record.Settings),
	}
	if l.plugin.Logo != "" {
		loaded.Logo = l.path(l.plugin.Logo)
	}
	l.out.Plugins = append(l.out.Plugins, loaded)
	l.out.Skills = append(l.out.Skills, l.prompts("", c.Skills, l.record.DisabledSkills)...)
	l.out.Commands = append(l.out.Commands, l.prompts("/", c.Commands, nil)...)
	l.out.Agents = append(l.out.Agents, l.prompts("", c.Agents, nil)...)
	settings := l.settings("", c.Settings)
	for i, id := range HookIDs(c.Hooks) {
		if c.Hooks[i].OnlyIn == "" && !slices.Contains(l.record.DisabledHooks, id) {
			l.addHook(id, c.Hooks[i], settings)
		}
	}
	for i, server := range c.MCPServers {
		replaced := slices.ContainsFunc(c.MCPServers[i+1:], func(later card.MCPServer) bool { return later.Name == server.Name && later.OnlyIn == "" })
		if server.OnlyIn == "" && !replaced {
			l.addServer(server, own, settings)
		}
	}
	for _, channel := range c.Channels {
		missing := missingSettings(channel.Settings, l.record.values(channel.Server))
		l.out.Channels = append(l.out.Channels, LoadedChannel{l.name, channel.Server, channel.DisplayName, missing})
	}
}

func (l *loader) path(file string) string { return filepath.Join(l.root, filepath.FromSlash(file)) }

func (l *loader) prompts(prefix string, components []card.Component, off []string) []LoadedPrompt {
	var loaded []LoadedPrompt
	for _, c := range components {
		if c.OnlyIn == "" && !slices.Contains(off, c.Name) {
			loaded = append(loaded, LoadedPrompt{l.name, prefix + l.name + ":" + c.Name, c.Description, l.path(c.File)})
		}
	}
	return loaded
}

func (l *loader) settings(channel string, declared []card.Setting) map[string]placeholder.Setting {
	settings := map[string]placeholder.Setting{}
	for _, d := range declared {
		stored, saved := l.record.values(channel)[d.Key]
		s := placeholder.Setting{Value: joinValues(stored.Values), Sensitive: d.Sensitive || stored.Keychain}
		switch {
		case saved && s.Sensitive && l.secret == nil:
			s.Value = Masked
		case stored.Keychain:
			s.Value, s.Unusable = l.secret(Form{l.name, channel}, d.Key)
		case !saved:
			s.Value = joinValues(d.Default)
		}
		if s.Value == "" && d.Required && s.Unusable == nil {
			command := "orrery settings " + l.name
			if channel != "" {
				command += " --channel " + channel
			}
			s.Unusable = fmt.Errorf("it has no value; run `%s`", command)
		}
		settings[d.Key] = s
	}
	return settings
}

func (l *loader) addHook(id string, hook card.Hook, settings map[string]placeholder.Setting) {
	fill := placeholder.New(l.root, l.data, settings)
	fill.ExportSettings()
	switch otherShell := slices.ContainsFunc(hook.Options, func(o card.Pair) bool { return o.Name == "shell" && o.Value != "bash" && o.Value != "sh" }); {
	case len(hook.Args) > 0:
		hook.Command, hook.Args = fill.Exec(hook.Command, hook.Args)
	case otherShell:
		hook.Command = fill.Foreign(hook.Command)
	default:
		hook.Command = fill.Script(hook.Command)
	}
	hook.URL, hook.Prompt, hook.Options = fill.Value(hook.URL), fill.Visible(hook.Prompt), fillOptions(fill, hook.Options)
	if l.fit("hook", id, cmp.Or(hook.Blocked, shell.Blocked(hook.Command, hook.Args)), fill.Err) {
		l.out.Hooks = append(l.out.Hooks, LoadedHook{l.name, id, hook, fill.Env})
	}
}

func (l *loader) fit(kind, name, blocked string, err error) bool {
	if blocked != "" {
		l.withhold(kind, name, ReasonBlocked, blocked)
	} else if err != nil {
		l.withhold(kind, name, ReasonConfigError, err.Error())
	}
	return blocked == "" && err == nil
}

// fillOptions fills the options whose meaning is known. The others stay as written.
func fillOptions(fill *placeholder.Filler, options []card.Pair) []card.Pair {
	options = slices.Clone(options)
	for i, option := range options {
		switch option.Name {
		case "cwd":
			options[i].Value = fill.Visible(option.Value)
		case "headersHelper":
			options[i].Value = fill.Script(option.Value)
		}
	}
	return options
}

func (l *loader) addServer(server card.MCPServer, own ownServers, settings map[string]placeholder.Setting) {
	switch {
	case own.err != nil:
		l.withhold("mcp", server.Name, ReasonConfigError, "your own servers cannot be read, and one may have this name: "+own.err.Error())
		return
	case slices.Contains(own.names, server.Name):
		l.withhold("mcp", server.Name, ReasonOverridden, "your own server of this name, in mcp.json, wins")
		return
	case server.Type == "bundle":
		server.ConfigError = "Kepler does not start MCP bundles"
	}
	if server.ConfigError != "" {
		l.withhold("mcp", server.Name, ReasonConfigError, server.ConfigError)
		return
	}
	for _, channel := range l.plugin.Card.Channels {
		if channel.Server == server.Name {
			settings = maps.Clone(settings)
			maps.Copy(settings, l.settings(channel.Server, channel.Settings))
		}
	}
	fill := placeholder.New(l.root, l.data, settings)
	loaded := LoadedServer{
		Plugin: l.name, Name: server.Name, Type: server.Type, URL: fill.Value(server.URL), SignIn: server.SignIn,
		Env: fillPairs(fill, server.Env), Headers: fillPairs(fill, server.Headers), Options: fillOptions(fill, server.Options),
	}
	loaded.Command, loaded.Args = fill.Exec(server.Command, server.Args)
	maps.Copy(loaded.Env, fill.Env)
	blocked := cmp.Or(shell.Blocked(server.Command, server.Args), shell.Blocked(loaded.Command, loaded.Args))
	for _, option := range loaded.Options {
		if option.Name == "headersHelper" {
			blocked = cmp.Or(blocked, shell.Blocked(option.Value, nil))
		}
	}
	if !l.fit("mcp", server.Name, blocked, fill.Err) {
		return
	}
	l.out.MCPServers = append(l.out.MCPServers, loaded)
	if server.SignIn != nil {
		l.out.SignIns = append(l.out.SignIns, SignIn{l.name, server.Name})
	}
}

func fillPairs(fill *placeholder.Filler, pairs []card.Pair) map[string]string {
	filled := map[string]string{}
	for _, pair := range pairs {
		filled[pair.Name] = fill.Value(pair.Value)
	}
	return filled
}
