package registry_test

import (
	"net/http"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/wire"
)

func TestAPickFollowsLatestARangeOrOneRelease(t *testing.T) {
	three := func(version, prose string) []content {
		c := lint(version, "a").saying(prose)
		return []content{c.named("latest"), c.named("pinned"), c.named("ranged")}
	}
	w := newWorld(t, wire.ReviewOff, three("1.0.0", "")...)
	w.pick("LATEST", "")
	w.pick("pinned", "1.0.0")
	w.pick("ranged", "^1")
	w.push(three("1.0.0", "reworded")...)
	w.equal(w.Listed(co), "latest=1.0.0+r2 pinned=1.0.0 ranged=1.0.0+r2")
	w.push(three("1.1.0", "")...)
	w.push(three("2.0.0", "")...)
	w.equal(w.Listed(co), "latest=2.0.0 pinned=1.0.0 ranged=1.1.0")
	w.push(three("1.0.0", "")...)
	w.equal(w.Listed(co), "latest=1.0.0 pinned=1.0.0 ranged=1.0.0")
	w.refused(http.StatusNotFound, "no release to pick")(w.Admin.Pick(w.ctx(), co, wire.NewPick{From: up, Plugin: "ranged", Versions: "^2"}))
	w.Must(nil, w.Admin.Unpick(w.ctx(), co, "latest"))
	w.Must(nil, w.Admin.RemoveMarketplace(w.ctx(), up))
	w.equal(w.Listed(co), "pinned=1.0.0 ranged=1.0.0")
	w.equal(w.Download(co, "latest", "2.0.0")["run.sh"], "a")
}

func TestAPickHasItsOwnStateAndSignatureOverTheSameBytes(t *testing.T) {
	w := newWorld(t, wire.ReviewPowers, lint("1.0.0", "a"))
	w.pick("lint", "")
	w.want(co, "lint", "1.0.0=held:powers")
	w.decide(wire.Approve, co, "lint", "1.0.0")
	tarball := w.read("/m/co/lint/1.0.0.tar.gz").Body
	w.equal(tarball == w.read("/m/up/lint/1.0.0.tar.gz").Body, true)
	key, err := signing.ParsePublicKey(w.read(wire.KeyPath).Body)
	for m, valid := range map[string]bool{co: true, up: false} {
		claim := signing.ReleaseClaim(m, "lint", "1.0.0", lint("1.0.0", "a").fingerprint(t))
		w.equal(must(t, err, key).Verify(signing.DigestOf([]byte(tarball)), []byte(w.read("/m/co/lint/1.0.0.tar.gz.minisig").Body), claim) == nil, valid)
	}
	w.push(lint("1.1.0", "b"))
	w.want(co, "lint", "1.0.0=latest")
	w.decide(wire.Approve, up, "lint", "1.1.0")
	w.want(co, "lint", "1.0.0=latest 1.1.0=held:powers")
	w.decide(wire.Revoke, co, "lint", "1.0.0")
	w.want(up, "lint", "1.0.0=live 1.1.0=latest")
}

func TestAPickRefusesANameThatIsTaken(t *testing.T) {
	w := newWorld(t, wire.ReviewOff, lint("1.0.0", "a"))
	w.Mirror("second", w.repo.Dir)
	w.publish(lint("1.0.0", "b").named("Other"))
	w.refused(http.StatusConflict, "of its own")(w.Admin.Pick(w.ctx(), co, wire.NewPick{From: up, Plugin: "other"}))
	w.pick("lint", "")
	w.refused(http.StatusConflict, "remove that pick first")(w.Admin.Pick(w.ctx(), co, wire.NewPick{From: "second", Plugin: "lint"}))
	w.refused(http.StatusConflict, "is picked")(w.send(w.Admin, lint("9.0.0", "b"), wire.Upload{}))
	w.refused(http.StatusConflict, "is a mirror")(w.Admin.Pick(w.ctx(), "second", wire.NewPick{From: up, Plugin: "lint"}))
	w.refused(http.StatusConflict, "mirrors nothing")(w.Admin.Pick(w.ctx(), co, wire.NewPick{From: co, Plugin: "other"}))
}

func TestOnlyAnAdminOfTheSourceWidensItsAudience(t *testing.T) {
	w := newWorld(t, wire.ReviewOff, lint("1.0.0", "a"))
	w.Must(w.Admin.SetMember(w.ctx(), co, wire.Member{Who: "dev@example.com", Role: wire.RoleAdmin}))
	dev := w.Client(w.Login(w.Session("dev@example.com")))
	pick := func() (any, error) { return dev.Pick(w.ctx(), co, wire.NewPick{From: up, Plugin: "lint"}) }
	open := func(as *wire.Client, m string, audience wire.Audience) (any, error) {
		return as.EditMirror(w.ctx(), m, wire.MirrorEdit{Audience: &audience})
	}
	w.refused(http.StatusNotFound, "no marketplace")(pick())
	w.Must(w.Admin.SetMember(w.ctx(), up, wire.Member{Who: "dev@example.com", Role: wire.RoleReviewer}))
	w.refused(http.StatusForbidden, "only an admin of up")(pick())
	w.Must(open(w.Admin, up, wire.AudienceSignedIn))
	w.Must(pick())
	w.Must(open(dev, co, wire.AudienceSignedIn))
	w.refused(http.StatusForbidden, "only an admin of up")(open(dev, co, wire.AudiencePublic))

	// What the source gains once it is private stays in it.
	w.Must(open(w.Admin, up, wire.AudienceMembers))
	w.push(lint("1.1.0", "b"))
	picks, err := dev.Picks(w.ctx(), co)
	w.equal([]any{w.Listed(co), strings.Contains(must(t, err, picks).Picks[0].Problem, "narrower")}, []any{"lint=1.0.0", true})
	w.Must(nil, dev.Unpick(w.ctx(), co, "lint"))
	w.refused(http.StatusForbidden, "only an admin of up")(open(dev, co, wire.AudiencePublic))
	w.Must(open(w.Admin, co, wire.AudiencePublic))
}

func TestASourcesWordReachesItsPicks(t *testing.T) {
	w := newWorld(t, wire.ReviewOff, lint("1.0.0", "a"))
	w.pick("lint", "")
	w.push(lint("1.1.0", "b"))
	w.decide(wire.Yank, up, "lint", "1.1.0")
	w.want(co, "lint", "1.0.0=latest 1.1.0=yanked")
	w.decide(wire.Yank, co, "lint", "1.1.0")
	w.refused(http.StatusConflict, "undo it there")(w.try(w.Admin, wire.Unyank, co, w.subject(co, "lint", "1.1.0")))
	w.decide(wire.Unyank, up, "lint", "1.1.0")
	w.decide(wire.Unyank, co, "lint", "1.1.0")
	w.want(co, "lint", "1.0.0=live 1.1.0=latest")
	w.decide(wire.Deprecate, up, "lint", "")
	w.equal(w.Index(co).Plugins[0].Deprecated, "the reason")

	w.Must(nil, w.Admin.Unpick(w.ctx(), co, "lint"))
	w.decide(wire.Revoke, up, "lint", "1.1.0")
	w.equal([]any{w.read("/m/co/lint/1.1.0.tar.gz").Status, w.Index(co).Revoked[0].Version}, []any{http.StatusGone, "1.1.0"})
	w.refused(http.StatusConflict, "reinstate it there")(w.try(w.Admin, wire.Reinstate, co, w.subject(co, "lint", "1.1.0")))
	w.decide(wire.Reinstate, up, "lint", "1.1.0")
	w.want(co, "lint", "1.0.0=live 1.1.0=latest")
}

func TestASourcesYankReachesWhatAPickStillHolds(t *testing.T) {
	w := newWorld(t, wire.ReviewOff, lint("1.0.0", "a"))
	w.pick("lint", "")
	w.setPolicy(co, wire.PolicyEdit{Review: new(wire.ReviewPowers)})
	w.push(lint("1.1.0", "b"))
	w.push(lint("1.2.0", "c"))
	w.decide(wire.Yank, up, "lint", "1.1.0")
	w.decide(wire.Approve, co, "lint", "1.1.0")
	w.want(co, "lint", "1.0.0=latest 1.1.0=yanked 1.2.0=held:powers")
}
