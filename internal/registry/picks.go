package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/version"
	"orrery.internal/orrery/internal/wire"
)

// Pick has a hosted marketplace take a plugin from a mirror, or changes which of its releases it takes.
func (r *Registry) Pick(ctx context.Context, caller *auth.Caller, marketplace string, asked wire.NewPick) (made *wire.Pick, err error) {
	m, err := r.Hosted(ctx, caller, marketplace, auth.Administer)
	if err != nil {
		return nil, err
	}
	from, err := caller.Find(ctx, r.store, strings.TrimSpace(asked.From), auth.Read)
	if err != nil {
		return nil, err
	}
	if from.Hosted() {
		return nil, notMirror(from)
	}
	asked.Plugin, asked.Versions = strings.TrimSpace(asked.Plugin), strings.TrimSpace(asked.Versions)
	err = r.store.Transact(ctx, func(tx *store.Tx) error {
		source, err := r.open(ctx, tx, from.ID, []string{asked.Plugin}, 0)
		if err != nil {
			return err
		}
		v, err := r.open(ctx, tx, m.ID, []string{asked.Plugin}, 2)
		if err != nil {
			return err
		}
		pick, err := v.pick(caller, source, asked)
		if err == nil {
			err = v.followPick(ctx, source, pick)
		}
		if err == nil {
			err = r.commit(ctx, v)
		}
		if err == nil {
			made, err = v.describePick(ctx, pick, &source.before.Marketplace)
		}
		return err
	})
	return made, err
}

// pick checks and records a pick.
func (v *reviser) pick(caller *auth.Caller, source *reviser, asked wire.NewPick) (*store.Pick, error) {
	m, from, theirs, h := v.before.Marketplace, source.before.Marketplace, source.history(asked.Plugin), v.history(asked.Plugin)
	if theirs.Plugin == nil || theirs.find(func(r *record) bool { return !r.Unreleased() }) == nil {
		return nil, fault.NotFound.Errorf("there is no plugin %.130q in %s", asked.Plugin, from.Name)
	}
	pick := &store.Pick{MarketplaceID: m.ID, Source: ident.Key(from.Name), SourceID: from.ID, Plugin: ident.Key(theirs.Name), Versions: asked.Versions, Active: true}
	switch other := h.pick(); {
	case other != nil && other.Source != pick.Source:
		return nil, fault.Conflict.Errorf("%s already has %s, picked from %s; remove that pick first", m.Name, h.Name, other.Source)
	case h.Plugin != nil && h.HeadID == 0:
		return nil, fault.Conflict.Errorf("%s already has a plugin %s of its own", m.Name, h.Name)
	case !v.rules.Admits(theirs.Name):
		return nil, notAdmitted(m, theirs.Name)
	case other != nil && other.SourceID == from.ID:
		pick.Granted = other.Granted
	}
	if err := grant(caller, pick, &from, m.Audience); err != nil {
		return nil, err
	}
	if pick.Versions != "" {
		if _, err := version.ParseRange(pick.Versions); err != nil {
			return nil, fault.Invalid.Errorf("%v", err)
		}
		pick.Pinned = version.IsExact(pick.Versions) || theirs.named(pick.Versions) != nil
	}
	if wanted(pick, theirs) == nil {
		return nil, fault.NotFound.Errorf("%s@%s has no release to pick as %s", theirs.Name, from.Name, cmp.Or(pick.Versions, "its latest"))
	}
	h.picks = append(slices.DeleteFunc(h.picks, func(p *store.Pick) bool { return p.Source == pick.Source }), pick)
	v.Picks = append(v.Picks, pick)
	v.Events = append(v.Events, caller.Did("pick.set", m, theirs.Name, fmt.Sprintf("from=%s versions=%s", from.Name, cmp.Or(pick.Versions, "latest"))))
	return pick, nil
}

func notAdmitted(m store.Marketplace, plugin string) error {
	return fault.Forbidden.Errorf("the policy of %s does not admit a plugin named %s", m.Name, plugin)
}

var audiences = []wire.Audience{wire.AudienceMembers, wire.AudienceSignedIn, wire.AudiencePublic}

func wider(a, b wire.Audience) bool { return slices.Index(audiences, a) > slices.Index(audiences, b) }

// mayShow reports whether a pick may show its source's plugin to an audience. Two marketplaces' members are different people.
func mayShow(pick *store.Pick, source *store.Marketplace, audience wire.Audience) bool {
	return !wider(audience, pick.Granted) || source.Audience != wire.AudienceMembers && !wider(audience, source.Audience)
}

// grant records that an admin of the source has given a pick this audience, and refuses anyone else who would widen it.
func grant(caller *auth.Caller, pick *store.Pick, source *store.Marketplace, audience wire.Audience) error {
	switch {
	case caller.Can(auth.Administer, source):
		if wider(audience, pick.Granted) {
			pick.Granted = audience
		}
	case !mayShow(pick, source, audience):
		return fault.Forbidden.Errorf("that would show %s to people who cannot see it in %s, which only an admin of %[2]s can do", pick.Plugin, pick.Source)
	}
	return nil
}

// sourcesOf returns each pick's source by id. One that has been removed is private, and has no name.
func sourcesOf(ctx context.Context, tx *store.Tx, picks []store.Pick) (map[int64]*store.Marketplace, error) {
	ids, sources := make([]int64, len(picks)), map[int64]*store.Marketplace{}
	for i, pick := range picks {
		ids[i], sources[pick.SourceID] = pick.SourceID, &store.Marketplace{ID: pick.SourceID, Audience: wire.AudienceMembers}
	}
	found, err := tx.MarketplacesByID(ctx, ids)
	for i, m := range found {
		sources[m.ID] = &found[i]
	}
	return sources, err
}

// setAudience changes a hosted marketplace's. Ended picks count too, since their releases can still be downloaded.
func (r *Registry) setAudience(ctx context.Context, caller *auth.Caller, event store.Event, audience wire.Audience) error {
	return r.store.Transact(ctx, func(tx *store.Tx) error {
		v, err := r.open(ctx, tx, event.Marketplace.ID, nil, 0)
		if err != nil {
			return err
		}
		if v.Audience, v.Events = &audience, []store.Event{event}; !wider(audience, v.before.Audience) {
			return r.commit(ctx, v)
		}
		picks, err := tx.Picks(ctx, v.before.ID)
		if err != nil {
			return err
		}
		sources, err := sourcesOf(ctx, tx, picks)
		for i := range picks {
			err, v.Picks = cmp.Or(err, grant(caller, &picks[i], sources[picks[i].SourceID], audience)), append(v.Picks, &picks[i])
		}
		if err != nil {
			return err
		}
		return r.commit(ctx, v)
	})
}

// Unpick takes a picked plugin off the listing. Its releases stay, and revocations still reach them.
func (r *Registry) Unpick(ctx context.Context, caller *auth.Caller, marketplace, plugin string) error {
	m, err := r.Hosted(ctx, caller, marketplace, auth.Administer)
	if err != nil {
		return err
	}
	return r.store.Transact(ctx, func(tx *store.Tx) error {
		v, err := r.open(ctx, tx, m.ID, []string{plugin}, 0)
		if err != nil {
			return err
		}
		h := v.history(plugin)
		pick := h.pick()
		if pick == nil {
			return fault.NotFound.Errorf("%s has no pick %.130q", m.Name, plugin)
		}
		pick.Active, h.Present = false, false
		v.Picks, v.Events = []*store.Pick{pick}, []store.Event{caller.Did("pick.remove", *m, h.Name, "from="+pick.Source)}
		return r.commit(ctx, v)
	})
}

// Picks lists a marketplace's.
func (r *Registry) Picks(ctx context.Context, caller *auth.Caller, marketplace string) (*wire.Picks, error) {
	m, err := r.Hosted(ctx, caller, marketplace, auth.Review)
	if err != nil {
		return nil, err
	}
	picks, err := r.store.ActivePicks(ctx, m.ID)
	list := &wire.Picks{Picks: make([]wire.Pick, len(picks))}
	for i, pick := range picks {
		list.Picks[i] = wire.Pick{NewPick: wire.NewPick{From: pick.Source, Plugin: pick.Name, Versions: pick.Versions}, Wanted: pick.Wanted, Latest: pick.Latest}
		switch source := (&store.Marketplace{Audience: pick.SourceAudience}); {
		case source.Audience == "":
			list.Picks[i].Problem = "its source has been removed, so it stays as it is"
		case !mayShow(&pick.Pick, source, m.Audience):
			list.Picks[i].Problem = "its source now has a narrower audience, so it stays as it is until an admin of both picks it again"
		case !pick.Present:
			list.Picks[i].Problem = "its source has no live release for it"
		}
	}
	return list, err
}

// describePick also names the dependencies that the marketplace lacks.
func (v *reviser) describePick(ctx context.Context, pick *store.Pick, source *store.Marketplace) (*wire.Pick, error) {
	h := v.history(pick.Plugin)
	head := h.head()
	described := &wire.Pick{NewPick: wire.NewPick{From: source.Name, Plugin: h.Name, Versions: pick.Versions}, Wanted: head.Version}
	if latest := h.latest(); latest != nil {
		described.Latest = latest.Version
	}
	derived, err := v.tx.Derived(ctx, []int64{head.ID})
	if err != nil || len(derived[head.ID].Card.Dependencies) == 0 {
		return described, err
	}
	names, err := v.tx.PluginNames(ctx, v.before.ID)
	for _, need := range derived[head.ID].Card.Dependencies {
		own := need.Marketplace == "" || need.Marketplace == head.Extras.Upstream
		if own && !slices.ContainsFunc(names, func(name string) bool { return ident.Key(name) == ident.Key(need.Name) }) {
			described.Notes = append(described.Notes, fmt.Sprintf("it depends on %.130q, which %s does not have; pick that too", need.Name, v.before.Name))
		}
	}
	return described, err
}
