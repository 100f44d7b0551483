package source

import (
	"bytes"
	"context"
	"errors"
	"net/http"
)

// Post sends a body once, and follows no redirect. Unless it is trusted, the address is judged as upstream content's are.
// No error holds the address, which may be a secret.
func (f *Fetcher) Post(ctx context.Context, address string, trusted bool, header http.Header, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("the address is not a valid URL")
	}
	if request.Header = header; request.URL.User != nil {
		password, _ := request.URL.User.Password()
		request.SetBasicAuth(request.URL.User.Username(), password)
	}
	response, err := f.roundTrip(request, trusted)
	if err != nil {
		return explain(err)
	}
	_ = response.Body.Close() // only its status matters
	if response.StatusCode >= http.StatusMultipleChoices {
		return errors.New("the host answered " + statusText(response.StatusCode))
	}
	return nil
}
