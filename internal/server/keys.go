package server

import (
	"context"
	"fmt"
	"log/slog"

	"orrery.internal/orrery/internal/secret"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/store"
)

// RotateKey has every replica sign and encrypt with the secret file's last key. To a data folder's own file it first adds one, unless one is waiting there.
func RotateKey(ctx context.Context, config Config, log *slog.Logger) (next signing.PublicKey, err error) {
	s := &server{Config: config, log: log}
	err = s.maintain(ctx, func(db *store.Maintenance) error {
		keys, inUse, err := config.currentSecret(ctx, db)
		if err != nil {
			return err
		}
		if next = keys.SigningKey().Public(); next.String() == inUse {
			// A key that only this copy has would leave every replica unready.
			if config.SecretFile != "" {
				return fmt.Errorf("%s has no new key; run `orreryd new-key` on it, give it to every replica, and then rotate", config.SecretFile)
			}
			if next, err = secret.AddGeneration(config.secretFile()); err != nil {
				return err
			}
		}
		return db.UsePublicKey(ctx, next.String())
	})
	return next, err
}
