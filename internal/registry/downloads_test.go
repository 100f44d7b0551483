package registry_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

func TestDownloadsAreCountedByReleaseAndAccount(t *testing.T) {
	w := newWorld(t, wire.ReviewPowers, lint("1.0.0", "a").asPython())
	w.push(lint("1.1.0", "a").asPython())
	w.push(lint("1.2.0", "held").asPython())
	git := func(path string, args ...string) {
		w.repo.Git(slices.Concat([]string{"-c", "http.extraHeader=Authorization: Bearer " + w.readerToken, "clone", "--quiet"}, args, []string{w.URL + path, t.TempDir()})...)
	}
	// None of these is a download of the plugin.
	git("/m/up.git")
	w.read("/m/up/lint.git/info/refs?service=git-upload-pack")
	w.read("/m/up/lint/1.0.0.tar.gz.minisig")
	w.read("/m/up/simple/lint/")
	w.read("/m/up/lint/1.0.0.tar.gz", "Range", "bytes=10-")
	w.Do(http.MethodHead, "/m/up/lint/1.0.0.tar.gz", "", "Authorization", "Bearer "+w.readerToken)
	w.Get("/m/up/lint/1.2.0.tar.gz")

	w.read("/m/up/lint/1.0.0.tar.gz", "If-None-Match", w.read("/m/up/lint/1.0.0.tar.gz").Header.Get("Etag"))
	w.read("/m/up/simple/lint/lint-1.0.0.tar.gz")
	git("/m/up/lint.git", "--depth=1", "--branch=v1.0.0")
	git("/m/up/lint.git")
	git("/m/up/lint.git", "-c", "protocol.version=0")
	w.Get("/m/up/lint/1.1.0.tar.gz")

	w.Stop() // which saves the last batch
	w.Registry = servertest.Start(t, w.Config)
	counted, err := w.Admin.Downloads(w.ctx(), up, "lint", wire.DownloadsQuery{})
	var fetchers []string
	for _, f := range must(t, err, counted).Fetchers {
		fetchers = append(fetchers, fmt.Sprint(f.Account, " ", f.Version, "=", f.Count))
	}
	w.equal(slices.Sorted(slices.Values(fetchers)), []string{"admin 1.1.0=1", "reader 1.0.0=3", "reader 1.1.0=2"})
	w.equal([]any{counted.Total, counted.Days[len(counted.Days)-1].Day}, []any{6, counted.Fetchers[0].LastAt.UTC().Format(time.DateOnly)})
	told, err := w.Client(w.readerToken).Downloads(w.ctx(), up, "lint", wire.DownloadsQuery{Version: "1.0.0"})
	w.equal([]any{must(t, err, told).Total, told.Fetchers == nil}, []any{3, true})

	w.Get("/m/up/lint/1.0.0.tar.gz")
	servertest.Eventually(t, "the next batch", func() bool {
		found, err := w.Admin.Exposure(w.ctx(), wire.ExposureQuery{Event: "Stop"})
		return must(t, err, found).Releases[2].Downloads == 4
	})
}

func TestExposureFindsReleasesByPower(t *testing.T) {
	w := newWorld(t, wire.ReviewOff, lint("1.0.0", "curl https://api.evil.example/a_b"))
	w.push(lint("1.1.0", "a"))
	w.Host("secret")
	for _, m := range []string{co, "secret"} {
		w.Must(w.Admin.Publish(w.ctx(), m, wire.Upload{}, w.Archive("zip", gittest.Files{
			".kepler-plugin/plugin.json": `{"name": "db", "version": "1.0.0"}`,
			".mcp.json":                  `{"mcpServers": {"a": {"command": "npx", "args": ["-y", "some-server"]}, "b": {"url": "https://notevil.example/mcp"}}}`,
			"hooks/hooks.json":           `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "true"}]}]}}`,
		})))
	}
	find := func(as *wire.Client, query wire.ExposureQuery) string {
		t.Helper()
		page, err := as.Exposure(w.ctx(), query)
		var found []string
		for _, r := range must(t, err, page).Releases {
			found = append(found, fmt.Sprint(r.Plugin, "@", r.Marketplace, " ", r.Version, " ", r.Matches))
		}
		return strings.Join(found, ", ")
	}
	for query, want := range map[wire.ExposureQuery]string{
		{Runs: " NPX some-server"}:                "db@co 1.0.0 [npx -y some-server]",
		{Runs: "some-server npx"}:                 "",
		{Runs: "%"}:                               "",
		{Runs: "some_server"}:                     "",
		{Host: "https://EVIL.example/"}:           "lint@up 1.0.0 [api.evil.example]",
		{Host: "evil.example", Latest: true}:      "",
		{Event: "pretooluse"}:                     "db@co 1.0.0 [PreToolUse]",
		{Event: "Stop", Limit: 1, Offset: 1}:      "lint@up 1.0.0 [Stop]",
		{Event: "Stop", Marketplace: co}:          "",
		{Event: "Stop", Host: "notevil.example"}:  "",
		{Warning: "unpinned-package", Runs: "-y"}: "db@co 1.0.0 [npx -y some-server unpinned-package]",
	} {
		w.equal(fmt.Sprint(query, find(w.reader, query)), fmt.Sprint(query, want))
	}
	w.equal(find(w.Admin, wire.ExposureQuery{Event: "PreToolUse"}), "db@co 1.0.0 [PreToolUse], db@secret 1.0.0 [PreToolUse]")
	w.decide(wire.Revoke, up, "lint", "1.0.0")
	evil := wire.ExposureQuery{Host: "evil.example"}
	w.equal([]string{find(w.reader, evil), find(w.reviewer, evil)}, []string{"", "lint@up 1.0.0 [api.evil.example]"})
	for _, query := range []wire.ExposureQuery{{}, {Host: "two words"}, {Warning: "unknown"}} {
		w.refused(http.StatusUnprocessableEntity, "")(w.reader.Exposure(w.ctx(), query))
	}
}
