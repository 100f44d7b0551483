package markup

import (
	"path"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

// colouringTime bounds the work on one file or README, since some input makes a lexer crawl. What is left stays plain.
const colouringTime = time.Second

// Lines is a file as HTML, coloured by its name or its #! line, one string for each line.
func Lines(name, text string) []string {
	lexer := lexers.Match(path.Base(name))
	if first, _, _ := strings.Cut(text, "\n"); lexer == nil && strings.HasPrefix(first, "#!") {
		lexer = lexerOfInterpreter(first)
	}
	return colour(lexer, text, time.Now().Add(colouringTime))
}

func lexerOfInterpreter(line string) chroma.Lexer {
	for _, known := range [][2]string{{"python", "python"}, {"node", "javascript"}, {"ruby", "ruby"}, {"perl", "perl"}, {"sh", "bash"}} {
		if strings.Contains(line, known[0]) {
			return lexers.Get(known[1])
		}
	}
	return nil
}

// colour takes only lengths from the lexer, and the text from the file, so a lexer cannot change or drop what is shown.
func colour(lexer chroma.Lexer, text string, deadline time.Time) (lines []string) {
	var line strings.Builder
	write := func(class, piece string) {
		for part := range strings.Lines(piece) {
			part, ends := strings.CutSuffix(part, "\n")
			if class == "" || part == "" {
				line.WriteString(Exact(part))
			} else {
				line.WriteString(`<span class="` + class + `">` + Exact(part) + `</span>`)
			}
			if ends {
				lines = append(lines, line.String())
				line.Reset()
			}
		}
	}
	if lexer != nil && time.Now().Before(deadline) {
		if next, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, text); err == nil {
			class, length := "", 0
			for token := next(); token != chroma.EOF && strings.HasPrefix(text[length:], token.Value) && time.Now().Before(deadline); token = next() {
				if its := classOf(token.Type); its != class {
					write(class, text[:length])
					class, text, length = its, text[length:], 0
				}
				length += len(token.Value)
			}
			write(class, text[:length])
			text = text[length:]
		}
	}
	if write("", text); line.Len() > 0 {
		lines = append(lines, line.String())
	}
	return lines
}

// classOf is short, since a file has thousands: comment, keyword, string, number, function and variable.
func classOf(t chroma.TokenType) string {
	switch {
	case t.InCategory(chroma.Comment):
		return "c"
	case t.InCategory(chroma.Keyword), t == chroma.GenericHeading, t == chroma.GenericSubheading:
		return "k"
	case t.InSubCategory(chroma.LiteralString):
		return "s"
	case t.InSubCategory(chroma.LiteralNumber):
		return "n"
	case t == chroma.NameFunction, t == chroma.NameClass, t == chroma.NameTag, t == chroma.NameBuiltin:
		return "f"
	case t == chroma.NameVariable, t == chroma.NameAttribute, t == chroma.NameDecorator:
		return "v"
	}
	return ""
}
