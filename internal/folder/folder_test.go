package folder_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"orrery.internal/orrery/internal/folder"
	"orrery.internal/orrery/internal/seeded"
	"orrery.internal/orrery/internal/vfs"
)

type fataler interface{ Fatal(...any) }

func write(t fataler, dir string, files map[string]string) {
	for name, content := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func visible(t fataler, dir string) []string {
	files, err := folder.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer files.Close()
	var names []string
	if err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	slices.Sort(names)
	return names
}

func TestIgnoresWhatGitIgnores(t *testing.T) {
	dir := t.TempDir()
	git := func(in string, args ...string) string {
		command := exec.CommandContext(t.Context(), "git", args...)
		command.Dir, command.Env = filepath.Join(dir, in), []string{"HOME=" + dir}
		out, err := command.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	git(".", "init", "-q")
	for _, name := range []string{".env", "a.log", "{x}", "p/.env", "p/keep.log", "p/q/a.log", "p/q/r/b", "p/b/c", "q/b", "q/p/z"} {
		write(t, dir, map[string]string{name: "x"})
	}
	line := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "", "!", "#"}).Draw(t, "sign") + rapid.SampledFrom([]string{
			".env", "/.env", "*.log", "keep.log", "b", "b/", "q/", "/q", "q/**", "**/b", "p/**/b", "q/*", "?.log", "[ab].log", "[!a]*.log", "{x}", "q/r", "*.{log,tmp}",
		}).Draw(t, "glob") + rapid.SampledFrom([]string{"\n", "\r\n", "  \n"}).Draw(t, "end")
	})
	seeded.Check(t, func(t *rapid.T) {
		for _, name := range []string{".gitignore", "p/.gitignore", ".git/info/exclude"} {
			mark := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark")
			write(t, dir, map[string]string{name: mark + strings.Join(rapid.SliceOfN(line, 0, 4).Draw(t, name), "")})
		}
		for _, in := range []string{".", "p"} {
			want := strings.Fields(git(in, "ls-files", "--others", "--exclude-standard"))
			slices.Sort(want)
			if got := visible(t, filepath.Join(dir, in)); !slices.Equal(got, want) {
				t.Fatalf("in %s: got %v, git has %v", in, got, want)
			}
		}
	})
}

func TestAnIgnoredFolderStandsAlone(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, map[string]string{".git/HEAD": "", ".gitignore": "*\n", "plugins/a": ""})
	if got := visible(t, filepath.Join(dir, "plugins")); !slices.Equal(got, []string{"a"}) {
		t.Fatalf("got %v", got)
	}
}

func TestWhatCannotBeShipped(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, map[string]string{
		".gitignore": ".env\n", ".env": "secret", ".git/config": "secret", ".gitmodules": "[submodule \"lib\"]\n\tpath = lib\n",
		"model.bin": "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("a", 64) + "\nsize 12\n",
	})
	if err := errors.Join(os.Symlink(".env", dir+"/env"), os.Symlink(".git", dir+"/git"), os.Mkdir(dir+"/lib", 0o755)); err != nil {
		t.Fatal(err)
	}
	files, err := folder.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer files.Close()
	for _, link := range []string{"env", "git/config"} {
		if _, _, err := vfs.Resolve(files, link); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("resolving %s: %v", link, err)
		}
	}
	for name, want := range map[string]string{"env": "is a link", "git/config": "not exist", "model.bin": "LFS pointer", "lib": "not checked out"} {
		if _, err := files.Open(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("opening %s: %v, want %q", name, err, want)
		}
	}
}

func TestAMissingSubmoduleIsKnownFromAnyDepth(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, map[string]string{".git/HEAD": "", ".gitmodules": "[submodule \"a\"]\r\n\tpath = p/lib\r\n", "p/inner/.gitmodules": "path = \"my lib\""})
	for _, name := range []string{"lib", "inner/my lib", "empty"} {
		if err := os.Mkdir(filepath.Join(dir, "p", name), 0o755); err != nil {
			t.Fatal(err)
		}
		files, err := folder.Open(filepath.Join(dir, "p"))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := files.ReadDir(name); (err == nil) != (name == "empty") {
			t.Errorf("%s: %v", name, err)
		}
		files.Close()
	}
}

func TestIsAFileSystem(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, map[string]string{"a": "1", "b/c": strings.Repeat("2", 2000)})
	files, err := folder.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer files.Close()
	if err := fstest.TestFS(files, "a", "b/c"); err != nil {
		t.Fatal(err)
	}
}
