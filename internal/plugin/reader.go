package plugin

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/jsondoc"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/textfile"
)

// reader builds one card. After its first error it reads and adds nothing more.
type reader struct {
	fsys   fs.FS
	files  index
	name   string
	limits *limit.Set
	card   card.Card
	err    error
	// spent counts what has been parsed and what has been put on the card; scanned, what has been read.
	spent, scanned int64
	// visitors holds the agents, "" being Kepler, that have been through something.
	visitors map[visit][]string
	// unlisted names the prompts that were passed over as notes.
	unlisted map[visit]string
	reported map[card.Finding]bool
}

// visit is a file, a folder or a name, taken as one kind of part.
type visit struct{ kind, name string }

// place is where something is written.
type place struct {
	file string
	line int
}

func placeOf(file string, v jsondoc.Value) place { return place{file, v.Line()} }

func newReader(fsys fs.FS, name string, limits *limit.Set) (*reader, error) {
	files, err := newIndex(fsys, limits)
	return &reader{
		fsys: fsys, files: files, name: name, limits: limits,
		visitors: map[visit][]string{}, unlisted: map[visit]string{}, reported: map[card.Finding]bool{},
		card: card.Card{
			Hooks: []card.Hook{}, MCPServers: []card.MCPServer{}, Skills: []card.Component{}, Commands: []card.Component{},
			Agents: []card.Component{}, Channels: []card.Channel{}, Settings: []card.Setting{}, Runners: []card.Runner{},
			Scripts: []card.Script{}, NotRun: []card.Part{}, Dependencies: []card.Dependency{},
			Unreadable: []card.Finding{}, Warnings: []card.Finding{},
		},
	}, err
}

// itemCost stands for the memory that anything on a card takes besides its text.
const itemCost = 64

// spend charges one item and its bytes to the card, and reports whether reading may go on.
func (r *reader) spend(bytes int) bool {
	r.spent += int64(itemCost + bytes)
	if err := r.limits.CardSize.Check(r.spent); err != nil && r.err == nil {
		r.err = fmt.Errorf("what the plugin declares is %w", err)
	}
	return r.err == nil
}

// size is the cost of an item's lists and texts.
func size(args []string, pairs []card.Pair, texts ...string) int {
	n := itemCost * (len(args) + len(pairs))
	for _, pair := range pairs {
		n += len(pair.Name) + len(pair.Value)
	}
	for _, list := range [][]string{args, texts} {
		for _, text := range list {
			n += len(text)
		}
	}
	return n
}

// find is the files at a path that an agent opens.
func (r *reader) find(name string) index {
	found := r.files.named(name)
	for _, f := range found {
		if f.path != name {
			r.warn(place{file: f.path}, "other-spelling", fmt.Sprintf("some disks load this file as %s, and others do not", name), "Rename it to "+name+".")
		}
	}
	return found
}

// bytes reads a file that an agent parses. One that is too big for that is unreadable.
func (r *reader) bytes(f file) ([]byte, bool) {
	if err := r.limits.ManifestSize.Check(f.size); err != nil {
		r.unreadable(place{file: f.path}, "too-big", "the file is "+err.Error(), "Move the bulk of it to other files.")
		return nil, false
	}
	r.scanned += f.size
	if err := r.limits.PluginSize.Check(r.scanned); err != nil && r.err == nil {
		r.err = fmt.Errorf("the files that the plugin declares are %w", err)
	}
	if r.err != nil {
		return nil, false
	}
	var content []byte
	content, r.err = textfile.Bytes(r.fsys, f.path, r.limits.ManifestSize)
	return content, r.err == nil
}

func (r *reader) text(f file) (string, bool) {
	content, ok := r.bytes(f)
	return r.decode(f, content), ok
}

func (r *reader) decode(f file, content []byte) string {
	text := strings.ToValidUTF8(textfile.Decode(content), "\uFFFD") // behind a UTF-8 mark, bad bytes are let through
	r.checkCharacters(f.path, text)
	return text
}

func (r *reader) json(f file) (jsondoc.Value, bool) {
	text, ok := r.text(f)
	if !ok || !r.spend(len(text)) {
		return jsondoc.Value{}, false
	}
	doc, err := jsondoc.Parse(f.path, text)
	if err != nil {
		r.broken(f.path, err)
		return doc, false
	}
	r.checkKeys(f.path, doc)
	return doc, true
}

func (r *reader) checkKeys(file string, doc jsondoc.Value) {
	if key, second, found := doc.RepeatedKey(); found {
		r.unreadable(placeOf(file, second), "duplicate-key",
			fmt.Sprintf("the key %.80q is written twice, and agents may differ on which counts", key), "Keep one of them.")
	}
}

func (r *reader) broken(file string, err error) {
	at, message := place{file: file}, err.Error()
	if syntax, ok := errors.AsType[*textfile.Error](err); ok {
		at.line, message = syntax.Line, fmt.Sprintf("%s (column %d)", syntax.Cause, syntax.Column)
	}
	r.unreadable(at, "syntax", message, "Correct the syntax. JSON allows no comments or trailing commas.")
}

func (r *reader) wrongType(file string, v jsondoc.Value, what, expected string) {
	r.unreadable(placeOf(file, v), "wrong-type", fmt.Sprintf("%s is %s: %s", what, v.Kind(), v.Text()), "Make it "+expected+".")
}

func (r *reader) warn(at place, code, message, fix string) {
	r.report(&r.card.Warnings, card.Finding{Code: code, File: at.file, Line: at.line, Message: message, Fix: fix})
}

func (r *reader) unreadable(at place, code, message, fix string) {
	r.report(&r.card.Unreadable, card.Finding{Code: code, File: at.file, Line: at.line, Message: message, Fix: fix})
}

func (r *reader) report(list *[]card.Finding, finding card.Finding) {
	if r.spend(size(nil, nil, finding.File, finding.Message, finding.Fix)) && !r.reported[finding] {
		r.reported[finding] = true
		*list = append(*list, finding)
	}
}

// once is true the first time that it is asked about a name.
func (r *reader) once(kind, name string) bool { return view{reader: r}.first(kind, name) }
