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
	if v.save(revocation); revocation.Active {
		return
	}
	// It was a false alarm, so what was held only for it is not any more.
	for _, name := range revocation.Quarantined {
		v.editHolds(name, func(hold *store.Hold) { hold.Quarantined = false })
	}
	revocation.Quarantined = nil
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
		for from, to := range v.About.Renames {
			if to != nil && ident.Key(from) == ident.Key(h.Name) {
				v.quarantine(revocation, *to)
			}
		}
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

// quarantine holds a plugin's releases until one is approved. An approval from before does not count.
func (v *reviser) quarantine(revocation *store.Revocation, plugin string) {
	if !slices.Contains(revocation.Quarantined, ident.Key(plugin)) {
		revocation.Quarantined = append(revocation.Quarantined, ident.Key(plugin))
		v.save(revocation)
	}
	v.editHolds(plugin, func(hold *store.Hold) { hold.Approved, hold.Early, hold.Quarantined = false, false, true })
}

func (v *reviser) editHolds(plugin string, edit func(*store.Hold)) {
	if h := v.byName[ident.Key(plugin)]; h != nil {
		for _, r := range h.releases {
			if r.Waits() {
				r.Hold = new(*r.Hold)
				edit(r.Hold)
			}
		}
	}
}

func (v *reviser) quarantined(h *history) bool {
	for revocation := range v.inForce {
		if slices.Contains(revocation.Quarantined, ident.Key(h.Name)) {
			return true
		}
	}
	return false
}

func (v *reviser) liftQuarantine(h *history) {
	for revocation := range v.inForce {
		if at := slices.Index(revocation.Quarantined, ident.Key(h.Name)); at >= 0 {
			revocation.Quarantined = slices.Delete(revocation.Quarantined, at, at+1)
			v.save(revocation)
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

// followRenames extends each quarantine along the renames that the marketplace file has just gained.
func (v *reviser) followRenames() {
	for from, to := range v.About.Renames {
		if known := v.before.About.Renames[from]; to == nil || known != nil && *known == *to {
			continue
		}
		for revocation := range v.inForce {
			if slices.Contains(revocation.Quarantined, ident.Key(from)) {
				v.quarantine(revocation, *to)
			}
		}
	}
}

// followPlace extends a quarantine to a new plugin from the same folder, since a rename need not be declared.
func (v *reviser) followPlace(h *history, place string) {
	for revocation := range v.inForce {
		if place != "" && revocation.Place == place && len(revocation.Quarantined) > 0 {
			v.quarantine(revocation, h.Name)
		}
	}
}

func placeOf(provenance wire.Provenance) string {
	if provenance.Source == "" {
		return ""
	}
	return provenance.Source + " " + provenance.Folder
}
