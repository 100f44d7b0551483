package upload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/jsondoc"
	"orrery.internal/orrery/internal/manifest"
	"orrery.internal/orrery/internal/marketplace"
	"orrery.internal/orrery/internal/version"
	"orrery.internal/orrery/internal/wire"
)

// Plugin is one that is to be published. Its Version is the manifest's, or else the entry's.
type Plugin struct {
	wire.Upload
	entry marketplace.Entry
}

// Choice sorts a project's plugins. Broken ones cannot be read, and the tag may have meant them.
type Choice struct {
	Plugins         []Plugin
	Skipped, Broken []wire.Problem
	// Warning is set if the tag is on another commit than the one that is sent.
	Warning string
}

// Choose picks the plugin that a tag names or, for a bare tag, those at its version. No tag picks all.
// A plugin that declares no version takes the tag's.
func (p *Project) Choose(ctx context.Context, written string) (*Choice, error) {
	written = strings.TrimPrefix(strings.TrimSpace(written), "refs/tags/")
	tag, isVersion := version.ParseTag(written)
	if written != "" && !isVersion {
		return nil, fmt.Errorf("the tag %q names no version; write it as v1.2.0, NAME-v1.2.0, NAME--v1.2.0 or NAME@1.2.0", written)
	}
	meant := func(name string) bool { return tag.Plugin == "" || ident.Key(name) == ident.Key(tag.Plugin) }
	choice := &Choice{Skipped: []wire.Problem{}, Broken: []wire.Problem{}}
	origin := wire.Upload{Tag: written}
	if p.head != nil {
		origin.Source, origin.Commit = p.head.Remote, p.head.Commit
	}
	if p.head != nil && written != "" {
		made, err := p.head.Tag(ctx, written)
		if err != nil {
			return nil, fmt.Errorf("reading the tag %s: %w", written, err)
		}
		if origin.Tagger = made.Tagger; made.Commit != origin.Commit {
			choice.Warning = fmt.Sprintf("The tag %s is on the commit %.12s, but the files are those of HEAD, %.12s.", written, made.Commit, origin.Commit)
		}
	}
	for _, problem := range p.listed.Problems {
		if meant(problem.Plugin) {
			choice.Broken = append(choice.Broken, problem)
		}
	}
	for _, entry := range p.listed.Entries {
		skip := func(format string, args ...any) {
			choice.Skipped = append(choice.Skipped, wire.Problem{Plugin: entry.Name, Message: fmt.Sprintf(format, args...)})
		}
		if !meant(entry.Name) {
			skip("the tag names %s", tag.Plugin)
			continue
		}
		if entry.Source.Kind != marketplace.Local {
			skip("its files are not in this repository")
			continue
		}
		switch plugin, err := p.describe(entry, origin); {
		case err != nil:
			choice.Broken = append(choice.Broken, wire.Problem{Plugin: entry.Name, Message: err.Error()})
		case written == "" && plugin.Version == "":
			choice.Broken = append(choice.Broken, wire.Problem{Plugin: entry.Name, Message: "it declares no version; put one in its manifest, or give --tag"})
		case written != "" && plugin.Version != "" && !tag.Agrees(plugin.Version):
			skip("its version is %s, not the tag's %s", plugin.Version, tag.Version)
		default:
			choice.Plugins = append(choice.Plugins, plugin)
		}
	}
	if len(choice.Plugins) == 0 {
		return nil, choice.whyNone(written)
	}
	return choice, nil
}

func (c *Choice) whyNone(tag string) error {
	reasons := []error{errors.New("there is nothing to publish")}
	if tag != "" && len(c.Broken) == 0 {
		reasons[0] = fmt.Errorf("the tag %s agrees with no plugin here; tag the name and the version that the manifest has", tag)
	}
	for _, problem := range slices.Concat(c.Broken, c.Skipped) {
		reasons = append(reasons, fmt.Errorf("%s: %s", cmp.Or(problem.Plugin, "an entry"), problem.Message))
	}
	return errors.Join(reasons...)
}

func (p *Project) describe(entry marketplace.Entry, origin wire.Upload) (Plugin, error) {
	written, err := jsondoc.ParseObject("the marketplace entry", cmp.Or(entry.JSON, "{}"))
	if err != nil {
		return Plugin{}, err
	}
	dir, listing := path.Join(p.dir, entry.Source.Path), manifest.Listing(written)
	plugin := Plugin{entry: entry, Upload: origin}
	plugin.Name, plugin.Version, plugin.Folder = entry.Name, manifest.Version(written), dir
	plugin.Description, plugin.Category = listing.Description, listing.Category
	own, err := manifest.First(p.files, dir, p.limits)
	switch {
	case err != nil && !errors.Is(err, manifest.ErrNone):
		return Plugin{}, err
	case err == nil && own.Version != "":
		plugin.Version = own.Version
	}
	return plugin, nil
}
