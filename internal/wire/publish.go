package wire

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"orrery.internal/orrery/client/card"
)

// Upload is what a publisher says of an archive. The files themselves beat all of it.
type Upload struct {
	Name        string `query:"name" maxLength:"200" doc:"The plugin's name. By default, its manifest's."`
	Version     string `query:"version" maxLength:"200" doc:"For a plugin whose manifest declares none."`
	Tag         string `query:"tag" maxLength:"400" doc:"Must agree with the name and the version, or supplies the version. A CI job's is the one that its system vouched for."`
	Description string `query:"description" maxLength:"4000" doc:"Shown in place of the manifest's."`
	Category    string `query:"category" maxLength:"200"`
	Source      string `query:"source" maxLength:"400" doc:"The repository's address. Recorded as merely stated."`
	Commit      string `query:"commit" maxLength:"64"`
	Folder      string `query:"folder" maxLength:"1024"`
	Tagger      string `query:"tagger" maxLength:"320" doc:"The e-mail address of whoever made the tag. They cannot then approve the release."`
	DryRun      bool   `query:"dryRun" doc:"Check everything, and store nothing."`
}

// Published is the release that an upload is.
type Published struct {
	Marketplace string     `json:"marketplace"`
	Plugin      string     `json:"plugin"`
	Version     string     `json:"version"`
	Fingerprint string     `json:"fingerprint"`
	Created     bool       `json:"created" doc:"False if this very content already had this version."`
	Latest      bool       `json:"latest"`
	State       State      `json:"state"`
	Hold        *Hold      `json:"hold,omitempty"`
	Decision    *Decision  `json:"decision,omitempty" doc:"For a release that was there already."`
	URL         string     `json:"url" doc:"The release's page."`
	Notes       []string   `json:"notes,omitempty" doc:"Where the release differs from the upload."`
	Card        *card.Card `json:"card"`
}

// NewPublisher trusts a CI system's word that a job belongs to a repository.
type NewPublisher struct {
	Forge        string   `json:"forge" enum:"github,gitlab"`
	Issuer       string   `json:"issuer,omitempty" doc:"One of the operator's --ci-issuer URLs. Needed if the forge has several."`
	Repository   string   `json:"repository" maxLength:"400" doc:"acme/lint, or acme/* for every repository directly in an organisation or a group."`
	OwnerID      string   `json:"ownerId,omitempty" pattern:"^[0-9]{1,20}$" doc:"Without it, the first job's is kept."`
	RepositoryID string   `json:"repositoryId,omitempty" pattern:"^[0-9]{1,20}$" doc:"Without it, the first job's is kept."`
	Workflow     string   `json:"workflow,omitempty" maxLength:"400" doc:"Only this file, such as publish.yml or .gitlab-ci.yml."`
	Environment  string   `json:"environment,omitempty" maxLength:"400"`
	Plugins      []string `json:"plugins,omitempty" doc:"Only these, whoever owns them. By default, the plugins that the repository owns and any unused name."`
}

// Publisher is a trusted publisher.
type Publisher struct {
	ID int64 `json:"id"`
	NewPublisher
}

// Publishers is all of a marketplace's.
type Publishers struct {
	Publishers []Publisher `json:"publishers"`
}

// Identity is a CI job's identity token, whose audience is the registry's public URL.
type Identity struct {
	Token string `json:"token" maxLength:"16384"`
}

// JobToken can publish to one marketplace, for 15 minutes.
type JobToken struct {
	Secret    string    `json:"secret"`
	ExpiresAt time.Time `json:"expiresAt"`
}

// Owner may publish a plugin.
type Owner struct {
	Who string `json:"who" doc:"A person's e-mail address, group:NAME, or a service account's name."`
}

// Owners is all of a plugin's. A repository is among them as FORGE:NAME#ID.
type Owners struct {
	Owners []string `json:"owners"`
}

// Publish sends a .tar.gz or a .zip to a hosted marketplace.
func (c *Client) Publish(ctx context.Context, marketplace string, u Upload, archive *io.SectionReader) (*Published, error) {
	query := encodeQuery(map[string]string{
		"name": u.Name, "version": u.Version, "tag": u.Tag, "description": u.Description, "category": u.Category,
		"source": u.Source, "commit": u.Commit, "folder": u.Folder, "tagger": u.Tagger, "dryRun": unlessZero(u.DryRun),
	})
	return exchange[Published](ctx, c, http.MethodPost, marketplacePath(marketplace)+"/releases?"+query, "application/octet-stream", archive)
}

// ExchangeIdentity trades a CI job's identity token, which works once, for a token that can publish. It needs no token.
func (c *Client) ExchangeIdentity(ctx context.Context, marketplace, identity string) (*JobToken, error) {
	return call[JobToken](ctx, c, http.MethodPost, marketplacePath(marketplace)+"/job-token", Identity{identity})
}

// Publishers lists a marketplace's trusted publishers.
func (c *Client) Publishers(ctx context.Context, marketplace string) (*Publishers, error) {
	return call[Publishers](ctx, c, http.MethodGet, marketplacePath(marketplace)+"/publishers", nil)
}

// AddPublisher trusts a repository or an organisation.
func (c *Client) AddPublisher(ctx context.Context, marketplace string, publisher NewPublisher) (*Publisher, error) {
	return call[Publisher](ctx, c, http.MethodPost, marketplacePath(marketplace)+"/publishers", publisher)
}

// RemovePublisher also ends its jobs' tokens.
func (c *Client) RemovePublisher(ctx context.Context, marketplace string, id int64) error {
	return c.remove(ctx, fmt.Sprint(marketplacePath(marketplace), "/publishers/", id))
}

// AddOwner lets someone who is a publisher publish this plugin too.
func (c *Client) AddOwner(ctx context.Context, marketplace, plugin, who string) (*Owners, error) {
	return call[Owners](ctx, c, http.MethodPost, pluginPath(marketplace, plugin)+"/owners", Owner{who})
}

// RemoveOwner takes an owner off a plugin.
func (c *Client) RemoveOwner(ctx context.Context, marketplace, plugin, who string) error {
	return c.remove(ctx, pluginPath(marketplace, plugin)+"/owners?"+encodeQuery(map[string]string{"who": who}))
}
