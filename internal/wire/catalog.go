package wire

import (
	"time"

	"orrery.internal/orrery/client/card"
)

// Audience says who can see a marketplace.
type Audience string

// The audiences, from the narrowest.
const (
	AudienceMembers  Audience = "members"
	AudienceSignedIn Audience = "signed-in"
	AudiencePublic   Audience = "public"
)

// Marketplace is one marketplace in a registry.
type Marketplace struct {
	Name        string     `json:"name"`
	URL         string     `json:"url" doc:"The address to give to 'orrery marketplace add'."`
	Description string     `json:"description,omitempty"`
	Hosted      bool       `json:"hosted" doc:"It is published to, and mirrors nothing."`
	Audience    Audience   `json:"audience" enum:"members,signed-in,public"`
	Commit      string     `json:"commit" doc:"The commit last mirrored; empty for a folder."`
	Revision    int64      `json:"revision"`
	Plugins     int        `json:"plugins" doc:"How many plugins are listed."`
	Problems    []Problem  `json:"problems"`
	SyncedAt    *time.Time `json:"syncedAt,omitempty" doc:"When the source was last read successfully."`
	Mirror      *Mirror    `json:"mirror,omitempty" doc:"Shown to its admins only."`
	Policy      *Policy    `json:"policy,omitempty" doc:"Shown to its publishers and reviewers."`
}

// Marketplaces is every marketplace that the caller can see.
type Marketplaces struct {
	Marketplaces []Marketplace `json:"marketplaces"`
}

// Problem is something that could not be mirrored as upstream has it.
type Problem struct {
	Plugin  string `json:"plugin" doc:"Empty when the problem concerns the whole marketplace."`
	Message string `json:"message"`
}

// Plugin is a plugin with all its releases.
type Plugin struct {
	Marketplace string `json:"marketplace"`
	Name        string `json:"name"`
	Listing
	Owners     []string  `json:"owners,omitempty" doc:"Who may publish it, in a hosted marketplace. Shown to its publishers."`
	Listed     bool      `json:"listed" doc:"False once the plugin has left its source, or has no live release."`
	Deprecated *Decision `json:"deprecated,omitempty"`
	Latest     *Release  `json:"latest,omitempty" doc:"Absent if no release is live."`
	Releases   []Release `json:"releases" doc:"The latest and then newest first, without cards. Held and rejected ones are shown to reviewers and owners."`
	Problems   []Problem `json:"problems"`
}

// State is where a release stands.
type State string

// The states.
const (
	// StateHeld waits for a reviewer or for its age, and StateRejected was turned down. Only reviewers get either.
	StateHeld     State = "held"
	StateRejected State = "rejected"
	// StateLive is served to everyone who can see its marketplace.
	StateLive State = "live"
	// StateYanked is served only when asked for exactly.
	StateYanked State = "yanked"
	// StateRevoked is not served, and installed copies are told.
	StateRevoked State = "revoked"
)

// Served reports whether a release in this state can be downloaded by its readers.
func (s State) Served() bool { return s == StateLive || s == StateYanked }

// Release is one immutable tarball.
type Release struct {
	Version     string     `json:"version"`
	Fingerprint string     `json:"fingerprint"`
	State       State      `json:"state" enum:"held,rejected,live,yanked,revoked"`
	Hold        *Hold      `json:"hold,omitempty" doc:"Shown to reviewers and owners."`
	Decision    *Decision  `json:"decision,omitempty" doc:"Why it is yanked or revoked; for reviewers and owners, also its approval or rejection."`
	Purged      bool       `json:"purged,omitempty" doc:"Its bytes and its card are deleted."`
	PowersKey   string     `json:"powersKey,omitempty" doc:"Equal for releases with the same powers; empty for one with none."`
	Retreated   bool       `json:"retreated,omitempty" doc:"Its branch went back from it, so no range chooses it."`
	Tarball     Tarball    `json:"tarball"`
	Provenance  Provenance `json:"provenance"`
	CreatedAt   time.Time  `json:"createdAt"`
	Agents      []string   `json:"agents" doc:"The agents that can load it."`
	Logo        string     `json:"logo,omitempty" doc:"The path of its icon among its files."`
	Card        *card.Card `json:"card,omitempty"`
}

// Provenance says where a release's files were first seen.
type Provenance struct {
	Source string `json:"source"`
	Commit string `json:"commit,omitempty"`
	Tag    string `json:"tag,omitempty"`
	Folder string `json:"folder,omitempty"`
	// PickedFrom is set for a release that was picked.
	PickedFrom string `json:"pickedFrom,omitempty" doc:"The mirror that it was picked from."`
	// The rest is set for a published release.
	Publisher string `json:"publisher,omitempty" doc:"The account or the repository that published it."`
	Workflow  string `json:"workflow,omitempty"`
	Run       string `json:"run,omitempty" doc:"The CI run's address."`
	Verified  bool   `json:"verified,omitempty" doc:"The CI system vouched for source, commit, tag, workflow and run. Otherwise a publisher only stated them."`
}

// SearchQuery is a search. Every part is optional, and all that are given must hold.
type SearchQuery struct {
	Words       string `query:"q" maxLength:"500" doc:"Words, or a sentence that describes the need."`
	Category    string `query:"category" doc:"Case and punctuation are ignored."`
	Marketplace string `query:"marketplace"`
	Version     string `query:"version" maxLength:"200" doc:"A semver range, or an exact version."`
	Kind        string `query:"kind" doc:"A kind of component: hook, mcp, skill, command, agent, channel or lsp."`
	Agent       string `query:"agent" doc:"An agent that can load the plugin, such as kepler or claude-code."`
	NoCode      bool   `query:"noCode" doc:"Only plugins that have no powers."`
	Sort        Order  `query:"sort" enum:"relevance,name,new,downloads" doc:"By default relevance, which without words is by name."`
	Limit       int    `query:"limit" minimum:"1" maximum:"1000" default:"20"`
	Offset      int    `query:"offset" minimum:"0"`
}

// Order is a way to sort results.
type Order string

// The orders.
const (
	ByRelevance Order = "relevance"
	ByName      Order = "name"
	ByNewest    Order = "new"
	ByDownloads Order = "downloads"
)

// SearchPage is one page of results, best first.
type SearchPage struct {
	Total   int            `json:"total"`
	Results []SearchResult `json:"results"`
	Facets  Facets         `json:"facets"`
	Next    string         `json:"next" doc:"The address of the next page; empty on the last."`
}

// SearchResult is a plugin at its latest release, or at the best one in the range asked for.
type SearchResult struct {
	Marketplace string `json:"marketplace"`
	Name        string `json:"name"`
	Version     string `json:"version"`
	Listing
	Kinds      []card.Kind `json:"kinds"`
	Agents     []string    `json:"agents" doc:"The agents that can load it."`
	NoCode     bool        `json:"noCode,omitempty" doc:"It has no powers."`
	Logo       string      `json:"logo,omitempty" doc:"The path of its icon among its files."`
	Deprecated bool        `json:"deprecated,omitempty"`
	CreatedAt  time.Time   `json:"createdAt" doc:"The release's."`
	Downloads  int64       `json:"downloads" doc:"The plugin's, in the last 30 days, as counted a minute ago."`
}

// Facets counts all the results, not only this page's.
type Facets struct {
	Categories   []Facet `json:"categories"`
	Marketplaces []Facet `json:"marketplaces"`
	Kinds        []Facet `json:"kinds"`
	Agents       []Facet `json:"agents"`
	NoCode       int     `json:"noCode"`
}

// Facet is a value to filter by, with how many results have it.
type Facet struct {
	Value string `json:"value"`
	Count int    `json:"count"`
}
