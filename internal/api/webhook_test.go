package api_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

func TestWebhooks(t *testing.T) {
	registry, repo := start(t, server.Config{})
	old, _ := registry.Admin.MakeWebhook(t.Context(), "m")
	hook, err := registry.Admin.MakeWebhook(t.Context(), "m")
	registry.Must(nil, err)
	path, body := strings.TrimPrefix(hook.URL, registry.URL), "payload=%7B%7D"
	mac := func(key []byte, text string) []byte {
		hash := hmac.New(sha256.New, key)
		hash.Write([]byte(text))
		return hash.Sum(nil)
	}
	standard := func(secret string, at time.Time) []string {
		key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
		signature := base64.StdEncoding.EncodeToString(mac(key, fmt.Sprint("id.", at.Unix(), ".", body)))
		return []string{"Webhook-Id", "id", "Webhook-Timestamp", fmt.Sprint(at.Unix()), "Webhook-Signature", "v1,older v1," + signature}
	}
	senders := func(secret string) [][]string {
		sum := fmt.Sprintf("%x", mac([]byte(secret), body))
		return [][]string{{"X-Hub-Signature-256", "sha256=" + sum}, {"X-Gitea-Signature", sum}, {"X-Gitlab-Token", secret}, standard(secret, time.Now())}
	}
	refusal := registry.Do(http.MethodPost, strings.Replace(path, "/m/", "/nope/", 1), "", senders("")[3]...)
	for _, headers := range append(append(senders(old.Secret), senders("")...), standard(hook.Secret, time.Now().Add(-time.Hour))) {
		if answer := registry.Do(http.MethodPost, path, body, headers...); answer.Status != http.StatusForbidden || answer.Body != refusal.Body {
			t.Errorf("%v: %d %s", headers, answer.Status, answer.Body)
		}
	}
	if status := registry.Do(http.MethodPost, path, body+" ", senders(hook.Secret)[0]...).Status; status != http.StatusForbidden {
		t.Errorf("a changed body: %d", status)
	}

	payload := strings.Repeat(`{"é": "1+1 %"}`, 10_000)
	form := url.Values{"payload": {payload}}.Encode()
	for _, c := range []struct {
		header, signed string
		status         int
	}{{"X-Gitea-Signature", payload, http.StatusAccepted}, {"X-Gitea-Signature", payload + " ", http.StatusForbidden}, {"X-Hub-Signature-256", form, http.StatusAccepted}} {
		signature := fmt.Sprintf("%x", mac([]byte(hook.Secret), c.signed))
		if status := registry.Do(http.MethodPost, path, form, "Content-Type", "application/x-www-form-urlencoded", c.header, signature).Status; status != c.status {
			t.Errorf("a form with %s: %d; want %d", c.header, status, c.status)
		}
	}

	body += strings.Repeat(" ", 2<<20)
	for i, headers := range senders(hook.Secret) {
		version := fmt.Sprint("2.0.", i)
		repo.Commit(servertest.Plugin("lint", version, ""))
		if answer := registry.Do(http.MethodPost, path, body, headers...); answer.Status != http.StatusAccepted {
			t.Fatalf("%v: %d %s", headers, answer.Status, answer.Body)
		}
		servertest.Eventually(t, "the sync", func() bool { return strings.Contains(registry.Listed("m"), version) })
	}

	registry.Must(registry.Admin.EditMirror(t.Context(), "m", wire.MirrorEdit{Paused: new(true)}))
	before, _ := sql(t, registry, `SELECT count(*)::text FROM syncs`)
	registry.Do(http.MethodPost, path, "", "X-Gitlab-Token", hook.Secret)
	if after, _ := sql(t, registry, `SELECT count(*)::text FROM syncs`); after != before {
		t.Error("a paused mirror was synced")
	}
	if registry.Must(nil, registry.Admin.RemoveWebhook(t.Context(), "m")); registry.Do(http.MethodPost, path, "", "X-Gitlab-Token", hook.Secret).Status != http.StatusForbidden {
		t.Error("a removed secret works")
	}
}

func TestTheInstaller(t *testing.T) {
	shipped, target := t.TempDir(), filepath.Join(t.TempDir(), "my bin")
	ship := func(name, content string) { _ = os.WriteFile(filepath.Join(shipped, name), []byte(content), 0o600) }
	ship("orrery", "the client")
	ship("orreryd", "not for download")
	registry, _ := start(t, server.Config{ClientDir: shipped})
	install := func() (string, error) {
		command := exec.CommandContext(t.Context(), "sh", "-c", `curl -fsSL "$0/install.sh" | sh`, registry.URL)
		command.Env = []string{"PATH=" + os.Getenv("PATH"), "ORRERY_INSTALL_DIR=" + target}
		out, err := command.CombinedOutput()
		return string(out), err
	}
	if out, err := install(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	ship("orrery", "swapped")
	if out, err := install(); err == nil || !strings.Contains(out, "checksum") {
		t.Errorf("%v: %s", err, out)
	}
	entries, _ := os.ReadDir(target)
	if content, _ := os.ReadFile(filepath.Join(target, "orrery")); string(content) != "the client" || len(entries) != 1 {
		t.Errorf("installed %q, among %v", content, entries)
	}
	for _, name := range []string{"orreryd", "..%2Forrery"} {
		if status := registry.Do(http.MethodGet, "/dl/"+name, "").Status; status != http.StatusNotFound {
			t.Errorf("%s: %d", name, status)
		}
	}
}
