package registry_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	pep440 "github.com/aquasecurity/go-pep440-version"

	"orrery.internal/orrery/internal/pyindex"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

// checkViews holds all that a reader gets to how an admin sees the releases, which checkRules has vouched for.
func (m *model) checkViews() {
	for _, marketplace := range []string{up, co} {
		listed, revoked := map[string]content{}, map[string]bool{}
		for _, at := range m.sorted() {
			if at.marketplace != marketplace {
				continue
			}
			if p := m.now[at]; p.Listed {
				listed[at.plugin] = m.shown(*p.Latest)
			}
			for _, r := range m.now[at].Releases {
				if r.State == wire.StateRevoked {
					revoked[r.Fingerprint] = true
				}
			}
			if m.checkAPI(at) {
				m.checkPluginGit(at)
			}
			m.checkPython(at)
		}
		m.checkIndex(marketplace, listed, revoked)
		m.checkSearch(marketplace, listed)
		m.checkMarketplaceGit(marketplace, listed)
	}
}

// shown is a release as the git view has it.
func (m *model) shown(r wire.Release) content {
	c := m.contents[r.Fingerprint]
	c.version, c.project = r.Version, ""
	return c
}

func (m *model) same(at ref, view string, got, want any) {
	m.t.Helper()
	m.check(fmt.Sprint(got) == fmt.Sprint(want), at, "%s has\n%v, and not\n%v", view, got, want)
}

func (m *model) checkAPI(at ref) (released bool) {
	want, got := map[string]wire.State{}, map[string]wire.State{}
	for _, r := range m.now[at].Releases {
		status := http.StatusNotFound
		if m.wasServed[ref{at.marketplace, at.plugin, r.Fingerprint}] {
			want[r.Version], status = r.State, map[bool]int{true: http.StatusGone, false: http.StatusOK}[r.State == wire.StateRevoked]
		}
		_, err := m.reader.Release(m.ctx(), at.marketplace, at.plugin, r.Version)
		m.check((err == nil) == (status != http.StatusNotFound), at, "a reader who asks for %s is told: %v", r.Version, err)
		for _, suffix := range []string{"", wire.SignatureSuffix} {
			m.same(at, r.Version+".tar.gz"+suffix, m.read(wire.TarballPath(at.marketplace, at.plugin, r.Version)+suffix).Status, status)
		}
	}
	p, err := m.reader.Plugin(m.ctx(), at.marketplace, at.plugin)
	if len(want) == 0 {
		m.same(at, "the API and git", []int{statusOf(err), m.read(wire.GitPath(at.marketplace, at.plugin) + "/info/refs?service=git-upload-pack").Status}, []int{404, 404})
		return false
	}
	for _, r := range must(m.t, err, p).Releases {
		got[r.Version] = r.State
	}
	m.same(at, "the API", []any{got, latestOf(p), p.Listed}, []any{want, latestOf(m.now[at]), m.now[at].Listed})
	return true
}

func (m *model) checkIndex(marketplace string, listed map[string]content, revoked map[string]bool) {
	var index wire.Index
	m.Must(nil, json.Unmarshal([]byte(m.read(wire.IndexPath(marketplace)).Body), &index))
	at, got, recalled := ref{marketplace: marketplace}, map[string]content{}, map[string]bool{}
	for _, entry := range index.Plugins {
		plugin := ref{marketplace, entry.Name, ""}
		got[entry.Name] = m.shown(wire.Release{Version: entry.Version, Fingerprint: entry.Fingerprint})
		m.same(plugin, "the index", []any{entry.Description, entry.Deprecated != ""}, []any{got[entry.Name].prose, m.deprecated[plugin] || m.deprecated[plugin.inSource()]})
	}
	described, err := m.Admin.Marketplace(m.t.Context(), marketplace)
	m.Must(nil, err)
	m.same(at, "the count of plugins", described.Plugins, len(index.Plugins))
	for _, r := range index.Revoked {
		recalled[r.Fingerprint] = true
	}
	m.same(at, "the index", []any{got, recalled}, []any{listed, revoked})
	// A client takes an index of the same revision for the one that it has.
	last, now := m.indexes[marketplace], fmt.Sprint(got, recalled)
	m.check(index.Revision > last.revision || index.Revision == last.revision && now == last.content, at, "its revision did not rise")
	m.indexes[marketplace] = pastIndex{index.Revision, now}
}

type pastIndex struct {
	revision int64
	content  string
}

func (m *model) checkSearch(marketplace string, listed map[string]content) {
	search := func(query wire.SearchQuery) map[string]string {
		query.Marketplace = marketplace
		page, err := m.reader.Search(m.ctx(), query)
		found := map[string]string{}
		for _, result := range must(m.t, err, page).Results {
			found[result.Name] = result.Version
		}
		return found
	}
	all, worded := map[string]string{}, map[string]string{}
	for name, c := range listed {
		if all[name] = c.version; c.prose != "" {
			worded[name] = c.version
		}
	}
	at := ref{marketplace: marketplace}
	m.same(at, "search", search(wire.SearchQuery{}), all)
	m.same(at, "search by a word of the description", search(wire.SearchQuery{Words: "prose"}), worded)
	for name, version := range search(wire.SearchQuery{Version: "^1"}) {
		at.plugin = name
		m.check(slices.ContainsFunc(m.now[at].Releases, func(r wire.Release) bool { return r.Version == version && r.State == wire.StateLive && !r.Retreated }),
			at, "a range finds %s", version)
	}
}

// fetch checks that a repository has fast-forwarded, and that its history holds only what has been the latest and is not purged.
func (m *model) fetch(at ref) *clone {
	if m.clones[at] == nil {
		m.clones[at] = newClone(m.world, at.marketplace, at.plugin)
	}
	c := m.clones[at]
	tip := c.refs[mainBranch]
	c.fetch()
	m.check(tip == "" || m.action == wire.Purge || slices.Contains(c.history, tip), at, "its git view did not fast-forward")
	for _, commit := range c.history {
		for name, held := range pluginsIn(c.files[commit]) {
			plugin := ref{at.marketplace, name, ""}
			m.check(slices.ContainsFunc(m.now[plugin].Releases, func(r wire.Release) bool {
				return m.shown(r) == held && !r.Purged && m.wasLatest[ref{at.marketplace, name, r.Fingerprint}]
			}), plugin, "the history of %v holds %v", at, held)
		}
	}
	return c
}

func pluginsIn(files map[string]string) map[string]content {
	plugins := map[string]content{}
	for path := range files {
		if folder, found := strings.CutSuffix(path, ".kepler-plugin/plugin.json"); found {
			c := pluginIn(files, folder)
			plugins[c.name] = c
		}
	}
	return plugins
}

func (m *model) checkMarketplaceGit(marketplace string, listed map[string]content) {
	at := ref{marketplace: marketplace}
	c := m.fetch(at)
	files := c.files[c.refs[mainBranch]]
	var catalog struct{ Plugins []struct{ Name string } }
	m.Must(nil, json.Unmarshal([]byte(files[servertest.MarketplaceFile]), &catalog))
	var names []string
	for _, entry := range catalog.Plugins {
		names = append(names, entry.Name)
	}
	m.same(at, "the git view", []any{pluginsIn(files), names}, []any{listed, slices.Sorted(maps.Keys(listed))})
}

func (m *model) checkPluginGit(at ref) {
	c, want, got := m.fetch(at), map[string]content{}, map[string]content{}
	for _, r := range m.now[at].Releases {
		if r.State.Served() {
			want["refs/tags/v"+r.Version] = m.shown(r)
		}
	}
	if latest := m.now[at].Latest; latest != nil {
		want[mainBranch], want["refs/tags/"+at.plugin+"--v"+latest.Version] = m.shown(*latest), m.shown(*latest)
	}
	for name, commit := range c.refs {
		if len(c.files[commit]) > 0 {
			got[name] = pluginIn(c.files[commit], "")
		}
	}
	m.same(at, "its git view", got, want)
}

var asPEP440 = strings.NewReplacer("+r", "+r.", "-rc", "rc")

func (m *model) checkPython(at ref) {
	p, page := m.now[at], pyindex.Page{}
	if answer := m.read(wire.PythonPath(at.marketplace)+at.plugin+"/", "Accept", "application/vnd.pypi.simple.v1+json"); answer.Status != http.StatusNotFound {
		m.Must(nil, json.Unmarshal([]byte(answer.Body), &page))
	}
	var offered []string
	var latest, chosen string
	for _, r := range p.Releases {
		if m.contents[r.Fingerprint].project == "" {
			continue
		}
		version := asPEP440.Replace(r.Version)
		status := m.read(fmt.Sprintf("%s%s/%[2]s-%s.tar.gz", wire.PythonPath(at.marketplace), at.plugin, version)).Status
		m.same(at, "the Python file of "+version, status == http.StatusOK, r.State.Served())
		if r.State.Served() {
			offered = append(offered, version)
		}
		if p.Listed && r.Fingerprint == latestOf(p) {
			latest = version
		}
		if i := slices.Index(page.Versions, version); i >= 0 && page.Files[i].Yanked == "" {
			m.check(r.State == wire.StateLive && !r.Retreated, at, "pip may choose %s", version)
			if chosen == "" || pep440.MustParse(version).GreaterThan(pep440.MustParse(chosen)) {
				chosen = version
			}
		}
	}
	m.same(at, "the Python index", []any{slices.Sorted(slices.Values(page.Versions)), chosen}, []any{slices.Sorted(slices.Values(offered)), latest})
}
