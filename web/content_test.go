package web_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
	"orrery.internal/orrery/web"
)

// mirrored is a reader of a mirror m, after each of these commits of its plugin p.
func mirrored(t *testing.T, entry string, commits ...gittest.Files) person {
	w := world{servertest.Start(t, server.Config{}), t, gittest.NewRepo(t, t.TempDir())}
	w.repo.Commit(gittest.Files{servertest.MarketplaceFile: servertest.Listing(entry), "p/a.md": "a"})
	w.Mirror("m", w.repo.Dir)
	for _, files := range commits {
		w.repo.Commit(files)
		w.Sync("m")
	}
	return w.operator()
}

func hooks(commands ...string) string {
	for i, command := range commands {
		commands[i] = `{"type": "command", "command": "` + command + `"}`
	}
	return `{"hooks": {"Stop": [{"hooks": [` + strings.Join(commands, ",") + `]}]}}`
}

func TestAuthorsTextStaysText(t *testing.T) {
	t.Parallel()
	const script = "<script>alert(1)</script>"
	p := mirrored(t, `{"name": "p", "source": "./p", "description": "`+script+`\u202e", "homepage": "javascript:alert(1)"}`, gittest.Files{
		"p/hooks/hooks.json": hooks(`echo '` + script + `' \u001b[2K\r\u202e ${KEPLER_PLUGIN_ROOT}/run.sh`),
		"p/run.sh":           gittest.Executable("echo \u202e" + script + "\r\n"), "p/README.md": script + `<img src="https://example.com/a.png">`,
		"p/a.html": script, "p/a.svg": logoSVG, "p/a b#?%é.bin": "\x00", "p/looks.png": script,
	})
	for _, path := range []string{"/", "/m/m", "/m/m/p", "/p/m/p/files/0.0.0+r2/run.sh", "/p/m/p/compare?from=0.0.0&to=0.0.0+r2", "/exposure?runs=echo"} {
		p.open(path).is(http.StatusOK, `\u202e`).lacks(script, "\u202e", "\x1b", "\r", `href="javascript`, `src="https:`)
	}
	p.open("/m/m/p").is(http.StatusOK, `>\x1b<`, `>\r<`, `href="/p/m/p/files/0.0.0+r2/run.sh"`)
	p.open("/p/m/p/files/0.0.0+r2/looks.png").is(http.StatusOK, "alert(1)")
	odd := p.open("/p/m/p/files/0.0.0+r2/").between(`/files/0.0.0+r2/a%20`, `"`)
	for file, mediaType := range map[string]string{"a.html": "text/plain; charset=utf-8", "a.svg": "image/svg+xml", "a%20" + odd: "application/octet-stream"} {
		header := p.open("/p/m/p/raw/0.0.0+r2/" + file).is(http.StatusOK).Header
		if header.Get("Content-Type") != mediaType || !strings.HasSuffix(header.Get("Content-Security-Policy"), "; sandbox") || header.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%s: %v", file, header)
		}
	}
}

func TestWhatIsHugeIsCutOffButNeverTheCard(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("a line\n\n", 5000) + "the-last-line\n"
	files, commands := gittest.Files{"p/README.md": long}, []string{"echo " + strings.Repeat("word ", 4000) + "its-end"}
	for i := range 600 {
		commands = append(commands, fmt.Sprint("echo hook-", i))
		files[fmt.Sprintf("p/commands/c%03d.md", i)] = "Go."
	}
	files["p/hooks/hooks.json"] = hooks(commands...)
	p := mirrored(t, "p", files)
	const raw, compare = "/p/m/p/raw/0.0.0+r2/README.md", "/p/m/p/compare?from=0.0.0&to=0.0.0%2Br2"
	p.open("/m/m/p").is(http.StatusOK, "its-end", "hook-599", "/p:<wbr>c599", raw).lacks("the-last-line")
	p.open("/p/m/p/files/0.0.0+r2/README.md").is(http.StatusOK, "goes on").lacks("the-last-line")
	p.open(raw).is(http.StatusOK, long)
	p.open(compare).is(http.StatusOK, "its-end", "hook-599", compare+"&path=README.md", compare+"&offset=60").lacks("the-last-line")
	p.open(compare+"&path=README.md").is(http.StatusOK, "the-last-line")
	p.open(compare+"&offset=600").is(http.StatusOK, "commands/c599.md")
	p.open("/p/m/p/files/0.0.0+r2/commands").is(http.StatusOK, "c499.md", "?offset=500").lacks("c500.md")
	p.open("/p/m/p/files/0.0.0+r2/commands?offset=500").is(http.StatusOK, "c599.md")

	for _, path := range []string{"/m/m/p", "/reference", "/m/m/nothing"} {
		compressed := p.Do(http.MethodGet, path, "", "Cookie", p.cookie, "Accept-Encoding", "gzip").Body
		inflated, err := gzip.NewReader(strings.NewReader(compressed))
		p.Must(nil, err)
		plain, err := io.ReadAll(inflated) // which checks the length and the checksum
		if err != nil || !strings.HasSuffix(string(plain), "</html>") {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestTheOperatorsNameAndLogo(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "Logo.SVG")
	if _, err := web.New("", file); err == nil {
		t.Error("a logo that is missing was accepted")
	}
	if err := os.WriteFile(file, []byte(logoSVG), 0o600); err != nil {
		t.Fatal(err)
	}
	p := person{world: world{Registry: servertest.Start(t, server.Config{Site: server.Site{SiteName: "Acme <Plugins>", SiteLogo: file}}), t: t}}
	home := p.open("/").is(http.StatusOK, "· Acme <Plugins></title>").lacks("<Plugins>")
	logo := p.open(home.between(`<img src="`, `"`)).is(http.StatusOK, logoSVG)
	if !strings.HasSuffix(logo.Header.Get("Content-Security-Policy"), "sandbox") || !strings.HasSuffix(logo.Header.Get("Cache-Control"), "immutable") {
		t.Error(logo.Header)
	}
	p.open("/nothing").is(http.StatusNotFound, "no page at this address")
}

func TestBadSearchesKeepWhatWasTyped(t *testing.T) {
	t.Parallel()
	p := mirrored(t, "p")
	p.open("/?q=words&version=%3E%3E1").is(http.StatusUnprocessableEntity, `value="words"`, `value=">>1"`)
	p.open("/?sort=size").is(http.StatusUnprocessableEntity, "relevance")
	p.open("/exposure?host=a+b").is(http.StatusUnprocessableEntity, `value="a b"`, "not a host")
	for _, path := range []string{"/?sort=name&offset=99999999999", "/?q=%00%ff&offset=-1", "/m/m?offset=7", "/audit?actor=%00&before=x", "/review?offset=9", "/?noCode=true"} {
		p.open(path).is(http.StatusOK)
	}
	p.open("/?noCode=true").is(http.StatusOK, `href="`+wire.PagePath("m", "p")+`"`)
}
