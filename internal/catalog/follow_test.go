package catalog_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/pgtest"
	"orrery.internal/orrery/internal/secret"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/viewcache"
	"orrery.internal/orrery/internal/wire"
)

// world is a registry, and a replica's view of its database for catalogs that the test can look into.
type world struct {
	*servertest.Registry
	t       *testing.T
	db      *store.Store
	keys    *secret.Secret
	keyFile string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{Registry: servertest.Start(t, server.Config{}), t: t}
	w.db = must(store.Open(t.Context(), w.Config.DatabaseURL, slog.New(slog.DiscardHandler)))
	t.Cleanup(w.db.Close)
	w.keyFile = filepath.Join(t.TempDir(), "secret.json")
	w.keys = must(secret.Create(w.keyFile))
	return w
}

func (w *world) catalog() *catalog.Catalog {
	c := catalog.New(w.db, w.keys, viewcache.New(w.t.TempDir(), 1<<20), "http://registry.test")
	w.t.Cleanup(c.Close)
	return c
}

func (w *world) mirror(name string, files gittest.Files) *gittest.Repo {
	repo := gittest.NewRepo(w.t, w.t.TempDir())
	repo.Commit(files)
	w.Mirror(name, repo.Dir)
	return repo
}

func (w *world) decide(action wire.Action, plugin, version string) error {
	_, err := w.Admin.Decide(w.t.Context(), "m", wire.NewDecision{Action: action, Reason: "a test", Releases: []wire.Subject{{Plugin: plugin, Version: version}}})
	return err
}

func numbered(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint("p", i))
	}
	return names
}

func TestAThousandClientsCauseOneRebuildOfWhatChanged(t *testing.T) {
	w := newWorld(t)
	repo, c := w.mirror("m", servertest.Marketplace(numbered(30)...)), w.catalog()
	w.mirror("other", servertest.Marketplace("zebra"))
	rush := func(after, want string) {
		t.Helper()
		w.db.Invalidate()
		var clients sync.WaitGroup
		for range 500 {
			clients.Go(func() { must(c.Index(t.Context(), auth.Itself(), "m")) })
			clients.Go(func() { must(c.Search(t.Context(), auth.Itself(), wire.SearchQuery{Words: "zebra", Limit: 1})) })
		}
		clients.Wait()
		if got := c.TakeWork(); got != want {
			t.Errorf("after %s: %s; want %s", after, got, want)
		}
	}
	rush("a start", "snapshots=2 plugins=31 words=31 indexes=1")
	w.Token("unrelated", wire.RoleReader)
	rush("a new token", "snapshots=0 plugins=0 words=0 indexes=0")
	repo.Commit(servertest.Plugin("p7", "1.1.0", ""))
	w.Sync("m")
	rush("a new release", "snapshots=1 plugins=1 words=0 indexes=1")
	repo.Commit(gittest.Files{"p8/commands/heron.md": ""})
	w.Sync("m")
	rush("new words", "snapshots=1 plugins=1 words=1 indexes=1")
	w.Must(nil, w.decide(wire.Yank, "p7", "1.0.0"))
	rush("yanking an old release", "snapshots=1 plugins=1 words=0 indexes=0")
	w.Must(nil, w.decide(wire.Revoke, "p9", "1.0.0"))
	rush("a recall", "snapshots=1 plugins=1 words=0 indexes=1")
	w.Must(nil, w.db.MarkRestored(t.Context()))
	rush("a restore", "snapshots=2 plugins=31 words=0 indexes=1")
}

func TestAnIndexIsSignedWithTheCurrentKey(t *testing.T) {
	w := newWorld(t)
	w.mirror("m", servertest.Marketplace("a"))
	c, claim := w.catalog(), signing.IndexClaim("m", w.Index("m").Revision)
	for range 2 {
		key := must(secret.AddGeneration(w.keyFile))
		w.Must(nil, w.keys.Use(key.String()))
		index := must(c.Index(t.Context(), auth.Itself(), "m"))
		w.Must(nil, key.Verify(signing.DigestOf(index.Plain), index.Signature, claim))
	}
}

var animals = []string{"walrus", "heron", "gecko", "bison"}

// everything is all that a catalog says of the marketplaces m and n.
func everything(t *testing.T, c *catalog.Catalog) string {
	var all strings.Builder
	say := func(answer any, err error) { fmt.Fprintln(&all, string(must(json.Marshal(answer))), err) }
	for _, m := range []string{"m", "n"} {
		say(c.Index(t.Context(), auth.Itself(), m))
		for _, name := range numbered(6) {
			say(c.Plugin(t.Context(), auth.Itself(), m, name))
		}
	}
	for _, words := range append([]string{"", "p3", "herno", "bis gecko"}, animals...) {
		say(c.Search(t.Context(), auth.Itself(), wire.SearchQuery{Words: words, Limit: 20}))
	}
	say(c.Queue(t.Context(), auth.Itself(), wire.QueueQuery{All: true, Limit: 100}))
	return all.String()
}

func TestFollowingChangesGivesWhatAFreshStartDoes(t *testing.T) {
	w, random := newWorld(t), rand.New(rand.NewPCG(9, 9))
	files := func(step int) gittest.Files {
		files, entries := gittest.Files{}, []string{}
		for _, name := range numbered(6) {
			if name == "p0" || random.IntN(5) > 0 {
				entries = append(entries, fmt.Sprintf(`{"name": %q, "source": "./%[1]s", "category": "c%d", "description": "%s only%[2]d"}`,
					name, step*random.IntN(2), animals[random.IntN(4)]))
			}
			if step == 0 || random.IntN(3) == 0 {
				files[name+"/commands/go.md"] = fmt.Sprint(name, step)
			}
		}
		files[servertest.MarketplaceFile] = servertest.Listing(entries...)
		return files
	}
	repo, follower, db := w.mirror("m", files(0)), w.catalog(), pgtest.Connect(t, w.Config.DatabaseURL)
	actions := []wire.Action{wire.Yank, wire.Revoke, wire.Deprecate, wire.Unyank, wire.Reinstate, wire.Purge}
	decided := map[wire.Action]bool{}
	for step := 1; step <= 40; step++ {
		switch {
		case step%16 == 4:
			w.mirror("n", files(0))
		case step%16 == 12:
			w.Must(nil, w.Admin.RemoveMarketplace(t.Context(), "n"))
		case step == 30:
			w.Must(w.Admin.EditPolicy(t.Context(), "m", wire.PolicyEdit{Review: new(wire.ReviewAll)}))
		case step%2 == 1:
			repo.Commit(files(step))
			w.Sync("m")
		default: // those that the release's state rules out are refused
			for _, name := range numbered(6) {
				if p, err := w.Admin.Plugin(t.Context(), "m", name); err == nil {
					action, version := actions[random.IntN(len(actions))], p.Releases[random.IntN(len(p.Releases))].Version
					if action == wire.Deprecate {
						version = ""
					}
					decided[action] = w.decide(action, name, version) == nil || decided[action]
				}
			}
		}
		if step%5 == 0 && step < 40 { // so that some changes pile up
			continue
		}
		w.db.Invalidate()
		if got, want := everything(t, follower), everything(t, w.catalog()); got != want {
			t.Fatalf("step %d:\n%s\na fresh start gives\n%s", step, got, want)
		}
		var miscounted int
		w.Must(nil, db.QueryRow(t.Context(), `
			SELECT count(*) FROM words FULL JOIN (
				SELECT marketplace_id, word, count(*) FROM plugin_words w JOIN plugins p ON p.id = plugin_id AND listed,
					regexp_split_to_table(trim(concat_ws(' ', w.name, w.listing, w.components)), ' +') word GROUP BY 1, 2) truth USING (marketplace_id, word)
			WHERE plugins IS DISTINCT FROM count`).Scan(&miscounted))
		if miscounted > 0 {
			t.Fatalf("step %d: the vocabulary miscounts %d words", step, miscounted)
		}
		if docs, words, categories := follower.Held(); docs > 12*5/4 || words > 30 || categories > 15 {
			t.Fatalf("step %d: the corpus holds %d docs, %d words and %d categories, for at most 12 plugins", step, docs, words, categories)
		}
	}
	if !decided[wire.Yank] || !decided[wire.Revoke] || !decided[wire.Deprecate] {
		t.Errorf("too few decisions were taken: %v", decided)
	}
}

func TestTheCachesKeepToTheirLimits(t *testing.T) {
	w := newWorld(t)
	w.mirror("m", servertest.Marketplace(numbered(30)...))
	c := w.catalog()
	const limit = 4000
	c.LimitCaches(limit)
	for _, name := range numbered(30) {
		ref := catalog.Ref{Marketplace: "m", Plugin: name, Version: "1.0.0"}
		w.Must(c.Tarball(t.Context(), auth.Itself(), ref))
		w.Must(c.Files(t.Context(), auth.Itself(), ref))
	}
	for i, cache := range c.CacheSizes() {
		servertest.Eventually(t, cache.Name+" to be within its limit", func() bool {
			now := c.CacheSizes()[i]
			return now.Limit == limit && now.Bytes > 0 && now.Bytes <= limit
		})
	}
}

func TestNoCacheOutlivesARecallOrALossOfAccess(t *testing.T) {
	w := newWorld(t)
	w.mirror("m", servertest.Marketplace("walrus", "heron"))
	w.Must(w.Admin.AddHosted(t.Context(), wire.NewHosted{Name: "open", Audience: wire.AudiencePublic}))
	const who = "reader@example.com"
	w.Must(w.Admin.SetMember(t.Context(), "m", wire.Member{Who: who, Role: wire.RoleReader}))
	member := []string{"Authorization", "Bearer " + w.Login(w.Session(who))}
	expect := func(when, plugin string, want bool, headers ...string) {
		t.Helper()
		for path, sign := range map[string]string{
			wire.IndexPath("m"):                    plugin + "/1.0.0.tar.gz",
			wire.TarballPath("m", plugin, "1.0.0"): "",
			"/api/v1/marketplaces/m/plugins/" + plugin + "/releases/1.0.0/files": "run.sh",
			"/api/v1/search":                 plugin,
			"/api/v1/search?q=" + plugin[:4]: plugin,
			"/api/v1/search?q=x" + plugin:    plugin,
		} {
			answer := w.Do(http.MethodGet, path, "", headers...)
			if served := answer.Status == http.StatusOK && strings.Contains(answer.Body, sign); served != want {
				t.Errorf("%s, %s: %d %.200q", when, path, answer.Status, answer.Body)
			}
		}
	}
	expect("at first", "walrus", true, member...)
	w.Must(nil, w.decide(wire.Revoke, "walrus", "1.0.0"))
	expect("after a recall", "walrus", false, member...)
	expect("as a member", "heron", true, member...)
	w.Must(nil, w.Admin.RemoveMember(t.Context(), "m", who))
	expect("no longer a member", "heron", false, member...)
	for _, audience := range []wire.Audience{wire.AudiencePublic, wire.AudienceMembers} {
		w.Must(w.Admin.EditMirror(t.Context(), "m", wire.MirrorEdit{Audience: &audience}))
		expect("open to "+string(audience), "heron", audience == wire.AudiencePublic)
	}
}
