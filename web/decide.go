package web

import (
	"slices"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/wire"
)

// decisionWords tell a person what an action does, before and after.
type decisionWords struct {
	verb, past, consequence string
	// takesAway actions are drawn as dangerous, and need a reason.
	takesAway bool
}

var decisions = map[wire.Action]decisionWords{
	wire.Approve:   {"Approve", "Approved", "Each will be served to everyone who can see its marketplace, after the minimum age if there is one.", false},
	wire.Reject:    {"Reject", "Rejected", "Each will be served to no one, and its owners will see your reason. A rejection can be reopened.", true},
	wire.Reopen:    {"Reopen", "Reopened", "It will go back to the review queue.", false},
	wire.Yank:      {"Yank", "Yanked", "It will never be chosen as the latest or by a range, but can still be installed by its exact version. Installed copies keep working. You can undo this.", true},
	wire.Unyank:    {"Unyank", "Unyanked", "It will be chosen again, as the latest or by a range.", false},
	wire.Reinstate: {"Reinstate", "Reinstated", "It will be served again, and the Orrery client will load installed copies again after its next refresh.", false},
	wire.Revoke: {"Revoke", "Revoked", "It will no longer be served, here or by any marketplace that picked it, and the Orrery client will stop loading installed copies. " +
		"This plugin's new releases will be held until one is approved. You can undo this.", true},
	wire.Purge:       {"Purge", "Purged", "Its bytes and its card will be deleted, here and wherever it was picked, and the git view will start a new history. Rotate any secret that it held: copies exist. This cannot be undone.", true},
	wire.Deprecate:   {"Deprecate", "Deprecated", "It will stay installable, and everyone who finds it will see your reason. You can undo this.", true},
	wire.Undeprecate: {"Undeprecate", "Ended the deprecation of", "The warning will go away.", false},
}

func reasonHint(action wire.Action) string {
	if action == wire.Revoke || action == wire.Purge || action == wire.Reinstate {
		return "The signed index gives this to everyone who can see the marketplace, even if the release was never served."
	}
	return "Everyone who can see the release sees this."
}

var actionsIn = map[wire.State][]wire.Action{
	wire.StateLive: {wire.Yank, wire.Revoke}, wire.StateYanked: {wire.Unyank, wire.Revoke}, wire.StateHeld: {wire.Revoke},
	wire.StateRejected: {wire.Reopen, wire.Revoke}, wire.StateRevoked: {wire.Reinstate, wire.Purge},
}

// actionsFor lists what to offer, outside the queue, to someone who reviews or owns a release.
func (v *visit) actionsFor(s *subject, r *wire.Release) []wire.Action {
	return slices.DeleteFunc(slices.Clone(actionsIn[r.State]), func(action wire.Action) bool {
		return r.Purged || action == wire.Purge && !v.administers(s.Marketplace) ||
			(action == wire.Reopen || action == wire.Reinstate) && !v.reviews(s.Marketplace)
	})
}

func decidePath(s *subject, action wire.Action, version string) string {
	return with(s.path("decide"), "action", string(action), "version", version)
}

// pending is the decision that the page's address names.
func (v *visit) pending() (*subject, wire.Action, wire.Subject, error) {
	action := wire.Action(v.asked("action"))
	s, err := v.outline(v.asked("version"))
	switch _, known := decisions[action]; {
	case err != nil:
	case !s.managed:
		err = v.require(auth.Review, s.Marketplace, "owners and reviewers")
	case action == wire.Deprecate || action == wire.Undeprecate:
		return s, action, wire.Subject{Plugin: s.Name}, nil
	case !known || action == wire.Approve || action == wire.Reject || v.asked("version") == "":
		err = fault.NotFound.Errorf("this address names no decision")
	default:
		return s, action, wire.Subject{Plugin: s.Name, Version: s.ref.Version}, nil
	}
	return nil, "", wire.Subject{}, err
}

func showDecision(v *visit) error {
	s, action, subject, err := v.pending()
	if err != nil {
		return err
	}
	return v.show(decisionPage(v, s, action, subject))
}

func decide(v *visit) error {
	s, action, subject, err := v.pending()
	if err != nil {
		return err
	}
	if action == wire.Purge && v.sent("version") != subject.Version {
		return fault.Invalid.Errorf("to purge it, type its version: %s", subject.Version)
	}
	subject.Fingerprint = v.sent("fingerprint")
	note, err := v.decide(s.Marketplace, action, subject)
	return v.done(err, wire.ReleasePath(s.Marketplace, s.Name, s.ref.Version), note)
}
