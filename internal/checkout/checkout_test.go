package checkout

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/program"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// clone returns a working copy of files, and a way to run git in it.
func clone(t *testing.T, files gittest.Files) (string, func(args ...string)) {
	t.Setenv("GIT_CONFIG_GLOBAL", gittest.NoConfig)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	repo, dir := gittest.NewRepo(t, t.TempDir()), t.TempDir()
	repo.Commit(files)
	repo.Git("clone", "-q", repo.Dir, dir)
	return dir, func(args ...string) { repo.Git(append([]string{"-C", dir}, args...)...) }
}

func read(t *testing.T, top string) (gittest.Files, error) {
	head, err := Open(t.Context(), top, ".")
	check(t, err)
	defer head.Files.Close()
	tree, _, err := bundle.Collect(head.Files, "plugin", limit.Default())
	if err != nil {
		return nil, err
	}
	files := gittest.Files{}
	for _, file := range tree.Files() {
		content, err := fs.ReadFile(tree, file.Path)
		if err != nil {
			return nil, err
		}
		if files[file.Path] = string(content); file.Executable {
			files[file.Path] = gittest.Executable(string(content))
		}
	}
	return files, nil
}

func TestFilesAreGitsBlobs(t *testing.T) {
	large := strings.Repeat("large\n", smallBlob)
	top, _ := clone(t, gittest.Files{
		".gitattributes": "*.md eol=crlf export-ignore\n", "shared.txt": "shared", "plugin/link.txt": gittest.Link("../shared.txt"),
		"plugin/é b.md": "line\n", "plugin/run.sh": gittest.Executable("run"), "plugin/deep/large": large, "plugin/large.md": large, "plugin/empty": "",
	})
	files, err := read(t, top)
	check(t, err)
	want := gittest.Files{"link.txt": "shared", "é b.md": "line\n", "run.sh": gittest.Executable("run"), "deep/large": large, "large.md": large, "empty": ""}
	if fmt.Sprint(files) != fmt.Sprint(want) {
		t.Fatalf("got %.40q", files)
	}
}

func TestASubmoduleMustBeCheckedOut(t *testing.T) {
	inner := gittest.NewRepo(t, t.TempDir())
	top, git := clone(t, gittest.Files{
		".gitmodules":   fmt.Sprintf("[submodule \"vendor\"]\npath = plugin/vendor\nurl = %s\n", inner.Dir),
		"plugin/vendor": gittest.Submodule(inner.Commit(gittest.Files{"lib/a.sh": "inner"})),
	})
	if _, err := read(t, top); err == nil || !strings.Contains(err.Error(), "git submodule update") {
		t.Fatalf("before it is checked out: %v", err)
	}
	git("-c", "protocol.file.allow=always", "submodule", "update", "--init")
	if files, err := read(t, top); files["vendor/lib/a.sh"] != "inner" {
		t.Fatalf("got %q, %v", files, err)
	}
}

func TestAnLFSPointerIsNeverShipped(t *testing.T) {
	const content = "the real file"
	top, git := clone(t, gittest.Files{
		"plugin/model.bin": fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n", sha256.Sum256([]byte(content)), len(content)),
	})
	if _, err := read(t, top); err == nil || !strings.Contains(err.Error(), "git lfs pull") {
		t.Fatalf("before it is pulled: %v", err)
	}
	git("update-index", "--assume-unchanged", "plugin/model.bin") // as LFS's filter makes it look
	check(t, os.WriteFile(filepath.Join(top, "plugin", "model.bin"), []byte(content), 0o644))
	if files, err := read(t, top); files["model.bin"] != content {
		t.Fatalf("got %q, %v", files, err)
	}
}

func TestTheRemoteHoldsNoCredential(t *testing.T) {
	top, git := clone(t, gittest.Files{"plugin/a": "a"})
	for remote, want := range map[string]string{
		"https://gitlab-ci-token:secret@example.com/a/b.git": "https://example.com/a/b.git",
		"https://secret@example.com/a/b.git":                 "https://example.com/a/b.git",
		"https://example.com/a/b.git?token=secret":           "https://example.com/a/b.git",
		"ssh://git:secret@example.com/a/b.git":               "ssh://git@example.com/a/b.git",
		"git@example.com:a/b.git":                            "git@example.com:a/b.git",
		"https://user:12/secret@example.com/a/b.git":         "",
		"https://secret?x@example.com/a/b.git":               "",
		"user:secret@example.com:a/b.git":                    "",
		"/srv/git/b.git":                                     "",
		"sibling/b":                                          "",
	} {
		git("remote", "set-url", "origin", remote)
		head, err := Open(t.Context(), top, ".")
		check(t, err)
		check(t, head.Files.Close())
		if head.Remote != want {
			t.Errorf("%s gave %q, want %q", remote, head.Remote, want)
		}
	}
}

func TestWhoTagged(t *testing.T) {
	top, git := clone(t, gittest.Files{"file": "one"})
	as := func(who string, args ...string) {
		_, err := program.Output(t.Context(), "git", append([]string{"-C", top, "-c", "user.name=" + who, "-c", "user.email=" + who + "@example.com"}, args...)...)
		check(t, err)
	}
	as("first", "commit", "--allow-empty", "-m", "First")
	git("tag", "v1.0.0")
	as("tagger", "tag", "-m", "Release", "v1.1.0")
	as("tagger", "tag", "-m", "Release", "v3.0.0/below")
	as("second", "commit", "--allow-empty", "-m", "Second")
	head, err := Open(t.Context(), top, ".")
	check(t, err)
	defer head.Files.Close()
	for name, who := range map[string]string{"v1.0.0": "first", "v1.1.0": "tagger", "v2.0.0": "second", "v3.0.0": "second", "v1.*": "second"} {
		tag, err := head.Tag(t.Context(), name)
		if err != nil || tag.Tagger != who+"@example.com" || (tag.Commit == head.Commit) != (who == "second") {
			t.Errorf("%s gave %+v, %v; want %s", name, tag, err, who)
		}
	}
}
