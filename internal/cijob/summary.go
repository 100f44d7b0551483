package cijob

import (
	"errors"
	"fmt"
	"html"
	"os"
	"strings"

	"orrery.internal/orrery/internal/display"
)

// Summary is a list for the page of a GitHub Actions run. It is one line of HTML, inside which
// GitHub reads no Markdown, and its texts are code, in which it makes no links or mentions.
type Summary struct{ items strings.Builder }

// Add adds an item. link may be empty.
func (s *Summary) Add(label, text, link string) {
	text = "<code>" + asText(text) + "</code>"
	if strings.HasPrefix(link, "https://") || strings.HasPrefix(link, "http://") {
		text = fmt.Sprintf(`<a href="%s">%s</a>`, asText(link), text)
	}
	fmt.Fprintf(&s.items, "<li>%s %s</li>", asText(label), text)
}

// Explain adds a remark below the last item.
func (s *Summary) Explain(text string) {
	fmt.Fprintf(&s.items, "<ul><li><code>%s</code></li></ul>", asText(text))
}

func asText(text string) string { return html.EscapeString(display.Escape(text)) }

// Write appends the list to the job's summary, if it has one.
func (s *Summary) Write() error {
	name := os.Getenv("GITHUB_STEP_SUMMARY")
	if name == "" {
		return nil
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644) //nolint:gosec // the runner names it
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "\n<ul>%s</ul>\n\n", &s.items)
	return errors.Join(err, file.Close())
}
