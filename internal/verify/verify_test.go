package verify_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/clienttest"
	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/pgtest"
	"orrery.internal/orrery/internal/secret"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/verify"
	"orrery.internal/orrery/internal/wire"
)

var must = clienttest.Must

func TestEachKindOfDamageIsNamed(t *testing.T) {
	const (
		itsChunks  = ` WHERE sha256 = (SELECT sha256 FROM releases JOIN plugins p ON p.id = plugin_id WHERE name = $1)`
		itsRelease = ` WHERE plugin_id = (SELECT id FROM plugins WHERE name = $1)`
	)
	damage := map[string]struct{ sql, want string }{
		"flipped":  {`UPDATE tarball_chunks SET content = set_byte(content, 40, get_byte(content, 40) # 1)` + itsChunks, "the hash"},
		"missing":  {`DELETE FROM tarball_chunks` + itsChunks, "missing"},
		"large":    {`DELETE FROM tarball_chunks` + itsChunks + ` AND position = 1`, "missing"},
		"short":    {`UPDATE tarball_chunks SET content = substr(content, 1, 50)` + itsChunks, "missing"},
		"misnamed": {`UPDATE releases SET fingerprint = 'sha256:00'` + itsRelease, "the fingerprint"},
		"unsigned": {`UPDATE releases SET signature = ''` + itsRelease, "unreadable"},
		"renamed":  {`UPDATE releases SET version = '2.0.0'` + itsRelease, "for something else"},
		"swapped":  {`UPDATE releases SET signature = (SELECT signature FROM releases ORDER BY id DESC LIMIT 1)` + itsRelease, "does not match its signature"},
	}
	names := slices.Collect(maps.Keys(damage))
	const sound = 510 // more than one page
	for i := range sound {
		names = append(names, fmt.Sprint("z", i))
	}
	files, noise := servertest.Marketplace(names...), make([]byte, 3*store.ChunkSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	files["large/noise"] = string(noise)
	r, repo := servertest.Start(t, server.Config{}), gittest.NewRepo(t, t.TempDir())
	repo.Commit(files)
	r.Mirror("m", repo.Dir)

	db, err := store.OpenMaintenance(t.Context(), r.Config.DatabaseURL)
	must(t, err)
	defer db.Close()
	run := func(keys ...*signing.PrivateKey) (verify.Totals, map[string]string) {
		failures := map[string]string{}
		totals, err := verify.All(t.Context(), db, keys, func(f verify.Failure) { failures[f.Release.Plugin] = f.String() })
		must(t, err)
		return totals, failures
	}
	keys, err := secret.Read(filepath.Join(r.Config.DataDir, "secret.json"))
	must(t, err)
	other, err := signing.GenerateKey()
	must(t, err)
	if totals, failures := run(other, keys.SigningKey(), other); totals.Sound != len(names) || len(failures) > 0 {
		t.Fatalf("under any generation: %+v, %v", totals, failures)
	}
	if totals, failures := run(other); totals.Failed != len(names) || !strings.Contains(failures["z0"], "another key") {
		t.Fatalf("under another key: %+v, %s", totals, failures["z0"])
	}

	r.Must(r.Admin.Decide(t.Context(), "m", wire.NewDecision{Action: wire.Purge, Reason: "A test", Releases: []wire.Subject{{Plugin: "z0", Version: "1.0.0"}}}))
	r.Must(r.Admin.Decide(t.Context(), "m", wire.NewDecision{Action: wire.Revoke, Reason: "A test", Releases: []wire.Subject{{Plugin: "flipped", Version: "1.0.0"}}}))
	conn := pgtest.Connect(t, r.Config.DatabaseURL)
	for plugin, d := range damage {
		r.Must(conn.Exec(t.Context(), d.sql, plugin))
	}
	totals, failures := run(keys.SigningKey())
	if totals.Sound != sound-1 || totals.Purged != 1 || totals.Failed != len(damage) {
		t.Errorf("got %+v", totals)
	}
	for plugin, d := range damage {
		if !strings.HasPrefix(failures[plugin], plugin+"@m ") || !strings.Contains(failures[plugin], d.want) {
			t.Errorf("%s: got %q, want %q", plugin, failures[plugin], d.want)
		}
	}
}
