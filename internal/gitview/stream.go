package gitview

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/stock"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/vfs"
)

const (
	branch    = "refs/heads/main"
	committer = "Orrery <registry@orrery.invalid>"
	// tagTime is fixed, so that a pinned commit stays the same even if its marketplace is added anew.
	tagTime = 946684800
	// maxSummary is how many changes a commit's message names.
	maxSummary = 100
)

// stream writes commits in fast-import's language. Its Writer remembers a failure until Flush.
type stream struct {
	*bufio.Writer
	view   *catalog.View
	before state
	// releases are the view's, by id, and catalogs are by revision.
	releases              map[int64]catalog.Release
	catalogs              map[int64][]blob
	commits, filesWritten int
	// continues is set while the next commit on the branch must name the repository's tip as its parent.
	continues bool
}

func tagsOf(view *catalog.View) map[string]catalog.Release {
	tags := map[string]catalog.Release{}
	if view.Plugin != nil {
		for release := range view.Releases {
			if release.State.Served() {
				tags[stock.Tag(release.Version)] = release
			}
		}
	}
	return tags
}

func releasesOf(view *catalog.View) map[int64]catalog.Release {
	releases := map[int64]catalog.Release{}
	for release := range view.Releases {
		releases[release.ID] = release
	}
	return releases
}

func (s *stream) write(ctx context.Context, history *store.History) error {
	write := s.marketplace
	if s.view.Plugin != nil {
		write = s.plugin
	}
	if err := write(ctx, history); err != nil {
		return err
	}
	_, err := s.WriteString("done\n")
	return err
}

// marketplace writes one commit for each revision, touching only the plugins that it changed.
func (s *stream) marketplace(ctx context.Context, history *store.History) error {
	listed := map[int64]int64{}
	for revision, entries := range steps(history) {
		previous := map[int64]int64{}
		for _, past := range entries {
			if _, seen := previous[past.PluginID]; !seen && past.Revision > s.before.Through {
				previous[past.PluginID] = listed[past.PluginID]
			}
			listed[past.PluginID] = past.ReleaseID
		}
		var removed, added []catalog.Release
		for id, was := range previous {
			switch is := listed[id]; is {
			case was:
			case 0:
				removed = append(removed, s.releases[was])
			default:
				added = append(added, s.releases[is])
			}
		}
		s.commitOnBranch(revision.Number, summary(revision.Number, added))
		for _, release := range removed {
			fmt.Fprintf(s, "D %s\n", stock.Folder(release.Plugin.Name))
		}
		if err := s.view.OpenEach(ctx, added, s.folder); err != nil {
			return err
		}
		for _, file := range s.catalogs[revision.Number] {
			fmt.Fprintf(s, "M 100644 %s %s\n", file.id, file.path)
		}
	}
	return nil
}

// folder replaces a plugin's. It is filled aside and then moved, since fast-import searches all the plugins for each path among them.
func (s *stream) folder(release catalog.Release, tarball io.Reader) error {
	const aside = "new"
	before, folder := s.filesWritten, stock.Folder(release.Plugin.Name)
	err := s.files(aside+"/", release, tarball)
	if s.filesWritten > before {
		fmt.Fprintf(s, "R %s %s\n", aside, folder)
	} else {
		fmt.Fprintf(s, "D %s\n", folder)
	}
	return err
}

func summary(revision int64, added []catalog.Release) string {
	message := fmt.Sprintf("Revision %d\n\n", revision)
	slices.SortFunc(added, func(a, b catalog.Release) int { return cmp.Compare(a.Plugin.Name, b.Plugin.Name) })
	for _, release := range added[:min(len(added), maxSummary)] {
		message += release.Plugin.Name + " " + release.Version + "\n"
	}
	return message
}

func entryOf(release catalog.Release) stock.Entry {
	return stock.Entry{Name: release.Plugin.Name, Version: release.Version, Extras: release.Extras}
}

// plugin writes a commit for each release that became the latest, and a parentless one for each tag.
func (s *stream) plugin(ctx context.Context, history *store.History) error {
	var latest int64
	for _, past := range history.Entries {
		// Coming back with the same release gets a commit, since a later update cannot tell what it left with.
		if past.Revision > s.before.Through && (past.ReleaseID != 0 && past.ReleaseID != latest || past.Retained != nil) {
			if err := s.moveBranch(ctx, past.Revision, s.releases[*cmp.Or(past.Retained, &past.ReleaseID)]); err != nil {
				return err
			}
		}
		latest = past.ReleaseID
	}
	tags := tagsOf(s.view)
	for _, tag := range slices.Sorted(maps.Keys(tags)) {
		if s.before.Tags[tag] == "" {
			s.commit("refs/tags/"+tag, tagTime, describe(tags[tag]))
			if err := s.files("", tags[tag], s.view.Open(ctx, tags[tag])); err != nil {
				return err
			}
		}
	}
	return nil
}

// moveBranch has a plugin's branch hold a release or, given the zero one, nothing.
func (s *stream) moveBranch(ctx context.Context, revision int64, to catalog.Release) error {
	message := "No release is live\n"
	if to.Release != nil {
		message = describe(to)
	}
	s.commitOnBranch(revision, message)
	if _, _ = s.WriteString("deleteall\n"); to.Release == nil {
		return nil
	}
	return s.files("", to, s.view.Open(ctx, to))
}

func describe(release catalog.Release) string {
	return fmt.Sprintf("%s %s\n\nFingerprint: %s\n", release.Plugin.Name, release.Version, release.Fingerprint)
}

func (s *stream) commit(ref string, seconds int64, message string) {
	s.commits++
	fmt.Fprintf(s, "commit %s\ncommitter %s %d +0000\ndata %d\n%s", ref, committer, seconds, len(message), message)
}

func (s *stream) commitOnBranch(revision int64, message string) {
	if s.commit(branch, revision/1e6, message); s.continues {
		fmt.Fprintf(s, "from %s^0\n", branch)
	}
	s.continues = false
}

// A release's path has no backslash or NUL, so these are all that fast-import needs escaped.
var quoting = strings.NewReplacer(`"`, `\"`, "\n", `\n`)

func (s *stream) fileHeader(path string, executable bool, size int64) {
	s.filesWritten++
	fmt.Fprintf(s, "M 100%o inline \"%s\"\ndata %d\n", uint32(vfs.Mode(executable)), quoting.Replace(path), size)
}

func (s *stream) files(prefix string, release catalog.Release, tarball io.Reader) error {
	write := func(file bundle.File, content io.Reader) error {
		if !stock.MayBeManifest(file.Path, file.Size) {
			s.fileHeader(prefix+file.Path, file.Executable, file.Size)
			_, err := io.Copy(s, content)
			return err
		}
		written, err := io.ReadAll(content)
		written = stock.Rename(file.Path, written, entryOf(release))
		s.fileHeader(prefix+file.Path, file.Executable, int64(len(written)))
		_, _ = s.Write(written)
		return err
	}
	sieve := sieve{withCR: map[string]bool{}}
	if err := bundle.Walk(tarball, bundle.Trusted, func(file bundle.File, content io.Reader) error {
		return sieve.pass(file, content, write)
	}); err != nil {
		return err
	}
	return sieve.finish(write)
}
