package client

import (
	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/placeholder"
)

// Loadout is what an agent should load. Everything in its lists is reviewed, switched on and fit to start.
type Loadout struct {
	Plugins    []LoadedPlugin  `json:"plugins"`
	Skills     []LoadedPrompt  `json:"skills"`
	Commands   []LoadedPrompt  `json:"commands"`
	Agents     []LoadedPrompt  `json:"agents"`
	Hooks      []LoadedHook    `json:"hooks"`
	MCPServers []LoadedServer  `json:"mcpServers"`
	Channels   []LoadedChannel `json:"channels"`
	// SignIns are the servers that declare a browser sign-in. Only the agent knows which are signed in already.
	SignIns []SignIn `json:"signIns"`
	// Withheld is what is switched on but must not load, with the reason.
	Withheld []Withheld `json:"withheld"`
	// Stale are the marketplaces whose latest revocations are not known. Their plugins load all the same.
	Stale []StaleCheck `json:"stale,omitempty"`
}

// LoadedPlugin is a plugin that loads.
type LoadedPlugin struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Fingerprint string `json:"fingerprint"`
	Root        string `json:"root"`
	Data        string `json:"data"`
	// Logo is the path of its icon, if it has one.
	Logo string `json:"logo,omitempty"`
	// Env is for any script that one of its skills or commands runs.
	Env map[string]string `json:"env"`
	// MissingPlugins are its dependencies that do not load at a version that fits.
	MissingPlugins []string `json:"missingPlugins,omitempty"`
	// MissingSettings are its required settings that have no value.
	MissingSettings []string `json:"missingSettings,omitempty"`
}

// Fill puts the plugin's folders into the text of one of its skills, commands or agents.
func (p LoadedPlugin) Fill(text string) string {
	return placeholder.New(p.Root, p.Data, nil).Paths(text)
}

// LoadedPrompt is a skill, a command or an agent.
type LoadedPrompt struct {
	Plugin string `json:"plugin"`
	// Name is plugin:skill, /plugin:command or plugin:agent.
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Path        string `json:"path"`
}

// LoadedHook is a hook with its placeholders filled. Env goes on top of the agent's own environment.
type LoadedHook struct {
	Plugin string `json:"plugin"`
	ID     string `json:"id"`
	card.Hook
	Env map[string]string `json:"env"`
}

// LoadedServer is an MCP server with its placeholders filled. Env goes on top of the agent's own environment.
type LoadedServer struct {
	Plugin  string            `json:"plugin"`
	Name    string            `json:"name"`
	Type    string            `json:"type"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Options []card.Pair       `json:"options,omitempty"`
	SignIn  *card.SignIn      `json:"signIn,omitempty"`
}

// LoadedChannel is a chat channel that a plugin offers.
type LoadedChannel struct {
	Plugin      string `json:"plugin"`
	Server      string `json:"server"`
	DisplayName string `json:"displayName,omitempty"`
	// MissingSettings must be asked for when the user connects it.
	MissingSettings []string `json:"missingSettings,omitempty"`
}

// SignIn names a server that signs in through the browser.
type SignIn struct {
	Plugin string `json:"plugin"`
	Server string `json:"server"`
}

// Withheld is a plugin, a hook or an MCP server that must not load.
type Withheld struct {
	Plugin string `json:"plugin"`
	// Kind is "plugin", "hook" or "mcp". Name is a hook's id or a server's name.
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Reason Reason `json:"reason"`
	Detail string `json:"detail"`
}

// Reason says why something is withheld, in the words that Kepler shows.
type Reason string

// The reasons.
const (
	ReasonChanged     Reason = "Changed on disk"
	ReasonRevoked     Reason = "Revoked"
	ReasonConfigError Reason = "Config error"
	ReasonBlocked     Reason = "Blocked"
	ReasonOverridden  Reason = "Overridden"
)
