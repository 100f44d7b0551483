package plugin_test

import (
	"maps"
	"strings"
	"testing"

	"orrery.internal/orrery/client/card"
)

func powersKey(t *testing.T, f files) string {
	var list []card.File
	for name, file := range f.FS() {
		list = append(list, card.File{Path: name, SHA256: string(file.Data), Executable: file.Mode&1 != 0})
	}
	return read(t, f).Card.PowersKey(list)
}

func TestWhichEditsOfAManifestChangePowers(t *testing.T) {
	const catalog = ".claude-plugin/marketplace.json"
	for name, c := range map[string]struct {
		// Each EDIT in the files is 1 before and 2 after, and added are the files that then differ besides.
		files, added files
		changes      bool
	}{
		"display fields":        {files: files{kepler: `{"version": "EDIT", "description": "EDIT"}`, "run.sh": "true"}},
		"an unknown key":        {files: files{kepler: `{"later": "EDIT"}`}, changes: true},
		"a key written twice":   {files: files{kepler: `{"version": "EDIT", "version": "1"}`}, changes: true},
		"read by a script":      {files: files{kepler: `{"version": "EDIT"}`, "run.sh": "jq .version plugin.json"}, changes: true},
		"beside a program":      {files: files{kepler: `{"version": "EDIT"}`, "tool*": "\x7fELF\x00"}, changes: true},
		"a package's version":   {files: files{"package.json": `{"version": "EDIT"}`}},
		"a package's scripts":   {files: files{"package.json": `{"scripts": {"install": "EDIT"}}`}, changes: true},
		"a look for Codex":      {files: files{kepler: `{}`}, added: files{codex: `{"interface": {"displayName": "A", "category": "B"}}`}},
		"more than a look":      {files: files{codex: `{"interface": {"displayName": "A", "later": "EDIT"}}`}, changes: true},
		"a sibling's entry":     {files: files{catalog: `{"plugins": []}`}, added: files{catalog: `{"plugins": [{"name": "a", "source": "./", "strict": false}]}`}},
		"an entry with a hook":  {files: files{catalog: `{"plugins": [{"source": "./", "hooks": "EDIT.json"}]}`}, changes: true},
		"an entry from outside": {files: files{catalog: `{"plugins": [{"source": "https://example.com/EDIT.git"}]}`}, changes: true},
	} {
		before, after := files{}, files{}
		for path, text := range c.files {
			before[path], after[path] = strings.ReplaceAll(text, "EDIT", "1"), strings.ReplaceAll(text, "EDIT", "2")
		}
		if maps.Copy(after, c.added); (powersKey(t, before) != powersKey(t, after)) != c.changes {
			t.Errorf("%s: a change of powers: %t", name, !c.changes)
		}
	}
}
