package bundle_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/seeded"
	"orrery.internal/orrery/internal/testfs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func collect(t *testing.T, files testfs.Files, dir string) (*bundle.Tree, []string) {
	t.Helper()
	tree, dropped, err := bundle.Collect(files.FS(), dir, limit.Default())
	if err != nil {
		t.Fatal(err)
	}
	return tree, dropped
}

func TestTreeIsAFileSystem(t *testing.T) {
	tree, _ := collect(t, testfs.Files{"a/b": "1", "a-b": "2", "a.b/c/d*": "3", "a0": ""}, ".")
	if err := fstest.TestFS(tree, "a/b", "a-b", "a.b/c/d", "a0"); err != nil {
		t.Error(err)
	}
}

func TestFingerprintIsAsDocumented(t *testing.T) {
	tree, _ := collect(t, testfs.Files{"b": "2", "a/x*": "1"}, ".")
	records := fmt.Appendf(nil, "755 %x a/x\x00644 %x b\x00", sha256.Sum256([]byte("1")), sha256.Sum256([]byte("2")))
	if got, want := must(bundle.List(tree)).Fingerprint(), fmt.Sprintf("sha256:%x", sha256.Sum256(records)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCollectReplacesLinks(t *testing.T) {
	tree, dropped := collect(t, testfs.Files{
		"shared/x/run*": "shared", ".git/config": "secret", "p/.git/HEAD": "",
		"p/dir@": "../shared/x", "p/file@": "dir/run",
		"p/absolute@": "/etc/hostname", "p/above@": "../../x", "p/self@": "self", "p/parent@": "..", "p/gone@": "nowhere", "p/git@": "../.git/config",
	}, "p")
	var got []string
	for _, file := range tree.Files() {
		got = append(got, fmt.Sprintf("%s %t %s", file.Path, file.Executable, must(fs.ReadFile(tree, file.Path))))
	}
	if !slices.Equal(got, []string{"dir/run true shared", "file true shared"}) || len(dropped) != 6 {
		t.Errorf("files %q, dropped %q", got, dropped)
	}
}

func TestOnlyTheFirstDroppedLinksAreNamed(t *testing.T) {
	files := testfs.Files{"a": ""}
	for i := range 500 {
		files[fmt.Sprintf("link%d@", i)] = "nowhere"
	}
	if _, dropped := collect(t, files, "."); len(dropped) != 11 || dropped[10] != "left out more links: 490" {
		t.Errorf("%d sentences: %.500q", len(dropped), fmt.Sprint(dropped))
	}
}

func TestCollectRefuses(t *testing.T) {
	bomb := testfs.Files{"d30/f": ""}
	for i := range 30 {
		bomb[fmt.Sprintf("d%d/a@", i)], bomb[fmt.Sprintf("d%d/b@", i)] = fmt.Sprint("../d", i+1), fmt.Sprint("../d", i+1)
	}
	chain := testfs.Files{"d/f": "", "0@": "d/f"}
	for i := range 30 {
		chain[fmt.Sprintf("%d@", i+1)] = strings.Repeat("d/../", 800) + fmt.Sprint(i)
	}
	limits := must(limit.Parse([]string{"plugin-files=100", "file-size=3"}))
	for _, c := range []struct {
		files     testfs.Files
		dir, want string
	}{
		{chain, ".", "following the plugin's links"},
		{bomb, "d0", "plugin-files limit"},
		{testfs.Files{"a": "1234"}, ".", "file-size limit"},
		{testfs.Files{"a": ""}, "a", "not a folder"},
		{testfs.Files{".git/config": ""}, ".git", "never part of a plugin"},
		{testfs.Files{`a\b`: ""}, ".", "unsafe path"},
	} {
		if _, _, err := bundle.Collect(c.files.FS(), c.dir, limits); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestPackNoticesAChangingFile(t *testing.T) {
	for _, size := range []int64{1, 3} {
		file := bundle.MemoryFile("a", []byte("12"))
		file.Size = size
		if _, err := bundle.Pack(io.Discard, must(bundle.NewTree([]bundle.File{file}, limit.Default()))); err == nil || !strings.Contains(err.Error(), "changed") {
			t.Errorf("size %d: got %v", size, err)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	outer, limits := t, limit.Default()
	seeded.Check(t, func(t *rapid.T) {
		var files []bundle.File
		for _, name := range rapid.SliceOfNDistinct(rapid.StringMatching(`([a-c日]{1,60}/){0,3}[x-z]{1,4}`), 0, 8, rapid.ID).Draw(t, "paths") {
			file := bundle.MemoryFile(name, rapid.SliceOf(rapid.Byte()).Draw(t, "content"))
			file.Executable = rapid.Bool().Draw(t, "executable")
			files = append(files, file)
		}
		var first, second bytes.Buffer
		tree := must(bundle.NewTree(rapid.Permutation(files).Draw(t, "order"), limits))
		packed := must(bundle.Pack(&first, tree))
		if listed := must(bundle.ListTarball(io.Discard, bytes.NewReader(first.Bytes()))); !slices.Equal(packed, listed) {
			t.Fatalf("packed %v, listed %v", packed, listed)
		}
		dir := outer.TempDir()
		_, unpacked, err := bundle.Unpack(bytes.NewReader(first.Bytes()), dir, limits)
		onDisk, _, collectErr := bundle.Collect(os.DirFS(dir), ".", limits)
		if err != nil || collectErr != nil {
			t.Fatal(err, collectErr)
		}
		repacked := must(bundle.Pack(&second, onDisk))
		if !slices.Equal(packed, unpacked) || !slices.Equal(packed, repacked) || !bytes.Equal(first.Bytes(), second.Bytes()) {
			t.Fatalf("packed %v, unpacked %v, repacked %v", packed, unpacked, repacked)
		}
	})
}

func tarOf(headers ...tar.Header) []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, header := range headers {
		must(0, archive.WriteHeader(&header))
		must(archive.Write(make([]byte, header.Size)))
	}
	must(0, archive.Close())
	return out.Bytes()
}

func gzipped(content []byte) []byte {
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	must(compressor.Write(content))
	must(0, compressor.Close())
	return out.Bytes()
}

func smallLimits() *limit.Set {
	return must(limit.Parse([]string{"plugin-files=4", "plugin-size=3000", "file-size=2000", "path-depth=6", "path-length=40"}))
}

// unpack fails the test if anything appears beside the folder that it unpacks into.
func unpack(t *testing.T, tarball []byte) (*bundle.Tree, bundle.Listing, error) {
	t.Helper()
	parent := t.TempDir()
	dir := filepath.Join(parent, "plugin")
	must(0, os.Mkdir(dir, 0o755))
	tree, listing, err := bundle.Unpack(bytes.NewReader(tarball), dir, smallLimits())
	if beside := must(os.ReadDir(parent)); len(beside) != 1 {
		t.Errorf("wrote outside: %v", beside)
	}
	return tree, listing, err
}

func TestUnpackRefuses(t *testing.T) {
	of := func(headers ...tar.Header) []byte { return gzipped(tarOf(headers...)) }
	type file = tar.Header
	good := of(file{Name: "a", Size: 1000})
	badSum := slices.Clone(good)
	badSum[len(badSum)-5]++
	for _, c := range []struct {
		tarball []byte
		want    string
	}{
		{of(file{Name: "../a"}), "unsafe path"},
		{of(file{Name: "a/../../b"}), "unsafe path"},
		{of(file{Name: "/a"}), "unsafe path"},
		{of(file{Name: `..\a`}), "unsafe path"},
		{of(file{Name: "a/.GIT/config"}), "unsafe path"},
		{of(file{Name: ".git./config"}), "unsafe path"},
		{of(file{Name: "a", Typeflag: tar.TypeSymlink, Linkname: ".."}), "a link or a device"},
		{of(file{Name: "a", Typeflag: tar.TypeLink, Linkname: "../b"}), "a link or a device"},
		{of(file{Name: "a"}, file{Name: "./a"}), "another entry has this path"},
		{of(file{Name: "a"}, file{Name: "a/b"}), "another entry has this path"},
		{of(file{Name: "a", Size: 2001}), "file-size limit"},
		{of(file{Name: "a", Size: 2000}, file{Name: "b", Size: 2000}), "plugin-size limit"},
		{of(file{Name: "a"}, file{Name: "b"}, file{Name: "c"}, file{Name: "d"}, file{Name: "e"}), "plugin-files limit"},
		{of(file{Name: "a/b/c/d/e/f"}), "plugin-files limit"},
		{of(file{Name: "a/b/c/d/e/f/g"}), "path-depth limit"},
		{of(file{Name: strings.Repeat("a", 41)}), "path-length limit"},
		{of(slices.Repeat([]file{{Name: "d/", Typeflag: tar.TypeDir}}, 100)...), "plugin-size limit"},
		{gzipped(make([]byte, 1<<20)), "plugin-size limit"},
		{[]byte("plain text here"), "not a gzip file"},
		{good[:len(good)-12], "unexpected EOF"},
		{badSum, "checksum"},
	} {
		if _, _, err := unpack(t, c.tarball); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(tarOf(tar.Header{Name: "a/b", Size: 3, Mode: 0o4755}, tar.Header{Name: "é"}))
	f.Add(tarOf(tar.Header{Name: "../a"}))
	f.Fuzz(func(t *testing.T, archive []byte) {
		tree, listing, err := unpack(t, gzipped(archive))
		if err == nil && !slices.Equal(listing, must(bundle.List(tree))) {
			t.Errorf("the folder does not hold %v", listing)
		}
	})
}
