package publish_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/pgtest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

// hosted is a registry with the hosted marketplace "h".
type hosted struct {
	*servertest.Registry
	t *testing.T
}

func newHosted(t *testing.T, config server.Config) hosted {
	t.Parallel()
	h := hosted{servertest.Start(t, config), t}
	h.Host("h")
	return h
}

func (h hosted) send(as *wire.Client, upload wire.Upload, files gittest.Files) (*wire.Published, error) {
	return as.Publish(h.t.Context(), "h", upload, h.Archive("tar.gz", files))
}

func (h hosted) refused(status int, want string) func(any, error) {
	return func(_ any, err error) {
		h.t.Helper()
		if refusal, ok := errors.AsType[*wire.Error](err); !ok || refusal.Status != status || !strings.Contains(refusal.Error(), want) {
			h.t.Errorf("got %v; want %d with %q", err, status, want)
		}
	}
}

func (h hosted) wantNothingStored() {
	h.t.Helper()
	var rows int
	h.Must(nil, pgtest.Connect(h.t, h.Config.DatabaseURL).QueryRow(h.t.Context(),
		`SELECT (SELECT count(*) FROM tarball_chunks) + (SELECT count(*) FROM plugins) + (SELECT count(*) FROM release_names)`).Scan(&rows))
	servertest.Eventually(h.t, "the upload's files to go", func() bool {
		left, _ := os.ReadDir(filepath.Join(h.Config.DataDir, "cache", "uploads"))
		return len(left) == 0
	})
	if rows > 0 {
		h.t.Errorf("%d rows were left", rows)
	}
}

func TestAnUploadIsTheReleaseThatAMirrorWouldMake(t *testing.T) {
	h := newHosted(t, server.Config{})
	repo := gittest.NewRepo(t, t.TempDir())
	repo.Commit(servertest.Marketplace("lint"))
	h.Mirror("m", repo.Dir)
	finder := servertest.Plugin("lint", "1.0.0", "lint")
	finder["lint/.DS_Store"], finder["__MACOSX/lint/._run.sh"] = "x", "x"
	stated := wire.Upload{Source: "https://ci:hunter2@git.example.com/a.git", Commit: "abc", Category: "Tools", Description: "Finds flamingos"}
	for i, archive := range []*io.SectionReader{h.Archive("zip", finder), h.Archive("tar.gz", finder), h.Archive("zip", servertest.Marketplace("lint"))} {
		published, err := h.Admin.Publish(t.Context(), "h", stated, archive)
		if err != nil || published.Created != (i == 0) || published.Fingerprint != h.Index("m").Plugins[0].Fingerprint || h.Get(strings.TrimPrefix(published.URL, h.URL)).Status != http.StatusOK {
			t.Fatalf("%d: %+v, %v", i, published, err)
		}
	}
	if h.Index("h").Plugins[0].Tarball.SHA256 != h.Index("m").Plugins[0].Tarball.SHA256 {
		t.Error("the tarballs differ")
	}
	if p, _ := h.Admin.Plugin(t.Context(), "h", "lint"); p.Latest.Provenance != (wire.Provenance{Source: "https://git.example.com/a.git", Commit: "abc", Publisher: "admin"}) {
		t.Errorf("%+v", p.Latest.Provenance)
	}
	if page, _ := h.Admin.Search(t.Context(), wire.SearchQuery{Words: "flamingo", Category: "tools"}); page.Total != 1 {
		t.Errorf("search found %d", page.Total)
	}
	clone := gittest.NewRepo(t, t.TempDir())
	clone.Git("fetch", "--quiet", strings.Replace(h.URL, "://", "://a:"+servertest.AdminToken+"@", 1)+wire.GitPath("h", ""), "main:main")
	if clone.Git("show", "main:plugins/lint/run.sh") != "lint" {
		t.Error("the git view lacks it")
	}
}

func TestLatestIsTheHighestStableVersion(t *testing.T) {
	h := newHosted(t, server.Config{})
	for _, step := range [][2]string{
		{"nightly", "nightly"}, {"2.5.0-beta", "2.5.0-beta"}, {"2.0.0", "2.0.0"}, {"1.9.1", "2.0.0"}, {"3.0.0-rc.1", "2.0.0"}, {"weekly", "2.0.0"}, {"2.10.0", "2.10.0"},
	} {
		published, err := h.send(h.Admin, wire.Upload{}, servertest.Plugin("lint", step[0], step[0]))
		if err != nil || h.Listed("h") != "lint="+step[1] || published.Latest != (step[0] == step[1]) || h.Download("h", "lint", step[0])["run.sh"] != gittest.Executable(step[0]) {
			t.Fatalf("after %s: %s, %+v, %v", step[0], h.Listed("h"), published, err)
		}
	}
	if page, _ := h.Admin.Search(t.Context(), wire.SearchQuery{Version: "^1"}); page.Total != 1 || page.Results[0].Version != "1.9.1" {
		t.Errorf("%+v", page.Results)
	}
}

func TestAVersionIsImmutable(t *testing.T) {
	h := newHosted(t, server.Config{})
	results := make([]string, 8)
	var racing sync.WaitGroup
	for i := range results {
		archive := h.Archive("zip", servertest.Plugin("lint", "1.0.0", fmt.Sprint(i)))
		racing.Go(func() {
			results[i] = "won"
			if _, err := h.Admin.Publish(t.Context(), "h", wire.Upload{}, archive); err != nil {
				h.refused(http.StatusConflict, "never changes")(nil, err)
				results[i] = "lost"
			}
		})
	}
	racing.Wait()
	winner := fmt.Sprint(slices.Index(results, "won"))
	if strings.Count(fmt.Sprint(results), "won") != 1 || h.Download("h", "lint", "1.0.0")["run.sh"] != gittest.Executable(winner) {
		t.Fatal(results)
	}
	h.Must(nil, h.Admin.RemoveMarketplace(t.Context(), "h"))
	h.Host("h")
	h.refused(http.StatusConflict, "never changes")(h.send(h.Admin, wire.Upload{}, servertest.Plugin("LINT", "1.0.0", "other")))
	h.Must(h.send(h.Admin, wire.Upload{}, servertest.Plugin("lint", "1.0.0", winner)))
}

func TestAVersionCannotChangeUnderAnotherSpelling(t *testing.T) {
	h := newHosted(t, server.Config{})
	h.Must(h.send(h.Admin, wire.Upload{}, servertest.Plugin("lint", "1.0.0", "first")))
	for _, spelling := range []string{"v1.0.0", "1.0", "1.0.0+r2"} {
		h.refused(http.StatusConflict, "lint 1.0.0 is already published")(h.send(h.Admin, wire.Upload{}, servertest.Plugin("lint", spelling, "other")))
	}
}

func TestRevokingATokenStopsItsUpload(t *testing.T) {
	h := newHosted(t, server.Config{})
	whole, _ := io.ReadAll(h.Archive("tar.gz", servertest.Plugin("lint", "1.0.0", "")))
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(h.URL, "http://"))
	h.Must(nil, err)
	defer conn.Close()
	fmt.Fprintf(conn, "POST /api/v1/marketplaces/h/releases HTTP/1.0\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", h.Token("ci", wire.RolePublisher, "h"), len(whole))
	servertest.Eventually(t, "the upload to be let in", func() bool {
		begun, _ := os.ReadDir(filepath.Join(h.Config.DataDir, "cache", "uploads"))
		return len(begun) > 0
	})
	h.Must(nil, h.Admin.RevokeToken(t.Context(), "ci"))
	h.Must(conn.Write(whole))
	if answer, _ := io.ReadAll(conn); !strings.Contains(string(answer), "has been revoked") {
		t.Errorf("%s", answer)
	}
	h.wantNothingStored()
}

func TestTagsAndNames(t *testing.T) {
	h := newHosted(t, server.Config{})
	bare, declared := gittest.Files{"commands/a.md": "a"}, servertest.Plugin("lint", "1.2.0", "")
	for _, c := range []struct {
		upload wire.Upload
		files  gittest.Files
		want   string
	}{
		{wire.Upload{Tag: "refs/tags/v1.2.0"}, declared, "lint 1.2.0"},
		{wire.Upload{Tag: "lint--v1.2.0", Version: "9.0.0"}, declared, "lint 1.2.0"},
		{wire.Upload{Tag: "v1.3.0"}, declared, "does not agree with the version 1.2.0"},
		{wire.Upload{Tag: "other-v1.2.0"}, declared, "is for the plugin other"},
		{wire.Upload{Tag: "other-v1.2.0", Name: "lint"}, declared, "is for the plugin other"},
		{wire.Upload{Tag: "nightly"}, declared, "names no version"},
		{wire.Upload{Tag: "bare@2.0.0"}, bare, "bare 2.0.0"},
		{wire.Upload{Name: "bare", Version: "3.0.0"}, bare, "bare 3.0.0"},
		{wire.Upload{}, bare, "does not name one plugin"},
		{wire.Upload{Name: "../up"}, declared, "not a usable name"},
		{wire.Upload{}, servertest.Marketplace("a", "b"), "does not name one plugin"},
		{wire.Upload{Name: "b"}, servertest.Marketplace("a", "b"), "b 1.0.0"},
		{wire.Upload{Name: "a"}, gittest.Files{"README.md": ""}, "no marketplace file or plugin"},
		{wire.Upload{}, gittest.Files{".kepler-plugin/plugin.json": "{\n,}"}, "plugin.json:2:1"},
	} {
		c.upload.DryRun = true
		published, err := h.send(h.Admin, c.upload, c.files)
		got := fmt.Sprint(err)
		if err == nil {
			got = published.Plugin + " " + published.Version
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: %s; want %s", c.upload, got, c.want)
		}
	}
	h.wantNothingStored()
}

func TestAPluginHasOwners(t *testing.T) {
	h := newHosted(t, server.Config{})
	first, second := h.Client(h.Token("first", wire.RolePublisher, "h")), h.Client(h.Token("second", wire.RolePublisher, "h"))
	notOwner := h.refused(http.StatusForbidden, "is owned by")
	h.Must(h.send(first, wire.Upload{}, servertest.Plugin("lint", "1.0.0", "")))
	notOwner(h.send(second, wire.Upload{}, servertest.Plugin("Lint", "2.0.0", "")))
	h.refused(http.StatusForbidden, "can change its owners")(second.AddOwner(t.Context(), "h", "lint", "second"))
	h.Must(first.AddOwner(t.Context(), "h", "lint", "Second"))
	h.Must(h.send(second, wire.Upload{}, servertest.Plugin("lint", "2.0.0", "")))
	for _, who := range []string{"first", "second"} {
		h.Must(nil, second.RemoveOwner(t.Context(), "h", "lint", who))
	}
	notOwner(h.send(first, wire.Upload{}, servertest.Plugin("lint", "3.0.0", "")))
	h.Must(h.send(h.Admin, wire.Upload{}, servertest.Plugin("lint", "3.0.0", "")))
}

func TestSecretsAreRefusedByFileAndLine(t *testing.T) {
	h := newHosted(t, server.Config{})
	// Put together here, so that this file holds nothing that looks like a secret.
	random := (rand.Text() + strings.ToLower(rand.Text()) + rand.Text() + rand.Text())[:90]
	header := "-----BEGIN RSA PRIVATE " + "KEY-----"
	with := func(content string) gittest.Files {
		files := servertest.Plugin("lint", "1.0.0", "")
		files["lint/conf/settings"] = content
		return files
	}
	for content, want := range map[string]string{
		header + "\r\n" + random: ":1 holds a private key",
		header + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: A,B\n\n" + random: ":1 holds a private key",
		`{"key": "` + header + `\n` + random:                            ":1 holds a private key",
		"\n\nTOKEN=gh" + "p_" + random[:36]:                             ":3 holds a GitHub token",
		"https://gh" + "p_" + random[:36] + "@example.com/a.git":        ":1 holds a GitHub token",
		"glpat" + "-" + random[:20]:                                     ":1 holds a GitLab token",
		"id: AKI" + "A" + "QZ7RT2WMB4KD5LXV":                            ":1 holds an AWS access key",
		h.Token("leaked", wire.RoleReader):                              ":1 holds an Orrery token",
		strings.Repeat("\n", 257<<10-20) + "npm" + "_" + random[:36]:    fmt.Sprint(":", 257<<10-19, " holds an npm token"),
	} {
		_, err := h.send(h.Admin, wire.Upload{}, with(content))
		if h.refused(http.StatusUnprocessableEntity, "conf/settings"+want)(nil, err); err != nil && strings.Contains(err.Error(), random[:20]) {
			t.Errorf("the refusal repeats the secret: %v", err)
		}
	}
	h.refused(http.StatusUnprocessableEntity, "too many to check")(h.send(h.Admin, wire.Upload{}, with(strings.Repeat("npm"+"_ ", 20_001))))
	h.wantNothingStored()
	h.Must(h.send(h.Admin, wire.Upload{}, with(strings.Repeat("gh pr list\n", 60_000)+"Look for "+header+" in files.\ngh"+"p_"+strings.Repeat("x", 36)+" AKI"+"AIOSFODNN7EXAMPLE QQAKI"+"AQZ7RT2WMB4KD5LXV")))
}

func TestABadUploadLeavesNothingBehind(t *testing.T) {
	h := newHosted(t, server.Config{Limit: []string{"plugin-size=1MiB", "plugin-files=10"}})
	files := servertest.Plugin("lint", "1.0.0", "")
	whole, _ := io.ReadAll(h.Archive("tar.gz", files))
	post := func(content string) (*wire.Published, error) {
		return h.Admin.Publish(t.Context(), "h", wire.Upload{}, io.NewSectionReader(strings.NewReader(content), 0, int64(len(content))))
	}
	h.refused(http.StatusUnprocessableEntity, "not a gzip")(post("<html>"))
	h.refused(http.StatusUnprocessableEntity, "reading the archive")(post(string(whole[:len(whole)-5])))
	h.refused(http.StatusRequestEntityTooLarge, "plugin-size")(post(strings.Repeat("x", 2<<20)))
	maps.Copy(files, gittest.Files{"lint/bomb": strings.Repeat("0", 5<<20)})
	h.refused(http.StatusRequestEntityTooLarge, "plugin-size")(h.send(h.Admin, wire.Upload{}, files))

	// A whole archive, but less than was promised.
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(h.URL, "http://"))
	h.Must(nil, err)
	defer conn.Close()
	fmt.Fprintf(conn, "POST /api/v1/marketplaces/h/releases HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", servertest.AdminToken, len(whole)+1, whole)
	_ = conn.(*net.TCPConn).CloseWrite()
	if answer, _ := io.ReadAll(conn); !strings.Contains(string(answer), "cut off") {
		t.Errorf("%s", answer)
	}
	h.wantNothingStored()

	// As plain curl sends it.
	if answer := h.Do(http.MethodPost, "/api/v1/marketplaces/h/releases", string(whole), "Authorization", "Bearer "+servertest.AdminToken,
		"Content-Type", "application/x-www-form-urlencoded"); answer.Status != http.StatusOK {
		t.Errorf("%d %s", answer.Status, answer.Body)
	}
}

func TestATarOfAWorkingCopy(t *testing.T) {
	h, dir := newHosted(t, server.Config{}), t.TempDir()
	pack := exec.CommandContext(t.Context(), "sh", "-ec", `mkdir -p p/commands p/.git; cd p; echo go >commands/go.md; echo secret >.git/config
		ln -s commands/go.md README.md; ln commands/go.md commands/run.md; ln -s /etc/hostname host; ln -s .git/config config; cd ..; tar -czf - p`)
	pack.Dir = dir
	archive, err := pack.Output()
	h.Must(nil, err)
	published, err := h.Admin.Publish(t.Context(), "h", wire.Upload{Name: "p"}, io.NewSectionReader(bytes.NewReader(archive), 0, int64(len(archive))))
	h.Must(nil, err)
	if got := h.Download("h", "p", "0.0.0"); len(published.Notes) != 2 || !maps.Equal(got, gittest.Files{"README.md": "go\n", "commands/go.md": "go\n", "commands/run.md": "go\n"}) {
		t.Fatalf("%q, with the notes %q", got, published.Notes)
	}
}
