package source

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"time"

	"orrery.internal/orrery/internal/wire"
)

// StatusError is an HTTP answer other than success.
type StatusError struct {
	Status int
	// RetryAfter is how long the host asked to be left alone, if it did.
	RetryAfter     time.Duration
	sentCredential bool
}

func statusText(status int) string { return fmt.Sprintf("%d %s", status, http.StatusText(status)) }

func (e *StatusError) Error() string {
	answer := statusText(e.Status)
	denied := e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden
	switch {
	case denied && e.sentCredential:
		return "the host refused the credential (" + answer + ")"
	case denied:
		return "it does not exist, or needs a credential (" + answer + ")"
	case e.Status == http.StatusNotFound:
		return "it does not exist, or is private (" + answer + ")"
	case e.Status == http.StatusTooManyRequests:
		return "the host asks for fewer requests (" + answer + ")"
	}
	return "the host answered " + answer
}

// request is one HTTP call on the way to a destination.
type request struct {
	destination route
	url         string
	header      http.Header
	// body, if set, makes it a POST.
	body []byte
}

// send follows redirects, judging each hop and deciding anew whether it gets a credential.
func (s *Session) send(ctx context.Context, r request) (*http.Response, error) {
	method := http.MethodGet
	if r.body != nil {
		method = http.MethodPost
	}
	outgoing, err := http.NewRequestWithContext(ctx, method, r.url, bytes.NewReader(r.body))
	if err != nil {
		return nil, errors.New("the address is not a valid URL")
	}
	outgoing.URL.User = nil
	if r.header != nil {
		outgoing.Header = r.header
	}
	// Some hosts speak git's protocol only to a client of this name.
	outgoing.Header.Set("User-Agent", "git/2 (orrery)")
	if err := s.outages.check(outgoing.URL.Host); err != nil {
		return nil, err
	}
	response, err := (&hops{session: s, request: r}).follow(outgoing)
	s.outages.record(outgoing.URL.Host, err)
	return response, err
}

type hops struct {
	request
	session        *Session
	sentCredential bool
}

func (h *hops) follow(outgoing *http.Request) (*http.Response, error) {
	response, err := (&http.Client{Transport: h}).Do(outgoing)
	if err != nil {
		return nil, explain(err)
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	_ = response.Body.Close()
	return nil, &StatusError{response.StatusCode, retryAfter(response.Header.Get("Retry-After")), h.sentCredential}
}

// retryAfter reads a date, or a number of seconds.
func retryAfter(value string) time.Duration {
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	seconds, _ := strconv.ParseInt(value, 10, 32)
	return time.Duration(seconds) * time.Second
}

func (h *hops) RoundTrip(r *http.Request) (*http.Response, error) {
	s := h.session
	r = r.Clone(r.Context())
	if previous := r.Response; previous != nil {
		if previous.Request.URL.Scheme == "https" && r.URL.Scheme != "https" {
			return nil, errors.New("it redirects from HTTPS to plain HTTP")
		}
		if !wire.SameOrigin(previous.Request.URL, r.URL) {
			r.Header.Del("Authorization")
		}
		// After a 301 or a 302, net/http makes a GET of a POST. git-lfs posts again, so a repository that has moved works with it.
		if h.body != nil && r.Method != http.MethodPost {
			r.Method, r.Body, r.ContentLength = http.MethodPost, io.NopCloser(bytes.NewReader(h.body)), int64(len(h.body))
			r.Header.Set("Content-Type", h.header.Get("Content-Type"))
		}
	}
	credential := s.credentialFor(r.URL)
	if credential == nil && wire.SameOrigin(h.destination.url, r.URL) && wire.Confidential(r.URL) {
		credential = h.destination.login
	}
	if h.sentCredential = credential != nil && credential.SSHKey == "" && r.Header.Get("Authorization") == ""; h.sentCredential {
		r.SetBasicAuth(cmp.Or(credential.Username, "x-access-token"), credential.Password)
	}
	return s.roundTrip(r, s.trusts(r.URL, h.destination))
}

func (f *Fetcher) roundTrip(r *http.Request, trusted bool) (*http.Response, error) {
	if trusted {
		return f.direct.RoundTrip(r)
	}
	proxy, err := f.options.Proxy(r)
	if err != nil {
		return nil, err
	}
	if proxy == nil {
		return f.guarded.RoundTrip(r)
	}
	if err := f.guard.checkAhead(r.Context(), r.URL); err != nil {
		return nil, err
	}
	return f.direct.RoundTrip(r)
}

// explain words a network error for people, without the URL, which may hold a signed query.
func explain(err error) error {
	if forbidden, ok := errors.AsType[*ForbiddenError](err); ok {
		return forbidden
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w; trust a private authority with SSL_CERT_FILE or, on the server, --ca-file", err)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Errorf("the host stopped answering: %w", os.ErrDeadlineExceeded)
	}
	return err
}
