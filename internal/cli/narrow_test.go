package cli

import (
	"bytes"
	"slices"
	"testing"

	"github.com/alecthomas/kong"
)

func TestEachCommandIsTheSameWhenBuiltAlone(t *testing.T) {
	help := func(args []string, options ...kong.Option) string {
		var out bytes.Buffer
		parser := kong.Must(&commands{}, append(options, kong.Writers(&out, &out), kong.Exit(func(int) {}))...)
		_, _ = parser.Parse(append(slices.Clip(args), "--help")) // it goes on past the help, to miss its arguments
		return out.String()
	}
	var visit func(args []string, node *kong.Node)
	visit = func(args []string, node *kong.Node) {
		if alone, among := help(args, onlyNamed(args)), help(args); alone != among || among == "" && !node.Passthrough {
			t.Errorf("%v alone:\n%s\namong the others:\n%s", args, alone, among)
		}
		for _, child := range node.Children {
			visit(append(slices.Clip(args), child.Name), child)
		}
	}
	visit(nil, kong.Must(&commands{}).Model.Node)

	built := kong.Must(&commands{}, onlyNamed([]string{"admin", "sync", "list"})).Model.Leaves(false)
	if len(built) != 1 || built[0].Path() != "admin sync" {
		t.Errorf("%d commands were built for one", len(built))
	}
}
