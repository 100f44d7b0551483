package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"orrery.internal/orrery/internal/api"
	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/fault"
)

const (
	// A form may hold a long list of names, but a stranger's holds only a code.
	maxForm, maxStrangersForm = 2 << 20, 4096

	noteCookie = "orrery_note"
	// maxNote leaves room in a cookie for escaping.
	maxNote = 1200
)

// visit is one request for a page.
type visit struct {
	*Site
	w      http.ResponseWriter
	r      *http.Request
	query  url.Values
	caller *auth.Caller
	rights catalog.Rights
	status int
	// refusal says why the form that was sent had no effect, and note what the last one did.
	refusal, note string
}

type handler func(*visit) error

var (
	noStore      = []string{"no-store"}
	strictOrigin = []string{"strict-origin"} // an address may hold a code
)

func (s *Site) serve(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header["Cache-Control"], header["Content-Security-Policy"], header["Referrer-Policy"] = noStore, s.policy, strictOrigin
		v := &visit{Site: s, w: w, r: r, query: r.URL.Query(), caller: auth.Anonymous(""), status: http.StatusOK}
		err := v.begin()
		if err == nil {
			err = h(v)
		}
		if err != nil {
			var message string
			v.status, message = v.Explain(v.ctx(), err)
			v.refusal = ""
			_ = v.show(errorPage(v, sentence(message))) // no one is left to tell
		}
	}
}

func (v *visit) begin() error {
	caller, err := v.Identify(v.w, v.r)
	if err != nil {
		return err
	}
	v.caller = caller
	if v.r.Method == http.MethodPost {
		if err := v.readForm(); err != nil {
			return err
		}
	}
	v.rights, err = v.Catalog.Rights(v.ctx(), caller)
	return err
}

func (v *visit) readForm() error {
	limit := int64(maxForm)
	if v.caller.IsAnonymous() {
		limit = maxStrangersForm
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, limit)
	err := v.r.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		if v.caller.IsAnonymous() {
			return auth.ErrNoToken
		}
		return fault.TooLarge.Errorf("a form may have at most %d MiB", maxForm>>20)
	} else if err != nil {
		return fault.Invalid.Errorf("the form is unreadable: %v", err)
	}
	return nil
}

func (v *visit) ctx() context.Context { return v.r.Context() }

func (v *visit) param(name string) string { return api.Param(v.r, name) }

// marketplace and plugin are as the address spells them.
func (v *visit) marketplace() string { return v.param("marketplace") }
func (v *visit) plugin() string      { return v.param("plugin") }

// asked is a value in the address's query.
func (v *visit) asked(name string) string { return strings.TrimSpace(v.query.Get(name)) }

// offset is where a long list starts on this page.
func (v *visit) offset() int {
	offset, _ := strconv.ParseInt(v.asked("offset"), 10, 32) // anything else is the first page
	return int(min(max(offset, 0), 1<<30))
}

// require refuses a page to those who could send none of its forms.
func (v *visit) require(right auth.Right, marketplace, role string) error {
	switch {
	case v.rights.Has(right, marketplace):
		return nil
	case v.caller.IsAnonymous() || !v.rights.Has(auth.Read, marketplace):
		return v.caller.Hidden(marketplace)
	}
	return fault.Forbidden.Errorf("this page is for the %s of %s", role, marketplace)
}

func (v *visit) show(page templ.Component) error {
	if note := v.Cookie(v.r, noteCookie); note != "" {
		v.note, _ = url.QueryUnescape(note) // a broken one says nothing
		v.SetCookie(v.w, noteCookie, "", -1)
	}
	return send(v.w, v.r, v.status, page)
}

// goTo leads only to the registry's own pages, whatever path is.
func (v *visit) goTo(path string) error {
	v.w.Header().Set("Location", v.PublicURL.String()+"/"+strings.TrimPrefix(path, "/"))
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// done ends a form: unless it failed, the page at path says what it did.
func (v *visit) done(err error, path, note string) error {
	if err != nil {
		return err
	}
	if len(note) > maxNote {
		note = strings.ToValidUTF8(note[:maxNote], "") + "…"
	}
	v.SetCookie(v.w, noteCookie, url.QueryEscape(note), 60)
	return v.goTo(path)
}

// path is this page's, without the prefix.
func (v *visit) path() string { return v.r.URL.EscapedPath() }

// here is this page's path and query, with some values changed. An empty one is left out.
func (v *visit) here(changes ...string) string {
	query := make(url.Values, len(v.query)+1)
	for name, values := range v.query {
		if values[0] != "" && name != "offset" {
			query[name] = values
		}
	}
	return v.path() + encode(query, changes)
}

func (v *visit) hasAnywhere(right auth.Right) bool {
	return v.caller.IsAdmin() || len(v.rights.Where(right)) > 0
}

// requireAnywhere is require for a page that spans the marketplaces.
func (v *visit) requireAnywhere(right auth.Right, role string) error {
	switch {
	case v.hasAnywhere(right):
		return nil
	case v.caller.IsAnonymous():
		return auth.ErrNoToken
	}
	return fault.Forbidden.Errorf("this page is for %s", role)
}
