package registry

import (
	"slices"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

// quarantine holds a plugin's releases, under its later names too, until one is approved. An approval from before does not count.
func (v *reviser) quarantine(revocation *store.Revocation, plugin string) {
	for _, name := range withLaterNames(v.renames, plugin) {
		if !slices.Contains(revocation.Quarantined, name) {
			revocation.Quarantined = append(revocation.Quarantined, name)
			v.save(revocation)
		}
		if h := v.byName[name]; h != nil {
			for _, r := range h.releases {
				if r.Hold != nil && r.Hold.Approved {
					r.Hold = &store.Hold{After: r.Hold.After, Rejected: r.Hold.Rejected}
				}
			}
		}
	}
}

// heldAfter brings a release's Hold.After up to date. A reinstatement was a false alarm, and holds nothing.
func (v *reviser) heldAfter(h *history, before []string) (fingerprints []string) {
	name := ident.Key(h.Name)
	for revocation := range v.inForce {
		if slices.Contains(revocation.Quarantined, name) || slices.Contains(before, revocation.Fingerprint) {
			fingerprints = append(fingerprints, revocation.Fingerprint)
		}
	}
	slices.Sort(fingerprints)
	return slices.Compact(fingerprints)
}

func renamesOf(about store.About) map[string]string {
	renames := make(map[string]string, len(about.Renames))
	for from, to := range about.Renames {
		if to != nil {
			renames[ident.Key(from)] = ident.Key(*to)
		}
	}
	return renames
}

// withLaterNames gives a plugin's ident.Key, and those that it has been renamed to since.
func withLaterNames(renames map[string]string, plugin string) (names []string) {
	seen := map[string]bool{"": true}
	for name := ident.Key(plugin); !seen[name]; name = renames[name] {
		names, seen[name] = append(names, name), true
	}
	return names
}

func (v *reviser) liftQuarantine(h *history) {
	for revocation := range v.inForce {
		if at := slices.Index(revocation.Quarantined, ident.Key(h.Name)); at >= 0 {
			revocation.Quarantined = slices.Delete(revocation.Quarantined, at, at+1)
			v.save(revocation)
		}
	}
}

// followRenames extends each quarantine along the renames that the marketplace file has just gained.
func (v *reviser) followRenames() {
	known := v.renames
	v.renames = renamesOf(v.About)
	for revocation := range v.inForce {
		for _, from := range revocation.Quarantined {
			if to := v.renames[from]; to != known[from] {
				v.quarantine(revocation, to)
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
