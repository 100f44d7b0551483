package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"golang.org/x/term"

	"orrery.internal/orrery/internal/backup"
	"orrery.internal/orrery/internal/secret"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/store"
)

// standardStream stands for standard input or output, in place of a file.
const standardStream = "-"

type backupCommand struct {
	File          string `arg:"" help:"Where to save it, or - for standard output. An earlier backup there is replaced."`
	server.Config `embed:""`
}

func (c *backupCommand) Run(ctx context.Context, log *slog.Logger) error {
	var dump store.Dump
	err := c.save(func(out io.Writer) (err error) {
		dump, err = server.Backup(ctx, c.Config, log, out)
		return err
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Backed up the registry as of %s.\n"+
		"The secret is not in the backup, which cannot be restored without it. Keep a copy of %s (signing key %s), apart from the backups.\n",
		dump.MadeAt.Format(time.RFC3339), secretName(c.Config), dump.PublicKey)
	return nil
}

func secretName(c server.Config) string { return cmp.Or(c.SecretFile, "the data folder's secret.json") }

func (c *backupCommand) save(write func(io.Writer) error) error {
	if c.File == standardStream {
		if term.IsTerminal(int(os.Stdout.Fd())) {
			return errors.New("a backup is not written to a terminal; redirect it, and run any container's command without -t")
		}
		return write(os.Stdout)
	}
	if !replaceable(c.File) {
		return fmt.Errorf("%s exists and is not a backup, so it is not replaced; name another file, or - for standard output", c.File)
	}
	return secret.StreamFile(c.File, write)
}

// replaceable keeps a slip of the hand from costing the secret, or any other file.
func replaceable(name string) bool {
	info, err := os.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return err != nil || info.Mode().IsRegular()
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = backup.Open(file)
	return !errors.Is(err, backup.ErrNotABackup)
}

type restoreCommand struct {
	File          string `arg:"" help:"The backup, or - for standard input."`
	server.Config `embed:""`
}

func (c *restoreCommand) Run(ctx context.Context, log *slog.Logger) (err error) {
	in := os.Stdin
	if c.File != standardStream {
		if in, err = os.Open(c.File); err != nil {
			return err
		}
		defer in.Close()
	}
	from, err := openChecked(in)
	if err != nil {
		return fmt.Errorf("%s: %w", in.Name(), err)
	}
	key, err := server.Restore(ctx, c.Config, log, from)
	if err != nil {
		return err
	}
	into := "the external database"
	if c.DatabaseURL == "" {
		into = "the embedded database in " + c.DataDir
	}
	fmt.Fprintf(os.Stderr, "Restored the registry as of %s, into %s. Whatever was revoked after that, be it a token or a release, must be revoked again.\n"+
		"It will sign with %s, the newest key in %s. If the registry had gone on to a later key, clients refuse this one: "+
		"put the newer secret file in its place, and run rotate-key before you start the server.\n",
		from.MadeAt.Format(time.RFC3339), into, key, secretName(c.Config))
	return nil
}

// openChecked reads a file through first, so that a damaged one is refused before any database is made.
// A pipe cannot be read twice; it is checked as it is loaded.
func openChecked(in *os.File) (*backup.Backup, error) {
	if info, err := in.Stat(); err == nil && info.Mode().IsRegular() {
		whole, err := backup.Open(io.NewSectionReader(in, 0, info.Size()))
		if err != nil {
			return nil, err
		}
		if err := whole.Check(); err != nil {
			return nil, err
		}
	}
	return backup.Open(in)
}
