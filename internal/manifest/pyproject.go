package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"orrery.internal/orrery/internal/jsondoc"
	"orrery.internal/orrery/internal/textfile"
)

// MaestroGroup is the entry-point group in which Maestro finds agents.
const MaestroGroup = "maestro.agents"

// maxTOML bounds the parser's memory, which can be a thousand times its input's size.
const maxTOML = 64 << 10

// Python is a Maestro plugin's pyproject.toml.
type Python struct {
	File jsondoc.Value
	// Project is [project] or, in a package that has its agents there, [tool.poetry].
	Project jsondoc.Value
}

func parsePyproject(place Place, text string) (*Manifest, bool, error) {
	// Another tool's file is not parsed, so it cannot fail. Escapes could spell the group too.
	if !slices.ContainsFunc([]string{MaestroGroup, `\u00`, `\U0000`, `\x`}, func(sign string) bool { return strings.Contains(text, sign) }) {
		return nil, false, nil
	}
	doc, err := parseTOML(place.File, text)
	if err != nil {
		return nil, false, err
	}
	project := doc.Get("project")
	if !project.Get("entry-points").Get(MaestroGroup).Exists() {
		if project = doc.Get("tool").Get("poetry"); !project.Get("plugins").Get(MaestroGroup).Exists() {
			return nil, false, nil
		}
	}
	python, urls := &Python{File: doc, Project: project}, project.Get("urls")
	listing := Listing(project)
	listing.Homepage = Display(project.Get("homepage"), urls.Get("Homepage"), urls.Get("homepage"))
	listing.Repository = Display(project.Get("repository"), urls.Get("Repository"), urls.Get("repository"))
	listing.License = Display(project.Get("license"), project.Get("license").Get("text"))
	for author := range project.Get("authors").Items() {
		listing.Author = Person(author)
		break
	}
	return &Manifest{Place: place, Name: project.Get("name").Str(), Version: Version(project), Listing: listing, Python: python}, true, nil
}

// parseTOML goes by way of JSON: decoding into a struct would let [Project] overwrite [project].
func parseTOML(file, text string) (jsondoc.Value, error) {
	if len(text) > maxTOML {
		return jsondoc.Value{}, fmt.Errorf("%s is longer than 64 KiB", file)
	}
	var tables map[string]any
	err := toml.Unmarshal([]byte(text), &tables)
	if decoding, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := decoding.Position()
		return jsondoc.Value{}, &textfile.Error{File: file, Line: line, Column: column, Cause: "broken TOML: " + strings.TrimPrefix(err.Error(), "toml: ")}
	}
	content, marshalErr := json.Marshal(tables)
	if err := errors.Join(err, marshalErr); err != nil {
		return jsondoc.Value{}, fmt.Errorf("%s: %w", file, err)
	}
	return jsondoc.Parse(file, string(content))
}
