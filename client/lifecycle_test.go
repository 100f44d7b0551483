package client_test

import (
	"maps"
	"os"
	"strings"
	"testing"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/clienttest"
	"orrery.internal/orrery/internal/testfs"
)

const manifest = ".kepler-plugin/plugin.json"

func TestAnUpdateLeadsWithPowersAndKeepsWhatIsTheUsers(t *testing.T) {
	l, registry := withRegistry(t)
	release := func(says string, commands ...string) testfs.Files {
		files := lint(says)
		files[manifest], files["hooks/hooks.json"] = `{"name": "lint", "settings": {"region": {"type": "string"}}}`, hooks(commands...)
		return files
	}
	registry.Publish("lint", "1.1.0", release("one", "./run.sh", "noisy"))
	l.install("lint")
	ctx := t.Context()
	must(t, l.SetEnabled(ctx, client.Switch{Plugin: "lint", Skill: "lint:Tidy"}, false))
	must(t, l.SetEnabled(ctx, client.Switch{Plugin: "lint", Hook: "Stop:2"}, false))
	must(t, l.SetSettings(ctx, client.Form{Plugin: "lint"}, map[string][]string{"region": {"eu"}}))
	l.write("plugin-data/lint/state", "kept")
	equal(t, l.planned(l.PlanUpdate(ctx)).Empty(), true)

	registry.Publish("lint", "1.1.0+r2", release("two", "first", "./run.sh", "noisy"))
	plan := l.planned(l.PlanUpdate(ctx))
	powers := mapped(plan.Reviews[0].Changes.Powers, func(c card.Change) string { return string(c.Action) + " " + c.Name })
	equal(t, powers, []string{"added Stop", "changed hooks/hooks.json", "changed run.sh"})
	var diff strings.Builder
	must(t, plan.WriteDiff(&diff))
	equal(t, strings.Contains(diff.String(), "-echo one\n+echo two\n"), true)
	equal(t, l.list()[0].Version, "1.1.0")

	must(t, l.try(plan))
	loadout := l.resolve()
	equal(t, mapped(loadout.Hooks, func(h client.LoadedHook) string { return h.Command }), []string{"first", "./run.sh"})
	equal(t, mapped(loadout.Skills, func(s client.LoadedPrompt) string { return s.Name }), []string{"lint:style"})
	equal(t, loadout.Hooks[0].Env["KEPLER_PLUGIN_OPTION_REGION"], "eu")
	equal(t, l.read("plugin-data/lint/state"), "kept")
}

func TestASettingThatBecomesSensitiveLeavesTheFile(t *testing.T) {
	l, registry := withRegistry(t)
	registry.Publish("lint", "1.1.0", testfs.Files{manifest: `{"name": "lint", "settings": {"token": {"type": "string"}}}`})
	l.install("lint")
	must(t, l.SetSettings(t.Context(), client.Form{Plugin: "lint"}, map[string][]string{"token": {"hunter2"}}))
	registry.Publish("lint", "1.2.0", testfs.Files{manifest: `{"name": "lint", "settings": {"token": {"type": "string", "sensitive": true, "required": true}}}`})
	l.apply(l.PlanUpdate(t.Context()))
	equal(t, strings.Contains(l.read("plugins.json"), "hunter2"), false)
	equal(t, l.resolve().Plugins[0].MissingSettings, []string{"token"})
}

func TestAProposalIsForTheReleaseThatItsCardShowed(t *testing.T) {
	l, registry := withRegistry(t)
	l.install("lint")
	off := l.planned(l.PlanProposal(t.Context(), client.Proposal{Kind: client.ProposeDisable, Target: "lint", Hook: "Stop:1"}))
	equal(t, off.Hook.Command, "${KEPLER_PLUGIN_ROOT}/run.sh")
	removal := l.planned(l.PlanProposal(t.Context(), client.Proposal{Kind: client.ProposeRemove, Target: "lint"}))
	registry.Publish("lint", "2.0.0", testfs.Files{"hooks/hooks.json": hooks("guard")})
	l.apply(l.PlanUpdate(t.Context()))
	wantError(t, l.try(off), client.ErrStale)
	wantError(t, l.try(removal), client.ErrStale)
	equal(t, l.resolve().Hooks[0].Command, "guard")
}

func TestPinsAndRollingBack(t *testing.T) {
	l, registry := withRegistry(t)
	ctx := t.Context()
	registry.Publish("lint", "1.1.0", lint("two"))
	registry.Publish("lint", "2.0.0", lint("three"))
	l.apply(l.PlanInstall(ctx, "lint", "1.0.0"))
	equal(t, l.planned(l.PlanUpdate(ctx)).Empty(), true)
	wantMessage(t, l.Pin(ctx, "lint", "^2"), "outside")

	must(t, l.Pin(ctx, "lint", "^1"))
	equal(t, l.apply(l.PlanUpdate(ctx)).Reviews[0].Version, "1.1.0")
	must(t, l.Unpin(ctx, "lint"))
	equal(t, l.apply(l.PlanUpdate(ctx)).Reviews[0].Version, "2.0.0")

	_, err := l.Rollback(ctx, "lint")
	must(t, err)
	equal(t, l.files("lint"), lint("two"))
	equal(t, l.list()[0].Pin, "1.1.0")
	kept, _ := os.ReadDir(l.path("orrery/reviewed"))
	equal(t, len(kept), 2)

	_, err = l.PlanInstall(ctx, "lint", "^3")
	wantMessage(t, err, "the newest are 2.0.0, 1.1.0, 1.0.0")
}

func needs(dependencies string) testfs.Files {
	return testfs.Files{manifest: `{"name": "x", "dependencies": [` + dependencies + `]}`}
}

func TestDependenciesShareTheCard(t *testing.T) {
	l, registry := withRegistry(t)
	registry.Publish("lint", "2.0.0", lint("two"))
	registry.Publish("base", "1.0.0", needs(`"suite", {"name": "lint", "version": "^1"}`))
	suite := registry.Publish("suite", "1.0.0", needs(`"base@upstream"`))
	plan := l.planned(l.PlanInstall(t.Context(), "suite", ""))
	equal(t, mapped(plan.Reviews, func(r client.Review) string { return r.Name + " " + r.Version + " " + r.NeededBy }),
		[]string{"suite 1.0.0 ", "base 1.0.0 suite", "lint 1.0.0 base"})
	_, err := plan.Approve(suite)
	wantError(t, err, client.ErrNotApproved)
	must(t, l.try(plan))

	removed, err := l.Remove(t.Context(), "lint")
	must(t, err)
	equal(t, removed.Warnings, []string{"base needs lint, and may not work without it"})
	equal(t, l.resolve().Plugins[0].MissingPlugins, []string{"lint ^1"})
	equal(t, l.install("base").Reviews[0].Name, "lint")

	registry.Publish("orphan", "1.0.0", needs(`"absent@elsewhere"`))
	_, err = l.PlanInstall(t.Context(), "orphan", "")
	wantMessage(t, err, "orphan needs absent: the marketplace elsewhere was not found")
}

func TestOneNameInTwoMarketplaces(t *testing.T) {
	l, _ := withRegistry(t)
	other := clienttest.NewRegistry(t, "other")
	other.Publish("LINT", "1.0.0", lint("other"))
	l.add(other.URL)
	_, err := l.PlanInstall(t.Context(), "lint", "")
	wantMessage(t, err, "choose lint@other or lint@tools")

	late := l.planned(l.PlanInstall(t.Context(), "lint@other", ""))
	l.install("lint@tools")
	wantError(t, l.try(late), client.ErrNameTaken)
	_, err = l.PlanInstall(t.Context(), "lint@other", "")
	wantError(t, err, client.ErrNameTaken)
	equal(t, l.files("lint"), lint("one"))
}

func TestAFolderThatIsNotOursIsLeftAlone(t *testing.T) {
	l, _ := withRegistry(t)
	l.write("plugins/lint/mine.txt", "mine")
	_, err := l.PlanInstall(t.Context(), "lint", "")
	wantError(t, err, client.ErrNameTaken)
}

func TestRemoving(t *testing.T) {
	l, registry := withRegistry(t)
	l.install("lint").Close()
	must(t, l.RemoveMarketplace(t.Context(), "TOOLS"))
	equal(t, clienttest.ReadFolder(t, l.path("plugin-marketplaces")), testfs.Files{})
	registry.Publish("lint", "1.0.1", lint("two"))
	l.apply(l.PlanUpdate(t.Context())).Close()
	equal(t, l.files("lint"), lint("two"))

	l.write("plugin-data/lint/cache/state", "x")
	must(t, os.Chmod(l.path("plugin-data/lint/cache"), 0o500))
	_, err := l.Remove(t.Context(), "lint")
	must(t, err)
	left := clienttest.ReadFolder(t, l.home)
	maps.DeleteFunc(left, func(name, _ string) bool { return name == "plugins.json" || strings.HasPrefix(name, "orrery/checked/") })
	equal(t, left, testfs.Files{"orrery/lock": "", "orrery/scratch.lock": ""})
	_, err = l.Remove(t.Context(), "lint")
	wantError(t, err, client.ErrNotInstalled)
}

func TestOneFailingSourceHoldsUpNoOtherUpdate(t *testing.T) {
	l, registry := withRegistry(t)
	l.install("lint")
	gone := clienttest.Folder(t, "gone", lint("gone"))
	l.install(gone)
	must(t, os.RemoveAll(gone))
	registry.Publish("lint", "1.0.1", lint("two"))
	plan := l.apply(l.PlanUpdate(t.Context()))
	equal(t, mapped(plan.Notes, func(n client.Note) bool { return n.Failed && n.Plugin == "gone" }), []bool{true})
	equal(t, l.files("lint"), lint("two"))
}

func TestAPluginThatLeftItsSourceStays(t *testing.T) {
	dir := clienttest.Folder(t, "team", testfs.Files{
		"marketplace.json": `{"plugins": [{"name": "old", "source": "./a"}]}`, "a/commands/go.md": "Go.",
	})
	l := newLaptop(t, client.Options{})
	l.add(dir)
	l.install("old")
	renamed := `{"renames": {"old": "new"}, "plugins": [{"name": "new", "source": "./a"}]}`
	must(t, os.WriteFile(dir+"/marketplace.json", []byte(renamed), 0o644))
	equal(t, l.planned(l.PlanUpdate(t.Context())).Notes,
		[]client.Note{{Plugin: "old", Message: "stays as it is: old was not found in team: it is now called new, so install that"}})
}

func TestBrowsingIsOffline(t *testing.T) {
	dir := clienttest.Folder(t, "team", testfs.Files{
		".kepler-plugin/marketplace.json": "\uFEFF" + `{"name": "Team Plugins", "plugins": [
			{"name": "code-review", "source": "./a", "description": "Reviews something or other.", "category": "Developer Tools"},
			{"name": "tf", "source": "./a", "description": "Checks Terraform plans.", "category": "infra"},
			{"name": "lint", "source": "./a", "category": "developer-tools", "defaultEnabled": false},
			{"name": "pr-review", "source": "./a", "category": "git"},
			{"name": "sql-review", "source": "./a", "category": "data"},
			{"name": "missing", "source": "./b"}]}`,
		"a/commands/go.md": "Go.",
	})
	l := newLaptop(t, client.Options{})
	l.add(dir)
	must(t, os.RemoveAll(dir))
	found := func(query client.Query) []string {
		offers, err := l.Search(t.Context(), query)
		must(t, err)
		return mapped(offers, func(o client.Offer) string { return o.Name })
	}
	equal(t, found(client.Query{Category: "DEVELOPER tools"}), []string{"code-review", "lint"})
	equal(t, found(client.Query{Words: "something for terraform reviews"})[0], "tf")
	equal(t, found(client.Query{Words: "terrafrom"}), []string{"tf"})
	equal(t, found(client.Query{Words: "SQL review"})[0], "sql-review")

	review := l.install("lint@team-plugins").Reviews[0]
	equal(t, []bool{review.Signed, l.list()[0].Enabled}, []bool{false, false})
	suggested, err := l.Suggest(t.Context(), 1)
	must(t, err)
	equal(t, suggested[0].Name, "code-review")
	_, err = l.PlanInstall(t.Context(), "missing", "")
	wantMessage(t, err, `the folder "b" is missing`)

	_, err = l.RefreshMarketplaces(t.Context())
	wantError(t, err, os.ErrNotExist)
	equal(t, len(found(client.Query{})), 5)
}
