package wire

import "time"

// Mirror is how a marketplace follows its source.
type Mirror struct {
	ID              int64      `json:"id" doc:"Names it in metrics."`
	Source          string     `json:"source"`
	Ref             string     `json:"ref,omitempty"`
	HasCredential   bool       `json:"hasCredential"`
	IntervalSeconds int        `json:"intervalSeconds"`
	Tags            int        `json:"tags"`
	Paused          bool       `json:"paused"`
	HasWebhook      bool       `json:"hasWebhook"`
	NextSyncAt      *time.Time `json:"nextSyncAt,omitempty"`
	Failures        int        `json:"failures" doc:"Failed syncs in a row."`
}

// Credential opens a private source. The registry stores it encrypted and never shows it again.
type Credential struct {
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty" doc:"A password or an access token for HTTPS, or the passphrase of sshKey."`
	SSHKey   string `json:"sshKey,omitempty" doc:"A private key, in PEM or OpenSSH form."`
	HostKey  string `json:"hostKey,omitempty" doc:"The SSH host's key, as SHA256:…. Without it the server's known_hosts decides."`
	Scope    string `json:"scope,omitempty" doc:"The URL prefix that the credential may be sent to. By default, the source alone."`
}

// NewMirror adds a marketplace. If its first sync fails, nothing is added.
type NewMirror struct {
	Name            string      `json:"name"`
	Source          string      `json:"source" doc:"owner/repo on GitHub, a git URL, or an absolute folder on the server."`
	Ref             string      `json:"ref,omitempty" doc:"A branch or a tag. By default, the default branch."`
	Audience        Audience    `json:"audience,omitempty" enum:"members,signed-in,public"`
	IntervalSeconds int         `json:"intervalSeconds,omitempty" minimum:"1" maximum:"31536000" doc:"By default, 300."`
	Tags            *int        `json:"tags,omitempty" minimum:"0" maximum:"1000" doc:"How many of the newest version tags to index. By default, 50."`
	Credential      *Credential `json:"credential,omitempty"`
	Policy          PolicyEdit  `json:"policy,omitzero"`
}

// MirrorEdit changes the fields that are present; a hosted marketplace has only an audience. A new source, ref or credential takes effect only
// if a sync with it succeeds.
type MirrorEdit struct {
	Source          *string     `json:"source,omitempty"`
	Ref             *string     `json:"ref,omitempty"`
	Credential      *Credential `json:"credential,omitempty" doc:"An empty one removes the credential."`
	Audience        *Audience   `json:"audience,omitempty" enum:"members,signed-in,public"`
	IntervalSeconds *int        `json:"intervalSeconds,omitempty" minimum:"1" maximum:"31536000"`
	Tags            *int        `json:"tags,omitempty" minimum:"0" maximum:"1000"`
	Paused          *bool       `json:"paused,omitempty" doc:"A paused mirror syncs only on demand."`
}

// EditResult has the sync that an edit started, if it needed one.
type EditResult struct {
	Sync *Sync `json:"sync,omitempty"`
}

// SyncState is how far a sync has come.
type SyncState string

// The states of a sync, in order.
const (
	SyncQueued    SyncState = "queued"
	SyncRunning   SyncState = "running"
	SyncSucceeded SyncState = "succeeded"
	SyncFailed    SyncState = "failed"
)

// Sync is one attempt to bring a mirror up to date.
type Sync struct {
	ID          int64     `json:"id"`
	Marketplace string    `json:"marketplace"`
	State       SyncState `json:"state" enum:"queued,running,succeeded,failed"`
	Step        int       `json:"step" doc:"Rises with each change. Send it as 'after' to wait for the next."`
	Progress    Progress  `json:"progress"`
	Outcome     *Outcome  `json:"outcome,omitempty"`
	Error       string    `json:"error,omitempty"`
}

// Finished reports whether the sync will change no more.
func (s *Sync) Finished() bool { return s.State == SyncSucceeded || s.State == SyncFailed }

// Progress is what a running sync is doing.
type Progress struct {
	Phase string `json:"phase" doc:"A phrase for people, such as 'fetching'."`
	Done  int    `json:"done"`
	Total int    `json:"total" doc:"0 when unknown."`
	Bytes int64  `json:"bytes" doc:"Downloaded so far."`
}

// Outcome is what a successful sync left.
type Outcome struct {
	Commit       string    `json:"commit"`
	Plugins      int       `json:"plugins" doc:"Listed now."`
	NewReleases  int       `json:"newReleases"`
	Held         int       `json:"held" doc:"How many releases it held."`
	Unlisted     int       `json:"unlisted" doc:"Plugins that left the source."`
	Problems     []Problem `json:"problems"`
	BytesFetched int64     `json:"bytesFetched"`
	Milliseconds int64     `json:"milliseconds"`
}

// NewHosted adds a marketplace that is published to.
type NewHosted struct {
	Name        string     `json:"name"`
	Description string     `json:"description,omitempty" maxLength:"1000"`
	Audience    Audience   `json:"audience,omitempty" enum:"members,signed-in,public"`
	Policy      PolicyEdit `json:"policy,omitzero"`
}

// Webhook is what to enter in a forge, so that a push makes a mirror sync.
type Webhook struct {
	URL    string `json:"url"`
	Secret string `json:"secret" doc:"Given once. Asking again replaces it."`
}
