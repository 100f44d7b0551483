package client

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/jsonfile"
	"orrery.internal/orrery/internal/plugin"
)

// A reviewed release is kept as these two files.
const (
	tarballFile = "release.tar.gz"
	listingFile = "files.json"
)

// contents is a plugin's files on this disk, and what they hold.
type contents struct {
	tree    *bundle.Tree
	listing bundle.Listing
	plugin  *plugin.Plugin
}

// staged is a release in a scratch folder, ready to be renamed into place.
type staged struct {
	contents
	name    string
	release Release
	// switchedOn, if set, says in the manifest's stead how a new plugin starts.
	switchedOn *bool
	// replaces is the installed copy, if that has been read already. fromDisk is set when the files are that copy's, as it has been changed.
	replaces *installedCopy
	fromDisk bool
	// deprecated and yanked are the registry's reasons, and empty if it is not.
	deprecated, yanked string
	// filesDir becomes the installed copy, and keptDir the reviewed one.
	filesDir, keptDir string
}

// stage unpacks the tarball that produce leaves, and reads the card from those files. If produce
// sets the release's fingerprint, the files must have it.
func (c *Client) stage(work *scratch, name string, produce func(s *staged, tarball string) error) (*staged, error) {
	s := &staged{name: name}
	var err error
	if s.keptDir, err = work.newDir(); err != nil {
		return nil, err
	}
	tarball := filepath.Join(s.keptDir, tarballFile)
	if err := produce(s, tarball); err != nil {
		return nil, err
	}
	s.filesDir = s.keptDir + ".files"
	if err := c.unpack(s, tarball); err != nil {
		return nil, fmt.Errorf("refusing %s: %w", name, err)
	}
	listing, err := json.Marshal(s.listing)
	if err != nil {
		return nil, err
	}
	return s, os.WriteFile(filepath.Join(s.keptDir, listingFile), listing, 0o600)
}

func (c *Client) unpack(s *staged, tarball string) error {
	file, err := os.Open(tarball)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Mkdir(s.filesDir, 0o755); err != nil {
		return err
	}
	if s.tree, s.listing, err = bundle.Unpack(bufio.NewReaderSize(file, 64<<10), s.filesDir, c.limits); err != nil {
		return err
	}
	found := s.listing.Fingerprint()
	if s.release.Fingerprint != "" && s.release.Fingerprint != found {
		return fmt.Errorf("its files have the fingerprint %s, not the expected %s", found, s.release.Fingerprint)
	}
	s.release.Fingerprint = found
	s.plugin, err = plugin.Read(s.tree, s.name, c.limits)
	return err
}

// stageReviewed stages a release from the copy that was kept when it was approved.
func (c *Client) stageReviewed(work *scratch, h *home, name string, release Release) (*staged, error) {
	return c.stage(work, name, func(s *staged, tarball string) error {
		s.release = release
		if r := h.Plugins[name]; r != nil {
			s.deprecated = r.Deprecated
		}
		if err := copyFile(filepath.Join(h.reviewedDir(release.Fingerprint), tarballFile), tarball); err != nil {
			return fmt.Errorf("the kept copy of %s %s is gone: %w; install it again", name, release.Version, err)
		}
		return nil
	})
}

// reviewedListing is nil if the kept list is gone, or is not the one that the fingerprint names.
func (h *home) reviewedListing(fingerprint string) bundle.Listing {
	listing, err := jsonfile.Read[bundle.Listing](filepath.Join(h.reviewedDir(fingerprint), listingFile))
	if err != nil || listing.Fingerprint() != fingerprint {
		return nil
	}
	return *listing
}

// readInstalled reads an installed copy whose files have just been listed.
func (c *Client) readInstalled(h *home, name string, listing bundle.Listing) (*contents, error) {
	files := make([]bundle.File, len(listing))
	for i, entry := range listing {
		files[i] = bundle.File{Path: entry.Path, Size: entry.Size, Executable: entry.Executable, Open: func() (io.ReadCloser, error) {
			return os.Open(filepath.Join(h.pluginDir(name), filepath.FromSlash(entry.Path)))
		}}
	}
	tree, err := bundle.NewTree(files, c.limits)
	if err != nil {
		return nil, err
	}
	read, err := plugin.Read(tree, name, c.limits)
	return &contents{tree, listing, read}, err
}

func (s *staged) keptListing() bundle.Listing { return s.listing }
