package gitpack

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha1" //nolint:gosec // git's ids; whoever indexes the pack looks for collisions
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/klauspost/compress/zlib"
)

const (
	// maxChain is git's own bound on deltas in a row. It would make a longer chain's objects again for each clone.
	maxChain = 50
	// A delta's instruction copies or inserts at most this much.
	maxCopy, maxInsert = 0xffff, 0x7f
)

// Versions writes a pack of the versions of some files, each as its difference from the one before. A version comes
// in parts, and a part that the last one had is copied from there, so nothing need be searched or compressed again.
type Versions struct {
	scratch    *os.File
	out        *bufio.Writer
	compressor *zlib.Writer
	written    map[[sha1.Size]byte]bool
	last       map[string]version
	content    []byte
}

type version struct {
	id          [sha1.Size]byte
	parts       []string
	size, chain int
}

// NewVersions keeps the pack's objects in scratch, an empty file.
func NewVersions(scratch *os.File) *Versions {
	compressor, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
	return &Versions{scratch: scratch, out: bufio.NewWriter(scratch), compressor: compressor, written: map[[sha1.Size]byte]bool{}, last: map[string]version{}}
}

// Add returns the id of the blob that the parts join into. A failure to write is remembered until Pack.
func (v *Versions) Add(file string, parts []string) (id string) {
	v.content = v.content[:0]
	for _, part := range parts {
		v.content = append(v.content, part...)
	}
	next, hash := version{parts: parts, size: len(v.content)}, sha1.New() //nolint:gosec // as above
	fmt.Fprintf(hash, "blob %d\x00", next.size)
	hash.Write(v.content)
	if hash.Sum(next.id[:0]); !v.written[next.id] {
		if base, found := v.last[file]; found && base.chain < maxChain && next.size > 0 { // git refuses a delta with no instruction
			next.chain = base.chain + 1
			v.object(plumbing.REFDeltaObject, base.id[:], deltaOf(base, next))
		} else {
			v.object(plumbing.BlobObject, nil, v.content)
		}
		v.written[next.id], v.last[file] = true, next
	}
	return hex.EncodeToString(next.id[:])
}

func (v *Versions) object(kind plumbing.ObjectType, baseID, content []byte) {
	header := []byte{byte(kind)<<4 | byte(len(content)&0xf)}
	if rest := uint64(len(content) >> 4); rest > 0 {
		header = binary.AppendUvarint([]byte{header[0] | 0x80}, rest)
	}
	_, _ = v.out.Write(append(header, baseID...))
	v.compressor.Reset(v.out)
	_, _ = v.compressor.Write(content)
	_ = v.compressor.Close()
}

func deltaOf(base, next version) []byte {
	offsets, at := make(map[string]int, len(base.parts)), 0
	for _, part := range base.parts {
		offsets[part], at = at, at+len(part)
	}
	delta := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(base.size)), uint64(next.size))
	var from, to int // of the base, what is yet to be copied
	flush := func() {
		for from < to {
			length := min(to-from, maxCopy)
			delta = binary.LittleEndian.AppendUint32(append(delta, 0b1011_1111), uint32(from))
			delta, from = binary.LittleEndian.AppendUint16(delta, uint16(length)), from+length
		}
	}
	for _, part := range next.parts {
		offset, shared := offsets[part]
		if !shared || offset != to {
			flush()
			from, to = offset, offset
		}
		if shared {
			to += len(part)
			continue
		}
		for piece := range slices.Chunk([]byte(part), maxInsert) {
			delta = append(append(delta, byte(len(piece))), piece...)
		}
	}
	flush()
	return delta
}

// Pack returns the pack, which can be read while the scratch file is open.
func (v *Versions) Pack() (io.Reader, error) {
	err := v.out.Flush()
	header := binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(v.written)))
	body := func() io.Reader {
		return io.MultiReader(bytes.NewReader(header), io.NewSectionReader(v.scratch, 0, 1<<62))
	}
	sum := sha1.New() //nolint:gosec // as above
	_, unreadable := io.Copy(sum, body())
	return io.MultiReader(body(), bytes.NewReader(sum.Sum(nil))), cmp.Or(err, unreadable)
}
