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

// Changed is Exact, with a mark on the words in which text differs from another line, if the two have a start or an end in common.
func Changed(text, other string) string {
	inWord := func(c byte) bool { return c >= utf8.RuneSelf || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) }
	splitsWord := func(s string, at int) bool { return at > 0 && at < len(s) && inWord(s[at-1]) && inWord(s[at]) }
	start, end := 0, 0
	for start < min(len(text), len(other)) && text[start] == other[start] {
		start++
	}
	for splitsWord(text, start) || splitsWord(other, start) {
		start--
	}
	for start+end < min(len(text), len(other)) && text[len(text)-1-end] == other[len(other)-1-end] {
		end++
	}
	for splitsWord(text, len(text)-end) || splitsWord(other, len(other)-end) {
		end--
	}
	before, changed, after := text[:start], text[start:len(text)-end], text[len(text)-end:]
	if changed == "" || strings.TrimSpace(before+after) == "" {
		return Exact(text)
	}
	return Exact(before) + "<mark>" + Exact(changed) + "</mark>" + Exact(after)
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
