package client

import (
	"net/http"
	"net/url"

	"orrery.internal/orrery/internal/wire"
)

// spareToken repeats a refused request with a token, as git does. So a public registry costs no call to the
// keychain, and a token that has expired does not stand in the way of a public marketplace.
type spareToken struct {
	next     http.RoundTripper
	registry *url.URL
	token    func() string
}

func (s spareToken) RoundTrip(request *http.Request) (*http.Response, error) {
	answer, err := s.next.RoundTrip(request)
	if err != nil || request.Method != http.MethodGet || !wire.SameOrigin(request.URL, s.registry) {
		return answer, err
	}
	// A private marketplace may claim not to exist.
	if refused := answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusNotFound; !refused || s.token() == "" {
		return answer, nil
	}
	_ = answer.Body.Close()
	again := request.Clone(request.Context())
	again.Header.Set("Authorization", "Bearer "+s.token())
	return s.next.RoundTrip(again)
}
