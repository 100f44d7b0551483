package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"orrery.internal/orrery/internal/clienttest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
)

// withLint has a registry whose marketplace tools has lint 1.0.0, and the variables of its admin.
func withLint(t *testing.T, hostFlags string) (user, []string) {
	u, registry := newUser(t), servertest.Start(t, server.Config{})
	admin := []string{"ORRERY_URL=" + registry.URL, "ORRERY_TOKEN=" + servertest.AdminToken, "TMPDIR=" + t.TempDir()}
	u.wants(0, admin, "admin host tools "+hostFlags)
	author := append([]string{admin[0], admin[2]}, "ORRERY_TOKEN="+registry.Token("author", "publisher", "tools"))
	u.wants(0, author, "publish --to tools --tag v1.0.0 "+clienttest.Folder(t, "lint", release("one")))
	return u, admin
}

func TestWhoIsExposed(t *testing.T) {
	u, admin := withLint(t, "")
	u.wants(2, admin, "admin exposure", "name a power")
	u.wants(0, admin, "admin exposure --event Stop", "lint@tools 1.0.0  latest")
	u.wants(0, admin, "admin exposure --runs npx", "No release")
	u.wants(0, admin, "show lint")
	servertest.Eventually(t, "the download is counted", func() bool {
		return strings.Contains(u.wants(0, admin, "admin downloads lint@tools", "Clones of a whole marketplace are not"), "1 download in the last 30 days")
	})
	u.wants(0, admin, "admin downloads lint@tools --version 1.0.0 --days 1 --json", `"fetchers"`, `"note"`)
}

func TestNoticesAreAddedListedAndRemoved(t *testing.T) {
	u, admin := withLint(t, "")
	var signed atomic.Bool
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { signed.Store(r.Header.Get("Webhook-Signature") != "") }))
	defer receiver.Close()
	u.wants(2, admin, "admin notice add "+receiver.URL+" --topic some")
	u.wants(0, admin, "admin notice add "+receiver.URL+"/secret-path --topic held,revoked --marketplace tools", "Added receiver 1", "whsec_")
	servertest.Eventually(t, "the test notice arrives", signed.Load)
	if listed := u.wants(0, admin, "admin notice list", "held,revoked", "tools"); strings.Contains(listed, "secret-path") {
		t.Errorf("the URL is shown:\n%s", listed)
	}
	u.wants(0, admin, "admin notice remove 1")
	u.wants(0, admin, "admin notice list", "Notices go nowhere")
}
