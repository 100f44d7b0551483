package gitpack

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"orrery.internal/orrery/internal/lfs"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/vfs"
)

// A folder of 250,000 files takes about half of this.
var treeSize = limit.Limit{Name: "git-tree-size", Max: 32 << 20}

// A folder counts as at least one entry for this many bytes, or long names would take memory unseen.
const longEntry = 128

// Outside fetches what a commit only points to. Both are called when first needed.
type Outside interface {
	// Submodule returns a new tree of the submodule at name.
	Submodule(name string, commit plumbing.Hash) (*Tree, error)
	// LFS opens the file that a pointer stands for.
	LFS(pointer lfs.Pointer) (io.ReadCloser, error)
}

// Tree is a commit's files, byte for byte as git stores them. It is an fs.ReadLinkFS that follows no
// link by itself; see vfs.Resolve. Submodules look like folders and LFS pointers like their files.
type Tree struct {
	store   *Store
	index   *index
	outside Outside
	root    *node
	// folders holds each folder's children once, however many paths lead to it.
	folders sync.Map
	// listed counts the children in folders, those of its submodules too.
	listed *atomic.Int64
}

// folderKey has a path only for a submodule, whose address depends on it.
type folderKey struct {
	id   plumbing.Hash
	path string
}

type node struct {
	vfs.Info
	tree      *Tree
	id        plumbing.Hash
	submodule bool
	pointer   *lfs.Pointer
}

// Tree shows a commit that the store has.
func (s *Store) Tree(commit plumbing.Hash, outside Outside) (*Tree, error) {
	t := &Tree{store: s, index: s.index.Load(), outside: outside, listed: new(atomic.Int64)}
	content, err := t.read(commit, plumbing.CommitObject)
	if err != nil {
		return nil, err
	}
	line, _, _ := bytes.Cut(content, []byte("\n"))
	id := plumbing.NewHash(strings.TrimPrefix(string(line), "tree "))
	t.root = &node{Info: vfs.Info{Base: ".", Bits: fs.ModeDir | 0o755}, tree: t, id: id}
	return t, nil
}

func (t *Tree) find(id plumbing.Hash, kind plumbing.ObjectType) (*object, error) {
	at, found := t.index.positions[id]
	if !found || t.index.Objects[at].Type != kind {
		return nil, t.store.damage(fmt.Errorf("%s %s is missing", kind, id))
	}
	return &t.index.Objects[at], nil
}

// read returns an object that is not a plugin's file, and so is small.
func (t *Tree) read(id plumbing.Hash, kind plumbing.ObjectType) ([]byte, error) {
	o, err := t.find(id, kind)
	if err != nil {
		return nil, err
	}
	if treeSize.Check(o.Size) != nil {
		return nil, fmt.Errorf("%s %s is too large to be real", kind, id)
	}
	content, err := t.store.content(t.index, o)
	if err != nil {
		return nil, t.store.damage(err)
	}
	return content, nil
}

// list returns a folder's children, sorted by name. dir is its path within its own repository.
func (n *node) list(dir string) ([]*node, error) {
	key, read := folderKey{id: n.id}, (*node).parse
	if n.submodule {
		key.path, read = dir, (*node).fetch
	}
	children, found := n.tree.folders.Load(key)
	if !found {
		children, _ = n.tree.folders.LoadOrStore(key, sync.OnceValues(func() ([]*node, error) { return read(n, dir) }))
	}
	return children.(func() ([]*node, error))()
}

func (n *node) fetch(dir string) (children []*node, err error) {
	inner, err := n.tree.outside.Submodule(dir, n.id)
	if err == nil {
		inner.listed = n.tree.listed
		children, err = inner.root.list(".")
	}
	if err != nil {
		return nil, fmt.Errorf("the submodule %s: %w", dir, err)
	}
	return children, nil
}

func (n *node) parse(dir string) ([]*node, error) {
	content, err := n.tree.read(n.id, plumbing.TreeObject)
	if err != nil {
		return nil, err
	}
	var children []*node
	files, weight := n.tree.store.limits.RepositoryFiles, int64(len(content))/longEntry
	for len(content) > 0 {
		if err := overRepository(files.Check(int64(len(children)) + 1)); err != nil {
			return nil, err
		}
		head, rest, _ := bytes.Cut(content, []byte{0})
		written, name, _ := strings.Cut(string(head), " ")
		mode, err := filemode.New(written)
		if err != nil || len(rest) < len(n.id) || name == "" || name == "." || name == ".." || strings.Contains(name, "/") {
			return nil, fmt.Errorf("the folder %s holds the unsafe or malformed entry %.80q", dir, name)
		}
		child := &node{Info: vfs.Info{Base: name}, tree: n.tree}
		content = rest[copy(child.id[:], rest):]
		if err := child.describe(mode); err != nil {
			return nil, err
		}
		children = append(children, child)
	}
	// A pack counts a blob once, however many names it has. Folders get as much room again as files.
	if err := overRepository(files.Check(n.tree.listed.Add(max(weight, int64(len(children)))) / 2)); err != nil {
		return nil, err
	}
	slices.SortStableFunc(children, func(a, b *node) int { return strings.Compare(a.Base, b.Base) })
	return children, nil
}

func (n *node) describe(mode filemode.FileMode) error {
	switch mode {
	case filemode.Submodule:
		n.submodule = true
		fallthrough
	case filemode.Dir:
		n.Bits = fs.ModeDir | 0o755
		return nil
	case filemode.Symlink:
		n.Bits = fs.ModeSymlink | 0o777
	default:
		n.Bits = vfs.Mode(mode&0o100 != 0)
	}
	o, err := n.tree.find(n.id, plumbing.BlobObject)
	if err != nil {
		return err
	}
	n.Bytes, n.ID = o.Size, string(n.id[:])
	if o.LFSPointer && n.Bits.IsRegular() {
		content, err := n.tree.read(n.id, plumbing.BlobObject)
		pointer, _ := lfs.Parse(content)
		n.Bytes, n.pointer = pointer.Size, &pointer
		return err
	}
	return nil
}

// lookup also returns the node's path within its own repository.
func (t *Tree) lookup(name string) (*node, string, error) {
	missing := &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	if name == "." {
		return t.root, ".", nil
	}
	if !fs.ValidPath(name) {
		return nil, "", missing
	}
	n, inner, from, to := t.root, ".", 0, 0
	for step := range strings.SplitSeq(name, "/") {
		if !n.IsDir() {
			return nil, "", missing
		}
		children, err := n.list(inner)
		if err != nil {
			return nil, "", err
		}
		i, found := slices.BinarySearchFunc(children, step, func(c *node, step string) int { return strings.Compare(c.Base, step) })
		if !found {
			return nil, "", missing
		}
		if n.submodule {
			from = to
		}
		n, inner, to = children[i], name[from:to+len(step)], to+len(step)+1
	}
	return n, inner, nil
}

// Lstat implements fs.ReadLinkFS.
func (t *Tree) Lstat(name string) (fs.FileInfo, error) {
	n, _, err := t.lookup(name)
	if err != nil {
		return nil, err
	}
	return &n.Info, nil
}

// ReadLink implements fs.ReadLinkFS.
func (t *Tree) ReadLink(name string) (string, error) {
	n, _, err := t.lookup(name)
	if err != nil {
		return "", err
	}
	if n.Type() != fs.ModeSymlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	if n.Bytes > vfs.MaxLinkSize {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrNotExist}
	}
	target, err := n.tree.read(n.id, plumbing.BlobObject)
	return string(target), err
}

// ReadDir implements fs.ReadDirFS.
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	n, inner, err := t.lookup(name)
	if err != nil {
		return nil, err
	}
	if !n.IsDir() {
		return nil, &fs.PathError{Op: "list", Path: name, Err: vfs.ErrNotDir}
	}
	children, err := n.list(inner)
	entries := make([]fs.DirEntry, len(children))
	for i, child := range children {
		entries[i] = &child.Info
	}
	return entries, err
}

// Open implements fs.FS.
func (t *Tree) Open(name string) (fs.File, error) {
	n, _, err := t.lookup(name)
	if err != nil {
		return nil, err
	}
	if n.IsDir() {
		entries, err := t.ReadDir(name)
		return vfs.Dir(&n.Info, entries), err
	}
	content, err := n.open()
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return vfs.File(&n.Info, content), nil
}

func (n *node) open() (io.ReadCloser, error) {
	switch {
	case !n.Bits.IsRegular():
		return nil, vfs.ErrIsLink
	case n.pointer != nil:
		return n.tree.outside.LFS(*n.pointer)
	}
	o, err := n.tree.find(n.id, plumbing.BlobObject)
	if err != nil {
		return nil, err
	}
	return n.tree.store.open(n.tree.index, o)
}
