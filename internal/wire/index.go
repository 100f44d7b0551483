// Package wire holds the types that cross HTTP between a registry and its clients, and a client for them.
package wire

import (
	"encoding/json"
	"net/url"
	"path"
)

// Index is a served marketplace.json.
type Index struct {
	Name        string `json:"name"`
	Owner       Person `json:"owner"`
	Description string `json:"description,omitempty"`
	// UpstreamName is what the source calls the marketplace. A dependency may use it.
	UpstreamName string `json:"upstreamName,omitempty"`
	// Revision is clock-based and only rises. The index's signature repeats it.
	Revision int64        `json:"revision"`
	Plugins  []IndexEntry `json:"plugins"`
	// Renames maps a plugin's former name to its present one, or to null if it was withdrawn.
	Renames map[string]*string `json:"renames,omitempty"`
	// Revoked are the fingerprints that must not run, and Reinstated those that once were and may again.
	Revoked    []Revocation `json:"revoked,omitempty"`
	Reinstated []Revocation `json:"reinstated,omitempty"`
}

// Person is an owner or an author.
type Person struct {
	Name  string `json:"name"`
	Email string `json:"email,omitempty"`
	URL   string `json:"url,omitempty"`
}

// Listing is how a marketplace presents a plugin. Changing it makes no release.
type Listing struct {
	DisplayName string   `json:"displayName,omitempty"`
	Description string   `json:"description"`
	Category    string   `json:"category"`
	Keywords    []string `json:"keywords,omitempty"`
	Author      *Person  `json:"author,omitempty"`
	Homepage    string   `json:"homepage,omitempty"`
	Repository  string   `json:"repository,omitempty"`
	License     string   `json:"license,omitempty"`
}

// IndexEntry is a plugin at its latest release.
type IndexEntry struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Listing
	Components
	Source      IndexSource `json:"source"`
	Fingerprint string      `json:"fingerprint"`
	Tarball     Tarball     `json:"tarball"`
	// Deprecated says why the plugin should no longer be chosen. It is never empty for one that is deprecated.
	Deprecated string `json:"deprecated,omitempty"`
	// UpstreamName is, for a picked plugin, what its own source calls its marketplace. A dependency may use it.
	UpstreamName string `json:"upstreamName,omitempty"`
}

// Components repeat, in an entry, what only a release's Kepler manifest declares, for the agents that do not read it.
type Components struct {
	Strict       *bool           `json:"strict,omitempty"`
	Skills       json.RawMessage `json:"skills,omitempty"`
	Commands     json.RawMessage `json:"commands,omitempty"`
	Agents       json.RawMessage `json:"agents,omitempty"`
	OutputStyles json.RawMessage `json:"outputStyles,omitempty"`
	Themes       json.RawMessage `json:"themes,omitempty"`
	Hooks        json.RawMessage `json:"hooks,omitempty"`
	MCPServers   json.RawMessage `json:"mcpServers,omitempty"`
	LSPServers   json.RawMessage `json:"lspServers,omitempty"`
	UserConfig   json.RawMessage `json:"userConfig,omitempty"`
	Channels     json.RawMessage `json:"channels,omitempty"`
	Dependencies json.RawMessage `json:"dependencies,omitempty"`
	Monitors     json.RawMessage `json:"monitors,omitempty"`
	Workflows    json.RawMessage `json:"workflows,omitempty"`
	Experimental json.RawMessage `json:"experimental,omitempty"`
}

// IndexSource is the release's tag in the registry's own git view, never upstream.
type IndexSource struct {
	Source string `json:"source"`
	URL    string `json:"url"`
	Ref    string `json:"ref"`
}

// Tarball locates a release's bytes. Its signature is at URL + SignatureSuffix.
type Tarball struct {
	URL    string `json:"url"`
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
}

// SignatureSuffix turns the address of a file into that of its signature.
const SignatureSuffix = ".minisig"

// KeyPath is where a registry serves its public key.
const KeyPath = "/minisign.pub"

// IndexPath is where a registry serves a marketplace's index. Names need no escaping.
func IndexPath(marketplace string) string { return "/m/" + marketplace + "/marketplace.json" }

// GitPath is where a registry serves a marketplace as a git repository or, if plugin is not empty, one plugin.
func GitPath(marketplace, plugin string) string { return path.Join("/m", marketplace, plugin) + ".git" }

// PythonPath is where a registry serves a marketplace's Maestro plugins as a Python index.
func PythonPath(marketplace string) string { return "/m/" + marketplace + "/simple/" }

// PagePath is a marketplace's page or, if plugin is not empty, a plugin's.
func PagePath(marketplace, plugin string) string { return path.Join("/m", marketplace, plugin) }

// ReleasePath is a release's page.
func ReleasePath(marketplace, plugin, version string) string {
	return PagePath(marketplace, plugin) + "?version=" + url.QueryEscape(version)
}

// QueuePath is the page of the releases that wait for a reviewer.
const QueuePath = "/review"

// TarballPath is where a registry serves a release.
func TarballPath(marketplace, plugin, version string) string {
	return "/m/" + marketplace + "/" + plugin + "/" + version + ".tar.gz"
}
