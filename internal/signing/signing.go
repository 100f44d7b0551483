// Package signing signs and verifies tarballs and indexes, in minisign's format (Ed25519 over BLAKE2b).
//
// The trusted comment says what the bytes are, so a signature cannot be moved to another release:
//
//	orrery release marketplace=M plugin=P version=V fingerprint=F
//	orrery index marketplace=M revision=N
//	orrery key successor=K
//
// No value in a comment holds a space or a line break; names and versions are checked when read.
package signing

import (
	"bytes"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"aead.dev/minisign"
)

// Claim is a signature's trusted comment.
type Claim string

// ReleaseClaim says that a tarball is this release.
func ReleaseClaim(marketplace, plugin, version, fingerprint string) Claim {
	return Claim(fmt.Sprintf("orrery release marketplace=%s plugin=%s version=%s fingerprint=%s", marketplace, plugin, version, fingerprint))
}

// IndexClaim says that a marketplace.json is this revision of a marketplace.
func IndexClaim(marketplace string, revision int64) Claim {
	return Claim(fmt.Sprintf("orrery index marketplace=%s revision=%d", marketplace, revision))
}

// Digest hashes what is read through it, so that a big file is signed or verified in one pass.
type Digest struct{ reader *minisign.Reader }

// NewDigest starts a digest of r. Read it to its end before signing or verifying.
func NewDigest(r io.Reader) *Digest { return &Digest{minisign.NewReader(r)} }

// DigestOf is the finished digest of content.
func DigestOf(content []byte) *Digest {
	digest := NewDigest(bytes.NewReader(content))
	_, _ = io.Copy(io.Discard, digest) // memory cannot fail
	return digest
}

func (d *Digest) Read(p []byte) (int, error) { return d.reader.Read(p) }

// PrivateKey signs. As text it is an unencrypted minisign secret key.
type PrivateKey struct{ key minisign.PrivateKey }

// GenerateKey makes a new key.
func GenerateKey() (*PrivateKey, error) {
	_, key, err := minisign.GenerateKey(rand.Reader)
	return &PrivateKey{key}, err
}

// MarshalText implements encoding.TextMarshaler.
func (k *PrivateKey) MarshalText() ([]byte, error) { return k.key.MarshalText() }

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *PrivateKey) UnmarshalText(text []byte) error { return k.key.UnmarshalText(text) }

// Public returns the key that verifies k's signatures.
func (k *PrivateKey) Public() PublicKey { return PublicKey{k.key.Public().(minisign.PublicKey)} }

// seedOffset is where the Ed25519 seed starts in minisign's format for a secret key.
const seedOffset = 62

// Derive makes 32 secret bytes for another purpose, by HKDF-SHA256 of the key's seed. They tell nothing of the key.
func (k *PrivateKey) Derive(salt []byte, purpose string) ([]byte, error) {
	text, err := k.MarshalText()
	if err != nil {
		return nil, err
	}
	_, line, _ := strings.Cut(string(text), "\n")
	fields, err := base64.StdEncoding.DecodeString(line)
	if err != nil {
		return nil, err
	}
	return hkdf.Key(sha256.New, fields[seedOffset:][:ed25519.SeedSize], salt, purpose, sha256.Size)
}

// Sign returns the content of a .minisig file.
func (k *PrivateKey) Sign(digest *Digest, claim Claim) []byte {
	return digest.reader.SignWithComments(k.key, string(claim), "signature from an Orrery registry")
}

// PublicKey verifies.
type PublicKey struct{ key minisign.PublicKey }

// ParsePublicKey reads a key's one line, or a whole minisign.pub file.
func ParsePublicKey(text string) (PublicKey, error) {
	words := strings.Fields(text)
	var k PublicKey
	if len(words) == 0 || k.key.UnmarshalText([]byte(words[len(words)-1])) != nil {
		return PublicKey{}, errors.New("not a minisign public key, which is 56 characters and starts with RW")
	}
	return k, nil
}

// String is the key's one line, as `minisign -P` takes it.
func (k PublicKey) String() string { return k.key.String() }

// ID is the short name that minisign prints for the key.
func (k PublicKey) ID() string { return fmt.Sprintf("%016X", k.key.ID()) }

// File is the content of minisign.pub.
func (k PublicKey) File() []byte {
	return fmt.Appendf(nil, "untrusted comment: minisign public key %s\n%s\n", k.ID(), k)
}

// The ways a signature can fail.
var (
	ErrOtherKey   = errors.New("signed by another key")
	ErrTampered   = errors.New("the content does not match its signature")
	ErrOtherClaim = errors.New("the signature is for something else")
)

// Made reports whether a signature says that it is k's. Only Verify tells whether it is.
func (k PublicKey) Made(signature []byte) bool {
	var unverified minisign.Signature
	return unverified.UnmarshalText(signature) == nil && unverified.KeyID == k.key.ID()
}

// Verify checks that signature is k's, over digest, and says exactly claim.
func (k PublicKey) Verify(digest *Digest, signature []byte, claim Claim) error {
	var unverified minisign.Signature
	if err := unverified.UnmarshalText(signature); err != nil {
		return fmt.Errorf("%w: the signature is unreadable", ErrTampered)
	}
	if unverified.KeyID != k.key.ID() {
		return fmt.Errorf("%w: %016X, not %s", ErrOtherKey, unverified.KeyID, k.ID())
	}
	if !digest.reader.Verify(k.key, signature) {
		return ErrTampered
	}
	if Claim(unverified.TrustedComment) != claim {
		return fmt.Errorf("%w: it says %q, not %q", ErrOtherClaim, unverified.TrustedComment, claim)
	}
	return nil
}
