package bundle

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"sync"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/vfs"
)

// Entry is a file whose content has been hashed.
type Entry = card.File

// Listing is a plugin's entries, sorted by path.
type Listing []Entry

// Fingerprint names exactly these paths, contents and run bits.
func (l Listing) Fingerprint() string {
	hash := sha256.New()
	var record []byte
	for _, entry := range l {
		record = fmt.Appendf(record[:0], "%o %s %s\x00", uint32(vfs.Mode(entry.Executable)), entry.SHA256, entry.Path)
		hash.Write(record)
	}
	return "sha256:" + hex.EncodeToString(hash.Sum(nil))
}

// List reads and hashes every file.
func List(tree *Tree) (Listing, error) {
	return list(tree, func(File) (io.Writer, error) { return io.Discard, nil })
}

// ListTarball hashes the files of a tarball that Pack wrote, and copies their contents to w end to end.
func ListTarball(w io.Writer, tarball io.Reader) (listing Listing, err error) {
	err = Walk(tarball, Trusted, func(file File, content io.Reader) error {
		entry, err := copyFile(w, content, file)
		listing = append(listing, entry)
		return err
	})
	return listing, err
}

// list also copies each file to the writer that destination gives for it.
func list(tree *Tree, destination func(File) (io.Writer, error)) (Listing, error) {
	listing := make(Listing, len(tree.files))
	for i, file := range tree.files {
		w, err := destination(file)
		if err != nil {
			return nil, err
		}
		content, err := file.Open()
		if err != nil {
			return nil, err
		}
		listing[i], err = copyFile(w, content, file)
		_ = content.Close() // only read
		if err != nil {
			return nil, err
		}
	}
	return listing, nil
}

var copyBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

func copyFile(w io.Writer, content io.Reader, file File) (Entry, error) {
	buffer := copyBuffers.Get().(*[64 << 10]byte)
	defer copyBuffers.Put(buffer)
	hash := sha256.New()
	n, err := io.CopyBuffer(io.MultiWriter(hash, w), io.LimitReader(content, file.Size+1), buffer[:])
	if n > file.Size || errors.Is(err, tar.ErrWriteTooLong) || err == nil && n < file.Size {
		return Entry{}, fmt.Errorf("%s changed while it was read", file.Path)
	}
	if err != nil {
		return Entry{}, fmt.Errorf("%s: %w", file.Path, err)
	}
	return Entry{Path: file.Path, Size: n, Executable: file.Executable, SHA256: hex.EncodeToString(hash.Sum(nil))}, nil
}
