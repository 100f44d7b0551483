package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"time"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/policy"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

// reviser changes some plugins of one locked marketplace. Its callers state facts: what a branch holds, what was
// decided. Each release's state, each plugin's latest and all that is stored then follow from those, in commit.
type reviser struct {
	store.Revision
	tx     *store.Tx
	before *store.Before
	key    *signing.PrivateKey
	rules  *policy.Rules
	now    time.Time
	// byName has the histories by ident.Key, and plugins has them in a fixed order.
	byName  map[string]*history
	plugins []*history
	// revocations are the marketplace's, by fingerprint.
	revocations map[string][]*store.Revocation
	// renames are the marketplace file's, by ident.Key.
	renames map[string]string
	// reindexed is set by a change to the index that is not one to its listing.
	reindexed bool
}

// history is one plugin with all that it has been.
type history struct {
	// Plugin is nil until it has a release. was is how it was read, and zero for a new one.
	*store.Plugin
	was      store.Plugin
	releases []*record
	names    []store.ReleaseName
	owners   []string
	picks    []*store.Pick
}

// record is a release being revised.
type record struct {
	*store.Revisable
	was store.Standing
	// isNew, relisted and decided say what this revision has done to it.
	isNew, relisted, decided bool
	// cleared is set when it has just become fit to be the latest.
	cleared bool
	// words are known if its files have just been read.
	words *store.Words
}

// open locks a marketplace, and reads the named plugins. Each new plugin or release will take one of the ids.
func (r *Registry) open(ctx context.Context, tx *store.Tx, marketplaceID int64, plugins []string, ids int) (*reviser, error) {
	header, err := tx.Lock(ctx, marketplaceID)
	if err != nil {
		return nil, err
	}
	return r.read(ctx, tx, header, plugins, ids)
}

func (r *Registry) read(ctx context.Context, tx *store.Tx, header *store.Header, plugins []string, ids int) (*reviser, error) {
	before, err := tx.Read(ctx, header, plugins, ids)
	if err != nil {
		return nil, err
	}
	v := &reviser{
		tx: tx, before: before, key: r.secret.SigningKey(), rules: policy.New(before.Policy), now: time.Now().UTC(),
		byName: map[string]*history{}, revocations: map[string][]*store.Revocation{},
	}
	v.About, v.Number, v.renames = before.About, before.Revision, renamesOf(before.About)
	byID := map[int64]*history{}
	for i, p := range before.Plugins {
		h := v.history(p.Name)
		h.Plugin, h.was, byID[p.ID] = &before.Plugins[i], p, h
	}
	for _, r := range before.Releases {
		byID[r.PluginID].releases = append(byID[r.PluginID].releases, &record{Revisable: r, was: r.Standing})
	}
	for _, owner := range before.Owners {
		byID[owner.PluginID].owners = append(byID[owner.PluginID].owners, owner.Who)
	}
	for _, name := range before.Names {
		h := v.history(name.Plugin)
		h.names = append(h.names, name)
	}
	for i, pick := range before.Picks {
		h := v.history(pick.Plugin)
		h.picks = append(h.picks, &before.Picks[i])
	}
	for i, r := range before.Revocations {
		v.revocations[r.Fingerprint] = append(v.revocations[r.Fingerprint], &before.Revocations[i])
	}
	return v, nil
}

func (v *reviser) history(name string) *history {
	key := ident.Key(name)
	if v.byName[key] == nil {
		v.byName[key] = &history{}
		v.plugins = append(v.plugins, v.byName[key])
	}
	return v.byName[key]
}

// existing yields the histories that have a plugin.
func (v *reviser) existing(yield func(*history) bool) {
	for _, h := range v.plugins {
		if h.Plugin != nil && !yield(h) {
			return
		}
	}
}

// find returns the first release that matches, or nil.
func (h *history) find(matches func(*record) bool) *record {
	if i := slices.IndexFunc(h.releases, matches); i >= 0 {
		return h.releases[i]
	}
	return nil
}

func (h *history) latest() *record { return h.find(func(r *record) bool { return r.ID == h.LatestID }) }

func (h *history) head() *record { return h.find(func(r *record) bool { return r.ID == h.HeadID }) }

func (h *history) named(version string) *record {
	return h.find(func(r *record) bool { return r.Version == version })
}

func (h *history) withContent(declared, fingerprint string) *record {
	return h.find(func(r *record) bool { return r.Declared == declared && r.Fingerprint == fingerprint })
}

// commit settles every plugin and stores the result, here and in each marketplace that has picked one.
func (r *Registry) commit(ctx context.Context, v *reviser) error {
	if err := v.conclude(ctx); err != nil {
		return err
	}
	if err := v.tx.Write(ctx, v.before.Marketplace, &v.Revision); err != nil {
		return err
	}
	return r.spread(ctx, v)
}

// conclude works out what there is to store.
func (v *reviser) conclude(ctx context.Context) error {
	// All of these come first, since one plugin's revocation can hold another's releases.
	for h := range v.existing {
		for _, r := range h.releases {
			v.applyRevocations(h, r)
		}
	}
	for h := range v.existing {
		v.settle(h)
	}
	if err := v.index(ctx); err != nil {
		return err
	}
	for h := range v.existing {
		v.noteChanges(h)
	}
	if v.reindexed || len(v.Relisted) > 0 || v.Mirror != nil && (v.before.Revision == 0 || !sameJSON(v.before.About, v.About)) {
		v.Number = v.before.NextRevision
	}
	v.announce()
	return nil
}

func (v *reviser) noteChanges(h *history) {
	for _, r := range h.releases {
		if !r.isNew && (r.relisted || r.Standing != r.was) {
			v.ChangedReleases = append(v.ChangedReleases, r.Revisable)
		}
	}
	if h.was.ID == 0 {
		v.NewPlugins = append(v.NewPlugins, h.Plugin)
	} else if !sameJSON(h.was, *h.Plugin) {
		v.ChangedPlugins = append(v.ChangedPlugins, h.Plugin)
	}
	moved := h.LatestID != h.was.LatestID
	if moved || h.Listed != h.was.Listed || h.Listed && !sameJSON(h.Listing, h.was.Listing) {
		v.Relisted = append(v.Relisted, store.Entry{Plugin: h.Plugin, Retained: moved})
	}
	if h.Listed && !h.was.Listed {
		v.MoreListed++
	} else if h.was.Listed && !h.Listed {
		v.MoreListed--
	}
	v.reindexed = v.reindexed || h.Deprecated != h.was.Deprecated
}

// sameJSON compares as the database would give the values back: an empty list is no list.
func sameJSON[T store.About | store.Plugin | *store.Hold | wire.Listing | wire.Policy](a, b T) bool {
	first, _ := json.Marshal(a) // these types always marshal
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}
