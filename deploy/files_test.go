// The tests with the build tag "deploy" need other programs and the archives; `make deploy-check` runs them.

package deploy_test

import (
	"encoding/json"
	"os"
	"testing"

	"go.yaml.in/yaml/v3"

	"orrery.internal/orrery/internal/clienttest"
)

var must = clienttest.Must

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	must(t, err)
	return string(content)
}

type query struct{ Expr string }

// queries are those of every alert and every panel.
func queries(t *testing.T) (all []query) {
	var alerts struct{ Groups []struct{ Rules []query } }
	var dashboard struct{ Panels []struct{ Targets []query } }
	must(t, yaml.Unmarshal([]byte(read(t, "alerts.yml")), &alerts))
	must(t, json.Unmarshal([]byte(read(t, "dashboard.json")), &dashboard))
	for _, group := range alerts.Groups {
		all = append(all, group.Rules...)
	}
	for _, panel := range dashboard.Panels {
		all = append(all, panel.Targets...)
	}
	if len(alerts.Groups) == 0 || len(dashboard.Panels) == 0 {
		t.Fatal("there are no alerts, or no panels")
	}
	return all
}
