package markup

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Place says where a Markdown file is, so that its relative links lead to the files beside it.
type Place struct {
	// Path is the file's own, among its release's.
	Path string
	// Page and Raw give the address of a file's page and of its bytes, or nothing if the release has no such file.
	Page, Raw func(path string) string
}

// anchorPrefix keeps an author's headings from taking the ids of the page around them.
const anchorPrefix = "md-"

// maxAnchor keeps headings inside headings from each repeating the whole text.
const maxAnchor = 200

var converter = sync.OnceValue(func() goldmark.Markdown {
	tables := extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))
	return goldmark.New(goldmark.WithExtensions(tables, extension.Strikethrough, extension.Linkify),
		goldmark.WithParserOptions(parser.WithInlineParsers(util.Prioritized(meter{}, 0))), goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe()))
})

var policy = sync.OnceValue(func() *bluemonday.Policy {
	p := bluemonday.NewPolicy()
	p.AllowElements(strings.Fields(`h1 h2 h3 h4 h5 h6 p div br hr blockquote pre code kbd samp em strong b i del s ins sub sup
		ul ol li dl dt dd table thead tbody tfoot tr th td details summary`)...)
	p.AllowAttrs("href").OnElements("a")
	p.AllowAttrs("src", "alt").OnElements("img")
	p.AllowAttrs("width").Matching(bluemonday.Integer).OnElements("img")
	p.AllowAttrs("start").Matching(bluemonday.Integer).OnElements("ol")
	p.AllowAttrs("align").Matching(bluemonday.CellAlign).OnElements("p", "div", "th", "td")
	p.AllowAttrs("class").Matching(regexp.MustCompile(`^language-[\w+#-]{1,20}$`)).OnElements("pre")
	p.AllowURLSchemes("http", "https", "mailto")
	p.AllowRelativeURLs(true)
	return p
})

var frontMatter = regexp.MustCompile(`(?s)\A---\r?\n(.*?)\r?\n---\r?\n`)

// fence moves a block's language to its pre, since a parser copies open code elements without bound if their classes differ.
var fence = regexp.MustCompile(`<pre><code (class="[^"]*")>`)

// sanitised is nil for a file that is nested too deeply, or would take too much time or memory.
func sanitised(source string) *html.Node {
	room := growth*len(source) + spare
	if isCostly(source, room) {
		return nil
	}
	markdown := []byte(frontMatter.ReplaceAllString(source, "````yaml\n$1\n````\n"))
	tree := parseWithin(markdown, room)
	if tree == nil {
		return nil
	}
	var converted strings.Builder
	_ = converter().Renderer().Render(&converted, markdown, tree) // memory cannot fail
	root := &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div}
	// Parsing also closes what the author left open, and drops what would close the page's own elements.
	nodes, err := html.ParseFragment(strings.NewReader(policy().Sanitize(fence.ReplaceAllString(converted.String(), "<pre $1><code>"))), root)
	for _, n := range nodes {
		root.AppendChild(n)
	}
	if err != nil || elementBytes(root) > room {
		return nil
	}
	return root
}

// Markdown is a file as HTML whose headings start at h3.
func Markdown(source string, place Place) string {
	source = strings.ReplaceAll(strings.TrimPrefix(source, "\ufeff"), "\r\n", "\n")
	root := sanitised(source)
	if root == nil {
		return `<pre tabindex="0">` + Exact(source) + `</pre>`
	}
	d := document{Place: place, anchors: map[string]int{}, deadline: time.Now().Add(colouringTime)}
	d.adapt(root)
	var out strings.Builder
	for n := range root.ChildNodes() {
		_ = html.Render(&out, n) // memory cannot fail
	}
	return out.String()
}

// document fits sanitised HTML to the site.
type document struct {
	Place
	anchors map[string]int
	// outline has the author's levels of the headings that the next one may fall under.
	outline  []string
	deadline time.Time
}

func (d *document) adapt(n *html.Node) {
	switch n.DataAtom {
	case atom.Pre, atom.Code, atom.Kbd, atom.Samp:
		d.code(n)
		return
	case atom.Img:
		d.image(n)
		return
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		d.heading(n)
	case atom.A:
		d.link(n)
	case atom.Table:
		n.Attr = []html.Attribute{{Key: "tabindex", Val: "0"}} // it may scroll
	case atom.Th:
		if strings.TrimSpace(textOf(n)) == "" {
			n.Data = "td"
		}
	}
	for _, child := range slices.Collect(n.ChildNodes()) {
		d.adapt(child)
	}
	if n.Type == html.TextNode {
		n.Data = Prose(n.Data)
	}
}

func attribute(n *html.Node, key string) string {
	if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key }); i >= 0 {
		return n.Attr[i].Val
	}
	return ""
}

func textOf(n *html.Node) string {
	var text strings.Builder
	for inner := range n.Descendants() {
		if inner.Type == html.TextNode {
			text.WriteString(inner.Data)
		} else if inner.DataAtom == atom.Img {
			text.WriteString(attribute(inner, "alt"))
		}
	}
	return text.String()
}

func (d *document) code(n *html.Node) {
	var lexer chroma.Lexer
	if language, named := strings.CutPrefix(attribute(n, "class"), "language-"); named && time.Now().Before(d.deadline) {
		lexer = lexers.Get(language)
	}
	if n.Attr = nil; n.DataAtom == atom.Pre {
		n.Attr = []html.Attribute{{Key: "tabindex", Val: "0"}}
	}
	lines := colour(lexer, textOf(n), d.deadline)
	n.FirstChild, n.LastChild = nil, nil
	n.AppendChild(&html.Node{Type: html.RawNode, Data: strings.Join(lines, "\n")})
}

// heading keeps the outline, but skips no level.
func (d *document) heading(n *html.Node) {
	for len(d.outline) > 0 && d.outline[len(d.outline)-1] >= n.Data {
		d.outline = d.outline[:len(d.outline)-1]
	}
	d.outline = append(d.outline, n.Data)
	n.Data = fmt.Sprint("h", min(2+len(d.outline), 6))
	// Anchors are spelled as the forges spell them, since that is what authors link to.
	anchor := strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r):
			return unicode.ToLower(r)
		}
		return -1
	}, fmt.Sprintf("%.*s", maxAnchor, strings.TrimSpace(textOf(n))))
	if d.anchors[anchor]++; d.anchors[anchor] > 1 {
		anchor = fmt.Sprint(anchor, "-", d.anchors[anchor]-1)
	}
	n.Attr = []html.Attribute{{Key: "id", Val: anchorPrefix + anchor}}
}

// resolve gives the path in the release that a relative address names.
func (d *document) resolve(address *url.URL) string {
	if strings.HasPrefix(address.Path, "/") {
		return path.Clean(address.Path[1:])
	}
	return path.Join(path.Dir(d.Path), address.Path)
}

func isElsewhere(address *url.URL) bool { return address.Scheme != "" || address.Host != "" }

func linkElsewhere(address *url.URL) []html.Attribute {
	return []html.Attribute{{Key: "href", Val: address.String()}, {Key: "rel", Val: "nofollow noreferrer"}}
}

// link leaves only the text of one that leads out of the release's files.
func (d *document) link(n *html.Node) {
	address, err := url.Parse(attribute(n, "href"))
	n.Attr = nil
	switch {
	case err != nil || n.FirstChild == nil:
	case isElsewhere(address):
		n.Attr = linkElsewhere(address)
	case address.Path == "":
		n.Attr = []html.Attribute{{Key: "href", Val: "#" + anchorPrefix + strings.ToLower(address.Fragment)}}
	default:
		if page := d.Page(d.resolve(address)); page != "" {
			if address.Fragment != "" {
				page += "#" + anchorPrefix + strings.ToLower(address.EscapedFragment())
			}
			n.Attr = []html.Attribute{{Key: "href", Val: page}}
		}
	}
}

// image shows one of the release's own. Any other becomes its description, since fetching it would tell its host who reads the page.
func (d *document) image(n *html.Node) {
	address, err := url.Parse(attribute(n, "src"))
	description, width := Prose(cmp.Or(strings.TrimSpace(attribute(n, "alt")), "Illustration")), attribute(n, "width")
	if err == nil && !isElsewhere(address) {
		if raw := d.Raw(d.resolve(address)); raw != "" {
			n.Attr = []html.Attribute{{Key: "src", Val: raw}, {Key: "alt", Val: description}, {Key: "loading", Val: "lazy"}}
			if width != "" {
				n.Attr = append(n.Attr, html.Attribute{Key: "width", Val: width})
			}
			return
		}
	}
	n.Data, n.Attr = "span", []html.Attribute{{Key: "class", Val: "remote"}, {Key: "title", Val: "An image from outside the release is not loaded"}}
	if err == nil && isElsewhere(address) && !slices.ContainsFunc(slices.Collect(n.Ancestors()), func(a *html.Node) bool { return a.DataAtom == atom.A }) {
		n.Data, n.Attr = "a", append(n.Attr, linkElsewhere(address)...)
	}
	n.AppendChild(&html.Node{Type: html.TextNode, Data: description})
}
