// Package clienttest has what the client's tests stand on: a registry that can be made to lie, a git
// server and a keychain, all on this machine.
package clienttest

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/testfs"
	"orrery.internal/orrery/internal/wire"
)

// Registry serves one marketplace, below a path prefix, from answers that a test can replace.
type Registry struct {
	// Base is the public URL, and URL the marketplace's.
	Base, URL, Name string
	Key             *signing.PrivateKey

	t        testing.TB
	mutex    sync.Mutex
	answers  map[string][]byte
	once     map[string][]byte
	releases map[string][]wire.Release
	revision int64
	tokens   []string
	requests int
	stalled  bool
	amend    func(*wire.Index)
}

// UpstreamName is what the source of every Registry calls its marketplace.
const UpstreamName = "upstream"

const prefix = "/plugins"

// Must fails the test if err is set.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// NewRegistry starts a registry with an empty marketplace.
func NewRegistry(t testing.TB, marketplace string) *Registry {
	r := &Registry{Name: marketplace, t: t, answers: map[string][]byte{}, once: map[string][]byte{}, releases: map[string][]wire.Release{}}
	server := httptest.NewServer(http.StripPrefix(prefix, http.HandlerFunc(r.serve)))
	t.Cleanup(server.Close)
	r.Base = server.URL + prefix
	r.URL = r.Base + "/m/" + marketplace
	r.ChangeKey()
	return r
}

func (r *Registry) serve(w http.ResponseWriter, request *http.Request) {
	r.mutex.Lock()
	r.requests++
	stalled := r.stalled
	r.mutex.Unlock()
	if stalled {
		<-request.Context().Done()
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if token, sent := strings.CutPrefix(request.Header.Get("Authorization"), "Bearer "); sent {
		r.tokens = append(r.tokens, token)
	}
	answer, found := r.once[request.URL.Path]
	if delete(r.once, request.URL.Path); !found {
		answer, found = r.answers[request.URL.Path]
	}
	if !found {
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = w.Write(answer)
}

// Requests counts those so far.
func (r *Registry) Requests() int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.requests
}

// Stall makes the registry take requests and never answer, or answer again.
func (r *Registry) Stall(stalled bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.stalled = stalled
}

// Amend has every later index pass through change, in the place of any earlier one.
func (r *Registry) Amend(change func(*wire.Index)) {
	r.amend = change
	r.signIndex()
}

// Tokens are those that came with requests so far.
func (r *Registry) Tokens() []string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.tokens)
}

// Get returns the answer for a path below Base.
func (r *Registry) Get(path string) []byte {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.answers[path])
}

// Set replaces the answer for a path.
func (r *Registry) Set(path string, answer []byte) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.answers[path] = answer
}

// SetOnce replaces the answer for the next request alone.
func (r *Registry) SetOnce(path string, answer []byte) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.once[path] = answer
}

// ChangeKey signs the index, and whatever is published next, with a new key.
func (r *Registry) ChangeKey() {
	var err error
	r.Key, err = signing.GenerateKey()
	Must(r.t, err)
	r.Set(wire.KeyPath, r.Key.Public().File())
	r.signIndex()
}

// Publish makes files the plugin's latest release, and returns its fingerprint.
func (r *Registry) Publish(plugin, version string, files testfs.Files) string {
	tree, _, err := bundle.Collect(files.FS(), ".", limit.Default())
	Must(r.t, err)
	var tarball bytes.Buffer
	listing, err := bundle.Pack(&tarball, tree)
	Must(r.t, err)
	r.PublishTarball(plugin, version, listing.Fingerprint(), tarball.Bytes())
	return listing.Fingerprint()
}

// PublishTarball signs any bytes as a release.
func (r *Registry) PublishTarball(plugin, version, fingerprint string, tarball []byte) {
	r.sign(wire.TarballPath(r.Name, plugin, version), tarball, signing.ReleaseClaim(r.Name, plugin, version, fingerprint))
	r.releases[plugin] = slices.Insert(r.releases[plugin], 0, wire.Release{Version: version, Fingerprint: fingerprint, State: wire.StateLive})
	answer, err := json.Marshal(wire.Plugin{Name: plugin, Releases: r.releases[plugin]})
	Must(r.t, err)
	latest, err := json.Marshal(r.releases[plugin][0])
	Must(r.t, err)
	path := "/api/v1/marketplaces/" + r.Name + "/plugins/" + plugin
	r.Set(path, answer)
	r.Set(path+"/releases/"+version, latest)
	r.signIndex()
}

func (r *Registry) sign(path string, content []byte, claim signing.Claim) {
	r.Set(path, content)
	r.Set(path+wire.SignatureSuffix, r.Key.Sign(signing.DigestOf(content), claim))
}

func (r *Registry) signIndex() {
	r.revision++
	index := wire.Index{Name: r.Name, UpstreamName: UpstreamName, Revision: r.revision}
	for _, name := range slices.Sorted(maps.Keys(r.releases)) {
		latest := r.releases[name][0]
		index.Plugins = append(index.Plugins, wire.IndexEntry{Name: name, Version: latest.Version, Fingerprint: latest.Fingerprint})
	}
	if r.amend != nil {
		r.amend(&index)
	}
	content, err := json.Marshal(index)
	Must(r.t, err)
	r.sign(wire.IndexPath(r.Name), content, signing.IndexClaim(r.Name, r.revision))
}
