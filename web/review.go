package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"orrery.internal/orrery/internal/api"
	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/wire"
)

const heldPerPage = 50

// reviewPath opens one release in the queue of a marketplace, or in the whole queue.
func reviewPath(marketplace string, ref catalog.Ref) string {
	return with(wire.QueuePath, "marketplace", marketplace, "open", openValue(ref))
}

func openValue(ref catalog.Ref) string { return ref.Marketplace + "/" + ref.Plugin + "/" + ref.Version }

func refOf(h *wire.Held) catalog.Ref {
	return catalog.Ref{Marketplace: h.Marketplace, Plugin: h.Plugin, Version: h.Version}
}

// opened is the release that is being reviewed.
type opened struct {
	ref catalog.Ref
	*wire.Comparison
	drawn templ.Component
}

// bound writes a release for a form, with the fingerprints that were compared. None of the five has a space.
func bound(marketplace string, s wire.Subject) string {
	return strings.Join([]string{marketplace, s.Plugin, s.Version, s.Fingerprint, s.Against}, " ")
}

func unbind(text string) (marketplace string, s wire.Subject, err error) {
	words := strings.Split(text, " ")
	if len(words) != 5 {
		return "", s, fault.Invalid.Errorf("the form names no release")
	}
	return words[0], wire.Subject{Plugin: words[1], Version: words[2], Fingerprint: words[3], Against: words[4]}, nil
}

func (o *opened) bound() string {
	return bound(o.ref.Marketplace, wire.Subject{Plugin: o.ref.Plugin, Version: o.ref.Version, Fingerprint: o.To.Fingerprint, Against: fromOf(o.Comparison).Fingerprint})
}

func showQueue(v *visit) error {
	if err := v.requireAnywhere(auth.Review, "reviewers"); err != nil {
		return err
	}
	queue, err := v.Catalog.Queue(v.ctx(), v.caller, wire.QueueQuery{
		Marketplace: v.asked("marketplace"), Plugin: v.asked("plugin"), All: v.asked("all") != "", Limit: heldPerPage, Offset: v.offset(),
	})
	if err != nil {
		return err
	}
	var open *opened
	if words := strings.SplitN(v.asked("open"), "/", 3); len(words) == 3 {
		open, err = v.open(catalog.Ref{Marketplace: words[0], Plugin: words[1], Version: plusAgain(words[2])})
	} else if len(queue.Releases) > 0 {
		open, err = v.open(refOf(&queue.Releases[0]))
	}
	if err != nil {
		return err
	}
	return v.show(queuePage(v, queue, open))
}

func (v *visit) open(ref catalog.Ref) (*opened, error) {
	if err := v.require(auth.Review, ref.Marketplace, "reviewers"); err != nil {
		return nil, err
	}
	c, err := v.Catalog.Compare(v.ctx(), v.caller, ref.Marketplace, ref.Plugin, wire.CompareQuery{To: ref.Version})
	if err != nil {
		return nil, err
	}
	drawn, err := v.comparison(ref, c, "", 0)
	return &opened{ref, c, drawn}, err
}

// inQueue is the address of another release in this same page of the queue.
func (v *visit) inQueue(h *wire.Held) string {
	return v.here("open", openValue(refOf(h)), "offset", v.asked("offset"))
}

// neighbour is the release a step away from the open one, or nil.
func neighbour(queue *wire.Queue, open *opened, step int) *wire.Held {
	i := slices.IndexFunc(queue.Releases, func(h wire.Held) bool { return refOf(&h) == open.ref }) + step
	if i < 0 || i >= len(queue.Releases) {
		return nil
	}
	return &queue.Releases[i]
}

func (v *visit) verdictSent() (wire.Action, error) {
	action := wire.Action(v.sent("action"))
	if action != wire.Approve && action != wire.Reject {
		return "", fault.Invalid.Errorf("choose to approve or to reject")
	}
	return action, nil
}

// decide makes the decision in the form that was sent, and words what came of it.
func (v *visit) decide(marketplace string, action wire.Action, subjects ...wire.Subject) (string, error) {
	decision := wire.NewDecision{Action: action, Reason: v.sent("reason"), Early: action == wire.Approve && v.ticked("early"), Releases: subjects}
	if err := api.Check(v.Host, decision); err != nil {
		return "", err
	}
	decided, err := v.Registry.Decide(v.ctx(), v.caller, marketplace, decision)
	if err != nil {
		return "", err
	}
	what := count(len(subjects), "release") + " in " + marketplace
	if len(subjects) == 1 {
		what = strings.TrimSpace(subjects[0].Plugin + " " + subjects[0].Version)
	}
	notes := []string{decisions[action].past + " " + what + "."}
	if action == wire.Approve && slices.ContainsFunc(decided.Releases, func(s wire.Standing) bool { return s.State == wire.StateHeld }) {
		notes = append(notes, "What is not yet of the minimum age goes live when it is.")
	}
	for _, note := range decided.Notes {
		notes = append(notes, sentence(note))
	}
	return strings.Join(notes, " "), nil
}

func reviewOne(v *visit) error {
	action, actionErr := v.verdictSent()
	marketplace, subject, err := unbind(v.r.PostForm.Get("release"))
	if err := cmp.Or(actionErr, err); err != nil {
		return err
	}
	// After a refusal the page must show this release, even if another now heads the queue.
	v.query.Set("open", openValue(catalog.Ref{Marketplace: marketplace, Plugin: subject.Plugin, Version: subject.Version}))
	note, err := v.decide(marketplace, action, subject)
	return v.done(err, v.here("open", ""), note)
}

func reviewMany(v *visit) error {
	action, err := v.verdictSent()
	if err != nil {
		return err
	}
	byMarketplace, verb := map[string][]wire.Subject{}, decisions[action].verb
	q := question{consequence: decisions[action].consequence, button: verb, harmless: action == wire.Approve}
	for _, text := range v.r.PostForm["release"] {
		marketplace, subject, err := unbind(text)
		if err != nil {
			return err
		}
		byMarketplace[marketplace] = append(byMarketplace[marketplace], subject)
		q.subjects = append(q.subjects, fmt.Sprintf("%s@%s %s", subject.Plugin, marketplace, subject.Version))
	}
	if len(q.subjects) == 0 {
		return fault.Invalid.Errorf("tick at least one release")
	}
	if action == wire.Reject && v.sent("reason") == "" {
		return fault.Invalid.Errorf("give a reason for rejecting them, which their owners will see")
	}
	if action == wire.Approve && v.ticked("early") {
		q.consequence = "Each will be served at once to everyone who can see its marketplace, whatever its age."
	}
	q.title = verb + " " + count(len(q.subjects), "release") + "?"
	return v.ask(q, func() error {
		var notes []string
		for _, marketplace := range slices.Sorted(maps.Keys(byMarketplace)) {
			note, err := v.decide(marketplace, action, byMarketplace[marketplace]...)
			if err != nil { // each marketplace's is one transaction, so the earlier ones stand
				v.note = strings.Join(notes, " ")
				return err
			}
			notes = append(notes, note)
		}
		return v.done(nil, v.here("open", ""), strings.Join(notes, " "))
	})
}
