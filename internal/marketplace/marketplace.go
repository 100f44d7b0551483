// Package marketplace reads what a repository offers: a marketplace file in any agent's format, one
// plugin, or a folder of plugin folders.
package marketplace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/jsondoc"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/manifest"
	"orrery.internal/orrery/internal/textfile"
	"orrery.internal/orrery/internal/wire"
)

// places is in order of precedence. Files for several agents may list different plugins, and are never merged.
var places = []string{
	".kepler-plugin/marketplace.json",
	".claude-plugin/marketplace.json",
	".cursor-plugin/marketplace.json",
	".agents/plugins/marketplace.json",
	".github/plugin/marketplace.json",
	".plugin/marketplace.json",
	"marketplace.json",
}

// ErrNotFound is returned for a repository that offers no plugins.
var ErrNotFound = errors.New("no marketplace file or plugin found")

// File is a marketplace.
type File struct {
	// Path is empty when the plugins were found without a marketplace file.
	Path              string
	Name, Description string
	Owner             wire.Person
	// Entries are the usable ones; each other entry is one of the Problems.
	Entries []Entry
	// Renames maps a former name to the present one, or to nil if the plugin was withdrawn.
	Renames  map[string]*string
	Problems []wire.Problem
}

// Entry is a plugin as a marketplace lists it.
type Entry struct {
	Name   string
	Source Source
	// JSON is the entry as written. It is empty for a plugin that no file lists.
	JSON string
}

// Read finds the plugins in repo. fallbackName names a marketplace or a lone plugin that has no name.
func Read(repo fs.FS, fallbackName string, limits *limit.Set) (*File, error) {
	for _, place := range places {
		text, err := textfile.Read(repo, place, limits.MarketplaceSize)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		return parse(repo, place, text, fallbackName, limits)
	}
	file, err := discover(repo, fallbackName, limits)
	if err == nil && len(file.Entries)+len(file.Problems) == 0 {
		return nil, fmt.Errorf("%w: looked for %s, then for a plugin's manifest or parts at the root and in each folder there",
			ErrNotFound, strings.Join(places, ", "))
	}
	return file, err
}

func parse(repo fs.FS, place, text, fallbackName string, limits *limit.Set) (*File, error) {
	doc, err := jsondoc.ParseObject(place, text)
	if err != nil {
		return nil, err
	}
	plugins, metadata := doc.Get("plugins"), doc.Get("metadata")
	if !plugins.IsList() {
		return nil, fmt.Errorf(`%s: "plugins" must be a list of entries, but is %s`, place, plugins.Kind())
	}
	b := newBuilder(limits, File{
		Path:        place,
		Name:        cmp.Or(manifest.Display(doc.Get("name")), fallbackName),
		Description: manifest.Display(doc.Get("description"), metadata.Get("description")),
	})
	if owner := cmp.Or(manifest.Person(doc.Get("owner")), manifest.Person(doc.Get("interface").Get("displayName"))); owner != nil {
		b.file.Owner = *owner
	}
	sources := sourceReader{repo: repo, pluginRoot: metadata.Get("pluginRoot").Str()}
	// It is copied into each entry.
	if err := limits.PathLength.Check(int64(len(sources.pluginRoot))); err != nil {
		return nil, fmt.Errorf("%s: pluginRoot is %w", place, err)
	}
	for item := range plugins.Items() {
		entry, fault := sources.entry(item)
		if err := b.add(fmt.Sprintf("%s:%d", place, item.Line()), entry, fault); err != nil {
			return nil, err
		}
	}
	return &b.file, b.addRenames(doc.Get("renames"))
}

// builder sorts entries into the usable ones and problems.
type builder struct {
	file   File
	limits *limit.Set
	taken  map[string]bool
	count  int64
}

func newBuilder(limits *limit.Set, file File) *builder {
	return &builder{file: file, limits: limits, taken: map[string]bool{}}
}

// add keeps entry unless it has a fault or a bad name. Only passing a limit is an error.
func (b *builder) add(where string, entry Entry, fault error) error {
	b.count++
	if err := b.limits.MarketplaceEntries.Check(b.count); err != nil {
		return fmt.Errorf("the marketplace is %w", err)
	}
	if err := ident.CheckName(entry.Name, b.limits); err != nil {
		b.problem("", where, cmp.Or(fault, err))
		return nil
	}
	if b.taken[ident.Key(entry.Name)] {
		fault = fmt.Errorf("an earlier entry is already named %q; the first one is used", entry.Name)
	}
	b.taken[ident.Key(entry.Name)] = true
	if fault != nil {
		b.problem(entry.Name, where, fault)
	} else {
		b.file.Entries = append(b.file.Entries, entry)
	}
	return nil
}

func (b *builder) problem(plugin, where string, cause error) {
	b.file.Problems = append(b.file.Problems, wire.Problem{Plugin: plugin, Message: where + ": " + cause.Error()})
}
