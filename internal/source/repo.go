package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"

	"orrery.internal/orrery/internal/gitpack"
)

// transferTimeout ends a transfer that trickles too fast to count as stalled.
const transferTimeout = 15 * time.Minute

// Repo is a git repository within a session. It asks for the refs at most once.
type Repo struct {
	session *Session
	address Address
	users   int // guarded by session.mu

	mu         sync.Mutex
	route      route
	endpoint   string // over HTTP, the address after redirects
	advertised *packp.AdvRefs
	refsErr    error
	store      *gitpack.Store
}

// Home returns the marketplace's own repository, which stays open until the session ends.
func (s *Session) Home() *Repo { return s.repo(s.home, s.homeRoute) }

// Repo returns a repository that upstream content names. Release it when its trees are no longer needed.
func (s *Session) Repo(url string) (*Repo, error) {
	address, to, err := s.named(url)
	if err != nil {
		return nil, err
	}
	if address.Same(s.home) {
		return s.Home(), nil
	}
	return s.repo(address, to), nil
}

func (s *Session) repo(address Address, to route) *Repo {
	s.mu.Lock()
	defer s.mu.Unlock()
	repo := s.repos[to.key()]
	if repo == nil {
		repo = &Repo{session: s, address: address, route: to}
		s.repos[to.key()] = repo
	}
	repo.users++
	return repo
}

// Release lets the repository's files and memory go, if no one else holds it.
func (r *Repo) Release() error {
	r.session.mu.Lock()
	r.users--
	last := r.users == 0
	if last {
		r.mu.Lock() // before a new user can come
		defer r.mu.Unlock()
	}
	r.session.mu.Unlock()
	if !last {
		return nil
	}
	r.advertised = nil
	return r.closeStore()
}

func (r *Repo) closeStore() error {
	store := r.store
	if r.store = nil; store == nil {
		return nil
	}
	return store.Close()
}

// Address is the repository's address as it was named, before any rewrite.
func (r *Repo) Address() Address { return r.address }

// Damaged reports whether a read failed through the cache's fault. The next session starts afresh.
func (r *Repo) Damaged() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.store != nil && r.store.Damaged()
}

// refs is called with mu held.
func (r *Repo) refs(ctx context.Context) (*packp.AdvRefs, error) {
	if r.advertised == nil && r.refsErr == nil {
		ctx, cancel := context.WithTimeout(ctx, transferTimeout)
		defer cancel()
		r.advertised, r.refsErr = r.advertise(ctx)
	}
	return r.advertised, r.failed(r.refsErr)
}

func (r *Repo) failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot fetch %s: %w", r.address, err)
}

func peeled(advertised *packp.AdvRefs, name string) (string, bool) {
	if commit, found := advertised.Peeled[name]; found {
		return commit.String(), true
	}
	commit, found := advertised.References[name]
	return commit.String(), found
}

// Resolve returns the commit of a branch or a tag, or of the default branch for "". A full commit id is itself.
func (r *Repo) Resolve(ctx context.Context, ref string) (string, error) {
	if plumbing.IsHash(ref) {
		return strings.ToLower(ref), nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	advertised, err := r.refs(ctx)
	switch {
	case err != nil:
		return "", err
	case advertised.IsEmpty():
		return "", fmt.Errorf("%s is an empty repository", r.address)
	case (ref == "" || ref == "HEAD") && advertised.Head != nil:
		return advertised.Head.String(), nil
	case ref == "":
		return "", fmt.Errorf("%s has no default branch; name one as the ref", r.address)
	}
	for _, prefix := range []string{"", "refs/heads/", "refs/tags/"} {
		if commit, found := peeled(advertised, prefix+ref); found {
			return commit, nil
		}
	}
	return "", fmt.Errorf("%s has no branch or tag %q", r.address, ref)
}

// Tag is a tag with the commit it leads to.
type Tag struct{ Name, Commit string }

// Tags lists the tags by name.
func (r *Repo) Tags(ctx context.Context) ([]Tag, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	advertised, err := r.refs(ctx)
	if err != nil {
		return nil, err
	}
	var tags []Tag
	for ref := range advertised.References {
		if name, isTag := strings.CutPrefix(ref, "refs/tags/"); isTag {
			commit, _ := peeled(advertised, ref)
			tags = append(tags, Tag{name, commit})
		}
	}
	slices.SortFunc(tags, func(a, b Tag) int { return strings.Compare(a.Name, b.Name) })
	return tags, nil
}

// Fetch gets the commits that the cache lacks, in one request. If it has them all, it makes none.
func (r *Repo) Fetch(ctx context.Context, commits ...string) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.store == nil {
		if r.store, err = gitpack.Open(r.session.cachePath(r.route.key()), r.session.objects, r.session.options.Limits); err != nil {
			return err
		}
	}
	var missing []plumbing.Hash
	for _, commit := range commits {
		if id := plumbing.NewHash(commit); !r.store.Has(id) && !slices.Contains(missing, id) {
			missing = append(missing, id)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	if _, err := r.refs(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	return r.failed(r.download(ctx, missing))
}

// Tree returns a commit's files, fetching it if need be. Submodules and LFS files are fetched, within
// ctx, when they are read.
func (r *Repo) Tree(ctx context.Context, commit string) (*gitpack.Tree, error) {
	return r.tree(ctx, commit, newOutside(ctx, r, commit))
}

// ErrNeedsFetch is what an offline tree gives for a submodule or an LFS file.
var ErrNeedsFetch = errors.New("it has to be fetched")

// OfflineTree is like Tree, but reading it never waits for the network.
func (r *Repo) OfflineTree(ctx context.Context, commit string) (*gitpack.Tree, error) {
	return r.tree(ctx, commit, offline{})
}

func (r *Repo) tree(ctx context.Context, commit string, outside gitpack.Outside) (*gitpack.Tree, error) {
	if err := r.Fetch(ctx, commit); err != nil {
		return nil, err
	}
	return r.store.Tree(plumbing.NewHash(commit), outside)
}
