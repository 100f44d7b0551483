//go:build deploy

package deploy_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"orrery.internal/orrery/internal/servertest"
)

// machine is a user's home outside the checkout, with nothing of the tester's environment but PATH.
type machine struct {
	t    *testing.T
	home string
	env  []string
	// user is nil for whoever runs the tests.
	user *syscall.Credential
}

// openDir is a folder that other users can reach, which t.TempDir is not.
func openDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "orrery") //nolint:usetesting // see above
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	must(t, os.Chmod(dir, 0o755))
	return dir
}

// newMachine finds programs in bin first.
func newMachine(t *testing.T, bin string, user *syscall.Credential) *machine {
	bin, err := filepath.Abs(bin)
	must(t, err)
	m := &machine{t: t, home: openDir(t), user: user}
	m.env = []string{"HOME=" + m.home, "PATH=" + bin + ":" + os.Getenv("PATH"), "ORRERY_POSTGRES_BIN=" + os.Getenv("ORRERY_POSTGRES_BIN")}
	if user != nil {
		must(t, os.Chown(m.home, int(user.Uid), int(user.Gid)))
	}
	return m
}

func (m *machine) command(script string) *exec.Cmd {
	command := exec.CommandContext(m.t.Context(), "bash", "--norc", "-euo", "pipefail", "-c", script)
	command.Dir, command.Env, command.SysProcAttr = m.home, m.env, &syscall.SysProcAttr{Credential: m.user}
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	return command
}

// run returns the standard output of a script that must succeed.
func (m *machine) run(script string) string {
	m.t.Helper()
	var errs bytes.Buffer
	command := m.command(script)
	command.Stderr = &errs
	said, err := command.Output()
	if err != nil {
		m.t.Fatalf("%s: %v\n%s%s", script, err, said, &errs)
	}
	return strings.TrimSpace(string(said))
}

// refuses runs a script that must fail, for this reason.
func (m *machine) refuses(script, reason string) {
	m.t.Helper()
	if said, err := m.command(script).CombinedOutput(); err == nil || !strings.Contains(string(said), reason) {
		m.t.Fatalf("%s: want a refusal with %q, got %v: %s", script, reason, err, said)
	}
}

// background runs one command until stop, or the end of the test, and returns once ready accepts its log.
func (m *machine) background(line string, ready func(log string) bool) (stop func()) {
	m.t.Helper()
	log, err := os.Create(filepath.Join(m.t.TempDir(), "log"))
	must(m.t, err)
	defer log.Close()
	command, ended := m.command("exec "+line), make(chan struct{})
	command.Stderr = log
	must(m.t, command.Start())
	go func() {
		_ = command.Wait()
		close(ended)
	}()
	stop = sync.OnceFunc(func() {
		_ = command.Cancel()
		<-ended
	})
	m.t.Cleanup(stop)
	servertest.Eventually(m.t, line, func() bool {
		select {
		case <-ended:
			m.t.Fatalf("%s ended: %s", line, read(m.t, log.Name()))
		default:
		}
		return ready(read(m.t, log.Name()))
	})
	return stop
}

var localURL = regexp.MustCompile(`"local_url":"([^"]+)"`)

// serve starts a server on orrery-data, and points the client at it.
func (m *machine) serve(flags string) (url string, stop func()) {
	m.t.Helper()
	m.env = append(m.env, "ORRERY_ADMIN_TOKEN="+servertest.AdminToken, "ORRERY_TOKEN="+servertest.AdminToken)
	stop = m.background("orreryd serve --listen 127.0.0.1:0 "+flags, func(log string) bool {
		if found := localURL.FindStringSubmatch(log); found != nil {
			url = found[1]
		}
		return url != ""
	})
	m.env = append(m.env, "ORRERY_URL="+url)
	return url, stop
}

func (m *machine) install(plugin string) {
	m.t.Helper()
	var review struct{ Fingerprint string }
	must(m.t, json.Unmarshal([]byte(m.run("orrery install --json "+plugin+" || [ $? = 3 ]")), &review))
	m.run("orrery install " + plugin + " --approve " + review.Fingerprint)
}

const cloneWithToken = `git -c "http.extraHeader=Authorization: Bearer $ORRERY_TOKEN" clone -q `

// doTheMainJob mirrors a marketplace, installs from it and clones it. The installed release has a + in its name.
func (m *machine) doTheMainJob() {
	m.t.Helper()
	m.run(`
		mkdir -p source/.kepler-plugin && orrery new source/hello
		echo '{"name": "m", "plugins": [{"name": "hello", "source": "./hello"}]}' >source/.kepler-plugin/marketplace.json
		orrery admin mirror m "$PWD/source"
		echo again >>source/hello/commands/hello.md && orrery admin sync m
		orrery marketplace add "$ORRERY_URL/m/m"`)
	m.install("hello@m")
	m.run(`
		orrery list | grep -F +r2 && diff -r source/hello .kepler/plugins/hello
		` + cloneWithToken + `"$ORRERY_URL/m/m/hello.git" clone && diff -r source/hello/commands clone/commands`)
}
