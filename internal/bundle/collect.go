package bundle

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"

	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/vfs"
)

// Collect lists the files under dir without reading them. A link is replaced by its target, which
// may be anywhere in repo; dropped has sentences on the links that had to be left out.
func Collect(repo fs.FS, dir string, limits *limit.Set) (tree *Tree, dropped []string, err error) {
	root, info, err := vfs.Resolve(repo, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("the folder %q is missing", dir)
	}
	if err != nil {
		return nil, nil, err
	}
	if !info.IsDir() {
		return nil, nil, fmt.Errorf("%q %w", dir, vfs.ErrNotDir)
	}
	if inGitDir(root) {
		return nil, nil, fmt.Errorf("%w %q: .git is never part of a plugin", ErrUnsafePath, dir)
	}
	c := collector{repo: repo, links: &meteredLinks{FS: repo, limits: limits}, budget: budget{limits: limits}}
	if err := c.walk(root, "."); err != nil {
		return nil, nil, err
	}
	if c.unnamed > 0 {
		c.dropped = append(c.dropped, fmt.Sprintf("left out more links: %d", c.unnamed))
	}
	tree, err = NewTree(c.files, limits)
	return tree, c.dropped, err
}

// maxNamedLinks keeps one plugin from flooding its marketplace's list of problems.
const maxNamedLinks = 10

type collector struct {
	repo    fs.FS
	links   *meteredLinks
	budget  budget
	files   []File
	dropped []string
	// unnamed counts the links that were dropped after those.
	unnamed int
	// inside holds the folders being walked; a link to one of them would never end.
	inside []string
	// others counts folders and dropped links, which can multiply without adding a file.
	others int64
}

func (c *collector) walk(dir, as string) error {
	entries, err := fs.ReadDir(c.repo, dir)
	if err != nil {
		return err
	}
	c.inside = append(c.inside, dir)
	for _, entry := range entries {
		if inGitDir(entry.Name()) {
			continue
		}
		if err := c.visit(entry, path.Join(dir, entry.Name()), path.Join(as, entry.Name())); err != nil {
			return err
		}
	}
	c.inside = c.inside[:len(c.inside)-1]
	return nil
}

func (c *collector) visit(entry fs.DirEntry, name, as string) error {
	info, err := entry.Info()
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		name, info, err = c.follow(name)
		if reason := brokenLink(err); reason != "" {
			if len(c.dropped) < maxNamedLinks {
				c.dropped = append(c.dropped, fmt.Sprintf("left out the link %.200s: %s", as, reason))
			} else {
				c.unnamed++
			}
			return c.countOther(as)
		}
	}
	switch {
	case err != nil:
		return err
	case info.IsDir():
		if err := c.countOther(as); err != nil {
			return err
		}
		return c.walk(name, as)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a file nor a folder", as)
	}
	file := File{Path: as, Size: info.Size(), Executable: info.Mode()&0o100 != 0}
	file.Open = func() (io.ReadCloser, error) { return c.repo.Open(name) }
	if known, ok := info.(*vfs.Info); ok {
		file.ID = known.ID
	}
	c.files = append(c.files, file)
	return c.budget.admit(as, file.Size)
}

func (c *collector) follow(link string) (string, fs.FileInfo, error) {
	target, info, err := vfs.Resolve(c.links, link)
	if err == nil && slices.ContainsFunc(c.inside, func(dir string) bool { return within(dir, target) }) {
		err = vfs.ErrLinkLoops
	}
	// A working copy's .git/config may hold a credential.
	if err == nil && inGitDir(target) {
		err = vfs.ErrLinkEscapes
	}
	return target, info, err
}

// meteredLinks bounds the work of following a plugin's links: a few long ones in a chain make each link to them cost 80,000 look-ups.
type meteredLinks struct {
	fs.FS
	limits *limit.Set
	spent  int64
}

// A look-up costs its path's bytes and lookUpCost. Each file that a plugin may have pays for linkRoom.
const lookUpCost, linkRoom = 32, 8 << 10

func (m *meteredLinks) Lstat(name string) (fs.FileInfo, error) {
	m.spent += int64(lookUpCost + len(name))
	if err := m.limits.PluginFiles.Check(m.spent / linkRoom); err != nil {
		return nil, fmt.Errorf("following the plugin's links takes more steps than its files may: it is %w", err)
	}
	return fs.Lstat(m.FS, name)
}

func (m *meteredLinks) ReadLink(name string) (string, error) { return fs.ReadLink(m.FS, name) }

func within(name, dir string) bool {
	return dir == "." || name == dir || len(name) > len(dir) && name[:len(dir)+1] == dir+"/"
}

func (c *collector) countOther(as string) error {
	c.others++
	if err := c.budget.limits.PluginFiles.Check(c.others); err != nil {
		return fmt.Errorf("the plugin's folders and links are %w", err)
	}
	return checkPath(as, c.budget.limits)
}

func brokenLink(err error) string {
	switch {
	case errors.Is(err, vfs.ErrLinkEscapes):
		return "it leads outside the repository"
	case errors.Is(err, vfs.ErrLinkLoops):
		return "it leads back to itself"
	case errors.Is(err, fs.ErrNotExist):
		return "its target is missing"
	}
	return ""
}
