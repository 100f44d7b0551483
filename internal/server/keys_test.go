package server_test

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/pgtest"
	"orrery.internal/orrery/internal/secret"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/wire"
)

func servedKey(t *testing.T, r *servertest.Registry) signing.PublicKey {
	key, err := signing.ParsePublicKey(r.Get(wire.KeyPath).Body)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func rotate(t *testing.T, config server.Config, replicas ...*servertest.Registry) signing.PublicKey {
	t.Helper()
	key, err := server.RotateKey(t.Context(), config, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range replicas {
		servertest.Eventually(t, "the new key", func() bool { return servedKey(t, r).String() == key.String() })
	}
	return key
}

func install(t *testing.T, laptop *client.Client, plugin string) error {
	plan, err := laptop.PlanInstall(t.Context(), plugin, "")
	if err != nil {
		return err
	}
	defer plan.Close()
	approval, err := plan.Approve(plan.Fingerprint())
	if err == nil {
		_, err = laptop.Apply(t.Context(), approval)
	}
	return err
}

func TestClientsFollowARotationAndNeverGoBack(t *testing.T) {
	t.Parallel()
	registry, repo := servertest.Start(t, server.Config{}), gittest.NewRepo(t, t.TempDir())
	repo.Commit(servertest.Marketplace("a", "b", "c", "damaged"))
	registry.Mirror("m", repo.Dir)
	first, path := servedKey(t, registry), wire.TarballPath("m", "a", "1.0.0")
	kept := registry.Get(path + wire.SignatureSuffix).Body
	newLaptop := func() *client.Client {
		laptop, err := client.New(client.Options{Home: t.TempDir(), RegistryURL: registry.URL, Token: servertest.AdminToken})
		registry.Must(nil, err)
		registry.Must(laptop.AddMarketplace(t.Context(), client.NewMarketplace{Location: registry.URL + "/m/m", Key: first.String()}))
		return laptop
	}
	laptop, db := newLaptop(), pgtest.Connect(t, registry.Config.DatabaseURL)
	registry.Must(db.Exec(t.Context(), `
		UPDATE tarball_chunks SET content = overlay(content PLACING '\xff' FROM 5)
		WHERE sha256 = (SELECT sha256 FROM releases WHERE plugin_id = (SELECT id FROM plugins WHERE name = 'damaged'))`))

	rotate(t, registry.Config, registry)
	third := rotate(t, registry.Config, registry)
	registry.Must(nil, install(t, laptop, "a"))
	registry.Must(nil, install(t, newLaptop(), "b")) // given the first key, as an old page of instructions would
	if pinned, err := laptop.PinRegistry(t.Context(), registry.URL, first.String()); err != nil || pinned.Key != third.String() {
		t.Errorf("a login pins %v, %v", pinned, err)
	}
	var served wire.Keys
	registry.Must(nil, json.Unmarshal([]byte(registry.Get(wire.KeysPath).Body), &served))
	release, tarball := registry.Index("m").Plugins[0], signing.DigestOf([]byte(registry.Get(path).Body))
	claim := signing.ReleaseClaim("m", "a", "1.0.0", release.Fingerprint)
	err := errors.Join(first.Verify(tarball, []byte(kept), claim), third.Verify(tarball, []byte(registry.Get(path+wire.SignatureSuffix).Body), claim))
	if err != nil || len(served.Keys) != 3 || served.Keys[0].Key != first.String() {
		t.Errorf("the old release: %v; the keys: %+v", err, served)
	}
	if status := registry.Get(wire.TarballPath("m", "damaged", "1.0.0") + wire.SignatureSuffix).Status; status != http.StatusInternalServerError {
		t.Errorf("bytes that the old key never signed got a signature: %d", status)
	}

	// As whoever has stolen the first key would.
	registry.Must(db.Exec(t.Context(), `UPDATE registry SET public_key = $1, changes = changes + 1`, first.String()))
	servertest.Eventually(t, "the first key", func() bool { return servedKey(t, registry).String() == first.String() })
	if err := install(t, laptop, "c"); !errors.Is(err, signing.ErrOtherKey) {
		t.Errorf("with the replaced key: %v", err)
	}
}

func TestAReplicaWithoutTheNewKeyIsNotReadyUntilItHasIt(t *testing.T) {
	t.Parallel()
	first := servertest.Start(t, server.Config{})
	own, copied := filepath.Join(first.Config.DataDir, "secret.json"), filepath.Join(t.TempDir(), "secret.json")
	distribute := func() {
		content, err := os.ReadFile(own)
		first.Must(nil, errors.Join(err, secret.WriteFile(copied, content)))
	}
	distribute()
	second := servertest.Start(t, server.Config{DatabaseURL: first.Config.DatabaseURL, SecretFile: copied})
	key := rotate(t, first.Config, first)
	awaitStatus(t, second, "/readyz", http.StatusServiceUnavailable)
	if _, err := second.Admin.AddReceiver(t.Context(), wire.NewReceiver{URL: first.URL}); err == nil || !strings.Contains(err.Error(), "lacks the key in use") {
		t.Errorf("storing a secret with the replaced key: %v", err)
	}
	distribute()
	if awaitStatus(t, second, "/readyz", http.StatusOK); servedKey(t, second).String() != key.String() {
		t.Error("it is ready with another key")
	}

	// A key that is only added is not used, even by a replica that starts with it.
	waiting, err := secret.AddGeneration(own)
	first.Must(nil, err)
	distribute()
	second.Stop()
	if second = servertest.Start(t, second.Config); servedKey(t, second).String() != key.String() {
		t.Error("a waiting key is in use")
	}
	if rotate(t, first.Config, first, second).String() != waiting.String() {
		t.Error("the waiting key was passed over")
	}
}

func TestNothingNewOpensWithAReplacedSecret(t *testing.T) {
	t.Parallel()
	first, forge, ctx := servertest.Start(t, server.Config{}), gittest.NewServer(t), t.Context()
	repo := forge.Repo("m.git")
	repo.Commit(servertest.Marketplace("lint"))
	forge.Intercept(gittest.RequirePassword("password"))
	own, copied := filepath.Join(first.Config.DataDir, "secret.json"), filepath.Join(t.TempDir(), "secret.json")
	content, err := os.ReadFile(own)
	first.Must(nil, errors.Join(err, secret.WriteFile(copied, content)))
	stolen, err := secret.Read(copied)
	first.Must(nil, err)
	db := pgtest.Connect(t, first.Config.DatabaseURL)
	store := func(name string) {
		first.Succeed(first.Admin.AddMirror(ctx, wire.NewMirror{Name: name, Source: repo.URL, Credential: &wire.Credential{Password: "password"}}))
		first.Must(first.Admin.MakeWebhook(ctx, name))
		first.Must(first.Admin.AddReceiver(ctx, wire.NewReceiver{Marketplace: name, URL: forge.URL}))
	}
	opened := func(keys *secret.Secret, name string) (count int) {
		var credential, webhook, receiver []byte
		first.Must(nil, db.QueryRow(ctx, `
			SELECT credential, webhook_secret, sealed FROM mirrors JOIN receivers USING (marketplace_id) JOIN marketplaces m ON m.id = marketplace_id
			WHERE name = $1`, name).Scan(&credential, &webhook, &receiver))
		for label, sealed := range map[string][]byte{name: credential, "webhook of " + name: webhook, "a receiver of notices": receiver} {
			if _, err := keys.Unseal(label, sealed); err == nil {
				count++
			}
		}
		return count
	}

	store("before")
	rotate(t, first.Config) // with no wait for the replica to follow
	store("after")
	rotate(t, first.Config, first)
	current, err := secret.Read(own)
	first.Must(nil, err)
	if got := [...]int{opened(stolen, "before"), opened(stolen, "after"), opened(current, "before"), opened(current, "after")}; got != [...]int{3, 0, 3, 3} {
		t.Errorf("the old and the new file open %v", got)
	}
	first.Sync("before")
	first.Sync("after")
}

func TestARotationThatReplicasCouldNotFollowIsRefused(t *testing.T) {
	t.Parallel()
	registry := servertest.Start(t, server.Config{})
	file, db := filepath.Join(registry.Config.DataDir, "secret.json"), pgtest.Connect(t, registry.Config.DatabaseURL)
	refused := func(config server.Config, why string) {
		t.Helper()
		_, err := server.RotateKey(t.Context(), config, slog.New(slog.DiscardHandler))
		keys, unread := secret.Read(file)
		registry.Must(nil, unread)
		if err == nil || !strings.Contains(err.Error(), why) || len(keys.SigningKeys) != 1 {
			t.Errorf("%v, leaving %d keys", err, len(keys.SigningKeys))
		}
	}
	refused(server.Config{DatabaseURL: registry.Config.DatabaseURL, SecretFile: file}, "new-key")
	registry.Must(db.Exec(t.Context(), `UPDATE schema_migrations SET version = version - 1`))
	refused(registry.Config, "earlier Orrery")
}
