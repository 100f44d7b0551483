package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/wire"
)

// withArchive leaves the body unread, where huma would hold it whole.
type withArchive struct {
	OfMarketplace
	wire.Upload
	body io.Reader
	size int64
}

// Resolve implements huma.Resolver.
func (in *withArchive) Resolve(ctx huma.Context) []error {
	r, w := humachi.Unwrap(ctx)
	in.body, in.size = patient(w, r.Body), r.ContentLength
	return nil
}

func (a *api) addUpload(o operations) {
	const path = "/marketplaces/{marketplace}/releases"
	add(o, http.MethodPost, path, "publish", "Publish a .tar.gz or a .zip (publisher)",
		func(ctx context.Context, caller *auth.Caller, in *withArchive) (*wire.Published, error) {
			return a.Publish.Publish(ctx, caller, in.Marketplace, in.Upload, in.body, in.size)
		})
	o.huma.OpenAPI().Paths[apiPrefix+path].Post.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
		"application/octet-stream": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}},
	}}
}

// A sender who is silent for a minute is given up on, and so is one who, after the first, averages less than this many bytes a second.
const slowestUpload = 2 << 10

// patient reads a request's body for as long as it keeps coming.
func patient(w http.ResponseWriter, body io.ReadCloser) io.ReadCloser {
	return &patientBody{body, http.NewResponseController(w), time.Now().Add(time.Minute)}
}

type patientBody struct {
	io.ReadCloser
	connection *http.ResponseController
	deadline   time.Time
}

func (b *patientBody) Read(p []byte) (int, error) {
	_ = b.connection.SetReadDeadline(time.Now().Add(min(time.Until(b.deadline), time.Minute))) // a closed connection fails the read too
	n, err := b.ReadCloser.Read(p)
	b.deadline = b.deadline.Add(time.Duration(n) * time.Second / slowestUpload)
	if errors.Is(err, io.EOF) {
		_ = b.connection.SetReadDeadline(time.Time{}) // or it would cancel the work that follows
	}
	return n, err
}
