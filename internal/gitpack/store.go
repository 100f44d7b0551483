// Package gitpack keeps fetched git packs in a cache folder, and shows a commit as an fs.FS.
//
// go-git's own storers do not fit a mirror: the one in memory holds the whole repository, and the one
// on disk fails reads that run at once. This store appends packs to one file as they arrive, indexes
// them in the same pass, and reads with no lock. Memory stays bounded whatever the objects' sizes.
//
// Object ids only find objects here. Releases are named by SHA-256, so SHA-1 collisions are not looked for.
package gitpack

import (
	"bytes"
	"encoding/gob"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"

	"orrery.internal/orrery/internal/limit"
)

// A store starts afresh after this many packs or this much growth, which sheds old objects and long delta chains.
const (
	maxPacks   = 500
	freeGrowth = 64 << 20
)

// object locates one entry of a pack. Its fields are exported for gob.
type object struct {
	ID plumbing.Hash
	// Offset and Length span the zlib stream, which inflates to Stored bytes.
	Offset, Length, Stored int64
	// Size is that of the content; it differs from Stored for a delta.
	Size int64
	// Base is the position of a delta's base in the index, and Depth is 0 for what is no delta.
	Base, Depth int32
	Type        plumbing.ObjectType
	LFSPointer  bool
}

// index is never changed once readers can see it.
type index struct {
	Objects []object
	// Commits are those whose trees were fetched whole, oldest first.
	Commits                []plumbing.Hash
	Packs                  int
	FirstBytes, TotalBytes int64

	positions map[plumbing.Hash]int32
}

// Store holds one repository's objects. Any number of reads may run beside one Add.
type Store struct {
	dir    string
	file   *os.File
	cache  *Cache
	limits *limit.Set

	index            atomic.Pointer[index]
	changed, damaged atomic.Bool
	// replayed counts the bytes that have been made from deltas.
	replayed atomic.Int64
}

// Open opens or starts the store in dir, which no one else may use until Close.
func Open(dir string, cache *Cache, limits *limit.Set) (*Store, error) {
	known := readIndex(dir)
	if known.Packs == 0 || known.Packs >= maxPacks || known.TotalBytes > 2*known.FirstBytes+freeGrowth {
		known = &index{}
		if err := os.RemoveAll(dir); err != nil {
			return nil, err
		}
	}
	known.positions = make(map[plumbing.Hash]int32, len(known.Objects))
	for i, o := range known.Objects {
		known.positions[o.ID] = int32(i)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, "packs"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir, file: file, cache: cache, limits: limits}
	s.index.Store(known)
	return s, nil
}

// readIndex treats a folder that it cannot use as empty: this is only a cache.
func readIndex(dir string) *index {
	var known index
	content, err := os.ReadFile(filepath.Join(dir, "index"))
	if err != nil || gob.NewDecoder(bytes.NewReader(content)).Decode(&known) != nil {
		return &index{}
	}
	if info, err := os.Stat(filepath.Join(dir, "packs")); err != nil || info.Size() < known.TotalBytes {
		return &index{}
	}
	return &known
}

// Has reports whether commit's tree is here.
func (s *Store) Has(commit plumbing.Hash) bool {
	return slices.Contains(s.index.Load().Commits, commit)
}

// Commits lists the commits whose trees are here, oldest first.
func (s *Store) Commits() []plumbing.Hash { return s.index.Load().Commits }

// Close saves what was added. If a read found the store damaged, it is thrown away.
func (s *Store) Close() error {
	if s.damaged.Load() {
		return errors.Join(s.file.Close(), os.RemoveAll(s.dir))
	}
	known := s.index.Load()
	err := errors.Join(s.file.Truncate(known.TotalBytes), os.RemoveAll(s.spillDir()))
	if err == nil && s.changed.Load() {
		err = s.save(known)
	}
	return errors.Join(err, s.file.Close())
}

func (s *Store) save(known *index) error {
	var content bytes.Buffer
	name := filepath.Join(s.dir, "index")
	if err := errors.Join(gob.NewEncoder(&content).Encode(known), s.file.Sync()); err != nil {
		return err
	}
	if err := os.WriteFile(name+".new", content.Bytes(), 0o600); err != nil {
		return err
	}
	return os.Rename(name+".new", name)
}
