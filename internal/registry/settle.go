package registry

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/policy"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/version"
	"orrery.internal/orrery/internal/wire"
)

// settle brings a plugin's releases, its latest and its listing in line with the facts. Doing it twice changes nothing.
func (v *reviser) settle(h *history) {
	for _, r := range h.releases {
		v.applySourceYank(h, r)
	}
	latest := h.latest()
	if latest == nil || latest.State != wire.StateLive {
		// Falling back needs no review. Without a latest to fall back from, what waits goes on waiting.
		latest = h.best(nil, func(r *record) bool { return latest != nil || r.Hold == nil })
	}
	latest = h.best(latest, func(r *record) bool { return r.cleared && r.Hold == nil })
	for _, r := range h.releases {
		if r.cleared && r.Hold != nil && r.Hold.Dropped && h.outranks(r, latest) {
			r.Hold = &store.Hold{Rejected: r.Hold.Rejected}
		}
	}
	// The others are compared with the latest, so they are judged again whenever it moves.
	for moved := true; moved; {
		if h.DueAt, moved = nil, false; latest != nil {
			latest.Hold, latest.Retreated = nil, latest.Retreated && latest.ID != h.HeadID
		}
		for _, r := range h.waiting() {
			if v.judge(h, r, latest) && h.outranks(r, latest) {
				latest, moved = r, true
				break
			}
		}
	}
	if h.LatestID = 0; latest != nil {
		h.LatestID, h.Listing = latest.ID, latest.Listing
	}
	if h.DueAt != nil && h.was.DueAt != nil && h.DueAt.Equal(*h.was.DueAt) {
		h.DueAt = h.was.DueAt // in whichever zone it was read
	}
	h.Listed = h.Present && latest != nil && v.rules.Admits(h.Name)
}

// waiting lists the releases to judge, the likeliest latest first.
func (h *history) waiting() []*record {
	waiting := slices.DeleteFunc(slices.Clone(h.releases), func(r *record) bool { return !r.Waits() })
	slices.SortFunc(waiting, func(a, b *record) int {
		return cmp.Or(cmp.Compare(b.BranchLast, a.BranchLast), cmp.Compare(b.ID, a.ID))
	})
	return waiting
}

// best returns the live release that outranks latest, which may be nil, and all other contenders.
func (h *history) best(latest *record, contends func(*record) bool) *record {
	for _, r := range h.releases {
		if r.State == wire.StateLive && contends(r) && h.outranks(r, latest) {
			latest = r
		}
	}
	return latest
}

// The claims that a live release can have to being the latest of a plugin that follows a branch, from the weakest.
const (
	noClaim = iota
	retreatedFrom
	onlyTagged
	onBranch
)

func (h *history) claim(r *record) int {
	switch pick := h.pick(); {
	case pick != nil && r.ID != h.HeadID && !allows(pick, r):
		return noClaim
	case r.BranchLast == 0:
		if version.Parse(r.Declared).Compare(version.Parse(h.head().Declared)) > 0 {
			return noClaim
		}
		return onlyTagged
	case r.Retreated && r.ID != h.HeadID && r.ID != h.LatestID:
		return retreatedFrom
	}
	return onBranch
}

// outranks reports whether r takes the place of latest, which may be nil: on a branch the one held last does, and otherwise the higher version.
func (h *history) outranks(r, latest *record) bool {
	if h.HeadID != 0 {
		switch claim := h.claim(r); {
		case claim == noClaim || latest == nil:
			return claim != noClaim
		case claim != onlyTagged || h.claim(latest) != onlyTagged:
			return cmp.Or(cmp.Compare(claim, h.claim(latest)), cmp.Compare(r.BranchLast, latest.BranchLast)) > 0
		}
	}
	if latest == nil {
		return true
	}
	mine, theirs := version.Parse(r.Version), version.Parse(latest.Version)
	return mine.Outranks(theirs) && (r.ID > latest.ID || !theirs.Outranks(mine))
}

// judge lets a waiting release through, or records what it waits for.
func (v *reviser) judge(h *history, r, latest *record) (passed bool) {
	hold, theirs := *r.Hold, ""
	if latest != nil {
		theirs = latest.PowersKey
	}
	hold.After = v.heldAfter(h, hold.After)
	facts := policy.Facts{
		Approved: hold.Approved, Quarantined: len(hold.After) > 0, Reopened: hold.Rejected, Warnings: r.Warnings, Servers: r.Servers,
		First: latest == nil, Changed: r.PowersKey != theirs || r.PowersKey == store.UnknownPowers,
	}
	if r.PowersKey != "" && r.PowersKey != store.UnknownPowers {
		facts.LikeRevoked = v.revokedWithPowers(r.PowersKey)
		facts.LikeRejected = h.find(func(other *record) bool { return other.State == wire.StateRejected && other.PowersKey == r.PowersKey }) != nil
	}
	if r.State == wire.StateHeld && !hold.Early {
		facts.FirstSeen = r.CreatedAt
	}
	// Only a reviewer, and no timer or change of policy, releases what is no longer wanted.
	facts.Unwanted = !r.decided && (!h.Present || !v.rules.Admits(h.Name) || r.Retreated && r.ID != h.HeadID)
	if hold.Hold = v.rules.Judge(facts, v.now); len(hold.Reasons) == 0 {
		if r.State == wire.StateHeld {
			r.LiveSince = v.before.NextRevision
		}
		r.State, r.Hold = wire.StateLive, nil
		v.applySourceYank(h, r)
		return r.State == wire.StateLive
	}
	if hold.Until != nil && (h.DueAt == nil || hold.Until.Before(*h.DueAt)) {
		h.DueAt = hold.Until
	}
	if !sameJSON(r.Hold, &hold) {
		r.Hold = &hold
	}
	return false
}

// ReleaseDue judges again the releases that have reached the minimum age. Every replica may call it at any time.
func (r *Registry) ReleaseDue(ctx context.Context) error {
	dues, err := r.store.Due(ctx)
	for _, due := range dues {
		failure := r.store.Transact(ctx, func(tx *store.Tx) error {
			v, err := r.open(ctx, tx, due.MarketplaceID, due.Plugins, 0)
			if err != nil {
				return err
			}
			return r.commit(ctx, v)
		})
		if !errors.Is(failure, fault.NotFound) {
			err = errors.Join(err, failure)
		}
	}
	return err
}
