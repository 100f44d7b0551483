// Package checkout reads the last commit of a working copy through the user's own git, which knows
// every layout that a CI system may have cloned.
package checkout

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"orrery.internal/orrery/internal/program"
	"orrery.internal/orrery/internal/source"
)

// Head is a working copy's last commit.
type Head struct {
	Files  *FS
	Commit string
	// Remote is origin's address without any credential. It is empty if origin is missing or a folder.
	Remote string

	top string
}

// gitArguments keep git from holding a large file or pack in memory, and from showing one object as another.
func gitArguments(dir string, args ...string) []string {
	return append([]string{
		"-C", dir, "--no-replace-objects", "--no-optional-locks",
		"-c", "core.bigFileThreshold=1m", "-c", "core.packedGitWindowSize=4m", "-c", "core.packedGitLimit=16m",
	}, args...)
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	return program.Output(ctx, "git", gitArguments(dir, args...)...)
}

// Open reads HEAD of the working copy at top, unless its folder dir has uncommitted changes. The caller closes Files.
func Open(ctx context.Context, top, dir string) (*Head, error) {
	if err := checkCommitted(ctx, top, dir); err != nil {
		return nil, err
	}
	commit, err := git(ctx, top, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return nil, fmt.Errorf("%s has no commit to publish: %w", top, err)
	}
	remote, err := git(ctx, top, "config", "--default=", "--get", "remote.origin.url")
	if err != nil {
		return nil, err
	}
	head := &Head{Commit: strings.TrimSpace(commit), Remote: withoutCredential(remote), top: top}
	head.Files, err = openFS(ctx, top, head.Commit)
	return head, err
}

// strayAt is an '@' past the host, where a badly escaped password has put it.
var strayAt = regexp.MustCompile(`^(\w+://[^/?]*[/?]|[^:]*:[^/]).*@`)

// withoutCredential is empty for a folder, and for an address in which a credential could stay hidden.
func withoutCredential(remote string) string {
	if !strings.Contains(remote, ":") || strayAt.MatchString(remote) {
		return ""
	}
	remote, _, _ = strings.Cut(remote, "?") // some hosts take a token there
	address, _, err := source.ParseAddress(remote)
	if err != nil || address.Host() == "" {
		return ""
	}
	return address.String()
}

func checkCommitted(ctx context.Context, top, dir string) error {
	const named = 10
	status, err := git(ctx, top, "--literal-pathspecs", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=none", "--", dir)
	if err != nil || status == "" {
		return err
	}
	var names []string
	for record := range strings.SplitSeq(strings.TrimSuffix(status, "\x00"), "\x00") {
		names = append(names, record[len("XY "):])
	}
	if len(names) > named {
		names = append(names[:named], fmt.Sprintf("and %d more", len(names)-named))
	}
	return fmt.Errorf("there are uncommitted changes: %s. Only committed files are published, so commit, stash or ignore them", strings.Join(names, ", "))
}
