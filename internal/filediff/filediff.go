// Package filediff says how two copies of a plugin differ, by file and by line.
package filediff

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/textfile"
)

// MaxText is the largest file that is shown line by line.
const MaxText = 1 << 20

// Change is one file that differs. Before or After is nil for an added or a removed one.
type Change struct {
	Path          string
	Before, After *bundle.Entry
}

// Kind is a phrase for people.
func (c Change) Kind() string {
	switch {
	case c.Before == nil:
		return "added"
	case c.After == nil:
		return "removed"
	case c.Before.SHA256 != c.After.SHA256 && c.Before.Executable != c.After.Executable:
		return "edited, run bit changed"
	case c.Before.SHA256 != c.After.SHA256:
		return "edited"
	case c.After.Executable:
		return "made executable"
	}
	return "made not executable"
}

// Size is that of both sides together.
func (c Change) Size() int64 { return sizeOf(c.Before) + sizeOf(c.After) }

// IsLarge reports whether either side is too large to be shown as lines.
func (c Change) IsLarge() bool { return max(sizeOf(c.Before), sizeOf(c.After)) > MaxText }

func sizeOf(entry *bundle.Entry) int64 { return cmp.Or(entry, &bundle.Entry{}).Size }

// Reader reads one side's files.
type Reader func(path string) ([]byte, error)

// Lines is the change as a unified diff of a file of this name. It gives false for a binary or a large one.
func (c Change) Lines(name string, before, after Reader) (diff string, isText bool, err error) {
	if c.IsLarge() {
		return "", false, nil
	}
	var old, next []byte
	if c.Before != nil {
		old, err = before(c.Path)
	}
	if c.After != nil && err == nil {
		next, err = after(c.Path)
	}
	if old, next = asUTF8(old), asUTF8(next); err != nil || textfile.IsBinary(old) || textfile.IsBinary(next) {
		return "", false, err
	}
	return udiff.Unified("a/"+oneLine(name), "b/"+oneLine(name), string(old), string(next)), true, nil
}

// asUTF8 decodes UTF-16, unless the bytes are lines as they stand: that is how a shell would take them.
func asUTF8(content []byte) []byte {
	if textfile.IsUTF16(content) && textfile.IsBinary(content) {
		return []byte(textfile.Decode(content))
	}
	return content
}

// oneLine keeps a line break in a path from starting a line of its own.
func oneLine(path string) string { return strings.ReplaceAll(path, "\n", `\n`) }

// Compare lists the differences, sorted by path.
func Compare(before, after bundle.Listing) []Change {
	left := make(map[string]*bundle.Entry, len(before))
	for i := range before {
		left[before[i].Path] = &before[i]
	}
	var changes []Change
	for i, entry := range after {
		if old := left[entry.Path]; old == nil || *old != entry {
			changes = append(changes, Change{entry.Path, old, &after[i]})
		}
		delete(left, entry.Path)
	}
	for path, old := range left {
		changes = append(changes, Change{Path: path, Before: old})
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes
}

// Side is one copy. The zero Side has no files.
type Side struct {
	Files   fs.FS
	Listing bundle.Listing
}

// Write writes a unified diff, with dir before each path. A file that cannot be shown as lines is still named.
func Write(w io.Writer, dir string, before, after Side) error {
	for _, change := range Compare(before.Listing, after.Listing) {
		name := dir + "/" + change.Path
		body, isText, err := change.Lines(name, before.read, after.read)
		if err != nil {
			return err
		}
		if !isText {
			body = "(binary, or over 1 MiB: its lines are not shown)\n"
		}
		if _, err := fmt.Fprintf(w, "diff %s (%s)\n%s", oneLine(name), change.Kind(), body); err != nil {
			return err
		}
	}
	return nil
}

func (s Side) read(path string) ([]byte, error) { return fs.ReadFile(s.Files, path) }
