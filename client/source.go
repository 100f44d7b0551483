package client

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"orrery.internal/orrery/internal/signing"
)

// SourceKind is a sort of place that plugins come from.
type SourceKind string

// Only a registry's plugins are signed.
const (
	SourceRegistry   SourceKind = "registry"
	SourceGit        SourceKind = "git"
	SourceFolder     SourceKind = "folder"
	SourceClaudeCode SourceKind = "claude-code"
)

// Source is a marketplace, or a repository or folder that is one plugin. It never holds a secret.
type Source struct {
	Kind SourceKind `json:"kind"`
	// Location is a registry's …/m/NAME, a git URL, an absolute folder, or a marketplace's name in Claude Code.
	Location string `json:"location"`
	// Ref is a git branch or tag; empty for the default branch.
	Ref string `json:"ref,omitempty"`
	// Key is the registry's pinned public key.
	Key string `json:"key,omitempty"`
}

func (s Source) String() string {
	switch {
	case s.Kind == SourceClaudeCode:
		return s.Location + " in Claude Code"
	case s.Ref != "":
		return s.Location + "#" + s.Ref
	}
	return s.Location
}

// KeyID is the short name that minisign prints for the source's key. It is empty for an unsigned source.
func (s Source) KeyID() string {
	key, err := signing.ParsePublicKey(s.Key)
	if err != nil {
		return ""
	}
	return key.ID()
}

// samePlace ignores the key, and for git the ref too: another branch of a plugin is still that plugin.
func (s Source) samePlace(other Source) bool {
	return s.Kind == other.Kind && strings.TrimSuffix(s.Location, ".git") == strings.TrimSuffix(other.Location, ".git")
}

func (s Source) same(other Source) bool { return s.samePlace(other) && s.Ref == other.Ref }

var (
	shorthand = regexp.MustCompile(`^[A-Za-z0-9][\w-]*/[\w.-]+$`)
	scpLike   = regexp.MustCompile(`^[\w.-]+@[\w.-]+:`)
)

// IsLink tells a folder, a URL or an owner/repo from PLUGIN and PLUGIN@MARKETPLACE.
func IsLink(text string) bool { return strings.ContainsAny(text, `/\:`) || text == "." || text == ".." }

// parseSource reads what a person typed. plugin is set for a registry's …/m/NAME/PLUGIN.
func parseSource(text string) (source Source, plugin string, err error) {
	text = strings.TrimSpace(text)
	location, ref, _ := strings.Cut(text, "#")
	location = strings.TrimRight(location, "/")
	if strings.Contains(location, "://") {
		return parseURL(location, ref)
	}
	switch {
	case isDir(text) && !isBareRepository(text):
		folder, err := filepath.Abs(text)
		return Source{Kind: SourceFolder, Location: folder}, "", err
	case isDir(location): // a bare repository, or a working copy at a ref
		folder, err := filepath.Abs(location)
		return Source{Kind: SourceGit, Location: fileURL(folder), Ref: ref}, "", err
	case scpLike.MatchString(location):
	case shorthand.MatchString(location):
		location = "https://github.com/" + strings.TrimSuffix(location, ".git") + ".git"
	default:
		return Source{}, "", fmt.Errorf("%q is not a folder, a URL or a GitHub owner/repo", text)
	}
	return Source{Kind: SourceGit, Location: location, Ref: ref}, "", nil
}

// fileURL takes an absolute path, which on Windows starts with no slash.
func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func isBareRepository(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "HEAD"))
	return err == nil && isDir(filepath.Join(dir, "objects"))
}

var registryPath = regexp.MustCompile(`^(.*/m/[\w.-]+)(?:/([\w.-]+))?$`)

func parseURL(location, ref string) (Source, string, error) {
	parsed, err := url.Parse(location)
	if err != nil {
		return Source{}, "", errors.New("that URL cannot be read; check it for stray characters")
	}
	if withoutSecrets(*parsed) != parsed.String() {
		return Source{}, "", fmt.Errorf("the URL may hold a token, which would be saved in the clear; give %s, "+
			"and keep the token in ORRERY_TOKEN for a registry or in git's credential helper for a repository", withoutSecrets(*parsed))
	}
	match := registryPath.FindStringSubmatch(strings.TrimSuffix(parsed.Path, "/marketplace.json"))
	if match == nil || !strings.HasPrefix(parsed.Scheme, "http") || strings.HasSuffix(parsed.Path, ".git") {
		return Source{Kind: SourceGit, Location: parsed.String(), Ref: ref}, "", nil
	}
	parsed.Host, parsed.Path = strings.ToLower(parsed.Host), match[1]
	return Source{Kind: SourceRegistry, Location: parsed.String()}, match[2], nil
}

// withoutSecrets drops the parts of a URL that carry tokens. An SSH user's name is not one, nor is
// the organisation that Azure DevOps repeats before its host.
func withoutSecrets(u url.URL) string {
	u.RawQuery, u.ForceQuery = "", false
	name := u.User.Username()
	u.User = nil
	if name != "" && (u.Scheme == "ssh" || strings.HasPrefix(u.Path, "/"+name+"/")) {
		u.User = url.User(name)
	}
	return u.String()
}

// scrubbed is withoutSecrets for text that may be no URL.
func scrubbed(location string) string {
	if parsed, err := url.Parse(location); err == nil && parsed.Host != "" {
		return withoutSecrets(*parsed)
	}
	return location
}

// Fetcher reads the sources that need more than HTTP and the disk.
type Fetcher interface {
	// Fetch may keep files in scratch, an empty folder that the client removes after closing the checkout.
	Fetch(ctx context.Context, remote Remote, scratch string) (*Checkout, error)
}

// RemoteKind is a way of fetching.
type RemoteKind string

// The kinds of Remote.
const (
	RemoteGit     RemoteKind = "git"
	RemoteNPM     RemoteKind = "npm"
	RemoteArchive RemoteKind = "archive"
)

// Remote is something to fetch.
type Remote struct {
	Kind RemoteKind
	// URL is the repository, the archive or the npm registry.
	URL string
	// Ref and Commit choose in a repository; Commit wins.
	Ref, Commit string
	// Package and Version choose in an npm registry.
	Package, Version string
	// SHA256, if set, is what an archive must hash to.
	SHA256 string
	// NamedBy is the marketplace whose entry points here, and nil if the user does.
	// An author must not be able to aim the user's machine at private addresses.
	NamedBy *Source
	// Limits are the client's Options.Limits.
	Limits []string
	// Progress takes the number of bytes fetched so far.
	Progress func(bytes int64)
}

// Checkout is a fetched Remote.
type Checkout struct {
	Files fs.FS
	// Origin is the address that the files came from.
	Origin string
	// Commit is set for a git repository, and Version for an npm package.
	Commit, Version string
	Close           func() error
}
