package server

import (
	"context"
	"log/slog"

	"orrery.internal/orrery/internal/secret"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/store"
)

// RotateKey has every replica sign with the secret file's last key, which it first adds unless one is waiting there.
func RotateKey(ctx context.Context, config Config, log *slog.Logger) (next signing.PublicKey, err error) {
	s := &server{Config: config, log: log}
	err = s.maintain(ctx, func(db *store.Maintenance) error {
		origin, err := db.Origin(ctx)
		if err != nil {
			return err
		}
		keys, err := config.secretFor(origin.PublicKey)
		if err != nil {
			return err
		}
		if next = keys.SigningKey().Public(); next.String() == origin.PublicKey {
			if next, err = secret.AddGeneration(config.secretFile()); err != nil {
				return err
			}
		}
		return s.useKey(ctx, next)
	})
	return next, err
}

func (s *server) useKey(ctx context.Context, key signing.PublicKey) error {
	db, err := store.Open(ctx, s.DatabaseURL, s.log)
	if err != nil {
		return err
	}
	defer db.Close()
	return db.UsePublicKey(ctx, key.String())
}

// followKey fails while this replica's file lacks the key that the others sign with.
func followKey(ctx context.Context, db *store.Store, keys *secret.Secret) error {
	key, err := db.ClaimPublicKey(ctx, "")
	if err != nil {
		return err
	}
	return keys.Use(key)
}
