package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/internal/display"
	"orrery.internal/orrery/internal/wire"
)

type adminCommands struct {
	Mirror  adminMirror  `cmd:"" help:"Mirror a marketplace, and wait for its first sync."`
	Host    adminHost    `cmd:"" help:"Add a marketplace that authors publish to."`
	Sync    adminSync    `cmd:"" help:"Sync a mirror now, and wait for it."`
	List    adminList    `cmd:"" help:"List the registry's marketplaces."`
	Show    adminShow    `cmd:"" help:"Show a marketplace with its problems, or a plugin with its releases and their states."`
	Edit    adminEdit    `cmd:"" help:"Change a mirror, or any marketplace's audience."`
	Pause   adminPause   `cmd:"" help:"Stop a mirror's scheduled syncs."`
	Resume  adminResume  `cmd:"" help:"Start a mirror's scheduled syncs again."`
	Webhook adminWebhook `cmd:"" help:"Let a push make a mirror sync at once."`
	Remove  adminRemove  `cmd:"" help:"Remove a marketplace and its releases."`

	Policy  adminPolicy     `cmd:"" group:"Review" help:"Show or change which of a marketplace's releases are held."`
	Queue   adminQueue      `cmd:"" group:"Review" help:"List the releases that wait."`
	Diff    adminDiff       `cmd:"" group:"Review" help:"Show what a release changes: its powers, then its files."`
	Approve adminApprove    `cmd:"" group:"Review" help:"Let held releases through."`
	Reject  adminReject     `cmd:"" group:"Review" help:"Turn held releases down, with a reason."`
	Reopen  releaseDecision `cmd:"" group:"Review" help:"Put a rejected release back in the queue."`

	Pick   adminPick   `cmd:"" group:"Picks" help:"Take a mirror's plugin into a hosted marketplace."`
	Unpick adminUnpick `cmd:"" group:"Picks" help:"Take a picked plugin off the listing."`
	Picks  adminPicks  `cmd:"" group:"Picks" help:"List a marketplace's picks."`

	Yank        releaseDecision `cmd:"" group:"Recall" help:"Serve a release only to those who ask for it exactly."`
	Unyank      releaseDecision `cmd:"" group:"Recall" help:"Undo a yank."`
	Revoke      releaseDecision `cmd:"" group:"Recall" help:"Stop serving a release, and stop its installed copies loading."`
	Reinstate   releaseDecision `cmd:"" group:"Recall" help:"Undo a revocation."`
	Purge       adminPurge      `cmd:"" group:"Recall" help:"Revoke a release and delete its bytes, for good."`
	Deprecate   pluginDecision  `cmd:"" group:"Recall" help:"Tell users that a plugin should no longer be chosen."`
	Undeprecate pluginDecision  `cmd:"" group:"Recall" help:"Undo a deprecation."`
	Exposure    adminExposure   `cmd:"" group:"Recall" help:"Find the releases that have a power."`
	Downloads   adminDownloads  `cmd:"" group:"Recall" help:"Show a plugin's daily downloads, and who fetched it."`

	Notice    noticeCommands    `cmd:"" help:"Send webhooks for held, new and revoked releases, and failing mirrors."`
	Member    memberCommands    `cmd:"" help:"Give people, groups and service accounts their roles."`
	Publisher publisherCommands `cmd:"" help:"Trust a repository's CI jobs to publish."`
	Owner     ownerCommands     `cmd:"" help:"Say who may publish a plugin."`
	Token     tokenCommands     `cmd:"" help:"Create, list and revoke tokens."`
	Account   accountCommands   `cmd:"" help:"List, disable and promote accounts, and give them aliases."`
	Link      adminLink         `cmd:"" help:"Make a link that signs one person in, once."`
	Audit     adminAudit        `cmd:"" help:"Read or export the log of every change."`
}

// audienceFlags leave the audience nil if neither is given.
type audienceFlags struct {
	Public   bool           `xor:"audience" help:"Let anyone see it, without a token."`
	Audience *wire.Audience `xor:"audience" enum:"members,signed-in,public" help:"Who can see it: members (the default), signed-in or public."`
}

func (f audienceFlags) audience() *wire.Audience {
	if f.Public {
		return new(wire.AudiencePublic)
	}
	return f.Audience
}

type marketplaceName struct {
	Name string `arg:"" help:"The marketplace's name in this registry."`
}

// mirrorFlags are shared by adding and editing. A flag that is not given is nil.
type mirrorFlags struct {
	Ref *string `help:"A branch or a tag. By default, the default branch."`
	audienceFlags
	Interval *time.Duration `help:"How often to sync, such as 90s or 1h. By default, 5m."`
	Tags     *int           `help:"How many of the newest version tags to index. By default, 50."`

	Username        string `group:"Private sources" help:"The user name, if the host needs one."`
	PasswordStdin   bool   `group:"Private sources" xor:"password" help:"Read the password, the token or the SSH key's passphrase from standard input."`
	PasswordFile    string `group:"Private sources" xor:"password" placeholder:"FILE" help:"Read it from a file."`
	SSHKey          string `group:"Private sources" name:"ssh-key" placeholder:"FILE" help:"A private SSH key."`
	HostKey         string `group:"Private sources" placeholder:"SHA256:…" help:"The SSH host's key. By default the server's known_hosts decides."`
	CredentialScope string `group:"Private sources" placeholder:"URL" help:"The URL prefix that the credential may go to. By default, the source alone."`
}

// edit turns the flags that were given into the API's terms.
func (f *mirrorFlags) edit(ctx context.Context, a *app) (wire.MirrorEdit, error) {
	edit := wire.MirrorEdit{Ref: f.Ref, Audience: f.audience(), Tags: f.Tags}
	if f.Interval != nil {
		if *f.Interval < time.Second {
			return edit, usageError("--interval must be at least 1s")
		}
		edit.IntervalSeconds = new(int(f.Interval.Seconds()))
	}
	credential := wire.Credential{Username: f.Username, HostKey: f.HostKey, Scope: f.CredentialScope}
	var errPassword, errKey error
	if f.PasswordStdin {
		f.PasswordFile = "-"
	}
	if f.PasswordFile != "" {
		credential.Password, errPassword = a.readSecret(ctx, f.PasswordFile, "Password or token")
	}
	if f.SSHKey != "" {
		credential.SSHKey, errKey = a.readSecret(ctx, f.SSHKey, "SSH key")
		credential.SSHKey += "\n"
	}
	if credential != (wire.Credential{}) {
		edit.Credential = &credential
	}
	return edit, errors.Join(errPassword, errKey)
}

// serverSource makes a folder's path absolute, since the server has another working folder.
func serverSource(source string) (string, error) {
	if info, err := os.Stat(source); err == nil && info.IsDir() {
		return filepath.Abs(source)
	}
	return source, nil
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		return *pointer
	}
	return value
}

type adminMirror struct {
	marketplaceName
	Source string `arg:"" help:"A GitHub owner/repo, a git URL, or a folder on the server."`
	mirrorFlags
	policyFlags
}

func (adminMirror) Help() string {
	return examples(
		"admin mirror tools acme/plugins --ref stable --review powers",
		"admin mirror internal https://git.example.com/team/plugins.git --password-file token.txt",
		"admin mirror internal git@git.example.com:team/plugins.git --ssh-key deploy_key --host-key SHA256:…")
}

func (c *adminMirror) Run(ctx context.Context, a *app, api *wire.Client) error {
	edit, err := c.edit(ctx, a)
	if err != nil {
		return err
	}
	source, err := serverSource(c.Source)
	if err != nil {
		return err
	}
	started, err := api.AddMirror(ctx, wire.NewMirror{
		Name: c.Name, Source: source, Ref: valueOf(edit.Ref), Audience: valueOf(edit.Audience),
		IntervalSeconds: valueOf(edit.IntervalSeconds), Tags: edit.Tags, Credential: edit.Credential, Policy: c.policy(),
	})
	if err != nil {
		return err
	}
	if err := a.follow(ctx, api, started); err != nil || a.json {
		return err
	}
	a.hint("Use it with `orrery marketplace add %s/m/%s`.", api.URL(), started.Marketplace)
	return nil
}

type adminSync struct{ marketplaceName }

func (c *adminSync) Run(ctx context.Context, a *app, api *wire.Client) error {
	started, err := api.StartSync(ctx, c.Name)
	if err != nil {
		return err
	}
	return a.follow(ctx, api, started)
}

// follow shows a sync's progress, then how it ended.
func (a *app) follow(ctx context.Context, api *wire.Client, started *wire.Sync) error {
	sync, err := api.WaitForSync(ctx, started, a.showSync)
	if errors.Is(err, context.Canceled) {
		return fmt.Errorf("stopped waiting; the sync goes on, and `orrery admin show %s` tells how it ended", started.Marketplace)
	}
	if err != nil {
		return err
	}
	if sync.State == wire.SyncFailed {
		return errors.Join(report(a, sync, func() {}), fmt.Errorf("the sync of %s failed: %s", sync.Marketplace, sync.Error))
	}
	return report(a, sync, func() {
		outcome := valueOf(sync.Outcome)
		a.out.Succeeded("Synced %s in %s: %s, %s, %s", sync.Marketplace, time.Duration(outcome.Milliseconds)*time.Millisecond,
			display.Count(outcome.Plugins, "plugin"), display.Count(outcome.NewReleases, "new release"), display.Count(len(outcome.Problems), "problem"))
		if outcome.Commit != "" {
			a.hint("  At commit %s; fetched %s.", outcome.Commit, humanize.IBytes(uint64(outcome.BytesFetched)))
		}
		if outcome.Held > 0 {
			a.out.Linef("  %s held; `orrery admin queue %s` shows what waits.", display.Count(outcome.Held, "release"), sync.Marketplace)
		}
		if outcome.Unlisted > 0 {
			a.out.Linef("  %s left the source; their releases stay.", display.Count(outcome.Unlisted, "plugin"))
		}
		a.showRegistryProblems(outcome.Problems)
	})
}

func (a *app) showSync(sync *wire.Sync) {
	progress := sync.Progress
	text := sync.Marketplace + ": " + progress.Phase
	if progress.Phase == "" {
		text += string(sync.State)
	}
	if progress.Total > 0 {
		text += fmt.Sprintf(" %d/%d", progress.Done, progress.Total)
	}
	if progress.Bytes > 0 {
		text += ", " + humanize.IBytes(uint64(progress.Bytes))
	}
	a.status.show(text, int64(progress.Done), int64(progress.Total))
}

func (a *app) showRegistryProblems(problems []wire.Problem) {
	for _, problem := range problems {
		a.showProblems([]client.Problem{client.Problem(problem)})
	}
}
