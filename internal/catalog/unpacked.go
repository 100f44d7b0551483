package catalog

import (
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/maypok86/otter/v2"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/store"
)

// Files is a release, opened for reading file by file.
//
// In the cache it is one file: every content end to end, then their index, then where that starts.
type Files struct {
	*fileIndex
	catalog       *Catalog
	marketplaceID int64
	release       *store.Release
}

type fileIndex struct {
	// List is sorted by path, and shared.
	List    []card.File
	Offsets []int64
}

// Files opens a release.
func (c *Catalog) Files(ctx context.Context, caller *auth.Caller, ref Ref) (*Files, error) {
	p, r, err := c.release(ctx, caller, ref)
	if err != nil {
		return nil, err
	}
	return c.filesOf(ctx, caller, p, r)
}

func (c *Catalog) filesOf(ctx context.Context, caller *auth.Caller, p *plugin, r *store.Release) (_ *Files, err error) {
	if err := p.mayOpen(caller, r); err != nil {
		return nil, err
	}
	f := &Files{catalog: c, marketplaceID: p.in.ID, release: r}
	f.fileIndex, err = c.fileIndexes.Get(ctx, r.SHA256, otter.LoaderFunc[string, *fileIndex](func(ctx context.Context, _ string) (*fileIndex, error) {
		return f.readIndex(context.WithoutCancel(ctx)) // others may be waiting for it
	}))
	return f, err
}

func (f *Files) unpacked(ctx context.Context) (*os.File, error) {
	return f.catalog.views.File(ctx, "unpacked "+f.release.SHA256, func(w io.Writer) error {
		listing, err := bundle.ListTarball(w, f.catalog.store.OpenTarball(ctx, f.marketplaceID, f.release.SHA256, f.release.Size))
		index, offset := fileIndex{List: listing}, int64(0)
		for _, file := range listing {
			index.Offsets, offset = append(index.Offsets, offset), offset+file.Size
		}
		return errors.Join(err, gob.NewEncoder(w).Encode(index), binary.Write(w, binary.BigEndian, offset))
	})
}

func (f *Files) readIndex(ctx context.Context) (*fileIndex, error) {
	file, err := f.unpacked(ctx)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var offset int64
	end, err := file.Seek(-8, io.SeekEnd)
	if err := errors.Join(err, binary.Read(file, binary.BigEndian, &offset)); err != nil {
		return nil, err
	}
	index := &fileIndex{}
	return index, gob.NewDecoder(io.NewSectionReader(file, offset, end-offset)).Decode(index)
}

// File is one of a release's, open.
type File struct {
	Info card.File
	*io.SectionReader
	io.Closer
}

// Find returns a file's place in List.
func (f *Files) Find(path string) (at int, found bool) {
	return slices.BinarySearchFunc(f.List, path, func(file card.File, path string) int { return strings.Compare(file.Path, path) })
}

// Open opens one file.
func (f *Files) Open(ctx context.Context, path string) (*File, error) {
	at, found := f.Find(path)
	if !found {
		return nil, fault.NotFound.Errorf("the release %s has no file %.200q", f.release.Version, path)
	}
	file, err := f.unpacked(ctx)
	if err != nil {
		return nil, err
	}
	return &File{f.List[at], io.NewSectionReader(file, f.Offsets[at], f.List[at].Size), file}, nil
}

// Read returns one file, or its first limit bytes.
func (f *Files) Read(ctx context.Context, path string, limit int64) ([]byte, error) {
	file, err := f.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content := make([]byte, min(limit, file.Size()))
	_, err = io.ReadFull(file, content)
	return content, err
}
