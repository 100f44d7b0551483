package client

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/jsonfile"
	"orrery.internal/orrery/internal/limit"
)

const stateLayout = "orrery/1"

// Release names a plugin's bytes and says how to get them again.
type Release struct {
	Version     string `json:"version"`
	Fingerprint string `json:"fingerprint"`
	Source      Source `json:"source"`
	// Marketplace is the name that the source had on this machine; empty for a link.
	Marketplace string `json:"marketplace,omitempty"`
	Commit      string `json:"commit,omitempty"`
	Elsewhere
	// Revision is that of the registry's index when the release was chosen.
	Revision int64 `json:"revision,omitempty"`
	// Local is set when the bytes are a copy from this machine, which the source cannot vouch for.
	Local bool `json:"local,omitempty"`
}

// Elsewhere is where a plugin's files came from when its entry in an unsigned marketplace points out of that marketplace.
type Elsewhere struct {
	EntryLocation string `json:"entryLocation,omitempty"`
	// EntryCommit is set for a repository, and EntryVersion for an npm package.
	EntryCommit  string `json:"entryCommit,omitempty"`
	EntryVersion string `json:"entryVersion,omitempty"`
}

// Signed reports whether a registry signed these very bytes.
func (r Release) Signed() bool { return r.Source.Kind == SourceRegistry && !r.Local }

// record is an installed plugin in plugins.json.
type record struct {
	Release
	Enabled        bool                    `json:"enabled"`
	Pin            string                  `json:"pin,omitempty"`
	InstalledAt    time.Time               `json:"installedAt"`
	Needs          []card.Dependency       `json:"needs,omitempty"`
	DisabledSkills []string                `json:"disabledSkills,omitempty"`
	DisabledHooks  []string                `json:"disabledHooks,omitempty"`
	Settings       map[string]storedValue  `json:"settings,omitempty"`
	Channels       map[string]storedValues `json:"channels,omitempty"`
	Previous       *Release                `json:"previous,omitempty"`
	Revoked        *recall                 `json:"revoked,omitempty"`
	Deprecated     string                  `json:"deprecated,omitempty"`
}

type storedValues = map[string]storedValue

// storedValue is a setting's value, or the fact that the keychain has it.
type storedValue struct {
	Values   []string `json:"values,omitempty"`
	Keychain bool     `json:"keychain,omitempty"`
}

// state is plugins.json.
type state struct {
	Layout       string             `json:"layout"`
	Marketplaces map[string]Source  `json:"marketplaces"`
	Plugins      map[string]*record `json:"plugins"`
	// Registries has the key of each registry that was pinned by itself, by URL.
	Registries map[string]string `json:"registries,omitempty"`
	// Handed has what was laid out for other agents, by its path in this package's own folder.
	Handed map[string]*handed `json:"handed,omitempty"`
	// saved is the file as it was read, with any keys that this version does not know.
	saved []byte
}

var errOtherLayout = errors.New("the file is in another program's layout")

func readState(file string, limits *limit.Set) (*state, error) {
	s := &state{Layout: stateLayout, Marketplaces: map[string]Source{}, Plugins: map[string]*record{}}
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err != nil {
		return nil, err
	}
	s.Layout, s.saved = "", content
	err = jsonfile.Decode(content, s)
	// Decoding goes on past a value of the wrong type, so the layout is known whenever the file is JSON.
	switch {
	case errors.Is(err, jsonfile.ErrSyntax):
	case !strings.HasPrefix(s.Layout, "orrery/"):
		return nil, errOtherLayout
	case s.Layout != stateLayout:
		return nil, fmt.Errorf("%s has layout %q, which needs a newer orrery", file, s.Layout)
	case err == nil:
		err = s.check(limits)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is %w: %w; nothing was changed: repair the file, or move it away to start afresh", file, ErrDamaged, err)
	}
	for _, r := range s.Plugins {
		if r.Revoked != nil && r.Revoked.Fingerprint != r.Fingerprint {
			r.Revoked = nil
		}
	}
	return s, nil
}

// check refuses what would be unsafe as a path.
func (s *state) check(limits *limit.Set) error {
	if s.Marketplaces == nil || s.Plugins == nil {
		return errors.New(`"plugins" and "marketplaces" must be objects`)
	}
	for name := range s.Marketplaces {
		if err := ident.CheckName(name, limits); err != nil {
			return err
		}
	}
	for name, r := range s.Plugins {
		if err := ident.CheckName(name, limits); err != nil {
			return err
		}
		if r == nil || !isFingerprint(r.Fingerprint) || r.Previous != nil && !isFingerprint(r.Previous.Fingerprint) {
			return fmt.Errorf("the plugin %s has no valid fingerprint", name)
		}
	}
	for path, handed := range s.Handed {
		if err := checkHandedPath(path, handed); err != nil {
			return err
		}
	}
	return nil
}

var fingerprintPattern = regexp.MustCompile(`^sha256:[0-9a-f]+$`)

func isFingerprint(text string) bool {
	return len(text) == len("sha256:")+64 && fingerprintPattern.MatchString(text)
}

func (s *state) encode() ([]byte, error) {
	next, err := jsonfile.Encode(s)
	if err != nil || s.saved == nil || bytes.Equal(next, s.saved) {
		return next, err
	}
	return jsonfile.KeepUnknown[state](s.saved, next)
}

// plugin finds an installed plugin by NAME or NAME@MARKETPLACE, in any letter case, and gives its own spelling.
func (s *state) plugin(target string) (string, *record, error) {
	wanted, marketplace, _ := strings.Cut(strings.TrimSpace(target), "@")
	name, r, found := lookUp(s.Plugins, wanted)
	if !found || marketplace != "" && !strings.EqualFold(marketplace, r.Marketplace) {
		return "", nil, fmt.Errorf("%s is %w; `orrery list` shows what is", target, ErrNotInstalled)
	}
	return name, r, nil
}

func (s *state) marketplace(wanted string) (string, Source, error) {
	name, source, found := lookUp(s.Marketplaces, strings.TrimSpace(wanted))
	if !found {
		return "", Source{}, fmt.Errorf("the marketplace %s was %w; add it with `orrery marketplace add`", wanted, ErrNotFound)
	}
	return name, source, nil
}

// marketplaceOf names the added marketplace that is this source, if there is one.
func (s *state) marketplaceOf(source Source) (string, bool) {
	for _, name := range sortedNames(s.Marketplaces) {
		if s.Marketplaces[name].same(source) {
			return name, true
		}
	}
	return "", false
}

func lookUp[V any](values map[string]V, wanted string) (name string, value V, found bool) {
	if value, found = values[wanted]; found {
		return wanted, value, true
	}
	for name, value := range values {
		if ident.Key(name) == ident.Key(wanted) {
			return name, value, true
		}
	}
	return "", value, false
}

func sortedNames[V any](values map[string]V) []string { return slices.Sorted(maps.Keys(values)) }
