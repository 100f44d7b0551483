package catalog

import (
	"context"
	"fmt"
	"io"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/wire"
)

// PublicKey verifies what the catalog serves.
func (c *Catalog) PublicKey() signing.PublicKey { return c.keys.SigningKey().Public() }

// Keys lists every key that has been used, each with the word of the one before.
func (c *Catalog) Keys() wire.Keys { return wire.Keys{Keys: signing.Vouch(c.keys.Generations())} }

// Signature returns a release's .minisig, by the key in use. One by an earlier key is renewed when it is first
// asked for, so that no client need go on trusting a key that was replaced.
func (c *Catalog) Signature(ctx context.Context, caller *auth.Caller, ref Ref) ([]byte, error) {
	p, r, err := c.release(ctx, caller, ref)
	if err == nil {
		err = p.served(r)
	}
	if err != nil {
		return nil, err
	}
	signature, err := c.store.Signature(ctx, r.ID)
	generations := c.keys.Generations()
	earlier, key := generations[:len(generations)-1], generations[len(generations)-1]
	for _, old := range earlier {
		if err != nil || !old.Public().Made(signature) {
			continue
		}
		// What the old key did not sign, such as bytes changed in the database, the new one must not.
		digest, claim := signing.NewDigest(c.store.OpenTarball(ctx, p.in.ID, r.SHA256, r.Size)), signing.ReleaseClaim(p.in.Name, p.Name, r.Version, r.Fingerprint)
		if _, err := io.Copy(io.Discard, digest); err != nil {
			return nil, err
		}
		if err := old.Public().Verify(digest, signature, claim); err != nil {
			return nil, fmt.Errorf("not renewing the signature of %s: %w", claim, err)
		}
		signature = key.Sign(digest, claim)
		return signature, c.store.ReplaceSignature(ctx, r.ID, signature)
	}
	return signature, err
}
