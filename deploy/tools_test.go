//go:build deploy

package deploy_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"orrery.internal/orrery/internal/server"
)

// withFiles is a machine that has a copy of this folder, and of docker-compose.yml.
func withFiles(t *testing.T) *machine {
	m := newMachine(t, "../bin", nil)
	must(t, os.CopyFS(m.home, os.DirFS(".")))
	must(t, os.WriteFile(filepath.Join(m.home, "docker-compose.yml"), []byte(read(t, "../docker-compose.yml")), 0o600))
	return m
}

// wantKnownSettings fails for an ORRERY_… variable that the server would ignore.
func wantKnownSettings(t *testing.T, text string) {
	known := map[string]bool{"ORRERY_ADMIN_TOKEN": true, "ORRERY_OIDC_CLIENT_SECRET": true}
	for _, flag := range kong.Must(&server.Config{}, kong.DefaultEnvars("ORRERY")).Model.Flags {
		known[strings.Join(flag.Envs, "")] = true
	}
	for _, name := range regexp.MustCompile(`ORRERY_\w+`).FindAllString(text, -1) {
		if !known[name] {
			t.Errorf("the server has no setting %s", name)
		}
	}
}

func TestComposeNeedsAPasswordAndPassesItOn(t *testing.T) {
	m := withFiles(t)
	m.refuses("docker-compose config", "put a password in .env")
	var config struct {
		Services map[string]struct{ Environment map[string]string }
	}
	resolved := m.run(`printf '%s\n' "POSTGRES_PASSWORD='a/b@c:d#e'" ORRERY_CACHE_SIZE=1GiB >.env && docker-compose config --format json`)
	must(t, json.Unmarshal([]byte(resolved), &config))
	orrery := config.Services["orrery"].Environment
	if orrery["PGPASSWORD"] != "a/b@c:d#e" || config.Services["postgres"].Environment["POSTGRES_PASSWORD"] != "a/b@c:d#e" || orrery["ORRERY_CACHE_SIZE"] != "1GiB" {
		t.Fatalf("got %+v", config)
	}
	wantKnownSettings(t, resolved+read(t, "../Dockerfile"))
}

func TestTheChartRenders(t *testing.T) {
	m := withFiles(t)
	m.refuses("helm template orrery ./helm", "set existingSecret")
	const values = ` ./helm --set image=orrery:1,existingSecret=shared,publicURL=https://tools.example.com/plugins`
	const everything = values + ` --set ingress.enabled=true,ingress.className=nginx,ingress.tlsSecret=tls,env.ORRERY_TRUSTED_PROXY=10.0.0.0/8` +
		` --set 'extraVolumes[0].name=ca,extraVolumes[0].configMap.name=ca,extraVolumeMounts[0].name=ca,extraVolumeMounts[0].mountPath=/ca'`
	m.run("helm lint --strict" + values + " && helm lint --strict" + everything)
	rendered := m.run("helm template orrery" + everything)
	for _, want := range []string{`secretName: "shared"`, `host: "tools.example.com"`, `path: "/plugins"`, `value: "10.0.0.0/8"`, `"mountPath":"/ca"`} {
		if !strings.Contains(rendered, want) {
			t.Errorf("the manifests lack %s", want)
		}
	}
	wantKnownSettings(t, rendered+read(t, "helm/values.yaml"))
}

func TestTheUnitVerifies(t *testing.T) {
	m := withFiles(t)
	bin, err := filepath.Abs("../bin")
	must(t, err)
	must(t, os.Symlink(bin, filepath.Join(m.home, "bin")))
	must(t, os.WriteFile(filepath.Join(m.home, "orrery.service"), edited(t, "orrery.service", "/opt/orrery/", m.home+"/bin/"), 0o644))
	// It only warns of a setting that it does not know.
	if said := m.run("systemd-analyze verify ./orrery.service 2>&1"); strings.Contains(said, "orrery.service") {
		t.Fatal(said)
	}
	wantKnownSettings(t, read(t, "orrery.service"))
}

func TestAlertsFireAndEveryQueryParses(t *testing.T) {
	m := withFiles(t)
	m.run("promtool test rules alerts_test.yml")
	for _, alert := range regexp.MustCompile(`- alert: (\w+)`).FindAllStringSubmatch(read(t, "alerts.yml"), -1) {
		if !strings.Contains(read(t, "alerts_test.yml"), "- alertname: "+alert[1]+"\n") {
			t.Errorf("%s has no test", alert[1])
		}
	}
	rules := "groups:\n- name: all\n  rules:\n"
	for i, q := range queries(t) {
		rules += fmt.Sprintf("  - {record: query_%d, expr: %q}\n", i, strings.ReplaceAll(q.Expr, "$__rate_interval", "5m"))
	}
	must(t, os.WriteFile(filepath.Join(m.home, "all.yml"), []byte(rules), 0o600))
	m.run("promtool check rules all.yml")
}
