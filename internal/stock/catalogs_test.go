package stock_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"orrery.internal/orrery/internal/seeded"
	"orrery.internal/orrery/internal/stock"
	"orrery.internal/orrery/internal/wire"
)

func TestCopilotGetsOnlyTheComponentsWhoseShapesItAllows(t *testing.T) {
	const allowed = `{"skills":["./a"],"commands":"./b","hooks":"./hooks.json","mcpServers":{"db":{"command":"db"}}}`
	for declared, want := range map[string]string{
		allowed: allowed,
		`{"skills":["./a",null],"commands":{"go":{}},"agents":7,"hooks":["./hooks.json"],"mcpServers":[{}],"lspServers":true,"channels":[{}]}`: `{}`,
	} {
		entry := stock.Entry{Name: "lint", Version: "1.0.0"}
		if err := json.Unmarshal([]byte(declared), &entry.Extras.Components); err != nil {
			t.Fatal(err)
		}
		files := stock.Files(stock.Marketplace{Name: "team", Entries: []*stock.Worded{stock.Word(entry)}})
		root := files[slices.IndexFunc(files, func(f stock.File) bool { return f.Path == "marketplace.json" })]
		var catalog struct{ Plugins []wire.Components }
		if err := json.Unmarshal([]byte(strings.Join(root.Parts, "")), &catalog); err != nil {
			t.Fatal(err)
		}
		if got, _ := json.Marshal(catalog.Plugins[0]); string(got) != want {
			t.Errorf("for %s\ngot  %s\nwant %s", declared, got, want)
		}
	}
}

func TestPartsJoinIntoWhatOneEncodingWouldGive(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.Just("\n  \"plugins\": ["))
		m := stock.Marketplace{Name: "team", Description: text.Draw(t, "about"), Renames: map[string]*string{"plugins": nil}}
		for _, name := range rapid.SliceOfNDistinct(rapid.StringMatching(`[a-c][-_][a-c]`), 0, 6, rapid.ID).Draw(t, "names") {
			entry := stock.Entry{Name: name, Version: "1", Listing: wire.Listing{Description: text.Draw(t, "description"), Keywords: []string{"a", "b"}}}
			entry.Extras.Components = rapid.SampledFrom([]*wire.Components{nil, {Hooks: json.RawMessage(`{"Stop":[{}]}`)}}).Draw(t, "components")
			m.Entries = append(m.Entries, stock.Word(entry))
		}
		for _, file := range stock.Files(m)[1:] {
			joined := []byte(strings.Join(file.Parts, ""))
			var indented bytes.Buffer
			if err := json.Indent(&indented, joined, "", "  "); err != nil || !bytes.Equal(indented.Bytes(), joined) {
				t.Fatalf("%s: %v: %s", file.Path, err, joined)
			}
			var catalog struct{ Plugins []struct{ Name string } }
			_ = json.Unmarshal(joined, &catalog)
			names := map[string]bool{}
			for _, p := range catalog.Plugins {
				names[p.Name] = true
			}
			if len(names) != len(catalog.Plugins) || file.Path != "marketplace.json" && len(names) != len(m.Entries) {
				t.Fatalf("%s lists %v", file.Path, catalog.Plugins)
			}
		}
	})
}
