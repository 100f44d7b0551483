package gitpack_test

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/go-git/go-git/v5/plumbing"
	"pgregory.net/rapid"

	"orrery.internal/orrery/internal/gitpack"
	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/seeded"
)

func open(t *testing.T, dir string, limits ...string) *gitpack.Store {
	t.Helper()
	set, err := limit.Parse(limits)
	if err != nil {
		t.Fatal(err)
	}
	store, err := gitpack.Open(dir, gitpack.NewCache(), set)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func add(t *testing.T, store *gitpack.Store, pack []byte, commit string) error {
	return store.Add(t.Context(), bytes.NewReader(pack), []plumbing.Hash{plumbing.NewHash(commit)})
}

func packOf(repo *gittest.Repo, revisions string, options ...string) []byte {
	return repo.Run([]byte(revisions+"\n"), append([]string{"pack-objects", "--revs", "--stdout", "--quiet", "--no-reuse-delta"}, options...)...)
}

func readAll(store *gitpack.Store, commit string) (gittest.Files, error) {
	tree, err := store.Tree(plumbing.NewHash(commit), nil)
	if err != nil {
		return nil, err
	}
	files := gittest.Files{}
	return files, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if entry.Type() == fs.ModeSymlink {
			target, err := tree.ReadLink(name)
			files[name] = gittest.Link(target)
			return err
		}
		content, err := fs.ReadFile(tree, name)
		info, _ := entry.Info()
		if files[name] = string(content); info.Mode() == 0o755 {
			files[name] = gittest.Executable(string(content))
		}
		if err == nil && info.Size() != int64(len(content)) {
			err = fmt.Errorf("%s has %d bytes but claims %d", name, len(content), info.Size())
		}
		return err
	})
}

func noise(random *rand.Rand, size int) string {
	content := make([]byte, size)
	for i := range content {
		content[i] = 'a' + byte(random.IntN(26))
	}
	return string(content)
}

func TestEveryCommitReadsAsGitStoredIt(t *testing.T) {
	for name, options := range map[string][]string{"offset deltas": {"--thin", "--delta-base-offset"}, "id deltas": {"--thin"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			random, repo, dir := rand.New(rand.NewPCG(1, 2)), gittest.NewRepo(t, t.TempDir()), t.TempDir()
			shared, large := noise(random, 3000), noise(random, 5<<20)
			files, history, previous := gittest.Files{}, map[string]gittest.Files{}, ""
			for step := range 6 {
				changes := gittest.Files{"empty": "", "link": gittest.Link(fmt.Sprint("d/", step)), "run.sh": gittest.Executable(fmt.Sprint(shared, step))}
				for range 20 {
					cut := random.IntN(len(shared))
					changes[fmt.Sprintf("d/%d/é %d.md", random.IntN(5), random.IntN(9))] = shared[cut:] + noise(random, 40) + shared[:cut]
				}
				if step < 3 { // deltas of large objects, and of deltas of them
					changes["large"], changes["large too"] = large[step*1000:]+"x", "y"+large[:len(large)-step*999]
				}
				maps.Copy(files, changes)
				commit, store := repo.Commit(changes), open(t, dir)
				pack := packOf(repo, commit+previous, options...)
				if step > 0 && len(pack) > 100<<10 {
					t.Fatalf("the pack has %d bytes, so it does not test thin deltas", len(pack))
				}
				if err := errors.Join(add(t, store, pack, commit), store.Close()); err != nil {
					t.Fatal(err)
				}
				history[commit], previous = maps.Clone(files), "\n^"+commit
			}
			store := open(t, dir)
			defer store.Close()
			for commit, want := range history {
				if got, err := readAll(store, commit); err != nil || !maps.Equal(got, want) {
					t.Fatalf("commit %s reads differently: %v", commit, err)
				}
			}
		})
	}
}

func TestTreeIsAFileSystem(t *testing.T) {
	repo, store := gittest.NewRepo(t, t.TempDir()), open(t, t.TempDir())
	defer store.Close()
	commit := repo.Commit(gittest.Files{"a.b": "1", "a/b": "2", "a-b/c/d": gittest.Executable("3")})
	if err := add(t, store, packOf(repo, commit), commit); err != nil {
		t.Fatal(err)
	}
	tree, err := store.Tree(plumbing.NewHash(commit), nil)
	if err == nil {
		err = fstest.TestFS(tree, "a.b", "a/b", "a-b/c/d")
	}
	if err != nil {
		t.Fatal(err)
	}
}

// handmade builds packs that git would not.
type handmade struct {
	count uint32
	body  bytes.Buffer
}

func (h *handmade) entry(kind plumbing.ObjectType, size int, base, content []byte) {
	h.count++
	h.body.WriteByte(0x80 | byte(kind)<<4 | byte(size&15))
	h.body.Write(append(binary.AppendUvarint(nil, uint64(size>>4)), base...))
	compressor := zlib.NewWriter(&h.body)
	_, _ = compressor.Write(content)
	_ = compressor.Close()
}

func (h *handmade) object(kind plumbing.ObjectType, content string) plumbing.Hash {
	h.entry(kind, len(content), nil, []byte(content))
	return plumbing.ComputeHash(kind, []byte(content))
}

func (h *handmade) delta(base plumbing.Hash, baseSize, size uint64, instructions string) {
	content := append(binary.AppendUvarint(binary.AppendUvarint(nil, baseSize), size), instructions...)
	h.entry(plumbing.REFDeltaObject, len(content), base[:], content)
}

func (h *handmade) commit(name string, blob plumbing.Hash) string {
	tree := h.object(plumbing.TreeObject, "100644 "+name+"\x00"+string(blob[:]))
	return h.object(plumbing.CommitObject, "tree "+tree.String()+"\n").String()
}

func (h *handmade) bytes() []byte {
	return append(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), h.count), h.body.Bytes()...)
}

func TestADeltaMayComeBeforeItsBase(t *testing.T) {
	var pack handmade
	pack.delta(plumbing.ComputeHash(plumbing.BlobObject, []byte("hello")), 5, 6, "\x90\x05\x01!")
	pack.object(plumbing.BlobObject, "hello")
	commit, store := pack.commit("a", plumbing.ComputeHash(plumbing.BlobObject, []byte("hello!"))), open(t, t.TempDir())
	defer store.Close()
	if err := add(t, store, pack.bytes(), commit); err != nil {
		t.Fatal(err)
	}
	if files, err := readAll(store, commit); err != nil || files["a"] != "hello!" {
		t.Fatalf("got %q, %v", files, err)
	}
}

func TestHostilePacksAreRefused(t *testing.T) {
	for _, c := range []struct {
		name, want string
		build      func(*handmade)
	}{
		{"a stated size past the limit", "repository-size", func(h *handmade) { h.entry(plumbing.BlobObject, 3<<30, nil, nil) }},
		{"a delta bomb", "repository-size", func(h *handmade) { h.delta(h.object(plumbing.BlobObject, "x"), 1, 1<<40, "\x90\x01") }},
		{"more than it states", "stated size", func(h *handmade) { h.entry(plumbing.BlobObject, 5, nil, make([]byte, 1<<20)) }},
		{"a copy from past the base", "malformed", func(h *handmade) { h.delta(h.object(plumbing.BlobObject, "x"), 1, 9, "\x90\x09") }},
		{"a delta without a base", "no base", func(h *handmade) { h.delta(plumbing.ZeroHash, 1, 1, "\x01x") }},
		{"a count past the limit", "repository-files", func(h *handmade) { h.count = 1 << 31 }},
		{"too many files", "repository-files", func(h *handmade) {
			for i := range 11 {
				h.object(plumbing.BlobObject, fmt.Sprint(i))
			}
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var pack handmade
			c.build(&pack)
			commit, store := pack.commit("a", pack.object(plumbing.BlobObject, "a")), open(t, t.TempDir(), "repository-files=10")
			defer store.Close()
			if err := add(t, store, pack.bytes(), commit); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Fatalf("got %v, want %q", err, c.want)
			}
			if store.Has(plumbing.NewHash(commit)) {
				t.Fatal("the commit was kept")
			}
		})
	}
}

func TestANameThatCouldEscapeIsRefused(t *testing.T) {
	for _, name := range []string{"..", ".", "", "a/b", "/etc"} {
		var pack handmade
		commit, store := pack.commit(name, pack.object(plumbing.BlobObject, "x")), open(t, t.TempDir())
		if err := add(t, store, pack.bytes(), commit); err != nil {
			t.Fatal(err)
		}
		if _, err := readAll(store, commit); err == nil || !strings.Contains(err.Error(), "unsafe") {
			t.Errorf("%q: %v", name, err)
		}
		_ = store.Close()
	}
}

func TestADamagedPackNeverGivesWrongFiles(t *testing.T) {
	repo, shared := gittest.NewRepo(t, t.TempDir()), noise(rand.New(rand.NewPCG(3, 4)), 300)
	want := gittest.Files{"a": shared, "b/c": shared + "c", "b/d": "d" + shared}
	commit, dir := repo.Commit(want), t.TempDir()
	whole := packOf(repo, commit, "--delta-base-offset")
	seeded.Check(t, func(rt *rapid.T) {
		pack := bytes.Clone(whole)
		pack[rapid.IntRange(0, len(pack)-1).Draw(rt, "at")] ^= rapid.ByteMin(1).Draw(rt, "flip")
		pack = pack[:len(pack)-rapid.SampledFrom([]int{0, 0, 0, 25, 200}).Draw(rt, "cut")]
		store := open(t, dir)
		defer os.RemoveAll(dir)
		defer store.Close()
		if add(t, store, pack, commit) == nil {
			if got, err := readAll(store, commit); err == nil && !maps.Equal(got, want) {
				rt.Fatalf("got %q", got)
			}
		}
	})
}

func TestAFailedPackLeavesTheStoreAsItWas(t *testing.T) {
	repo, dir := gittest.NewRepo(t, t.TempDir()), t.TempDir()
	first, second := repo.Commit(gittest.Files{"a": "1"}), repo.Commit(gittest.Files{"a": "2"})
	store, pack := open(t, dir), packOf(repo, second+"\n^"+first)
	if err := add(t, store, packOf(repo, first), first); err != nil {
		t.Fatal(err)
	}
	if err := add(t, store, pack[:len(pack)-30], second); !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
		t.Fatalf("a cut pack: %v", err)
	}
	if err := errors.Join(add(t, store, pack, second), store.Close()); err != nil {
		t.Fatal(err)
	}
	store = open(t, dir)
	defer store.Close()
	for commit, want := range map[string]string{first: "1", second: "2"} {
		if files, err := readAll(store, commit); err != nil || files["a"] != want {
			t.Fatalf("got %q, %v", files, err)
		}
	}
}

func TestADamagedCacheIsNoticedAndDropped(t *testing.T) {
	repo, dir := gittest.NewRepo(t, t.TempDir()), t.TempDir()
	commit, store := repo.Commit(gittest.Files{"a": "1"}), open(t, dir)
	pack := packOf(repo, commit)
	if err := errors.Join(add(t, store, pack, commit), store.Close(), os.WriteFile(filepath.Join(dir, "packs"), make([]byte, len(pack)), 0o600)); err != nil {
		t.Fatal(err)
	}
	store = open(t, dir)
	if _, err := readAll(store, commit); !errors.Is(err, gitpack.ErrDamaged) {
		t.Fatalf("got %v", err)
	}
	_ = store.Close()
	if store = open(t, dir); store.Has(plumbing.NewHash(commit)) {
		t.Fatal("the damaged store was kept")
	}
	_ = store.Close()
}

// folder adds a folder whose entries are all one object, and returns it with a commit of it.
func (h *handmade) folder(mode string, object plumbing.Hash, names ...string) (tree plumbing.Hash, commit string) {
	var entries string
	for _, name := range names {
		entries += mode + " " + name + "\x00" + string(object[:])
	}
	tree = h.object(plumbing.TreeObject, entries)
	return tree, h.object(plumbing.CommitObject, "tree "+tree.String()+"\n").String()
}

func TestAFolderIsHeldOnceUnderAnyNumberOfPaths(t *testing.T) {
	var pack handmade
	tree, commit := pack.folder("100644", pack.object(plumbing.BlobObject, "x"), "file")
	for range 6 {
		tree, commit = pack.folder("40000", tree, "a", "b", "c")
	}
	store := open(t, t.TempDir(), "repository-files=10")
	defer store.Close()
	if err := add(t, store, pack.bytes(), commit); err != nil {
		t.Fatal(err)
	}
	if files, err := readAll(store, commit); err != nil || len(files) != 729 || files["c/b/a/a/b/c/file"] != "x" {
		t.Fatalf("%d files, %v", len(files), err)
	}
}

func TestNamesOfOneBlobCountAsFiles(t *testing.T) {
	for name, folders := range map[string][][]string{
		"in one folder": {strings.Split("abcdefghijk", "")},
		"in several":    {strings.Split("abcdefgh", ""), strings.Split("ijklmnop", ""), strings.Split("qrstuvwx", "")},
		"long ones":     {{strings.Repeat("a", 4000)}},
	} {
		var pack handmade
		var root string
		blob := pack.object(plumbing.BlobObject, "x")
		for i, names := range folders {
			tree, _ := pack.folder("100644", blob, names...)
			root += fmt.Sprintf("40000 %d\x00%s", i, tree[:])
		}
		commit := pack.object(plumbing.CommitObject, "tree "+pack.object(plumbing.TreeObject, root).String()+"\n").String()
		store := open(t, t.TempDir(), "repository-files=10")
		if err := add(t, store, pack.bytes(), commit); err != nil {
			t.Fatal(err)
		}
		if _, err := readAll(store, commit); err == nil || !strings.Contains(err.Error(), "repository-files") {
			t.Errorf("%s: got %v", name, err)
		}
		_ = store.Close()
	}
}

func TestALongChainOfDeltasIsNotHeldWhole(t *testing.T) {
	const size, links = 4 << 20, 100
	var pack handmade
	content := make([]byte, size)
	id := pack.object(plumbing.BlobObject, string(content))
	for i := range byte(links) {
		pack.delta(id, size, size, "\xf0\xff\xff\x3f\x01"+string([]byte{i + 1})) // all but the last byte, then a new one
		content[size-1] = i + 1
		id = plumbing.ComputeHash(plumbing.BlobObject, content)
	}
	commit, dir := pack.commit("a", id), t.TempDir()
	store := open(t, dir)
	if err := errors.Join(add(t, store, pack.bytes(), commit), store.Close()); err != nil {
		t.Fatal(err)
	}
	store = open(t, dir)
	defer store.Close()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	files, err := readAll(store, commit)
	runtime.ReadMemStats(&after)
	if grown := int64(after.HeapSys) - int64(before.HeapSys); err != nil || files["a"] != string(content) || grown > size*links/2 {
		t.Fatalf("the heap grew by %d MiB; %v", grown>>20, err)
	}
}

func TestDeltasCannotAskForEndlessWork(t *testing.T) {
	// Two chains, each larger than the cache, and then tiny deltas of one's end and the other's, in turn.
	const size, links = 4 << 20, 8
	var pack handmade
	var ends [2]plumbing.Hash
	for chain := range ends {
		content := bytes.Repeat([]byte{byte(chain)}, size)
		ends[chain] = pack.object(plumbing.BlobObject, string(content))
		for i := range byte(links) {
			pack.delta(ends[chain], size, size, "\xf0\xff\xff\x3f\x01"+string([]byte{i + 2}))
			content[size-1] = i + 2
			ends[chain] = plumbing.ComputeHash(plumbing.BlobObject, content)
		}
	}
	for i := range 200 {
		pack.delta(ends[i%2], size, 1, "\x01"+string([]byte{byte(i)}))
	}
	commit, store := pack.commit("a", ends[0]), open(t, t.TempDir(), "repository-size=80MiB")
	defer store.Close()
	if err := add(t, store, pack.bytes(), commit); err == nil || !strings.Contains(err.Error(), "deltas make over") || store.Damaged() {
		t.Fatalf("got %v", err)
	}
}

type sameSubmodule struct {
	gitpack.Outside
	store *gitpack.Store
}

func (s sameSubmodule) Submodule(_ string, commit plumbing.Hash) (*gitpack.Tree, error) {
	return s.store.Tree(commit, nil)
}

func TestSubmodulesShareTheLimitOnFiles(t *testing.T) {
	var pack handmade
	_, inner := pack.folder("100644", pack.object(plumbing.BlobObject, "x"), strings.Split("abcdefgh", "")...)
	_, commit := pack.folder("160000", plumbing.NewHash(inner), "a", "b", "c")
	store := open(t, t.TempDir(), "repository-files=10")
	defer store.Close()
	if err := add(t, store, pack.bytes(), commit); err != nil {
		t.Fatal(err)
	}
	tree, err := store.Tree(plumbing.NewHash(commit), sameSubmodule{store: store})
	if err == nil {
		err = fs.WalkDir(tree, ".", func(_ string, _ fs.DirEntry, err error) error { return err })
	}
	if err == nil || !strings.Contains(err.Error(), "submodule c") || !strings.Contains(err.Error(), "repository-files") {
		t.Fatalf("got %v", err)
	}
}
