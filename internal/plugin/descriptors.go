package plugin

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/jsondoc"
	"orrery.internal/orrery/internal/manifest"
	"orrery.internal/orrery/internal/textfile"
)

var (
	// displayKeys say how a plugin is shown, and nothing of what it does.
	displayKeys = strings.Fields(`$schema name version displayName description author owner homepage repository license keywords category tags logo icon`)
	// interfaceKeys are the same within Codex's "interface".
	interfaceKeys = strings.Fields(`displayName shortDescription longDescription developerName category capabilities defaultPrompt
		websiteURL privacyPolicyURL termsOfServiceURL brandColor composerIcon logo screenshots`)
	// promptKeys name files of prose. What can run in those is on the card.
	promptKeys = []string{"skills", "commands", "agents"}
	// alongside are raised to each new version with the manifests.
	alongside = []string{"package.json", "gemini-extension.json"}
)

// descriptor is a file that says what the plugin is called, with what else it says.
type descriptor struct{ path, rest string }

// descriptors finds the files in which a new version number or description is no change of powers.
func (r *reader) descriptors(manifests []*manifest.Manifest) (found []descriptor) {
	for _, m := range manifests {
		if m.Python != nil {
			found = append(found, descriptor{m.File, fmt.Sprint(without(m.Python.File, "project"), without(m.Python.File.Get("project"), "version", "description"))})
		} else {
			found = append(found, descriptor{m.File, undisplayed(m.JSON)})
		}
	}
	for _, f := range r.files {
		// A plugin at the root of its repository holds the marketplace file too.
		isCatalog := path.Base(f.path) == "marketplace.json" && f.path[0] == '.' && strings.Count(f.path, "/") <= 2
		if !isCatalog && !slices.Contains(alongside, f.path) {
			continue
		}
		text, _ := textfile.Read(r.fsys, f.path, r.limits.ManifestSize) // what cannot be read is no descriptor, and counts whole
		if doc, err := jsondoc.ParseObject(f.path, text); err != nil {
			continue
		} else if isCatalog {
			found = append(found, descriptor{f.path, undisplayedCatalog(doc)})
		} else {
			found = append(found, descriptor{f.path, without(doc, "version", "description")})
		}
	}
	return found
}

// without writes an object's other members, in their order and with any repeats.
func without(doc jsondoc.Value, keys ...string) string {
	var rest strings.Builder
	for key, value := range doc.Members() {
		if !slices.Contains(keys, key) {
			fmt.Fprintf(&rest, "%q:%s,", key, value.JSON())
		}
	}
	return rest.String()
}

func undisplayed(doc jsondoc.Value, inert ...string) string {
	if !doc.IsObject() {
		return string(doc.JSON())
	}
	inert = slices.Concat(inert, displayKeys)
	if look := doc.Get("interface"); look.IsObject() && without(look, interfaceKeys...) == "" {
		inert = append(inert, "interface")
	}
	for _, key := range promptKeys {
		if !slices.ContainsFunc(slices.Collect(doc.Get(key).Items()), func(item jsondoc.Value) bool { return !item.IsString() }) {
			inert = append(inert, key)
		}
	}
	return without(doc, inert...)
}

func undisplayedCatalog(doc jsondoc.Value) string {
	var rest strings.Builder
	for key, value := range doc.Members() {
		if key != "plugins" && key != "metadata" {
			continue
		}
		for item := range value.Items() {
			// Being listed as itself is no power of a plugin.
			if said := undisplayed(item, "strict"); said != `"source":"./",` && said != `"source":".",` && said != "" {
				fmt.Fprintf(&rest, "%s{%s}", key, said)
			}
		}
	}
	return rest.String() + without(doc, append([]string{"plugins", "metadata"}, displayKeys...)...)
}

// readDescriptors lists those that no code may read. A script can download whichever version a manifest names.
func (r *reader) readDescriptors(manifests []*manifest.Manifest) {
	found := r.descriptors(manifests)
	mentioned := r.scanCode(found)
	for _, d := range found {
		if !mentioned[path.Base(d.path)] && r.spend(len(d.path)) {
			listed := card.Descriptor{Path: d.path}
			if d.rest != "" {
				sum := sha256.Sum256([]byte(d.rest))
				listed.Rest = hex.EncodeToString(sum[:])
			}
			r.card.Descriptors = append(r.card.Descriptors, listed)
		}
	}
}
