package registry_test

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"

	"orrery.internal/orrery/internal/wire"
)

func (m *model) check(holds bool, at ref, format string, args ...any) {
	m.t.Helper()
	if !holds {
		var releases []string
		for _, r := range cmp.Or(m.now[at.whole()], &wire.Plugin{}).Releases {
			releases = append(releases, fmt.Sprintln(r.Version, r.State, m.contents[r.Fingerprint], r.Hold, "retreated:", r.Retreated))
		}
		m.t.Fatalf("%s@%s %s: %s\n%v", at.plugin, at.marketplace, releaseIn(m.now, at).Version, fmt.Sprintf(format, args...), releases)
	}
}

// powers is all of a content that can run. It is empty for none, and for no content.
func (m *model) powers(fingerprint string) string {
	return m.contents[fingerprint].script + m.contents[fingerprint].project
}

func (m *model) checkRules() {
	m.noteQuarantines()
	for _, at := range m.sorted() {
		for _, r := range m.now[at].Releases {
			m.checkState(ref{at.marketplace, at.plugin, r.Fingerprint}, r)
		}
		m.checkNothingSlipsThrough(at)
		m.checkNothingIsStuck(at)
	}
}

func (m *model) isRevoked(r ref) bool { return m.revoked[r] || m.revoked[r.inSource()] }

func (m *model) noteQuarantines() {
	for at, p := range m.now {
		for _, r := range p.Releases {
			revoked := ref{at.marketplace, at.plugin, r.Fingerprint}
			if r.State != wire.StateRevoked || releaseIn(m.before, revoked).State == wire.StateRevoked {
				continue
			}
			for m.doubted[at.marketplace] = true; at.plugin != ""; at.plugin = m.renames[at.plugin] {
				m.quarantines[at] = append(slices.Clip(m.quarantines[at]), revoked)
				for r := range m.approved {
					m.approved[r] = m.approved[r] && r.whole() != at
				}
				if at.marketplace == co {
					break
				}
			}
			at.plugin = revoked.plugin
		}
	}
}

// checkState holds each release to the decisions that were made on it.
func (m *model) checkState(at ref, r wire.Release) {
	_, known := m.contents[r.Fingerprint]
	m.check(known, at, "no one gave it these files")
	m.check((r.State == wire.StateRevoked) == m.isRevoked(at), at, "it is %s, and revoked=%t", r.State, m.isRevoked(at))
	m.check(r.Purged == (m.purged[at] || m.purged[at.inSource()]), at, "purged=%t", r.Purged)
	picked := at.marketplace == co && !m.published[at.plugin]
	m.check(!picked || m.wasServed[at.inSource()], at, "it was picked, though its source never served it")
	switch r.State {
	case wire.StateLive:
		versions, following := m.picks[at.plugin]
		pinned := picked && (!following || versions == r.Version)
		m.check(!m.yanked[at] && (pinned || !m.yanked[at.inSource()]), at, "it is live, though yanked")
	case wire.StateYanked:
		m.check(m.yanked[at] || m.yanked[at.inSource()], at, "no one has yanked it")
	case wire.StateHeld, wire.StateRejected:
		m.check(!m.wasServed[at], at, "it was served before")
		m.check((r.State == wire.StateRejected) == m.rejected[at], at, "it is %s, and rejected=%t", r.State, m.rejected[at])
	}
}

// needNoReview lists what may be the latest after the last step with no say of the policy's.
func (m *model) needNoReview(at ref) (fingerprints []string) {
	old := ref{at.marketplace, at.plugin, latestOf(m.before[at])}
	fallsBack := releaseIn(m.now, old).State != wire.StateLive
	if !fallsBack {
		fingerprints = append(fingerprints, old.fingerprint)
	}
	for _, r := range m.now[at].Releases {
		this := ref{at.marketplace, at.plugin, r.Fingerprint}
		was := releaseIn(m.before, this)
		undone := m.servedBefore[this] && was.State != wire.StateLive && !m.rejected[this]
		fallback := fallsBack && was.State == wire.StateLive && (old.fingerprint != "" || !m.rejected[this])
		if r.State == wire.StateLive && (undone || fallback || m.approved[this] && (was.Hold != nil || was.State == wire.StateRevoked)) {
			fingerprints = append(fingerprints, r.Fingerprint)
		}
	}
	return fingerprints
}

// checkNothingSlipsThrough demands a reason for each release that has begun to be served, or to be the latest.
func (m *model) checkNothingSlipsThrough(at ref) {
	policy, exempt := m.policies[at.marketplace], m.needNoReview(at)
	hadNoLatest := releaseIn(m.now, ref{at.marketplace, at.plugin, latestOf(m.before[at])}).State != wire.StateLive
	for _, r := range m.now[at].Releases {
		this := ref{at.marketplace, at.plugin, r.Fingerprint}
		released := r.State.Served() && !m.servedBefore[this]
		if released {
			m.check(!m.rejected[this], this, "it is served, though rejected")
			m.check(policy.MinAgeSeconds == 0 || m.approved[this] && m.early[this], this, "it is served before its age")
		}
		if released && m.approved[this] || !released && (r.Fingerprint != latestOf(m.now[at]) || slices.Contains(exempt, r.Fingerprint)) {
			continue
		}
		m.check(!slices.ContainsFunc(m.quarantines[at], m.isRevoked), this, "it passed unreviewed after a revocation")
		same := slices.ContainsFunc(exempt, func(other string) bool { return m.powers(other) == m.powers(r.Fingerprint) })
		m.check(policy.Review == wire.ReviewOff || policy.Review == wire.ReviewPowers && (same || hadNoLatest && m.powers(r.Fingerprint) == ""),
			this, "it passed unreviewed under %s", policy.Review)
	}
}

// wanted is what a plugin's source or pick asks to be its latest, if it asks for anything.
func (m *model) wanted(at ref) (fingerprint string) {
	if at.marketplace == up {
		for _, c := range m.upstream {
			if c.name == at.plugin {
				return c.fingerprint(m.t)
			}
		}
		return ""
	}
	versions, picked := m.picks[at.plugin]
	if m.published[at.plugin] {
		return highest(m.now[at].Releases, func(wire.Release) bool { return true })
	} else if !picked {
		return ""
	}
	switch source := m.now[at.inSource()]; {
	case versions != "" && versions != "^1":
		if i := slices.IndexFunc(source.Releases, func(r wire.Release) bool { return r.Version == versions && r.State.Served() }); i >= 0 {
			return source.Releases[i].Fingerprint
		}
	case source.Listed && versions == "":
		return latestOf(source)
	case source.Listed:
		return highest(source.Releases, func(r wire.Release) bool { return r.Version[0] == '1' && !r.Retreated })
	}
	return ""
}

// highest puts a stable version before any pre-release. Of equal versions, it takes the first.
func highest(releases []wire.Release, eligible func(wire.Release) bool) (fingerprint string) {
	var best *semver.Version
	for _, r := range releases {
		v := semver.MustParse(r.Version)
		if r.State == wire.StateLive && eligible(r) && (best == nil || cmp.Or(len(best.Prerelease())-len(v.Prerelease()), v.Compare(best)) > 0) {
			best, fingerprint = v, r.Fingerprint
		}
	}
	return fingerprint
}

// checkNothingIsStuck is the other half: what nothing holds back is served.
func (m *model) checkNothingIsStuck(at ref) {
	p, policy := m.now[at], m.policies[at.marketplace]
	m.check(p.Latest == nil || p.Latest.State == wire.StateLive, at, "its latest is not live")
	_, picked := m.picks[at.plugin]
	for _, r := range p.Releases {
		this := ref{at.marketplace, at.plugin, r.Fingerprint}
		fallback := r.State == wire.StateLive && m.wasLatest[this] && latestOf(m.before[at]) != "" && (at.marketplace == up || !picked || m.picks[at.plugin] == "")
		m.check(!fallback || p.Latest != nil, this, "nothing is the latest, though it could be")
	}
	wanted := ref{at.marketplace, at.plugin, m.wanted(at)}
	admitted := !slices.Contains(policy.Exclude, at.plugin)
	m.check(p.Listed == (wanted.fingerprint != "" && p.Latest != nil && admitted), at, "listed=%t", p.Listed)
	if wanted.fingerprint == "" || !admitted || wanted.fingerprint == latestOf(p) {
		return
	}
	r := releaseIn(m.now, wanted)
	if at.marketplace == co && m.picks[at.plugin] == "^1" && slices.ContainsFunc(m.now[at.inSource()].Releases, func(other wire.Release) bool {
		return other.Fingerprint != wanted.fingerprint && m.contents[other.Fingerprint].version == m.contents[wanted.fingerprint].version
	}) {
		return // a range does not say which of two equal versions it takes
	}
	m.check(r.State != "", at, "%v is missing", m.contents[wanted.fingerprint])
	m.check(r.State != wire.StateLive || r.Hold != nil || m.rejected[wanted], wanted, "it waits for nothing, and is not the latest")
	if r.Hold != nil && policy.MinAgeSeconds == 0 && !m.doubted[at.marketplace] {
		changed := m.powers(wanted.fingerprint) != m.powers(latestOf(p))
		m.check(policy.Review == wire.ReviewAll || policy.Review == wire.ReviewPowers && changed, wanted, "it is held under %s", policy.Review)
	}
	if m.action == wire.Approve && slices.Contains(m.subjects, wanted) {
		m.check(r.State == wire.StateYanked || policy.MinAgeSeconds > 0 && !m.early[wanted], wanted, "it was approved, and is not the latest")
	}
}
