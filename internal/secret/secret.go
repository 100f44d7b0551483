// Package secret keeps the one file that lives outside the database: every generation of the signing
// key and, apart from them, the key that encrypts stored credentials.
//
// Credentials are encrypted by XChaCha20-Poly1305: in the first generation with that key itself, and in each later
// one with a key derived from both it and the generation's signing key. So a rotation replaces the two together.
package secret

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/crypto/chacha20poly1305"

	"orrery.internal/orrery/internal/signing"
)

const formatVersion = 1

// Secret is the file's content.
type Secret struct {
	Version int `json:"version"`
	// SigningKeys come oldest first.
	SigningKeys   []*signing.PrivateKey `json:"signingKeys"`
	CredentialKey []byte                `json:"credentialKey"`

	file      string
	inUse     atomic.Pointer[[]*signing.PrivateKey]
	switching sync.Mutex
}

// Claim records a public key in the database if it has none, and returns the one that it has.
// An empty key only asks.
type Claim func(ctx context.Context, publicKey string) (string, error)

// Open reads the file, making it only for a database that has never had one, and checks that the two belong together.
func Open(ctx context.Context, name string, claim Claim) (*Secret, error) {
	known, err := claim(ctx, "")
	if err != nil {
		return nil, err
	}
	s, err := Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		if known != "" {
			return nil, fmt.Errorf("the database belongs to the signing key %s, but %s is missing; restore that file from a backup or another replica", known, name)
		}
		s, err = Create(name)
	}
	if err != nil {
		return nil, err
	}
	if known, err = claim(ctx, s.SigningKey().Public().String()); err != nil {
		return nil, err
	}
	return s, s.Use(known)
}

// Read reads the file, and asks no database.
func Read(name string) (*Secret, error) {
	content, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	s := Secret{file: name}
	if json.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &s) != nil || s.Version != formatVersion ||
		len(s.SigningKeys) == 0 || slices.Contains(s.SigningKeys, nil) || len(s.CredentialKey) != chacha20poly1305.KeySize {
		return nil, fmt.Errorf("%s is damaged, or from a later Orrery; it is left untouched", name)
	}
	return &s, nil
}

// Generate returns the content of a new file.
func Generate() ([]byte, error) {
	key, err := signing.GenerateKey()
	if err != nil {
		return nil, err
	}
	return (&Secret{Version: formatVersion, SigningKeys: []*signing.PrivateKey{key}, CredentialKey: random(chacha20poly1305.KeySize)}).encode()
}

func (s *Secret) encode() ([]byte, error) {
	content, err := json.MarshalIndent(s, "", "  ")
	return append(content, '\n'), err
}

// Create makes a new file. It never replaces one.
func Create(name string) (*Secret, error) {
	if _, err := os.Lstat(name); err == nil {
		return nil, fmt.Errorf("%s exists, and a secret is never replaced", name)
	}
	content, err := Generate()
	if err != nil {
		return nil, err
	}
	if err := WriteFile(name, content); err != nil {
		return nil, err
	}
	return Read(name)
}

func random(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.Read(content) // it never fails
	return content
}
