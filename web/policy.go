package web

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"orrery.internal/orrery/internal/api"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/policy"
	"orrery.internal/orrery/internal/wire"
)

// reviewModes go from the loosest.
var reviewModes = []option{
	{string(wire.ReviewOff), "Nothing", "Every release goes live at once."},
	{string(wire.ReviewPowers), "Changed powers", "When what a plugin can run differs."},
	{string(wire.ReviewAll), "Everything", "Each release, even a README edit."},
}

// commonWarnings are offered as ticks. Any other code can be typed.
var commonWarnings = []option{
	{"blocked-command", "Blocked command", "Such as deleting a home folder."},
	{"download-to-shell", "Download to a shell", "curl … | sh, and the like."},
	{"unpinned-package", "Unpinned package", "npx or uvx with no exact version."},
	{"hidden-character", "Hidden character", "Invisible or direction-changing."},
	{"unreadable", "Unreadable part", "It may hold anything."},
}

func otherWarnings(codes []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(codes), func(code string) bool { return labelOf(commonWarnings, code) != code }), " ")
}

func showPolicy(v *visit) error {
	m, err := v.administered()
	if err != nil {
		return err
	}
	return v.show(policyPage(v, m, m.Policy))
}

// ageUnits are in seconds, longest first.
var ageUnits = []option{{value: "86400", label: "days"}, {value: "3600", label: "hours"}, {value: "60", label: "minutes"}, {value: "1", label: "seconds"}}

// inUnits uses the longest unit that loses nothing.
func inUnits(seconds int) (amount int, unit string) {
	for _, u := range ageUnits {
		if length, _ := strconv.Atoi(u.value); seconds%length == 0 {
			return seconds / length, u.value
		}
	}
	return 0, ""
}

func editPolicy(v *visit) error {
	m, err := v.administered()
	if err != nil {
		return err
	}
	const day, year = int(24 * time.Hour / time.Second), 365
	amount, err := v.sentNumber("age", "the minimum age", 0, math.MaxInt32)
	unit, unitErr := v.sentNumber("unit", "the unit", 1, day)
	if err := cmp.Or(err, unitErr); err != nil {
		return err
	}
	edit := v.sentReview()
	if edit.MinAgeSeconds = new(*cmp.Or(amount, new(0)) * *cmp.Or(unit, new(day))); *edit.MinAgeSeconds > year*day {
		return fault.Invalid.Errorf("the minimum age can be at most %d days", year)
	}
	edit.Include, edit.Exclude, edit.MCPHosts = new(v.sentList("include")), new(v.sentList("exclude")), new(v.sentList("hosts"))
	edit.HoldWarnings = new(append(v.sentList("warnings"), v.sentList("codes")...))
	if err := api.Check(v.Host, edit); err != nil {
		return err
	}
	edited, err := policy.Edit(*m.Policy, edit)
	if err != nil {
		return err
	}
	save := func() error {
		_, err := v.Registry.EditPolicy(v.ctx(), v.caller, m.Name, edit)
		return v.done(err, v.path(), "Saved the policy, and applied it to what is held.")
	}
	loosened := loosenings(*m.Policy, edited)
	if len(loosened) == 0 {
		return save()
	}
	return v.ask(question{
		title: "Loosen the policy of " + m.Name + "?", subjects: loosened, button: "Loosen it",
		consequence: "Releases that only these rules hold will go live at once, with no review. They stay live if you tighten the policy again.",
	}, save)
}

// loosenings words each way in which a policy may let through what the one before it did not.
func loosenings(was, is wire.Policy) (ways []string) {
	strictness := func(mode wire.ReviewMode) int {
		return slices.IndexFunc(reviewModes, func(o option) bool { return o.value == string(mode) })
	}
	if strictness(is.Review) < strictness(was.Review) {
		ways = append(ways, "What waits for a reviewer: "+labelOf(reviewModes, string(was.Review))+" → "+labelOf(reviewModes, string(is.Review)))
	}
	if is.MinAgeSeconds < was.MinAgeSeconds {
		ways = append(ways, "Minimum age: "+ageOf(was.MinAgeSeconds)+" → "+ageOf(is.MinAgeSeconds))
	}
	for _, rule := range []struct {
		words string
		items []string
	}{
		{"Now included", nowAllowed(was.Include, is.Include, "every plugin")},
		{"No longer excluded", without(was.Exclude, is.Exclude)},
		{"Warnings that no longer hold", without(was.HoldWarnings, is.HoldWarnings)},
		{"MCP hosts now allowed", without(nowAllowed(was.MCPHosts, is.MCPHosts, "every host"), []string{"none"})},
	} {
		if len(rule.items) > 0 {
			ways = append(ways, rule.words+": "+brief(strings.Join(rule.items, ", ")))
		}
	}
	return ways
}

// nowAllowed is for a list that allows everything while it is empty.
func nowAllowed(was, is []string, everything string) []string {
	switch {
	case len(was) == 0:
		return nil
	case len(is) == 0:
		return []string{everything}
	}
	return without(is, was)
}

// without takes a sorted list, as a policy's are, from another.
func without(items, sorted []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool {
		_, found := slices.BinarySearch(sorted, item)
		return found
	})
}

func ageOf(seconds int) string {
	if seconds == 0 {
		return "none"
	}
	amount, unit := inUnits(seconds)
	return count(amount, strings.TrimSuffix(labelOf(ageUnits, unit), "s"))
}
