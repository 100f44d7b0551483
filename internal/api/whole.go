package api

import (
	"bytes"
	"io"
	"net/http"
	"strconv"
	"sync"

	"github.com/danielgtaylor/huma/v2"
)

type humaContext = huma.Context

// wholeAnswer holds an operation's answer until its length is known. It then goes in one write, where chunks would take three.
type wholeAnswer struct {
	humaContext
	status int
	body   *bytes.Buffer
}

var bodies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (a *wholeAnswer) SetStatus(status int)  { a.status = status }
func (a *wholeAnswer) Status() int           { return a.status }
func (a *wholeAnswer) BodyWriter() io.Writer { return a.body }

// Unwrap serves humachi.Unwrap.
func (a *wholeAnswer) Unwrap() huma.Context { return a.humaContext }

func (a *wholeAnswer) send(w http.ResponseWriter, r *http.Request) {
	if a.body.Len() > 0 {
		w.Header()["Content-Length"] = []string{strconv.Itoa(a.body.Len())}
	}
	w.WriteHeader(a.status)
	writeJoined(w, r, a.body.Bytes())
	a.body.Reset()
	bodies.Put(a.body)
}
