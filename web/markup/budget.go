package markup

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"golang.org/x/net/html"
)

// A few kilobytes of Markdown can ask for gigabytes. Each stage is measured before the next, and such a file is shown as text.

const (
	// maxSteps is under a second of the parser's rescanning.
	maxSteps = 1 << 28
	// Each stage may make growth times the file's size, and spare bytes more.
	growth, spare = 8, 64 << 10
	// elementSize is the least that an element takes when written.
	elementSize = len("<b></b>")
)

// isCostly looks for deep nesting and open brackets, which the parser scans again and again, and for short rows, which it pads.
func isCostly(source string, room int) bool {
	var steps, cells, brackets, columns int64
	for line := range strings.Lines(source) {
		if strings.Trim(line, " \t\n") == "" {
			brackets, columns = 0, 0
		} else if strings.Trim(line, "|-:> \t\n\v\f\r") == "" {
			columns = max(columns, int64(strings.Count(line, "|")))
		}
		nesting := int64(len(line) - len(strings.TrimLeft(line, ">-+*0123456789.) \t")))
		brackets += int64(strings.Count(line, "["))
		steps += nesting*nesting + brackets*int64(len(line))
		cells += columns
	}
	return steps > maxSteps || cells > int64(room/elementSize)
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
