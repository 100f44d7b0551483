package backup

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

const (
	// frameSize is the most that a frame holds, and so about all that is in memory at once.
	frameSize = 1 << 20
	// maxPacked allows for content that grows when compressed.
	maxPacked = 2 * frameSize
)

// ErrDamaged is a backup that is not as it was written.
var ErrDamaged = errors.New("the backup is damaged")

// chain is the checksum of all the frames so far.
type chain [sha256.Size]byte

func (c *chain) add(packed []byte) {
	hash := sha256.New()
	hash.Write(c[:])
	hash.Write(packed)
	hash.Sum(c[:0])
}

// frameWriter writes sections, one after another.
type frameWriter struct {
	out            io.Writer
	encoder        *zstd.Encoder
	sum            chain
	pending, frame []byte
}

func newFrameWriter(out io.Writer) (*frameWriter, error) {
	// COPY spells bytes in hex, which only entropy coding halves again.
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithAllLitEntropyCompression(true), zstd.WithEncoderConcurrency(1))
	return &frameWriter{out: out, encoder: encoder}, err
}

func (w *frameWriter) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		part := p[n:min(len(p), n+frameSize-len(w.pending))]
		w.pending, n = append(w.pending, part...), n+len(part)
		if len(w.pending) == frameSize {
			err = w.flush()
		}
	}
	return n, err
}

func (w *frameWriter) flush() error {
	w.frame = append(w.frame[:0], 0, 0, 0, 0)
	if len(w.pending) > 0 {
		w.frame, w.pending = w.encoder.EncodeAll(w.pending, w.frame), w.pending[:0]
	}
	binary.BigEndian.PutUint32(w.frame, uint32(len(w.frame)-4))
	w.sum.add(w.frame[4:])
	w.frame = append(w.frame, w.sum[:]...)
	_, err := w.out.Write(w.frame)
	return err
}

func (w *frameWriter) endSection() error {
	if len(w.pending) > 0 {
		if err := w.flush(); err != nil {
			return err
		}
	}
	return w.flush()
}

// frameReader gives out no byte before its checksum has matched.
type frameReader struct {
	in              io.Reader
	decoder         *zstd.Decoder
	sum             chain
	offset          int64
	frame, unpacked []byte
	unread          []byte
	// err is io.EOF between sections.
	err error
}

func newFrameReader(in io.Reader, offset int64) (*frameReader, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxPacked))
	return &frameReader{in: in, decoder: decoder, offset: offset, frame: make([]byte, maxPacked+sha256.Size)}, err
}

// Next starts on the next section.
func (r *frameReader) Next() io.Reader {
	if r.failure() == nil {
		r.err = nil
	}
	return r
}

func (r *frameReader) failure() error {
	if errors.Is(r.err, io.EOF) {
		return nil
	}
	return r.err
}

func (r *frameReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.err = r.readFrame()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *frameReader) readFrame() (err error) {
	start := r.offset
	if err := r.fill(r.frame[:4]); err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(r.frame)
	if size > maxPacked {
		return fmt.Errorf("%w: nothing can be read at byte %d", ErrDamaged, start)
	}
	frame := r.frame[:size+sha256.Size]
	if err := r.fill(frame); err != nil {
		return err
	}
	if r.sum.add(frame[:size]); !bytes.Equal(r.sum[:], frame[size:]) {
		return fmt.Errorf("%w: bytes %d to %d do not match their checksum", ErrDamaged, start, r.offset)
	}
	if size == 0 {
		return io.EOF
	}
	if r.unpacked, err = r.decoder.DecodeAll(frame[:size], r.unpacked[:0]); err != nil {
		return fmt.Errorf("%w: at byte %d: %w", ErrDamaged, start, err)
	}
	r.unread = r.unpacked
	return nil
}

func (r *frameReader) fill(p []byte) error {
	n, err := io.ReadFull(r.in, p)
	r.offset += int64(n)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: it is cut off after %d bytes", ErrDamaged, r.offset)
	}
	return err
}

// End checks that nothing follows the last section.
func (r *frameReader) End() error {
	if err := r.failure(); err != nil {
		return err
	}
	n, err := io.ReadFull(r.in, r.frame[:1])
	if n > 0 {
		return fmt.Errorf("%w: something follows its end, at byte %d", ErrDamaged, r.offset)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
