// Package folder shows a working copy as git would commit it: without .git and without ignored
// files, so that mirroring one does not publish its .env.
package folder

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"orrery.internal/orrery/internal/lfs"
	"orrery.internal/orrery/internal/vfs"
)

// FS is an fs.ReadLinkFS that follows no link by itself; see vfs.Resolve. It lists each folder once,
// so open a new one to see later changes.
type FS struct {
	root *os.Root
	// prefix is the folder's path within its working copy, and outer the rules from above it.
	prefix string
	outer  rules

	mu     sync.Mutex
	listed map[string]*listing
	// submodules has the paths, within the working copy, that the .gitmodules read so far declare.
	submodules map[string]bool
}

type listing struct {
	entries []fs.DirEntry
	rules   rules
}

// Open opens dir. The caller closes the result.
func Open(dir string) (*FS, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot open the folder %s: %w", dir, errors.Unwrap(err))
	}
	f := &FS{root: root, prefix: ".", listed: map[string]*listing{}, submodules: map[string]bool{}}
	f.readOuter(dir)
	return f, nil
}

// WorkingCopy finds the working copy that an absolute dir is part of, and the steps from its top down to dir.
func WorkingCopy(dir string) (top string, steps []string, found bool) {
	for top = dir; ; top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			return top, steps, true
		}
		if top == filepath.Dir(top) {
			return "", nil, false
		}
		steps = slices.Insert(steps, 0, filepath.Base(top))
	}
}

// readOuter gathers the rules and the submodules of the working copy that dir is part of, if there is one.
func (f *FS) readOuter(dir string) {
	top, steps, found := WorkingCopy(dir)
	if !found {
		return
	}
	read := func(name string) []byte {
		content, _ := os.ReadFile(filepath.Join(top, name)) // most folders have none
		return content
	}
	prefix, outer := ".", f.outer.with(".", read(".git/info/exclude"))
	for _, step := range steps {
		outer = outer.with(prefix, read(path.Join(prefix, ".gitignore")))
		if prefix = path.Join(prefix, step); outer.ignore(prefix, true) {
			return // an ignored folder is not part of the working copy around it
		}
	}
	f.prefix, f.outer = prefix, outer
	f.noteSubmodules(".", read(".gitmodules"))
}

// Close releases the folder.
func (f *FS) Close() error { return f.root.Close() }

// list is called with mu held.
func (f *FS) list(dir string) (*listing, error) {
	if known := f.listed[dir]; known != nil {
		return known, nil
	}
	info, err := f.lstat(dir)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, &fs.PathError{Op: "open", Path: dir, Err: fs.ErrNotExist}
	}
	entries, err := fs.ReadDir(f.root.FS(), dir)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 && f.submodules[path.Join(f.prefix, dir)] {
		return nil, fmt.Errorf("the submodule %s is not checked out; run git submodule update --init", dir)
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".gitmodules" && e.Type().IsRegular() }) {
		content, err := f.root.ReadFile(path.Join(dir, ".gitmodules"))
		if err != nil {
			return nil, err
		}
		f.noteSubmodules(path.Join(f.prefix, dir), content)
	}
	result := &listing{rules: f.outer}
	if dir != "." {
		result.rules = f.listed[path.Dir(dir)].rules
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".gitignore" && !e.IsDir() }) {
		content, err := f.root.ReadFile(path.Join(dir, ".gitignore"))
		if err != nil {
			return nil, err
		}
		result.rules = result.rules.with(path.Join(f.prefix, dir), content)
	}
	result.entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		special := e.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 // git skips sockets and pipes too
		return special || strings.EqualFold(e.Name(), ".git") || result.rules.ignore(path.Join(f.prefix, dir, e.Name()), e.IsDir())
	})
	f.listed[dir] = result
	return result, nil
}

func (f *FS) noteSubmodules(dir string, gitmodules []byte) {
	for line := range strings.Lines(string(gitmodules)) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "path" {
			f.submodules[path.Join(dir, strings.Trim(value, "\" \t\r\n"))] = true
		}
	}
}

func (f *FS) lstat(name string) (fs.FileInfo, error) {
	if name == "." {
		return f.root.Stat(".")
	}
	if fs.ValidPath(name) {
		parent, err := f.list(path.Dir(name))
		if err != nil {
			return nil, err
		}
		i, found := slices.BinarySearchFunc(parent.entries, path.Base(name), func(e fs.DirEntry, base string) int {
			return strings.Compare(e.Name(), base)
		})
		if found {
			return parent.entries[i].Info()
		}
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

// Lstat implements fs.ReadLinkFS.
func (f *FS) Lstat(name string) (fs.FileInfo, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.lstat(name)
}

// ReadLink implements fs.ReadLinkFS.
func (f *FS) ReadLink(name string) (string, error) {
	if _, err := f.Lstat(name); err != nil {
		return "", err
	}
	target, err := f.root.Readlink(name)
	return filepath.ToSlash(target), err
}

// ReadDir implements fs.ReadDirFS.
func (f *FS) ReadDir(name string) ([]fs.DirEntry, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	listed, err := f.list(name)
	if err != nil {
		return nil, err
	}
	return slices.Clone(listed.entries), nil
}

// Open implements fs.FS.
func (f *FS) Open(name string) (fs.File, error) {
	info, err := f.Lstat(name)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		entries, err := f.ReadDir(name)
		return vfs.Dir(info, entries), err
	case !info.Mode().IsRegular():
		return nil, &fs.PathError{Op: "open", Path: name, Err: vfs.ErrIsLink}
	case info.Size() >= lfs.MaxPointerSize:
		return f.root.Open(name)
	}
	content, err := f.root.ReadFile(name)
	if err != nil {
		return nil, err
	}
	if _, isPointer := lfs.Parse(content); isPointer {
		return nil, fmt.Errorf("%s is a Git LFS pointer, not the file; run git lfs pull", name)
	}
	return vfs.File(info, io.NopCloser(bytes.NewReader(content))), nil
}
