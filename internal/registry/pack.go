package registry

import (
	"crypto/sha256"
	"encoding/hex"
	"io"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/plugin"
	"orrery.internal/orrery/internal/release"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/stock"
	"orrery.internal/orrery/internal/store"
)

// Pack makes a candidate of a draft, whether mirrored or uploaded. upstream is what its dependencies call
// their marketplace. The tarball may spill into dir; the caller discards it, even after an error.
func Pack(draft *release.Draft, upstream, dir string, limits *limit.Set) (*Candidate, *Spool, error) {
	tarball := &Spool{dir: dir}
	packed, err := draft.Pack(tarball)
	if err == nil {
		err = tarball.finish()
	}
	if err != nil {
		return nil, tarball, err
	}
	files, err := draft.Tree()
	if err != nil {
		return nil, tarball, err
	}
	sum, digest := sha256.New(), signing.NewDigest(tarball.Reader())
	if _, err := io.Copy(sum, digest); err != nil {
		return nil, tarball, spoolError(err)
	}
	return &Candidate{
		Name: packed.Plugin.Name, Versioned: packed.Plugin.Version != "", Derived: Derive(packed.Plugin, packed.Files), Weight: packed.Plugin.Weight,
		Declared: packed.Version, Fingerprint: packed.Files.Fingerprint(), Listing: packed.Listing, Notes: packed.Problems,
		Words: WordsOf(packed.Plugin.Name, &packed.Plugin.Card, packed.Listing), Extras: stock.ExtrasOf(files, upstream, limits),
		SHA256: hex.EncodeToString(sum.Sum(nil)), Size: tarball.size, Digest: digest,
	}, tarball, nil
}

// Derive picks what is stored of the reader's result.
func Derive(p *plugin.Plugin, files bundle.Listing) store.Derived {
	return store.Derived{ReaderVersion: plugin.ReaderVersion, Agents: p.Agents, Logo: p.Logo, PowersKey: p.Card.PowersKey(files), Card: &p.Card}
}
