package bundle

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/vfs"
)

// Unpack streams a tarball into dir, an empty folder. The tree reads from dir, with the tarball's run
// bits even where the disk cannot hold them. After an error, the caller discards dir.
func Unpack(r io.Reader, dir string, limits *limit.Set) (*Tree, Listing, error) {
	return unpack(r, dir, limits, nil)
}

// UnpackSource is Unpack for a tarball that someone else made. It skips .git, and writes each link as a
// plain file that holds its target; links names those.
func UnpackSource(r io.Reader, dir string, limits *limit.Set) (tree *Tree, links map[string]bool, err error) {
	links = map[string]bool{}
	tree, _, err = unpack(r, dir, limits, links)
	return tree, links, err
}

func unpack(r io.Reader, dir string, limits *limit.Set, links map[string]bool) (*Tree, Listing, error) {
	out, err := newExtractor(dir, limits)
	if err != nil {
		return nil, nil, err
	}
	defer out.root.Close()
	// Headers and padding count too, or they could go on for ever without one file.
	framed := limits.PluginSize
	framed.Max += limits.PluginFiles.Max * (limits.PathLength.Max + 4096)
	if err := walk(r, framed, links, out.write); err != nil {
		return nil, nil, err
	}
	return out.finish(), out.listing, nil
}

// Trusted is no bound. It is for a tarball that passed the limits when it was made, which may since have been lowered.
var Trusted = limit.Limit{Max: math.MaxInt64 - 1}

// Walk passes each file of a tarball to visit, in its order. The paths are as the tarball has them, unchecked.
func Walk(r io.Reader, inflated limit.Limit, visit func(File, io.Reader) error) error {
	return walk(r, inflated, nil, visit)
}

// walk refuses links unless there is a set to note them in.
func walk(r io.Reader, inflated limit.Limit, links map[string]bool, visit func(File, io.Reader) error) error {
	decompressor, err := gzip.NewReader(r)
	if err != nil {
		return fmt.Errorf("not a gzip file: %w", err)
	}
	stream := inflated.Reader(decompressor)
	archive := tar.NewReader(stream)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return fmt.Errorf("reading the archive: %w", err)
		}
		file := File{Path: strings.TrimPrefix(header.Name, "./"), Size: header.Size, Executable: header.Mode&0o100 != 0}
		switch kind := header.Typeflag; {
		case kind == tar.TypeDir || kind == tar.TypeXGlobalHeader || links != nil && slices.Contains(strings.Split(file.Path, "/"), ".git"):
		case kind == tar.TypeReg:
			err = visit(file, archive)
		case links != nil && (kind == tar.TypeSymlink || kind == tar.TypeLink):
			target := header.Linkname
			if kind == tar.TypeLink { // a hard link's target is named from the archive's root
				target = relativeTo(path.Dir(file.Path), path.Clean(target))
			}
			links[file.Path], file.Size = true, int64(len(target))
			err = visit(file, strings.NewReader(target))
		default:
			err = fmt.Errorf("%q is a link or a device; a release holds only files", header.Name)
		}
		if err != nil {
			return err
		}
	}
	// gzip's checksum comes after the end of the archive.
	if _, err := io.Copy(io.Discard, stream); err != nil {
		return fmt.Errorf("reading the archive: %w", err)
	}
	return nil
}

// relativeTo climbs no further than it must, so that the path holds even if a folder around both is dropped.
func relativeTo(dir, name string) string {
	relative, _ := filepath.Rel(filepath.FromSlash(dir), filepath.FromSlash(name)) // failing that, "/" leads outside and is dropped
	return cmp.Or(filepath.ToSlash(relative), "/")
}

type extractor struct {
	root    *os.Root
	budget  budget
	made    map[string]bool
	listing Listing
}

func newExtractor(dir string, limits *limit.Set) (*extractor, error) {
	root, err := os.OpenRoot(dir)
	return &extractor{root: root, budget: budget{limits: limits}, made: map[string]bool{".": true}}, err
}

func (e *extractor) write(file File, content io.Reader) error {
	if err := e.budget.admit(file.Path, file.Size); err != nil {
		return err
	}
	if _, err := filepath.Localize(file.Path); err != nil {
		return fmt.Errorf("%q: this system cannot hold a file of that name", file.Path)
	}
	if err := e.mkdir(path.Dir(file.Path)); err != nil {
		return err
	}
	out, err := e.root.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, vfs.Mode(file.Executable))
	if err != nil {
		return explainClash(file.Path, err)
	}
	entry, err := copyFile(out, content, file)
	e.listing = append(e.listing, entry)
	return errors.Join(err, out.Close())
}

// mkdir makes each folder exactly once, so that two spellings of one are noticed and not merged.
func (e *extractor) mkdir(dir string) error {
	if e.made[dir] {
		return nil
	}
	if err := e.mkdir(path.Dir(dir)); err != nil {
		return err
	}
	e.made[dir] = true
	if err := e.budget.limits.PluginFiles.Check(int64(len(e.made) - 1)); err != nil {
		return fmt.Errorf("the plugin's folders are %w", err)
	}
	return explainClash(dir, e.root.Mkdir(dir, 0o755))
}

func explainClash(name string, err error) error {
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%q: another entry has this path, or one that this disk cannot tell from it", name)
	}
	return err
}

// finish also sorts the listing.
func (e *extractor) finish() *Tree {
	slices.SortFunc(e.listing, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	files := make([]File, len(e.listing))
	for i, entry := range e.listing {
		onDisk := filepath.Join(e.root.Name(), filepath.FromSlash(entry.Path))
		files[i] = File{
			Path: entry.Path, Size: entry.Size, Executable: entry.Executable, ID: entry.SHA256,
			Open: func() (io.ReadCloser, error) { return os.Open(onDisk) },
		}
	}
	return &Tree{files}
}
