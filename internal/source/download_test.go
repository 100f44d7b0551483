package source_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/marketplace"
	"orrery.internal/orrery/internal/source"
	"orrery.internal/orrery/internal/wire"
)

func hexSum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func pointerTo(content string) string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", hexSum(content), len(content))
}

// serveFiles serves what is in files when asked, and returns a setup whose own host that is.
func serveFiles(t *testing.T, files map[string]string) (string, setup) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, found := files[r.URL.EscapedPath()]
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		for _, err := io.WriteString(w, content); err == nil && r.URL.Path == "/endless"; {
			_, err = io.WriteString(w, content)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, setup{home: server.URL + "/home.git"}
}

func TestLFS(t *testing.T) {
	storage, _ := serveFiles(t, map[string]string{"/" + hexSum("weights"): "weights", "/" + hexSum("honest"): "a liar"})
	server := gittest.NewServer(t)
	repo := server.Repo("tools.git")
	repo.Commit(gittest.Files{"model": pointerTo("weights"), "swapped": pointerTo("honest"), "lost": pointerTo("lost")})
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if refused := gittest.RequirePassword("hunter2")(w, r); refused || r.URL.Path != "/tools.git/info/lfs/objects/batch" {
			return refused
		}
		body, _ := io.ReadAll(r.Body)
		_, oid, _ := strings.Cut(string(body), `"oid":"`)
		if oid = oid[:64]; oid == hexSum("lost") {
			fmt.Fprint(w, `{"objects": [{"error": {"code": 404, "message": "never uploaded"}}]}`)
		} else {
			fmt.Fprintf(w, `{"objects": [{"actions": {"download": {"href": "%s/%s"}}}]}`, storage, oid)
		}
		return true
	})
	s := setup{home: repo.URL, credential: &wire.Credential{Password: "hunter2"}}
	fails(t, "not a public address")(s.read(t, "", "model"))
	s.options.AllowHosts = []string{"127.0.0.1"}
	gives(t, "weights")(s.read(t, "", "model"))
	fails(t, "not the expected")(s.read(t, "", "swapped"))
	fails(t, "never uploaded")(s.read(t, "", "lost"))

	oid := hexSum("weights")
	stored := filepath.Join(repo.Dir, "lfs", "objects", oid[:2], oid[2:4], oid)
	fails(t, "does not hold it")(setup{home: repo.Dir}.read(t, "", "model"))
	_ = os.MkdirAll(filepath.Dir(stored), 0o700)
	_ = os.WriteFile(stored, []byte("weights"), 0o600)
	gives(t, "weights")(setup{home: repo.Dir}.read(t, "", "model"))
}

func TestAnLFSServerIsFoundAsGitLFSFindsIt(t *testing.T) {
	server := gittest.NewServer(t)
	moved, named := server.Repo("moved.git"), server.Repo("named.git")
	origin := strings.TrimSuffix(moved.URL, "/moved.git")
	moved.Commit(gittest.Files{"model": pointerTo("weights")})
	named.Commit(gittest.Files{"model": pointerTo("weights"), ".lfsconfig": "[remote \"origin\"]\nlfsurl = " + origin + "/store\n"})
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		switch r.URL.Path {
		case "/moved.git/info/lfs/objects/batch":
			http.Redirect(w, r, "/on-the-way", http.StatusMovedPermanently)
		case "/on-the-way":
			http.Redirect(w, r, "/store/objects/batch", http.StatusTemporaryRedirect)
		case "/store/objects/batch":
			body, _ := io.ReadAll(r.Body)
			if r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/vnd.git-lfs+json" || !strings.Contains(string(body), hexSum("weights")) {
				w.WriteHeader(http.StatusBadRequest)
			}
			fmt.Fprintf(w, `{"objects": [{"actions": {"download": {"href": "%s/weights"}}}]}`, origin)
		case "/weights":
			fmt.Fprint(w, "weights")
		default:
			return false
		}
		return true
	})
	gives(t, "weights")(setup{home: moved.URL}.read(t, "", "model"))
	gives(t, "weights")(setup{home: named.URL}.read(t, "", "model"))
}

func zipOf(files map[string]string) string {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for name, text := range files {
		w, _ := archive.Create(name)
		_, _ = io.WriteString(w, text)
	}
	_ = archive.Close()
	return content.String()
}

func tarballOf(t *testing.T, name, text string) string {
	var content bytes.Buffer
	tree, err := bundle.NewTree([]bundle.File{bundle.MemoryFile(name, []byte(text))}, limit.Default())
	if err == nil {
		_, err = bundle.Pack(&content, tree)
	}
	if err != nil {
		t.Fatal(err)
	}
	return content.String()
}

func TestArchives(t *testing.T) {
	many := map[string]string{}
	for i := range 30_000 {
		many[fmt.Sprint(i)] = ""
	}
	files := map[string]string{
		"/clean.zip":   zipOf(map[string]string{"skills/a/SKILL.md": "skill"}),
		"/finder.zip":  zipOf(map[string]string{"p/": "", "p/skills/a/SKILL.md": "skill", "p/.DS_Store": "x", "__MACOSX/p/._skills": "x"}),
		"/windows.zip": zipOf(map[string]string{`p\skills\a\SKILL.md`: "skill"}),
		"/p.tar.gz":    tarballOf(t, "p/skills/a/SKILL.md", "skill"),
		"/escapes.zip": zipOf(map[string]string{"a": "", "../../outside": "x"}),
		"/bomb.zip":    zipOf(map[string]string{"a": strings.Repeat("0", 5<<20)}),
		"/many.zip":    zipOf(many),
		"/page":        "<html>",
		"/endless":     strings.Repeat("x", 4096),
	}
	url, s := serveFiles(t, files)
	s.options.Limits, _ = limit.Parse([]string{"plugin-size=4MiB", "plugin-files=10"})
	read := func(path, sum string) (string, error) {
		return s.readEntry(t, marketplace.Source{Kind: marketplace.Archive, URL: url + path, SHA256: sum}, "skills/a/SKILL.md")
	}
	for _, path := range []string{"/clean.zip", "/finder.zip", "/windows.zip", "/p.tar.gz"} {
		gives(t, "skill")(read(path, ""))
		gives(t, "skill")(read(path, hexSum(files[path])))
	}
	fails(t, "not the expected")(read("/clean.zip", hexSum("other")))
	for path, want := range map[string]string{
		"/escapes.zip": "unsafe path", "/bomb.zip": "plugin-size", "/many.zip": "plugin-files", "/page": "not a gzip", "/endless": "plugin-size", "/nope": "404",
	} {
		fails(t, want)(read(path, ""))
	}
}

func TestNPM(t *testing.T) {
	files := map[string]string{}
	url, s := serveFiles(t, files)
	var versions []string
	for _, version := range []string{"1.0.0", "1.4.0", "2.0.0", "2.1.0", "3.0.0-rc.1", "0.0.1"} {
		tarball := tarballOf(t, "package/a", version)
		sum := sha512.Sum512([]byte(tarball))
		files["/"+version+".tgz"] = tarball
		versions = append(versions, fmt.Sprintf(`%q: {"dist": {"tarball": "%s/%[1]s.tgz", "integrity": "sha512-%[3]s"}}`, version, url, base64.StdEncoding.EncodeToString(sum[:])))
	}
	files["/0.0.1.tgz"] = files["/1.0.0.tgz"]
	files["/@acme%2Flint"] = `{"dist-tags": {"latest": "2.0.0", "next": "3.0.0-rc.1"}, "versions": {` + strings.Join(versions, ",") + `}}`
	read := func(registry, version string) (string, error) {
		return s.readEntry(t, marketplace.Source{Kind: marketplace.NPM, Package: "@acme/lint", Registry: registry, Version: version}, "a")
	}
	for asked, want := range map[string]string{"": "2.0.0", "next": "3.0.0-rc.1", "^1": "1.4.0", "1.0.0": "1.0.0", "*": "2.0.0", ">2.0.0": "2.1.0"} {
		gives(t, want)(read(url, asked))
	}
	fails(t, "no version")(read(url, "^9"))
	fails(t, "not the expected")(read(url, "0.0.1"))
	fails(t, "--npm-registry")(read("", ""))
	s = setup{home: t.TempDir(), options: source.Options{NPMRegistry: url + "/"}}
	gives(t, "2.0.0")(read("", ""))
}
