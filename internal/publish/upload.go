// Package publish takes uploads into hosted marketplaces, and trades CI jobs' identities for the right to make them.
package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/semaphore"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/cores"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/jsondoc"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/manifest"
	"orrery.internal/orrery/internal/marketplace"
	"orrery.internal/orrery/internal/registry"
	"orrery.internal/orrery/internal/release"
	"orrery.internal/orrery/internal/source"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/version"
	"orrery.internal/orrery/internal/wire"
)

// Parts are what a Service works with.
type Parts struct {
	Store    *store.Store
	Registry *registry.Registry
	Attempts *auth.Attempts
	Limits   *limit.Set
	// Scratch holds uploads while they are read.
	Scratch   string
	PublicURL string
	Issuers   []Issuer
}

// Service publishes.
type Service struct {
	Parts
	cores *semaphore.Weighted
}

// New makes a Service, and clears what a crash left in the scratch folder.
func New(parts Parts) (*Service, error) {
	return &Service{parts, semaphore.NewWeighted(int64(cores.Shared.Count()))}, os.RemoveAll(parts.Scratch)
}

// Publish reads an archive as a mirror would, and makes it a release. size is -1 if it is not known.
func (s *Service) Publish(ctx context.Context, caller *auth.Caller, marketplace string, stated wire.Upload, archive io.Reader, size int64) (*wire.Published, error) {
	if _, err := s.Registry.Hosted(ctx, caller, marketplace, auth.Publish); err != nil {
		return nil, err
	}
	stated.Tag = strings.TrimPrefix(strings.TrimSpace(stated.Tag), "refs/tags/")
	provenance := provenanceOf(caller, stated)
	tag, tagged := version.ParseTag(provenance.Tag)
	if provenance.Tag != "" && !tagged {
		return nil, fault.Invalid.Errorf("the tag %.100q names no version; use v1.2.0, NAME-v1.2.0, NAME--v1.2.0 or NAME@1.2.0", provenance.Tag)
	}
	if stated.Tag != "" && stated.Tag != provenance.Tag {
		return nil, fault.Invalid.Errorf("the job runs for the tag %q, so it cannot publish as %.100q", provenance.Tag, stated.Tag)
	}
	if err := os.MkdirAll(s.Scratch, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(s.Scratch, "")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	file, err := s.receive(dir, archive, size)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	candidate, tarball, err := s.read(ctx, file, dir, strings.TrimSpace(stated.Name), tag)
	defer tarball.Discard()
	if err != nil {
		return nil, err
	}
	if err := settle(candidate, stated, tag, provenance); err != nil {
		return nil, err
	}
	if tagger := strings.TrimSpace(stated.Tagger); tagger != "" {
		candidate.Authors = append(candidate.Authors, tagger)
	}
	if job := caller.Job(); job != nil {
		candidate.Authors = append(candidate.Authors, job.Actors...)
	}
	// A sender can keep an upload open for as long as they like, and lose their right meanwhile.
	if err := caller.Refresh(ctx); err != nil {
		return nil, err
	}
	m, err := s.Registry.Hosted(ctx, caller, marketplace, auth.Publish)
	if err != nil {
		return nil, err
	}
	published, err := s.Registry.Publish(ctx, caller, m, candidate, tarball, stated.DryRun)
	if err != nil {
		return nil, err
	}
	published.URL = s.PublicURL + wire.ReleasePath(m.Name, published.Plugin, published.Version)
	return published, nil
}

func provenanceOf(caller *auth.Caller, stated wire.Upload) wire.Provenance {
	provenance := wire.Provenance{Commit: stated.Commit, Tag: stated.Tag}
	if address, _, err := source.ParseAddress(stated.Source); err == nil { // which drops any password
		provenance.Source, _, _ = strings.Cut(address.String(), "?")
	}
	if job := caller.Job(); job != nil {
		provenance = job.Provenance
	}
	provenance.Folder, provenance.Publisher = stated.Folder, caller.Name
	return provenance
}

// receive saves the whole upload before anything reads it, so a slow sender holds no core and no connection.
func (s *Service) receive(dir string, archive io.Reader, size int64) (*os.File, error) {
	// An archive is a little larger than files that do not compress.
	most := s.Limits.PluginSize.Max + s.Limits.PluginSize.Max/100 + s.Limits.PluginFiles.Max*256
	tooLarge := fault.TooLarge.Errorf("the upload is %v", &limit.Error{Limit: s.Limits.PluginSize})
	if size > most {
		return nil, tooLarge
	}
	file, err := os.CreateTemp(dir, "")
	if err != nil {
		return nil, err
	}
	n, err := io.Copy(file, io.LimitReader(archive, most+1))
	if _, ours := errors.AsType[*fs.PathError](err); err != nil && !ours {
		err = fault.Invalid.Errorf("the upload was cut off after %d bytes, and nothing was published", n)
	} else if err == nil && n > most {
		err = tooLarge
	} else if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (s *Service) read(ctx context.Context, file *os.File, dir, name string, tag version.Tag) (candidate *registry.Candidate, tarball *registry.Spool, err error) {
	if err := s.cores.Acquire(ctx, 1); err != nil {
		return nil, nil, err
	}
	defer s.cores.Release(1)
	defer func() { err = blame(err) }()
	snapshot, err := source.OpenArchive(file, dir, s.Limits)
	if err != nil {
		return nil, nil, err
	}
	defer snapshot.Close()
	entry, upstream, err := s.findPlugin(snapshot.Files, name, tag)
	if err != nil {
		return nil, nil, err
	}
	draft, err := release.Gather(snapshot.Files, entry.Source.Path, entry, s.Limits)
	if err != nil {
		return nil, nil, err
	}
	tree, err := draft.Tree()
	if err == nil {
		err = findSecrets(tree)
	}
	if err != nil {
		return nil, nil, err
	}
	return registry.Pack(draft, upstream, dir, s.Limits)
}

// blame makes an error the uploader's, unless it is this machine's.
func blame(err error) error {
	if _, isSystems := errors.AsType[syscall.Errno](err); err == nil || errors.Is(err, registry.ErrSpool) || isSystems && !errors.Is(err, syscall.ENAMETOOLONG) {
		return err
	}
	if _, overLimit := errors.AsType[*limit.Error](err); overLimit {
		return fault.TooLarge.Errorf("%v", err)
	}
	return fault.Invalid.Errorf("%v", err)
}

// findPlugin takes an archive with a manifest for one plugin, and reads any other as a marketplace.
func (s *Service) findPlugin(files fs.FS, name string, tag version.Tag) (entry marketplace.Entry, upstream string, err error) {
	own, err := manifest.First(files, ".", s.Limits)
	if err == nil {
		if name = cmp.Or(name, own.Name, tag.Plugin); name == "" {
			return entry, "", errNoName
		}
		return marketplace.Entry{Name: name, Source: marketplace.Source{Path: "."}}, "", ident.CheckName(name, s.Limits)
	}
	if !errors.Is(err, manifest.ErrNone) {
		return entry, "", err
	}
	name = cmp.Or(name, tag.Plugin)
	file, err := marketplace.Read(files, name, s.Limits)
	if err != nil {
		return entry, "", err
	}
	entries := slices.DeleteFunc(file.Entries, func(e marketplace.Entry) bool {
		return e.Source.Kind != marketplace.Local || name != "" && ident.Key(e.Name) != ident.Key(name)
	})
	switch {
	case len(entries) == 1:
		return entries[0], file.Name, nil
	case name == "":
		return entry, "", errNoName
	case len(file.Problems) > 0:
		return entry, "", errors.New(file.Problems[0].Message)
	}
	return entry, "", fmt.Errorf("the archive holds no plugin %.130q", name)
}

var errNoName = errors.New("the archive does not name one plugin; put a name in its manifest, or add ?name= to the address")

// settle fills in what only the publisher can say, and refuses a tag or a version that the files contradict.
func settle(c *registry.Candidate, stated wire.Upload, tag version.Tag, provenance wire.Provenance) error {
	if c.Declared == version.None && !c.Versioned {
		c.Declared = version.Declared(cmp.Or(strings.TrimSpace(stated.Version), tag.Version))
	}
	switch {
	case tag.Plugin != "" && ident.Key(tag.Plugin) != ident.Key(c.Name):
		return fault.Invalid.Errorf("the tag %s is for the plugin %s, not %s", provenance.Tag, tag.Plugin, c.Name)
	case tag.Version != "" && !tag.Agrees(c.Declared):
		return fault.Invalid.Errorf("the tag %s does not agree with the version %s that %s declares; change one of them", provenance.Tag, c.Declared, c.Name)
	}
	display := func(text string) string { return manifest.Display(jsondoc.String(text)) }
	c.Listing.Description, c.Listing.Category = cmp.Or(display(stated.Description), c.Listing.Description), cmp.Or(display(stated.Category), c.Listing.Category)
	c.Provenance, c.Words = provenance, registry.WordsOf(c.Name, c.Card, c.Listing)
	return nil
}
