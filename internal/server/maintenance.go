package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"orrery.internal/orrery/internal/backup"
	"orrery.internal/orrery/internal/localpg"
	"orrery.internal/orrery/internal/secret"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/verify"
)

// Backup writes the database to out. A server may be running on it.
func Backup(ctx context.Context, config Config, log *slog.Logger, out io.Writer) (dump store.Dump, err error) {
	s := &server{Config: config, log: log}
	err = s.maintain(ctx, func(db *store.Maintenance) (err error) {
		dump, err = backup.Write(ctx, out, db)
		return err
	})
	return dump, err
}

// Restore loads a backup into an empty database, and migrates it. It returns the key that will sign, which is the
// secret file's newest: clients may have followed a rotation since the backup, and never go back.
func Restore(ctx context.Context, config Config, log *slog.Logger, from *backup.Backup) (key signing.PublicKey, err error) {
	keys, err := config.secretFor(from.PublicKey)
	if err != nil {
		return key, err
	}
	key = keys.SigningKey().Public()
	s := &server{Config: config, log: log}
	remedy := "restore into a new one"
	if s.DatabaseURL == "" {
		remedy = "stop the server and move " + s.path("postgres") + " away, or restore into another data folder"
		if err := os.MkdirAll(s.path("postgres"), 0o700); err != nil {
			return key, err
		}
	}
	return key, s.maintain(ctx, func(db *store.Maintenance) error {
		strangers, err := from.Load(ctx, db, key.String())
		if errors.Is(err, store.ErrNotEmpty) {
			return fmt.Errorf("%w. Nothing was changed; %s", err, remedy)
		} else if err != nil {
			return fmt.Errorf("%w. Nothing was restored", err)
		}
		if len(strangers) > 0 {
			log.Warn("left out tables that are not Orrery's", "tables", strangers)
		}
		migrated, err := store.Open(ctx, s.DatabaseURL, log)
		if err != nil {
			return fmt.Errorf("the backup is loaded, and the server's next start will finish the restore: %w", err)
		}
		migrated.Close()
		return nil
	})
}

// Verify checks every stored release. A server may be running on the database.
func Verify(ctx context.Context, config Config, log *slog.Logger, report func(verify.Failure)) (totals verify.Totals, err error) {
	s := &server{Config: config, log: log}
	err = s.maintain(ctx, func(db *store.Maintenance) error {
		keys, _, err := config.currentSecret(ctx, db)
		if err != nil {
			return err
		}
		totals, err = verify.All(ctx, db, keys.SigningKeys, report)
		return err
	})
	return totals, err
}

// currentSecret returns a database's secret and the public key in use. It refuses a database that needs migrating,
// since an earlier server may be running on it.
func (c *Config) currentSecret(ctx context.Context, db *store.Maintenance) (keys *secret.Secret, inUse string, err error) {
	origin, err := db.Origin(ctx)
	if err != nil {
		return nil, "", err
	}
	if origin.Schema < store.LatestSchema() {
		return nil, "", errors.New("the database is from an earlier Orrery; start this version's server on it first")
	}
	keys, err = c.secretFor(origin.PublicKey)
	return keys, origin.PublicKey, err
}

// secretFor reads the secret, and checks that it is that of the registry with this public key.
func (c *Config) secretFor(publicKey string) (*secret.Secret, error) {
	keys, err := secret.Read(c.secretFile())
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil, fmt.Errorf("%s is missing. No backup holds the secret: put the file with the signing key %s there, or name it with --secret-file", c.secretFile(), publicKey)
	case err == nil && !keys.Holds(publicKey):
		return nil, fmt.Errorf("%s is not this registry's secret, or is a copy from before a rotation: it lacks the signing key %s. "+
			"Put the copy made after the last rotate-key there, or name it with --secret-file", c.secretFile(), publicKey)
	}
	return keys, err
}

// maintain reaches the database, whether it is external, embedded in a running server, or embedded and stopped.
func (s *server) maintain(ctx context.Context, do func(*store.Maintenance) error) (err error) {
	if s.DatabaseURL == "" {
		leave, reachErr := s.reachEmbedded(ctx)
		if reachErr != nil {
			return reachErr
		}
		defer func() { err = errors.Join(err, leave()) }()
	}
	db, err := store.OpenMaintenance(ctx, s.DatabaseURL)
	if err != nil {
		return err
	}
	defer db.Close()
	return do(db)
}

// reachEmbedded sets DatabaseURL. If no server holds the data folder, it holds the folder itself until leave.
func (s *server) reachEmbedded(ctx context.Context) (leave func() error, err error) {
	dir, err := filepath.Abs(s.path("postgres"))
	if err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, fmt.Errorf("there is no embedded database to use (%w); give the --data-dir or --database-url that the server runs with", err)
	}
	lock := flock.New(s.path("lock"))
	release := func() error { return errors.Join(lock.Close(), folder.Close()) }
	free, err := lock.TryLock()
	if err != nil {
		return nil, errors.Join(err, release())
	}
	if !free {
		s.DatabaseURL = localpg.SocketURL(folder, "postgres")
		return release, nil
	}
	postgres, err := localpg.Start(ctx, localpg.Options{Dir: dir, Programs: s.PostgresBin, Log: s.log})
	if err != nil {
		return nil, errors.Join(err, release())
	}
	s.DatabaseURL = postgres.URL("postgres")
	return func() error { return errors.Join(postgres.Stop(), release()) }, nil
}
