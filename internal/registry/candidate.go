package registry

import (
	"cmp"
	"slices"
	"time"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/powers"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/stock"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/version"
	"orrery.internal/orrery/internal/wire"
)

// Candidate is a plugin as a source has it, packed.
type Candidate struct {
	Name, Declared, Fingerprint string
	// Versioned says that its manifest declares a version.
	Versioned bool
	store.Derived
	// Weight is about how many bytes of memory it holds.
	Weight     int64
	SHA256     string
	Size       int64
	Digest     *signing.Digest
	Provenance wire.Provenance
	// Authors published or tagged it, and so cannot approve it.
	Authors  []string
	Extras   stock.Extras
	Listing  wire.Listing
	Words    store.Words
	InputKey string
	Notes    []string
	// A picked one was first seen, and named, in its source.
	firstSeen time.Time
	namedAs   string
}

// Tarball is the candidate's, as it is stored.
func (c *Candidate) Tarball(content *Spool) store.Tarball {
	return store.Tarball{SHA256: c.SHA256, Fingerprint: c.Fingerprint, Size: c.Size, Content: content.Reader()}
}

func (v *reviser) takeID() int64 {
	id := v.before.FreeIDs[0]
	v.before.FreeIDs = v.before.FreeIDs[1:]
	return id
}

// take finds or makes a candidate's plugin and release. A new release is held until it has been judged.
func (v *reviser) take(c *Candidate) (*history, *record) {
	h := v.history(c.Name)
	if h.Plugin == nil {
		// The name keeps this spelling for good, since signatures repeat it.
		h.Plugin = &store.Plugin{ID: v.takeID(), Name: c.Name, Listing: c.Listing}
		v.followPlace(h, placeOf(c.Provenance))
	}
	r := h.withContent(c.Declared, c.Fingerprint)
	if r == nil {
		r = v.make(h, c)
	}
	// A tag may list the same release differently.
	if r.words == nil && (r.isNew || c.Provenance.Tag == "") {
		r.words = &c.Words
	}
	return h, r
}

func (v *reviser) make(h *history, c *Candidate) *record {
	name, summary := v.name(h, c), powers.Of(c.Card)
	made := &store.NewRelease{Derived: c.Derived, Signature: v.key.Sign(c.Digest, signing.ReleaseClaim(v.before.Name, h.Name, name, c.Fingerprint))}
	made.Revisable = store.Revisable{
		Listing: c.Listing, Provenance: c.Provenance, Authors: c.Authors, Warnings: summary.Warnings, Servers: summary.Servers,
		Release: store.Release{
			ID: v.takeID(), PluginID: h.ID, Version: name, Declared: c.Declared, Fingerprint: c.Fingerprint, SHA256: c.SHA256, Size: c.Size,
			Standing: store.Standing{State: wire.StateHeld, Hold: &store.Hold{}}, CreatedAt: cmp.Or(c.firstSeen, v.now), Extras: c.Extras, PowersKey: c.PowersKey,
		},
	}
	r := &record{Revisable: &made.Revisable, isNew: true}
	h.releases, v.NewReleases = append(h.releases, r), append(v.NewReleases, made)
	return r
}

// name gives content the name that it had before, or else one that nothing has ever had.
func (v *reviser) name(h *history, c *Candidate) string {
	taken := make(map[string]bool, len(h.names))
	for _, name := range h.names {
		if name.Declared == c.Declared && name.Fingerprint == c.Fingerprint {
			return name.Version
		}
		taken[name.Version] = true
	}
	free := cmp.Or(c.namedAs, c.Declared)
	for n, unsure := max(2, v.before.NameFloor), v.mayBeForgotten(h, c, taken); unsure || taken[free]; n++ {
		free, unsure = version.Name(c.Declared, n), false
	}
	name := store.ReleaseName{Plugin: ident.Key(h.Name), Version: free, Declared: c.Declared, Fingerprint: c.Fingerprint}
	h.names, v.NewNames = append(h.names, name), append(v.NewNames, name)
	return free
}

// mayBeForgotten reports whether a mirror may have given a candidate's plain version in the time that a restore lost.
// Until the plugin has been read again, that is any version. After that, it is any up to one whose plain name was passed over.
func (v *reviser) mayBeForgotten(h *history, c *Candidate, taken map[string]bool) bool {
	if v.Mirror == nil {
		return false
	}
	return v.before.Restored || slices.Contains(v.before.Unread, ident.Key(h.Name)) || slices.ContainsFunc(h.names, func(name store.ReleaseName) bool {
		return !taken[name.Declared] && (name.Declared == c.Declared || version.Parse(name.Declared).Compare(version.Parse(c.Declared)) > 0)
	})
}
