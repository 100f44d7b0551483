package cli

import (
	"cmp"
	"context"
	"strings"

	"orrery.internal/orrery/internal/display"
	"orrery.internal/orrery/internal/wire"
)

type adminHost struct {
	marketplaceName
	Description string `help:"What it is for."`
	audienceFlags
	policyFlags
}

func (c *adminHost) Run(ctx context.Context, a *app, api *wire.Client) error {
	m, err := api.AddHosted(ctx, wire.NewHosted{Name: c.Name, Description: c.Description, Audience: valueOf(c.audience()), Policy: c.policy()})
	if err != nil {
		return err
	}
	return report(a, m, func() {
		a.out.Succeeded("Added %s, at %s", m.Name, m.URL)
		a.hint("Publish to it with `orrery publish --to %s`, or let CI do so with `orrery admin publisher add`.", m.Name)
	})
}

type adminWebhook struct {
	marketplaceName
	Remove bool `help:"Refuse webhooks again."`
}

func (adminWebhook) Help() string {
	return "Prints the URL and the secret to enter in GitHub, GitLab or Gitea. Running it again replaces the secret."
}

func (c *adminWebhook) Run(ctx context.Context, a *app, api *wire.Client) error {
	if c.Remove {
		if err := api.RemoveWebhook(ctx, c.Name); err != nil {
			return err
		}
		return a.done("Removed the webhook of %s", c.Name)
	}
	hook, err := api.MakeWebhook(ctx, c.Name)
	if err != nil {
		return err
	}
	return report(a, hook, func() {
		a.errs.Linef("Add a webhook for pushes to the repository of %s. The secret is not shown again:", c.Name)
		a.out.Linef("URL     %s", hook.URL)
		a.out.Linef("Secret  %s", hook.Secret)
	})
}

type publisherCommands struct {
	Add    publisherAdd    `cmd:"" help:"Trust one repository, or a whole organisation."`
	List   publisherList   `cmd:"" help:"List a marketplace's trusted publishers."`
	Remove publisherRemove `cmd:"" help:"Stop trusting one."`
}

type publisherAdd struct {
	marketplaceName
	Forge        string   `arg:"" enum:"github,gitlab" help:"github or gitlab."`
	Repository   string   `arg:"" help:"OWNER/REPO, or 'OWNER/*' for every repository directly in an organisation or a group."`
	Issuer       string   `placeholder:"URL" help:"Which of the registry's issuers, if it has several for this forge."`
	OwnerID      string   `placeholder:"N" help:"The organisation's or the group's numeric id. By default, the first job's is kept."`
	RepositoryID string   `placeholder:"N" help:"The repository's numeric id. By default, the first job's is kept."`
	Workflow     string   `placeholder:"FILE" help:"Only jobs of this file, such as publish.yml or .gitlab-ci.yml."`
	Environment  string   `help:"Only jobs in this environment."`
	Plugin       []string `help:"Only this plugin, whoever owns it. Can be repeated. By default, its own plugins and any unused name."`
}

func (publisherAdd) Help() string {
	return examples("admin publisher add tools github 'acme/*'", "admin publisher add tools gitlab acme/lint --environment release")
}

func (c *publisherAdd) Run(ctx context.Context, a *app, api *wire.Client) error {
	added, err := api.AddPublisher(ctx, c.Name, wire.NewPublisher{
		Forge: c.Forge, Issuer: c.Issuer, Repository: c.Repository, OwnerID: c.OwnerID, RepositoryID: c.RepositoryID,
		Workflow: c.Workflow, Environment: c.Environment, Plugins: c.Plugin,
	})
	if err != nil {
		return err
	}
	return report(a, added, func() {
		a.out.Succeeded("Tags of %s on %s may now publish to %s (publisher %d)", added.Repository, added.Forge, c.Name, added.ID)
	})
}

type publisherList struct{ marketplaceName }

func (c *publisherList) Run(ctx context.Context, a *app, api *wire.Client) error {
	all, err := api.Publishers(ctx, c.Name)
	if err != nil {
		return err
	}
	return report(a, all, func() {
		rows := [][]display.Span{display.Header("ID", "REPOSITORY", "OWNER ID", "REPOSITORY ID", "WORKFLOW", "ENVIRONMENT", "PLUGINS", "ISSUER")}
		for _, p := range all.Publishers {
			rows = append(rows, row(display.Bold.Fmt("%d", p.ID), p.Repository, p.OwnerID, p.RepositoryID, p.Workflow, p.Environment,
				strings.Join(p.Plugins, ","), cmp.Or(p.Issuer, p.Forge)))
		}
		a.out.Table(rows)
	})
}

// row puts a dash in each empty cell, so that columns can be counted.
func row(first display.Span, cells ...string) []display.Span {
	spans := []display.Span{first}
	for _, cell := range cells {
		spans = append(spans, display.Plain.Of(cmp.Or(cell, "-")))
	}
	return spans
}

type publisherRemove struct {
	marketplaceName
	ID int64 `arg:"" help:"Its id, as 'admin publisher list' shows it."`
}

func (c *publisherRemove) Run(ctx context.Context, a *app, api *wire.Client) error {
	if err := api.RemovePublisher(ctx, c.Name, c.ID); err != nil {
		return err
	}
	return a.done("Removed publisher %d from %s", c.ID, c.Name)
}

type ownerCommands struct {
	Add    ownerAdd    `cmd:"" help:"Let another of the marketplace's publishers publish a plugin."`
	Remove ownerRemove `cmd:"" help:"Take an owner off a plugin."`
}

type ownership struct {
	Plugin string `arg:"" help:"PLUGIN@MARKETPLACE."`
	who
}

type ownerAdd struct{ ownership }

func (c *ownerAdd) Run(ctx context.Context, a *app, api *wire.Client) error {
	plugin, marketplace, err := splitPlugin(c.Plugin)
	if err != nil {
		return err
	}
	all, err := api.AddOwner(ctx, marketplace, plugin, c.Who)
	if err != nil {
		return err
	}
	return report(a, all, func() { a.out.Succeeded("The owners of %s are %s", c.Plugin, strings.Join(all.Owners, ", ")) })
}

type ownerRemove struct{ ownership }

func (c *ownerRemove) Run(ctx context.Context, a *app, api *wire.Client) error {
	plugin, marketplace, err := splitPlugin(c.Plugin)
	if err != nil {
		return err
	}
	if err := api.RemoveOwner(ctx, marketplace, plugin, c.Who); err != nil {
		return err
	}
	return a.done("%s no longer owns %s", c.Who, c.Plugin)
}
