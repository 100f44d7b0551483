// Package catalog answers every read: indexes, tarballs, descriptions and searches.
//
// Hot reads come from memory. What is kept there is checked against the store's epoch on each call,
// so a change is on every view by the time the call that made it returns.
package catalog

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/secret"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/viewcache"
)

const (
	tarballCacheBytes = 64 << 20
	fileIndexBytes    = 32 << 20
	loadTimeout       = 2 * time.Minute
)

// Catalog reads.
type Catalog struct {
	store     *store.Store
	keys      *secret.Secret
	publicURL string

	directory *store.Cached[directory]
	corpus    *corpus
	work      work
	// tarballs are by hash, and so never stale.
	tarballs *otter.Cache[string, []byte]
	// fileIndexes are by their tarball's hash, and views has the contents.
	fileIndexes *otter.Cache[string, *fileIndex]
	views       *viewcache.Cache
	tally       tally
}

// work counts what has been made again: snapshots, the plugins read for them, plugins' words, and indexes.
type work struct{ snapshots, plugins, words, indexes atomic.Int64 }

// New makes a Catalog whose links start with publicURL. The caller closes the Catalog.
func New(s *store.Store, keys *secret.Secret, views *viewcache.Cache, publicURL string) *Catalog {
	c := &Catalog{store: s, keys: keys, views: views, corpus: newCorpus(), publicURL: strings.TrimRight(publicURL, "/")}
	c.directory = store.NewCached(s, c.loadDirectory)
	c.tarballs = otter.Must(&otter.Options[string, []byte]{
		MaximumWeight: tarballCacheBytes, Weigher: func(_ string, content []byte) uint32 { return uint32(len(content) + 256) },
	})
	c.fileIndexes = otter.Must(&otter.Options[string, *fileIndex]{
		MaximumWeight: fileIndexBytes, Weigher: func(_ string, index *fileIndex) uint32 { return uint32(200*len(index.List) + 256) },
	})
	c.tally.fetches = map[fetchKey]store.Fetch{}
	c.tally.popularity.Store(&map[int64]int64{})
	return c
}

// Forget drops every release's bytes from memory.
func (c *Catalog) Forget() {
	c.tarballs.InvalidateAll()
	c.fileIndexes.InvalidateAll()
}

// Close stops the caches' own work.
func (c *Catalog) Close() {
	c.tarballs.StopAllGoroutines()
	c.fileIndexes.StopAllGoroutines()
}

// CacheSize is how full one of the caches in memory is.
type CacheSize struct {
	Name         string
	Bytes, Limit uint64
}

// CacheSizes reports the caches that have a limit. All else in memory is bounded by what is stored.
func (c *Catalog) CacheSizes() []CacheSize {
	return []CacheSize{sizeOf("tarballs", c.tarballs), sizeOf("file_lists", c.fileIndexes)}
}

func sizeOf[K comparable, V any](name string, cache *otter.Cache[K, V]) CacheSize {
	return CacheSize{name, cache.WeightedSize(), cache.GetMaximum()}
}

// directory is the marketplaces at one epoch.
type directory struct {
	// all is sorted by name.
	all    []*shelf
	byName map[string]*shelf
}

// shelf is a marketplace at one moment, with what has been made of it once someone has asked.
type shelf struct {
	store.Marketplace
	contents   lazy[snapshot]
	searchable lazy[struct{}]
	// last is the newest snapshot of the marketplace. It and section pass from each shelf to the next.
	last    *lazy[snapshot]
	section *section
}

// loadDirectory keeps the shelf of each marketplace that has not changed.
func (c *Catalog) loadDirectory(ctx context.Context, previous *directory) (*directory, error) {
	marketplaces, err := c.store.Marketplaces(ctx)
	if err != nil {
		return nil, err
	}
	previous = cmp.Or(previous, &directory{})
	next := &directory{all: make([]*shelf, len(marketplaces)), byName: make(map[string]*shelf, len(marketplaces))}
	for i, m := range marketplaces {
		key := ident.Key(m.Name)
		s := previous.byName[key]
		if s == nil || s.ID != m.ID {
			s = &shelf{Marketplace: m, last: &lazy[snapshot]{}, section: &section{name: m.Name}}
		} else if s.Marketplace != m {
			s = &shelf{Marketplace: m, last: s.last, section: s.section}
		}
		next.all[i], next.byName[key] = s, s
	}
	for key, old := range previous.byName {
		if s := next.byName[key]; s == nil || s.ID != old.ID {
			c.corpus.drop(old.section)
		}
	}
	return next, nil
}

// forEveryone is the context of a load that others may be waiting for, which so outlives a caller who hangs up.
func forEveryone(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), loadTimeout)
}

// shelf finds a marketplace that the caller can see.
func (c *Catalog) shelf(ctx context.Context, caller *auth.Caller, name string) (*shelf, error) {
	d, err := c.directory.Get(ctx)
	if err != nil {
		return nil, err
	}
	return d.find(caller, name)
}

func (d *directory) find(caller *auth.Caller, name string) (*shelf, error) {
	if s := d.byName[ident.Key(name)]; s != nil && caller.Can(auth.Read, &s.Marketplace) {
		return s, nil
	}
	return nil, caller.Hidden(name)
}

// visible lists what the caller can see. To a caller without a token, a registry with nothing public is closed.
func (d *directory) visible(caller *auth.Caller) (shelves []*shelf, err error) {
	for _, s := range d.all {
		if caller.Can(auth.Read, &s.Marketplace) {
			shelves = append(shelves, s)
		}
	}
	if len(shelves) == 0 && caller.IsAnonymous() {
		return nil, auth.ErrNoToken
	}
	return shelves, nil
}

// scope is the marketplace of this name or, with none, all that the caller can see, in the directory's order.
func (c *Catalog) scope(ctx context.Context, caller *auth.Caller, name string) ([]*shelf, error) {
	d, err := c.directory.Get(ctx)
	if err != nil {
		return nil, err
	}
	if name = strings.TrimSpace(name); name == "" {
		return d.visible(caller)
	}
	s, err := d.find(caller, name)
	return []*shelf{s}, err
}

// lazy is made once, when first asked for. Unlike sync.OnceValues, it tries again after an error.
type lazy[T any] struct {
	mu    sync.Mutex
	value atomic.Pointer[T]
}

func (l *lazy[T]) get(build func() (*T, error)) (*T, error) {
	return l.getIf(func(*T) bool { return true }, build)
}

// getIf makes the value again if it is no longer good.
func (l *lazy[T]) getIf(good func(*T) bool, build func() (*T, error)) (*T, error) {
	if value := l.value.Load(); value != nil && good(value) {
		return value, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if value := l.value.Load(); value != nil && good(value) {
		return value, nil
	}
	value, err := build()
	if err == nil {
		l.value.Store(value)
	}
	return value, err
}
