package registry_test

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"orrery.internal/orrery/internal/pgtest"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

func atOnce(calls ...func() (any, error)) []error {
	errs := make([]error, len(calls))
	var running sync.WaitGroup
	for i, call := range calls {
		running.Go(func() { _, errs[i] = call() })
	}
	running.Wait()
	return errs
}

func (w *world) syncing(m string) func() (any, error) {
	return func() (any, error) {
		sync, err := w.Admin.StartSync(w.ctx(), m)
		if err == nil {
			sync, err = w.Admin.WaitForSync(w.ctx(), sync, func(*wire.Sync) {})
		}
		if err == nil && sync.State != wire.SyncSucceeded {
			err = fmt.Errorf("the sync failed: %s", sync.Error)
		}
		return sync, err
	}
}

// contend has two calls both wait for a marketplace's lock, in this order, and then lets them have it.
func (w *world) contend(m string, first, second func() (any, error)) []error {
	holder, watcher := pgtest.Connect(w.t, w.Config.DatabaseURL), pgtest.Connect(w.t, w.Config.DatabaseURL)
	w.Must(holder.Exec(w.ctx(), `BEGIN; SELECT FROM marketplaces WHERE name = '`+m+`' FOR NO KEY UPDATE`))
	errs := make([]error, 2)
	var running sync.WaitGroup
	for i, call := range []func() (any, error){first, second} {
		running.Go(func() { _, errs[i] = call() })
		servertest.Eventually(w.t, "the call to reach the lock", func() bool {
			var waiting int
			w.Must(nil, watcher.QueryRow(w.ctx(), `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`).Scan(&waiting))
			return waiting > i
		})
	}
	w.Must(holder.Exec(w.ctx(), `COMMIT`))
	running.Wait()
	return errs
}

func (w *world) deciding(action wire.Action, m, version string) func() (any, error) {
	subject := w.subject(m, "lint", version)
	return func() (any, error) { return w.try(w.reviewer, action, m, subject) }
}

func TestTwoDecisionsHaveOneOutcome(t *testing.T) {
	w := newWorld(t, wire.ReviewAll)
	for i, c := range []struct {
		first, second wire.Action
		version       string
	}{{wire.Approve, wire.Reject, "1.0.0"}, {wire.Reject, wire.Approve, "1.1.0"}, {wire.Approve, wire.Approve, "1.2.0"}} {
		w.publish(lint(c.version, c.version))
		errs := w.contend(co, w.deciding(c.first, co, c.version), w.deciding(c.second, co, c.version))
		w.Must(nil, errs[0])
		w.refused(http.StatusConflict, "was "+string(c.first)+", by reviewer")(nil, errs[1])
		w.equal(len(w.audited(co, "release.approve"))+len(w.audited(co, "release.reject")), i+1)
	}
	w.want(co, "lint", "1.0.0=live 1.1.0=rejected 1.2.0=latest")

	// Each of these was compared with a latest release that the other replaces.
	w.publish(lint("2.0.0", "a"))
	w.publish(lint("3.0.0", "b"))
	w.refused(http.StatusConflict, "review it again")(nil, w.contend(co, w.deciding(wire.Approve, co, "2.0.0"), w.deciding(wire.Approve, co, "3.0.0"))[1])
}

// Whichever comes first changes what the other is compared with.
func TestADecisionAndASyncHaveOneOutcome(t *testing.T) {
	w := newWorld(t, wire.ReviewPowers, lint("1.0.0", "a"))
	w.push(lint("1.1.0", "b"))
	w.commit(lint("1.2.0", "a"))
	errs := w.contend(up, w.syncing(up), w.deciding(wire.Approve, up, "1.1.0"))
	w.Must(nil, errs[0])
	w.refused(http.StatusConflict, "review it again")(nil, errs[1])
	w.want(up, "lint", "1.0.0=live 1.1.0=held:powers 1.2.0=latest")
	w.equal(len(w.audited(up, "release.approve")), 0)

	w.push(lint("1.3.0", "c"))
	w.commit(lint("1.4.0", "a"))
	w.Must(nil, errors.Join(w.contend(up, w.deciding(wire.Approve, up, "1.3.0"), w.syncing(up))...))
	w.want(up, "lint", "1.0.0=live 1.1.0=held:powers 1.2.0=live 1.3.0=latest 1.4.0=held:powers")
	approvals, syncs := w.audited(up, "release.approve"), w.audited(up, "marketplace.sync")
	w.equal([]any{len(approvals), approvals[0].Subject, approvals[0].ID < syncs[len(syncs)-1].ID}, []any{1, "lint 1.3.0", true})
}

func TestAPickThatRacesARevocationDoesNotKeepTheRelease(t *testing.T) {
	w := newWorld(t, wire.ReviewOff, lint("1.0.0", "a"))
	pick := func() (any, error) { return w.Admin.Pick(w.ctx(), co, wire.NewPick{From: up, Plugin: "lint"}) }
	w.Must(nil, errors.Join(w.contend(up, pick, w.deciding(wire.Revoke, up, "1.0.0"))...))
	w.want(co, "lint", "1.0.0=revoked")
}

// Two mirrors feed two hosted marketplaces, so any two of these transactions share a lock or two.
func TestChangesAcrossPicksNeverDeadlock(t *testing.T) {
	w := newWorld(t, wire.ReviewOff, lint("1.0.0", "0"), lint("1.0.0", "0").named("fmt"))
	w.Mirror("second", w.repo.Dir)
	w.Host("team")
	for round := range 5 {
		old, version := fmt.Sprintf("1.%d.0", round), fmt.Sprintf("1.%d.0", round+1)
		w.commit(lint(version, version), lint(version, version).named("fmt"))
		var calls []func() (any, error)
		for from, plugin := range map[string]string{up: "lint", "second": "fmt"} {
			calls = append(calls, w.syncing(from), func() (any, error) {
				return w.try(w.Admin, wire.Purge, from, wire.Subject{Plugin: plugin, Version: old})
			})
			for _, m := range []string{"team", co} {
				calls = append(calls,
					func() (any, error) { return w.Admin.Pick(w.ctx(), m, wire.NewPick{From: from, Plugin: plugin}) },
					func() (any, error) {
						return w.Admin.EditPolicy(w.ctx(), m, wire.PolicyEdit{Exclude: &[]string{"not-" + from + version}})
					})
			}
		}
		for _, err := range atOnce(calls...) {
			if statusOf(err) != http.StatusNotFound { // a pick may find nothing live
				w.Must(nil, err)
			}
		}
		for _, m := range []string{co, "team"} {
			for _, plugin := range []string{"lint", "fmt"} {
				if w.Get(wire.TarballPath(m, plugin, old)).Status == http.StatusOK {
					t.Fatalf("%s still serves %s %s", m, plugin, old)
				}
			}
		}
	}
}
