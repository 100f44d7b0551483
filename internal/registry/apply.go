package registry

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/version"
	"orrery.internal/orrery/internal/wire"
)

// Change is what a sync found.
type Change struct {
	About store.About
	// Heads are what the branch holds. Tagged ones are older versions.
	Heads, Tagged []*Candidate
	// Unlist names the plugins that left the source.
	Unlist []string
	Mirror store.MirrorState
}

// Applied counts the releases that a change made, and those that it left waiting.
type Applied struct{ Made, Held int }

// Apply makes a change visible, as far as the marketplace's policy lets it.
func (r *Registry) Apply(ctx context.Context, lock *store.SyncLock, marketplaceID int64, change Change) (applied Applied, err error) {
	// A rename can hold the releases of a plugin that has not changed.
	names := slices.AppendSeq(slices.Clone(change.Unlist), maps.Values(renamesOf(change.About)))
	for _, candidate := range slices.Concat(change.Heads, change.Tagged) {
		names = append(names, candidate.Name)
	}
	err = lock.Transact(ctx, func(tx *store.Tx) error {
		v, err := r.open(ctx, tx, marketplaceID, names, 2*len(change.Heads)+len(change.Tagged))
		if err != nil {
			return err
		}
		v.follow(change)
		err = r.commit(ctx, v)
		applied = Applied{len(v.NewReleases), v.newlyHeld()}
		return err
	})
	return applied, err
}

// follow records what the marketplace's source holds.
func (v *reviser) follow(change Change) {
	v.About, v.Mirror = change.About, &change.Mirror
	v.followRenames()
	for _, c := range change.Heads {
		h, head := v.take(c)
		h.InputKey, h.Notes = c.InputKey, slices.Clip(c.Notes)
		v.moveBranch(h, head, c.Listing)
	}
	for _, c := range change.Tagged {
		if v.history(c.Name).Plugin != nil {
			v.take(c)
		}
	}
	for _, name := range change.Unlist {
		if h := v.history(name); h.Plugin != nil {
			h.Present = false
		}
	}
}

// moveBranch records that the branch, or a pick, now holds head. It has retreated from every release
// that it first held after that one, and from every higher version.
func (v *reviser) moveBranch(h *history, head *record, listing wire.Listing) {
	if h.Present = true; !head.Purged && !sameJSON(head.Listing, listing) {
		head.Listing, head.relisted = listing, true
	}
	if h.HeadID == head.ID {
		return
	}
	now := version.Parse(head.Declared)
	for _, r := range h.releases {
		later := head.BranchSince != 0 && r.BranchSince > head.BranchSince
		if r != head && r.BranchSince != 0 && (later || version.Parse(r.Declared).Compare(now) > 0) {
			r.Retreated = true
		}
		if r.ID == h.HeadID && r.Hold != nil && !r.Unreleased() {
			r.Hold = &store.Hold{Dropped: true, Rejected: r.Hold.Rejected}
		}
	}
	h.HeadID, head.BranchSince, head.BranchLast = head.ID, cmp.Or(head.BranchSince, v.before.NextRevision), v.before.NextRevision
	// Going back to an earlier release moves the latest just as a new one does, so the policy judges it too.
	if head.ID != h.LatestID && (head.Hold == nil || head.Hold.Dropped) {
		head.Hold = &store.Hold{}
	}
	head.Retreated = head.Retreated && head.ID != h.LatestID && !head.Unreleased()
}

// syncEvent names the first few of the releases made.
func (v *reviser) syncEvent() store.Event {
	summary := fmt.Sprintf("%d new releases, %d held, %d changes to the listing", len(v.NewReleases), v.newlyHeld(), len(v.Relisted))
	for _, name := range v.NewNames[:min(len(v.NewNames), 20)] {
		summary += "; " + name.Plugin + " " + name.Version
	}
	return store.Syncer.Did("marketplace.sync", v.before.Marketplace, v.Mirror.Commit, summary)
}
