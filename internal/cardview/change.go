package cardview

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/display"
)

// change draws a part as the card does, marking the lines that it loses and gains.
func (v view) change(change card.Change) {
	action := string(change.Action)
	v.Exact(indented(2, changeStyle(action), fmt.Sprintf("%-8s ", action)), display.Plain.Of(change.Kind+" "+change.Name))
	before, after := partLines(change.Kind, change.Before), partLines(change.Kind, change.After)
	if change.Before != change.After && slices.Equal(slices.Sorted(slices.Values(before)), slices.Sorted(slices.Values(after))) {
		before, after = []string{change.Before}, []string{change.After} // the lines differ in their order alone
	}
	toCome := map[string]int{}
	for _, line := range after {
		toCome[line]++
	}
	for len(before)+len(after) > 0 {
		switch {
		case len(before) > 0 && len(after) > 0 && before[0] == after[0]:
			v.Exact(indented(6, display.Plain, ""), display.Dim.Of(after[0]))
			toCome[after[0]]--
			before, after = before[1:], after[1:]
		case len(before) > 0 && toCome[before[0]] == 0:
			v.Exact(indented(4, display.Red, "- "), display.Plain.Of(before[0]))
			before = before[1:]
		default:
			v.Exact(indented(4, display.Green, "+ "), display.Cyan.Of(after[0]))
			toCome[after[0]]--
			after = after[1:]
		}
	}
}

// partLines draws one side of a change, which is a part as JSON or else a finding's message.
func partLines(kind, detail string) []string {
	var page strings.Builder
	v := view{Printer: &display.Printer{To: &page}}
	switch kind {
	case "warning", "unreadable part":
	case "hook":
		decoded(detail, func(hook card.Hook) { v.hook("", hook) })
	case "MCP server":
		decoded(detail, v.server)
	case "channel":
		decoded(detail, v.channel)
	case "setting":
		decoded(detail, func(s card.Setting) { v.setting(2, s) })
	case "dependency":
		decoded(detail, v.dependency)
	default:
		decoded(detail, v.runner)
	}
	if page.Len() == 0 {
		page.WriteString(detail)
	}
	var lines []string
	for line := range strings.Lines(page.String()) {
		lines = append(lines, strings.TrimLeft(strings.TrimSuffix(line, "\n"), " "))
	}
	return lines
}

// decoded draws nothing unless detail is a T and no more, so that no field can go unseen.
func decoded[T any](detail string, draw func(T)) {
	var part T
	decoder := json.NewDecoder(strings.NewReader(detail))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&part) == nil {
		draw(part)
	}
}
