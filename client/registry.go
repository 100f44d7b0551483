package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"orrery.internal/orrery/internal/jsonfile"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/version"
	"orrery.internal/orrery/internal/wire"
)

var signatureSize = limit.Limit{Name: "signature-size", Max: 8 << 10}

// registry is one marketplace in an Orrery registry. It returns nothing that it has not verified.
type registry struct {
	api         *wire.Client
	marketplace string
	key         signing.PublicKey
	client      *Client
}

// splitLocation cuts a registry's …/m/NAME into its public URL and the marketplace's name.
func splitLocation(location string) (base, marketplace string) {
	at := strings.LastIndex(location, "/m/")
	if at < 0 {
		return location, ""
	}
	return location[:at], location[at+len("/m/"):]
}

func (c *Client) connect(source Source) (*registry, error) {
	base, marketplace := splitLocation(source.Location)
	token := ""
	target, errTarget := url.Parse(base)
	trusted, errTrusted := url.Parse(strings.TrimSpace(c.options.RegistryURL))
	if errTarget == nil && errTrusted == nil && wire.SameOrigin(target, trusted) {
		token = c.options.Token
	}
	if token == "" && c.options.TokenFor != nil {
		var err error
		if token, err = c.options.TokenFor(base); err != nil {
			return nil, err
		}
	}
	transport := c.options.Transport
	if token == "" && c.options.SpareTokenFor != nil && errTarget == nil && wire.Confidential(target) {
		transport = spareToken{transport, target, sync.OnceValue(func() string { return c.options.SpareTokenFor(base) })}
	}
	api, err := wire.NewClient(base, token, transport)
	return &registry{api: api, marketplace: marketplace, client: c}, err
}

func (c *Client) openRegistry(source Source) (*registry, error) {
	r, err := c.connect(source)
	if err != nil {
		return nil, err
	}
	if r.key, err = signing.ParsePublicKey(source.Key); err != nil {
		return nil, fmt.Errorf("the key of %s is %w", source, err)
	}
	r.key = c.currentKey(r.api, r.key)
	return r, nil
}

// pinnedKey is the key that this machine already trusts for the source's registry.
func (h *home) pinnedKey(source Source) string {
	base, _ := splitLocation(source.Location)
	var known []Source
	if name, added := h.marketplaceOf(source); added {
		known = append(known, h.Marketplaces[name])
	}
	for _, name := range sortedNames(h.Marketplaces) {
		known = append(known, h.Marketplaces[name])
	}
	if key := h.Registries[base]; key != "" {
		known = append(known, Source{Kind: SourceRegistry, Location: source.Location, Key: key})
	}
	for _, name := range sortedNames(h.Plugins) {
		known = append(known, h.Plugins[name].Source)
	}
	for _, path := range sortedNames(h.Handed) {
		known = append(known, h.Handed[path].Source)
	}
	for _, other := range known {
		if otherBase, _ := splitLocation(other.Location); other.Kind == SourceRegistry && otherBase == base {
			return other.Key
		}
	}
	return ""
}

// withKey gives a registry the key that is pinned for it or, on first use, the one that it serves.
func (c *Client) withKey(ctx context.Context, h *home, source Source) (Source, error) {
	if source.Kind != SourceRegistry {
		return source, nil
	}
	if source.Key = h.pinnedKey(source); source.Key != "" {
		return source, nil
	}
	r, err := c.connect(source)
	if err != nil {
		return Source{}, err
	}
	if r.key, err = servedKey(ctx, r.api); err != nil {
		return Source{}, fmt.Errorf("getting the key of %s: %w (if this is a git repository, end its URL with .git)", source, err)
	}
	source.Key = r.key.String()
	return source, nil
}

// signedIndex is a verified marketplace.json.
type signedIndex struct {
	wire.Index
	content, signature []byte
}

// index asks again while the answer fails its signature or is older than a revision seen. A sync can fall between
// the two requests, and one replica can be a second behind another, so that is no alarm until it has lasted longer.
func (r *registry) index(ctx context.Context, seen int64) (*signedIndex, error) {
	index, err := r.indexOnce(ctx)
	for wait := 40 * time.Millisecond; wait < time.Second && (errors.Is(err, signing.ErrTampered) || err == nil && index.Revision < seen); wait *= 2 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
		index, err = r.indexOnce(ctx)
	}
	if err != nil {
		return nil, r.explain("the index of "+r.marketplace, err)
	}
	return index, nil
}

func (r *registry) indexOnce(ctx context.Context) (*signedIndex, error) {
	index, path := &signedIndex{}, wire.IndexPath(r.marketplace)
	var requests errgroup.Group
	requests.Go(func() (err error) {
		index.signature, err = r.api.Read(ctx, path+wire.SignatureSuffix, signatureSize)
		return err
	})
	requests.Go(func() (err error) {
		index.content, err = r.api.Read(ctx, path, r.client.limits.MarketplaceSize)
		return err
	})
	if err := requests.Wait(); err != nil {
		return nil, err
	}
	var verified errgroup.Group
	verified.Go(func() error {
		return r.verify(ctx, signing.DigestOf(index.content), index.signature, signing.IndexClaim(r.marketplace, revisionIn(bytes.NewReader(index.content))))
	})
	unparsed := jsonfile.Decode(index.content, &index.Index)
	if err := verified.Wait(); err != nil { // a bad signature is the better explanation
		return nil, err
	}
	return index, unparsed
}

// choose finds the best release in a range, among the preferred ones if it can. The answer is unsigned until download proves it.
func (r *registry) choose(ctx context.Context, plugin, wanted string, preferred func(wire.Release) bool) (*wire.Release, error) {
	versions, err := version.ParseRange(wanted)
	if err != nil {
		return nil, err
	}
	answer, err := r.api.Plugin(ctx, r.marketplace, plugin)
	if err != nil {
		return nil, r.explain(plugin+"@"+r.marketplace, err)
	}
	candidates := make([]version.Candidate, len(answer.Releases))
	var live []string
	for i, release := range answer.Releases {
		if release.State == wire.StateLive {
			live = append(live, release.Version)
		}
		candidates[i] = version.Candidate{Version: version.Parse(release.Version), ExactOnly: release.Retreated || release.State != wire.StateLive}
	}
	best := versions.Best(candidates)
	switch {
	case best < 0 && len(live) == 0:
		return nil, fmt.Errorf("version %s of %s was %w; it has no live release", wanted, plugin, ErrNotFound)
	case best < 0:
		return nil, fmt.Errorf("version %s of %s was %w; the newest are %s", wanted, plugin, ErrNotFound, strings.Join(live[:min(len(live), 10)], ", "))
	}
	for i := range candidates {
		candidates[i].ExactOnly = candidates[i].ExactOnly || !preferred(answer.Releases[i])
	}
	if better := versions.Best(candidates); better >= 0 {
		best = better
	}
	switch chosen := &answer.Releases[best]; {
	case chosen.State == wire.StateRevoked:
		return nil, Revocation{r.location(), decisionOn(chosen).Reason}.refusal(plugin, chosen.Version)
	case !chosen.State.Served():
		return nil, fmt.Errorf("%s %s is %s, so it cannot be installed; a reviewer reads it with `orrery admin diff %[1]s@%[4]s --version %[2]s`",
			plugin, chosen.Version, chosen.State, r.marketplace)
	default:
		return chosen, nil
	}
}

func (r *registry) location() string { return r.api.URL() + wire.PagePath(r.marketplace, "") }

func decisionOn(release *wire.Release) *wire.Decision {
	return cmp.Or(release.Decision, &wire.Decision{})
}

// download streams a release to w. Unless it returns nil, what it wrote must not be opened.
func (r *registry) download(ctx context.Context, w io.Writer, plugin string, release Release, size int64) error {
	what, path := plugin+" "+release.Version, wire.TarballPath(r.marketplace, plugin, url.PathEscape(release.Version))
	var signature []byte
	var signed errgroup.Group
	signed.Go(func() (err error) {
		signature, err = r.api.Read(ctx, path+wire.SignatureSuffix, signatureSize)
		return err
	})
	body, err := r.api.Open(ctx, path)
	if err == nil {
		defer body.Close()
	}
	if err = cmp.Or(err, signed.Wait()); err != nil {
		return r.explain(what, err)
	}
	// Files that do not compress make a tarball a little larger than they are.
	bound := r.client.limits.PluginSize
	bound.Max += bound.Max/100 + r.client.limits.PluginFiles.Max*256
	digest := signing.NewDigest(bound.Reader(body))
	meter := &meter{Progress{What: what, Total: size}, r.client.options.Progress}
	if _, err := io.Copy(io.MultiWriter(w, meter), digest); err != nil {
		return fmt.Errorf("downloading %s: %w", what, err)
	}
	if err := r.verify(ctx, digest, signature, signing.ReleaseClaim(r.marketplace, plugin, release.Version, release.Fingerprint)); err != nil {
		return r.explain("the tarball of "+what, err)
	}
	return nil
}

type meter struct {
	progress Progress
	report   func(Progress)
}

func (m *meter) Write(p []byte) (int, error) {
	m.progress.Bytes += int64(len(p))
	m.report(m.progress)
	return len(p), nil
}

// explain adds what to do next.
func (r *registry) explain(what string, err error) error {
	refusal, _ := errors.AsType[*wire.Error](err)
	switch {
	case errors.Is(err, signing.ErrOtherKey):
		return fmt.Errorf("refusing %s: it is %w, the pinned key, and that has not vouched for it. If the registry's admins changed their key, get it from them and run "+
			"`orrery marketplace add %s/m/%s --key KEY`", what, err, r.api.URL(), r.marketplace)
	case errors.Is(err, signing.ErrTampered), errors.Is(err, signing.ErrOtherClaim):
		return fmt.Errorf("refusing %s: %w. It may have been tampered with; tell the admins of %s", what, err, r.api.URL())
	case RefusedWith(err, http.StatusGone):
		return fmt.Errorf("%s is %w, and is served no more: %w", what, ErrRevoked, err)
	case refusal != nil && refusal.Status >= http.StatusUnauthorized && refusal.Status <= http.StatusNotFound:
		return fmt.Errorf("%s: %w (for a private marketplace, %s)", what, err, wire.HowToSignIn(r.api.URL()))
	}
	return fmt.Errorf("%s: %w", what, err)
}
