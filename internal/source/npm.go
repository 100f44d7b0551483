package source

import (
	"cmp"
	"context"
	"crypto/sha1" //nolint:gosec // the only checksum that old packages have
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"orrery.internal/orrery/internal/marketplace"
	"orrery.internal/orrery/internal/version"
)

type npmPackage struct {
	Tags     map[string]string `json:"dist-tags"`
	Versions map[string]struct {
		Dist struct{ Tarball, Integrity, Shasum string }
	}
}

// npm fetches a package's own files. It runs none of its scripts and installs none of its dependencies.
func (s *Session) npm(ctx context.Context, from marketplace.Source) (*Snapshot, error) {
	if strings.Contains(from.Package, "://") {
		return s.archive(ctx, from.Package, sha256Checksum(""))
	}
	registry := cmp.Or(from.Registry, s.options.NPMRegistry)
	if registry == "" {
		return nil, errors.New("the npm source names no registry; --npm-registry sets the usual one")
	}
	address, to, err := s.named(strings.TrimSuffix(registry, "/") + "/" + url.PathEscape(from.Package))
	if err != nil {
		return nil, err
	}
	var published npmPackage
	header := http.Header{"Accept": {"application/vnd.npm.install-v1+json, application/json"}}
	if err := s.getJSON(ctx, request{destination: to, url: to.text, header: header}, s.options.Limits.MarketplaceSize, &published); err != nil {
		return nil, fmt.Errorf("cannot fetch %s: %w", address, err)
	}
	chosen, found := published.choose(cmp.Or(from.Version, "latest"))
	if !found {
		return nil, fmt.Errorf("the npm package %s has no version %q", from.Package, cmp.Or(from.Version, "latest"))
	}
	dist := published.Versions[chosen].Dist
	want := checksum{"SHA-1", sha1.New, strings.ToLower(dist.Shasum)}
	for integrity := range strings.FieldsSeq(dist.Integrity) {
		if encoded, ok := strings.CutPrefix(integrity, "sha512-"); ok {
			sum, _ := base64.StdEncoding.DecodeString(encoded) // a broken one matches nothing
			want = checksum{"SHA-512", sha512.New, cmp.Or(hex.EncodeToString(sum), encoded)}
		}
	}
	snapshot, err := s.archive(ctx, dist.Tarball, want)
	if err != nil {
		return nil, err
	}
	snapshot.Version = chosen
	return snapshot, nil
}

// choose reads wanted as npm does: a tag, or else a range, in which the version tagged latest comes before any higher one.
func (p *npmPackage) choose(wanted string) (string, bool) {
	if tagged, found := p.Tags[wanted]; found {
		_, found = p.Versions[tagged]
		return tagged, found
	}
	within, err := version.ParseRange(wanted)
	if err != nil {
		return "", false
	}
	latest := p.Tags["latest"]
	if _, found := p.Versions[latest]; found && within.Has(latest) {
		return latest, true
	}
	var candidates []version.Candidate
	for _, name := range slices.Sorted(maps.Keys(p.Versions)) {
		candidates = append(candidates, version.Candidate{Version: version.Parse(name)})
	}
	best := within.Best(candidates)
	if best < 0 {
		return "", false
	}
	return candidates[best].Version.Name, true
}
