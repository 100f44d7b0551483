package web

import (
	"slices"
	"testing"

	"orrery.internal/orrery/client/card"
)

func TestAHookThatGainsAShellShowsIt(t *testing.T) {
	before := &card.Card{Hooks: []card.Hook{{Event: "Stop", Type: "command", Command: "echo", Args: []string{"$(id)"}}}}
	after := &card.Card{Hooks: []card.Hook{{Event: "Stop", Type: "command", Command: "echo $(id)", Options: []card.Pair{{Name: "timeout", Value: "5"}}}}}
	lines := changedLines(card.Diff(before, nil, after, nil).Powers[0])
	if !slices.ContainsFunc(lines, func(l markedLine) bool { return l.label == "Shell" && l.mark == "del" }) {
		t.Errorf("%+v", lines)
	}
}

func TestAnUnreadablePartLeadsTheVerdict(t *testing.T) {
	if tone, title, _ := verdict(&card.Card{Hooks: make([]card.Hook, 1), Unreadable: make([]card.Finding, 1)}, true); tone != "bad" {
		t.Error(tone, title)
	}
}

func TestAPowerThatNoDiffShowsIsNeverLeftOut(t *testing.T) {
	use := card.Change{Action: card.Changed, Kind: "use of", Name: "notes.md"}
	_, files, later := splitPowers(append(slices.Repeat([]card.Change{{Action: card.Added, Kind: "script"}}, changesPerPage+5), use))
	if !slices.Contains(files, use) || later != 5 {
		t.Errorf("%d are listed, and %d left for later", len(files), later)
	}
}
