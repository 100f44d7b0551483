package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"

	"orrery.internal/orrery/internal/gitpack"
	"orrery.internal/orrery/internal/lfs"
)

// outside fetches what a commit of repo only points to.
type outside struct {
	ctx    context.Context //nolint:containedctx // fs.FS has no way to pass one
	repo   *Repo
	commit string
	// Each file is parsed once, however many submodules and LFS files ask. modules maps a path to an address.
	modules func() (map[string]string, error)
	lfsURL  func() (string, error)
}

func newOutside(ctx context.Context, repo *Repo, commit string) *outside {
	o := &outside{ctx: ctx, repo: repo, commit: commit}
	o.modules, o.lfsURL = sync.OnceValues(o.readModules), sync.OnceValues(o.readLFSURL)
	return o
}

type offline struct{}

func (offline) Submodule(string, plumbing.Hash) (*gitpack.Tree, error) {
	return nil, ErrNeedsFetch
}

func (offline) LFS(lfs.Pointer) (io.ReadCloser, error) { return nil, ErrNeedsFetch }

// readConfig reads a file in git's configuration format. A missing one is empty.
// It is read offline, or an LFS pointer in place of .lfsconfig would be asked for its own address.
func (o *outside) readConfig(name string) (*gitconfig.Config, error) {
	tree, err := o.repo.OfflineTree(o.ctx, o.commit)
	if err != nil {
		return nil, err
	}
	config := gitconfig.New()
	info, err := fs.Lstat(tree, name)
	if errors.Is(err, fs.ErrNotExist) {
		return config, nil
	}
	if err != nil {
		return nil, err
	}
	if err := o.repo.session.options.Limits.ManifestSize.Check(info.Size()); err != nil {
		return nil, fmt.Errorf("%s is %w", name, err)
	}
	content, err := fs.ReadFile(tree, name)
	if err == nil {
		err = gitconfig.NewDecoder(bytes.NewReader(bytes.TrimPrefix(content, []byte("\ufeff")))).Decode(config)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is unreadable: %s", name, err.Error())
	}
	return config, nil
}

func (o *outside) readModules() (map[string]string, error) {
	config, err := o.readConfig(".gitmodules")
	if err != nil {
		return nil, err
	}
	modules := map[string]string{}
	for _, module := range slices.Backward(config.Section("submodule").Subsections) { // the first wins
		modules[path.Clean(module.Option("path"))] = module.Option("url")
	}
	return modules, nil
}

func (o *outside) Submodule(name string, commit plumbing.Hash) (*gitpack.Tree, error) {
	modules, err := o.modules()
	if err != nil {
		return nil, err
	}
	url, found := modules[name]
	if !found {
		return nil, ErrNoAddress
	}
	// It stays open until the session ends, since the parent's tree may be read until then.
	repo, err := o.repo.session.Repo(o.repo.address.join(url))
	if err != nil {
		return nil, err
	}
	return repo.Tree(o.ctx, commit.String())
}

// ErrNoAddress is returned for a submodule that only another commit can mend.
var ErrNoAddress = errors.New(".gitmodules does not say where it is")

// join resolves a submodule's URL, which may be relative to its parent's.
func (a Address) join(url string) string {
	if !strings.HasPrefix(url, "./") && !strings.HasPrefix(url, "../") {
		return url
	}
	if !strings.Contains(a.text, "://") {
		return strings.TrimSuffix(a.text, a.url.Path) + path.Join(a.url.Path, url)
	}
	return a.url.JoinPath(url).String()
}
