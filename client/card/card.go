// Package card holds the review card: everything a plugin can run, and everything else it adds.
//
// A card is derived from a plugin's files. Its strings are the author's own, never shortened or
// expanded, so whoever displays one must escape it.
package card

// Card lists a plugin's parts in the order Kepler shows them.
type Card struct {
	Hooks      []Hook      `json:"hooks"`
	MCPServers []MCPServer `json:"mcpServers"`
	Skills     []Component `json:"skills"`
	Commands   []Component `json:"commands"`
	Agents     []Component `json:"agents"`
	Channels   []Channel   `json:"channels"`
	Settings   []Setting   `json:"settings"`
	// Runners are the places besides hooks and MCP servers where code can run.
	Runners []Runner `json:"runners"`
	// Scripts are the bundled files that a command names.
	Scripts []Script `json:"scripts"`
	// NotRun are the parts that Kepler does not run yet.
	NotRun       []Part       `json:"notRun"`
	Dependencies []Dependency `json:"dependencies"`
	// Unreadable are the parts that could not be parsed, and so may hold anything.
	Unreadable []Finding `json:"unreadable"`
	Warnings   []Finding `json:"warnings"`
	// Hosts are the first 500 that the plugin's code has in URLs.
	Hosts []string `json:"hosts,omitempty"`
	// Descriptors are the manifests, and files like them, that no code of the plugin mentions.
	Descriptors []Descriptor `json:"descriptors,omitempty"`
}

// Descriptor is a file in which a new version, name or description is no change of powers.
type Descriptor struct {
	Path string `json:"path"`
	// Rest is a hash of all else that it says, and empty if that is nothing.
	Rest string `json:"rest,omitempty"`
}

// Origin says where a part is declared.
type Origin struct {
	File string `json:"file"`
	// OnlyIn names the other agents that load the part, as in "cursor, codex". It is empty for what Kepler reads.
	OnlyIn string `json:"onlyIn,omitempty"`
}

// Hook is one action on one event.
type Hook struct {
	Event   string `json:"event"`
	Matcher string `json:"matcher,omitempty"`
	If      string `json:"if,omitempty"`
	Type    string `json:"type"`
	Command string `json:"command,omitempty"`
	// Args, when present, make Command run without a shell.
	Args   []string `json:"args,omitempty"`
	URL    string   `json:"url,omitempty"`
	Prompt string   `json:"prompt,omitempty"`
	// Options are the hook's other keys, such as a shell, a timeout or headers.
	Options []Pair `json:"options,omitempty"`
	// Blocked says what the command does that is on the blocked list. Such a hook is refused.
	Blocked string `json:"blocked,omitempty"`
	Origin
}

// MCPServer is a local command or a remote URL.
type MCPServer struct {
	Name    string   `json:"name"`
	Type    string   `json:"type"`
	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	Env     []Pair   `json:"env,omitempty"`
	URL     string   `json:"url,omitempty"`
	Headers []Pair   `json:"headers,omitempty"`
	// Options are the server's other keys, such as its working folder.
	Options []Pair  `json:"options,omitempty"`
	SignIn  *SignIn `json:"signIn,omitempty"`
	// ConfigError says why the server will not start.
	ConfigError string `json:"configError,omitempty"`
	Origin
}

// SignIn is a server's declared browser sign-in.
type SignIn struct {
	ClientID     string `json:"clientId,omitempty"`
	CallbackPort int    `json:"callbackPort,omitempty"`
	Scopes       string `json:"scopes,omitempty"`
}

// Pair is a name with its value as written.
type Pair struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Component is a skill, a command or an agent. Its name has no plugin prefix.
type Component struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Origin
}

// Channel is a chat channel carried by one of the plugin's MCP servers.
type Channel struct {
	Server      string    `json:"server"`
	DisplayName string    `json:"displayName,omitempty"`
	Settings    []Setting `json:"settings,omitempty"`
}

// Setting is a value that the plugin asks its user for.
type Setting struct {
	Key         string   `json:"key"`
	Type        string   `json:"type"`
	Title       string   `json:"title,omitempty"`
	Description string   `json:"description,omitempty"`
	Default     []string `json:"default,omitempty"`
	Options     []string `json:"options,omitempty"`
	Min         *float64 `json:"min,omitempty"`
	Max         *float64 `json:"max,omitempty"`
	Required    bool     `json:"required,omitempty"`
	Sensitive   bool     `json:"sensitive,omitempty"`
	Multiple    bool     `json:"multiple,omitempty"`
}

// Runner is something that runs code or grants the right to: an LSP server, a file in bin/, shell
// inside a skill or a command, an allowed-tools list.
type Runner struct {
	// Kind is a short phrase for people, such as "LSP server".
	Kind    string   `json:"kind"`
	Name    string   `json:"name"`
	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	Options []Pair   `json:"options,omitempty"`
	Origin
}

// Script is a bundled file that a command names.
type Script struct {
	Path       string `json:"path"`
	Size       int64  `json:"size"`
	Executable bool   `json:"executable"`
	// Fetches are a shell script's lines that download or run a package.
	Fetches []string `json:"fetches,omitempty"`
}

// Part is a piece of the plugin that only other agents load.
type Part struct {
	// Kind is a short phrase for people, such as "output style".
	Kind string `json:"kind"`
	Name string `json:"name"`
	File string `json:"file"`
}

// Dependency is another plugin that this one needs.
type Dependency struct {
	Name        string `json:"name"`
	Marketplace string `json:"marketplace,omitempty"`
	Version     string `json:"version,omitempty"`
}

// Finding is something a reviewer should know about one file.
type Finding struct {
	// Code names the kind of finding, for programs.
	Code    string `json:"code"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
	// Fix tells the author what to change.
	Fix string `json:"fix,omitempty"`
}
