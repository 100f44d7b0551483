package secret_test

import (
	"context"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/chacha20poly1305"

	"orrery.internal/orrery/internal/secret"
	"orrery.internal/orrery/internal/wire"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// answers is a database that names each of these keys in turn, and then stays at the last.
func answers(keys ...string) secret.Claim {
	return func(context.Context, string) (string, error) {
		key := keys[0]
		keys = keys[min(1, len(keys)-1):]
		return key, nil
	}
}

// rotated gives a replica that started before a rotation, and one that started after it.
func rotated(t *testing.T) (behind, ahead *secret.Secret) {
	file := filepath.Join(t.TempDir(), "secret.json")
	behind = must(secret.Create(file))
	must(secret.AddGeneration(file))
	return behind, must(secret.Read(file))
}

func keyOf(s *secret.Secret) string { return s.SigningKey().Public().String() }

// Stored credentials depend on every detail of this.
func TestEachGenerationsKeyIsAsSpecified(t *testing.T) {
	first, second := rotated(t)
	line := strings.Split(string(must(second.SigningKey().MarshalText())), "\n")[1]
	seed := must(base64.StdEncoding.DecodeString(line))[62:94]
	for s, key := range map[*secret.Secret][]byte{
		first:  first.CredentialKey,
		second: must(hkdf.Key(sha256.New, seed, first.CredentialKey, "orrery credentials", 32)),
	} {
		sealed := must(s.Seal(t.Context(), answers(keyOf(s)), "label", &wire.Credential{Password: "p"}))
		if plain, err := must(chacha20poly1305.NewX(key)).Open(nil, sealed[:24], sealed[24:], []byte("label")); string(plain) != `{"password":"p"}` {
			t.Errorf("with %d generations: %s, %v", len(s.SigningKeys), plain, err)
		}
	}
}

func TestAReplicaThatIsBehindOpensWhatIsNewAndSealsWithTheNewKey(t *testing.T) {
	behind, ahead := rotated(t)
	sealed := must(ahead.Seal(t.Context(), answers(keyOf(ahead)), "label", &wire.Credential{Password: "p"}))
	if opened, err := behind.Unseal("label", sealed); err != nil || opened.Password != "p" {
		t.Errorf("%v, %v", opened, err)
	}
	if _, err := behind.Unseal("another label", sealed); err == nil {
		t.Error("it opens with another label")
	}
	if must(behind.Seal(t.Context(), answers(keyOf(ahead)), "label", &wire.Credential{})); keyOf(behind) != keyOf(ahead) {
		t.Error("it sealed with the replaced key")
	}
}

func TestASlowAnswerDoesNotBringAReplacedKeyBack(t *testing.T) {
	behind, ahead := rotated(t)
	now := keyOf(ahead)
	if err := ahead.Follow(t.Context(), answers(keyOf(behind), now)); err != nil || keyOf(ahead) != now {
		t.Errorf("it signs with %s, and not %s: %v", keyOf(ahead), now, err)
	}
}
