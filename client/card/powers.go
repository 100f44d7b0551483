package card

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"
)

// PowersKey is equal for two releases exactly when Diff finds no change in their powers. It is empty for one that has none.
func (c *Card) PowersKey(files []File) string {
	var lines []string
	for _, p := range c.powers() {
		lines = append(lines, fmt.Sprintf("%q %q %q %q", p.kind, p.name, p.detail, p.file))
	}
	for name, content := range c.code(files) {
		lines = append(lines, fmt.Sprintf("%q %q", name, content))
	}
	if len(lines) == 0 {
		return ""
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:])
}

// code maps each file that is among the powers to what it is compared by.
func (c *Card) code(files []File) map[string]string {
	// What cannot be read may hold anything, whatever its name says.
	whole := map[string]bool{}
	for _, finding := range c.Unreadable {
		whole[finding.File] = true
	}
	for _, script := range c.Scripts {
		whole[script.Path] = true
	}
	described := map[string]string{}
	for _, descriptor := range c.Descriptors {
		described[descriptor.Path] = descriptor.Rest
	}
	code := map[string]string{}
	for _, file := range files {
		switch rest, isDescriptor := described[file.Path]; {
		case whole[file.Path] || file.Executable || !isDescriptor && !IsProseOrImage(file.Path):
			code[file.Path] = file.content()
		case rest != "":
			code[file.Path] = "described " + rest
		}
	}
	return code
}

func (f File) content() string {
	if f.Executable {
		return f.SHA256 + " executable"
	}
	return f.SHA256
}

// IsProseOrImage goes by a short list of names, so that a doubtful file counts as code.
func IsProseOrImage(name string) bool {
	base := strings.ToLower(path.Base(name))
	switch path.Ext(base) {
	case ".md", ".markdown", ".mdc", ".rst", ".adoc", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".svg":
		return true
	}
	// Other .txt files can be lists of packages or build scripts.
	return slices.Contains([]string{"license", "licence", "notice", "readme", "changelog", "authors", "copying"}, strings.TrimSuffix(base, ".txt"))
}
