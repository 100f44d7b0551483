// Package plugin reads a plugin's files, in any agent's format, into one model and its review card.
//
// The card errs towards showing. Whatever some agent could load on some disk is on it, and a part
// that cannot be understood is listed as unreadable, never left out.
package plugin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/manifest"
	"orrery.internal/orrery/internal/wire"
)

// ReaderVersion is raised when stored cards must be made again.
const ReaderVersion = 4

// Plugin is what a plugin's files say about it.
type Plugin struct {
	// Name is the name it is installed under, whatever its manifest says.
	Name string
	// Version is as the manifest writes it, and may be empty.
	Version string
	Listing wire.Listing
	// Agents are the agents that can load it, such as "kepler" and "claude-code".
	Agents []string
	// Logo is the path of an icon that Kepler would show, if there is one.
	Logo           string
	DefaultEnabled bool
	Card           card.Card
	// Weight is about how many bytes of memory all this holds.
	Weight int64
}

// Read makes the card of the plugin at the root of files. If name is empty, the manifest's is used.
// It fails only if the defining manifest is broken, a file cannot be read, or a limit is passed.
func Read(files fs.FS, name string, limits *limit.Set) (*Plugin, error) {
	r, err := newReader(files, name, limits)
	if err != nil {
		return nil, err
	}
	manifests, err := r.manifests()
	if err != nil {
		return nil, err
	}
	primary := &manifest.Manifest{}
	if at := slices.IndexFunc(manifests, isSpelledRight); at >= 0 {
		primary = manifests[at]
	}
	if r.name == "" {
		r.name = primary.Name
	}
	keplerFinds := r.readParts(manifests)
	r.checkPaths()
	r.readDescriptors(manifests)
	logo := r.logo(primary)
	if r.err != nil {
		return nil, r.err
	}
	r.mergeRepeats()
	return &Plugin{
		Name: r.name, Version: primary.Version, Listing: primary.Listing, Logo: logo, Card: r.card, Weight: r.spent,
		Agents:         loaders(manifests, keplerFinds, r.needsKepler),
		DefaultEnabled: !primary.JSON.Get("defaultEnabled").IsFalse(),
	}, nil
}

// manifests returns every manifest in order of precedence, under any spelling.
func (r *reader) manifests() ([]*manifest.Manifest, error) {
	var found []*manifest.Manifest
	for _, place := range manifest.Places {
		for _, f := range r.find(place.File) {
			defines := f.path == place.File && !slices.ContainsFunc(found, isSpelledRight)
			if err := r.limits.ManifestSize.Check(f.size); err != nil && defines {
				return nil, fmt.Errorf("%s is %w", f.path, err)
			}
			text, ok := r.text(f)
			if !ok || !r.spend(len(text)) {
				continue
			}
			m, ok, err := manifest.Parse(manifest.Place{File: f.path, Agent: place.Agent}, text)
			switch {
			case err != nil && defines:
				return nil, err
			case err != nil:
				r.broken(f.path, err)
			case ok:
				r.checkKeys(f.path, m.JSON)
				found = append(found, m)
			}
		}
	}
	return found, nil
}

func isSpelledRight(m *manifest.Manifest) bool { return slices.Contains(manifest.Places, m.Place) }

func keplerReads(agent string) bool {
	return agent == manifest.Kepler || agent == manifest.Claude || agent == manifest.Cursor
}

// readParts reads the plugin as Kepler does, and then as each other agent does.
func (r *reader) readParts(manifests []*manifest.Manifest) (keplerFinds []card.Kind) {
	// Kepler takes the first manifest that it can read, and the disk decides which spellings count.
	decided := false
	for len(manifests) > 0 && keplerReads(manifests[0].Agent) && !decided {
		view{reader: r}.read(manifests[0])
		decided, manifests = isSpelledRight(manifests[0]), manifests[1:]
	}
	if !decided {
		view{reader: r}.read(&manifest.Manifest{})
	}
	keplerFinds = r.card.Kinds()
	for _, m := range manifests {
		switch v := (view{reader: r, onlyIn: m.Agent}); m.Agent {
		case manifest.Magia:
			v.readMagia(m)
		case manifest.Maestro:
			v.readMaestro(m)
		default:
			v.read(m)
		}
	}
	r.readLeftovers()
	return keplerFinds
}

// needsKepler reports whether anything on the card uses a variable that only Kepler sets.
func (r *reader) needsKepler() bool {
	parts, err := json.Marshal(r.card)
	return err != nil || bytes.Contains(parts, []byte("KEPLER_PLUGIN_"))
}

// loaders lists the agents that read one of the plugin's manifests, or need none.
func loaders(manifests []*manifest.Manifest, keplerFinds []card.Kind, needsKepler func() bool) []string {
	needNone := []string{manifest.Kepler, manifest.Claude, manifest.Codex, manifest.Copilot}
	if len(manifests) == 0 {
		return needNone
	}
	var able []string
	for _, m := range manifests {
		able = append(able, m.Agent)
		switch {
		// Skills mean the same to all, so they load without Kepler's manifest.
		case m.Agent == manifest.Claude, m.Agent == manifest.Kepler && slices.Equal(keplerFinds, []card.Kind{card.KindSkill}):
			able = append(able, needNone...)
		// The git view repeats this manifest's components in the catalog that these two read.
		case m.Agent == manifest.Kepler && len(manifests) == 1 && !needsKepler():
			able = append(able, manifest.Claude, manifest.Codex)
		case m.Agent == manifest.Cursor:
			able = append(able, manifest.Kepler, manifest.Codex)
		case m.File == "plugin.json":
			able = append(able, manifest.Claude)
		}
		if len(keplerFinds) > 0 && m.Agent != manifest.Magia && m.Agent != manifest.Maestro {
			able = append(able, manifest.Kepler)
		}
	}
	all := []string{manifest.Kepler, manifest.Claude, manifest.Cursor, manifest.Codex, manifest.Copilot, manifest.Magia, manifest.Maestro}
	return slices.DeleteFunc(all, func(agent string) bool { return !slices.Contains(able, agent) })
}

const maxLogoSize = 256 << 10

func (r *reader) logo(m *manifest.Manifest) string {
	declared := []string{m.JSON.Get("logo").Str(), m.JSON.Get("icon").Str(), manifest.Interface(m.JSON).Get("logo").Str()}
	for _, written := range append(declared, "assets/logo.svg", "assets/logo.png") {
		name, ok := manifest.Path(written)
		if !ok || !slices.Contains([]string{".svg", ".png", ".jpg", ".jpeg", ".webp"}, path.Ext(fold(name))) {
			continue
		}
		for _, f := range r.files.named(name) {
			if f.size <= maxLogoSize {
				return f.path
			}
			r.warn(place{file: f.path}, "logo-too-big", "the icon is over 256 KB, so it is not shown", "Shrink it, or use an SVG.")
		}
	}
	return ""
}
