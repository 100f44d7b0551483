package bench

import (
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/wire"
)

func startNginx(b *testing.B, files map[string]string) daemon {
	dir, address := b.TempDir(), freeAddress(b)
	for name, content := range files {
		write(filepath.Join(dir, "html", name), content)
	}
	write(filepath.Join(dir, "nginx.conf"), `daemon off; master_process off; pid pid; error_log stderr; events {}
		http {
			access_log off; sendfile on; tcp_nopush on; gzip_static on; keepalive_requests 100000000;
			client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
			server { listen `+address+`; root html; }
		}`)
	return startDaemon(b, address, nil, "nginx", "-p", dir, "-c", "nginx.conf")
}

// startVerdaccio publishes a package for each plugin, all with one tarball. It has no uplinks.
func startVerdaccio(b *testing.B, plugins []wire.IndexEntry, tarball string) daemon {
	dir, address := b.TempDir(), freeAddress(b)
	write(filepath.Join(dir, "config.yaml"), `{storage: ./storage, uplinks: {}, packages: {"**": {access: $all, publish: $all}},
		auth: {htpasswd: {file: ./htpasswd}}, log: {type: stdout, format: json, level: http}}`)
	d := startDaemon(b, address, []string{"HOME=" + dir, "NODE_ENV=production"}, "verdaccio", "--config", filepath.Join(dir, "config.yaml"), "--listen", address)
	for _, p := range plugins {
		d.call(http.MethodPut, "/"+p.Name, fmt.Sprintf(`{"name": %q, "description": %q, "dist-tags": {"latest": "1.0.0"},
			"versions": {"1.0.0": {"name": %[1]q, "version": "1.0.0", "description": %[2]q, "dist": {"tarball": "%[3]s/%[1]s/-/%[1]s-1.0.0.tgz"}}},
			"_attachments": {"%[1]s-1.0.0.tgz": {"content_type": "application/octet-stream", "data": %[4]q, "length": %[5]d}}}`,
			p.Name, p.Description, d.url, base64.StdEncoding.EncodeToString([]byte(tarball)), len(tarball)), "Content-Type: application/json")
	}
	return d
}

// wrkSummary has wrk end with its counts.
const wrkSummary = `function done(s) print("counted", s.requests, s.bytes, s.errors.status + s.errors.connect + s.errors.read + s.errors.write) end`

// underLoad is the server's CPU time for one request, so that the load generator's share of the cores does not count.
// Under load each answer must have the length of want, and afterwards its bytes.
func (d daemon) underLoad(want, path string, headers ...string) func(int) time.Duration {
	const connections, maxHeaders = 32, 1000
	script := filepath.Join(d.b.TempDir(), "summary.lua")
	write(script, wrkSummary)
	command := []string{"wrk", "--threads=1", fmt.Sprint("--connections=", connections), "--duration=2s", "--script", script, d.url + path}
	for _, header := range headers {
		command = append(command, "--header", header)
	}
	return func(int) time.Duration {
		before := d.cpu()
		_, counts, _ := strings.Cut(run(d.b, nil, command...), "counted")
		spent := d.cpu() - before
		var requests, bytes, failures int
		must(fmt.Sscan(counts, &requests, &bytes, &failures))
		expect(d.b, "failures under load", failures, 0)
		expect(d.b, "answers have their length under load", bytes >= requests*len(want) && bytes <= (requests+connections)*(len(want)+maxHeaders), true)
		answer, _ := d.call(http.MethodGet, path, "", headers...)
		expect(d.b, path, answer, want)
		return spent / time.Duration(requests)
	}
}

func BenchmarkServe(b *testing.B) {
	const gzipped = "Accept-Encoding: gzip"
	git, w := gittest.NewServer(b), newWriter()
	r := startRegistry(b, git)
	r.orrery("admin", "mirror", "m", publish(git, "m.git", w.marketplace(200, 10)).URL)
	tarballPath, indexPath := wire.TarballPath("m", "plugin-0", "1.0.0"), wire.IndexPath("m")
	listing, plain := r.signedIndex("m"), r.body(indexPath)
	tarball := r.signedTarball("m", listing.Plugins[0])
	index, header := r.get(indexPath, gzipped)
	expect(b, "the gzipped index", string(must(io.ReadAll(must(gzip.NewReader(strings.NewReader(index)))))), plain)
	nginx := startNginx(b, map[string]string{"p.tar.gz": tarball, "index.json": plain, "index.json.gz": index})
	verdaccio := startVerdaccio(b, listing.Plugins, tarball)
	_, nginxHeader := nginx.call(http.MethodGet, "/index.json", "", gzipped)
	r.get("/api/v1/search?q=skill")
	time.Sleep(5 * time.Second)
	compareAmounts("Idle server, 200 plugins, without Postgres", " MB", r.megabytes("VmRSS"), "Verdaccio", verdaccio.megabytes("VmRSS"), atMost(0.5))

	// Each word is asked for once, so no cache answers.
	search := inTurns(101, func(round int) time.Duration {
		var answer string
		took := timed(func() { answer = r.body("/api/v1/search?q=" + w.words[round]) })
		page, described := decoded[wire.SearchPage](answer), 0
		for _, entry := range listing.Plugins {
			if slices.Contains(strings.Fields(entry.Description), w.words[round]) {
				described++
			}
		}
		expect(b, "the search counts each plugin described with the word", page.Total >= described, true)
		expect(b, "results", len(page.Results), min(page.Total, 20))
		return took
	}, timing(func(round int) { verdaccio.call(http.MethodGet, "/-/v1/search?size=20&text="+w.words[round], "") }))
	compare("Search, 200 plugins", search[0], "Verdaccio", search[1], atLeast(25))

	cpu := inTurns(3, r.underLoad(tarball, tarballPath, bearer), nginx.underLoad(tarball, "/p.tar.gz"), verdaccio.underLoad(tarball, "/plugin-0/-/plugin-0-1.0.0.tgz"))
	work := fmt.Sprintf("A tarball of %d KB, CPU", len(tarball)/1000)
	compare(work, cpu[0], "nginx", cpu[1], atLeast(0.4))
	compare(work, cpu[0], "Verdaccio", cpu[2], atLeast(15))
	cpu = inTurns(3, r.underLoad(index, indexPath, bearer, gzipped), nginx.underLoad(index, "/index.json", gzipped),
		r.underLoad("", indexPath, bearer, gzipped, "If-None-Match: "+header.Get("Etag")),
		nginx.underLoad("", "/index.json", gzipped, "If-None-Match: "+nginxHeader.Get("Etag")))
	compare(fmt.Sprintf("`marketplace.json`, %d KB gzipped, CPU", len(index)/1000), cpu[0], "nginx", cpu[1], atLeast(0.4))
	compare("`marketplace.json`, its 304, CPU", cpu[2], "nginx", cpu[3], atLeast(0.35))
}
