//go:build deploy

package deploy_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// asEachUser has root and an ordinary user do the main job. Tests that are not run by root can be only the latter.
func asEachUser(t *testing.T, bin string, more func(*machine)) {
	users := map[string]*syscall.Credential{"this user": nil}
	if os.Geteuid() == 0 {
		users["nobody"] = &syscall.Credential{Uid: 65534, Gid: 65534}
	}
	for name, user := range users {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, bin, user)
			m.serve("")
			m.doTheMainJob()
			m.run(`orreryd verify && orreryd backup saved && orreryd restore saved --data-dir other --secret-file orrery-data/secret.json`)
			more(m)
		})
	}
}

func TestTheArchivesWorkOutsideTheCheckout(t *testing.T) {
	dist, err := filepath.Abs("../dist")
	must(t, err)
	system := runtime.GOOS + "-" + runtime.GOARCH
	m := newMachine(t, "", nil)
	m.env = append(m.env, "DIST="+dist, "SYSTEM="+system)
	sums := m.run(`cd "$DIST" && sha256sum --quiet -c SHA256SUMS && cat SHA256SUMS`)
	zips, _ := filepath.Glob(filepath.Join(dist, "orrery-*-windows-amd64.zip"))
	if len(zips) != 1 {
		t.Fatalf("want one client for Windows, got %s", sums)
	}
	windows, err := zip.OpenReader(zips[0])
	must(t, err)
	defer windows.Close()
	if program, err := fs.ReadFile(windows, strings.TrimSuffix(filepath.Base(zips[0]), ".zip")+"/orrery.exe"); !bytes.HasPrefix(program, []byte("MZ")) {
		t.Fatalf("it holds no program for Windows: %v", err)
	}
	version := m.run(`
		mkdir server client
		tar -xzf "$DIST"/orreryd-*-$SYSTEM.tar.gz --strip-components 1 -C server
		tar -xzf "$DIST"/orrery-*-$SYSTEM.tar.gz --strip-components 1 -C client
		cmp client/orrery server/orrery && server/orreryd --version`)
	m.run(`test -f "$DIST/` + strings.ReplaceAll(version, " ", "-") + `-$SYSTEM.tar.gz"`)
	asEachUser(t, filepath.Join(m.home, "server"), func(m *machine) {
		offered := m.run(`curl -fsS "$ORRERY_URL/install.sh" | sh >&2 && .local/bin/orrery list >&2 && curl -fsS "$ORRERY_URL/dl/SHA256SUMS"`)
		if strings.Count(offered, " orrery-") != strings.Count(sums, " orrery-") {
			m.t.Fatalf("it offers %s", offered)
		}
	})
}

// It tests what is committed.
func TestGoInstallWorksFromAFreshClone(t *testing.T) {
	clone, bin := t.TempDir(), openDir(t)
	install := exec.CommandContext(t.Context(), "sh", "-ec", `git clone -q .. "$0" && cd "$0" && go install -buildvcs=true ./cmd/...`, clone)
	install.Env = append(os.Environ(), "GOBIN="+bin)
	if said, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	must(t, os.RemoveAll(clone))
	asEachUser(t, bin, func(m *machine) { m.run(`orreryd --version | grep '^orreryd v'`) })
}

func TestTheEmbeddedDatabaseMovesToANewerPostgres(t *testing.T) {
	tools, err := filepath.Abs("../.tools")
	must(t, err)
	m := newMachine(t, "../bin", nil)
	m.env = append(m.env, "TOOLS="+tools)
	// Started by root, Postgres becomes a user who may be unable to reach the checkout.
	m.run(`cp -RH "$TOOLS/postgres-15" old && cp -RH "$TOOLS/postgres-18" new`)
	_, stop := m.serve("--postgres-bin old/bin")
	m.doTheMainJob()
	const served = `git -c "http.extraHeader=Authorization: Bearer $ORRERY_TOKEN" ls-remote "$ORRERY_URL/m/m/hello.git"; orrery search helo`
	before := m.run(served)
	stop()

	m.refuses("orreryd serve --listen 127.0.0.1:0 --postgres-bin new/bin", "run `orreryd backup` with Postgres 15")
	m.run(`
		orreryd backup saved --postgres-bin old/bin
		mv orrery-data/postgres postgres-15
		orreryd restore saved --postgres-bin new/bin
		grep -x 18 orrery-data/postgres/PG_VERSION`)
	m.serve("--postgres-bin new/bin")
	if after := m.run(served); after != before || !strings.Contains(after, "hello") {
		t.Fatalf("it serves\n%s\nbut served\n%s", after, before)
	}
	m.run(`echo more >>source/hello/commands/hello.md && orrery admin sync m && orreryd verify | grep '3 sound'`)
}
