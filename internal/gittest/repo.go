// Package gittest makes real git repositories and serves them with git's own server, on loopback.
package gittest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Files maps paths to contents. See Executable, Link, Submodule and Deleted for what is not a plain file.
type Files map[string]string

const mark = "\x00gittest "

// Executable is the content of a file with its run bit set.
func Executable(content string) string { return mark + "100755 " + content }

// Link is a symbolic link.
func Link(target string) string { return mark + "120000 " + target }

// Submodule is a submodule at a commit.
func Submodule(commit string) string { return mark + "160000 " + commit }

// Deleted removes a file or a folder.
const Deleted = mark + "0 "

// Repo is a bare repository whose default branch is main.
type Repo struct {
	Dir string
	// URL is set for a repository of a Server.
	URL     string
	t       testing.TB
	commits int
}

// NewRepo makes an empty repository in dir.
func NewRepo(t testing.TB, dir string) *Repo {
	t.Helper()
	r := &Repo{Dir: dir, t: t}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		t.Fatal(err)
	}
	r.Git("init", "--quiet", "--bare", "--initial-branch=main", "--template=")
	return r
}

// NoConfig is a file that cannot exist. The null device itself would not do: for root, git would replace it on saving a setting.
const NoConfig = os.DevNull + "/none"

// Env keeps git from the settings of whoever runs the tests.
func Env() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + NoConfig,
		"GIT_AUTHOR_NAME=Tests", "GIT_AUTHOR_EMAIL=tests@example.com", "GIT_COMMITTER_NAME=Tests", "GIT_COMMITTER_EMAIL=tests@example.com",
	}
}

// Git runs git in the repository and returns its output, trimmed.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return strings.TrimSpace(string(r.Run(nil, args...)))
}

// Run is Git with an input, and with the output as it came.
func (r *Repo) Run(input []byte, args ...string) []byte {
	r.t.Helper()
	command := exec.CommandContext(r.t.Context(), "git", args...)
	command.Dir, command.Env, command.Stdin = r.Dir, Env(), bytes.NewReader(input)
	out, err := command.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		r.t.Fatalf("git %s: %s", strings.Join(args, " "), failed.Stderr)
	} else if err != nil {
		r.t.Fatal(err)
	}
	return out
}

// Commit changes files on main, and returns the commit.
func (r *Repo) Commit(files Files) string {
	r.t.Helper()
	return r.CommitOn("main", files)
}

// CommitOn changes files on a branch. A new branch starts from nothing.
func (r *Repo) CommitOn(branch string, files Files) string {
	r.t.Helper()
	var stream bytes.Buffer
	ref := "refs/heads/" + branch
	r.commits++
	fmt.Fprintf(&stream, "commit %s\nmark :1\ncommitter Tests <tests@example.com> %d +0000\ndata 0\n", ref, 1_700_000_000+r.commits)
	if r.Git("for-each-ref", ref) != "" {
		fmt.Fprintf(&stream, "from %s^0\n", ref)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		mode, content := "100644", files[name]
		if special, ok := strings.CutPrefix(content, mark); ok {
			mode, content, _ = strings.Cut(special, " ")
		}
		switch mode {
		case "0":
			fmt.Fprintf(&stream, "D %s\n", name)
		case "160000":
			fmt.Fprintf(&stream, "M %s %s %s\n", mode, content, name)
		default:
			fmt.Fprintf(&stream, "M %s inline %s\ndata %d\n%s\n", mode, name, len(content), content)
		}
	}
	stream.WriteString("\nget-mark :1\n")
	return strings.TrimSpace(string(r.Run(stream.Bytes(), "fast-import", "--quiet")))
}
