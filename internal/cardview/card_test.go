package cardview

import (
	"reflect"
	"strings"
	"testing"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/display"
)

// fill gives every field below v a value of its own, and calls leaf with each.
func fill(v reflect.Value, name string, leaf func(name string, v reflect.Value)) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), name+"."+v.Type().Field(i).Name, leaf)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), name, leaf)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), name, leaf)
	case reflect.String:
		v.SetString(name + "\x1b")
		leaf(name, v)
	case reflect.Bool:
		v.SetBool(true)
		leaf(name, v)
	default:
		v.Set(reflect.ValueOf(7).Convert(v.Type()))
		leaf(name, v)
	}
}

// A field that is added to the card fails this test until it is drawn.
func TestEveryFieldOfTheCardShows(t *testing.T) {
	var c card.Card
	leaves := map[string]reflect.Value{}
	fill(reflect.ValueOf(&c).Elem(), "Card", func(name string, v reflect.Value) { leaves[name] = v })
	draw := func() string {
		var page strings.Builder
		Card(&display.Printer{To: &page}, "plugin", &c)
		return page.String()
	}
	whole := draw()
	if strings.Contains(whole, "\x1b") {
		t.Errorf("a string is not escaped:\n%q", whole)
	}
	for name, v := range leaves {
		if strings.HasPrefix(name, "Card.Descriptors.") { // hashes for comparing two cards
			continue
		}
		kept := reflect.ValueOf(v.Interface())
		if v.SetZero(); draw() == whole {
			t.Errorf("%s does not show", name)
		}
		v.Set(kept)
	}
}

func TestArgumentsKeepTheirEdges(t *testing.T) {
	if got, want := CommandLine("sh", []string{"-c", "echo 'a b'", "", "${ROOT}/x"}), `sh -c 'echo '\''a b'\''' '' ${ROOT}/x`; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func TestAChangedPartShowsTheLinesThatDiffer(t *testing.T) {
	server := func(version string, env ...card.Pair) *card.Card {
		return &card.Card{MCPServers: []card.MCPServer{
			{Name: "db", Type: "stdio", Command: "npx", Args: []string{"db@" + version}, Env: env, Origin: card.Origin{File: ".mcp.json"}},
		}}
	}
	mode, preload := card.Pair{Name: "MODE", Value: "ro"}, card.Pair{Name: "NODE_OPTIONS", Value: "-r ./x.js"}
	var page strings.Builder
	view{Printer: &display.Printer{To: &page}}.change(card.Diff(server("1", mode), nil, server("2", mode, preload), nil).Powers[0])
	want := `  changed  MCP server db
      db  stdio, .mcp.json
    - $ npx db@1
    + $ npx db@2
      env MODE=ro
    + env NODE_OPTIONS=-r ./x.js
`
	if page.String() != want {
		t.Fatalf("got\n%s\nwant\n%s", &page, want)
	}
}
