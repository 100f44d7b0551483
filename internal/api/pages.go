package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/fault"
)

// Host is what the API shares with a website: its parts, its router, and its rules for callers, cookies, input and errors.
type Host struct {
	*api
	validating sync.Mutex
	validator  *huma.ModelValidator
}

// Handle adds a page.
func (h *Host) Handle(method, pattern string, page http.HandlerFunc) {
	h.pages[pattern] = true
	h.router.Method(method, pattern, page)
}

// HandleMissing sets the page that a browser gets at an unknown address.
func (h *Host) HandleMissing(page http.HandlerFunc) { h.missingPage = page }

// Param is a part of the request's path.
func Param(r *http.Request, name string) string { return param(r, name) }

// AcceptsGzip reports whether the answer may be compressed.
func AcceptsGzip(r *http.Request) bool { return acceptsGzip(r.Header.Get("Accept-Encoding")) }

// WriteBody sends a whole body with the headers, in one write.
func WriteBody(w http.ResponseWriter, r *http.Request, body []byte) { writeJoined(w, r, body) }

// Identify says who is calling, and refuses a change that another site's page asks for.
func (h *Host) Identify(w http.ResponseWriter, r *http.Request) (*auth.Caller, error) {
	return h.identify(w, r)
}

// Cookie is empty if the browser has none of this name.
func (h *Host) Cookie(r *http.Request, name string) string {
	if cookie, err := r.Cookie(h.cookieName(name)); err == nil {
		return cookie.Value
	}
	return ""
}

// SetCookie removes the cookie if its age is negative.
func (h *Host) SetCookie(w http.ResponseWriter, name, value string, seconds int) {
	h.setCookie(w, name, value, seconds)
}

// SetSession gives the browser a session, or with a negative age takes it away.
func (h *Host) SetSession(w http.ResponseWriter, secret string, seconds int) {
	h.setCookie(w, sessionCookie, secret, seconds)
}

// Explain gives an error's status, and what the caller may be told of it.
func (h *Host) Explain(ctx context.Context, err error) (status int, message string) {
	problem := h.problem(ctx, err)
	return problem.Status, problem.Detail
}

// Document describes the API.
func (h *Host) Document() *huma.OpenAPI { return h.document }

// WebhookURL is where a forge tells a mirror of a push.
func (h *Host) WebhookURL(marketplace string) string {
	return h.PublicURL.String() + webhookPath(marketplace)
}

// Check holds a message to the bounds in its tags, as the API does before any call.
func Check[Message any](h *Host, message Message) error {
	encoded, err := json.Marshal(message)
	var plain any
	if err := errors.Join(err, json.Unmarshal(encoded, &plain)); err != nil {
		return err
	}
	h.validating.Lock()
	defer h.validating.Unlock()
	if h.validator == nil {
		h.validator = huma.NewModelValidator()
	}
	for _, err := range h.validator.Validate(reflect.TypeFor[Message](), plain) {
		if detail, ok := errors.AsType[*huma.ErrorDetail](err); ok { // its value is left out, since it may be a secret
			return fault.Invalid.Errorf("%s: %s", strings.TrimPrefix(detail.Location, "."), detail.Message)
		}
	}
	return nil
}
