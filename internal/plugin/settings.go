package plugin

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/jsondoc"
	"orrery.internal/orrery/internal/manifest"
)

// readSettings adds what a manifest asks for: settings, channels and other plugins.
func (v view) readSettings(m *manifest.Manifest) {
	for _, setting := range v.settings(m.File, m.JSON) {
		isNew := v.first("setting", setting.Key)
		if isNew && v.onlyIn == "" {
			v.card.Settings = append(v.card.Settings, setting)
			v.isNewDefault(setting)
			continue
		}
		if isNew {
			v.notRun("setting", setting.Key, m.File)
		}
		v.addDefault(m.File, setting)
	}
	for _, channels := range declarations(m, "channels") {
		for channel := range channels.Items() {
			v.addChannel(m.File, channel)
		}
	}
	for dependencies := range m.JSON.Each("dependencies") {
		for dependency := range dependencies.Items() {
			v.addDependency(m.File, dependency)
		}
	}
}

func (v view) isNewDefault(setting card.Setting) bool {
	return len(setting.Default) > 0 && v.first("default", fmt.Sprintf("%q %q", setting.Key, setting.Default))
}

// addDefault shows the default of a setting that is not itself on the card, since an agent may fill it into a command.
func (v view) addDefault(file string, setting card.Setting) {
	if v.isNewDefault(setting) {
		v.listRunner(file, card.Runner{Kind: "setting default", Name: setting.Key, Command: strings.Join(setting.Default, ", ")})
	}
}

// settings reads the settings of a manifest or of a channel.
func (v view) settings(file string, owner jsondoc.Value) []card.Setting {
	var settings []card.Setting
	add := func(key string, object jsondoc.Value, required bool) {
		switch {
		case v.readAgentSetting(file, key, object):
		case !object.IsObject() || key == "":
			v.wrongType(file, object, fmt.Sprintf("the setting %.80q", key), `a named object with a "type" and a "title"`)
		default:
			if s := settingOf(key, object, required); v.spend(size(slices.Concat(s.Default, s.Options), nil, key, s.Title, s.Description)) {
				settings = append(settings, s)
			}
		}
	}
	for block := range owner.Each("settings", "userConfig") {
		for key, object := range block.Members() {
			add(key, object, false)
		}
		if !block.IsObject() {
			for object := range block.Items() {
				add(cmp.Or(object.Get("key").Str(), object.Get("name").Str()), object, false)
			}
		}
	}
	// Cursor's is a JSON Schema.
	schema, required := owner.Get("variables"), map[string]bool{}
	for key := range schema.Get("required").Items() {
		required[key.Str()] = true
	}
	for key, object := range schema.Get("properties").Members() {
		add(key, object, required[key])
	}
	return settings
}

func settingOf(key string, object jsondoc.Value, required bool) card.Setting {
	bound := func(keys ...string) *float64 {
		for value := range object.Each(keys...) {
			if n, ok := value.Number(); ok && !math.IsInf(n, 0) {
				return &n
			}
		}
		return nil
	}
	// A secret shown in the clear cannot be taken back, so anything but false marks one.
	sensitive := object.Get("sensitive")
	return card.Setting{
		Key: key, Type: cmp.Or(object.Get("type").Text(), "string"),
		Title: object.Get("title").Text(), Description: object.Get("description").Text(),
		Default: object.Get("default").Texts(), Options: append(object.Get("options").Texts(), object.Get("enum").Texts()...),
		Min: bound("min", "minimum"), Max: bound("max", "maximum"),
		Required: required || object.Get("required").IsTrue(), Multiple: object.Get("multiple").IsTrue(),
		Sensitive: sensitive.Exists() && !sensitive.IsFalse() || object.Get("writeOnly").IsTrue() || object.Get("format").Str() == "password",
	}
}

func (v view) addChannel(file string, object jsondoc.Value) {
	if !object.Get("server").IsString() {
		v.wrongType(file, object, "a channel", `an object whose "server" names one of the plugin's MCP servers`)
		return
	}
	channel := card.Channel{Server: object.Get("server").Str(), DisplayName: object.Get("displayName").Text(), Settings: v.settings(file, object)}
	if v.onlyIn != "" {
		if v.first("channel", channel.Server) {
			v.notRun("channel", channel.Server, file)
		}
		for _, setting := range channel.Settings {
			v.addDefault(file, setting)
		}
		return
	}
	v.first("channel", channel.Server)
	for _, setting := range channel.Settings {
		v.isNewDefault(setting)
	}
	if !v.spend(len(channel.Server) + len(channel.DisplayName) + len(v.card.MCPServers)) {
		return
	}
	v.card.Channels = append(v.card.Channels, channel)
	if !slices.ContainsFunc(v.card.MCPServers, func(server card.MCPServer) bool { return server.Name == channel.Server }) {
		v.warn(placeOf(file, object), "channel-server", fmt.Sprintf("the channel's server %q is not one of the plugin's MCP servers", channel.Server),
			"Declare that server in .mcp.json.")
	}
}

func (v view) addDependency(file string, item jsondoc.Value) {
	needed := card.Dependency{Name: item.Get("name").Str(), Marketplace: item.Get("marketplace").Text(), Version: item.Get("version").Text()}
	if item.IsString() {
		needed.Name, needed.Marketplace, _ = strings.Cut(item.Str(), "@")
	}
	if needed.Name == "" {
		v.wrongType(file, item, "a dependency", `"name", "name@marketplace" or an object with a "name"`)
	} else if key := fmt.Sprintf("%q", needed); v.spend(len(key)) && v.once("dependency", key) {
		v.card.Dependencies = append(v.card.Dependencies, needed)
	}
}
