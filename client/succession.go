package client

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"orrery.internal/orrery/internal/journal"
	"orrery.internal/orrery/internal/jsonfile"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/wire"
)

// maxGenerations ends a search through files that someone has made go round.
const maxGenerations = 1000

var successionSize = limit.Limit{Name: "key-list-size", Max: 1 << 20}

// successorFile holds the key that a registry's key has vouched for. A pin stays as it was written, and stands for its last successor.
func (c *Client) successorFile(api *wire.Client, key signing.PublicKey) string {
	return filepath.Join(c.ownDir(), "successors", fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, api.URL(), " ", key))))
}

// currentKey is the only one that a pin now accepts.
func (c *Client) currentKey(api *wire.Client, key signing.PublicKey) signing.PublicKey {
	for range maxGenerations {
		saved, _ := os.ReadFile(c.successorFile(api, key)) // without it, the registry is asked again
		next, err := signing.ParsePublicKey(string(saved))
		if err != nil {
			break
		}
		key = next
	}
	return key
}

// followKey asks the registry whether key has vouched for another, and remembers that for good.
func (c *Client) followKey(ctx context.Context, api *wire.Client, key signing.PublicKey) (signing.PublicKey, error) {
	var served wire.Keys
	content, err := api.Read(ctx, wire.KeysPath, successionSize)
	// An outage must not look like a key that nothing vouches for, which the user is told to replace.
	if err != nil && !RefusedWith(err, http.StatusNotFound) {
		return key, fmt.Errorf("asking whether the pinned key has a successor: %w", err)
	}
	if err != nil || jsonfile.Decode(content, &served) != nil {
		return key, nil //nolint:nilerr // then nothing vouches for another
	}
	next, file := key.Follow(served.Keys), c.successorFile(api, key)
	if next.String() == key.String() {
		return key, nil
	}
	return next, errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), journal.WriteFile(file, next.File(), 0o600))
}

// verify checks a signature, by the pinned key or by a successor that it has vouched for.
func (r *registry) verify(ctx context.Context, digest *signing.Digest, signature []byte, claim signing.Claim) error {
	err := r.key.Verify(digest, signature, claim)
	if !errors.Is(err, signing.ErrOtherKey) {
		return err
	}
	next, err := r.client.followKey(ctx, r.api, r.key)
	if err != nil {
		return err
	}
	return next.Verify(digest, signature, claim)
}
