package source_test

import (
	"bytes"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/source"
)

func TestAddresses(t *testing.T) {
	for written, want := range map[string]string{
		" acme/tools\n":                         "https://github.com/acme/tools.git",
		"acme/tools.git":                        "https://github.com/acme/tools.git",
		"HTTPS://ci:hunter2@git.example.com/a":  "https://git.example.com/a",
		"git@git.example.com:a/b.git":           "git@git.example.com:a/b.git",
		"ssh://git:hunter2@git.example.com:2/a": "ssh://git@git.example.com:2/a",
		"/srv/plugins/":                         "/srv/plugins",
		"ci:hunter2@git.example.com/a":          "put https:// before it",
		"plugins":                               "not owner/repo",
		"./plugins":                             "not owner/repo",
		"ext::sh -c id":                         "not owner/repo",
		"ftp://example.com/a":                   "cannot fetch from ftp",
		"ssh://-oProxyCommand=id/a":             "no usable host",
		"https://example.com/a#dev":             "as the ref",
		"https://ci:hunter2@example.com:port/":  "not a valid URL",
	} {
		address, _, err := source.ParseAddress(written)
		if err == nil && address.String() != want || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%q: got %q, %v; want %q", written, address, err, want)
		}
	}
}

func TestBranchesTagsAndCommits(t *testing.T) {
	_, repo := served(t, "tools.git", "first")
	first := repo.Git("rev-parse", "main")
	repo.Git("tag", "--annotate", "--message=v1", "v1", repo.Commit(gittest.Files{"a": "tagged"}))
	repo.Commit(gittest.Files{"a": "head"})
	repo.CommitOn("release", gittest.Files{"a": "released"})
	for _, home := range []string{repo.URL, repo.Dir, "file://" + repo.Dir} {
		for ref, want := range map[string]string{"": "head", "release": "released", "v1": "tagged", "refs/tags/v1": "tagged", first: "first"} {
			gives(t, want)(setup{home: home}.read(t, ref, "a"))
		}
		fails(t, `no branch or tag "nope"`)(setup{home: home}.read(t, "nope", "a"))
		fails(t, "no such commit")(setup{home: home}.read(t, strings.Repeat("1", 40), "a"))
	}
}

func TestALaterFetchIsSmallAndSurvivesRewrittenHistory(t *testing.T) {
	server := gittest.NewServer(t)
	repo := server.Repo("tools.git")
	var big strings.Builder
	for big.Len() < 300<<10 {
		big.WriteString(rand.Text())
	}
	first := repo.Commit(gittest.Files{"a": "0"})
	repo.Commit(gittest.Files{"a": "1", "big": big.String()})
	s := setup{home: repo.URL, dir: t.TempDir()}
	gives(t, "1")(s.read(t, "", "a"))

	repo.Commit(gittest.Files{"a": "2"})
	repo.Commit(gittest.Files{"big": big.String() + "!"})
	server.Sent.Store(0)
	gives(t, big.String()+"!")(s.read(t, "", "big"))
	if sent := server.Sent.Load(); sent > 5000 {
		t.Errorf("one more byte cost %d", sent)
	}

	repo.Git("update-ref", "refs/heads/main", first) // back past all that was fetched
	gives(t, "0")(s.read(t, "", "a"))
	repo.Git("update-ref", "refs/heads/main", repo.CommitOn("other", gittest.Files{"a": "unrelated"}))
	repo.Git("gc", "--quiet", "--prune=now")
	gives(t, "unrelated")(s.read(t, "", "a"))
}

func TestAzureDevOpsIsFetchedAsWrittenTwice(t *testing.T) {
	server, repo := served(t, "org/project/_git/tools", "1")
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		refused := strings.Contains(r.URL.Path, ".git") || r.Method == http.MethodPost && !bytes.Contains(body, []byte("multi_ack"))
		return refused && gittest.Status(http.StatusBadRequest)(w, r)
	})
	s := setup{home: repo.URL, dir: t.TempDir()}
	gives(t, "1")(s.read(t, "", "a"))
	repo.Commit(gittest.Files{"a": "2"})
	gives(t, "2")(s.read(t, "", "a"))
}

func TestFailuresNameTheirCause(t *testing.T) {
	server, repo := served(t, "tools.git", "1")
	closed := httptest.NewServer(nil)
	closed.Close()
	fails(t, "connection refused")(setup{home: closed.URL + "/a"}.read(t, "", "a"))
	fails(t, "does not exist")(setup{home: server.URL + "/nope"}.read(t, "", "a"))
	fails(t, "empty repository")(setup{home: server.Repo("empty.git").URL}.read(t, "", "a"))
	fails(t, "not a git repository")(setup{home: t.TempDir()}.read(t, "main", "a"))
	fails(t, "cannot open the folder")(setup{home: t.TempDir() + "/nope"}.read(t, "", "a"))

	onFetch := func(answer func(http.ResponseWriter, *http.Request)) gittest.Intercept {
		return func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodPost {
				_, _ = io.Copy(io.Discard, r.Body)
				answer(w, r)
			}
			return r.Method == http.MethodPost
		}
	}
	limits, _ := limit.Parse([]string{"repository-size=8MiB"})
	for want, intercept := range map[string]gittest.Intercept{
		"fewer requests": gittest.Status(http.StatusTooManyRequests),
		"502":            gittest.Status(http.StatusBadGateway),
		"not a git repository": func(w http.ResponseWriter, _ *http.Request) bool {
			_, _ = io.WriteString(w, "<html>Sign in</html>")
			return true
		},
		"stopped answering": onFetch(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }),
		"cut off":           onFetch(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "00000008NAK\n0009\x01PACK") }),
		"without starting a pack": onFetch(func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, strings.Repeat("0035shallow "+strings.Repeat("2", 40)+"\n", 100))
			}
		}),
		"repository-size": onFetch(func(w http.ResponseWriter, _ *http.Request) {
			for _, err := io.WriteString(w, "00000008NAK\n"); err == nil; {
				_, err = io.WriteString(w, "1005\x02"+strings.Repeat(".", 4096))
			}
		}),
	} {
		server.Intercept(intercept)
		options := source.Options{Limits: limits}
		if want == "stopped answering" {
			options.StallTimeout = time.Second
		}
		fails(t, want)(setup{home: repo.URL, options: options}.read(t, "", "a"))
	}

	date := time.Now().Add(2 * time.Hour).UTC().Format(http.TimeFormat) // it draws nearer while the test runs
	for wait, slack := range map[string]time.Duration{"7200": 0, date: time.Minute} {
		server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			w.Header().Set("Retry-After", wait)
			return gittest.Status(http.StatusTooManyRequests)(w, r)
		})
		_, err := setup{home: repo.URL}.read(t, "", "a")
		if refusal, ok := errors.AsType[*source.StatusError](err); !ok || (refusal.RetryAfter-2*time.Hour).Abs() > slack {
			t.Errorf("%s: got %#v", wait, err)
		}
	}
}

func TestAPrivateAuthority(t *testing.T) {
	server := gittest.NewTLSServer(t)
	repo := server.Repo("tools.git")
	repo.Commit(gittest.Files{"a": "1"})
	fails(t, "--ca-file")(setup{home: repo.URL}.read(t, "", "a"))
	trusting := setup{home: repo.URL, options: source.Options{RootCAs: x509.NewCertPool()}}
	trusting.options.RootCAs.AddCert(server.Certificate())
	gives(t, "1")(trusting.read(t, "", "a"))

	_, plain := served(t, "tools.git", "1")
	server.Intercept(redirectTo(plain.URL))
	trusting.options.AllowHosts = []string{"127.0.0.1"}
	fails(t, "plain HTTP")(trusting.read(t, "", "a"))
}

func redirectTo(repository string) gittest.Intercept {
	return func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, repository+"/info/refs?service=git-upload-pack", http.StatusFound)
		return true
	}
}

func TestSubmodules(t *testing.T) {
	server, inner := served(t, "acme/inner.git", "pinned")
	pinned := inner.Git("rev-parse", "main")
	inner.Commit(gittest.Files{"a": "moved on"})
	middle, outer := server.Repo("acme/middle.git"), server.Repo("acme/outer.git")
	module := func(path, url string) string {
		return "[submodule \"" + path + "\"]\r\n\tpath = " + path + "\r\n\turl = " + url + "\r\n"
	}
	outer.Commit(gittest.Files{
		".gitmodules": "\ufeff" + module("p/lib", middle.URL) + module("disk", inner.Dir) + module("file", "file://"+inner.Dir),
		"p/lib":       gittest.Submodule(middle.Commit(gittest.Files{".gitmodules": module("deep/in", "../inner.git"), "deep/in": gittest.Submodule(pinned)})),
		"disk":        gittest.Submodule(pinned), "file": gittest.Submodule(pinned), "unlisted": gittest.Submodule(pinned),
	})
	s := setup{home: outer.URL}
	gives(t, "pinned")(s.read(t, "", "p/lib/deep/in/a"))
	fails(t, "local path")(s.read(t, "", "disk/a"))
	fails(t, "local path")(s.read(t, "", "file/a"))
	fails(t, ".gitmodules does not say")(s.read(t, "", "unlisted/a"))
}

func TestAHostThatThrottlesOrIsSilentIsLeftAlone(t *testing.T) {
	for want, c := range map[string]struct {
		answer   gittest.Intercept
		stall    time.Duration
		requests int
	}{
		"fewer requests": {gittest.Status(http.StatusTooManyRequests), 0, 8},
		"does not exist": {gittest.Status(http.StatusNotFound), 0, 20},
		"stopped answering": {func(_ http.ResponseWriter, r *http.Request) bool {
			<-r.Context().Done()
			return true
		}, 50 * time.Millisecond, 8},
	} {
		server := gittest.NewServer(t)
		server.Intercept(c.answer)
		session := setup{home: server.URL + "/home", options: source.Options{StallTimeout: c.stall}}.start(t)
		for i := range 20 {
			snapshot, err := session.Open(t.Context(), gitAt(fmt.Sprint(server.URL, "/", i)))
			fails(t, want)(readFrom(snapshot, err, "a"))
		}
		// A request that was given up may never have arrived.
		if got := len(server.TakeRequests()); got > c.requests || got < c.requests && c.stall == 0 {
			t.Errorf("%s: %d requests, want %d", want, got, c.requests)
		}
		_ = session.Close()
	}
}

func TestEndlessListsOfRefsAreNotHeldAllAtOnce(t *testing.T) {
	server := gittest.NewServer(t)
	server.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		id, padding := strings.Repeat("1", 40), strings.Repeat("x", 4000)
		_, err := fmt.Fprintf(w, "001e# service=git-upload-pack\n0000003a%s HEAD\x00shallow\n", id)
		for i := 0; err == nil; i++ {
			_, err = fmt.Fprintf(w, "0fda%s refs/%07d%s\n", id, i, padding)
		}
		return true
	})
	session := setup{home: server.URL + "/home"}.start(t)
	defer session.Close()
	var before, after runtime.MemStats
	var fetches sync.WaitGroup
	runtime.ReadMemStats(&before)
	for i := range 16 {
		fetches.Go(func() {
			snapshot, err := session.Open(t.Context(), gitAt(fmt.Sprint(server.URL, "/", i)))
			fails(t, "larger than 32 MiB")(readFrom(snapshot, err, "a"))
		})
	}
	fetches.Wait()
	runtime.ReadMemStats(&after)
	if grown := (int64(after.HeapSys) - int64(before.HeapSys)) >> 20; grown > 256 {
		t.Errorf("the heap grew by %d MiB", grown)
	}
}
