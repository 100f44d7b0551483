// Command orreryd is the Orrery registry.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"

	"orrery.internal/orrery/internal/build"
	"orrery.internal/orrery/internal/server"
)

type commands struct {
	Version kong.VersionFlag `env:"-" help:"Print the version."`

	Serve     serveCommand     `cmd:"" help:"Run the registry. ORRERY_ADMIN_TOKEN sets the first admin token; without it, one is saved in the data folder."`
	Backup    backupCommand    `cmd:"" help:"Save the database to a file, even while the server runs. The secret is not in it: keep that too."`
	Restore   restoreCommand   `cmd:"" help:"Load a backup into an empty database. It needs the registry's secret."`
	Verify    verifyCommand    `cmd:"" help:"Check every stored release against its hash, its fingerprint and its signature."`
	RotateKey rotateKeyCommand `cmd:"" help:"Sign, and encrypt new credentials, with a new key, for which the old one vouches. With --secret-file, new-key must have made it."`
	NewKey    newKeyCommand    `cmd:"" help:"Add a signing key to a secret file, so that every replica can have it before rotate-key."`
	NewSecret newSecretCommand `cmd:"" help:"Make the secret for a new registry, to give to each replica as --secret-file."`
}

func main() {
	parsed := kong.Parse(&commands{}, kong.Name("orreryd"), kong.Description("A registry of plugins for coding agents."), kong.DefaultEnvars("ORRERY"),
		kong.Vars{"version": "orreryd " + build.Version()}, kong.PostBuild(keepStorageFlags),
		kong.Exit(func(code int) { os.Exit(min(code, 2)) })) // kong's own code for wrong usage is 80
	if err := run(parsed); err != nil {
		if errors.Is(err, context.Canceled) {
			err = errors.New("interrupted")
		}
		fmt.Fprintln(os.Stderr, "orreryd:", err)
		os.Exit(1)
	}
}

func run(parsed *kong.Context) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	parsed.BindTo(ctx, (*context.Context)(nil))
	return parsed.Run(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
}

// keepStorageFlags leaves the other commands only those of the server's settings that say where the data is.
func keepStorageFlags(parser *kong.Kong) error {
	for _, command := range parser.Model.Children {
		if command.Name != "serve" {
			command.Flags = slices.DeleteFunc(command.Flags, func(flag *kong.Flag) bool { return flag.Group == nil || flag.Group.Key != "Storage" })
		}
	}
	return nil
}

type serveCommand struct {
	server.Config `embed:""`
	LogLevel      slog.Level `default:"info" help:"debug, info, warn or error. Requests are logged at info."`
}

func (c *serveCommand) Run(ctx context.Context) error {
	c.AdminToken, c.OIDCClientSecret = os.Getenv("ORRERY_ADMIN_TOKEN"), os.Getenv("ORRERY_OIDC_CLIENT_SECRET")
	out := newLogBuffer(os.Stderr)
	defer out.flush()
	return server.Run(ctx, c.Config, slog.New(slog.NewJSONHandler(out, &slog.HandlerOptions{Level: c.LogLevel})), func(string) { out.flush() })
}
