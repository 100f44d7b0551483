package backup_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/internal/backup"
	"orrery.internal/orrery/internal/clienttest"
	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/pgtest"
	"orrery.internal/orrery/internal/secret"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

var (
	must  = clienttest.Must
	quiet = slog.New(slog.DiscardHandler)
)

// registry mirrors "m", with the plugin lint.
func registry(t *testing.T) (*servertest.Registry, *gittest.Repo) {
	r, repo := servertest.Start(t, server.Config{}), gittest.NewRepo(t, t.TempDir())
	repo.Commit(servertest.Marketplace("lint"))
	r.Mirror("m", repo.Dir)
	return r, repo
}

func save(t *testing.T, config server.Config) []byte {
	var content bytes.Buffer
	_, err := server.Backup(t.Context(), config, quiet, &content)
	must(t, err)
	return content.Bytes()
}

func restore(t *testing.T, config server.Config, content []byte) error {
	from, err := backup.Open(bytes.NewReader(content))
	if err != nil {
		return err
	}
	_, err = server.Restore(t.Context(), config, quiet, from)
	return err
}

// emptied is the same server, with its secret and its caches, but no data.
func emptied(t *testing.T, r *servertest.Registry) server.Config {
	config := r.Config
	config.DatabaseURL, config.Listen = pgtest.EmptyURL(t), strings.TrimPrefix(r.URL, "http://")
	return config
}

// restart replaces a registry by its backup.
func restart(t *testing.T, r *servertest.Registry, content []byte) *servertest.Registry {
	r.Stop()
	config := emptied(t, r)
	must(t, restore(t, config, content))
	return servertest.Start(t, config)
}

func query(t *testing.T, url, sql string) []string {
	t.Helper()
	rows, _ := pgtest.Connect(t, url).Query(t.Context(), sql)
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	must(t, err)
	return values
}

func execute(t *testing.T, url, sql string) {
	t.Helper()
	_, err := pgtest.Connect(t, url).Exec(t.Context(), sql)
	must(t, err)
}

// contents is every row, rule and sequence that is the registry's own.
func contents(t *testing.T, url string) []string {
	return query(t, url, `
		WITH own AS (SELECT oid, relname, relkind FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relname !~ '^(river_|unfinished_jobs)')
		SELECT relname || query_to_xml(format('SELECT t::text FROM %I t ORDER BY 1', relname), true, true, '') FROM own WHERE relkind = 'r'
		UNION ALL SELECT concat(relname, pg_sequence_last_value(oid)) FROM own WHERE relkind = 'S'
		UNION ALL SELECT pg_get_indexdef(oid) FROM own WHERE relkind = 'i'
		UNION ALL SELECT concat(conname, pg_get_constraintdef(k.oid)) FROM own JOIN pg_constraint k ON conrelid = own.oid
		UNION ALL SELECT concat(pg_get_triggerdef(g.oid), tgenabled) FROM own JOIN pg_trigger g ON tgrelid = own.oid AND NOT tgisinternal
		ORDER BY 1`)
}

// load stops where a crash just after the restore's transaction would.
func load(t *testing.T, url string, content []byte) (strangers []string) {
	db, err := store.OpenMaintenance(t.Context(), url)
	must(t, err)
	defer db.Close()
	from, err := backup.Open(bytes.NewReader(content))
	must(t, err)
	strangers, err = from.Load(t.Context(), db, from.PublicKey)
	must(t, err)
	return strangers
}

func TestEveryRowRuleAndSequenceComesBack(t *testing.T) {
	t.Parallel()
	r, repo := registry(t)
	repo.Commit(gittest.Files{"lint/commands/odd.md": "---\ndescription: \"tab\\t nul\\0 \\\\. é\"\n---\n\\.\r\n"})
	r.Sync("m")
	r.Host("team")
	r.Token("ci", wire.RolePublisher, "team")
	r.Login(r.Session("someone@example.com"))
	r.Stop()
	want := contents(t, r.Config.DatabaseURL)

	// Neither side's habits matter, and the new owner is no superuser.
	content := save(t, server.Config{DatabaseURL: r.Config.DatabaseURL + "&DateStyle=SQL,DMY&IntervalStyle=sql_standard&client_encoding=LATIN1&pool_max_conns=1"})
	url := pgtest.EmptyURL(t)
	owner := query(t, url, `SELECT current_database()::text`)[0]
	execute(t, url, fmt.Sprintf(`CREATE ROLE %s LOGIN; ALTER DATABASE %[1]s OWNER TO %[1]s`, owner))
	load(t, strings.Replace(url, "user=orrery", "user="+owner, 1), content)
	if got := contents(t, url); !slices.Equal(got, want) {
		t.Fatalf("got\n%s\nwant\n%s", got, want)
	}
	if _, err := pgtest.Connect(t, url).Exec(t.Context(), `DELETE FROM audit`); err == nil || !strings.Contains(err.Error(), "append-only") {
		t.Fatalf("deleting the audit log: %v", err)
	}
}

// pausing calls during at the first write, which comes when the snapshot has been taken.
type pausing struct {
	bytes.Buffer
	during func()
}

func (p *pausing) Write(content []byte) (int, error) {
	if p.during != nil {
		p.during()
		p.during = nil
	}
	return p.Buffer.Write(content)
}

func TestABackupIsOneMomentAndHoldsNothingUp(t *testing.T) {
	t.Parallel()
	r, repo := registry(t)
	out := &pausing{during: func() {
		repo.Commit(servertest.Marketplace("lint", "format"))
		r.Sync("m")
		replica := r.Config
		replica.DataDir, replica.SecretFile = t.TempDir(), filepath.Join(r.Config.DataDir, "secret.json")
		servertest.Start(t, replica).Stop()
	}}
	_, err := server.Backup(t.Context(), r.Config, quiet, struct{ io.Writer }{out})
	must(t, err)
	if r.Listed("m") != "format=1.0.0 lint=1.0.0" {
		t.Fatal("the sync did not happen")
	}
	if listed := restart(t, r, out.Bytes()).Listed("m"); listed != "lint=1.0.0" {
		t.Fatalf("restored: %s", listed)
	}
}

// commits lists those that change a file, with their tags. A restore is a revision, and so may add one that changes none.
func commits(t *testing.T, r *servertest.Registry) (all string) {
	for _, plugin := range []string{"", "lint"} {
		git := gittest.NewRepo(t, t.TempDir())
		git.Git("-c", "http.extraHeader=Authorization: Bearer "+servertest.AdminToken, "fetch", r.URL+wire.GitPath("m", plugin), "refs/*:refs/*")
		all += git.Git("rev-list", "--all", "--", ".") + "\n" + git.Git("for-each-ref", "refs/tags")
	}
	return all
}

func TestClientsKeepWorkingAndNoNameIsReused(t *testing.T) {
	t.Parallel()
	r, repo := registry(t)
	ctx := t.Context()
	apply := func(laptop *client.Client, plan *client.Plan) string {
		defer plan.Close()
		approval, err := plan.Approve(plan.Fingerprint())
		must(t, err)
		applied, err := laptop.Apply(ctx, approval)
		must(t, err)
		return applied.Plugins[0].Fingerprint
	}
	newLaptop := func() *client.Client {
		laptop, err := client.New(client.Options{Home: t.TempDir(), RegistryURL: r.URL, Token: servertest.AdminToken, Transport: &http.Transport{DisableKeepAlives: true}})
		must(t, err)
		r.Must(laptop.AddMarketplace(ctx, client.NewMarketplace{Location: r.URL + "/m/m"}))
		plan, err := laptop.PlanInstall(ctx, "lint@m", "")
		must(t, err)
		apply(laptop, plan)
		return laptop
	}
	named := map[string]string{}
	release := func(version, script string) wire.IndexEntry {
		repo.Commit(servertest.Plugin("lint", version, script))
		r.Sync("m")
		entry := r.Index("m").Plugins[0]
		if named[entry.Version] != "" {
			t.Fatalf("%s is given to other content, after %v", entry.Version, slices.Sorted(maps.Keys(named)))
		}
		named[entry.Version] = entry.Fingerprint
		return entry
	}
	release("1.0.0", "kept")
	early, commitsThen, content := newLaptop(), commits(t, r), save(t, r.Config)
	release("1.0.0", "lost")
	release("1.1.0", "lost")
	late := newLaptop()
	commits(t, r) // so that the cache is ahead of the backup

	r = restart(t, r, content)
	if now := commits(t, r); now != commitsThen {
		t.Fatalf("the git view has\n%s\nbut had\n%s", now, commitsThen)
	}
	for _, laptop := range []*client.Client{early, late} {
		r.Must(laptop.RefreshMarketplaces(ctx))
	}
	for _, version := range []string{"1.1.0", "1.0.0"} {
		latest := release(version, "other")
		for _, laptop := range []*client.Client{early, late} {
			plan, err := laptop.PlanUpdate(ctx)
			if must(t, err); apply(laptop, plan) != latest.Fingerprint {
				t.Fatal("a client did not get the latest")
			}
		}
	}
}

func TestALostVersionIsNotGivenAfterTheFirstSyncEither(t *testing.T) {
	t.Parallel()
	r, forge := servertest.Start(t, server.Config{}), gittest.NewServer(t)
	home, elsewhere := forge.Repo("m.git"), forge.Repo("far.git")
	elsewhere.Commit(servertest.Plugin("far", "1.0.0", "kept"))
	files := servertest.Marketplace("lint", "idle")
	files[servertest.MarketplaceFile] = servertest.Listing("lint", "idle", fmt.Sprintf(`{"name": "far", "source": {"source": "git-subdir", "url": %q, "path": "far"}}`, elsewhere.URL))
	files["idle/dangling"] = gittest.Link("nowhere") // a problem, but it can be read
	home.Commit(files)
	r.Mirror("m", home.URL)
	release := func(repo *gittest.Repo, name, version, script string) (isPlain bool) {
		t.Helper()
		repo.Commit(servertest.Plugin(name, version, script))
		r.Sync("m")
		listed := r.Listed("m") + " "
		if !strings.Contains(listed, name+"="+version) {
			t.Fatalf("%s %s is not among %s", name, version, listed)
		}
		return strings.Contains(listed, name+"="+version+" ")
	}
	content := save(t, r.Config)
	if !release(home, "lint", "1.1.0", "lost") || !release(home, "lint", "1.2.0", "lost") || !release(elsewhere, "far", "1.1.0", "lost") {
		t.Fatal("the plain names were not given")
	}

	r = restart(t, r, content)
	forge.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		down := strings.Contains(request.URL.Path, "far.git")
		if down {
			w.WriteHeader(http.StatusNotFound)
		}
		return down
	})
	for range 2 {
		if problems := r.Sync("m").Problems; len(problems) != 2 {
			t.Fatalf("the problems are %v", problems)
		}
	}
	forge.Intercept(nil)
	for _, next := range []struct {
		repo          *gittest.Repo
		name, version string
		plain         bool
	}{
		{elsewhere, "far", "1.1.0", false},
		{home, "lint", "1.2.0", false},
		{home, "lint", "1.1.0", false},
		{elsewhere, "far", "1.2.0", true},
		{home, "lint", "1.3.0", true},
		{home, "idle", "1.1.0", true},
	} {
		if release(next.repo, next.name, next.version, "other") != next.plain {
			t.Errorf("after %s %s, it lists %s", next.name, next.version, r.Listed("m"))
		}
	}
}

func TestARestoreNeverGoesBackToAKeyThatItKnowsWasReplaced(t *testing.T) {
	t.Parallel()
	r, _ := registry(t)
	r.Stop()
	older, config := r.Config, emptied(t, r)
	older.DataDir = t.TempDir()
	file, err := os.ReadFile(filepath.Join(r.Config.DataDir, "secret.json"))
	must(t, errors.Join(err, secret.WriteFile(filepath.Join(older.DataDir, "secret.json"), file)))
	before := save(t, r.Config)
	key, err := server.RotateKey(t.Context(), r.Config, quiet)
	must(t, err)
	wantKey := func(config server.Config) {
		t.Helper()
		if got := query(t, config.DatabaseURL, `SELECT public_key FROM registry UNION ALL SELECT subject FROM audit WHERE action = 'key.rotate'`); !slices.Equal(got, []string{key.String(), key.String()}) {
			t.Errorf("the key and its rotations are %s, not %s", got, key)
		}
	}

	older.DatabaseURL = pgtest.EmptyURL(t)
	wantError(t, restore(t, older, save(t, r.Config)), "a copy from before a rotation")
	// An earlier backup cannot tell. This is the remedy that restore prints.
	must(t, restore(t, older, before))
	older.DataDir = r.Config.DataDir
	r.Must(server.RotateKey(t.Context(), older, quiet))
	wantKey(older)

	// This type takes the name of a table of River's, so the restore fails just after its transaction.
	execute(t, config.DatabaseURL, `CREATE TYPE river_migration AS ENUM ()`)
	wantError(t, restore(t, config, before), "next start will finish")
	wantKey(config)
}

func TestUnfinishedWorkIsTakenUp(t *testing.T) {
	t.Parallel()
	r, forge := servertest.Start(t, server.Config{}), gittest.NewServer(t)
	repo := forge.Repo("m.git")
	repo.Commit(servertest.Marketplace("lint"))
	r.Mirror("m", repo.URL)
	repo.Commit(servertest.Marketplace("lint", "format"))
	stalled := make(chan bool, 1)
	forge.Intercept(func(_ http.ResponseWriter, request *http.Request) bool {
		forge.Intercept(nil)
		stalled <- true
		<-request.Context().Done()
		return true
	})
	running, err := r.Admin.StartSync(t.Context(), "m")
	must(t, err)
	<-stalled
	queued, err := r.Admin.StartSync(t.Context(), "m")
	must(t, err)
	execute(t, r.Config.DatabaseURL, `
		INSERT INTO river_job (kind, args, queue, max_attempts, attempt, state, finalized_at) VALUES
			('waiting', '{"n": 1}', 'idle', 5, 2, 'retryable', NULL), ('working', '{"n": 2}', 'idle', 1, 1, 'running', NULL), ('done', '{}', 'idle', 1, 1, 'completed', now())`)
	content := save(t, r.Config)
	r.Stop()

	config := emptied(t, r)
	load(t, config.DatabaseURL, content)
	r = servertest.Start(t, config)
	r.Succeed(running, nil)
	r.Succeed(queued, nil)
	if listed := r.Listed("m"); !strings.Contains(listed, "format=") {
		t.Fatalf("listed: %s", listed)
	}
	servertest.Start(t, server.Config{DatabaseURL: config.DatabaseURL, SecretFile: filepath.Join(config.DataDir, "secret.json")}) // it must add none again
	jobs := query(t, config.DatabaseURL, `SELECT concat_ws(' ', kind, args, attempt, max_attempts, state) FROM river_job WHERE queue = 'idle' ORDER BY id`)
	if want := []string{`waiting {"n": 1} 2 5 available`, `working {"n": 2} 0 1 available`}; !slices.Equal(jobs, want) {
		t.Fatalf("the jobs are %q", jobs)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %q", err, want)
	}
}

func TestARefusedRestoreChangesNothing(t *testing.T) {
	t.Parallel()
	r, _ := registry(t)
	r.Stop()
	content, config := save(t, r.Config), emptied(t, r)
	for at := 20; at < len(content); at += len(content)/8 - 3 {
		flipped := slices.Clone(content)
		flipped[at] ^= 1
		for _, damaged := range [][]byte{flipped, content[:at], append(slices.Clone(content), '\n')} {
			if err := restore(t, config, damaged); !errors.Is(err, backup.ErrDamaged) {
				t.Fatalf("with damage at %d of %d: %v", at, len(content), err)
			}
		}
	}
	wantError(t, restore(t, config, nil), "not a backup")
	wantError(t, restore(t, config, []byte("-- PostgreSQL database dump")), "not a backup")
	wantError(t, restore(t, config, []byte("orrery backup 2\n")), "later Orrery")

	other := config
	other.SecretFile = filepath.Join(t.TempDir(), "other.json")
	wantError(t, restore(t, other, content), "other.json is missing")
	r.Must(secret.Create(other.SecretFile))
	wantError(t, restore(t, other, content), "not this registry's secret")
	if left := contents(t, config.DatabaseURL); len(left) > 0 {
		t.Fatalf("the database has %s", left)
	}

	before := contents(t, r.Config.DatabaseURL)
	wantError(t, restore(t, r.Config, content), "not empty")
	if !slices.Equal(contents(t, r.Config.DatabaseURL), before) {
		t.Fatal("a database in use was changed")
	}
	must(t, restore(t, config, content))
}

func TestOnlyARegistryThatThisVersionKnowsIsBackedUp(t *testing.T) {
	t.Parallel()
	r, _ := registry(t)
	r.Stop()
	execute(t, r.Config.DatabaseURL, `CREATE TABLE "Their notes" (id serial); INSERT INTO "Their notes" DEFAULT VALUES`)
	if strangers := load(t, pgtest.EmptyURL(t), save(t, r.Config)); !slices.Equal(strangers, []string{"Their notes"}) {
		t.Fatalf("left out: %q", strangers)
	}
	execute(t, r.Config.DatabaseURL, `UPDATE schema_migrations SET version = version + 1`)
	for url, want := range map[string]string{r.Config.DatabaseURL: "later Orrery", pgtest.EmptyURL(t): "no registry"} {
		_, err := server.Backup(t.Context(), server.Config{DatabaseURL: url}, quiet, io.Discard)
		wantError(t, err, want)
	}
}
