// Package verify checks every stored release against its hash, its fingerprint and its signature.
package verify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/store"
)

const pageSize = 500

// Failure is a release that is not what was signed.
type Failure struct {
	Release store.StoredRelease
	Cause   error
}

func (f Failure) String() string {
	return fmt.Sprintf("%s@%s %s: %v", f.Release.Plugin, f.Release.Marketplace, f.Release.Version, f.Cause)
}

// Totals count releases. A purged one has no bytes to check.
type Totals struct {
	Sound, Failed, Purged int
	Bytes                 int64
}

// All works on every core, and reports failures one at a time. Its error means that it could not finish.
func All(ctx context.Context, db *store.Maintenance, keys []*signing.PrivateKey, report func(Failure)) (totals Totals, err error) {
	var counting sync.Mutex
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0) + 1) // one is usually waiting for the database
	for after := int64(0); ; {
		page, err := db.ReleasesAfter(ctx, after, pageSize)
		if len(page) == 0 {
			err = cmp.Or(workers.Wait(), err)
			return totals, err
		}
		after = page[len(page)-1].ID
		for _, release := range page {
			workers.Go(func() error {
				cause, gone, err := checkStored(ctx, db, release, keys)
				counting.Lock()
				defer counting.Unlock()
				switch {
				case err != nil || gone:
				case release.Purged:
					totals.Purged++
				case cause != nil:
					totals.Failed++
					report(Failure{release, cause})
				default:
					totals.Sound++
					totals.Bytes += release.Size
				}
				return err
			})
		}
	}
}

// checkStored tells a damaged release from one that a running server has just deleted, and from a database that fails.
func checkStored(ctx context.Context, db *store.Maintenance, release store.StoredRelease, keys []*signing.PrivateKey) (cause error, gone bool, err error) {
	if release.Purged {
		return nil, false, nil
	}
	if cause, err = check(db.OpenTarball(ctx, release), release, keys); cause == nil {
		return nil, false, err
	}
	now, err := db.ReleasesAfter(ctx, release.ID-1, 1)
	if len(now) == 0 || now[0].ID != release.ID || now[0].Purged {
		return nil, true, err
	}
	// A connection that dropped once looks like damage, but not twice.
	cause, err = check(db.OpenTarball(ctx, now[0]), now[0], keys)
	return cause, false, err
}

func check(tarball io.Reader, release store.StoredRelease, keys []*signing.PrivateKey) (cause, err error) {
	hash := sha256.New()
	digest := signing.NewDigest(io.TeeReader(tarball, hash))
	listing, unreadable := bundle.ListTarball(io.Discard, digest)
	// A read that failed above is tried again here, and tells its own cause.
	if _, err := io.Copy(io.Discard, digest); errors.Is(err, fault.NotFound) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("some or all of its bytes are missing"), nil
	} else if err != nil {
		return nil, err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != release.SHA256 {
		return fmt.Errorf("its bytes have the hash %s, not %s", got, release.SHA256), nil
	}
	if unreadable != nil {
		return fmt.Errorf("it cannot be unpacked: %w", unreadable), nil
	}
	if got := listing.Fingerprint(); got != release.Fingerprint {
		return fmt.Errorf("its files have the fingerprint %s, not %s", got, release.Fingerprint), nil
	}
	claim := signing.ReleaseClaim(release.Marketplace, release.Plugin, release.Version, release.Fingerprint)
	for _, key := range keys {
		if cause = key.Public().Verify(digest, release.Signature, claim); !errors.Is(cause, signing.ErrOtherKey) {
			break
		}
	}
	return cause, nil
}
