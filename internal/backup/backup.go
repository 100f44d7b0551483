// Package backup writes a registry's database as one stream, and reads it into an empty one.
//
// A backup is the line "orrery backup 1", a section with a store.Dump as JSON, and a section for each table that the
// dump names, in COPY's text format. A section is any number of frames and then an empty one. A frame is:
//
//	4 bytes    n, big-endian
//	n bytes    up to 1 MiB of the section, as zstd
//	32 bytes   the SHA-256 of the previous frame's checksum (zeros for the first) and those n bytes
//
// So a frame cannot be changed, lost or moved unnoticed, and none is used before it is checked.
package backup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"orrery.internal/orrery/internal/store"
)

const (
	anyFormat = "orrery backup "
	firstLine = anyFormat + "1\n"
)

// ErrNotABackup is any other file.
var ErrNotABackup = errors.New("this is not a backup that `orreryd backup` made")

// Write backs up a database as it is at one moment.
func Write(ctx context.Context, out io.Writer, db *store.Maintenance) (dump store.Dump, err error) {
	frames, err := newFrameWriter(out)
	if err != nil {
		return dump, err
	}
	err = db.Snapshot(ctx, func(snapshot *store.Snapshot) error {
		dump = snapshot.Dump
		if _, err := io.WriteString(out, firstLine); err != nil {
			return err
		}
		if err := cmp.Or(json.NewEncoder(frames).Encode(dump), frames.endSection()); err != nil {
			return err
		}
		for _, table := range dump.Tables {
			if err := snapshot.CopyTo(ctx, frames, table); err != nil {
				return fmt.Errorf("backing up the table %s: %w", table.Name, err)
			}
			if err := frames.endSection(); err != nil {
				return err
			}
		}
		return nil
	})
	return dump, err
}

// Backup is one whose description has been read. Its rows can be read once, by Check or by Load.
type Backup struct {
	store.Dump
	frames *frameReader
}

// Open refuses a backup from a later Orrery.
func Open(in io.Reader) (*Backup, error) {
	line, err := io.ReadAll(io.LimitReader(in, int64(len(firstLine))))
	switch {
	case err != nil:
		return nil, err
	case len(line) < len(firstLine) || !strings.HasPrefix(string(line), anyFormat):
		return nil, ErrNotABackup
	case string(line) != firstLine:
		return nil, errors.New("the backup is damaged, or its format is from a later Orrery")
	}
	b := &Backup{}
	if b.frames, err = newFrameReader(in, int64(len(line))); err != nil {
		return nil, err
	}
	description, err := io.ReadAll(io.LimitReader(b.frames.Next(), frameSize))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(description, &b.Dump); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if err := store.CheckSchema(b.Schema); err != nil {
		return nil, fmt.Errorf("the backup cannot be restored: %w", err)
	}
	return b, nil
}

// Check reads to the end, and needs no database.
func (b *Backup) Check() error {
	for range b.Tables {
		if _, err := io.Copy(io.Discard, b.frames.Next()); err != nil {
			return err
		}
	}
	return b.frames.End()
}

// Load is store.Maintenance.Load. After an error the database is as it was.
func (b *Backup) Load(ctx context.Context, db *store.Maintenance, publicKey string) (strangers []string, err error) {
	strangers, err = db.Load(ctx, b.Dump, b.frames, publicKey)
	if err != nil && ctx.Err() == nil {
		// Postgres reports a failure to read as its own.
		return nil, cmp.Or(b.frames.failure(), err)
	}
	return strangers, err
}
