package main

import (
	"context"
	"fmt"
	"log/slog"

	"orrery.internal/orrery/internal/secret"
	"orrery.internal/orrery/internal/server"
)

type newKeyCommand struct {
	File string `arg:"" help:"The secret file."`
}

func (c *newKeyCommand) Run() error {
	key, err := secret.AddGeneration(c.File)
	if err == nil {
		fmt.Printf("Added the signing key %s. Give %s to every replica, and then run rotate-key.\n", key, c.File)
	}
	return err
}

type rotateKeyCommand struct {
	server.Config `embed:""`
}

func (c *rotateKeyCommand) Run(ctx context.Context, log *slog.Logger) error {
	key, err := server.RotateKey(ctx, c.Config, log)
	if err == nil {
		fmt.Printf("The registry now signs with %s, and clients will follow. Credentials given from now on are encrypted with a new key too.\n"+
			"Keep a new copy of the secret file: an earlier one lacks both.\n", key)
	}
	return err
}
