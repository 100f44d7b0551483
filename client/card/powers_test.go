package card_test

import (
	"testing"

	"pgregory.net/rapid"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/seeded"
)

// vary adds, changes or removes one thing. There are so few choices that two releases often end up alike.
func (r *release) vary(t *rapid.T) {
	name := rapid.SampledFrom([]string{"SKILL.md", "run.md", "lib.py", "README.md", "plugin.json"}).Draw(t, "name")
	word := rapid.SampledFrom([]string{"", "1", "2"}).Draw(t, "word")
	c, origin := &r.card, card.Origin{File: name}
	switch rapid.IntRange(0, 11).Draw(t, "change") {
	case 0:
		c.Hooks = toggled(t, c.Hooks, card.Hook{Event: "Stop", Command: word, Origin: origin})
	case 1:
		c.MCPServers = toggled(t, c.MCPServers, card.MCPServer{Name: "db", URL: word})
	case 2:
		c.Runners = toggled(t, c.Runners, card.Runner{Kind: "inline shell", Command: word, Origin: origin})
	case 3:
		c.Skills = toggled(t, c.Skills, card.Component{Name: word, Origin: origin})
	case 4:
		c.Scripts = toggled(t, c.Scripts, card.Script{Path: name})
	case 5:
		c.Unreadable = toggled(t, c.Unreadable, card.Finding{File: name, Message: word})
	case 6:
		c.Warnings = toggled(t, c.Warnings, card.Finding{Code: name, File: rapid.SampledFrom([]string{"", name}).Draw(t, "file"), Line: len(word)})
	case 7:
		c.Descriptors = toggled(t, c.Descriptors, card.Descriptor{Path: name, Rest: word})
	default:
		var others []card.File
		for _, f := range r.files {
			if f.Path != name {
				others = append(others, f)
			}
		}
		if r.files = others; word != "" {
			r.files = append(r.files, card.File{Path: name, SHA256: word, Executable: rapid.IntRange(0, 3).Draw(t, "mode") == 3})
		}
	}
}

func toggled[T any](t *rapid.T, items []T, item T) []T {
	if len(items) > 0 && rapid.Bool().Draw(t, "remove") {
		return items[1:]
	}
	return append(items[:len(items):len(items)], item)
}

func TestPowersKeysAreEqualExactlyWhenNoPowerDiffers(t *testing.T) {
	outcomes := map[bool]int{}
	seeded.Check(t, func(t *rapid.T) {
		releases := []release{{}}
		for range 30 {
			next := releases[len(releases)-1]
			next.vary(t)
			for _, old := range releases {
				powers := card.Diff(&old.card, old.files, &next.card, next.files).Powers
				same := old.card.PowersKey(old.files) == next.card.PowersKey(next.files)
				if outcomes[same]++; same != (len(powers) == 0) {
					t.Fatalf("the keys are the same: %t, but the powers differ in %+v", same, powers)
				}
			}
			releases = append(releases, next)
		}
	})
	if key := new(card.Card).PowersKey(nil); key != "" || outcomes[true] == 0 || outcomes[false] == 0 {
		t.Errorf("no powers have the key %q; the pairs were %v", key, outcomes)
	}
}
