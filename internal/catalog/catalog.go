// Package catalog answers every read: indexes, tarballs, descriptions and searches.
//
// Hot reads come from memory. What is kept there is checked against the store's epoch on each call,
// so a change is on every view by the time the call that made it returns.
package catalog

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/viewcache"
)

const (
	tarballCacheBytes = 64 << 20
	matchCacheBytes   = 16 << 20
	fileIndexBytes    = 32 << 20
)

// Catalog reads.
type Catalog struct {
	store     *store.Store
	key       func() *signing.PrivateKey
	publicURL string

	directory *store.Cached[directory]
	// tarballs are by hash, and so never stale.
	tarballs *otter.Cache[string, []byte]
	hits     *otter.Cache[hitsKey, []hit]
	corpora  atomic.Uint64
	// fileIndexes are by their tarball's hash, and views has the contents.
	fileIndexes *otter.Cache[string, *fileIndex]
	views       *viewcache.Cache
	tally       tally
}

// New makes a Catalog whose links start with publicURL. key is called on each request for an index, and gives the same
// pointer until the signing key changes. The caller closes the Catalog.
func New(s *store.Store, key func() *signing.PrivateKey, views *viewcache.Cache, publicURL string) *Catalog {
	c := &Catalog{store: s, key: key, views: views, publicURL: strings.TrimRight(publicURL, "/")}
	c.directory = store.NewCached(s, c.loadDirectory)
	c.tarballs = otter.Must(&otter.Options[string, []byte]{
		MaximumWeight: tarballCacheBytes, Weigher: func(_ string, content []byte) uint32 { return uint32(len(content) + 256) },
	})
	c.hits = otter.Must(&otter.Options[hitsKey, []hit]{
		MaximumWeight: matchCacheBytes, Weigher: func(_ hitsKey, hits []hit) uint32 { return uint32(4*cap(hits) + 256) },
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
	c.hits.StopAllGoroutines()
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

// PublicKey verifies what the catalog serves.
func (c *Catalog) PublicKey() signing.PublicKey { return c.key().Public() }

// directory is the marketplaces at one epoch.
type directory struct {
	// all is sorted by name.
	all    []*shelf
	byName map[string]*shelf
	corpus *lazy[corpus]
}

// shelf is a marketplace, with its contents once someone has asked for them.
type shelf struct {
	store.Marketplace
	contents *lazy[snapshot]
}

// loadDirectory keeps the contents of each marketplace that has not changed.
func (c *Catalog) loadDirectory(ctx context.Context, previous *directory) (*directory, error) {
	marketplaces, err := c.store.Marketplaces(ctx)
	if err != nil {
		return nil, err
	}
	if previous == nil {
		previous = &directory{corpus: &lazy[corpus]{}}
	}
	next := &directory{byName: make(map[string]*shelf, len(marketplaces)), corpus: previous.corpus}
	changed := len(marketplaces) != len(previous.all)
	for _, m := range marketplaces {
		s := &shelf{m, &lazy[snapshot]{}}
		if old := previous.byName[ident.Key(m.Name)]; old != nil && old.ID == m.ID && old.Generation == m.Generation && old.Revision == m.Revision {
			s.contents = old.contents
		} else {
			changed = true
		}
		next.all, next.byName[ident.Key(m.Name)] = append(next.all, s), s
	}
	if changed {
		next.corpus = &lazy[corpus]{}
	}
	return next, nil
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
func (c *Catalog) scope(ctx context.Context, caller *auth.Caller, name string) (*directory, []*shelf, error) {
	d, err := c.directory.Get(ctx)
	if err != nil {
		return nil, nil, err
	}
	if name = strings.TrimSpace(name); name == "" {
		shelves, err := d.visible(caller)
		return d, shelves, err
	}
	s, err := d.find(caller, name)
	return d, []*shelf{s}, err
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
