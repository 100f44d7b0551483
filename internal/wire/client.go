package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"orrery.internal/orrery/internal/limit"
)

// maxAnswer bounds an API answer. The largest is a sync's outcome with a problem for every entry.
var maxAnswer = limit.Limit{Name: "answer-size", Max: 64 << 20}

// Client calls one registry. Its token goes to that registry's origin and nowhere else.
type Client struct {
	base  *url.URL
	token string
	http  *http.Client
}

// NewClient takes the registry's public URL, with any path prefix. transport may be nil.
func NewClient(registry, token string, transport http.RoundTripper) (*Client, error) {
	base, err := url.Parse(strings.TrimRight(strings.TrimSpace(registry), "/"))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("a registry's address starts with https:// or http://")
	}
	if base.User != nil {
		return nil, errors.New("a registry's address must not hold a token; set ORRERY_TOKEN instead")
	}
	c := &Client{base: base, token: strings.TrimSpace(token)}
	if c.token != "" && !Confidential(base) {
		return nil, fmt.Errorf("refusing to send a token to %s in the clear; use https://", base.Host)
	}
	c.http = &http.Client{Transport: transport, CheckRedirect: func(r *http.Request, via []*http.Request) error {
		if len(via) >= 10 {
			return errors.New("too many redirects")
		}
		// net/http goes on with a GET, whose answer would pass for that of a change that was never made.
		if r.Method != via[0].Method {
			return fmt.Errorf("it redirects a %s to %s://%s%s, so nothing was changed", via[0].Method, r.URL.Scheme, r.URL.Host, r.URL.EscapedPath())
		}
		c.authorize(r)
		return nil
	}}
	return c, nil
}

// Confidential reports whether a secret sent to u over HTTP stays unseen: by TLS, or on loopback.
func Confidential(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Hostname() == "localhost" || err == nil && address.IsLoopback()
}

// SameOrigin reports whether two URLs have one scheme, host and port.
func SameOrigin(a, b *url.URL) bool {
	port := func(u *url.URL) string {
		if u.Port() == "" {
			return map[string]string{"http": "80", "https": "443", "ssh": "22"}[u.Scheme]
		}
		return u.Port()
	}
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

// URL is the registry's address, without a final slash.
func (c *Client) URL() string { return c.base.String() }

func (c *Client) authorize(r *http.Request) {
	r.Header.Del("Authorization")
	if c.token != "" && SameOrigin(r.URL, c.base) {
		r.Header.Set("Authorization", "Bearer "+c.token)
	}
}

// Error is a registry's refusal, an RFC 9457 problem document.
type Error struct {
	Status int           `json:"status"`
	Title  string        `json:"title"`
	Detail string        `json:"detail,omitempty"`
	Errors []ErrorDetail `json:"errors,omitempty"`
}

// ErrorDetail is one invalid part of a request.
type ErrorDetail struct {
	Location string `json:"location"`
	Message  string `json:"message"`
}

func (e *Error) Error() string {
	message := e.Detail
	if message == "" {
		message = fmt.Sprintf("the registry answered %d %s", e.Status, http.StatusText(e.Status))
	}
	for _, detail := range e.Errors {
		message += "; " + detail.Location + ": " + detail.Message
	}
	return message
}

// Open starts a GET of path, such as TarballPath's. The caller closes the body.
func (c *Client) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	return c.send(ctx, http.MethodGet, path, "", nil)
}

// Read gets all of path, unless it is larger than bound.
func (c *Client) Read(ctx context.Context, path string, bound limit.Limit) ([]byte, error) {
	body, err := c.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	content, err := io.ReadAll(bound.Reader(body))
	if err != nil {
		return nil, fmt.Errorf("reading %s%s: %w", c.URL(), path, err)
	}
	return content, nil
}

func (c *Client) send(ctx context.Context, method, path, contentType string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL()+path, body)
	if err != nil {
		return nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", contentType)
	}
	// A refusal then comes before the upload, not after it or as a broken connection.
	if upload, isLarge := body.(*io.SectionReader); isLarge {
		request.ContentLength = upload.Size()
		request.Header.Set("Expect", "100-continue")
	}
	c.authorize(request)
	ctx, cancel := context.WithCancelCause(ctx)
	response, err := c.http.Do(request.WithContext(ctx))
	if err != nil {
		cancel(nil)
		return nil, fmt.Errorf("cannot reach the registry at %s: %w", c.URL(), errors.Unwrap(err))
	}
	if response.Body = newImpatientBody(ctx, response.Body, cancel); response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	refusal := &Error{}
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(refusal) // a proxy's page has only its status
	refusal.Status = response.StatusCode
	return nil, refusal
}

func call[Answer any](ctx context.Context, c *Client, method, path string, request any) (*Answer, error) {
	if request == nil {
		return exchange[Answer](ctx, c, method, path, "", nil)
	}
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	return exchange[Answer](ctx, c, method, path, "application/json", bytes.NewReader(body))
}

func exchange[Answer any](ctx context.Context, c *Client, method, path, contentType string, body io.Reader) (*Answer, error) {
	response, err := c.send(ctx, method, "/api/v1"+path, contentType, body)
	if err != nil {
		return nil, err
	}
	defer response.Close()
	answer := new(Answer)
	if method == http.MethodDelete {
		return answer, nil
	}
	if err := json.NewDecoder(maxAnswer.Reader(response)).Decode(answer); err != nil {
		return nil, fmt.Errorf("%s did not answer as an Orrery registry does: %w", c.URL(), err)
	}
	return answer, nil
}
