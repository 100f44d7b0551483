package client

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/manifest"
	"orrery.internal/orrery/internal/sdist"
	"orrery.internal/orrery/internal/shell"
	"orrery.internal/orrery/internal/stock"
	"orrery.internal/orrery/internal/wire"
)

// PipInstall is a reviewed Maestro plugin, ready for pip.
type PipInstall struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// File is the source distribution, made on this machine from the reviewed files, so pip needs no token.
	File   string `json:"file"`
	SHA256 string `json:"sha256"`
	// Command installs File, and fails if it no longer has that hash. It is quoted for a POSIX shell.
	Command string `json:"command"`
	// Requirement names the same bytes in the registry's Python index. It is empty for any other source.
	Requirement string `json:"requirement,omitempty"`
}

func (s *staged) isForMaestro() bool {
	return slices.Equal(s.plugin.Agents, []string{manifest.Maestro})
}

// addForPip makes the plan keep a source distribution, in the place of installing into Kepler.
func (p *planner) addForPip(s *staged) error {
	if err := p.revoked.refuse(s.name, s.release); err != nil {
		return err
	}
	distribution := sdist.Distribution{Version: sdist.Version(s.release.Version)}
	if python := stock.ExtrasOf(s.tree, "", p.client.limits).Python; python != nil {
		distribution.Project = sdist.Project(python.Project)
	}
	if distribution.Project == "" {
		return fmt.Errorf("pip cannot install %s: its pyproject.toml gives no name that a Python project can have; tell its author", s.name)
	}
	made := filepath.Join(s.keptDir, distribution.FileName())
	hash, err := s.writeDistribution(distribution, made)
	if err != nil {
		return fmt.Errorf("packing %s for pip: %w", s.name, err)
	}
	// A name alone would let pip take a higher version from any other index.
	exactly := func(address string) string { return distribution.Project + " @ " + address + "#sha256=" + hash }
	path := pythonFolder + distribution.FileName()
	pip := &PipInstall{Name: s.name, Version: s.release.Version, SHA256: hash, File: p.home.ownPath(path)}
	if pip.Command, err = shell.Join("pip", "install", exactly(fileURL(pip.File))); err != nil {
		return err
	}
	if s.release.Signed() {
		base, marketplace := splitLocation(s.release.Source.Location)
		pip.Requirement = exactly(base + wire.PythonPath(marketplace) + distribution.Project + "/" + distribution.FileName())
	}
	review := p.review(s)
	review.Action, review.Enabled = ActionInstall, true
	p.steps, p.Reviews, p.pip = []*step{{staged: s}}, []Review{review}, pip
	p.note(s.name, "only Maestro can load it, so pip installs it and Kepler does not")
	p.noteStanding(s.name, s.release.Version, s.deprecated, s.yanked)
	p.act = func(ctx context.Context) error {
		return p.client.locked(ctx, func(h *home) error {
			if err := cmp.Or(h.refuseRevoked(s), os.MkdirAll(filepath.Dir(pip.File), 0o700)); err != nil {
				return err
			}
			// Earlier releases stay on record, since pip may never be run on this one.
			h.hand(map[string]*handed{path: {Name: s.name, Agent: manifest.Maestro, Release: s.release}}, func(_ string, earlier *handed) bool {
				return earlier.Revoked != nil && earlier.Agent == manifest.Maestro && earlier.Name == s.name
			})
			if err := h.commit(); err != nil {
				return err
			}
			return os.Rename(made, pip.File)
		})
	}
	return nil
}

func (s *staged) writeDistribution(distribution sdist.Distribution, file string) (hash string, err error) {
	tarball, err := os.Open(filepath.Join(s.keptDir, tarballFile))
	if err != nil {
		return "", err
	}
	defer tarball.Close()
	digest := sha256.New()
	err = createFile(file, func(w io.Writer) error {
		return distribution.Write(io.MultiWriter(w, digest), func(visit func(bundle.File, io.Reader) error) error {
			return bundle.Walk(tarball, bundle.Trusted, visit)
		})
	})
	return fmt.Sprintf("%x", digest.Sum(nil)), err
}
