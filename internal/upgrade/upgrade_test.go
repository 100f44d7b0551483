package upgrade_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/internal/backup"
	"orrery.internal/orrery/internal/clienttest"
	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/pgtest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/source"
	"orrery.internal/orrery/internal/verify"
	"orrery.internal/orrery/internal/wire"
)

var (
	must  = clienttest.Must
	quiet = slog.New(slog.DiscardHandler)
)

// served is what a fixture's own server answered.
type served struct {
	URL, Reader, Publisher string
	Indexes                map[string]wire.Index
	// Refs is what `git ls-remote` printed, by path.
	Refs map[string]string
	// Releases are by "marketplace/plugin/version".
	Releases map[string]release
}

// release has the SHA-256 of its tarball and of its signature, if they were served.
type release struct{ State, Fingerprint, Tarball, Signature string }

type fixture struct {
	t   *testing.T
	dir string
	served
	wasRestored bool
}

func (f *fixture) read(name string) []byte {
	content, err := os.ReadFile(filepath.Join(f.dir, name))
	must(f.t, err)
	return content
}

func (f *fixture) copyOf(name string) string {
	dir := filepath.Join(f.t.TempDir(), name)
	must(f.t, os.CopyFS(dir, os.DirFS(filepath.Join(f.dir, name))))
	return dir
}

func (f *fixture) fromSQL() server.Config {
	config := server.Config{DatabaseURL: pgtest.EmptyURL(f.t), DataDir: f.copyOf("data")}
	_, err := pgtest.Connect(f.t, config.DatabaseURL).Exec(f.t.Context(), string(f.read("database.sql")))
	must(f.t, err)
	return config
}

func (f *fixture) restored(content []byte) server.Config {
	config := server.Config{DatabaseURL: pgtest.EmptyURL(f.t), DataDir: f.copyOf("data")}
	from, err := backup.Open(bytes.NewReader(content))
	must(f.t, err)
	_, err = server.Restore(f.t.Context(), config, quiet, from)
	must(f.t, err)
	f.wasRestored = true
	return config
}

func TestWhatEarlierVersionsStoredOpensWhole(t *testing.T) {
	ways := map[string]func(*fixture) server.Config{
		"in place": (*fixture).fromSQL,
		"through a backup at its own schema": func(f *fixture) server.Config {
			var content bytes.Buffer
			_, err := server.Backup(f.t.Context(), f.fromSQL(), quiet, &content)
			must(f.t, err)
			return f.restored(content.Bytes())
		},
		"from its own backup": func(f *fixture) server.Config { return f.restored(f.read("backup")) },
	}
	found, _ := filepath.Glob("testdata/*/served.json")
	if len(found) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, name := range found {
		dir := filepath.Dir(name)
		for way, open := range ways {
			if _, err := os.Stat(filepath.Join(dir, "backup")); err != nil && way == "from its own backup" {
				continue // that version made none
			}
			t.Run(filepath.Base(dir)+" "+way, func(t *testing.T) {
				t.Parallel()
				f := &fixture{t: t, dir: dir}
				must(t, json.Unmarshal(f.read("served.json"), &f.served))
				f.check(open(f))
			})
		}
	}
}

func (f *fixture) check(config server.Config) {
	forge := gittest.NewServer(f.t)
	forge.Intercept(gittest.RequirePassword(clienttest.GitPassword))
	upstream := forge.Repo("acme/tools.git")
	upstream.Run(f.read("upstream.fast-export"), "fast-import", "--quiet")
	config.PublicURL, config.GitRewrite = f.URL, []source.Rewrite{{From: "https://git.example.com", To: forge.URL}}
	// No token can be made to last as long as a fixture does.
	_, err := pgtest.Connect(f.t, config.DatabaseURL).Exec(f.t.Context(), `
		UPDATE tokens SET expires_at = expires_at + (now() - created_at), ends_at = ends_at + (now() - created_at)`)
	must(f.t, err)
	r := servertest.Start(f.t, config)
	f.checkServed(r)
	f.checkClient(r)

	totals, err := server.Verify(f.t.Context(), config, quiet, func(failure verify.Failure) { f.t.Error(failure) })
	if must(f.t, err); totals.Sound != len(f.Releases) {
		f.t.Errorf("verify found %+v of %d releases", totals, len(f.Releases))
	}

	// The sealed credential opens, and today's reader makes the same releases of the same files.
	upstream.Commit(gittest.Files{"README.md": "Tools"})
	r.Sync("tools")
	f.checkServed(r)

	// It still opens after a rotation.
	r.Must(server.RotateKey(f.t.Context(), config, quiet))
	r.Get("/readyz")
	r.Sync("tools")

	archive := r.Archive("tar.gz", gittest.Files{".kepler-plugin/plugin.json": `{"name": "new", "version": "1.0.0"}`, "commands/note.md": "Note it."})
	if _, err := r.Client(f.Reader).Publish(f.t.Context(), "team", wire.Upload{}, archive); err == nil {
		f.t.Error("the reader's token may publish")
	}
	r.Must(r.Client(f.Publisher).Publish(f.t.Context(), "team", wire.Upload{}, archive))
}

func (f *fixture) checkServed(r *servertest.Registry) {
	f.t.Helper()
	got := served{URL: f.URL, Reader: f.Reader, Publisher: f.Publisher, Indexes: map[string]wire.Index{}, Refs: map[string]string{}, Releases: map[string]release{}}
	git := gittest.NewRepo(f.t, f.t.TempDir())
	git.Git("config", "http.extraHeader", "Authorization: Bearer "+f.Reader)
	for path, before := range f.Refs {
		refs := string(git.Run(nil, "ls-remote", r.URL+path))
		// A restore is a revision, and so may add one commit that changes nothing.
		if head, was := refs[:40], before[:40]; f.wasRestored && head != was {
			if git.Git("fetch", r.URL+path); git.Git("rev-parse", head+"^") == was && git.Git("diff", was, head) == "" {
				refs = strings.ReplaceAll(refs, head, was)
			}
		}
		got.Refs[path] = refs
	}
	download := func(path string) string {
		if answer := r.Get(path); answer.Status == http.StatusOK {
			return fmt.Sprintf("%x", sha256.Sum256([]byte(answer.Body)))
		}
		return ""
	}
	for name, before := range f.Indexes {
		index := r.Index(name)
		index.Revision = min(index.Revision, before.Revision) // it may only rise
		got.Indexes[name] = index
		for _, entry := range index.Plugins {
			plugin, err := r.Admin.Plugin(f.t.Context(), name, entry.Name)
			must(f.t, err)
			for _, one := range plugin.Releases {
				tarball := wire.TarballPath(name, entry.Name, one.Version)
				got.Releases[name+"/"+entry.Name+"/"+one.Version] = release{string(one.State), one.Fingerprint, download(tarball), download(tarball + wire.SignatureSuffix)}
			}
		}
	}
	now, _ := json.MarshalIndent(got, "", " ")
	then, _ := json.MarshalIndent(f.served, "", " ")
	if difference := udiff.Unified("then", "now", string(then), string(now)); difference != "" {
		f.t.Fatal(difference)
	}
}

func (f *fixture) checkClient(r *servertest.Registry) {
	ctx := f.t.Context()
	// The fixture's address is a port that its own server happened to get.
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(r.URL, "http://"))
	}}
	laptop, err := client.New(client.Options{Home: f.copyOf("kepler"), RegistryURL: f.URL, Token: f.Reader, Transport: transport})
	must(f.t, err)
	wantInstalled := func(want string) {
		f.t.Helper()
		plugins, err := laptop.List(ctx)
		must(f.t, err)
		var got []string
		for _, p := range plugins {
			got = append(got, fmt.Sprint(p.Name, " ", p.Version, " ", p.Status))
		}
		if strings.Join(got, ", ") != want {
			f.t.Fatalf("installed: %q, want %q", got, want)
		}
	}
	latest := func(marketplace, plugin string) string {
		entries := f.Indexes[marketplace].Plugins
		return entries[slices.IndexFunc(entries, func(e wire.IndexEntry) bool { return e.Name == plugin })].Version
	}
	wantInstalled("lint 1.0.0 ok, notes 1.0.0 ok")
	plan, err := laptop.PlanUpdate(ctx)
	must(f.t, err)
	defer plan.Close()
	approval, err := plan.Approve(plan.Fingerprint())
	must(f.t, err)
	_, err = laptop.Apply(ctx, approval)
	must(f.t, err)
	wantInstalled(fmt.Sprintf("lint %s ok, notes %s ok", latest("tools", "lint"), latest("team", "notes")))
}
