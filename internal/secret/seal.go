package secret

import (
	"context"
	"crypto/cipher"
	"encoding/json"
	"errors"
	"slices"

	"golang.org/x/crypto/chacha20poly1305"

	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/wire"
)

// Seal encrypts a credential so that it opens only with the same label. It asks the database for the
// generation first, so that after a rotation not even a replica that is behind uses a replaced key.
func (s *Secret) Seal(ctx context.Context, claim Claim, label string, credential *wire.Credential) ([]byte, error) {
	if err := s.Follow(ctx, claim); errors.Is(err, errOtherKey) {
		return nil, fault.Unavailable.Errorf("this replica's secret file lacks the key in use, so it stores no credential; try again once it has the new file")
	} else if err != nil {
		return nil, err
	}
	generations := s.Generations()
	aead, err := s.cipherOf(generations, len(generations)-1)
	if err != nil {
		return nil, err
	}
	plain, err := json.Marshal(credential) //nolint:gosec // encrypted below
	nonce := random(aead.NonceSize())
	return aead.Seal(nonce, nonce, plain, []byte(label)), err
}

// Unseal decrypts what Seal made under any generation.
func (s *Secret) Unseal(label string, sealed []byte) (*wire.Credential, error) {
	plain, err := s.open(s.Generations(), label, sealed)
	if err != nil {
		// Another replica may have followed a rotation sooner.
		if now, unread := Read(s.file); unread == nil {
			plain, err = s.open(now.SigningKeys, label, sealed)
		}
	}
	if err != nil {
		return nil, err
	}
	var credential wire.Credential
	return &credential, json.Unmarshal(plain, &credential)
}

func (s *Secret) open(generations []*signing.PrivateKey, label string, sealed []byte) ([]byte, error) {
	for i := range slices.Backward(generations) {
		aead, err := s.cipherOf(generations, i)
		if err != nil {
			return nil, err
		}
		if size := aead.NonceSize(); len(sealed) > size {
			if plain, err := aead.Open(nil, sealed[:size], sealed[size:], []byte(label)); err == nil {
				return plain, nil
			}
		}
	}
	return nil, errors.New("the stored credential cannot be decrypted; give every replica the newest secret file, or give the credential again")
}

func (s *Secret) cipherOf(generations []*signing.PrivateKey, i int) (aead cipher.AEAD, err error) {
	key := s.CredentialKey
	if i > 0 {
		if key, err = generations[i].Derive(s.CredentialKey, "orrery credentials"); err != nil {
			return nil, err
		}
	}
	return chacha20poly1305.NewX(key)
}
