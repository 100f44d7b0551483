// Package markup turns authors' text into HTML that can run nothing, fetch nothing from elsewhere and hide nothing.
package markup

import (
	"html"
	"strings"
	"unicode"
	"unicode/utf8"

	"orrery.internal/orrery/internal/display"
)

// Prose spells out only what can disguise text, and leaves the joiners and spaces that emoji and some scripts need.
// It returns text, not HTML.
func Prose(text string) string {
	if !strings.ContainsFunc(text, disguises) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if disguises(r) {
			out.WriteString(display.Escape(string(r)))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func disguises(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' && r != '\n' && r != '\t' || r == 0x7f
	}
	const firstTag, lastTag = 0xe0000, 0xe007f // they spell text that only a model reads
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r >= firstTag && r <= lastTag
}

// Exact is text as HTML, with every hidden character but line breaks and tabs spelled out and marked.
func Exact(text string) string {
	var out strings.Builder
	from := 0
	for at := 0; at < len(text); {
		if c := text[at]; c >= ' ' && c < 0x7f || c == '\n' || c == '\t' {
			at++
			continue
		}
		_, size := utf8.DecodeRuneInString(text[at:])
		if spelled := display.Escape(text[at : at+size]); spelled != text[at:at+size] {
			out.WriteString(html.EscapeString(text[from:at]) + `<span class="unseen" title="A hidden character">` + spelled + `</span>`)
			from = at + size
		}
		at += size
	}
	if from == 0 {
		return html.EscapeString(text)
	}
	return out.String() + html.EscapeString(text[from:])
}

// Cut keeps at most so many lines and bytes of text, ending at a line's end where there is one.
func Cut(text string, lines, bytes int) (kept string, whole bool) {
	end := 0
	for line := range strings.Lines(text) {
		if lines--; lines < 0 || end+len(line) > bytes {
			if end == 0 {
				for end = min(bytes, len(text)-1); end > 0 && !utf8.RuneStart(text[end]); {
					end--
				}
			}
			return text[:end], false
		}
		end += len(line)
	}
	return text, true
}
