package catalog

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/errgroup"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/stock"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

// Index is a marketplace.json, ready to send. Its bytes are shared.
type Index struct {
	Plain, Gzipped, Signature []byte
	// Hash is of Plain.
	Hash string
	key  *signing.PrivateKey
}

// Index returns a marketplace's index. It is signed here, not when stored, since it holds the public URL.
func (c *Catalog) Index(ctx context.Context, caller *auth.Caller, marketplace string) (*Index, error) {
	s, err := c.snapshot(ctx, caller, marketplace)
	if err != nil {
		return nil, err
	}
	return c.indexOf(s)
}

// Prepare readies a marketplace's search and index ahead of the first request for them.
func (c *Catalog) Prepare(ctx context.Context, marketplace string) error {
	d, err := c.directory.Get(ctx)
	if err != nil || d.byName[ident.Key(marketplace)] == nil {
		return err
	}
	shelf := d.byName[ident.Key(marketplace)]
	s, err := c.contents(ctx, shelf)
	if err != nil {
		return err
	}
	var both errgroup.Group
	both.Go(func() error { return c.makeSearchable(ctx, shelf) })
	_, err = c.indexOf(s)
	return errors.Join(err, both.Wait())
}

func (c *Catalog) indexOf(s *snapshot) (*Index, error) {
	return s.index.getIf(func(index *Index) bool { return index.key == c.keys.SigningKey() }, func() (*Index, error) { return c.buildIndex(s) })
}

func (c *Catalog) buildIndex(s *snapshot) (*Index, error) {
	c.work.indexes.Add(1)
	index := wire.Index{
		Name: s.Name, UpstreamName: s.About.Name, Owner: s.About.Owner, Description: s.About.Description, Revision: s.Revision, Renames: s.About.Renames,
		Plugins: make([]wire.IndexEntry, len(s.listed)), Revoked: listRevocations(s.revoked), Reinstated: listRevocations(s.reinstated),
	}
	index.Owner.Name = cmp.Or(index.Owner.Name, s.Name)
	for i, listed := range s.listed {
		p := &plugin{listed, s}
		index.Plugins[i] = wire.IndexEntry{
			Name: p.Name, Version: p.latest.Version, Listing: stock.Acceptable(p.Listing),
			Fingerprint: p.latest.Fingerprint, Tarball: c.tarballOf(p, p.latest), Deprecated: reasonOf(p.Deprecated),
			Source: wire.IndexSource{Source: "url", URL: c.publicURL + wire.GitPath(s.Name, p.Name), Ref: stock.Tag(p.latest.Version)},
		}
		if components := p.latest.Extras.Components; components != nil {
			index.Plugins[i].Components = *components
		}
		if s.About.Name == "" {
			index.Plugins[i].UpstreamName = p.latest.Extras.Upstream
		}
	}
	plain, err := json.Marshal(index)
	if err != nil {
		return nil, err
	}
	var gzipped bytes.Buffer
	compressor, err := gzip.NewWriterLevel(&gzipped, 7)
	if err != nil {
		return nil, err
	}
	_, _ = compressor.Write(plain) // memory cannot fail
	sum := sha256.Sum256(plain)
	key := c.keys.SigningKey()
	signature := key.Sign(signing.DigestOf(plain), signing.IndexClaim(s.Name, s.Revision))
	err = compressor.Close()
	return &Index{Plain: plain, Gzipped: gzipped.Bytes(), Signature: signature, Hash: hex.EncodeToString(sum[:16]), key: key}, err
}

func listRevocations(byFingerprint map[string]*store.Revocation) (list []wire.Revocation) {
	for _, fingerprint := range slices.Sorted(maps.Keys(byFingerprint)) {
		r := byFingerprint[fingerprint]
		list = append(list, wire.Revocation{Plugin: r.Plugin, Version: r.Version, Fingerprint: fingerprint, Reason: r.Decision.Reason, Revision: r.Revision})
	}
	return list
}

// Tarball is a release's bytes: all of them if they are few, and otherwise a stream.
type Tarball struct {
	*store.Release
	Content []byte
	Stream  *io.SectionReader
}

// Tarball opens a release. A reviewer can have a held one, though not its signature, without which no client installs it.
func (c *Catalog) Tarball(ctx context.Context, caller *auth.Caller, ref Ref) (Tarball, error) {
	p, r, err := c.release(ctx, caller, ref)
	if err == nil && !r.State.Served() && (r.State == wire.StateRevoked || p.mayOpen(caller, r) != nil) {
		err = p.served(r)
	}
	if err != nil {
		return Tarball{}, err
	}
	if r.Size > store.ChunkSize {
		return Tarball{Release: r, Stream: c.store.OpenTarball(ctx, p.in.ID, r.SHA256, r.Size)}, nil
	}
	content, found := c.tarballs.GetIfPresent(r.SHA256)
	if !found {
		content, err = c.tarballs.Get(ctx, r.SHA256, otter.LoaderFunc[string, []byte](func(ctx context.Context, _ string) ([]byte, error) {
			content := make([]byte, r.Size)
			// Others may be waiting for this load, so it outlives a caller who hangs up.
			_, err := io.ReadFull(c.store.OpenTarball(context.WithoutCancel(ctx), p.in.ID, r.SHA256, r.Size), content)
			return content, err
		}))
	}
	return Tarball{Release: r, Content: content}, err
}
