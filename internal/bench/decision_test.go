package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/stock"
	"orrery.internal/orrery/internal/wire"
)

// BenchmarkDecision times from sending a decision until the last view has shown it. The views are asked one after
// another, each only once, so one that lags fails the run.
func BenchmarkDecision(b *testing.B) {
	git := gittest.NewServer(b)
	r := startRegistry(b, git)
	repo, laptop := r.mirrorLargest(git, newWriter()), gittest.NewRepo(b, b.TempDir())
	must(r.api().EditPolicy(b.Context(), "m", wire.PolicyEdit{Review: new(wire.ReviewAll)}))
	fetch := func() { laptop.Git("fetch", "--quiet", r.gitURL("m", ""), "main:main") }
	fetch()

	decide := func(action wire.Action, subject wire.Subject, want string) time.Duration {
		var index, search, plugin, python string
		took := timed(func() {
			must(r.api().Decide(b.Context(), "m", wire.NewDecision{Action: action, Reason: "To time it.", Releases: []wire.Subject{subject}}))
			index, search = r.body(wire.IndexPath("m")), r.body("/api/v1/search?q="+subject.Plugin)
			plugin, python = r.body("/api/v1/marketplaces/m/plugins/"+subject.Plugin), r.body(wire.PythonPath("m")+subject.Plugin+"/")
			fetch()
		})
		entries, results := decoded[wire.Index](index).Plugins, decoded[wire.SearchPage](search).Results
		expect(b, "the index", entries[slices.IndexFunc(entries, func(e wire.IndexEntry) bool { return e.Name == subject.Plugin })].Version, want)
		expect(b, "the search", results[slices.IndexFunc(results, func(e wire.SearchResult) bool { return e.Name == subject.Plugin })].Version, want)
		expect(b, "the API", decoded[wire.Plugin](plugin).Latest.Version, want)
		expect(b, "the Python index offers it", strings.Contains(python, subject.Version+".tar.gz"), want == subject.Version)
		expectIn(b, laptop.Git("show", "main:"+stock.Folder(subject.Plugin)+"/.claude-plugin/plugin.json"), want)
		return took
	}
	var held wire.Subject
	times := inTurns(5, func(round int) time.Duration {
		repo.Commit(bump(10*round, "2.0.0"))
		expect(b, "held", r.sync("m").Held, 1)
		held = must(r.api().Queue(b.Context(), wire.QueueQuery{})).Releases[0].Subject()
		return decide(wire.Approve, held, "2.0.0")
	}, func(int) time.Duration {
		return decide(wire.Revoke, wire.Subject{Plugin: held.Plugin, Version: held.Version}, "1.0.0")
	})
	for i, action := range []wire.Action{wire.Approve, wire.Revoke} {
		report(fmt.Sprintf("A review decision (%s) on all five views, 2,500 plugins", action), spoken(times[i]), times[i].Seconds(), atMost(1).in(" s"))
	}
}
