package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

// actions says who may take each, besides which a plugin's owners may withdraw it, and undo their own yank or deprecation.
var actions = map[wire.Action]struct {
	right            auth.Right
	owners, ofPlugin bool
	do               func(d *decision) error
}{
	wire.Approve:     {right: auth.Review, do: (*decision).approve},
	wire.Reject:      {right: auth.Review, do: (*decision).reject},
	wire.Reopen:      {right: auth.Review, do: (*decision).reopen},
	wire.Yank:        {right: auth.Review, owners: true, do: (*decision).yank},
	wire.Unyank:      {right: auth.Review, owners: true, do: (*decision).unyank},
	wire.Revoke:      {right: auth.Review, owners: true, do: (*decision).revoke},
	wire.Reinstate:   {right: auth.Review, do: (*decision).reinstate},
	wire.Purge:       {right: auth.Administer, do: (*decision).revoke},
	wire.Deprecate:   {right: auth.Review, owners: true, ofPlugin: true, do: (*decision).deprecate},
	wire.Undeprecate: {right: auth.Review, owners: true, ofPlugin: true, do: (*decision).undeprecate},
}

// decision is an action on one subject. Its release is nil if the action is on the plugin.
type decision struct {
	wire.Decision
	v       *reviser
	caller  *auth.Caller
	subject wire.Subject
	early   bool
	plugin  *history
	release *record
}

// Decide takes one action on some releases or plugins: on all of them, or on none.
func (r *Registry) Decide(ctx context.Context, caller *auth.Caller, marketplace string, asked wire.NewDecision) (decided *wire.Decided, err error) {
	action, known := actions[asked.Action]
	if !known || len(asked.Releases) == 0 {
		return nil, fault.Invalid.Errorf("a decision needs an action, such as approve, and at least one release")
	}
	m, err := caller.Find(ctx, r.store, marketplace, auth.Read)
	if err == nil && (!action.owners || caller.Job() != nil || !caller.Can(auth.Publish, &m.Marketplace)) {
		err = caller.Require(action.right, &m.Marketplace)
	}
	if err != nil {
		return nil, err
	}
	if asked.Reason = strings.TrimSpace(asked.Reason); asked.Action == wire.Reject && asked.Reason == "" {
		return nil, fault.Invalid.Errorf("a rejection needs a reason, which the plugin's owners will see")
	}
	err = r.store.Transact(ctx, func(tx *store.Tx) error {
		v, err := r.openForDecision(ctx, tx, m.ID, asked)
		if err != nil {
			return err
		}
		decisions, err := v.decide(caller, asked)
		if err == nil {
			err = r.commit(ctx, v)
		}
		decided = report(decisions)
		return err
	})
	return decided, err
}

// openForDecision also reads the plugins that a revocation reaches: those with the same bytes, and the subjects' new names.
func (r *Registry) openForDecision(ctx context.Context, tx *store.Tx, marketplaceID int64, asked wire.NewDecision) (*reviser, error) {
	header, err := tx.Lock(ctx, marketplaceID)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(asked.Releases))
	for i, subject := range asked.Releases {
		names[i] = strings.TrimSpace(subject.Plugin)
	}
	if asked.Action == wire.Revoke || asked.Action == wire.Purge || asked.Action == wire.Reinstate {
		if names, err = tx.Twins(ctx, marketplaceID, names); err != nil {
			return nil, err
		}
		renames := renamesOf(header.About)
		for _, name := range names {
			names = append(names, withLaterNames(renames, name)[1:]...)
		}
	}
	return r.read(ctx, tx, header, names, 0)
}

// decide moves no latest, so every subject is checked against how things stood before any of them.
func (v *reviser) decide(caller *auth.Caller, asked wire.NewDecision) (decisions []*decision, err error) {
	action, m := actions[asked.Action], v.before.Marketplace
	for _, subject := range asked.Releases {
		d := &decision{v: v, caller: caller, subject: subject, early: asked.Early, plugin: v.history(strings.TrimSpace(subject.Plugin))}
		d.Decision = wire.Decision{Action: asked.Action, Reason: asked.Reason, By: caller.Name, At: v.now}
		if !caller.Can(action.right, &m) && !caller.Owns(&m, d.plugin.owners) {
			return nil, fault.Forbidden.Errorf("only the owners of %.130q, and the reviewers of %s, can %s it", subject.Plugin, m.Name, asked.Action)
		}
		if d.plugin.Plugin == nil {
			return nil, fault.NotFound.Errorf("there is no plugin %.130q in %s", subject.Plugin, m.Name)
		}
		event := caller.Did("plugin."+string(asked.Action), m, d.plugin.Name, asked.Reason)
		if !action.ofPlugin {
			if d.release = d.plugin.named(strings.TrimSpace(subject.Version)); d.release == nil {
				return nil, fault.NotFound.Errorf("%s@%s has no release %.130q", d.plugin.Name, m.Name, subject.Version)
			}
			if subject.Fingerprint != "" && subject.Fingerprint != d.release.Fingerprint {
				return nil, d.conflict("has the fingerprint %s, not %.100s", d.release.Fingerprint, subject.Fingerprint)
			}
			if d.release.decided {
				continue // named twice
			}
			d.release.decided, event.Action, event.Subject = true, "release."+string(asked.Action), d.plugin.Name+" "+d.release.Version
			event.Detail = strings.TrimSpace(d.bound() + " " + asked.Reason)
		}
		if err := action.do(d); err != nil {
			return nil, err
		}
		decisions, v.Events = append(decisions, d), append(v.Events, event)
	}
	return decisions, nil
}

// bound words, for the audit log, what a decision is bound to.
func (d *decision) bound() string {
	if d.Action != wire.Approve && d.Action != wire.Reject {
		return d.release.Fingerprint
	}
	return fmt.Sprintf("%s against=%s early=%t", d.release.Fingerprint, cmp.Or(d.subject.Against, "nothing"), d.early)
}

func (d *decision) conflict(format string, args ...any) error {
	name := d.plugin.Name + "@" + d.v.before.Name
	if d.release != nil {
		name += " " + d.release.Version
	}
	return fault.Conflict.Errorf("%s %s", name, fmt.Sprintf(format, args...))
}

func (d *decision) wrongState(wanted string) error {
	if last := d.release.Decision; last != nil && d.release.State != wire.StateRevoked {
		return d.conflict("is %s, not %s; the last decision on it was %s, by %s", d.release.State, wanted, last.Action, last.By)
	}
	return d.conflict("is %s, not %s", d.release.State, wanted)
}

// checkCompared refuses a decision on a comparison that no longer stands.
func (d *decision) checkCompared() error {
	latest := cmp.Or(d.plugin.latest(), &record{Revisable: &store.Revisable{}})
	switch {
	case !d.release.Waits():
		return d.wrongState("waiting for review")
	case d.subject.Fingerprint == "":
		return fault.Invalid.Errorf("to %s %s, give the fingerprint that was reviewed", d.Action, d.plugin.Name)
	case d.subject.Against != latest.Fingerprint:
		return d.conflict("was compared with %.100s, but the latest release is now %s; review it again",
			cmp.Or(d.subject.Against, "nothing"), cmp.Or(strings.TrimSpace(latest.Version+" "+latest.Fingerprint), "none"))
	}
	return nil
}

func (d *decision) approve() error {
	r := d.release
	if err := d.checkCompared(); err != nil {
		return err
	}
	if author := d.caller.Among(append(r.Authors, r.Provenance.Publisher)); author != "" {
		return fault.Forbidden.Errorf("%s %s was published or tagged by %s, so someone else must approve it", d.plugin.Name, r.Version, author)
	}
	if at := slices.IndexFunc(r.Hold.Reasons, func(reason wire.Reason) bool { return reason.Cause == wire.CauseHost }); at >= 0 {
		return d.conflict("cannot be approved: %s; an admin can change the policy", r.Hold.Reasons[at].Message)
	}
	if needsReviewer(r.Standing) == "" && !d.early {
		return d.conflict("needs no more review, and %s; approve it early to let it through now", r.Hold.Reasons[0].Message)
	}
	r.Hold, r.Decision = &store.Hold{Approved: true, Early: d.early, After: r.Hold.After, Rejected: r.Hold.Rejected}, &d.Decision
	d.v.liftQuarantine(d.plugin)
	return nil
}

// reject leaves a live release live: only its becoming the latest again was asked for.
func (d *decision) reject() error {
	if err := d.checkCompared(); err != nil {
		return err
	}
	r := d.release
	if r.Decision = &d.Decision; r.State == wire.StateLive {
		r.Hold = &store.Hold{Dropped: true, Rejected: true}
	} else {
		r.State, r.Hold = wire.StateRejected, &store.Hold{After: r.Hold.After, Rejected: true}
	}
	return nil
}

func (d *decision) reopen() error {
	switch r := d.release; {
	case r.State == wire.StateRejected:
		r.State = wire.StateHeld
	case r.State == wire.StateLive && r.Hold != nil && r.Hold.Dropped && r.ID == d.plugin.HeadID:
		r.Hold = &store.Hold{Rejected: true}
	default:
		return d.wrongState("rejected")
	}
	d.release.Decision = &d.Decision
	return nil
}

// mayOverrule refuses an owner who would undo or replace what someone else decided, and anyone a decision of a pick's source.
func (d *decision) mayOverrule(last *wire.Decision) error {
	switch {
	case last.From != "" && (d.Action == wire.Unyank || d.Action == wire.Undeprecate):
		return d.conflict("is so in %s, which it is picked from; undo it there", last.From)
	case last.By != d.By && !d.caller.Can(auth.Review, &d.v.before.Marketplace):
		return fault.Forbidden.Errorf("%s decided to %s %s, so only they or a reviewer can change that", last.By, last.Action, d.plugin.Name)
	}
	return nil
}

func (d *decision) yank() (err error) {
	switch d.release.State {
	case wire.StateYanked:
		err = d.mayOverrule(d.release.Decision)
	case wire.StateLive:
	default:
		err = d.wrongState("live")
	}
	d.release.State, d.release.Decision = wire.StateYanked, &d.Decision
	return err
}

func (d *decision) unyank() error {
	if d.release.State != wire.StateYanked {
		return d.wrongState("yanked")
	}
	err := d.mayOverrule(cmp.Or(d.release.SourceYank, d.release.Decision))
	d.release.State, d.release.Decision, d.release.cleared = wire.StateLive, &d.Decision, true
	return err
}

func (d *decision) revoke() (err error) {
	if last := d.v.revocationBy(d.v.before.Name, d.release.Fingerprint); last != nil && last.Active {
		err = d.mayOverrule(&last.Decision)
	}
	d.v.rule(d.v.before.Name, d.plugin, d.release, d.Decision)
	return cmp.Or(err, d.checkOwnsBytes())
}

// checkOwnsBytes keeps a publisher from revoking another's plugin by way of a copy of it.
func (d *decision) checkOwnsBytes() error {
	m := &d.v.before.Marketplace
	if d.caller.Can(auth.Review, m) {
		return nil
	}
	for h := range d.v.existing {
		if h.find(func(r *record) bool { return r.Fingerprint == d.release.Fingerprint }) != nil && !d.caller.Owns(m, h.owners) {
			return fault.Forbidden.Errorf("someone else's plugin has the same files as %s %s, so only a reviewer can revoke them", d.plugin.Name, d.release.Version)
		}
	}
	return nil
}

func (d *decision) reinstate() error {
	switch own := d.v.revocationBy(d.v.before.Name, d.release.Fingerprint); {
	case d.release.State != wire.StateRevoked:
		return d.wrongState("revoked")
	case d.release.Purged:
		return d.conflict("has been purged, and its bytes are gone")
	case own != nil && (own.Active || own.Revision == d.v.before.NextRevision):
		d.v.rule(d.v.before.Name, d.plugin, d.release, d.Decision)
		return nil
	}
	return d.conflict("is revoked in %s, which it is picked from; reinstate it there", d.v.revocationOf(d.release.Fingerprint).Origin)
}

func (d *decision) deprecate() (err error) {
	if last := d.plugin.Deprecated; last != nil {
		err = d.mayOverrule(last)
	}
	d.plugin.Deprecated = &d.Decision
	return err
}

func (d *decision) undeprecate() error {
	last := d.plugin.Deprecated
	if last == nil {
		return d.conflict("is not deprecated")
	}
	d.plugin.Deprecated = nil
	return d.mayOverrule(last)
}

func report(decisions []*decision) *wire.Decided {
	decided := &wire.Decided{}
	for _, d := range decisions {
		standing := wire.Standing{Plugin: d.plugin.Name}
		if latest := d.plugin.latest(); latest != nil {
			standing.Latest = latest.Version
		}
		if r := d.release; r != nil {
			standing.Version, standing.State, standing.Hold = r.Version, r.State, r.Waiting()
			if alike := d.plugin.servedLikeRevoked(r); len(alike) > 0 {
				decided.Notes = append(decided.Notes, fmt.Sprintf("%s %s, with the same powers as %s, can still be installed", d.plugin.Name, strings.Join(alike, ", "), r.Version))
			}
		}
		decided.Releases = append(decided.Releases, standing)
	}
	return decided
}

// servedLikeRevoked names the releases that can be installed and run just what r does, if r is revoked.
func (h *history) servedLikeRevoked(r *record) (versions []string) {
	if r.State != wire.StateRevoked || r.PowersKey == "" {
		return nil
	}
	for _, other := range h.releases {
		if other.State.Served() && other.PowersKey == r.PowersKey {
			versions = append(versions, other.Version)
		}
	}
	return versions
}
