package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/pgtest"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

// The tests run this very program as the server, so that they can kill it.
func TestMain(m *testing.M) {
	if os.Getenv("BE_ORRERYD") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

type process struct {
	t       *testing.T
	command *exec.Cmd
	logFile string
	ended   chan struct{}
	// url is empty if it never came to listen.
	url string
}

func prepare(t *testing.T, dataDir string, env ...string) *process {
	p := &process{t: t, logFile: filepath.Join(t.TempDir(), "log"), ended: make(chan struct{})}
	p.command = exec.CommandContext(t.Context(), os.Args[0], "serve", "--listen=127.0.0.1:0", "--data-dir", dataDir)
	p.command.Env = append([]string{"BE_ORRERYD=1", "PATH=" + os.Getenv("PATH"), "ORRERY_POSTGRES_BIN=" + os.Getenv("ORRERY_POSTGRES_BIN")}, env...)
	p.command.Cancel = func() error { return p.command.Process.Signal(syscall.SIGTERM) }
	return p
}

// start returns once the server listens or has ended.
func (p *process) start() *process {
	log, err := os.Create(p.logFile)
	if err != nil {
		p.t.Fatal(err)
	}
	defer log.Close()
	p.command.Stderr = log
	if err := p.command.Start(); err != nil {
		p.t.Fatal(err)
	}
	go func() {
		_ = p.command.Wait()
		close(p.ended)
	}()
	p.t.Cleanup(func() { <-p.ended })
	servertest.Eventually(p.t, "the server", func() bool {
		for line := range strings.Lines(p.log()) {
			var entry struct {
				LocalURL string `json:"local_url"`
			}
			_ = json.Unmarshal([]byte(line), &entry)
			p.url += entry.LocalURL
		}
		select {
		case <-p.ended:
			return true
		default:
			return p.url != ""
		}
	})
	return p
}

func (p *process) log() string {
	content, _ := os.ReadFile(p.logFile)
	return string(content)
}

func (p *process) signal(signal syscall.Signal) int {
	_ = p.command.Process.Signal(signal)
	<-p.ended
	return p.command.ProcessState.ExitCode()
}

func (p *process) client(token string) *wire.Client {
	p.t.Helper()
	client, err := wire.NewClient(p.url, token, nil)
	if err != nil {
		p.t.Fatalf("the server did not start: %s", p.log())
	}
	return client
}

func (p *process) wantRefusal(want string) {
	p.t.Helper()
	if p.url != "" || !strings.Contains(p.log(), want) || p.command.ProcessState.ExitCode() != 1 {
		p.t.Fatalf("want a refusal with %q, got: %s", want, p.log())
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestTheEmbeddedDatabaseKeepsItsData(t *testing.T) {
	t.Parallel()
	// Below a folder that only its owner may enter, and too long for a socket's address.
	dataDir := filepath.Join(t.TempDir(), "our data")
	if runtime.GOOS == "linux" {
		dataDir = filepath.Join(dataDir, strings.Repeat("long", 30))
	}
	server, repo := prepare(t, dataDir).start(), gittest.NewRepo(t, t.TempDir())
	repo.Commit(servertest.Marketplace("lint"))
	token := read(t, filepath.Join(dataDir, "admin-token"))
	for _, name := range []string{"admin-token", "secret.json"} {
		if info, err := os.Stat(filepath.Join(dataDir, name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Fatalf("%s: %v, %v", name, info, err)
		}
	}
	sync, err := server.client(token).AddMirror(t.Context(), wire.NewMirror{Name: "m", Source: repo.Dir})
	if err == nil {
		_, err = server.client(token).WaitForSync(t.Context(), sync, func(*wire.Sync) {})
	}
	if err != nil {
		t.Fatal(err)
	}
	served := func() []byte {
		t.Helper()
		var all []byte
		for _, path := range []string{wire.KeyPath, wire.TarballPath("m", "lint", "1.0.0"), wire.TarballPath("m", "lint", "1.0.0") + wire.SignatureSuffix} {
			content, err := server.client(token).Read(t.Context(), path, limit.Default().FileSize)
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, content...)
		}
		return all
	}
	before, pidFile := served(), filepath.Join(dataDir, "postgres", "postmaster.pid")
	prepare(t, dataDir).start().wantRefusal("another orreryd")

	for name, end := range map[string]func(){
		"a clean stop": func() {
			code := server.signal(syscall.SIGTERM)
			if _, err := os.Stat(pidFile); code != 0 || !errors.Is(err, fs.ErrNotExist) {
				t.Fatalf("exit code %d, and Postgres: %v", code, err)
			}
			if log := server.log(); strings.Contains(log, strings.TrimSpace(token)) || !strings.Contains(log, `"path":"/minisign.pub","status":200`) {
				t.Fatalf("the log has the token, or lacks a request: %s", log)
			}
		},
		"kill -9": func() { server.signal(syscall.SIGKILL) },
		"kill -9 of its Postgres": func() {
			first, _, _ := strings.Cut(read(t, pidFile), "\n")
			pid, _ := strconv.Atoi(first)
			if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
			servertest.Eventually(t, "Postgres to be started again", func() bool {
				now, _ := os.ReadFile(pidFile)
				_, err := server.client(token).Read(t.Context(), "/readyz", limit.Default().FileSize)
				return err == nil && len(now) > 0 && !strings.HasPrefix(string(now), first+"\n")
			})
			if !bytes.Equal(served(), before) || server.signal(syscall.SIGTERM) != 0 {
				t.Fatalf("the server did not recover: %s", server.log())
			}
		},
	} {
		end()
		if server = prepare(t, dataDir).start(); !bytes.Equal(served(), before) {
			t.Fatalf("after %s, what is served differs", name)
		}
	}
}

func TestItRunsWithoutRoot(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("", "orreryd") //nolint:usetesting // t.TempDir's parent is closed to other users
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	server := prepare(t, filepath.Join(dir, "data"), "ORRERY_ADMIN_TOKEN="+servertest.AdminToken)
	if os.Geteuid() == 0 {
		const nobody = 65534
		server.command.Path, server.command.Dir = filepath.Join(dir, "orreryd"), dir
		server.command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		// Copied by another process: a file that this one holds open for writing could not be run.
		if err := errors.Join(os.Chown(dir, nobody, nobody), exec.CommandContext(t.Context(), "cp", os.Args[0], server.command.Path).Run()); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := server.start().client(servertest.AdminToken).Marketplaces(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestAFolderWithDataIsNeverInitialised(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{"base": "no readable PG_VERSION", "PG_VERSION": "made by Postgres 9"} {
		dataDir := t.TempDir()
		name := filepath.Join(dataDir, "postgres", file)
		if err := errors.Join(os.Mkdir(filepath.Dir(name), 0o700), os.WriteFile(name, []byte("9\n"), 0o600)); err != nil {
			t.Fatal(err)
		}
		prepare(t, dataDir).start().wantRefusal(want)
		if entries, _ := os.ReadDir(filepath.Dir(name)); len(entries) != 1 || read(t, name) != "9\n" {
			t.Fatalf("the folder now holds %v", entries)
		}
	}
}

func TestTheSecretMustMatchTheDatabase(t *testing.T) {
	t.Parallel()
	ours, theirs, database := t.TempDir(), t.TempDir(), "ORRERY_DATABASE_URL="+pgtest.URL(t)
	prepare(t, ours, database).start().signal(syscall.SIGTERM)
	prepare(t, theirs, database).start().wantRefusal("secret.json is missing")
	prepare(t, theirs, "ORRERY_DATABASE_URL="+pgtest.URL(t)).start().signal(syscall.SIGTERM)
	prepare(t, theirs, database).start().wantRefusal("the database belongs to")

	first := read(t, filepath.Join(ours, "admin-token"))
	server := prepare(t, ours, database, "ORRERY_ADMIN_TOKEN="+servertest.AdminToken).start()
	_, oldErr := server.client(first).Tokens(t.Context())
	if _, newErr := server.client(servertest.AdminToken).Tokens(t.Context()); oldErr == nil || newErr != nil {
		t.Fatalf("after replacing the admin token, the old gives %v and the new %v", oldErr, newErr)
	}
}

func TestBadSettingsAreRefusedByName(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]string{
		"ORRERY_ADMIN_TOKEN=short":                              "at least 32",
		"ORRERY_PUBLIC_URL=tools.example.com":                   "--public-url",
		"ORRERY_LIMIT=plugin-weight=1":                          "plugin-weight",
		"ORRERY_CA_FILE=" + os.DevNull:                          "no PEM certificate",
		"ORRERY_POSTGRES_BIN=" + t.TempDir():                    "no Postgres",
		"ORRERY_DATABASE_URL=postgres:///a?host=" + t.TempDir(): "cannot reach the database",
	} {
		prepare(t, t.TempDir(), setting).start().wantRefusal(want)
	}
}
