//go:build deploy

package deploy_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// edited is a file with each of some pairs of texts replaced. All must be there.
func edited(t *testing.T, name string, pairs ...string) []byte {
	content := read(t, name)
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(content, pairs[i]) {
			t.Fatalf("%s lacks %q", name, pairs[i])
		}
	}
	return []byte(strings.NewReplacer(pairs...).Replace(content))
}

const nginxFrame = `
daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {}
http {
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	access_log off;
	include site.conf;
}`

func TestTheProxyExampleCarriesEverything(t *testing.T) {
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	defer free.Close()
	address := free.Addr().String()
	public := "https://" + address + "/plugins"
	m := newMachine(t, "../bin", nil)
	direct, _ := m.serve("--public-url " + public)

	m.run(`openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out fullchain.pem`)
	must(t, os.WriteFile(filepath.Join(m.home, "nginx.conf"), []byte(nginxFrame), 0o600))
	must(t, os.WriteFile(filepath.Join(m.home, "site.conf"), edited(t, "nginx.conf",
		"127.0.0.1:8080", strings.TrimPrefix(direct, "http://"), "listen 443", "listen "+address, "/etc/ssl/orrery", m.home, "/var/log/nginx", m.home), 0o600))
	must(t, free.Close())
	m.background(`nginx -e stderr -p "$PWD" -c nginx.conf`, func(string) bool { return m.command(`test -s nginx.pid`).Run() == nil })
	certificate := filepath.Join(m.home, "fullchain.pem")
	m.env = append(m.env, "ORRERY_URL="+public, "SSL_CERT_FILE="+certificate, "GIT_SSL_CAINFO="+certificate, "CURL_CA_BUNDLE="+certificate)

	m.doTheMainJob()
	m.run(`
		orrery admin host team && orrery new large && head -c 90M /dev/urandom >large/noise
		orrery publish large --to team && orrery marketplace add "$ORRERY_URL/m/team"`)
	m.install("large@team")
	m.run(`
		cmp large/noise .kepler/plugins/large/noise
		` + cloneWithToken + `--depth 1 "$ORRERY_URL/m/team/large.git" cloned && cmp large/noise cloned/noise
		curl -fsS "$ORRERY_URL/install.sh" | sh
		curl -fsS -o /dev/null "$(orrery admin link someone@example.com)"
		grep -q /plugins/login/link orrery.log
		[ "$(grep -c code= orrery.log)" = 0 ]`)
	m.refuses(`curl -fsS "$ORRERY_URL/metrics"`, "404")
}
