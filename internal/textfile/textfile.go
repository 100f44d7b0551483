// Package textfile reads text as editors save it: UTF-8, or whatever a byte-order mark announces.
package textfile

import (
	"bytes"
	"fmt"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/vfs"
)

// Error is a fault at a known place in a file.
type Error struct {
	File         string
	Line, Column int
	Cause        string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Cause) }

// Read returns a file's text, following links inside fsys.
func Read(fsys fs.FS, name string, size limit.Limit) (string, error) {
	resolved, info, err := vfs.Resolve(fsys, name)
	if err != nil {
		return "", err
	}
	if info.IsDir() {
		return "", fmt.Errorf("%s is a folder: %w", name, fs.ErrNotExist)
	}
	content, err := Bytes(fsys, resolved, size)
	return Decode(content), err
}

// Bytes returns the content of a file that is not a link, and reads no further than size allows.
func Bytes(fsys fs.FS, name string, size limit.Limit) ([]byte, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if err := size.Check(info.Size()); err != nil {
		return nil, fmt.Errorf("%s is %w", name, err)
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := content.ReadFrom(size.Reader(file)); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return content.Bytes(), nil
}

// Decode turns bytes into text.
func Decode(content []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content) // bad bytes are replaced, not refused
	return string(text)
}

// IsUTF16 reports whether content starts with that encoding's byte-order mark.
func IsUTF16(content []byte) bool {
	return bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff"))
}

// LineAt is the line that holds the byte at offset, counting from 1.
func LineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
