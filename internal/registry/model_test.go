package registry_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/wire"
)

var (
	firstSeed = flag.Uint64("model.first", 1, "the model test's first seed")
	seeds     = flag.Uint64("model.seeds", 4, "how many seeds the model test runs")
	steps     = flag.Int("model.steps", 50, "how many random changes each seed makes")
)

// TestTheModel makes random changes. After each, model_rules_test.go checks what the registry did against what was
// asked of it, and model_views_test.go checks every view. Neither works out the outcome as the registry does.
func TestTheModel(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			m := newModel(t, seed)
			t.Cleanup(func() {
				if t.Failed() {
					t.Log("after:\n" + strings.Join(m.log, "\n"))
				}
			})
			for range *steps {
				m.step()
			}
		})
	}
}

// ref names a release by its bytes. Its fingerprint is empty for a whole plugin.
type ref struct{ marketplace, plugin, fingerprint string }

func (r ref) whole() ref { return ref{r.marketplace, r.plugin, ""} }

func (r ref) inSource() ref { return ref{up, r.plugin, r.fingerprint} }

// model is what has been asked of the registry, and has succeeded.
type model struct {
	*world
	random *rand.Rand
	log    []string
	serial int
	// contents are by fingerprint, and past has all that each folder upstream has held.
	contents map[string]content
	past     map[string][]content
	policies map[string]*wire.Policy
	// picks maps a plugin to the versions that it follows, and published has co's own.
	picks     map[string]string
	published map[string]bool

	approved, early, rejected, yanked, revoked, purged, deprecated map[ref]bool
	// quarantines maps a plugin to the revocations since which none of its releases has been approved.
	quarantines map[ref][]ref
	// doubted are the marketplaces in which a revocation or a rejection may hold more than the policy does.
	doubted map[string]bool

	// before and now are the plugins as an admin sees them, around the last step, which took action on subjects.
	before, now map[ref]*wire.Plugin
	action      wire.Action
	subjects    []ref
	// These are the releases that have ever been so, and servedBefore those that had before the last step.
	wasLatest, wasServed, servedBefore map[ref]bool
	indexes                            map[string]pastIndex
	clones                             map[ref]*clone
}

func newModel(t *testing.T, seed uint64) *model {
	first := map[string]content{"hook": {name: "hook", version: "1.0.0", script: "a"}, "py": content{name: "py", version: "1.0.0", script: "a"}.asPython()}
	m := &model{
		world: newWorld(t, wire.ReviewOff, first["hook"], first["py"]), random: rand.New(rand.NewPCG(seed, 0)),
		contents: map[string]content{}, past: map[string][]content{}, picks: map[string]string{}, published: map[string]bool{},
		policies:    map[string]*wire.Policy{up: {Review: wire.ReviewOff}, co: {Review: wire.ReviewOff}},
		quarantines: map[ref][]ref{}, doubted: map[string]bool{}, indexes: map[string]pastIndex{}, clones: map[ref]*clone{},
	}
	for _, set := range []*map[ref]bool{&m.approved, &m.early, &m.rejected, &m.yanked, &m.revoked, &m.purged, &m.deprecated, &m.wasLatest, &m.wasServed} {
		*set = map[ref]bool{}
	}
	delete(m.upstream, "other")
	m.known(content{name: "other", version: "1.0.0"})
	for folder, c := range first {
		m.past[folder] = []content{m.known(c)}
	}
	m.push()
	m.observe()
	for _, marketplace := range []string{up, co} {
		m.policies[marketplace].Review = wire.ReviewPowers
		m.setPolicy(marketplace, wire.PolicyEdit{Review: new(wire.ReviewPowers)})
	}
	m.run(m.changePick)
	return m
}

func (m *model) known(c content) content {
	m.contents[c.fingerprint(m.t)] = c
	return c
}

func oneOf[T any](m *model, choices ...T) T { return choices[m.random.IntN(len(choices))] }

func (m *model) step() {
	decide := func(actions ...wire.Action) func() string {
		return func() string { return m.decideOn(oneOf(m, actions...)) }
	}
	review, recall := decide(wire.Approve, wire.Approve, wire.Reject), decide(wire.Yank, wire.Yank, wire.Revoke)
	undo := decide(wire.Unyank, wire.Unyank, wire.Reinstate, wire.Reinstate, wire.Reopen)
	for done := false; !done; {
		done = m.run(oneOf(m, m.edit, m.edit, m.edit, m.edit, m.revert, m.revert, m.restructure, m.addTag, m.upload, m.upload, m.changePick, m.changePick, m.changePolicy,
			review, review, review, review, recall, recall, recall, undo, undo, undo, decide(wire.Purge, wire.Deprecate, wire.Undeprecate)))
	}
}

// run is false for a change that found nothing to act on.
func (m *model) run(change func() string) bool {
	m.action, m.subjects = "", nil
	did := change()
	if did != "" {
		m.log = append(m.log, did)
		m.observe()
		m.checkRules()
		m.checkViews()
	}
	return did != ""
}

// observe asks for each plugin that may exist.
func (m *model) observe() {
	m.before, m.now, m.servedBefore = m.now, map[ref]*wire.Plugin{}, maps.Clone(m.wasServed)
	names := map[string]bool{}
	for _, c := range m.contents {
		names[c.name] = true
	}
	for name := range names {
		for _, marketplace := range []string{up, co} {
			if p, err := m.Admin.Plugin(m.ctx(), marketplace, name); statusOf(err) != http.StatusNotFound {
				m.now[ref{marketplace, name, ""}] = must(m.t, err, p)
				m.wasLatest[ref{marketplace, name, latestOf(p)}] = true
				for _, r := range p.Releases {
					at := ref{marketplace, name, r.Fingerprint}
					m.wasServed[at] = m.wasServed[at] || r.State.Served()
				}
			}
		}
	}
}

func (m *model) folder() string { return oneOf(m, slices.Sorted(maps.Keys(m.past))...) }

func (m *model) varied(c content) content {
	m.serial++
	switch m.random.IntN(5) {
	case 0, 1:
		c.prose = fmt.Sprint("prose ", m.serial)
	case 2, 3:
		c.script = oneOf(m, "", "a", "b", "c")
	default:
		c.version = oneOf(m, "1.0.0", "1.1.0", "1.2.0", "2.0.0")
	}
	return c
}

func (m *model) pushTo(folder string, c content, what string) string {
	m.upstream[folder], m.past[folder] = m.known(c), append(m.past[folder], c)
	m.push()
	return fmt.Sprintf("%s %v", what, c)
}

func (m *model) last(folder string) content { return m.past[folder][len(m.past[folder])-1] }

func (m *model) edit() string {
	folder := m.folder()
	return m.pushTo(folder, m.varied(m.last(folder)), "push")
}

func (m *model) revert() string {
	folder := m.folder()
	if c := oneOf(m, m.past[folder]...); c.name == m.last(folder).name && c != m.upstream[folder] {
		return m.pushTo(folder, c, "revert to")
	}
	return ""
}

// restructure removes a plugin, which a later edit brings back, or renames it.
func (m *model) restructure() string {
	folder := m.folder()
	old := m.last(folder)
	if len(m.upstream) > 1 && m.random.IntN(2) == 0 {
		delete(m.upstream, folder)
		m.push()
		return "remove " + old.name
	}
	if len(old.name) > len(folder) {
		return ""
	}
	renamed := old.named(old.name + "2")
	if renamed.project != "" {
		renamed = renamed.asPython()
	}
	if m.random.IntN(2) == 0 {
		m.renames[old.name] = renamed.name
	}
	m.quarantines[ref{up, renamed.name, ""}] = m.quarantines[ref{up, old.name, ""}]
	return m.pushTo(folder, renamed, fmt.Sprint("rename ", m.renames))
}

func (m *model) addTag() string {
	c := m.varied(m.last(m.folder()))
	c.version = fmt.Sprintf("%d.0.%d", oneOf(m, 0, 1, 3), m.serial)
	m.tag(m.known(c))
	return fmt.Sprint("tag ", c)
}

func (m *model) upload() string {
	m.serial++
	version := fmt.Sprintf("%d.0.%d%s", oneOf(m, 1, 2), m.serial, oneOf(m, "", "", "-rc1"))
	c := m.known(content{name: "own", version: version, script: oneOf(m, "a", "a", "b")}.asPython())
	m.publish(c)
	m.published[c.name] = true
	return fmt.Sprint("publish ", c)
}

func (m *model) changePick() string {
	name := m.last(m.folder()).name
	if _, picked := m.picks[name]; picked && m.random.IntN(4) == 0 {
		m.Must(nil, m.Admin.Unpick(m.ctx(), co, name))
		delete(m.picks, name)
		return "unpick " + name
	}
	p := m.now[ref{up, name, ""}]
	if p == nil || slices.Contains(m.policies[co].Exclude, name) {
		return ""
	}
	versions := oneOf(m, "", "", "^1", oneOf(m, p.Releases...).Version)
	if _, err := m.Admin.Pick(m.ctx(), co, wire.NewPick{From: up, Plugin: name, Versions: versions}); statusOf(err) != http.StatusNotFound {
		m.Must(nil, err)
		m.picks[name] = versions
	}
	return fmt.Sprintf("pick %s %q, now %v", name, versions, m.picks)
}

func (m *model) changePolicy() string {
	marketplace := oneOf(m, up, co)
	p := &wire.Policy{
		Review:        oneOf(m, wire.ReviewOff, wire.ReviewPowers, wire.ReviewPowers, wire.ReviewPowers, wire.ReviewAll),
		MinAgeSeconds: oneOf(m, 0, 0, 0, 0, 3600), Exclude: []string{},
	}
	// A mirror would answer a change of names with a sync, at a time of its own.
	if marketplace == co && m.random.IntN(5) == 0 {
		p.Exclude = []string{"hook"}
	}
	m.setPolicy(marketplace, wire.PolicyEdit{Review: &p.Review, MinAgeSeconds: &p.MinAgeSeconds, Exclude: &p.Exclude})
	m.policies[marketplace] = p
	return fmt.Sprint("policy of ", marketplace, *p)
}

// suits says whether an action is worth trying on a release. The registry may still refuse it.
func suits(action wire.Action, r wire.Release) bool {
	switch action {
	case wire.Approve, wire.Reject:
		return r.Hold != nil
	case wire.Reopen:
		return r.Decision != nil && r.Decision.Action == wire.Reject
	case wire.Yank:
		return r.State == wire.StateLive
	case wire.Unyank:
		return r.State == wire.StateYanked
	case wire.Reinstate:
		return r.State == wire.StateRevoked && !r.Purged
	}
	return true
}

func (m *model) decideOn(action wire.Action) string {
	marketplace := oneOf(m, up, up, co)
	var subjects []wire.Subject
	for _, at := range m.sorted() {
		for _, r := range m.now[at].Releases {
			if at.marketplace == marketplace && at.plugin != "other" && suits(action, r) {
				subjects = append(subjects, wire.Subject{Plugin: at.plugin, Version: r.Version, Fingerprint: r.Fingerprint, Against: latestOf(m.now[at])})
			}
		}
	}
	m.random.Shuffle(len(subjects), func(i, j int) { subjects[i], subjects[j] = subjects[j], subjects[i] })
	if subjects = subjects[:min(len(subjects), oneOf(m, 1, 1, 2))]; len(subjects) == 0 {
		return ""
	}
	early := m.random.IntN(2) == 0
	_, err := m.Admin.Decide(m.ctx(), marketplace, wire.NewDecision{Action: action, Reason: "why", Early: early, Releases: subjects})
	did := fmt.Sprint(action, " in ", marketplace, " early=", early)
	for _, s := range subjects {
		did += " " + s.Plugin + "=" + s.Version
	}
	if statusOf(err) == http.StatusConflict {
		return did + ": " + err.Error()
	}
	m.Must(nil, err)
	if m.action = action; action == wire.Purge {
		m.awaitEmptyCache()
	}
	for _, s := range subjects {
		m.subjects = append(m.subjects, ref{marketplace, s.Plugin, s.Fingerprint})
		m.record(ref{marketplace, s.Plugin, s.Fingerprint}, early)
	}
	return did
}

func (m *model) record(r ref, early bool) {
	switch m.action {
	case wire.Approve:
		m.approved[r], m.early[r] = true, early
		delete(m.quarantines, r.whole())
	case wire.Reject, wire.Reopen:
		m.rejected[r], m.approved[r], m.doubted[r.marketplace] = m.action == wire.Reject, false, true
	case wire.Yank, wire.Unyank:
		m.yanked[r] = m.action == wire.Yank
	case wire.Deprecate, wire.Undeprecate:
		m.deprecated[r.whole()] = m.action == wire.Deprecate
	case wire.Revoke, wire.Reinstate, wire.Purge:
		m.revoked[r], m.purged[r] = m.action != wire.Reinstate, m.purged[r] || m.action == wire.Purge
	}
}

func (m *model) sorted() []ref {
	return slices.SortedFunc(maps.Keys(m.now), func(a, b ref) int {
		return cmp.Or(strings.Compare(a.marketplace, b.marketplace), strings.Compare(a.plugin, b.plugin))
	})
}

func latestOf(p *wire.Plugin) (fingerprint string) {
	if p != nil && p.Latest != nil {
		return p.Latest.Fingerprint
	}
	return ""
}

// releaseIn returns the zero release if there is none.
func releaseIn(plugins map[ref]*wire.Plugin, r ref) wire.Release {
	for _, release := range cmp.Or(plugins[r.whole()], &wire.Plugin{}).Releases {
		if release.Fingerprint == r.fingerprint {
			return release
		}
	}
	return wire.Release{}
}
