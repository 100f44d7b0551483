package gitview_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/pgtest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

// world is a registry that mirrors upstream as the private marketplace "m".
type world struct {
	*servertest.Registry
	t        *testing.T
	upstream *gittest.Repo
}

func newWorld(t *testing.T, config server.Config, files gittest.Files) *world {
	t.Parallel()
	w := &world{servertest.Start(t, config), t, gittest.NewRepo(t, t.TempDir())}
	w.upstream.Commit(files)
	w.Mirror("m", w.upstream.Dir)
	return w
}

func (w *world) push(files gittest.Files) {
	w.upstream.Commit(files)
	w.Sync("m")
}

func (w *world) url(plugin string) string {
	return strings.Replace(w.URL, "://", "://anyone:"+servertest.AdminToken+"@", 1) + wire.GitPath("m", plugin)
}

func (w *world) try(dir string, args ...string) (string, error) {
	command := exec.CommandContext(w.t.Context(), "git", append([]string{"-c", "transfer.fsckObjects=true"}, args...)...)
	command.Dir, command.Env = dir, append(gittest.Env(), "GIT_TERMINAL_PROMPT=0")
	out, err := command.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (w *world) git(dir string, args ...string) string {
	w.t.Helper()
	out, err := w.try(dir, args...)
	if err != nil {
		w.t.Fatalf("git %v: %v: %s", args, err, out)
	}
	return out
}

func (w *world) clone(plugin string, options ...string) string {
	w.t.Helper()
	dir := w.t.TempDir()
	w.git(dir, append(append([]string{"clone", "--quiet"}, options...), w.url(plugin), ".")...)
	return dir
}

func (w *world) runs(purpose string) string {
	return regexp.MustCompile(`(?m)^orrery_git_runs_total\{purpose="` + purpose + `"\} (\d+)$`).FindStringSubmatch(w.Get("/metrics").Body)[1]
}

func filesIn(t *testing.T, dir string) gittest.Files {
	files := gittest.Files{}
	if err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(name, ".git/") {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		info, _ := entry.Info()
		if files[name] = string(content); info.Mode()&0o100 != 0 {
			files[name] = gittest.Executable(string(content))
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return files
}

func gzipped(content string) string {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	_, _ = compressor.Write([]byte(content))
	_ = compressor.Close()
	return packed.String()
}

func noise(size int) string {
	content := make([]byte, size)
	_, _ = rand.Read(content)
	return string(content)
}

func TestEveryKindOfCloneHoldsTheReleases(t *testing.T) {
	files := servertest.Marketplace("lint", "info", "simple")
	files["lint/a \"b\" é.md"], files["lint/large"], files["lint/crlf.txt"] = "odd", noise(5<<20), "a\r\nb\n"
	w := newWorld(t, server.Config{}, files)
	for _, options := range [][]string{
		{}, {"--depth=1"}, {"--filter=blob:none"}, {"--filter=tree:0", "--depth=1"}, {"-c", "core.autocrlf=true"},
		{"-c", "protocol.version=0"}, {"-c", "protocol.version=0", "--depth=1", "--filter=blob:none"},
	} {
		dir := w.clone("", options...)
		w.git(dir, "fsck", "--strict")
		for _, plugin := range []string{"lint", "info", "simple"} {
			if !maps.Equal(filesIn(t, filepath.Join(dir, "plugins", plugin)), w.Download("m", plugin, "1.0.0")) {
				t.Errorf("%v: %s is not its release", options, plugin)
			}
		}
	}
	for _, plugin := range []string{"lint", "info", "simple"} {
		if !maps.Equal(filesIn(t, w.clone(plugin, "--depth=1")), w.Download("m", plugin, "1.0.0")) {
			t.Errorf("%s's own repository is not its release", plugin)
		}
	}
}

func TestNoPluginCanBreakTheClone(t *testing.T) {
	harmful, harmless := gittest.Files{
		".gitmodules":            "[submodule \"../../up\"]\n\tpath = a\n\turl = https://git.example.com/a\n",
		"a/.GitModules":          "[submodule \"a\"]\n\turl = --upload-pack=x\n",
		"b/gitmod~1":             "[submodule \"a\"]\n\tupdate = !x\n",
		"c/GI7EBA~1 .":           "[submodule \"a\"]\n\tpath = -a\n",
		"d/.git\u200cmodules":    "[submodule \"a\"]\n\turl = https:///a\n",
		"d/.git\uffff":           "",
		"d/~1000000":             "[submodule \"a\"]\n\tpath = -a\n",
		"e/.gitmodules/file":     "",
		".gitattributes":         strings.Repeat("a", 3000) + " text\n",
		"a/.gitattributes/file":  "",
		"b/gitatt~2:stream":      strings.Repeat("a", 3000),
		"f/.gitattributes":       "* text eol=crlf\n",
		"g/.gitattributes":       "* working-tree-encoding=UTF-16LE ident\n",
		"h/.gitattributes":       "* filter=lfs\n",
		"i/.gitattributes":       strings.Repeat("a -text\n", 10_000),
		strings.Repeat("n", 256): "",
	}, gittest.Files{
		"f/lines": "a\n", "g/lines": "$Id$\n", "j/.gitattributes": "* text=auto eol=lf\n*.sh text eol=lf\n*.png binary\n", "j/a.png": "\r\n\x00",
		"j/.gitmodules": "[submodule \"lib/a.js\"]\n\tpath = lib/a.js\n\turl = https://git.example.com/acme/a.git\n",
	}
	files := servertest.Marketplace("lint")
	for _, set := range []gittest.Files{harmful, harmless} {
		for name, content := range set {
			files["lint/"+name] = content
		}
	}
	w := newWorld(t, server.Config{}, files)
	want := servertest.Plugin("lint", "1.0.0", "lint")
	for name, content := range harmless {
		want["lint/"+name] = content
	}
	for plugin, folder := range map[string]string{"": "plugins/lint", "lint": "."} {
		dir := w.clone(plugin)
		if said := w.git(dir, "fsck", "--strict"); said != "" {
			t.Errorf("fsck: %s", said)
		}
		got := gittest.Files{}
		for name, content := range filesIn(t, filepath.Join(dir, folder)) {
			got["lint/"+name] = content
		}
		if !maps.Equal(got, want) {
			t.Errorf("%q holds %.80q", plugin, got)
		}
	}
}

func TestLineEndsDoNotStopAPull(t *testing.T) {
	files := servertest.Marketplace("lint")
	files["lint/.gitattributes"], files["lint/notes.md"] = "*.md text\n", "a\r\n"
	w := newWorld(t, server.Config{}, files)
	dir := w.clone("")
	// A file whose time has changed is compared by its content, as one that is checked out within a second of the index is.
	w.Must(nil, os.Chtimes(filepath.Join(dir, "plugins/lint/notes.md"), time.Time{}, time.Unix(1, 0)))
	w.push(gittest.Files{"lint/notes.md": "b\r\n"})
	w.git(dir, "pull", "--quiet", "--ff-only")
	if got := filesIn(t, dir)["plugins/lint/notes.md"]; got != "b\r\n" {
		t.Errorf("got %q", got)
	}
}

func TestLargeRequestsTakeTurns(t *testing.T) {
	w := newWorld(t, server.Config{}, servertest.Marketplace("lint"))
	wants := gzipped(strings.Repeat("0032want "+w.git(w.clone(""), "rev-parse", "HEAD")+"\n", 5000) + "00000009done\n")
	var requests sync.WaitGroup
	for range 20 {
		requests.Go(func() {
			answer := w.Do(http.MethodPost, "/m/m.git/git-upload-pack", wants, "Authorization", "Bearer "+servertest.AdminToken, "Content-Encoding", "gzip")
			if !strings.HasPrefix(answer.Body, "0008NAK\nPACK") {
				t.Errorf("%d %.100q", answer.Status, answer.Body)
			}
		})
	}
	requests.Wait()
}

func TestHistoryFastForwardsAndAFetchCarriesOnlyTheChange(t *testing.T) {
	files := servertest.Marketplace("lint", "large", "gone")
	files["large/noise"], files["lint/old"] = noise(1<<20), "old"
	w := newWorld(t, server.Config{}, files)
	whole, one, shallow := w.clone(""), w.clone("lint"), w.clone("", "--depth=1")
	var sent int
	for step := range 20 { // enough for packs to be merged
		change := servertest.Plugin("lint", "1.0.0", fmt.Sprint("step ", step%19))
		change["lint/old"], change[servertest.MarketplaceFile] = gittest.Deleted, servertest.Listing("lint", "large")
		w.push(change)
		w.git(whole, "-c", "fetch.unpackLimit=1", "pull", "--quiet", "--ff-only")
		w.git(one, "pull", "--quiet", "--ff-only")
	}
	packs, _ := filepath.Glob(filepath.Join(whole, ".git/objects/pack/*.pack"))
	for _, pack := range packs {
		info, _ := os.Stat(pack)
		sent += int(info.Size())
	}
	if sent > 1<<20+100<<10 {
		t.Errorf("a clone and twenty small changes took %d bytes", sent)
	}
	w.git(shallow, "pull", "--quiet", "--ff-only")
	want := w.Download("m", "lint", "1.0.0+r2") // the last step went back to it
	want[".kepler-plugin/plugin.json"] = `{"name": "lint", "version": "1.0.0+r2"}`
	for _, dir := range []string{filepath.Join(whole, "plugins/lint"), filepath.Join(shallow, "plugins/lint"), one} {
		if got := filesIn(t, dir); !maps.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	}
	if _, err := os.Stat(filepath.Join(whole, "plugins/gone")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a plugin that left is still there: %v", err)
	}
	w.git(whole, "fsck", "--strict")
}

func TestEachReleaseHasAParentlessTag(t *testing.T) {
	w := newWorld(t, server.Config{}, servertest.Marketplace("lint"))
	for _, version := range []string{"1.0.0", "nightly", "1..lock", "v1.0.0", "2.0.0"} {
		w.push(servertest.Plugin("lint", version, "made as "+version))
		source := w.Index("m").Plugins[0].Source
		if source.URL != w.URL+"/m/m/lint.git" || filesIn(t, w.clone("lint", "--branch", source.Ref))["run.sh"] != gittest.Executable("made as "+version) {
			t.Errorf("the index's source for %s is %+v, which holds something else", version, source)
		}
	}
	dir := w.clone("lint")
	w.git(dir, "fetch", "--quiet", "--tags")
	if tags := w.git(dir, "for-each-ref", "--format=%(refname:short)%(parent)", "refs/tags"); tags != "lint--v2.0.0\nrelease/nightly\nrelease/v1.0.0\nv1%2E%2Elock\nv1.0.0\nv1.0.0+r2\nv2.0.0" || w.runs("build") != "5" {
		t.Fatalf("tags, with their parents: %q", tags)
	}
}

func TestCommitsAreTheSameHoweverTheCacheFared(t *testing.T) {
	w := newWorld(t, server.Config{}, servertest.Marketplace("lint", "other"))
	refs := func() string { return w.git("", "ls-remote", w.url("")) + w.git("", "ls-remote", w.url("lint")) }
	var before string
	for _, change := range []gittest.Files{
		servertest.Plugin("lint", "2.0.0", ""),
		{servertest.MarketplaceFile: servertest.Listing(`{"name": "lint", "source": "./lint", "description": "new"}`)},
		{servertest.MarketplaceFile: servertest.Listing("other")},
		{servertest.MarketplaceFile: strings.Replace(servertest.Listing("other"), "Platform", "Tools", 1)},
		{servertest.MarketplaceFile: servertest.Listing("lint", "other")},
		servertest.Plugin("lint", "1.0.0", "lint"),
	} {
		w.push(change)
		before = refs() // built step by step
	}
	views := filepath.Join(w.Config.DataDir, "cache", "views")
	for _, pattern := range []string{"*/objects/pack/*.pack", "*/refs", "*/orrery.json", ""} {
		doomed, _ := filepath.Glob(filepath.Join(views, pattern))
		answers, _ := os.ReadDir(views)
		for _, answer := range answers {
			if !answer.IsDir() {
				doomed = append(doomed, filepath.Join(views, answer.Name()))
			}
		}
		for _, name := range doomed {
			_ = os.RemoveAll(name)
		}
		if after := refs(); after != before {
			t.Fatalf("without %q:\n%s\nbefore:\n%s", pattern, after, before)
		}
		w.git(w.clone(""), "fsck", "--strict")
	}
}

// A clone can follow its registry only while these stay the same. If one must change, keep the old
// wording for the revisions that were made with it.
func TestCommitIDsNeverChange(t *testing.T) {
	w := newWorld(t, server.Config{}, gittest.Files{
		servertest.MarketplaceFile: servertest.Listing(
			`{"name": "my_lint", "source": "./a", "description": "<é>", "category": "Tools", "homepage": "nope", "author": {"name": "Docs guild"}, "skills": ["./extra"]}`,
			`{"name": "bare", "source": "./b", "lspServers": {"z": {"command": "z"}}}`),
		"a/.claude-plugin/plugin.json": "\ufeff{\"name\": \"lint\",\r\n\"dependencies\": [\"bare@upstream\"]}", "a/extra/SKILL.md": "s", "b/run.sh": gittest.Executable("b"),
	})
	w.Stop()
	if _, err := pgtest.Connect(t, w.Config.DatabaseURL).Exec(t.Context(), `
		UPDATE marketplaces SET revision = 1e15; UPDATE revisions SET revision = 1e15; UPDATE revision_entries SET revision = 1e15`); err != nil {
		t.Fatal(err)
	}
	w.Registry = servertest.Start(t, w.Config)
	got := strings.Fields(w.git("", "ls-remote", w.url(""), "main") + " " + w.git("", "ls-remote", w.url("my_lint"), "main", "v0.0.0"))
	if ids := got[0] + " " + got[2] + " " + got[4]; ids != "cf73e80955c85d36ef58f09c12e3d7db04db3106 da350c0a69a92bba8f9c3d662d2eecd96970f6a6 5df2be2a393b95c5dd1d1c774681f5e39847df65" {
		t.Fatalf("got %s", ids)
	}
}

func TestManyClonesAtOnceBuildOnePack(t *testing.T) {
	w := newWorld(t, server.Config{}, servertest.Marketplace("a", "b"))
	var clones errgroup.Group
	for range 50 {
		clones.Go(func() error {
			_, err := w.try(t.TempDir(), "clone", "--quiet", "--bare", "--template=", "--depth=1", w.url(""), ".")
			return err
		})
	}
	if err := clones.Wait(); err != nil || w.runs("build") != "1" || w.runs("pack") != "1" {
		t.Fatalf("%v; built %s times, packed %s times", err, w.runs("build"), w.runs("pack"))
	}
}

func TestTheCacheKeepsToItsSize(t *testing.T) {
	names := []string{"a", "b", "c", "d", "e"}
	files := servertest.Marketplace(names...)
	for _, name := range names {
		files[name+"/noise"] = noise(300 << 10)
	}
	w := newWorld(t, server.Config{CacheSize: "1MiB"}, files)
	for _, plugin := range append(names, "", "a") { // the whole marketplace is larger than the cache
		w.git(w.clone(plugin), "fsck", "--strict")
		if size := len(strings.Join(slices.Collect(maps.Values(filesIn(t, filepath.Join(w.Config.DataDir, "cache", "views")))), "")); size > 1<<20 {
			t.Fatalf("after %q it holds %d bytes", plugin, size)
		}
	}
}

func TestNothingElseCanBeFetchedByID(t *testing.T) {
	w := newWorld(t, server.Config{}, servertest.Marketplace("lint", "other"))
	secret := gittest.NewRepo(t, t.TempDir())
	secret.Commit(servertest.Marketplace("secret"))
	w.Mirror("secret", secret.Dir)
	theirs := t.TempDir()
	w.git(theirs, "clone", "--quiet", strings.Replace(w.url(""), "/m/m.git", "/m/secret.git", 1), ".")
	ours := w.clone("")
	for _, version := range []string{"0", "2"} {
		for plugin, ids := range map[string]string{
			"":     w.git(theirs, "rev-parse", "HEAD", "HEAD^{tree}", "HEAD:plugins/secret/run.sh"),
			"lint": w.git(ours, "rev-parse", "HEAD", "HEAD:plugins/other/run.sh"),
		} {
			for id := range strings.FieldsSeq(ids) {
				if out, err := w.try(gittest.NewRepo(t, t.TempDir()).Dir, "-c", "protocol.version="+version, "fetch", w.url(plugin), id); err == nil || !strings.Contains(out, "not our ref") {
					t.Errorf("version %s, %q, %s: %v: %s", version, plugin, id, err, out)
				}
			}
		}
	}
}

func TestWhatIsRefused(t *testing.T) {
	w := newWorld(t, server.Config{}, servertest.Marketplace("lint"))
	dir := w.clone("")
	if out, err := w.try(dir, "push", "origin", "main:other"); err == nil || !strings.Contains(out, "To publish") {
		t.Errorf("a push: %v: %s", err, out)
	}
	if out, err := w.try("", "ls-remote", w.url("nope")); err == nil || !strings.Contains(out, `no plugin "nope"`) {
		t.Errorf("a missing plugin: %v: %s", err, out)
	}
	head := w.git(dir, "rev-parse", "HEAD")
	for _, c := range []struct {
		body, header, value string
		status              int
	}{
		{"garbage", "Git-Protocol", "", http.StatusUnprocessableEntity},
		{"garbage", "Git-Protocol", "version=2", http.StatusUnprocessableEntity},
		{"0011command=nope\n0000", "Git-Protocol", "version=2", http.StatusUnprocessableEntity},
		{"0032want " + head[:20], "Git-Protocol", "", http.StatusUnprocessableEntity},
		{"garbage", "Content-Encoding", "gzip", http.StatusUnprocessableEntity},
		{gzipped(strings.Repeat("\x00", 20<<20)), "Content-Encoding", "gzip", http.StatusRequestEntityTooLarge},
	} {
		answer := w.Do(http.MethodPost, "/m/m.git/git-upload-pack", c.body, "Authorization", "Bearer "+servertest.AdminToken, c.header, c.value)
		if answer.Status != c.status {
			t.Errorf("%.30q: %d %s", c.body, answer.Status, answer.Body)
		}
	}
	if status := w.Do(http.MethodPost, "/m/m.git/git-upload-pack", "0000").Status; status != http.StatusUnauthorized || w.runs("build") != "1" {
		t.Errorf("without a token: %d; and bad requests caused %s builds", status, w.runs("build"))
	}
}

func TestABuildOutlivesAClientWhoGivesUp(t *testing.T) {
	w := newWorld(t, server.Config{}, servertest.Marketplace("a", "b"))
	db := pgtest.Connect(t, w.Config.DatabaseURL)
	w.Must(db.Exec(t.Context(), `BEGIN; LOCK tarball_chunks`))
	ctx, giveUp := context.WithCancel(t.Context())
	var client errgroup.Group
	client.Go(func() error {
		_, err := w.Admin.Open(ctx, wire.GitPath("m", "")+"/info/refs?service=git-upload-pack")
		return err
	})
	servertest.Eventually(t, "the build", func() bool { return strings.Contains(w.Get("/metrics").Body, `purpose="build"`) })
	if giveUp(); client.Wait() == nil {
		t.Fatal("the build did not wait for the lock")
	}
	time.Sleep(200 * time.Millisecond) // for the server to notice
	w.Must(db.Exec(t.Context(), `COMMIT`))
	if files := filesIn(t, w.clone("")); files["plugins/b/run.sh"] == "" || w.runs("build") != "1" {
		t.Errorf("%d files, built %s times", len(files), w.runs("build"))
	}
}

func TestAReleaseWithNoFileThatGitTakesEmptiesItsFolder(t *testing.T) {
	w := newWorld(t, server.Config{}, gittest.Files{
		servertest.MarketplaceFile: servertest.Listing(`{"name": "a", "source": "./a"}`, `{"name": "b", "source": "./b"}`), "a/old.md": "old", "b/kept.md": "kept",
	})
	w.clone("")
	w.push(gittest.Files{"a/old.md": gittest.Deleted, "a/.gitmodules": "not plain"})
	if files := filesIn(t, w.clone("")); files["plugins/a/old.md"] != "" || files["plugins/b/kept.md"] != "kept" {
		t.Errorf("got %q", files)
	}
}
