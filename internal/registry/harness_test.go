package registry_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/testfs"
	"orrery.internal/orrery/internal/wire"
)

// The mirror and the hosted marketplace of every world.
const up, co = "up", "co"

// content is a plugin's files. With a script it has a hook that runs it, and with a project it is a Maestro agent too.
type content struct{ name, version, script, prose, project string }

func (c content) files() testfs.Files {
	files := testfs.Files{
		".kepler-plugin/plugin.json": fmt.Sprintf(`{"name": %q, "version": %q, "description": %q}`, c.name, c.version, c.prose),
		"README.md":                  c.prose,
	}
	if c.script != "" {
		files["hooks/hooks.json"] = `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh ${KEPLER_PLUGIN_ROOT}/run.sh"}]}]}}`
		files["run.sh"] = c.script
	}
	if c.project != "" {
		files["pyproject.toml"] = fmt.Sprintf("[project]\nname = %q\nversion = %q\n[project.entry-points.\"maestro.agents\"]\nscan = \"scan:Scan\"\n", c.project, c.version)
	}
	return files
}

func (c content) fingerprint(t *testing.T) string {
	tree, _, err := bundle.Collect(c.files().FS(), ".", limit.Default())
	listing, err := bundle.List(must(t, err, tree))
	return must(t, err, listing).Fingerprint()
}

func must[T any](t *testing.T, err error, value T) T {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// world is a registry that mirrors a repository as up and hosts co.
type world struct {
	*servertest.Registry
	t    *testing.T
	repo *gittest.Repo
	// upstream has the branch's plugins by folder.
	upstream map[string]content
	renames  map[string]string
	// The reader is reader in both marketplaces, the reviewer reviews both, and the author publishes in co.
	reader, reviewer, author *wire.Client
	readerToken              string
}

// newWorld has these plugins live in up, and then gives both marketplaces the policy.
func newWorld(t *testing.T, review wire.ReviewMode, plugins ...content) *world {
	t.Parallel()
	w := &world{Registry: servertest.Start(t, server.Config{}), t: t, repo: gittest.NewRepo(t, t.TempDir()), upstream: map[string]content{}, renames: map[string]string{}}
	w.commit(append(plugins, content{name: "other", version: "1.0.0"})...)
	w.Mirror(up, w.repo.Dir)
	w.Host(co)
	w.readerToken = w.Token("reader", wire.RoleReader, up, co)
	w.reader, w.reviewer = w.Client(w.readerToken), w.Client(w.Token("reviewer", wire.RoleReviewer, up, co))
	w.author = w.Client(w.Token("author", wire.RolePublisher, co))
	w.setPolicy(up, wire.PolicyEdit{Review: &review})
	w.setPolicy(co, wire.PolicyEdit{Review: &review})
	return w
}

func (w *world) ctx() context.Context { return w.t.Context() }

func (w *world) setPolicy(m string, edit wire.PolicyEdit) {
	w.t.Helper()
	w.Must(w.Admin.EditPolicy(w.ctx(), m, edit))
}

func (w *world) tree(plugins map[string]content) gittest.Files {
	files := gittest.Files{"plugins": gittest.Deleted}
	var entries, renames []string
	for _, folder := range slices.Sorted(maps.Keys(plugins)) {
		entries = append(entries, fmt.Sprintf(`{"name": %q, "source": "./plugins/%s"}`, plugins[folder].name, folder))
		for path, text := range plugins[folder].files() {
			files["plugins/"+folder+"/"+path] = text
		}
	}
	for _, from := range slices.Sorted(maps.Keys(w.renames)) {
		renames = append(renames, fmt.Sprintf("%q: %q", from, w.renames[from]))
	}
	files[servertest.MarketplaceFile] = `{"renames": {` + strings.Join(renames, ", ") + "}, " + servertest.Listing(entries...)[1:]
	return files
}

// commit puts each plugin in the folder of its name, and commits all that upstream holds.
func (w *world) commit(plugins ...content) {
	for _, c := range plugins {
		w.upstream[c.name] = c
	}
	w.repo.Commit(w.tree(w.upstream))
}

func (w *world) push(plugins ...content) *wire.Outcome {
	w.t.Helper()
	w.commit(plugins...)
	return w.Sync(up)
}

// tag syncs a tag of something that the branch has never held.
func (w *world) tag(c content) {
	w.t.Helper()
	w.repo.Git("tag", c.name+"-v"+c.version, w.repo.CommitOn("side", w.tree(map[string]content{c.name: c})))
	w.Sync(up)
}

func (w *world) send(as *wire.Client, c content, upload wire.Upload) (*wire.Published, error) {
	return as.Publish(w.ctx(), co, upload, w.Archive("tar.gz", gittest.Files(c.files())))
}

func (w *world) publish(c content) *wire.Published {
	w.t.Helper()
	published, err := w.send(w.author, c, wire.Upload{})
	return must(w.t, err, published)
}

func (w *world) pick(plugin, versions string) {
	w.t.Helper()
	w.Must(w.Admin.Pick(w.ctx(), co, wire.NewPick{From: up, Plugin: plugin, Versions: versions}))
}

func (w *world) plugin(m, name string) *wire.Plugin {
	w.t.Helper()
	p, err := w.Admin.Plugin(w.ctx(), m, name)
	return must(w.t, err, p)
}

// subject names a release as a reviewer would who had just looked at it.
func (w *world) subject(m, plugin, version string) wire.Subject {
	w.t.Helper()
	p := w.plugin(m, plugin)
	subject := wire.Subject{Plugin: plugin, Version: version, Against: cmp.Or(p.Latest, &wire.Release{}).Fingerprint}
	for _, r := range p.Releases {
		if r.Version == version {
			subject.Fingerprint = r.Fingerprint
		}
	}
	return subject
}

func (w *world) try(as *wire.Client, action wire.Action, m string, subjects ...wire.Subject) (*wire.Decided, error) {
	return as.Decide(w.ctx(), m, wire.NewDecision{Action: action, Reason: "the reason", Releases: subjects})
}

func (w *world) decide(action wire.Action, m, plugin, version string) *wire.Decided {
	w.t.Helper()
	decided, err := w.try(w.Admin, action, m, w.subject(m, plugin, version))
	return must(w.t, err, decided)
}

// want compares a plugin's releases, written as "1.0.0=live 1.1.0=latest 1.2.0=held:powers" in the order of their names.
func (w *world) want(m, plugin, want string) {
	w.t.Helper()
	p := w.plugin(m, plugin)
	var got []string
	for _, r := range p.Releases {
		text := r.Version + "=" + string(r.State)
		if p.Latest != nil && p.Latest.Version == r.Version {
			text = r.Version + "=latest"
		}
		var causes []string
		for _, reason := range cmp.Or(r.Hold, &wire.Hold{}).Reasons {
			causes = append(causes, ":"+string(reason.Cause))
		}
		got = append(got, text+strings.Join(slices.Compact(causes), ""))
	}
	slices.SortFunc(got, func(a, b string) int {
		return strings.Compare(strings.Replace(a, "=", " ", 1), strings.Replace(b, "=", " ", 1))
	})
	w.equal(strings.Join(got, " "), want)
}

func (w *world) equal(got, want any) {
	w.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.t.Fatalf("\n got %v\nwant %v", got, want)
	}
}

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return refusal.Status
	}
	return 0
}

func (w *world) refused(status int, want string) func(any, error) {
	return func(_ any, err error) {
		w.t.Helper()
		if statusOf(err) != status || !strings.Contains(err.Error(), want) {
			w.t.Fatalf("got %v; want %d with %q", err, status, want)
		}
	}
}

// read is a GET by the reader.
func (w *world) read(path string, headers ...string) servertest.Answer {
	w.t.Helper()
	return w.Get(path, append(headers, "Authorization", "Bearer "+w.readerToken)...)
}

// audited lists a marketplace's events of one action, oldest first.
func (w *world) audited(m, action string) []wire.Event {
	w.t.Helper()
	log, err := w.Admin.Audit(w.ctx(), wire.AuditQuery{Marketplace: m, Limit: 1000})
	events := slices.DeleteFunc(must(w.t, err, log).Events, func(e wire.Event) bool { return e.Action != action })
	slices.Reverse(events)
	return events
}

// lint is the plugin of most tests.
func lint(version, script string) content {
	return content{name: "lint", version: version, script: script}
}

func (c content) saying(prose string) content { c.prose = prose; return c }
func (c content) named(name string) content   { c.name = name; return c }
func (c content) asPython() content           { c.project = c.name; return c }
