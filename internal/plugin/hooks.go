package plugin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/jsondoc"
)

// hookReader walks every shape of hooks: Claude Code's nested groups, Cursor's and Copilot's flat
// lists, and a bare list of hooks that each name their event.
type hookReader struct {
	view
	file string
	add  func(hook card.Hook, line int)
}

func (v view) readHooks(file string, doc jsondoc.Value) {
	hookReader{v, file, func(hook card.Hook, line int) {
		hook.Blocked = v.checkCommand(place{file, line}, hook.Command, hook.Args, hook.Options)
		v.card.Hooks = append(v.card.Hooks, hook)
	}}.events(doc)
}

func (h hookReader) events(doc jsondoc.Value) {
	switch {
	case doc.IsList():
		for item := range doc.Items() {
			h.events(item)
		}
	case !doc.IsObject():
		h.wrongType(h.file, doc, `"hooks"`, "an object that maps events to lists of hooks")
	case doc.Get("event").IsString() && !doc.Get("hooks").IsObject():
		h.warn(placeOf(h.file, doc), "hook-shape", "this hook names its own event, a form that no agent documents",
			`Write {"hooks": {"EVENT": [{"hooks": [HOOK]}]}}.`)
		h.entry(card.Hook{}, doc)
		// An agent that ignores "event" would take the lists beside it for events.
		for key, value := range doc.Members() {
			if value.IsList() && key != "hooks" && key != "args" {
				h.event(key, value)
			}
		}
	default:
		wrapped := doc.Get("hooks").Exists()
		for key, value := range doc.Members() {
			describesFile := wrapped && (key == "metadata" || value.IsString() && key != "modules" && key != "hooks")
			if !describesFile {
				h.event(key, value)
			}
		}
	}
}

func (h hookReader) event(key string, value jsondoc.Value) {
	switch {
	case h.err != nil || isRemark(key, value):
	case strings.EqualFold(key, "hooks"):
		h.events(value)
	case strings.EqualFold(key, "modules"):
		for module := range value.Items() {
			h.addOthersRunner(placeOf(h.file, module), card.Runner{Kind: "hook module", Name: module.Text(), Command: module.Text()})
		}
	default:
		for item := range value.Items() {
			h.entry(card.Hook{Event: key}, item)
		}
	}
}

// actionKeys make an object a hook, even if it has "hooks" too.
var actionKeys = append([]string{"url", "prompt", "tool"}, commandKeys...)

// entry reads a hook or a group of hooks. What a group sets is handed down in hook.
func (h hookReader) entry(hook card.Hook, item jsondoc.Value) {
	if !h.spend(size(nil, hook.Options)) {
		return
	}
	if !item.IsObject() {
		h.wrongType(h.file, item, fmt.Sprintf("a hook for %.80q", hook.Event), `an object such as {"type": "command", "command": "…"}`)
		return
	}
	keys := membersOf(item)
	if hook.Event == "" {
		hook.Event = keys.text("event")
	}
	// An inner condition does not hide an outer one: it stays among the options.
	if hook.Matcher == "" {
		hook.Matcher = keys.text("matcher")
	}
	if hook.If == "" {
		hook.If = keys.text("if")
	}
	groups := slices.Collect(item.Each("hooks"))
	keys = slices.DeleteFunc(keys, func(m member) bool { return strings.EqualFold(m.key, "hooks") })
	if len(groups) == 0 || len(slices.Collect(item.Each(actionKeys...))) > 0 {
		h.action(hook, slices.Clone(keys), item.Line())
	}
	hook.Options = slices.Concat(hook.Options, keys.pairs())
	hasCondition := item.Get("if").Str() != ""
	for _, group := range groups {
		for inner := range group.Items() {
			if hasCondition || hook.Matcher == "" && inner.Get("matcher").Str() != "" {
				h.warn(placeOf(h.file, inner), "hook-shape", `agents read "matcher" only on a group and "if" only on a hook, so this hook runs more often than it says`,
					`Put "matcher" beside "hooks", and "if" beside "command".`)
			}
			h.entry(hook, inner)
		}
	}
}

// action adds one hook for each shell that has a command.
func (h hookReader) action(hook card.Hook, keys members, line int) {
	hook.Origin = h.origin(h.file)
	hook.Type, hook.Command, hook.Args = keys.text("type"), keys.text("command"), keys.list("args")
	hook.URL, hook.Prompt = keys.text("url"), keys.text("prompt")
	shells := []card.Pair{{Name: "bash", Value: keys.text("bash")}, {Name: "powershell", Value: keys.text("powershell")}}
	shells = slices.DeleteFunc(shells, func(shell card.Pair) bool { return shell.Value == "" })
	hook.Options = slices.Concat(hook.Options, keys.pairs())
	if hook.Command != "" || len(shells) == 0 {
		h.emit(hook, line)
	}
	for _, shell := range shells {
		variant := hook
		variant.Command, variant.Options = shell.Value, slices.Concat([]card.Pair{{Name: "shell", Value: shell.Name}}, hook.Options)
		h.emit(variant, line)
	}
}

func (h hookReader) emit(hook card.Hook, line int) {
	implied := "unknown"
	switch {
	case hook.Command != "":
		implied = "command"
	case hook.URL != "":
		implied = "http"
	case hook.Prompt != "":
		implied = "prompt"
	}
	hook.Type = cmp.Or(hook.Type, implied)
	texts := []string{hook.Event, hook.Matcher, hook.If, hook.Type, hook.URL, hook.Prompt}
	if h.spend(size(hook.Args, hook.Options, append(texts, hook.Command, hook.File)...)) {
		h.checkValues(place{h.file, line}, texts...)
		h.add(hook, line)
	}
}
