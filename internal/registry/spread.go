package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/version"
	"orrery.internal/orrery/internal/wire"
)

// pick returns the one that the plugin follows, or nil.
func (h *history) pick() *store.Pick {
	if i := slices.IndexFunc(h.picks, func(p *store.Pick) bool { return p.Active }); i >= 0 {
		return h.picks[i]
	}
	return nil
}

// allows reports whether a release is one that a pick asks for.
func allows(pick *store.Pick, r *record) bool {
	if pick.Pinned || pick.Versions == "" {
		return pick.Versions == "" || pick.Versions == r.Version
	}
	within, _ := version.ParseRange(pick.Versions) // it was checked when the pick was made
	return within.Has(r.Version)
}

// wanted returns the source's release that a pick takes, or nil. Only a pin keeps a plugin that has left its source, or a yanked release.
func wanted(pick *store.Pick, theirs *history) *record {
	switch {
	case pick.Pinned:
		return theirs.find(func(r *record) bool { return allows(pick, r) && r.State.Served() })
	case !theirs.Listed:
		return nil
	case pick.Versions == "":
		return theirs.latest()
	}
	// Among equal versions the first wins: the latest, and then the newest.
	live := slices.DeleteFunc(slices.Clone(theirs.releases), func(r *record) bool { return r.State != wire.StateLive || r.Retreated })
	slices.Reverse(live)
	live = slices.Insert(live, 0, theirs.latest())
	candidates := make([]version.Candidate, len(live))
	for i, r := range live {
		candidates[i].Version = version.Parse(r.Version)
	}
	within, _ := version.ParseRange(pick.Versions)
	if best := within.Best(candidates); best >= 0 {
		return live[best]
	}
	return nil
}

// spread carries a mirror's revision into each marketplace that has picked from it, in the same transaction.
func (r *Registry) spread(ctx context.Context, source *reviser) error {
	var ids []int64
	names := map[int64][]string{}
	for _, pick := range source.before.Pickers {
		// A hosted marketplace may have the name of a mirror that is gone.
		if h := source.history(pick.Plugin); h.Plugin != nil && h.HeadID != 0 && len(h.picks) == 0 {
			ids, names[pick.MarketplaceID] = append(ids, pick.MarketplaceID), append(names[pick.MarketplaceID], pick.Plugin)
		}
	}
	for _, id := range slices.Compact(ids) {
		if err := r.spreadTo(ctx, source, id, names[id]); err != nil {
			return err
		}
	}
	return nil
}

func (r *Registry) spreadTo(ctx context.Context, source *reviser, marketplaceID int64, plugins []string) error {
	header, err := source.tx.Lock(ctx, marketplaceID)
	if errors.Is(err, fault.NotFound) {
		return nil
	}
	if err == nil && len(source.Revocations) > 0 {
		plugins, err = source.tx.Twins(ctx, marketplaceID, plugins)
	}
	if err != nil {
		return err
	}
	v, err := r.read(ctx, source.tx, header, plugins, len(plugins))
	if err != nil {
		return err
	}
	// These were read under the lock, and so are not the ones that the source saw.
	for i, pick := range v.before.Picks {
		if pick.Source == ident.Key(source.before.Name) && source.history(pick.Plugin).Plugin != nil {
			if err := v.followPick(ctx, source, &v.before.Picks[i]); err != nil {
				return err
			}
		}
	}
	return r.commit(ctx, v)
}

// followPick records what a pick's source now holds and has decided.
func (v *reviser) followPick(ctx context.Context, source *reviser, pick *store.Pick) error {
	h, theirs := v.history(pick.Plugin), source.history(pick.Plugin)
	if pick.Active && pick.SourceID == source.before.ID && mayShow(pick, &source.before.Marketplace, v.before.Audience) {
		if err := v.takeWanted(ctx, source, pick); err != nil {
			return err
		}
	}
	from := source.before.Name
	for _, r := range h.releases {
		v.inheritRevocation(source, h, r)
		if twin := theirs.withContent(r.Declared, r.Fingerprint); twin != nil && twin.State.Served() {
			inheritYank(from, r, twin.State == wire.StateYanked && (!pick.Pinned || !pick.Active || r.ID != h.HeadID), twin.Decision)
		}
	}
	if own := h.Deprecated; pick.Active && (own == nil || own.From != "") {
		if theirs.Deprecated == nil {
			h.Deprecated = nil
		} else if own == nil || !own.At.Equal(theirs.Deprecated.At) {
			h.Deprecated = inherited(*theirs.Deprecated, from)
		}
	}
	return nil
}

func inherited(decision wire.Decision, from string) *wire.Decision {
	decision.From = from
	return &decision
}

func (v *reviser) takeWanted(ctx context.Context, source *reviser, pick *store.Pick) error {
	h, theirs := v.history(pick.Plugin), source.history(pick.Plugin)
	target := wanted(pick, theirs)
	if target == nil {
		h.Present = false
		return nil
	}
	head := h.withContent(target.Declared, target.Fingerprint)
	if head == nil {
		candidate, err := v.copyFrom(ctx, source.before.Marketplace, theirs.Name, target)
		if err != nil {
			return err
		}
		_, head = v.take(candidate)
		v.Events = append(v.Events, store.Syncer.Did("pick.follow", v.before.Marketplace, h.Name+" "+head.Version, head.Fingerprint+" from="+source.before.Name))
	}
	v.moveBranch(h, head, target.Listing)
	return nil
}

// copyFrom copies a release's bytes, so that the pick outlives its source, and reads them, since the new signature must.
func (v *reviser) copyFrom(ctx context.Context, source store.Marketplace, plugin string, r *record) (*Candidate, error) {
	derived, err := v.tx.Derived(ctx, []int64{r.ID})
	if err != nil {
		return nil, err
	}
	c := &Candidate{
		Name: plugin, Declared: r.Declared, Fingerprint: r.Fingerprint, Derived: derived[r.ID], SHA256: r.SHA256, Size: r.Size,
		Provenance: r.Provenance, Extras: r.Extras, Listing: r.Listing, Words: WordsOf(plugin, derived[r.ID].Card, r.Listing),
		Digest: signing.NewDigest(v.tx.OpenTarball(ctx, source.ID, r.SHA256, r.Size)), firstSeen: r.CreatedAt, namedAs: r.Version,
	}
	if _, err := io.Copy(io.Discard, c.Digest); err != nil {
		return nil, fmt.Errorf("reading %s@%s %s: %w", plugin, source.Name, r.Version, err)
	}
	c.Provenance.PickedFrom = source.Name
	return c, v.tx.CopyTarball(ctx, source.ID, v.before.ID, r.SHA256)
}

func (v *reviser) inheritRevocation(source *reviser, h *history, r *record) {
	from := source.before.Name
	theirs, ours := source.revocationBy(from, r.Fingerprint), v.revocationBy(from, r.Fingerprint)
	if theirs == nil || ours == nil && !theirs.Active || ours != nil && ours.Decision.At.Equal(theirs.Decision.At) {
		return
	}
	decision := inherited(theirs.Decision, from)
	if theirs.Purged {
		decision.Action = wire.Purge
	}
	v.rule(from, h, r, *decision)
	v.noteInherited(h, r, decision)
}

// inheritYank records whether a source has a release yanked. It is kept for one that is still held here, too.
func inheritYank(from string, r *record, yanked bool, decision *wire.Decision) {
	switch {
	case yanked && r.SourceYank == nil:
		r.SourceYank = inherited(*decision, from)
	case !yanked && r.SourceYank != nil && ident.Key(r.SourceYank.From) == ident.Key(from):
		r.SourceYank = nil
	}
}

// applySourceYank makes a live release yanked while its source has it so.
func (v *reviser) applySourceYank(h *history, r *record) {
	switch {
	case r.SourceYank != nil && r.State == wire.StateLive:
		r.State, r.Decision = wire.StateYanked, r.SourceYank
	case r.SourceYank == nil && r.State == wire.StateYanked && r.Decision.From != "":
		r.State, r.Decision, r.cleared = wire.StateLive, &wire.Decision{Action: wire.Unyank, At: v.now, From: r.Decision.From}, true
	default:
		return
	}
	v.noteInherited(h, r, r.Decision)
}

func (v *reviser) noteInherited(h *history, r *record, d *wire.Decision) {
	v.Events = append(v.Events, store.Syncer.Did("release."+string(d.Action), v.before.Marketplace, h.Name+" "+r.Version, r.Fingerprint+" from="+d.From+" "+d.Reason))
}
