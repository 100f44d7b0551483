package plugin

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/frontmatter"
	"orrery.internal/orrery/internal/jsondoc"
	"orrery.internal/orrery/internal/textfile"
)

var frontMatterKeys = []string{"name", "description", "hooks", "allowed-tools", "allowedtools", "shell", "mcpservers", "mcp-servers", "permissionmode"}

// scanFile adds all that can run in a skill, a command or an agent, and returns its name and description.
func (v view) scanFile(kind promptKind, f file, name string) card.Component {
	content, _ := v.bytes(f)
	text := v.decode(f, content)
	found := v.scan(kind, place{f.path, 1}, name, text)
	// An agent that ignores a UTF-16 mark finds other text in the same bytes.
	if textfile.IsUTF16(content) {
		v.scanInlineShell(place{f.path, 1}, kind.noun+" "+found.Name, string(content))
	}
	return found
}

func (v view) scan(kind promptKind, at place, name, text string) card.Component {
	found := card.Component{Name: name}
	head := frontmatter.Head(text)
	if !v.spend(len(head)) {
		return found
	}
	fields, err := frontmatter.Parse(head, frontMatterKeys...)
	if err != nil {
		v.unreadable(at, "front-matter", err.Error(), "Write it as short, valid YAML without aliases.")
	}
	for _, field := range fields {
		switch value := strings.TrimSpace(field.Value.Text()); {
		case field.Key == "name" && kind.key != commands.key:
			found.Name = cmp.Or(value, name)
		case field.Key == "description":
			found.Description = value
		}
	}
	owner := kind.noun + " " + found.Name
	for _, field := range fields {
		v.scanField(at, owner, field)
	}
	v.scanInlineShell(at, owner, text)
	return found
}

func (v view) scanField(at place, owner string, field frontmatter.Field) {
	if !field.Value.Exists() {
		return
	}
	switch field.Key {
	case "allowed-tools", "allowedtools":
		v.addGrant("allowed tools", at.file, owner, field.Value)
	case "shell":
		v.addGrant("choice of shell", at.file, owner, field.Value)
	case "permissionmode":
		v.addGrant("permission mode", at.file, owner, field.Value)
	case "hooks":
		hookReader{v, at.file, func(hook card.Hook, _ int) {
			details := slices.DeleteFunc([]card.Pair{
				{Name: "event", Value: hook.Event}, {Name: "matcher", Value: hook.Matcher}, {Name: "if", Value: hook.If},
				{Name: "type", Value: hook.Type}, {Name: "url", Value: hook.URL}, {Name: "prompt", Value: hook.Prompt},
			}, func(pair card.Pair) bool { return pair.Value == "" })
			v.addRunner(at, card.Runner{Kind: "front-matter hook", Name: owner, Command: hook.Command, Args: hook.Args, Options: append(details, hook.Options...)})
		}}.events(field.Value)
	case "mcpservers", "mcp-servers":
		for item := range field.Value.Items() {
			if item.IsString() {
				v.addGrant(card.RunnerMCP, at.file, owner, item)
				continue
			}
			v.eachNamed(at.file, item, "MCP server", nil, func(name string, object jsondoc.Value) {
				v.addRunner(at, runnerOf(card.RunnerMCP, owner+": "+name, object))
			})
		}
	}
}

// addGrant lists a value that widens what a prompt may do.
func (v view) addGrant(kind, file, owner string, value jsondoc.Value) {
	if granted := strings.Join(value.Texts(), ", "); granted != "" {
		v.listRunner(file, card.Runner{Kind: kind, Name: owner, Command: granted})
	}
}

func (v view) scanInlineShell(at place, owner, text string) {
	for _, form := range []struct{ opening, closing string }{{"!`", "`"}, {"```!", "```"}} {
		line, counted := at.line, 0
		for offset, command := range spans(text, form.opening, form.closing) {
			line, counted = line+strings.Count(text[counted:offset], "\n"), offset
			v.addRunner(place{at.file, line}, card.Runner{Kind: "inline shell", Name: owner, Command: strings.Clone(command)})
		}
	}
}

// spans finds the shell that an agent runs while it loads a prompt: !`command`, or a fence opened with "!".
func spans(text, opening, closing string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for from := 0; ; {
			i := strings.Index(text[from:], opening)
			if i < 0 {
				return
			}
			start := from + i
			from = start + len(opening)
			if opening == "!`" && endsWord(text[:start]) {
				continue
			}
			body, _, closed := strings.Cut(text[from:], closing)
			if !closed {
				return
			}
			if command := strings.TrimSpace(strings.ReplaceAll(body, "\r\n", "\n")); command != "" && !yield(start, command) {
				return
			}
		}
	}
}

// endsWord tells prose, as in `#REF!`, from a mark that starts a word or could come to: what is
// before it may be the end of the front matter, or a placeholder that is replaced by nothing.
func endsWord(before string) bool {
	before = before[max(0, len(before)-64):]
	last, _ := utf8.DecodeLastRuneInString(before)
	if before == "" || unicode.IsSpace(last) || last == '\uFEFF' || strings.HasSuffix(before, "---") {
		return false
	}
	word := before[strings.LastIndexAny(before, " \t\n`")+1:]
	// ${name} is most often JavaScript in an example.
	return !strings.HasPrefix(word, "$") || strings.HasPrefix(word, "${") && !strings.HasPrefix(word, "${user_config.")
}
