//go:build soak

package soak

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/signing"
	"orrery.internal/orrery/internal/wire"
)

// One source is mirrored twice: followed as it is, and reviewed release by release. Each of its commits raises every plugin's version.
const followed, reviewed, hosted = "followed", "reviewed", "hosted"

var plugins = []string{"a", "b", "c", "d", "e", "f"}

// load is what the users do, with what the registry has told them.
type load struct {
	*cluster
	source *gittest.Repo
	laptop *client.Client
	clone  *gittest.Repo
	// commits and uploads each belong to one user.
	commits, uploads int

	mu           sync.Mutex
	done, failed map[string]int
	// published has each acknowledged upload's fingerprint, by version, and acknowledged has when.
	published    map[string]string
	acknowledged []time.Time
	// offered are the releases for which an approval was sent, and approved and revoked those acknowledged.
	offered, approved, revoked map[wire.Subject]bool
	stalest                    time.Duration
}

func newLoad(c *cluster) *load {
	l := &load{
		cluster: c, source: c.upstream.Repo("plugins.git"), clone: gittest.NewRepo(c.t, c.t.TempDir()), done: map[string]int{}, failed: map[string]int{},
		published: map[string]string{}, offered: map[wire.Subject]bool{}, approved: map[wire.Subject]bool{}, revoked: map[wire.Subject]bool{},
	}
	ctx := c.t.Context()
	l.source.Commit(servertest.Marketplace(plugins...))
	for name, review := range map[string]wire.ReviewMode{followed: wire.ReviewOff, reviewed: wire.ReviewAll} {
		sync := must(c.admin.AddMirror(ctx, wire.NewMirror{Name: name, Source: l.source.URL, IntervalSeconds: 1, Policy: wire.PolicyEdit{Review: &review}}))
		must(c.admin.WaitForSync(ctx, sync, func(*wire.Sync) {}))
	}
	must(c.admin.AddHosted(ctx, wire.NewHosted{Name: hosted}))
	c.awaitStatus(wire.IndexPath(hosted), http.StatusOK)
	must(c.admin.Pick(ctx, hosted, wire.NewPick{From: followed, Plugin: "a"}))
	l.laptop = must(client.New(client.Options{Home: c.t.TempDir(), RegistryURL: c.front.URL, Token: servertest.AdminToken}))
	must(l.laptop.AddMarketplace(ctx, client.NewMarketplace{Location: c.front.URL + wire.PagePath(followed, "")}))
	return l
}

func (l *load) users() map[string]func(context.Context) error {
	return map[string]func(context.Context) error{
		"sync": l.sync, "publish": l.publish, "review": l.review, "install": l.install, "fetch": l.fetch, "clone": l.shallowClone, "read": l.read,
	}
}

// run keeps every user busy until stop is called. An error is expected of a fault; a wrong answer is reported where it is seen.
func (l *load) run() (stop func()) {
	going, cancel := context.WithCancel(l.t.Context())
	var users sync.WaitGroup
	for name, act := range l.users() {
		users.Go(func() {
			for ; going.Err() == nil; time.Sleep(100 * time.Millisecond) {
				ctx, cancel := context.WithTimeout(l.t.Context(), 30*time.Second)
				err := act(ctx)
				cancel()
				l.locked(func() { map[bool]map[string]int{true: l.done, false: l.failed}[err == nil][name]++ })
			}
		})
	}
	return sync.OnceFunc(func() {
		cancel()
		users.Wait()
	})
}

func (l *load) locked(do func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	do()
}

func versionOf(n int) string { return fmt.Sprintf("1.%d.0", n) }

func (l *load) sync(ctx context.Context) error {
	l.commits++
	files := gittest.Files{}
	for _, name := range plugins {
		maps.Copy(files, servertest.Plugin(name, versionOf(l.commits), fmt.Sprint("echo ", name, l.commits)))
	}
	l.source.Commit(files)
	time.Sleep(500 * time.Millisecond)
	return l.awaitSync(ctx, followed)
}

func (l *load) awaitSync(ctx context.Context, marketplace string) error {
	sync, err := l.admin.StartSync(ctx, marketplace)
	if err == nil {
		sync, err = l.admin.WaitForSync(ctx, sync, func(*wire.Sync) {})
	}
	if err == nil && sync.State != wire.SyncSucceeded {
		return errors.New(sync.Error)
	}
	return err
}

func (l *load) publish(ctx context.Context) error {
	l.uploads++
	var archive bytes.Buffer
	files := zip.NewWriter(&archive)
	must(fmt.Fprintf(must(files.Create(".kepler-plugin/plugin.json")), `{"name": "own", "version": %q}`, versionOf(l.uploads)))
	must(0, files.Close())
	published, err := l.admin.Publish(ctx, hosted, wire.Upload{}, io.NewSectionReader(bytes.NewReader(archive.Bytes()), 0, int64(archive.Len())))
	l.locked(func() {
		if l.acknowledged = append(l.acknowledged, time.Time{}); err == nil {
			l.published[published.Version], l.acknowledged[l.uploads-1] = published.Fingerprint, time.Now()
		}
	})
	time.Sleep(200 * time.Millisecond)
	return err
}

// review approves the oldest release that waits, and revokes one in ten of those.
func (l *load) review(ctx context.Context) error {
	queue, err := l.admin.Queue(ctx, wire.QueueQuery{Marketplace: reviewed, Limit: 1})
	if err != nil || len(queue.Releases) == 0 {
		return err
	}
	subject := queue.Releases[0].Subject()
	release, recall := wire.Subject{Plugin: subject.Plugin, Version: subject.Version}, false
	l.locked(func() { l.offered[release] = true })
	if _, err := l.admin.Decide(ctx, reviewed, wire.NewDecision{Action: wire.Approve, Releases: []wire.Subject{subject}}); err != nil {
		return err
	}
	if l.locked(func() { l.approved[release], recall = true, len(l.approved)%10 == 9 }); recall {
		if _, err = l.admin.Decide(ctx, reviewed, wire.NewDecision{Action: wire.Revoke, Releases: []wire.Subject{release}}); err == nil {
			l.locked(func() { l.revoked[release] = true })
		}
	}
	return err
}

func (l *load) install(ctx context.Context) error {
	plan, err := l.laptop.PlanInstall(ctx, "b@"+followed, "")
	if errors.Is(err, signing.ErrOtherClaim) || errors.Is(err, signing.ErrOtherKey) || errors.Is(err, signing.ErrTampered) {
		l.t.Errorf("an honest registry looked tampered with: %v", err)
	}
	if err != nil {
		return err
	}
	defer plan.Close()
	if len(plan.Reviews) > 0 {
		must(l.laptop.Apply(ctx, must(plan.Approve(plan.Fingerprint()))))
	}
	return nil
}

func (l *load) git(ctx context.Context, dir string, args ...string) error {
	command := exec.CommandContext(ctx, "git", append([]string{"-c", "http.extraHeader=Authorization: Bearer " + servertest.AdminToken}, args...)...)
	command.Dir, command.Env, command.WaitDelay = dir, gittest.Env(), time.Second
	if said, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, said)
	}
	return nil
}

// fetch follows the git view, whose history must be one line however many times it has been built.
func (l *load) fetch(ctx context.Context) error {
	if err := l.git(ctx, l.clone.Dir, "fetch", l.front.URL+wire.GitPath(followed, ""), "+main:refs/fetched/"+strconv.FormatInt(time.Now().UnixNano(), 10)); err != nil {
		return err
	}
	if tips := l.clone.Git(append([]string{"merge-base", "--independent"}, strings.Fields(l.clone.Git("rev-parse", "--all"))...)...); strings.Contains(tips, "\n") {
		l.t.Errorf("the git view's history has forked: %s", tips)
	}
	for _, old := range strings.Fields(l.clone.Git("for-each-ref", "--format=%(refname)", "--sort=-refname", "--sort=-committerdate"))[1:] {
		l.clone.Git("update-ref", "-d", old)
	}
	return nil
}

func (l *load) shallowClone(ctx context.Context) error {
	dir := l.path("clone")
	defer os.RemoveAll(dir)
	if err := l.git(ctx, l.dir, "clone", "--depth", "1", l.front.URL+wire.GitPath(followed, ""), dir); err != nil {
		return err
	}
	var catalog wire.Index
	_ = json.Unmarshal(must(os.ReadFile(filepath.Join(dir, servertest.MarketplaceFile))), &catalog) // its sources are paths; the rest is read
	l.checkWhole("a clone", catalog)
	return nil
}

func (l *load) checkWhole(what string, index wire.Index) {
	versions := map[string]bool{}
	for _, entry := range index.Plugins {
		versions[entry.Version] = true
	}
	if len(index.Plugins) != len(plugins) || len(versions) != 1 {
		l.t.Errorf("%s shows half a sync: %d plugins, at %v", what, len(index.Plugins), versions)
	}
}

func (l *load) index(ctx context.Context, marketplace string) (index wire.Index, err error) {
	status, body := l.get(ctx, l.front.URL+wire.IndexPath(marketplace))
	if status != http.StatusOK {
		return index, fmt.Errorf("the index answered %d", status)
	}
	return index, json.Unmarshal(body, &index)
}

func (l *load) read(ctx context.Context) error {
	all, errAll := l.index(ctx, followed)
	if errAll == nil {
		l.checkWhole("the index", all)
	}
	found, errFound := l.admin.Search(ctx, wire.SearchQuery{Marketplace: followed})
	if errFound == nil {
		var shown wire.Index
		for _, result := range found.Results {
			shown.Plugins = append(shown.Plugins, wire.IndexEntry{Version: result.Version})
		}
		l.checkWhole("a search", shown)
	}
	passed, errPassed := l.index(ctx, reviewed)
	asked := time.Now()
	own, errOwn := l.index(ctx, hosted)
	l.locked(func() {
		for _, entry := range passed.Plugins {
			if !l.offered[wire.Subject{Plugin: entry.Name, Version: entry.Version}] {
				l.t.Errorf("%s %s is served, and no one approved it", entry.Name, entry.Version)
			}
		}
		for _, entry := range own.Plugins {
			if minor, isOwn := strings.CutPrefix(strings.TrimSuffix(entry.Version, ".0"), "1."); isOwn && entry.Name == "own" {
				for _, at := range l.acknowledged[min(must(strconv.Atoi(minor)), len(l.acknowledged)):] {
					if !at.IsZero() {
						l.stalest = max(l.stalest, asked.Sub(at))
					}
				}
			}
		}
	})
	return cmp.Or(errAll, errFound, errPassed, errOwn)
}
