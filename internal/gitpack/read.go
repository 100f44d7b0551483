package gitpack

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/klauspost/compress/zlib"
)

// An object above this size is streamed, and written to a file if a delta needs it as a base.
const largeSize = 4 << 20

// A base that has left the cache is made again from its whole chain, so a small pack could ask for endless work. In all, deltas
// may make maxReplays times what a repository may hold, and each counts as at least leastReplay.
const maxReplays, leastReplay = 32, 16 << 10

var errReplays = fmt.Errorf("the repository's deltas make over %d times its limit repository-size; repack it with a lower --depth", maxReplays)

var errWrongSize = errors.New("an object is not of its stated size")

// inflater reads zlib streams one after another, reusing its tables.
type inflater struct {
	source *bufio.Reader
	io.Reader
}

var inflaters = sync.Pool{New: func() any { return &inflater{source: bufio.NewReaderSize(nil, 32<<10)} }}

func (z *inflater) start() (err error) {
	if z.Reader != nil {
		return z.Reader.(zlib.Resetter).Reset(z.source, nil)
	}
	z.Reader, err = zlib.NewReader(z.source)
	return err
}

func (z *inflater) Close() error {
	z.source.Reset(nil)
	inflaters.Put(z)
	return nil
}

// whole reads a stream that must hold exactly size bytes.
func (z *inflater) whole(size int64) ([]byte, error) {
	content := make([]byte, size)
	if _, err := io.ReadFull(z, content); err != nil {
		return nil, err
	}
	return content, z.end()
}

// end also checks the stream's checksum.
func (z *inflater) end() error {
	var extra [1]byte
	_, err := io.ReadFull(z, extra[:])
	switch {
	case err == nil:
		return errWrongSize
	case errors.Is(err, io.EOF):
		return nil
	}
	return err
}

func (s *Store) inflate(o *object) (*inflater, error) {
	z := inflaters.Get().(*inflater)
	z.source.Reset(io.NewSectionReader(s.file, o.Offset, o.Length))
	return z, z.start()
}

// content returns an object whole. Callers share the bytes.
func (s *Store) content(in *index, o *object) (content []byte, err error) {
	key := cacheKey{s, o.Offset}
	if content, found := s.cache.get(key); found {
		return content, nil
	}
	if o.Depth == 0 {
		content, err = s.stored(o)
	} else {
		content, err = s.patched(in, o, nil)
	}
	if err == nil {
		s.cache.put(key, content)
	}
	return content, err
}

// patched returns the result of a delta.
func (s *Store) patched(in *index, o *object, delta []byte) ([]byte, error) {
	result := &lateBuffer{size: o.Size, content: []byte{}}
	err := s.patch(result, in, o, delta)
	return result.content, err
}

// lateBuffer takes its memory at the first write, so that a chain of deltas does not hold a buffer for each link.
type lateBuffer struct {
	size    int64
	content []byte
}

func (b *lateBuffer) Write(p []byte) (int, error) {
	if cap(b.content) == 0 {
		b.content = make([]byte, 0, b.size)
	}
	b.content = append(b.content, p...)
	return len(p), nil
}

func (s *Store) stored(o *object) ([]byte, error) {
	z, err := s.inflate(o)
	if err != nil {
		return nil, err
	}
	defer z.Close()
	return z.whole(o.Stored)
}

// patch writes the result of a delta. If delta is nil, it is read from the store.
func (s *Store) patch(w io.Writer, in *index, o *object, delta []byte) error {
	if s.replayed.Add(max(o.Size, leastReplay))/maxReplays > s.limits.RepositorySize.Max {
		return errReplays
	}
	base, err := s.base(in, &in.Objects[o.Base])
	if err != nil {
		return err
	}
	if base.file != nil {
		defer base.file.Close()
	}
	if delta == nil && o.Stored <= largeSize {
		if delta, err = s.stored(o); err != nil {
			return err
		}
	}
	if delta != nil {
		return applyDelta(w, base, bytes.NewReader(delta))
	}
	z, err := s.inflate(o)
	if err != nil {
		return err
	}
	defer z.Close()
	return applyDelta(w, base, bufio.NewReader(z))
}

// baseContent is a delta's base, in memory or in a file.
type baseContent struct {
	size   int64
	memory []byte
	file   *os.File
}

func (b baseContent) copyTo(w io.Writer, offset, length int64) (err error) {
	if b.file == nil {
		_, err = w.Write(b.memory[offset : offset+length])
	} else {
		_, err = io.CopyN(w, io.NewSectionReader(b.file, offset, length), length)
	}
	return err
}

func (s *Store) base(in *index, o *object) (base baseContent, err error) {
	base.size = o.Size
	if o.Size <= largeSize {
		base.memory, err = s.content(in, o)
	} else {
		base.file, err = s.spill(in, o)
	}
	return base, err
}

func (s *Store) spillDir() string { return filepath.Join(s.dir, "large") }

// spill opens a file with an object's content, making it if need be. Close removes them all.
func (s *Store) spill(in *index, o *object) (*os.File, error) {
	name := filepath.Join(s.spillDir(), strconv.FormatInt(o.Offset, 10)+"-"+o.ID.String())
	if file, err := os.Open(name); err == nil {
		return file, nil
	}
	if err := os.MkdirAll(s.spillDir(), 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(s.spillDir(), "")
	if err != nil {
		return nil, err
	}
	w := bufio.NewWriterSize(file, 64<<10)
	if o.Depth > 0 {
		err = s.patch(w, in, o, nil)
	} else if z, startErr := s.inflate(o); startErr != nil {
		err = startErr
	} else {
		_, err = io.Copy(w, z)
		_ = z.Close()
	}
	if err := errors.Join(err, w.Flush(), file.Close()); err != nil {
		return nil, err
	}
	if err := os.Rename(file.Name(), name); err != nil {
		return nil, err
	}
	return os.Open(name)
}

func (s *Store) open(in *index, o *object) (content io.ReadCloser, err error) {
	switch {
	case o.Size <= largeSize:
		var whole []byte
		whole, err = s.content(in, o)
		content = io.NopCloser(bytes.NewReader(whole))
	case o.Depth > 0:
		content, err = s.spill(in, o)
	default:
		content, err = s.inflate(o)
	}
	if err != nil {
		return nil, s.damage(err)
	}
	return &watched{content, s}, nil
}

// watched notices damage in the middle of a stream, and survives being closed twice.
type watched struct {
	content io.ReadCloser
	store   *Store
}

func (w *watched) Read(p []byte) (int, error) {
	if w.content == nil {
		return 0, os.ErrClosed
	}
	n, err := w.content.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = w.store.damage(err)
	}
	return n, err
}

func (w *watched) Close() error {
	content := w.content
	if w.content = nil; content == nil {
		return nil
	}
	return content.Close()
}

// ErrDamaged is returned when the store cannot give an object that it should have.
var ErrDamaged = errors.New("the fetched copy is incomplete and will be fetched again")

func (s *Store) damage(cause error) error {
	if errors.Is(cause, errReplays) {
		return cause
	}
	s.damaged.Store(true)
	return fmt.Errorf("%w: %s", ErrDamaged, cause.Error())
}

// Damaged reports whether any read has failed with ErrDamaged.
func (s *Store) Damaged() bool { return s.damaged.Load() }
