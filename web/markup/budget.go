package markup

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"
)

// A few kilobytes of Markdown can ask for gigabytes. Each stage is measured before the next, and such a file is shown as text.

const (
	// The parser may read again this many bytes for each byte of room.
	rescans = 32
	// lineSteps is what passing a line's end costs it, in bytes.
	lineSteps = 16
	// Each stage may make growth times the file's size, and spare bytes more.
	growth, spare = 8, 64 << 10
	// elementSize is the least that an element takes when written.
	elementSize = len("<b></b>")
)

// isCostly looks for deep nesting, which the parser scans again and again, and for short rows, which it pads.
func isCostly(source string, room int) bool {
	var steps, cells, columns, deepest int64
	for line := range strings.Lines(source) {
		if strings.Trim(line, " \t\n") == "" {
			columns = 0
		} else if strings.Trim(line, "|-:> \t\n\v\f\r") == "" {
			columns = max(columns, int64(strings.Count(line, "|")))
		}
		content := strings.TrimLeft(line, ">-+*0123456789.) \t")
		nesting := int64(len(line) - len(content))
		steps, deepest = steps+nesting*nesting, max(deepest, nesting)
		if strings.TrimSpace(content) == "" {
			steps += deepest * lineSteps // a blank line is offered to each list that is open
		}
		cells += columns
	}
	return steps > int64(room)*rescans || cells > int64(room/elementSize)
}

// meter comes before the inline parsers. At each mark they may search the whole paragraph for its partner, so it charges that much.
type meter struct{}

// stepsLeft is the key of the meter's balance, an *int, in a parser's context.
var stepsLeft = parser.NewContextKey()

func (meter) Trigger() []byte { return []byte("*_~`![]<") }

// Parse makes nothing while there are steps left, and then takes each line whole, which leaves the others no work.
func (meter) Parse(paragraph ast.Node, reader text.Reader, context parser.Context) ast.Node {
	left, lines := context.Get(stepsLeft).(*int), paragraph.Lines()
	if *left >= 0 {
		*left -= lines.At(lines.Len()-1).Stop - lines.At(0).Start + lineSteps*lines.Len()
		return nil
	}
	_, rest := reader.PeekLine()
	reader.AdvanceLine()
	return ast.NewTextSegment(rest)
}

// parseWithin gives nil for a file that costs more than its room allows.
func parseWithin(markdown []byte, room int) ast.Node {
	left, context := room*rescans, parser.NewContext()
	context.Set(stepsLeft, &left)
	tree := converter().Parser().Parse(text.NewReader(markdown), parser.WithContext(context))
	if left < 0 || addressBytes(tree) > room {
		return nil
	}
	return tree
}

// addressBytes counts a reference's address and title at each use.
func addressBytes(tree ast.Node) (size int) {
	_ = ast.Walk(tree, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error
		if link, ok := n.(*ast.Link); ok && entering {
			size += len(link.Destination) + len(link.Title)
		} else if image, ok := n.(*ast.Image); ok && entering {
			size += len(image.Destination) + len(image.Title)
		}
		return ast.WalkContinue, nil
	})
	return size
}

// elementBytes counts every copy of an element that was left open, which HTML opens again in each paragraph.
func elementBytes(root *html.Node) (size int) {
	for n := range root.Descendants() {
		if n.Type == html.ElementNode {
			size += elementSize + len(attribute(n, "href"))
		}
	}
	return size
}
