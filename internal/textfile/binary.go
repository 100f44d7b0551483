package textfile

import (
	"bytes"
	"unicode/utf8"
)

// Sniffed is how much of a file's start IsBinary needs.
const Sniffed = 8000

// IsCompiled goes by a NUL in the first line, as shells do.
func IsCompiled(content []byte) bool {
	firstLine, _, _ := bytes.Cut(content, []byte("\n"))
	return bytes.IndexByte(firstLine, 0) >= 0 && !bytes.HasPrefix(firstLine, []byte("#!"))
}

// IsBinary reports whether a file cannot be shown as lines. A NUL alone is not enough, as it is for git:
// a shell runs a script that has one, and that would keep its lines from a reviewer.
func IsBinary(content []byte) bool {
	start := content[:min(len(content), Sniffed)]
	if bytes.IndexByte(start, 0) < 0 || bytes.HasPrefix(start, []byte("#!")) {
		return false
	}
	wholeLines := start[:bytes.LastIndexByte(start, '\n')+1]
	return IsCompiled(start) || !utf8.Valid(wholeLines)
}
