package gitview

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"

	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/store"
)

const (
	stateFile = "orrery.json"
	// Past this many packs, the small ones are merged. Past this many commits at once, deltas are looked for.
	maxPacks, manyCommits = 16, 16
)

// state is what a repository in the cache holds.
type state struct {
	// Stamp names the view that it was last brought up to. Through is the last revision in it.
	Stamp   string `json:"stamp"`
	Through int64  `json:"through"`
	// Cut is the revision before which it has no history, or 0.
	Cut int64 `json:"cut"`
	// Tags maps each to its release's fingerprint.
	Tags map[string]string `json:"tags"`
	// Alias is the one tag that comes and goes.
	Alias string `json:"alias"`
	// Files are the repository's, with their sizes.
	Files map[string]int64 `json:"files"`
}

// readState returns the zero state for a repository that is missing, half built or partly deleted.
func readState(dir string) state {
	var s state
	content, _ := os.ReadFile(filepath.Join(dir, stateFile))
	if json.Unmarshal(content, &s) != nil || !maps.Equal(s.Files, filesOf(dir)) {
		return state{}
	}
	return s
}

func filesOf(dir string) map[string]int64 {
	files := map[string]int64{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && name != stateFile && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				files[name] = info.Size()
			}
		}
		return nil // what cannot be listed counts as missing
	})
	return files
}

// update adds what the repository lacks, or builds it afresh if it holds anything that the view does not.
func (s *Server) update(ctx context.Context, dir string, view *catalog.View, stamp string) error {
	now := readState(dir)
	if now.Stamp == stamp {
		return nil
	}
	tags, usable := tagsOf(view), now.Stamp != ""
	for tag, fingerprint := range now.Tags {
		usable = usable && tags[tag].Release != nil && tags[tag].Fingerprint == fingerprint
	}
	var history *store.History
	var err error
	if usable {
		if history, err = view.History(ctx, now.Through); err != nil {
			return err
		}
	}
	if !usable || !history.Known {
		if now, err = s.begin(ctx, dir, view); err == nil {
			history, err = view.History(ctx, now.Through)
		}
		// Built from one cut and another's history, it would have other ids.
		if cut, _ := view.Cut(ctx); err == nil && cut.Revision != now.Cut {
			err = errStale
		}
		if err != nil {
			return errors.Join(err, os.RemoveAll(dir))
		}
	}
	if err := s.importHistory(ctx, dir, view, history, now); err != nil {
		if _, isGits := errors.AsType[*gitError](err); isGits {
			err = errors.Join(errStale, err)
		}
		return errors.Join(err, os.RemoveAll(dir))
	}
	next := state{Stamp: stamp, Through: max(now.Through, view.Revision), Cut: now.Cut, Tags: map[string]string{}}
	if next.Alias, err = moveAlias(dir, now.Alias, tags); err != nil {
		return errors.Join(errStale, err)
	}
	next.Files = filesOf(dir)
	for tag, release := range tags {
		next.Tags[tag] = release.Fingerprint
	}
	content, err := json.Marshal(next)
	if err := cmp.Or(err, os.WriteFile(filepath.Join(dir, stateFile), content, 0o600)); err != nil {
		return errors.Join(errStale, err)
	}
	return nil
}

// moveAlias tags the latest release NAME--vVERSION too. Claude Code settles a dependency's range by such tags
// alone, and would take any of them, though it cannot order revisions or know of a retreat.
func moveAlias(dir, old string, tags map[string]catalog.Release) (string, error) {
	file := func(tag string) string { return filepath.Join(dir, "refs", "tags", tag) }
	if old != "" && tags[old].Release == nil {
		if err := os.Remove(file(old)); err != nil {
			return "", err
		}
	}
	for tag, r := range tags {
		if alias := r.Plugin.Name + "--" + tag; r.ID == r.Plugin.LatestID && tag[0] == 'v' && !strings.Contains(alias, "..") && tags[alias].Release == nil {
			commit, err := os.ReadFile(file(tag))
			return alias, cmp.Or(err, os.WriteFile(file(alias), commit, 0o600)) //nolint:gosec // neither a name nor a version has a slash
		}
	}
	return "", nil
}

// initialise makes the least that git takes for a repository, which saves running it.
func initialise(dir string) error {
	return cmp.Or(
		os.RemoveAll(dir), os.MkdirAll(filepath.Join(dir, "objects", "pack"), 0o700), os.MkdirAll(filepath.Join(dir, "refs"), 0o700),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: "+branch+"\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "config"), []byte("[core]\n\tbare = true\n"), 0o600),
	)
}

func (s *Server) importHistory(ctx context.Context, dir string, view *catalog.View, history *store.History, before state) error {
	releases := releasesOf(view)
	catalogs, err := s.addCatalogs(ctx, dir, view.Name, history, releases)
	if err != nil {
		return err
	}
	settled := filesOf(dir)
	maps.Copy(settled, before.Files)
	reader, writer := io.Pipe()
	written := make(chan error, 1)
	stream := &stream{Writer: bufio.NewWriterSize(writer, 64<<10), view: view, before: before, releases: releases, catalogs: catalogs, continues: hasBranch(dir)}
	go func() {
		err := cmp.Or(stream.write(ctx, history), stream.Flush())
		written <- err
		_ = writer.Close() // without its last word, git takes the stream for broken
	}()
	// With no deltas, since fast-import would only compare each file with the unrelated one before it.
	err = s.run(ctx, "build", command{dir: dir, args: []string{"fast-import", "--quiet", "--done", "--depth=0"}, input: reader})
	_ = reader.Close()
	if cause := <-written; cause != nil && !errors.Is(cause, io.ErrClosedPipe) {
		return cause
	}
	if err != nil {
		return err
	}
	// fast-import deletes nothing, and would not notice if someone else had.
	after := filesOf(dir)
	for name := range settled {
		if _, found := after[name]; !found {
			return errStale
		}
	}
	if stream.commits > manyCommits {
		// Only in the new pack, so that the time goes by what was added.
		args := []string{"repack", "-a", "-d", "-f", "-n", "-q"}
		for name := range settled {
			if strings.HasSuffix(name, ".pack") {
				args = append(args, "--keep-pack="+path.Base(name))
			}
		}
		if err := s.run(ctx, "repack", command{dir: dir, args: args}); err != nil {
			return err
		}
	}
	if packs, _ := fs.Glob(os.DirFS(dir), "objects/pack/*.pack"); len(packs) > maxPacks {
		return s.run(ctx, "repack", command{dir: dir, args: []string{"repack", "--geometric=2", "-d", "-n", "-q"}})
	}
	return nil
}
