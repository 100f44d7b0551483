package wire

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"orrery.internal/orrery/client/card"
)

// ReviewMode says which releases wait for a reviewer.
type ReviewMode string

// The modes.
const (
	ReviewOff    ReviewMode = "off"
	ReviewPowers ReviewMode = "powers"
	ReviewAll    ReviewMode = "all"
)

// Policy decides which of a marketplace's releases are served.
type Policy struct {
	Review        ReviewMode `json:"review" enum:"off,powers,all"`
	MinAgeSeconds int        `json:"minAgeSeconds,omitempty"`
	Include       []string   `json:"include,omitempty"`
	Exclude       []string   `json:"exclude,omitempty"`
	HoldWarnings  []string   `json:"holdWarnings,omitempty"`
	MCPHosts      []string   `json:"mcpHosts,omitempty"`
}

// PolicyEdit changes the fields that are present. An empty list removes its rule.
type PolicyEdit struct {
	Review        *ReviewMode `json:"review,omitempty" enum:"off,powers,all" doc:"Hold no release, those whose powers differ from the latest's, or all. By default, off."`
	MinAgeSeconds *int        `json:"minAgeSeconds,omitempty" minimum:"0" maximum:"31536000" doc:"How long a release waits from when the registry first saw it."`
	Include       *[]string   `json:"include,omitempty" maxItems:"20000" doc:"Only the plugins with these names, in which * stands for any text."`
	Exclude       *[]string   `json:"exclude,omitempty" maxItems:"20000" doc:"Not the plugins with these names, even if they are included."`
	HoldWarnings  *[]string   `json:"holdWarnings,omitempty" maxItems:"100" doc:"Hold a release whose powers have changed and whose card has a warning with one of these codes, or 'unreadable'."`
	MCPHosts      *[]string   `json:"mcpHosts,omitempty" maxItems:"1000" doc:"The only hosts that remote MCP servers may be on, such as mcp.example.com or *.example.com; 'none' allows none."`
}

// Cause is a kind of reason to hold a release.
type Cause string

// The causes.
const (
	CausePolicy   Cause = "policy"
	CausePowers   Cause = "powers"
	CauseWarning  Cause = "warning"
	CauseHost     Cause = "host"
	CauseRevoked  Cause = "revocation"
	CauseRejected Cause = "rejection"
	CauseAge      Cause = "age"
)

// Reason is one reason why a release is held.
type Reason struct {
	Cause   Cause  `json:"cause" enum:"policy,powers,warning,host,revocation,rejection,age"`
	Message string `json:"message"`
}

// Hold says what a release waits for. On a live release, which its source has gone back to, only its becoming latest waits.
type Hold struct {
	Reasons []Reason   `json:"reasons"`
	Until   *time.Time `json:"until,omitempty" doc:"When it reaches the minimum age."`
}

// Action is something decided about a release or, for the last two, a plugin.
type Action string

// The actions. Each after the first is undone by the next, but for Purge, which cannot be undone.
const (
	Approve     Action = "approve"
	Reject      Action = "reject"
	Reopen      Action = "reopen"
	Yank        Action = "yank"
	Unyank      Action = "unyank"
	Revoke      Action = "revoke"
	Reinstate   Action = "reinstate"
	Purge       Action = "purge"
	Deprecate   Action = "deprecate"
	Undeprecate Action = "undeprecate"
)

// Decision is the last thing decided about a release or a plugin.
type Decision struct {
	Action Action    `json:"action"`
	Reason string    `json:"reason,omitempty"`
	By     string    `json:"by,omitempty" doc:"Shown to reviewers and owners."`
	At     time.Time `json:"at"`
	// From is set for a decision that a pick brought along.
	From string `json:"from,omitempty" doc:"The mirror in which it was decided, for a picked plugin. Shown to reviewers."`
}

// Why gives the reason, or says that there is none.
func (d Decision) Why() string { return cmp.Or(d.Reason, "no reason was given") }

// NewDecision is one action on one or more releases. It takes effect on all of them or on none.
type NewDecision struct {
	Action   Action    `json:"action" enum:"approve,reject,reopen,yank,unyank,revoke,reinstate,purge,deprecate,undeprecate"`
	Reason   string    `json:"reason,omitempty" maxLength:"2000" doc:"Everyone who can see the release sees this."`
	Early    bool      `json:"early,omitempty" doc:"With approve: do not wait for the minimum age."`
	Releases []Subject `json:"releases" minItems:"1" maxItems:"20000"`
}

// Subject is what a decision is about.
type Subject struct {
	Plugin  string `json:"plugin"`
	Version string `json:"version,omitempty" doc:"A release's exact name. Not for deprecate and undeprecate."`
	// Fingerprint and Against bind an approval or a rejection to what its reviewer saw.
	Fingerprint string `json:"fingerprint,omitempty" doc:"The release's. Needed to approve or reject."`
	Against     string `json:"against,omitempty" doc:"To approve or reject: the fingerprint of the latest release, which it was compared with; empty if there is none."`
}

// Decided is how things stand after a decision.
type Decided struct {
	Releases []Standing `json:"releases"`
	Notes    []string   `json:"notes,omitempty" doc:"What else the decider should know."`
}

// Standing is one subject of a decision, afterwards.
type Standing struct {
	Plugin  string `json:"plugin"`
	Version string `json:"version,omitempty"`
	State   State  `json:"state,omitempty"`
	Hold    *Hold  `json:"hold,omitempty"`
	Latest  string `json:"latest" doc:"The plugin's latest version; empty if it has none."`
}

// QueueQuery picks held releases.
type QueueQuery struct {
	Marketplace string `query:"marketplace" doc:"By default, every one that the caller reviews."`
	Plugin      string `query:"plugin"`
	All         bool   `query:"all" doc:"Also those that a later release has overtaken, and versions from old tags."`
	Limit       int    `query:"limit" minimum:"1" maximum:"20000" default:"100"`
	Offset      int    `query:"offset" minimum:"0"`
}

// Queue is one page of the releases that wait, oldest first.
type Queue struct {
	Total    int    `json:"total"`
	Older    int    `json:"older" doc:"How many more 'all' would show."`
	Releases []Held `json:"releases"`
}

// Held is a release that waits. Compare gives its difference from Against.
type Held struct {
	Marketplace string    `json:"marketplace"`
	Plugin      string    `json:"plugin"`
	Version     string    `json:"version"`
	Fingerprint string    `json:"fingerprint"`
	State       State     `json:"state"`
	CreatedAt   time.Time `json:"createdAt"`
	Hold        Hold      `json:"hold"`
	Older       bool      `json:"older,omitempty" doc:"It is not what its source holds now."`
	// AgainstVersion and Against are the latest release's, and empty for a plugin that has none.
	AgainstVersion string `json:"againstVersion,omitempty"`
	Against        string `json:"against,omitempty"`
	URL            string `json:"url" doc:"Its page."`
}

// Subject is the release as a decision names it.
func (h *Held) Subject() Subject { return Subject{h.Plugin, h.Version, h.Fingerprint, h.Against} }

// CompareQuery names two releases of a plugin.
type CompareQuery struct {
	From string `query:"from" doc:"By default, the latest, or nothing if that is 'to' or there is none."`
	To   string `query:"to" required:"true"`
	Path string `query:"path" doc:"Give only this file, whatever room the others would take."`
}

// Comparison is the difference of two releases.
type Comparison struct {
	From       *Release        `json:"from,omitempty"`
	To         Release         `json:"to" doc:"With its card."`
	Difference card.Difference `json:"difference"`
	Files      []FileChange    `json:"files" doc:"Those among the powers first."`
}

// Omission says why a changed file has no lines in a comparison.
type Omission string

// The omissions.
const (
	// OmittedBinary and OmittedLarge cannot be shown as lines.
	OmittedBinary Omission = "binary"
	OmittedLarge  Omission = "large"
	// OmittedRoom is shown when asked for by its path.
	OmittedRoom Omission = "room"
)

// FileChange is a file that differs.
type FileChange struct {
	Path    string   `json:"path"`
	Kind    string   `json:"kind" doc:"A phrase for people, such as 'edited'."`
	Power   bool     `json:"power,omitempty" doc:"It is among the changed powers."`
	Diff    string   `json:"diff,omitempty" doc:"A unified diff, unescaped."`
	Omitted Omission `json:"omitted,omitempty" enum:"binary,large,room" doc:"Why there is no diff. For 'room', ask for the file by its path."`
}

// Files is all of a release's, by path.
type Files struct {
	Files []card.File `json:"files"`
}

// Revocation is a recall, in an index. A client keeps it until a later index reinstates its fingerprint.
type Revocation struct {
	Plugin      string `json:"plugin"`
	Version     string `json:"version"`
	Fingerprint string `json:"fingerprint"`
	Reason      string `json:"reason,omitempty"`
	// Revision is when it was last revoked or reinstated. Of two words on a fingerprint, the later holds.
	Revision int64 `json:"revision"`
}

// EditPolicy changes a marketplace's policy, and applies it to what is held.
func (c *Client) EditPolicy(ctx context.Context, marketplace string, edit PolicyEdit) (*Policy, error) {
	return call[Policy](ctx, c, http.MethodPatch, marketplacePath(marketplace)+"/policy", edit)
}

// Queue lists the releases that wait.
func (c *Client) Queue(ctx context.Context, q QueueQuery) (*Queue, error) {
	return call[Queue](ctx, c, http.MethodGet, "/queue?"+encodeQuery(map[string]string{
		"marketplace": q.Marketplace, "plugin": q.Plugin, "all": unlessZero(q.All), "limit": unlessZero(q.Limit), "offset": unlessZero(q.Offset),
	}), nil)
}

// Decide approves, rejects, yanks, revokes, purges or deprecates, or undoes one of those.
func (c *Client) Decide(ctx context.Context, marketplace string, decision NewDecision) (*Decided, error) {
	return call[Decided](ctx, c, http.MethodPost, marketplacePath(marketplace)+"/decisions", decision)
}

// Compare gives the difference of two releases' cards and files.
func (c *Client) Compare(ctx context.Context, marketplace, plugin string, q CompareQuery) (*Comparison, error) {
	query := encodeQuery(map[string]string{"from": q.From, "to": q.To, "path": q.Path})
	return call[Comparison](ctx, c, http.MethodGet, pluginPath(marketplace, plugin)+"/compare?"+query, nil)
}

// Files lists a release's files.
func (c *Client) Files(ctx context.Context, marketplace, plugin, version string) (*Files, error) {
	return call[Files](ctx, c, http.MethodGet, releasePath(marketplace, plugin, version)+"/files", nil)
}
