// Package cli is the orrery command: a thin shell over package client and the registry's API.
package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/client/gitsource"
	"orrery.internal/orrery/internal/display"
	"orrery.internal/orrery/internal/wire"
)

const (
	exitDone    = 0
	exitFailed  = 1
	exitUsage   = 2
	exitWaiting = 3
)

const description = `Find, review and install plugins for Kepler. Nothing in a plugin runs until you have seen its card.

Your registry is the one at ORRERY_URL, or else the one you last logged in to. ORRERY_TOKEN is sent there only.

Examples:

	orrery login https://plugins.example.com
	orrery search something for terraform reviews
	orrery install terraform-review`

type commands struct {
	JSON        bool     `help:"Print JSON, and ask nothing."`
	Limit       []string `placeholder:"NAME=N" help:"Raise a limit on input, as in plugin-size=512MiB."`
	AllowHost   []string `placeholder:"HOST" help:"Let an unsigned marketplace's entries point at this private host."`
	NPMRegistry string   `name:"npm-registry" env:"NPM_CONFIG_REGISTRY" placeholder:"URL" help:"The registry for an unsigned marketplace's npm entries that name none."`

	Login  loginCommand  `cmd:"" group:"Sign in" help:"Sign in to a registry, through your browser."`
	Logout logoutCommand `cmd:"" group:"Sign in" help:"End a login, here and in its registry."`
	Whoami whoamiCommand `cmd:"" group:"Sign in" help:"Show who your registry takes you for."`

	Marketplace marketplaceCommands `cmd:"" group:"Find" help:"Add and manage marketplaces."`
	Search      searchCommand       `cmd:"" group:"Find" help:"Find plugins by words or category."`
	Show        showCommand         `cmd:"" group:"Find" help:"Show a plugin's card."`

	Install  installCommand  `cmd:"" group:"Manage" help:"Review a plugin and install it."`
	List     listCommand     `cmd:"" group:"Manage" help:"List the installed plugins."`
	Update   updateCommand   `cmd:"" group:"Manage" help:"Check for updates and review them."`
	Review   reviewCommand   `cmd:"" group:"Manage" help:"Review changes on disk, and what an agent has proposed."`
	Enable   enableCommand   `cmd:"" group:"Manage" help:"Switch on a plugin, or one skill or hook."`
	Disable  disableCommand  `cmd:"" group:"Manage" help:"Switch off a plugin, or one skill or hook."`
	Settings settingsCommand `cmd:"" group:"Manage" help:"Show or change a plugin's settings."`
	Pin      pinCommand      `cmd:"" group:"Manage" help:"Keep a plugin at its version, or within a range."`
	Unpin    unpinCommand    `cmd:"" group:"Manage" help:"Let a plugin follow the latest again."`
	Rollback rollbackCommand `cmd:"" group:"Manage" help:"Go back to the release you had before."`
	Remove   removeCommand   `cmd:"" group:"Manage" help:"Remove a plugin with its data and settings."`
	Import   importCommand   `cmd:"" group:"Manage" help:"List or import the plugins installed in Claude Code."`
	Lock     lockCommand     `cmd:"" group:"Manage" help:"Record plugins in the project's orrery.lock."`
	Restore  restoreCommand  `cmd:"" group:"Manage" help:"Install what orrery.lock records, or undo one plugin's changes on disk."`

	Setup         setupCommand         `cmd:"" group:"For agents" help:"Let Kepler, Claude Code, Codex, Copilot, Magia or git use a marketplace."`
	GitCredential gitCredentialCommand `cmd:"" hidden:""`

	Resolve resolveCommand `cmd:"" group:"For agents" help:"Print what an agent should load."`
	MCP     mcpCommand     `cmd:"" name:"mcp" group:"For agents" help:"Serve the tools behind /plugins, over stdio."`

	New     newCommand     `cmd:"" group:"For authors" help:"Start a plugin or a marketplace."`
	Check   checkCommand   `cmd:"" group:"For authors" help:"Check a plugin or a marketplace, offline."`
	Publish publishCommand `cmd:"" group:"For authors" help:"Send a plugin, or several, to a hosted marketplace."`

	Admin adminCommands `cmd:"" group:"For admins" help:"Run your registry."`

	Version    versionCommand    `cmd:"" help:"Print the version of orrery."`
	Completion completionCommand `cmd:"" help:"Print a completion script for your shell."`
	Complete   completeCommand   `cmd:"" hidden:"" passthrough:""`
}

// usageError is a mistake on the command line that the parser cannot see.
type usageError string

func (e usageError) Error() string { return string(e) }

var (
	errWaiting = errors.New("waiting for review")
	// errReported fails a command that has already said why.
	errReported = errors.New("failed")
)

// Main runs the command line and returns the exit code.
func Main() int {
	// Most commands end before a collection would pay for itself.
	debug.SetGCPercent(400)
	a := newApp()
	args := os.Args[1:]
	switch {
	case len(args) == 0:
		args = []string{"--help"}
	case args[0] == "help":
		args = append(args[1:], "--help")
	case args[0] == "--version": // as a global flag it would clash with the commands' own
		args[0] = "version"
	}
	var all commands
	parser := kong.Must(&all, onlyNamed(args), kong.Name("orrery"), kong.Description(description),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: 110}))
	parsed, err := parser.Parse(args)
	if err != nil {
		return a.exit(usageError(fmt.Sprintf("%v; see `%s --help`", err, commandOf(err))))
	}
	a.json, a.limits = all.JSON, all.Limit
	if err := a.recallLogins(); err != nil {
		return a.exit(err)
	}
	fetcher := gitsource.New(gitsource.Options{Prompt: a.interactive(), AllowHosts: all.AllowHost, NPMRegistry: all.NPMRegistry})
	a.client, err = client.New(client.Options{TokenFor: a.tokenFor, SpareTokenFor: savedToken, Fetcher: fetcher, Limits: a.limits, Progress: a.showDownload})
	if err != nil {
		return a.exit(usageError(err.Error()))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	parsed.BindTo(ctx, (*context.Context)(nil))
	if err := parsed.BindToProvider(a.registry); err != nil {
		return a.exit(err)
	}
	return a.exit(parsed.Run(a))
}

func commandOf(err error) string {
	if failure, ok := errors.AsType[*kong.ParseError](err); ok && failure.Context.Selected() != nil {
		return failure.Context.Selected().FullPath()
	}
	return "orrery"
}

func (a *app) exit(err error) int {
	a.status.clear()
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errWaiting):
		return exitWaiting
	case errors.Is(err, errReported):
		return exitFailed
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted")
	case client.RefusedWith(err, http.StatusUnauthorized) && a.registryURL != "" && !strings.Contains(err.Error(), "orrery login"):
		err = errors.Join(err, errors.New(wire.HowToSignIn(a.registryURL)))
	}
	// Joined errors have a line each. The prefix shows that no line is the command's normal output.
	for line := range strings.SplitSeq(err.Error(), "\n") {
		a.errs.Line(display.Red.Of("orrery: "), display.Plain.Of(line))
	}
	if _, wrongUsage := errors.AsType[usageError](err); wrongUsage {
		return exitUsage
	}
	return exitFailed
}
