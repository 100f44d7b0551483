// Package frontmatter reads the YAML at the top of a Markdown file, as leniently as any agent does.
//
// Agents fall back to "key: value" lines when the YAML is invalid, and disagree on where it ends.
// A field that any of those readings finds is returned.
package frontmatter

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"

	"orrery.internal/orrery/internal/jsondoc"
)

// Field is one top-level key. Every scalar in its value is a string, so 1.10 stays "1.10".
type Field struct {
	// Key is in lower case.
	Key   string
	Value jsondoc.Value
}

// Head returns the text between the opening and closing dashes, or nothing.
func Head(text string) string {
	text = strings.TrimLeft(text, " \t\r\n\uFEFF")
	first, rest, _ := strings.Cut(text, "\n")
	if !opens(first) {
		// A lone CR ends lines only where it ends the first, so that one further down cannot hide what follows.
		if first, rest, _ = strings.Cut(text, "\r"); !opens(first) {
			return ""
		}
		rest = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(rest)
	}
	end := 0
	for line := range strings.Lines(rest) {
		if strings.TrimRight(line, " \t\r\n") == "---" {
			return rest[:end]
		}
		end += len(line)
	}
	return rest[:max(0, strings.Index(rest, "---"))]
}

// opens allows a language after the dashes. To JavaScript, a byte-order mark is white space.
func opens(line string) bool {
	rest, found := strings.CutPrefix(strings.TrimSpace(line), "---")
	language := strings.TrimFunc(rest, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
	return found && (language == "" || isWord(language))
}

// Parse returns head's fields that have one of keys. A key comes twice if it has two readings, the
// likelier one last. An error means that there may be more than was returned.
func Parse(head string, keys ...string) ([]Field, error) {
	head = strings.ReplaceAll(head, "\r\n", "\n")
	fields, err := parse(head, keys)
	// Some agents end the front matter at the first dashes, even inside a value.
	before, _, found := strings.Cut(head, "---")
	if !found {
		return fields, err
	}
	early, _ := parse(before, keys) // a cut in mid-value is expected to break it
	known := map[string]bool{}
	for _, field := range fields {
		known[field.Key+" "+field.Value.Text()] = true
	}
	early = slices.DeleteFunc(early, func(field Field) bool { return known[field.Key+" "+field.Value.Text()] })
	return append(early, fields...), err
}

func parse(head string, keys []string) ([]Field, error) {
	blocks, regular := split(head, keys)
	byLine, err := parseBlocks(blocks)
	if regular && err == nil {
		return byLine, nil
	}
	whole, err := parseYAML(head, keys)
	if regular && errors.Is(err, errInvalid) {
		return byLine, nil
	}
	seen := map[string]bool{}
	for _, field := range whole {
		seen[field.Key] = true
	}
	return append(slices.DeleteFunc(byLine, func(field Field) bool { return seen[field.Key] }), whole...), err
}

// parseBlocks reads each value by itself, so that a fault in one spoils no other.
func parseBlocks(blocks []block) (fields []Field, err error) {
	for _, b := range blocks {
		text, plain := b.text()
		if !plain {
			parsed, blockErr := parseYAML(b.key+":"+b.value, []string{b.key})
			if err = cmp.Or(err, blockErr); len(parsed) > 0 {
				fields = append(fields, parsed...)
				continue
			}
		}
		fields = append(fields, Field{b.key, jsondoc.String(text)})
	}
	return fields, err
}
