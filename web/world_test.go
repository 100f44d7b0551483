package web_test

import (
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

const logoSVG = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><script>console.error("ran")</script><circle r="9"/></svg>`

// world has the private mirror vault, whose plugin lint is live at 1.0.0 and 1.1.0, and held at 2.0.0, as fmt is; and the hosted tools.
type world struct {
	*servertest.Registry
	t    *testing.T
	repo *gittest.Repo
}

func newWorld(t *testing.T, config server.Config) world {
	w := world{servertest.Start(t, config), t, gittest.NewRepo(t, t.TempDir())}
	files := servertest.Marketplace("lint", "fmt")
	files["lint/README.md"] = "# Lint\n\nSee [the script](run.sh).\n\n![Its logo](assets/logo.svg) ![A badge](https://example.com/badge.png)\n\n```sh\nif true; then echo 1; fi\n```\n"
	files["lint/assets/logo.svg"] = logoSVG
	w.repo.Commit(files)
	w.Mirror("vault", w.repo.Dir)
	w.release(servertest.Plugin("lint", "1.1.0", "echo second\n"))
	w.Must(w.Admin.EditPolicy(t.Context(), "vault", wire.PolicyEdit{Review: new(wire.ReviewPowers)}))
	files = servertest.Plugin("lint", "2.0.0", "echo unreviewed\n")
	maps.Copy(files, servertest.Plugin("fmt", "2.0.0", "echo unreviewed\n"))
	w.release(files)
	w.Host("tools")
	return w
}

func (w world) release(files gittest.Files) {
	w.repo.Commit(files)
	w.Sync("vault")
}

// person has a browser's session, or none.
type person struct {
	world
	cookie string
}

// member has a role in both marketplaces.
func (w world) member(role wire.Role) person {
	address := string(role) + "@example.com"
	for _, marketplace := range []string{"vault", "tools"} {
		w.Must(w.Admin.SetMember(w.t.Context(), marketplace, wire.Member{Who: address, Role: role}))
	}
	return person{w, w.Session(address)}
}

func (w world) operator() person {
	p := person{w, w.Session("operator@example.com")}
	w.Must(w.Admin.EditAccount(w.t.Context(), "operator@example.com", wire.AccountEdit{Admin: new(true)}))
	return p
}

type page struct {
	servertest.Answer
	t    *testing.T
	path string
}

func (p person) open(path string) page {
	return page{p.Do(http.MethodGet, path, "", "Cookie", p.cookie, "Accept", "text/html"), p.t, path}
}

// post sends a form, whose fields are given as names and values.
func (p person) post(path, do string, fields ...string) page {
	values := url.Values{"do": {do}}
	for pair := range slices.Chunk(fields, 2) {
		values.Add(pair[0], pair[1])
	}
	return page{p.Form(path, values, "Cookie", p.cookie), p.t, fmt.Sprint(path, values)}
}

// confirm checks that a form asks first, and then answers.
func (p person) confirm(path, do string, fields ...string) page {
	p.t.Helper()
	p.post(path, do, fields...).is(http.StatusOK, `name="confirmed"`)
	return p.post(path, do, append(fields, "confirmed", "yes")...)
}

func (p page) is(status int, texts ...string) page {
	p.t.Helper()
	if p.Status != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(html.UnescapeString(p.Body), text) }) {
		_, main, _ := strings.Cut(p.Body, "<main")
		p.t.Errorf("%s: want %d with %q; got %d %.1500s", p.path, status, texts, p.Status, main)
	}
	return p
}

func (p page) lacks(texts ...string) page {
	p.t.Helper()
	for _, text := range texts {
		if strings.Contains(p.Body, text) {
			p.t.Errorf("%s has %q", p.path, text)
		}
	}
	return p
}

// between is the text after the first start, up to the next end.
func (p page) between(start, end string) string {
	_, rest, _ := strings.Cut(p.Body, start)
	text, _, _ := strings.Cut(rest, end)
	return html.UnescapeString(text)
}
