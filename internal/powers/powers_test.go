package powers_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/powers"
	"orrery.internal/orrery/internal/seeded"
)

func TestWarningCodesAreAllThatTheReaderGives(t *testing.T) {
	given := []string{powers.Unreadable}
	files, _ := filepath.Glob("../plugin/*.go")
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			call, isCall := node.(*ast.CallExpr)
			if !isCall {
				continue
			}
			if method, ok := call.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "warn" {
				code, isLiteral := call.Args[1].(*ast.BasicLit)
				if !isLiteral {
					t.Fatalf("%s gives a warning whose code is not written out", name)
				}
				given = append(given, strings.Trim(code.Value, `"`))
			}
		}
	}
	if slices.Sort(given); !slices.Equal(slices.Compact(given), slices.Sorted(slices.Values(powers.WarningCodes))) {
		t.Errorf("the reader gives %v, and the codes are %v", given, powers.WarningCodes)
	}
}

var hosts = rapid.StringMatching(`[a-zA-Z0-9]{1,5}(\.[a-zA-Z]{1,5}){0,2}`)

func TestAHostIsFoundWhereverItsURLStands(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		host := hosts.Draw(t, "host")
		text := rapid.SampledFrom([]string{"", "curl '", "${A:-", "a://b/ "}).Draw(t, "before") + "https://" +
			rapid.SampledFrom([]string{"", "user:secret@"}).Draw(t, "user") + host + rapid.SampledFrom([]string{"", ".", ":8443", "/a@b", "?a", "' x", "}", "|sh"}).Draw(t, "after")
		pairs := []card.Pair{{Name: "key", Value: text}}
		for _, c := range []card.Card{
			{Hooks: []card.Hook{{Command: text}}}, {Hooks: []card.Hook{{URL: text}}}, {MCPServers: []card.MCPServer{{Args: []string{text}}}},
			{MCPServers: []card.MCPServer{{Env: pairs}}}, {Runners: []card.Runner{{Options: pairs}}}, {Scripts: []card.Script{{Fetches: []string{text}}}},
		} {
			if found := powers.Of(&c).Hosts; !slices.Contains(found, strings.ToLower(host)) {
				t.Fatalf("%+v has %v", c, found)
			}
		}
	})
}

// A server passes for one on a host only if every parser of URLs, and every value of a variable, would take it there.
func TestAServerHasAHostOnlyIfThatIsBeyondDoubt(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		host, other := hosts.Draw(t, "host"), hosts.Draw(t, "other")
		plain := "https://" + host + rapid.SampledFrom([]string{"", ".:443", "/${PATH}", "?@" + other}).Draw(t, "rest")
		doubtful := "https://" + host + rapid.SampledFrom([]string{"@", `\@`, ":1@", "${X}", "%2e", "\t", "。"}).Draw(t, "trick") + other
		for _, cardOf := range []func(url string) card.Card{
			func(url string) card.Card { return card.Card{MCPServers: []card.MCPServer{{URL: url}}} },
			func(url string) card.Card {
				return card.Card{MCPServers: []card.MCPServer{{Options: []card.Pair{{Name: "serverUrl", Value: url}}}}}
			},
			func(url string) card.Card {
				return card.Card{Runners: []card.Runner{{Kind: card.RunnerMCP, Options: []card.Pair{{Name: "url", Value: url}}}}}
			},
		} {
			if got := powers.Of(new(cardOf(plain))).Servers; !slices.Equal(got, []string{strings.ToLower(host)}) {
				t.Fatalf("%s is on %v", plain, got)
			}
			if got := powers.Of(new(cardOf(doubtful))).Servers; len(got) != 1 || powers.IsHost(got[0]) {
				t.Fatalf("%s is on %v", doubtful, got)
			}
		}
	})
}
