package registry

import (
	"slices"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

// revocationOf returns a revocation in force, a purge before any other, or nil.
func (v *reviser) revocationOf(fingerprint string) (found *store.Revocation) {
	for _, revocation := range v.revocations[fingerprint] {
		if revocation.Active && (found == nil || revocation.Purged) {
			found = revocation
		}
	}
	return found
}

// revocationBy returns one marketplace's word on a fingerprint, or nil.
func (v *reviser) revocationBy(origin, fingerprint string) *store.Revocation {
	for _, revocation := range v.revocations[fingerprint] {
		if revocation.Origin == ident.Key(origin) {
			return revocation
		}
	}
	return nil
}

// inForce yields every revocation that is.
func (v *reviser) inForce(yield func(*store.Revocation) bool) {
	for _, all := range v.revocations {
		for _, revocation := range all {
			if revocation.Active && !yield(revocation) {
				return
			}
		}
	}
}

func (v *reviser) save(revocation *store.Revocation) {
	if !slices.Contains(v.Revocations, revocation) {
		v.Revocations = append(v.Revocations, revocation)
	}
}

// rule records origin's decision to revoke, purge or reinstate a release's bytes.
func (v *reviser) rule(origin string, h *history, r *record, decision wire.Decision) {
	revocation := v.revocationBy(origin, r.Fingerprint)
	if revocation == nil {
		revocation = &store.Revocation{
			Fingerprint: r.Fingerprint, Origin: ident.Key(origin), Plugin: h.Name, Version: r.Version, PowersKey: r.PowersKey, Place: placeOf(r.Provenance),
		}
		v.revocations[r.Fingerprint] = append(v.revocations[r.Fingerprint], revocation)
	}
	revocation.Active, revocation.Purged = decision.Action != wire.Reinstate, revocation.Purged || decision.Action == wire.Purge
	revocation.Decision, revocation.Revision, v.reindexed = decision, v.before.NextRevision, true
	if v.save(revocation); !revocation.Active {
		revocation.Quarantined = nil
	}
}

// applyRevocations makes a release revoked exactly while its bytes are, under whichever name they have come.
func (v *reviser) applyRevocations(h *history, r *record) {
	switch revocation := v.revocationOf(r.Fingerprint); {
	case revocation == nil && r.State == wire.StateRevoked:
		r.State, r.PriorState, r.cleared = r.PriorState, "", true
	case revocation == nil:
	case r.State != wire.StateRevoked:
		r.State, r.PriorState = wire.StateRevoked, r.State
		v.quarantine(revocation, h.Name)
		fallthrough
	default:
		if revocation.Purged && !r.Purged {
			if sameJSON(h.Listing, r.Listing) {
				h.Listing = wire.Listing{}
			}
			r.Purged, r.Listing, v.Purged = true, wire.Listing{}, append(v.Purged, r.ID)
		}
	}
}

func (v *reviser) revokedWithPowers(key string) bool {
	for revocation := range v.inForce {
		if revocation.PowersKey == key {
			return true
		}
	}
	return false
}
