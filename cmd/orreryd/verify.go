package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/dustin/go-humanize"

	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/verify"
)

type verifyCommand struct {
	server.Config `embed:""`
}

func (c *verifyCommand) Run(ctx context.Context, log *slog.Logger) error {
	totals, err := server.Verify(ctx, c.Config, log, func(failure verify.Failure) { fmt.Println("FAILED", failure) })
	if err != nil {
		return err
	}
	fmt.Printf("Releases: %d sound (%s), %d failed, %d purged.\n", totals.Sound, humanize.IBytes(uint64(totals.Bytes)), totals.Failed, totals.Purged)
	if totals.Failed > 0 {
		return errors.New("not every release is what was signed, and clients refuse those that are not; restore a backup from before the damage")
	}
	return nil
}
