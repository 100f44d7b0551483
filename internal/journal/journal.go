// Package journal changes several folders and one file as if at once.
//
// A change is first laid out in a folder of its own. The file's next content is the last thing to
// arrive there, and from then on the change needs only renames, which Recover can finish after a
// kill. The caller holds a lock that keeps other processes out of Commit and Recover.
package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sync/errgroup"
)

const (
	movesFile = "moves.json"
	draftFile = "draft"
	nextFile  = "next"
)

// Journal guards File and the folders below Root. Dir holds unfinished changes, on Root's disk.
type Journal struct{ Root, File, Dir string }

// Move puts the folder From in the place of To. With no From, it deletes To.
type Move struct{ From, To string }

type loggedMove struct {
	// To is relative to the root.
	To     string `json:"to"`
	Delete bool   `json:"delete,omitempty"`
	// ID tells the new folder from the old once they may have been exchanged.
	ID uint64 `json:"id,omitempty"`
}

// Commit makes the moves and gives the file its new content.
func (j Journal) Commit(content []byte, moves []Move) error {
	if err := os.MkdirAll(j.Dir, 0o700); err != nil {
		return err
	}
	change, err := os.MkdirTemp(j.Dir, "")
	if err != nil {
		return err
	}
	logged, err := j.prepare(change, content, moves)
	if err != nil {
		_ = RemoveAll(change) // Recover tries again
		return err
	}
	done, err := j.finish(change, logged)
	if err != nil && done > 0 {
		return fmt.Errorf("%w; the next command finishes the change, once that is put right", err)
	}
	_ = os.Remove(filepath.Join(change, nextFile)) // first, so that half a change is never finished
	_ = RemoveAll(change)
	return err
}

func (j Journal) prepare(change string, content []byte, moves []Move) ([]loggedMove, error) {
	logged := make([]loggedMove, len(moves))
	for i, move := range moves {
		to, err := filepath.Rel(j.Root, move.To)
		if err != nil {
			return nil, err
		}
		logged[i] = loggedMove{To: to, Delete: move.From == ""}
		if logged[i].Delete {
			continue
		}
		logged[i].ID = folderID(move.From)
		if err := errors.Join(os.MkdirAll(filepath.Dir(move.To), 0o700), os.Rename(move.From, slot(change, i))); err != nil {
			return nil, err
		}
	}
	log, err := json.Marshal(logged)
	if err != nil {
		return nil, err
	}
	logFile, draft := filepath.Join(change, movesFile), filepath.Join(change, draftFile)
	if err := errors.Join(os.WriteFile(logFile, log, 0o600), os.WriteFile(draft, content, 0o600)); err != nil {
		return nil, err
	}
	// Both must be on the disk before the change counts, in either order.
	var other errgroup.Group
	other.Go(func() error { return syncFile(logFile) })
	if err := errors.Join(syncFile(draft), other.Wait()); err != nil {
		return nil, err
	}
	return logged, os.Rename(draft, filepath.Join(change, nextFile))
}

func slot(change string, i int) string { return filepath.Join(change, strconv.Itoa(i)) }

// finish can be repeated from any point. It also says how many of the moves are made.
func (j Journal) finish(change string, moves []loggedMove) (int, error) {
	for i, move := range moves {
		if !filepath.IsLocal(move.To) {
			return i, fmt.Errorf("%s names %q, which is outside %s", change, move.To, j.Root)
		}
		if err := move.make(slot(change, i), filepath.Join(j.Root, move.To)); err != nil {
			return i, err
		}
	}
	return len(moves), os.Rename(filepath.Join(change, nextFile), j.File)
}

func (m loggedMove) make(from, to string) error {
	if !m.Delete {
		if _, err := os.Lstat(from); errors.Is(err, fs.ErrNotExist) || m.ID != 0 && folderID(to) == m.ID {
			return nil
		}
		// An exchange leaves no moment without a folder. It fails if there is no old one, and on some disks.
		if exchange(from, to) == nil {
			return nil
		}
	}
	if err := os.Rename(to, from+".old"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if m.Delete {
		return nil
	}
	err := os.Rename(from, to)
	if err != nil {
		_ = os.Rename(from+".old", to) // there may have been none
	}
	return err
}

// Replace moves a folder that the file does not describe, and that can be made again. It writes no
// log, so on a disk that cannot exchange folders a kill may leave none. The old one is left beside From, or in its place.
func (m Move) Replace() error {
	if err := os.MkdirAll(filepath.Dir(m.To), 0o700); err != nil {
		return err
	}
	return loggedMove{}.make(m.From, m.To)
}

// Recover finishes a change that was interrupted after it was laid out, and forgets any other.
func (j Journal) Recover() (finished bool, err error) {
	changes, err := os.ReadDir(j.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	for _, entry := range changes {
		change := filepath.Join(j.Dir, entry.Name())
		if _, err := os.Lstat(filepath.Join(change, nextFile)); err == nil {
			if err := j.resume(change); err != nil {
				return false, fmt.Errorf("finishing the interrupted change in %s: %w", change, err)
			}
			finished = true
		}
		_ = RemoveAll(change) // what is left is only litter
	}
	return finished, nil
}

func (j Journal) resume(change string) error {
	log, err := os.ReadFile(filepath.Join(change, movesFile))
	if err != nil {
		return err
	}
	var moves []loggedMove
	if err := json.Unmarshal(log, &moves); err != nil {
		return err
	}
	_, err = j.finish(change, moves)
	return err
}
