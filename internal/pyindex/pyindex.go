// Package pyindex shows a marketplace's Maestro plugins as a Python package index (PEP 503, 592, 691 and 700).
package pyindex

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	pep440 "github.com/aquasecurity/go-pep440-version"
	"github.com/maypok86/otter/v2"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/sdist"
	"orrery.internal/orrery/internal/viewcache"
	"orrery.internal/orrery/internal/wire"
)

// These keep the Index within about 64 MB and 16 MB.
const maxReleases, maxMeasures = 100_000, 50_000

// Index makes the pages and the files.
type Index struct {
	cache *viewcache.Cache
	// shelves are by marketplace id. One is only ever reached through a View, which has passed the access decision.
	shelves *otter.Cache[int64, *shelf]
	// measured maps a file's key to its measure, which never changes.
	measured *otter.Cache[string, measure]
}

// New makes an Index.
func New(cache *viewcache.Cache) *Index {
	return &Index{
		cache:    cache,
		shelves:  otter.Must(&otter.Options[int64, *shelf]{MaximumWeight: maxReleases, Weigher: func(_ int64, s *shelf) uint32 { return s.releases + 1 }}),
		measured: otter.Must(&otter.Options[string, measure]{MaximumSize: maxMeasures}),
	}
}

// shelf is a marketplace's projects at one moment. A project's offers are worked out when they are first wanted.
type shelf struct {
	generation, revision int64
	releases             uint32
	projects             map[string]func() []offer
}

func (x *Index) projects(view *catalog.View) map[string]func() []offer {
	current, _ := x.shelves.Compute(view.ID, func(s *shelf, found bool) (*shelf, otter.ComputeOp) {
		if found && s.generation == view.Generation && s.revision == view.Revision {
			return s, otter.CancelOp
		}
		return newShelf(view), otter.WriteOp
	})
	return current.projects
}

func newShelf(view *catalog.View) *shelf {
	s := &shelf{generation: view.Generation, revision: view.Revision, projects: map[string]func() []offer{}}
	byProject := map[string][]catalog.Release{}
	for release := range view.Releases {
		if python := release.Extras.Python; python != nil {
			// Copies, since a pointer would keep all of the marketplace's other releases in memory.
			project, own := sdist.Project(python.Project), catalog.Release{Release: new(*release.Release), Plugin: new(*release.Plugin)}
			byProject[project], s.releases = append(byProject[project], own), s.releases+1
		}
	}
	delete(byProject, "")
	for project, releases := range byProject {
		s.projects[project] = sync.OnceValue(func() []offer { return offers(project, releases) })
	}
	return s
}

// offer is a release as a distribution.
type offer struct {
	catalog.Release
	file  sdist.Distribution
	order pep440.Version
}

// offers lists a project's, in the order in which they went live. A project belongs to the plugin that had it
// first, and a version to the release that had it first, so a file's name never means two contents.
func offers(project string, releases []catalog.Release) (all []offer) {
	slices.SortFunc(releases, func(a, b catalog.Release) int {
		return cmp.Or(cmp.Compare(a.LiveSince, b.LiveSince), cmp.Compare(a.ID, b.ID))
	})
	var taken []*pep440.Version // in order
	for _, release := range releases {
		d := sdist.Distribution{Project: project, Version: sdist.Version(release.Version)}
		order, err := pep440.Parse(d.Version)
		if err != nil || len(all) > 0 && all[0].PluginID != release.PluginID {
			continue
		}
		if at, found := slices.BinarySearchFunc(taken, order, (*pep440.Version).Compare); !found {
			all, taken = append(all, offer{release, d, order}), slices.Insert(taken, at, &order)
		}
	}
	// Only now, since a revoked release keeps its version from others.
	return slices.DeleteFunc(all, func(o offer) bool { return !o.State.Served() })
}

// yanked gives the reason why pip must not choose an offer unless asked for exactly it. latest is an index in all, or -1.
func (o offer) yanked(all []offer, latest int) string {
	switch {
	case o.State == wire.StateYanked:
		return cmp.Or(o.Decision.Reason, "yanked")
	case !o.Plugin.Listed || latest < 0:
		return "no longer in its marketplace"
	case o.Retreated:
		return "its source went back from this release"
	case o.order.GreaterThan(all[latest].order):
		return "ahead of the release that its source holds"
	}
	return ""
}

func (x *Index) project(view *catalog.View, name string) ([]offer, error) {
	if found := x.projects(view)[sdist.Project(name)]; found != nil && len(found()) > 0 {
		return found(), nil
	}
	return nil, fault.NotFound.Errorf("no Maestro plugin in %s is the Python project %.130q", view.Name, name)
}

// Open returns a distribution, and the release that it is made of.
func (x *Index) Open(ctx context.Context, view *catalog.View, project, fileName string) (*os.File, *catalog.Release, error) {
	all, err := x.project(view, project)
	if err != nil {
		return nil, nil, err
	}
	for _, o := range all {
		if o.file.FileName() == fileName {
			file, err := x.open(ctx, view, o)
			return file, &o.Release, err
		}
	}
	return nil, nil, fault.NotFound.Errorf("%s has no file %.200q", all[0].file.Project, fileName)
}

func (o offer) key() string { return "sdist " + o.Fingerprint + " " + o.file.FileName() }

func (x *Index) open(ctx context.Context, view *catalog.View, o offer) (*os.File, error) {
	return x.cache.File(ctx, o.key(), func(w io.Writer) error {
		return o.file.Write(w, func(visit func(bundle.File, io.Reader) error) error {
			return bundle.Walk(view.Open(ctx, o.Release), bundle.Trusted, visit)
		})
	})
}

type measure struct {
	sha256 string
	size   int64
}

func (x *Index) measure(ctx context.Context, view *catalog.View, o offer) (measure, error) {
	if known, found := x.measured.GetIfPresent(o.key()); found {
		return known, nil
	}
	file, err := x.open(ctx, view, o)
	if err != nil {
		return measure{}, err
	}
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	m := measure{fmt.Sprintf("%x", hash.Sum(nil)), size}
	if err == nil {
		x.measured.Set(o.key(), m)
	}
	return m, err
}
