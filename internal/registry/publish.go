package registry

import (
	"context"
	"strings"

	"github.com/Masterminds/semver/v3"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

// Hosted returns a hosted marketplace in which the caller has a right.
func (r *Registry) Hosted(ctx context.Context, caller *auth.Caller, name string, right auth.Right) (*store.Marketplace, error) {
	m, err := caller.Find(ctx, r.store, name, right)
	if err != nil {
		return nil, err
	}
	if !m.Hosted() {
		return nil, fault.Conflict.Errorf("%s is a mirror, and changes only with its source; publish to a marketplace made by `orrery admin host`", m.Name)
	}
	return &m.Marketplace, nil
}

// Publish makes a candidate a release of a marketplace from Hosted, with its tarball, in one transaction.
func (r *Registry) Publish(ctx context.Context, caller *auth.Caller, m *store.Marketplace, c *Candidate, tarball *Spool, dryRun bool) (*wire.Published, error) {
	result := &wire.Published{Marketplace: m.Name, Version: c.Declared, Fingerprint: c.Fingerprint, Notes: c.Notes, Card: c.Card}
	err := r.store.Transact(ctx, func(tx *store.Tx) error {
		v, err := r.open(ctx, tx, m.ID, []string{c.Name}, 2)
		if err != nil {
			return err
		}
		if err := v.publish(caller, c, result); err != nil || dryRun || !result.Created {
			return err
		}
		v.Tarball = new(c.Tarball(tarball))
		v.Events = append(v.Events, caller.Did("release.publish", *m, result.Plugin+" "+c.Declared, c.Fingerprint+" "+string(result.State)))
		return r.commit(ctx, v)
	})
	return result, err
}

func (v *reviser) publish(caller *auth.Caller, c *Candidate, result *wire.Published) error {
	m, h := v.before.Marketplace, v.history(c.Name)
	if pick := h.pick(); pick != nil {
		return fault.Conflict.Errorf("%s@%s is picked from another marketplace; choose another name, or ask an admin to remove the pick", h.Name, m.Name)
	}
	if err := caller.MayPublish(&m, c.Name, h.Plugin != nil, h.owners); err != nil {
		return err
	}
	if !v.rules.Admits(c.Name) {
		return notAdmitted(m, c.Name)
	}
	if taken := h.conflict(c); taken != nil {
		return fault.Conflict.Errorf("%s %s is already published with other content (%s), and a version never changes; publish this under a new version",
			c.Name, taken.Version, taken.Fingerprint)
	}
	if revocation := v.revocationOf(c.Fingerprint); revocation != nil {
		return fault.Conflict.Errorf("these very files were revoked, as %s %s: %s", revocation.Plugin, revocation.Version, revocation.Decision.Why())
	}
	unowned := h.Plugin == nil || h.HeadID != 0
	h, made := v.take(c)
	if result.Created = made.isNew; made.isNew {
		h.Present, h.HeadID = true, 0
		v.settle(h)
	}
	if result.Plugin, result.Version, result.Latest = h.Name, made.Version, made.ID == h.LatestID; unowned && len(h.owners) == 0 {
		v.NewOwners = []store.Owner{{PluginID: h.ID, Who: caller.Name}}
	}
	result.State, result.Hold, result.Decision = made.State, made.Waiting(), made.Decision
	return nil
}

// conflict finds the release whose version a candidate would change. Ranges and "latest" cannot tell 1.2.0
// from v1.2.0, 1.2 or 1.2.0+other, so those are one version.
func (h *history) conflict(c *Candidate) (taken *store.ReleaseName) {
	declared, _ := semver.NewVersion(c.Declared)
	for _, name := range h.names {
		if name.Version == c.Declared {
			if name.Fingerprint == c.Fingerprint && name.Declared == c.Declared {
				return nil
			}
			return &name
		}
		if other, _ := semver.NewVersion(name.Version); declared != nil && other != nil && declared.Equal(other) && name.Fingerprint != c.Fingerprint {
			taken = &name
		}
	}
	return taken
}

// ownedPlugin finds a plugin whose owners the caller may change. A CI job may only publish.
func (r *Registry) ownedPlugin(ctx context.Context, caller *auth.Caller, marketplace, name string) (*store.Marketplace, *store.Plugin, error) {
	m, err := r.Hosted(ctx, caller, marketplace, auth.Publish)
	if err != nil {
		return nil, nil, err
	}
	p, err := r.store.PluginNamed(ctx, *m, name)
	if err != nil {
		return nil, nil, err
	}
	owners, err := r.store.Owners(ctx, p.ID)
	if err == nil && (caller.Job() != nil || !caller.Owns(m, owners)) {
		err = fault.Forbidden.Errorf("only the people who own %s, and the admins of %s, can change its owners", p.Name, m.Name)
	}
	return m, p, err
}

// AddOwner lets another publisher publish a plugin.
func (r *Registry) AddOwner(ctx context.Context, caller *auth.Caller, marketplace, name, who string) (*wire.Owners, error) {
	m, p, err := r.ownedPlugin(ctx, caller, marketplace, name)
	if err == nil {
		who, err = auth.Who(who)
	}
	if err == nil {
		err = r.store.AddOwner(ctx, caller.Did("owner.add", *m, p.Name, who), store.Owner{PluginID: p.ID, Who: who})
	}
	if err != nil {
		return nil, err
	}
	owners, err := r.store.Owners(ctx, p.ID)
	return &wire.Owners{Owners: owners}, err
}

// RemoveOwner takes an owner off a plugin. One left with none can be published only by admins.
func (r *Registry) RemoveOwner(ctx context.Context, caller *auth.Caller, marketplace, name, who string) error {
	m, p, err := r.ownedPlugin(ctx, caller, marketplace, name)
	if err != nil {
		return err
	}
	if normal, err := auth.Who(who); err == nil { // a repository is given as it is listed
		who = normal
	}
	who = strings.TrimSpace(who)
	return r.store.RemoveOwner(ctx, caller.Did("owner.remove", *m, p.Name, who), store.Owner{PluginID: p.ID, Who: who})
}
