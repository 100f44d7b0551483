package secret

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"orrery.internal/orrery/internal/signing"
)

// Generations are the signing keys, oldest first, up to the one in use. Until Use says otherwise, that is the file's last.
func (s *Secret) Generations() []*signing.PrivateKey {
	if inUse := s.inUse.Load(); inUse != nil {
		return *inUse
	}
	return s.SigningKeys
}

// SigningKey is the generation in use. It is the same pointer until that changes.
func (s *Secret) SigningKey() *signing.PrivateKey {
	generations := s.Generations()
	return generations[len(generations)-1]
}

func (s *Secret) generationOf(publicKey string) int {
	return slices.IndexFunc(s.SigningKeys, func(key *signing.PrivateKey) bool { return key.Public().String() == publicKey })
}

// Holds reports whether a public key is that of any generation.
func (s *Secret) Holds(publicKey string) bool { return s.generationOf(publicKey) >= 0 }

// Follow takes up the generation that the database names. It fails while the file lacks that one.
func (s *Secret) Follow(ctx context.Context, claim Claim) error {
	key, err := claim(ctx, "")
	if err != nil || key == s.SigningKey().Public().String() {
		return err
	}
	// Asked again in turn, since a slow answer from before a rotation would bring the replaced key back.
	s.switching.Lock()
	defer s.switching.Unlock()
	if key, err = claim(ctx, ""); err != nil {
		return err
	}
	return s.Use(key)
}

var errOtherKey = errors.New("use this database's secret file, as it is since the last rotation")

// Use signs with the generation that has this public key. It reads the file again, since the key may be new.
func (s *Secret) Use(publicKey string) error {
	if s.SigningKey().Public().String() == publicKey {
		return nil
	}
	now, err := Read(s.file)
	if err != nil {
		return err
	}
	at := now.generationOf(publicKey)
	if at < 0 {
		return fmt.Errorf("%s holds the signing key %s, but the database belongs to %s; %w", s.file, now.SigningKey().Public(), publicKey, errOtherKey)
	}
	s.inUse.Store(new(now.SigningKeys[:at+1]))
	return nil
}

// AddGeneration adds a signing key to a file. No server uses it until the database names it.
func AddGeneration(name string) (signing.PublicKey, error) {
	s, err := Read(name)
	if err != nil {
		return signing.PublicKey{}, err
	}
	key, err := signing.GenerateKey()
	if err != nil {
		return signing.PublicKey{}, err
	}
	s.SigningKeys = append(s.SigningKeys, key)
	content, err := s.encode()
	if err != nil {
		return signing.PublicKey{}, err
	}
	return key.Public(), rewrite(name, content)
}

// rewrite keeps the file's owner and mode, so that a server can still read what root has changed.
func rewrite(name string, content []byte) error {
	name, err := filepath.EvalSymlinks(name)
	if err != nil {
		return err
	}
	was, err := os.Stat(name)
	if err != nil {
		return err
	}
	return replace(name, func(file *os.File) error {
		if owner, ok := was.Sys().(*syscall.Stat_t); ok && os.Geteuid() == 0 {
			err = file.Chown(int(owner.Uid), int(owner.Gid))
		}
		_, failure := file.Write(content)
		return errors.Join(err, failure, file.Chmod(was.Mode().Perm()))
	})
}
