package client

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"strings"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/manifest"
)

// The folders, among this package's own, from which other agents install.
const (
	magiaFolder  = "magia/"
	pythonFolder = "python/"
)

// handed is a release that was laid out for Magia or pip, and is remembered in case it is revoked.
type handed struct {
	Name  string `json:"name"`
	Agent string `json:"agent"`
	Release
	Revoked *Revocation `json:"revoked,omitempty"`
}

// checkHandedPath guards a path that a revocation deletes.
func checkHandedPath(path string, h *handed) error {
	inside := strings.HasPrefix(path, magiaFolder) || strings.HasPrefix(path, pythonFolder)
	if h == nil || !inside || !fs.ValidPath(path) || !filepath.IsLocal(path) || strings.Contains(path, `\`) {
		return fmt.Errorf(`%q in "handed" is not a release in %s or %s`, path, magiaFolder, pythonFolder)
	}
	return nil
}

func (h *home) ownPath(path string) string { return filepath.Join(h.own, filepath.FromSlash(path)) }

// hand records releases by their paths, in the place of those that they replace.
func (s *state) hand(next map[string]*handed, replaces func(path string, earlier *handed) bool) {
	if s.Handed == nil {
		s.Handed = map[string]*handed{}
	}
	maps.DeleteFunc(s.Handed, replaces)
	maps.Copy(s.Handed, next)
}

// RevokedCopy is a revoked release that Magia or Maestro may have installed. The files that it was
// installed from are deleted, but that agent's own copy is out of this package's reach.
type RevokedCopy struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Agent   string `json:"agent"`
	Revocation
	// Advice says why and what to do, for a person.
	Advice string `json:"advice"`
}

func (s *state) revokedCopies() []RevokedCopy {
	var all []RevokedCopy
	for _, path := range sortedNames(s.Handed) {
		h := s.Handed[path]
		if h.Revoked == nil {
			continue
		}
		how := "Magia keeps a copy of its own: uninstall it there"
		if h.Agent == manifest.Maestro {
			how = "If pip installed it, uninstall it from Maestro's Python environment and restart Maestro"
		}
		all = append(all, RevokedCopy{h.Name, h.Version, h.Agent, *h.Revoked,
			fmt.Sprintf("%v. %s, then run `orrery remove %s`", h.Revoked.refusal(h.Name, h.Version), how, h.Name)})
	}
	return all
}

// forgetRevokedCopies drops the reminders about a plugin, and gives its own spelling if there were any.
func (s *state) forgetRevokedCopies(wanted string) (name string) {
	maps.DeleteFunc(s.Handed, func(_ string, h *handed) bool {
		if h.Revoked == nil || ident.Key(h.Name) != ident.Key(strings.TrimSpace(wanted)) {
			return false
		}
		name = h.Name
		return true
	})
	return name
}
