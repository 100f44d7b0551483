package client_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/internal/clienttest"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/testfs"
	"orrery.internal/orrery/internal/wire"
)

var (
	indexPath = wire.IndexPath("tools")
	lintPath  = wire.TarballPath("tools", "lint", "1.0.0")
)

func TestInstalledBytesAreTheReviewedOnes(t *testing.T) {
	l, registry := withRegistry(t)
	plan := l.planned(l.PlanInstall(t.Context(), " Lint ", ""))
	review := plan.Reviews[0]
	equal(t, review.Card.Hooks[0].Command, "${KEPLER_PLUGIN_ROOT}/run.sh")
	equal(t, []bool{review.Signed, review.NewKey}, []bool{true, false})
	equal(t, l.files("lint"), testfs.Files{})

	registry.Publish("lint", "1.0.0+r2", lint("two"))
	plan.Reviews[0].Name = "other"
	must(t, l.try(plan))
	equal(t, l.files("lint"), lint("one"))
	equal(t, l.list()[0].Fingerprint, review.Fingerprint)
	wantMessage(t, l.try(plan), "applied already")
}

func TestOnlyAnApprovedPlanApplies(t *testing.T) {
	l, _ := withRegistry(t)
	plan := l.planned(l.PlanInstall(t.Context(), "lint", ""))
	for _, wrong := range []string{"", "yes", "sha256:", plan.Fingerprint()[:20]} {
		approval, err := plan.Approve(wrong)
		wantError(t, err, client.ErrNotApproved)
		_, err = l.Apply(t.Context(), approval)
		wantError(t, err, client.ErrNotApproved)
	}
	equal(t, len(l.list()), 0)
}

func TestFetchedFilesThatChangeBeforeApprovalAreRefused(t *testing.T) {
	l, _ := withRegistry(t)
	plan := l.planned(l.PlanInstall(t.Context(), "lint", ""))
	staged, _ := filepath.Glob(l.path("orrery/scratch/*/*/run.sh"))
	must(t, os.WriteFile(staged[0], []byte("echo other"), 0o755))
	wantError(t, l.try(plan), client.ErrStale)
	equal(t, l.files("lint"), testfs.Files{})
}

func tarballOf(t *testing.T, name string) []byte {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	must(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644}))
	must(t, archive.Close())
	must(t, compressed.Close())
	return out.Bytes()
}

func TestALyingRegistryInstallsNothing(t *testing.T) {
	someFingerprint := "sha256:" + strings.Repeat("a", 64)
	for name, test := range map[string]struct {
		lie  func(*clienttest.Registry)
		says string
	}{
		"tampered tarball": {func(r *clienttest.Registry) { r.Set(lintPath, append(r.Get(lintPath), 0)) }, signing.ErrTampered.Error()},
		"tampered index": {func(r *clienttest.Registry) {
			r.Set(indexPath, bytes.ReplaceAll(r.Get(indexPath), []byte("1.0.0"), []byte("9.0.0")))
		}, signing.ErrTampered.Error()},
		"index that is not JSON": {func(r *clienttest.Registry) { r.Set(indexPath, []byte("<html>")) }, signing.ErrTampered.Error()},
		"no signature":           {func(r *clienttest.Registry) { r.Set(lintPath+wire.SignatureSuffix, nil) }, "signature is unreadable"},
		"another key":            {(*clienttest.Registry).ChangeKey, "signed by another key"},
		"swapped release": {func(r *clienttest.Registry) {
			r.Publish("other", "1.0.0", lint("other"))
			other := wire.TarballPath("tools", "other", "1.0.0")
			r.Set(lintPath, r.Get(other))
			r.Set(lintPath+wire.SignatureSuffix, r.Get(other+wire.SignatureSuffix))
		}, signing.ErrOtherClaim.Error()},
		"signed but with other files": {func(r *clienttest.Registry) {
			r.PublishTarball("lint", "2.0.0", someFingerprint, tarballOf(t, "a"))
		}, "not the expected"},
		"signed but escaping": {func(r *clienttest.Registry) {
			r.PublishTarball("lint", "2.0.0", someFingerprint, tarballOf(t, "../../../escaped"))
		}, "unsafe path"},
		"signed with no fingerprint": {func(r *clienttest.Registry) { r.PublishTarball("lint", "2.0.0", "", tarballOf(t, "a")) }, "not a fingerprint"},
	} {
		t.Run(name, func(t *testing.T) {
			l, registry := withRegistry(t)
			before := l.read("plugins.json")
			test.lie(registry)
			_, err := l.PlanInstall(t.Context(), "lint", "")
			wantMessage(t, err, test.says)
			equal(t, l.read("plugins.json"), before)
			equal(t, l.files(""), testfs.Files{})
			equal(t, clienttest.ReadFolder(t, l.path("orrery/scratch")), testfs.Files{})
		})
	}
}

func TestAnOlderIndexIsRefused(t *testing.T) {
	l, registry := withRegistry(t)
	index, signature := registry.Get(indexPath), registry.Get(indexPath+wire.SignatureSuffix)
	registry.Publish("lint", "1.0.1", lint("fixed"))
	l.install("lint")
	registry.Set(indexPath, index)
	registry.Set(indexPath+wire.SignatureSuffix, signature)
	_, err := l.PlanUpdate(t.Context(), "lint")
	wantError(t, err, client.ErrOlderIndex)
	_, err = l.AddMarketplace(t.Context(), client.NewMarketplace{Location: registry.URL})
	wantError(t, err, client.ErrOlderIndex)

	must(t, l.RemoveMarketplace(t.Context(), "tools"))
	_, err = l.PlanUpdate(t.Context(), "lint")
	wantError(t, err, client.ErrOlderIndex)
}

func TestASyncBetweenIndexAndSignatureIsRetried(t *testing.T) {
	l, registry := withRegistry(t)
	stale := registry.Get(indexPath)
	registry.Publish("lint", "1.0.1", lint("two"))
	registry.SetOnce(indexPath, stale)
	equal(t, l.install("lint").Reviews[0].Version, "1.0.1")
}

func TestAReplicaThatIsBehindRaisesNoAlarm(t *testing.T) {
	for _, behind := range [][]string{{indexPath}, {indexPath, indexPath + wire.SignatureSuffix}} {
		l, registry := withRegistry(t)
		stale := map[string][]byte{}
		for _, path := range behind {
			stale[path] = registry.Get(path)
		}
		registry.Publish("lint", "1.0.1", lint("two"))
		l.install("lint")
		for path, content := range stale {
			current := registry.Get(path)
			registry.Set(path, content)
			time.AfterFunc(500*time.Millisecond, func() { registry.Set(path, current) })
		}
		plan, err := l.PlanUpdate(t.Context(), "lint")
		must(t, err)
		plan.Close()
	}
}

func TestAKeyChangesOnlyWhenItIsGiven(t *testing.T) {
	l, registry := withRegistry(t)
	old := registry.Key.Public().String()
	registry.ChangeKey()
	for _, key := range []string{"", old} {
		_, err := l.AddMarketplace(t.Context(), client.NewMarketplace{Location: registry.URL + "/", Key: key})
		wantError(t, err, signing.ErrOtherKey)
	}
	added, err := l.AddMarketplace(t.Context(), client.NewMarketplace{Location: registry.URL, Key: string(registry.Key.Public().File())})
	must(t, err)
	equal(t, added.Source.Key, registry.Key.Public().String())
}

func TestTheUnsignedListOfReleasesCannotRenameOne(t *testing.T) {
	l, registry := withRegistry(t)
	registry.Publish("lint", "2.0.0", lint("two"))
	newer := wire.TarballPath("tools", "lint", "2.0.0")
	registry.Set(lintPath, registry.Get(newer))
	registry.Set(lintPath+wire.SignatureSuffix, registry.Get(newer+wire.SignatureSuffix))
	_, err := l.PlanInstall(t.Context(), "lint", "1.0.0")
	wantError(t, err, signing.ErrOtherClaim)
}

func TestTheTokenGoesToOneOrigin(t *testing.T) {
	own, other := clienttest.NewRegistry(t, "own"), clienttest.NewRegistry(t, "other")
	l := newLaptop(t, client.Options{RegistryURL: own.Base, Token: "token-1"})
	l.add(own.URL)
	l.add(other.URL)
	equal(t, own.Tokens()[0], "token-1")
	equal(t, len(other.Tokens()), 0)

	for _, withToken := range []string{strings.Replace(own.URL, "//", "//me:token-1@", 1), own.URL + "?t=token-1"} {
		_, err := l.AddMarketplace(t.Context(), client.NewMarketplace{Location: withToken})
		wantMessage(t, err, "may hold a token")
		equal(t, strings.Contains(err.Error()+l.read("plugins.json"), "token-1"), false)
	}
}

func TestALinkToARegistryShowsThatItsKeyIsNew(t *testing.T) {
	_, registry := withRegistry(t)
	l := newLaptop(t, client.Options{})
	review := l.install(registry.URL + "/lint").Reviews[0]
	equal(t, []bool{review.Signed, review.NewKey}, []bool{true, true})
	registry.ChangeKey()
	_, err := l.PlanInstall(t.Context(), registry.URL+"/lint", "")
	wantError(t, err, signing.ErrOtherKey)
}

func TestALockFileCannotReplaceAPinnedKey(t *testing.T) {
	l, registry := withRegistry(t)
	registry.ChangeKey()
	registry.Publish("lint", "2.0.0", lint("two"))
	author, file := newLaptop(t, client.Options{}), filepath.Join(t.TempDir(), client.LockFileName)
	author.install(registry.URL + "/lint")
	_, err := author.Lock(t.Context(), file)
	must(t, err)
	_, err = l.PlanLockFile(t.Context(), file)
	wantError(t, err, signing.ErrOtherKey)
}

func TestLimitsAreNamedAndCanBeRaised(t *testing.T) {
	l, _ := withRegistry(t)
	_, err := newLaptop(t, client.Options{Home: l.home, Limits: []string{"plugin-files=3"}}).PlanInstall(t.Context(), "lint", "")
	wantMessage(t, err, "--limit plugin-files=N")
	newLaptop(t, client.Options{Home: l.home, Limits: []string{"plugin-files=4"}}).install("lint")
}

func TestAReplacedKeyStaysReplacedWhenItsMarketplaceIsRemoved(t *testing.T) {
	l, registry := withRegistry(t)
	l.install("lint")
	registry.ChangeKey()
	registry.Publish("lint", "2.0.0", lint("two"))
	_, err := l.AddMarketplace(t.Context(), client.NewMarketplace{Location: registry.URL, Key: registry.Key.Public().String()})
	must(t, err)
	must(t, l.RemoveMarketplace(t.Context(), "tools"))
	l.apply(l.PlanUpdate(t.Context(), "lint"))
	equal(t, l.files("lint"), lint("two"))
}
