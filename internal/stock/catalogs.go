package stock

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/wire"
)

// Marketplace is a listing to word.
type Marketplace struct {
	Name, Description string
	Owner             wire.Person
	Renames           map[string]*string
	// Entries are sorted by name.
	Entries []*Worded
}

// Entry is a plugin at one release.
type Entry struct {
	Name, Version string
	Listing       wire.Listing
	Extras        Extras
}

// Folder is where a plugin's files are in the marketplace's git view.
func Folder(plugin string) string { return "plugins/" + plugin }

// File is a file at the top of the marketplace's git view.
type File struct {
	Path string
	// Parts, joined, are its content. Each entry is one, so two revisions of a catalog share most of theirs.
	Parts []string
}

type catalog struct {
	Name     string      `json:"name"`
	Owner    wire.Person `json:"owner"`
	Metadata struct {
		Description string `json:"description,omitempty"`
	} `json:"metadata"`
	Plugins [0]catalogEntry    `json:"plugins"`
	Renames map[string]*string `json:"renames,omitempty"`
}

type catalogEntry struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Source  string `json:"source"`
	// Path is Magia's word for Source.
	Path string `json:"path,omitempty"`
	wire.Listing
	wire.Components
}

// Worded is an entry as each catalog has it, to be used for as many revisions as it lasts.
type Worded struct {
	name, cautiousName       string
	kepler, claude, cautious string
}

// Word words an entry for every agent.
func Word(e Entry) *Worded {
	entry := catalogEntry{Name: e.Name, Version: e.Version, Source: "./" + Folder(e.Name), Listing: Acceptable(e.Listing)}
	w := &Worded{name: e.Name, cautiousName: strings.ReplaceAll(e.Name[:min(len(e.Name), maxName)], "_", "-"), kepler: asItem(entry)}
	// Claude Code and Codex take a plugin's components from its entry, and lose only that entry if one is wrong.
	if w.claude = w.kepler; e.Extras.Components != nil {
		entry.Components = *e.Extras.Components
		w.claude = asItem(entry)
	}
	// Copilot and Magia read one file. Copilot rejects all of it over one address or name that
	// it dislikes, so it holds no address, and a name is respelled if it must be.
	w.cautious = asItem(catalogEntry{
		Name: w.cautiousName, Version: e.Version, Source: entry.Source, Path: Folder(e.Name),
		Listing:    wire.Listing{Description: entry.Description, Category: entry.Category, Keywords: entry.Keywords},
		Components: cautiousComponents(entry.Components),
	})
	return w
}

// asItem starts with the comma that every item but the first needs.
func asItem(entry catalogEntry) string {
	const newLine = "\n    "
	return "," + newLine + strings.ReplaceAll(strings.TrimSuffix(string(encode(entry)), "\n"), "\n", newLine)
}

// Files words the marketplace for every agent.
func Files(m Marketplace) []File {
	full := catalog{Name: m.Name, Owner: m.Owner, Renames: m.Renames}
	full.Owner.Name, full.Metadata.Description = cmp.Or(m.Owner.Name, m.Name), m.Description
	var kepler, claude, cautious []string
	taken := make(map[string]bool, len(m.Entries))
	for _, e := range m.Entries {
		kepler, claude, taken[ident.Key(e.name)] = append(kepler, e.kepler), append(claude, e.claude), true
	}
	for _, e := range m.Entries {
		if key := ident.Key(e.cautiousName); e.cautiousName == e.name || !taken[key] {
			cautious, taken[key] = append(cautious, e.cautious), true
		}
	}
	kepler = full.around(kepler)
	return []File{
		{".gitattributes", []string{"# Check every file out as it was signed, on Windows too.\n* -text\n"}},
		{".kepler-plugin/marketplace.json", kepler},
		{".cursor-plugin/marketplace.json", kepler},
		{".claude-plugin/marketplace.json", full.around(claude)},
		{"marketplace.json", catalog{Name: full.Name, Owner: wire.Person{Name: full.Owner.Name}, Metadata: full.Metadata}.around(cautious)},
	}
}

// around gives the catalog with these items as its plugins.
func (c catalog) around(items []string) []string {
	const opening = "\n  \"plugins\": [" // no string in JSON holds a line break
	empty := string(encode(c))
	if len(items) == 0 {
		return []string{empty}
	}
	before, after, _ := strings.Cut(empty, opening)
	return slices.Concat([]string{before + opening, items[0][1:]}, items[1:], []string{"\n  " + after})
}

// cautiousComponents keeps those that Copilot takes from an entry, in the only shapes that it allows.
func cautiousComponents(all wire.Components) wire.Components {
	return wire.Components{
		Skills: paths(all.Skills), Commands: paths(all.Commands), Agents: paths(all.Agents),
		Hooks: pathOrObject(all.Hooks), MCPServers: pathOrObject(all.MCPServers), LSPServers: pathOrObject(all.LSPServers),
	}
}

func paths(value json.RawMessage) json.RawMessage {
	// Array gives what is no list as a list of one.
	if slices.ContainsFunc(gjson.ParseBytes(value).Array(), func(item gjson.Result) bool { return item.Type != gjson.String }) {
		return nil
	}
	return value
}

func pathOrObject(value json.RawMessage) json.RawMessage {
	if parsed := gjson.ParseBytes(value); parsed.Type != gjson.String && !parsed.IsObject() {
		return nil
	}
	return value
}

// Acceptable drops what would make Claude Code refuse an entry.
func Acceptable(listing wire.Listing) wire.Listing {
	if u, err := url.Parse(listing.Homepage); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		listing.Homepage = ""
	}
	if listing.Author != nil && listing.Author.Name == "" {
		listing.Author = nil
	}
	return listing
}
