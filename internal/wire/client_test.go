package wire_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"orrery.internal/orrery/internal/wire"
)

func TestARedirectCannotPassForAChange(t *testing.T) {
	routes := http.NewServeMux()
	routes.Handle("/api/", http.RedirectHandler("/sign-in", http.StatusFound))
	routes.HandleFunc("/sign-in", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("{}")) })
	proxy := httptest.NewServer(routes)
	defer proxy.Close()
	client, err := wire.NewClient(proxy.URL, "a-token", nil)
	if err != nil {
		t.Fatal(err)
	}
	_, deciding := client.Decide(t.Context(), "tools", wire.NewDecision{Action: wire.Revoke})
	for _, err := range []error{deciding, client.RevokeToken(t.Context(), "leaked")} {
		if err == nil || !strings.Contains(err.Error(), "/sign-in, so nothing was changed") {
			t.Errorf("got %v", err)
		}
	}
	if _, err := client.Me(t.Context()); err != nil {
		t.Errorf("a read was not redirected: %v", err)
	}
}

// trickle answers with a byte after each pause.
type trickle []time.Duration

func (pauses trickle) RoundTrip(r *http.Request) (*http.Response, error) {
	body, sender := io.Pipe()
	context.AfterFunc(r.Context(), func() { sender.CloseWithError(context.Canceled) })
	go func() {
		for _, pause := range pauses {
			time.Sleep(pause)
			_, _ = sender.Write([]byte("x"))
		}
		_ = sender.Close()
	}()
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func TestAStalledDownloadEndsAndASlowOneDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const slow = 50 * time.Second
		client, _ := wire.NewClient("https://plugins.example.com", "", trickle{slow, slow, slow, 2 * slow})
		body, err := client.Open(t.Context(), "/file")
		if err != nil {
			t.Fatal(err)
		}
		defer body.Close()
		if got, err := io.ReadAll(body); string(got) != "xxx" || err == nil || !strings.Contains(err.Error(), "nothing for a minute") {
			t.Errorf("got %q, %v", got, err)
		}
		time.Sleep(slow) // for the sender to end
	})
}
