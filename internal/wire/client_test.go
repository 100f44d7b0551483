package wire_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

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
