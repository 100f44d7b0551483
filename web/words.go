package web

import (
	"cmp"
	"hash/crc32"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/a-h/templ"
	"github.com/dustin/go-humanize"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/manifest"
	"orrery.internal/orrery/internal/wire"
	"orrery.internal/orrery/web/markup"
)

// exact is an author's command, path or name, with nothing hidden.
func exact(text string) templ.Component { return templ.Raw(markup.Exact(text)) }

// prose is an author's description, or a message that may quote one.
func prose(text string) string { return markup.Prose(text) }

// brief is as much of a description as a list can show.
func brief(text string) string {
	const most = 260
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return prose(text)
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// sentence words an error for a page. One that starts with a name, such as an address, keeps its case.
func sentence(message string) string {
	if first, _, _ := strings.Cut(message, " "); !strings.ContainsAny(first, "@/.-_") {
		message = capital(message)
	}
	return prose(strings.TrimSuffix(message, ".") + ".")
}

func number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

// shortHash is enough of a commit or a fingerprint to tell it from others.
func shortHash(hash string) string {
	hash = strings.TrimPrefix(hash, "sha256:")
	return hash[:min(len(hash), 12)]
}

func categoryName(slug string) string {
	words := strings.Split(slug, "-")
	for i, word := range words {
		switch word {
		case "ai", "api", "ml", "mcp", "ui", "ux", "ci", "seo", "qa":
			words[i] = strings.ToUpper(word)
		case "devops":
			words[i] = "DevOps"
		}
	}
	return capital(strings.Join(words, " "))
}

var agentNames = map[string]string{manifest.Claude: "Claude Code"}

func agentName(agent string) string { return cmp.Or(agentNames[agent], capital(agent)) }

var kindNames = map[card.Kind]string{card.KindMCP: "MCP servers", card.KindLSP: "LSP servers"}

func kindName(kind string) string { return cmp.Or(kindNames[card.Kind(kind)], capital(kind)+"s") }

func kindRuns(kind card.Kind) bool {
	return kind == card.KindHook || kind == card.KindMCP || kind == card.KindLSP
}

var audiences = []option{
	{string(wire.AudienceMembers), "Members only", "Only the people and groups that you add."},
	{string(wire.AudienceSignedIn), "Anyone signed in", "Everyone with an account here."},
	{string(wire.AudiencePublic), "Public", "Anyone who can reach this address."},
}

var roles = []option{
	{string(wire.RoleReader), "Reader", "Finds and installs."},
	{string(wire.RolePublisher), "Publisher", "Also publishes."},
	{string(wire.RoleReviewer), "Reviewer", "Also approves and recalls."},
	{string(wire.RoleAdmin), "Admin", "All that, and settings."},
}

func labelOf(options []option, value string) string {
	for _, o := range options {
		if o.value == value {
			return o.label
		}
	}
	return value
}

// monogram gives a name without a logo its letter, and the classes of its colour and of its moon's place.
func monogram(name string) (letter, classes string) {
	sum := int(crc32.ChecksumIEEE([]byte(name)) >> 8)
	at := max(strings.IndexFunc(name, unicode.IsLetter), 0)
	return strings.ToUpper(name[at : at+1]), "logo monogram h" + strconv.Itoa(sum%8) + " a" + strconv.Itoa(sum/8%6)
}
