package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"orrery.internal/orrery/internal/clienttest"
	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/pgtest"
	"orrery.internal/orrery/internal/secret"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

const adminToken = "ORRERY_ADMIN_TOKEN=" + servertest.AdminToken

// want runs a command to its end, checks its exit code and that it says something, and returns its standard output.
func want(t *testing.T, code int, says, input string, args ...string) string {
	t.Helper()
	command := prepare(t, "").command
	var out, errs bytes.Buffer
	command.Args, command.Stdin, command.Stdout, command.Stderr = append([]string{"orreryd"}, args...), strings.NewReader(input), &out, &errs
	if err := command.Run(); command.ProcessState.ExitCode() != code || !strings.Contains(errs.String()+out.String(), says) {
		t.Fatalf("orreryd %s: want exit code %d and %q, got %v: %s%.500s", args, code, says, err, &errs, &out)
	}
	return out.String()
}

func wantPrivate(t *testing.T, name string) {
	t.Helper()
	if info, err := os.Stat(name); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("%s: %v, %v", name, info, err)
	}
}

func TestFromEmbeddedToExternalAndBack(t *testing.T) {
	t.Parallel()
	first, saved := filepath.Join(t.TempDir(), "our data"), t.TempDir()
	file, secretFile := filepath.Join(saved, "backup"), filepath.Join(first, "secret.json")
	server, repo := prepare(t, first, adminToken).start(), gittest.NewRepo(t, t.TempDir())
	repo.Commit(servertest.Marketplace("lint"))
	admin := server.client(servertest.AdminToken)
	sync, err := admin.AddMirror(t.Context(), wire.NewMirror{Name: "m", Source: repo.Dir})
	clienttest.Must(t, err)
	_, err = admin.WaitForSync(t.Context(), sync, func(*wire.Sync) {})
	clienttest.Must(t, err)

	want(t, 0, "The secret is not in the backup", "", "backup", file, "--data-dir", first)
	want(t, 0, "1 sound", "", "verify", "--data-dir", first)
	want(t, 1, "not empty", "", "restore", file, "--data-dir", first)
	server.signal(syscall.SIGTERM)
	want(t, 0, "Backed up", "", "backup", file, "--data-dir", first)
	wantPrivate(t, file)

	content, absent := read(t, file), filepath.Join(saved, "absent")
	want(t, 1, "is not a backup", "", "backup", secretFile, "--data-dir", first)
	want(t, 1, "no embedded database", "", "backup", file, "--data-dir", absent)
	cut := filepath.Join(t.TempDir(), "cut")
	clienttest.Must(t, os.WriteFile(cut, []byte(content[:len(content)-1]), 0o600))
	want(t, 1, "cut off", "", "restore", cut, "--data-dir", absent, "--secret-file", secretFile)
	want(t, 1, "secret.json is missing", "", "restore", file, "--data-dir", absent)
	if entries, _ := os.ReadDir(saved); len(entries) != 1 || read(t, file) != content {
		t.Fatalf("after failures the folder has %v", entries)
	}

	url, last := pgtest.EmptyURL(t), t.TempDir()
	waiting, err := secret.AddGeneration(secretFile)
	clienttest.Must(t, err)
	want(t, 0, "It will sign with "+waiting.String(), "", "restore", file, "--database-url", url, "--secret-file", secretFile)
	piped := want(t, 0, "Backed up", "", "backup", "-", "--database-url", url)
	want(t, 1, "cut off", piped[:len(piped)-1], "restore", "-", "--data-dir", last, "--secret-file", secretFile)
	want(t, 0, "into the embedded database in "+last, piped, "restore", "-", "--data-dir", last, "--secret-file", secretFile)
	server = prepare(t, last, adminToken, "ORRERY_SECRET_FILE="+secretFile).start()
	_, err = server.client(servertest.AdminToken).Release(t.Context(), "m", "lint", "1.0.0")
	clienttest.Must(t, err)
	want(t, 0, "1 sound", "", "verify", "--data-dir", last, "--secret-file", secretFile)

	_, err = pgtest.Connect(t, url).Exec(t.Context(), `DELETE FROM tarball_chunks`)
	clienttest.Must(t, err)
	want(t, 1, "FAILED lint@m 1.0.0: ", "", "verify", "--database-url", url, "--secret-file", secretFile)
}

func TestReplicasShareASecretFile(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "shared.json")
	settings := []string{adminToken, "ORRERY_DATABASE_URL=" + pgtest.URL(t), "ORRERY_SECRET_FILE=" + file}
	prepare(t, t.TempDir(), settings...).start().wantRefusal("orreryd new-secret")
	want(t, 0, "Keep a copy", "", "new-secret", file)
	wantPrivate(t, file)
	made := read(t, file)
	want(t, 1, "never replaced", "", "new-secret", file)
	for range 2 {
		dataDir := t.TempDir()
		prepare(t, dataDir, settings...).start().client(servertest.AdminToken)
		if _, err := os.Stat(filepath.Join(dataDir, "secret.json")); err == nil || read(t, file) != made {
			t.Fatal("another secret was made")
		}
	}
	clienttest.Must(t, os.WriteFile(file, []byte(want(t, 0, "", "", "new-secret", "-")), 0o600))
	prepare(t, t.TempDir(), settings...).start().wantRefusal("the database belongs to")
}

func TestADatabaseFromALaterVersionIsLeftAlone(t *testing.T) {
	t.Parallel()
	url, dataDir := pgtest.URL(t), t.TempDir()
	prepare(t, dataDir, "ORRERY_DATABASE_URL="+url).start().signal(syscall.SIGTERM)
	_, err := pgtest.Connect(t, url).Exec(t.Context(), `UPDATE schema_migrations SET version = version + 1`)
	clienttest.Must(t, err)
	prepare(t, dataDir, "ORRERY_DATABASE_URL="+url).start().wantRefusal("later Orrery")
	want(t, 1, "later Orrery", "", "verify", "--database-url", url, "--data-dir", dataDir)
}

func TestUsage(t *testing.T) {
	t.Parallel()
	want(t, 0, "orreryd ", "", "--version")
	want(t, 2, "<file>", "", "backup")
	want(t, 2, "--listen", "", "verify", "--listen", ":80")
}
