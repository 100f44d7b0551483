package deploy_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

var (
	grouping = regexp.MustCompile(`\b(?:by|ignoring) \(([^)]*)\)`)
	// A word before a bracket is a function.
	notMetrics = regexp.MustCompile(`\[[^]]*\]|\w+ *\(|\bbool\b`)
	selector   = regexp.MustCompile(`\b([a-z_]\w*)(?:\{(.*?")\})?`)
	matcher    = regexp.MustCompile(`(\w+)(=~|!~|!=|=)"([^"]*)"`)
)

// unserved returns the metrics, labels and exact label values in a query that no line of /metrics has.
func unserved(expr string, lines []string) (missing []string) {
	has := func(metrics []string, text string) bool {
		return slices.ContainsFunc(lines, func(line string) bool {
			name := line[:max(strings.IndexAny(line, "{ "), 0)]
			return slices.Contains(metrics, name) && strings.Contains(strings.Replace(line, "{", ",", 1), text)
		})
	}
	var metrics []string
	for _, used := range selector.FindAllStringSubmatch(notMetrics.ReplaceAllString(grouping.ReplaceAllString(expr, ""), ""), -1) {
		if used[1] == "up" { // Prometheus adds it, and the label job
			continue
		}
		if metrics = append(metrics, used[1]); !has(used[1:2], "") {
			missing = append(missing, used[1])
		}
		for _, label := range matcher.FindAllStringSubmatch(used[2], -1) {
			text := "," + label[1] + "="
			if label[2] == "=" {
				text = "," + label[0]
			}
			if label[1] != "job" && !has(used[1:2], text) {
				missing = append(missing, label[0])
			}
		}
	}
	for _, group := range grouping.FindAllStringSubmatch(expr, -1) {
		for label := range strings.SplitSeq(group[1], ", ") {
			if !has(metrics, ","+label+"=") {
				missing = append(missing, label)
			}
		}
	}
	return missing
}

func TestAlertsAndPanelsUseOnlyWhatIsServed(t *testing.T) {
	r, repo := servertest.Start(t, server.Config{}), gittest.NewRepo(t, t.TempDir())
	repo.Commit(servertest.Marketplace("lint"))
	r.Mirror("m", repo.Dir)
	r.Must(r.Admin.Search(t.Context(), wire.SearchQuery{}))
	repo.Git("-c", "http.extraHeader=Authorization: Bearer "+servertest.AdminToken, "ls-remote", r.URL+wire.GitPath("m", ""))
	lines := strings.Split(r.Get("/metrics").Body, "\n")
	for _, q := range queries(t) {
		if missing := unserved(q.Expr, lines); len(missing) > 0 {
			t.Errorf("the server does not serve %q, in %s", missing, q.Expr)
		}
	}
	const wrong = `sum by (shade) (rate(orrery_sync_duration_seconds_count{state="lost"}[5m])) / orery_syncs`
	if missing := unserved(wrong, lines); !slices.Equal(missing, []string{`state="lost"`, "orery_syncs", "shade"}) {
		t.Errorf("of three mistakes, it finds %q", missing)
	}
}
