package client_test

import (
	"os"
	"strings"
	"testing"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/internal/clienttest"
	"orrery.internal/orrery/internal/testfs"
)

func TestAnyChangeOnDiskStopsAPluginUntilItIsRestored(t *testing.T) {
	for name, test := range map[string]struct {
		change func(l *laptop, script string) error
		want   client.FileChange
	}{
		"same size and time": {func(l *laptop, script string) error {
			before, _ := os.Stat(script)
			l.write("plugins/lint/run.sh", "#!/bin/sh\necho two\n")
			return os.Chtimes(script, before.ModTime(), before.ModTime())
		}, client.FileChange{Path: "run.sh", Change: "edited"}},
		"removed": {func(_ *laptop, script string) error { return os.Remove(script) }, client.FileChange{Path: "run.sh", Change: "removed"}},
		"run bit": {func(_ *laptop, script string) error { return os.Chmod(script, 0o644) }, client.FileChange{Path: "run.sh", Change: "made not executable"}},
		"added in .git": {func(l *laptop, _ string) error {
			l.write("plugins/lint/.git/config", "")
			return nil
		}, client.FileChange{Path: ".git/config", Change: "added"}},
		"link to the same content": {func(l *laptop, script string) error {
			must(t, os.Rename(script, l.path("elsewhere.sh")))
			return os.Symlink(l.path("elsewhere.sh"), script)
		}, client.FileChange{Path: "run.sh", Change: "edited, run bit changed"}},
	} {
		t.Run(name, func(t *testing.T) {
			l, _ := withRegistry(t)
			l.install("lint")
			must(t, test.change(l, l.path("plugins/lint/run.sh")))
			equal(t, l.list()[0].Status, client.StatusChanged)
			equal(t, l.list()[0].Changes, []client.FileChange{test.want})
			loadout := l.resolve()
			equal(t, len(loadout.Hooks)+len(loadout.Skills)+len(loadout.Plugins), 0)
			equal(t, loadout.Withheld[0].Reason, client.ReasonChanged)

			equal(t, l.apply(l.PlanRestore(t.Context(), "lint")).Reviews[0].Discards, []client.FileChange{test.want})
			equal(t, l.files("lint"), lint("one"))
			equal(t, l.list()[0].Signed(), true)
		})
	}
}

func TestReviewingAgainAcceptsExactlyWhatWasShown(t *testing.T) {
	l, _ := withRegistry(t)
	l.install("lint")
	equal(t, l.planned(l.PlanReview(t.Context(), "lint")).Empty(), true)
	l.write("plugins/lint/hooks/hooks.json", hooks("mine"))
	plan := l.planned(l.PlanReview(t.Context(), "lint"))
	review := plan.Reviews[0]
	equal(t, review.Action, client.ActionAccept)
	equal(t, review.Files, []client.FileChange{{Path: "hooks/hooks.json", Change: "edited"}})
	equal(t, review.Signed, false)

	l.write("plugins/lint/hooks/hooks.json", hooks("unseen"))
	wantError(t, l.try(plan), client.ErrStale)
	equal(t, l.read("plugins/lint/hooks/hooks.json"), hooks("unseen"))
	l.apply(l.PlanReview(t.Context(), "lint"))
	equal(t, l.resolve().Hooks[0].Command, "unseen")
}

func TestAcceptingChangesDropsALinkThatLeavesThePlugin(t *testing.T) {
	l, _ := withRegistry(t)
	l.install("lint")
	l.write("plugins/lint/run.sh", lint("two")["run.sh*"])
	must(t, os.Symlink(l.path("plugins.json"), l.path("plugins/lint/link")))
	review := l.apply(l.PlanReview(t.Context(), "lint")).Reviews[0]
	equal(t, review.Action, client.ActionAccept)
	equal(t, review.Discards, []client.FileChange{{Path: "link", Change: "added"}})
	equal(t, l.files("lint"), lint("two"))
}

func TestFetchingALocalCopyFromItsSourceMakesItLockable(t *testing.T) {
	l, registry := withRegistry(t)
	l.install("lint")
	l.write("plugins/lint/run.sh", lint("two")["run.sh*"])
	l.apply(l.PlanReview(t.Context(), "lint"))
	file := t.TempDir() + "/" + client.LockFileName
	_, err := l.Lock(t.Context(), file)
	wantMessage(t, err, "only on this machine")

	registry.Publish("lint", "1.0.0", lint("two"))
	l.install("lint")
	locked, err := l.Lock(t.Context(), file)
	must(t, err)
	equal(t, locked, []string{"lint"})
}

func TestLitterIsDeletedButShippedBytecodeIsChecked(t *testing.T) {
	l := newLaptop(t, client.Options{})
	files := testfs.Files{"commands/go.md": "Go.", "lib/__pycache__/shipped.pyc": "shipped"}
	l.installFiles("py", files)
	for _, litter := range []string{".DS_Store", "__pycache__/hook.cpython-311.pyc", "lib/__pycache__/other.pyc", "json.pyc"} {
		l.write("plugins/py/"+litter, "litter")
	}
	equal(t, l.list()[0].Status, client.StatusOK)
	equal(t, l.files("py"), files)

	l.write("plugins/py/lib/__pycache__/shipped.pyc", "swapped")
	l.write("plugins/py/__pycache__/hidden.py", "")
	equal(t, len(l.list()[0].Changes), 2)
}

func TestADamagedStateIsReportedAndKept(t *testing.T) {
	l, registry := withRegistry(t)
	l.install("lint")
	good := l.read("plugins.json")
	for _, damaged := range []string{
		"", good[:len(good)/2], "\x00\x00",
		strings.Replace(good, `"lint"`, `"../../lint"`, 1),
		strings.Replace(good, `"sha256:`, `"../`, 1),
		strings.Replace(good, `"enabled": true`, `"enabled": "yes"`, 1),
	} {
		l.write("plugins.json", damaged)
		_, listErr := l.List(t.Context())
		_, addErr := l.AddMarketplace(t.Context(), client.NewMarketplace{Location: registry.URL})
		_, removeErr := l.Remove(t.Context(), "lint")
		for _, err := range []error{listErr, addErr, removeErr} {
			wantError(t, err, client.ErrDamaged)
		}
		equal(t, l.read("plugins.json"), damaged)
	}
	l.write("plugins.json", strings.Replace(good, "orrery/1", "orrery/2", 1))
	_, err := l.List(t.Context())
	wantMessage(t, err, "needs a newer orrery")
}

func TestUnknownKeysAndEditorsAreTolerated(t *testing.T) {
	l, _ := withRegistry(t)
	l.install("lint")
	edited := strings.NewReplacer(`"layout"`, `"theme": {"a": 1}, "layout"`, `"enabled"`, `"colour": "teal", "Enabled"`, "\n", "\r\n").Replace(l.read("plugins.json"))
	l.write("plugins.json", "\uFEFF"+edited)
	must(t, l.SetEnabled(t.Context(), client.Switch{Plugin: "lint"}, false))
	equal(t, l.list()[0].Enabled, false)
	for _, kept := range []string{`"theme"`, `"colour": "teal"`} {
		equal(t, strings.Contains(l.read("plugins.json"), kept), true)
	}
}

func TestKeplersOwnLayoutIsLeftUntouched(t *testing.T) {
	for _, theirs := range []string{`{"version": 3, "plugins": [{"name": "lint"}]}`, `[]`, `{"plugins": {"lint": {"enabled": true}}}`} {
		l, registry := newLaptop(t, client.Options{}), clienttest.NewRegistry(t, "tools")
		registry.Publish("lint", "1.0.0", lint("one"))
		l.write("plugins.json", theirs)
		l.write("plugins/lint/theirs", "")
		l.add(registry.URL)
		plan := l.planned(l.PlanInstall(t.Context(), "lint", ""))
		approval, _ := plan.Approve(plan.Fingerprint())
		applied, err := l.Apply(t.Context(), approval)
		must(t, err)
		equal(t, applied.HandOver, true)
		equal(t, clienttest.ReadFolder(t, applied.Plugins[0].Dir), lint("one"))
		equal(t, l.read("plugins.json"), theirs)
		equal(t, l.files("lint"), testfs.Files{"theirs": ""})
	}
}
