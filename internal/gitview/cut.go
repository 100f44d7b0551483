package gitview

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"orrery.internal/orrery/internal/catalog"
)

// CommitAt returns a view's commit object at a revision, or nil. With that, later commits keep their ids without the history before it.
func (s *Server) CommitAt(ctx context.Context, view *catalog.View, revision int64) (commit []byte, err error) {
	err = s.cache.Write(ctx, repositoryOf(view)+" to cut", func(dir string) error {
		defer os.RemoveAll(dir)
		begun, err := s.begin(ctx, dir, view)
		if err == nil {
			err = s.importBranch(ctx, dir, view, begun, revision)
		}
		if err == nil {
			commit, err = s.tip(ctx, dir)
		}
		return err
	})
	return commit, err
}

// begin makes a repository that has the history up to the view's cut, if it has one. It is shallow: its first commit names a parent that it lacks.
func (s *Server) begin(ctx context.Context, dir string, view *catalog.View) (state, error) {
	cut, err := view.Cut(ctx)
	if err := cmp.Or(err, initialise(dir)); err != nil {
		return state{}, errors.Join(errStale, err)
	}
	if len(cut.Commit) == 0 {
		return state{Files: filesOf(dir), Cut: cut.Revision}, nil
	}
	if err := s.importBranch(ctx, dir, view, state{}, cut.Revision); err != nil {
		return state{}, err
	}
	root, err := s.tip(ctx, dir)
	// If a purge has since changed the files, history starts anew from the root just made.
	if tree, _, _ := bytes.Cut(root, []byte("\n")); err == nil && bytes.HasPrefix(cut.Commit, tree) && !bytes.Equal(cut.Commit, root) {
		var id bytes.Buffer
		err = cmp.Or(
			s.run(ctx, "build", command{dir: dir, args: []string{"hash-object", "-w", "-t", "commit", "--stdin"}, input: bytes.NewReader(cut.Commit), output: &id}),
			os.WriteFile(filepath.Join(dir, "shallow"), id.Bytes(), 0o600), os.WriteFile(filepath.Join(dir, branch), id.Bytes(), 0o600))
	}
	return state{Files: filesOf(dir), Through: cut.Revision, Cut: cut.Revision}, err
}

// importBranch adds the commits through a revision, and no tags.
func (s *Server) importBranch(ctx context.Context, dir string, view *catalog.View, before state, through int64) error {
	earlier := *view
	earlier.Revision, before.Tags = through, map[string]string{}
	for tag, release := range tagsOf(view) {
		before.Tags[tag] = release.Fingerprint
	}
	history, err := earlier.History(ctx, before.Through)
	if err != nil {
		return err
	}
	return s.importHistory(ctx, dir, &earlier, history, before)
}

// tip returns the commit object that the branch is at, or nil.
func (s *Server) tip(ctx context.Context, dir string) ([]byte, error) {
	if !hasBranch(dir) {
		return nil, nil
	}
	var commit bytes.Buffer
	if err := s.run(ctx, "build", command{dir: dir, args: []string{"cat-file", "commit", branch}, output: &commit}); err != nil {
		return nil, fmt.Errorf("reading the branch: %w", err)
	}
	return commit.Bytes(), nil
}

func hasBranch(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, branch))
	return !errors.Is(err, fs.ErrNotExist)
}
