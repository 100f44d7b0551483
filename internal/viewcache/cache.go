// Package viewcache is a folder of things that can be made again, kept within a size.
// Any part of it may be deleted at any time.
package viewcache

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// blockSize is what even an empty file costs.
	blockSize = 4096
	// remeasureAfter is how long Usage may go on counting what was deleted from outside.
	remeasureAfter = 10 * time.Minute
)

// Cache holds files and folders by key.
type Cache struct {
	dir string
	max int64
	// size errs on the high side between trims.
	size atomic.Int64
	// trimming guards measured.
	trimming sync.Mutex
	measured time.Time
	locks    locks
}

// New opens the cache in dir.
func New(dir string, maxBytes int64) *Cache {
	c := &Cache{dir: dir, max: maxBytes}
	c.size.Store(maxBytes) // unknown, so the first write measures it
	return c
}

// Usage returns about how many bytes the cache holds, and how many it may.
func (c *Cache) Usage() (bytes, limit int64) {
	c.trimming.Lock()
	defer c.trimming.Unlock()
	if time.Since(c.measured) > remeasureAfter {
		c.measure()
	}
	return c.size.Load(), c.max
}

func nameOf(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:16])
}

// use returns an entry's path, and marks it as recently used.
func (c *Cache) use(name string) string {
	path := filepath.Join(c.dir, name)
	_ = os.Chtimes(path, time.Time{}, time.Now()) // it need not exist yet
	return path
}

// File opens key's file, writing it first if it is not there. Callers who ask at once wait for one writing.
func (c *Cache) File(ctx context.Context, key string, write func(io.Writer) error) (*os.File, error) {
	name := nameOf(key)
	if file, err := os.Open(c.use(name)); err == nil {
		return file, nil
	}
	defer c.trim()
	unlock, err := c.locks.lock(ctx, name, exclusive)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if file, err := os.Open(c.use(name)); err == nil {
		return file, nil
	}
	return c.write(c.use(name), write)
}

func (c *Cache) write(path string, write func(io.Writer) error) (*os.File, error) {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.Create(path + ".partial")
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewWriterSize(file, 64<<10)
	// Synced, or a power cut could leave a short file under the final name.
	if err := cmp.Or(write(buffered), buffered.Flush(), file.Sync()); err != nil {
		return nil, errors.Join(err, file.Close(), os.RemoveAll(file.Name()))
	}
	_ = os.Rename(file.Name(), path) // if the folder was deleted meanwhile, this caller is still served
	size, _ := file.Seek(0, io.SeekCurrent)
	c.size.Add(size + blockSize)
	_, err = file.Seek(0, io.SeekStart)
	return file, err
}

// Read runs do on key's folder, which may not exist, beside other readers.
func (c *Cache) Read(ctx context.Context, key string, do func(dir string) error) error {
	return c.inFolder(ctx, key, shared, do)
}

// Write runs do on key's folder, alone.
func (c *Cache) Write(ctx context.Context, key string, do func(dir string) error) error {
	defer c.trim()
	return c.inFolder(ctx, key, exclusive, func(dir string) error {
		before := sizeOf(dir)
		defer func() { c.size.Add(sizeOf(dir) - before) }()
		return do(dir)
	})
}

func (c *Cache) inFolder(ctx context.Context, key string, weight int64, do func(dir string) error) error {
	unlock, err := c.locks.lock(ctx, nameOf(key), weight)
	if err != nil {
		return err
	}
	defer unlock()
	return do(c.use(nameOf(key)))
}

func sizeOf(path string) (size int64) {
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				size += info.Size() + blockSize
			}
		}
		return nil // what has vanished takes no room
	})
	return size
}

type entry struct {
	name string
	used time.Time
	size int64
}

// measure lists the entries, and corrects the size.
func (c *Cache) measure() (entries []entry) {
	var total int64
	estimate := c.size.Load()
	found, _ := os.ReadDir(c.dir)
	for _, f := range found {
		if info, err := f.Info(); err == nil {
			size := sizeOf(filepath.Join(c.dir, f.Name()))
			entries, total = append(entries, entry{f.Name(), info.ModTime(), size}), total+size
		}
	}
	c.size.Add(total - estimate)
	c.measured = time.Now()
	return entries
}

// trim deletes the least recently used entries that no one holds, down to nine tenths of the bound.
func (c *Cache) trim() {
	if c.size.Load() <= c.max || !c.trimming.TryLock() {
		return
	}
	defer c.trimming.Unlock()
	entries := c.measure()
	slices.SortFunc(entries, func(a, b entry) int { return a.used.Compare(b.used) })
	for _, e := range entries {
		if c.size.Load() <= c.max-c.max/10 {
			break
		}
		if unlock := c.locks.tryLock(strings.TrimSuffix(e.name, ".partial")); unlock != nil {
			if os.RemoveAll(filepath.Join(c.dir, e.name)) == nil {
				c.size.Add(-e.size)
			}
			unlock()
		}
	}
}
