package markup

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/chroma/v2/lexers"
	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"orrery.internal/orrery/internal/display"
	"orrery.internal/orrery/internal/seeded"
)

func known(prefix string) func(string) string {
	return func(path string) string {
		if slices.Contains([]string{"docs/a b.md", "logo.png", "docs/guide.md"}, path) {
			return prefix + path
		}
		return ""
	}
}

var place = Place{Path: "docs/guide.md", Page: known("/page/"), Raw: known("/raw/")}

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"[a](a%20b.md#Use)":                         `<a href="/page/docs/a b.md#md-use">a</a>`,
		"[a](/logo.png)":                            `<a href="/page/logo.png">a</a>`,
		"[a](../../../tokens)":                      `<a>a</a>`,
		"![a](../logo.png)":                         `<img src="/raw/logo.png" alt="a" loading="lazy"/>`,
		"![a](https://example.com/a.png)":           `href="https://example.com/a.png" rel="nofollow noreferrer">a</a>`,
		"\ufeff# A `b`\r\n#### C\r\n# A `b`\r\n":    `<h3 id="md-a-b">A <code>b</code></h3>` + "\n" + `<h4 id="md-c">C</h4>` + "\n" + `<h3 id="md-a-b-1">`,
		"`rm \u202ea`":                              `\u202e</span>a`,
		"a\u202eb \U0001F468\u200d\U0001F4BB":       "a\\u202eb \U0001F468\u200d\U0001F4BB",
		"```sh\nif a\n```":                          `<pre tabindex="0"><span class="k">if</span> a</pre>`,
		"</div></main><div>open":                    `<div>open</div>`,
		"---\r\nname: a\r\n---\r\nText":             `</pre>` + "\n" + `<p>Text</p>`,
		strings.Repeat("<div>", 600) + "<b>too</b>": `&lt;b&gt;too`,
	} {
		if got := Markdown(source, place); !strings.Contains(got, want) {
			t.Errorf("%.60q gave %.300s; want %s", source, got, want)
		}
	}
}

func TestMarkdownGrowsNoFasterThanItsSource(t *testing.T) {
	const n = 96 << 10
	repeat, long := strings.Repeat, "http://example.com/"+strings.Repeat("x", n/2)
	for name, source := range map[string]string{
		"a reference":  "[a]: " + long + "\n\n" + repeat("[a] ", n/8),
		"an image":     "[a]: " + long + "\n\n" + repeat("![a]", n/8),
		"short rows":   repeat("|a", n/8) + "\n" + repeat("|-", n/8) + "\n" + repeat("a\n", 2000),
		"an open link": `<p><a href="` + long + `">` + repeat("<p>x", n/8),
		"quotations":   repeat(">", n), "lists": repeat("- ", n/2) + "a", "brackets": repeat("[a](", n/4),
		"emphasis": repeat("*a_ ", n/4), "emphasis by threes": "a**b" + repeat("c* ", n/3), "emphasis over lines": repeat(repeat("*a_ ", 12)+"\n", n/49),
		"an address": repeat("a_", n/2), "open code": repeat("\\``\n", n/4), "struck text": repeat("~a_ ", n/4),
		"blank lines in lists": repeat("- ", 200) + "a" + repeat("\n", n),
	} {
		if sanitised(source) != nil {
			t.Errorf("%s was drawn", name)
		}
	}
	if got := Markdown(repeat("<h1><div>", 200)+long, place); len(got) > 2*n {
		t.Errorf("nested headings gave %d bytes", len(got))
	}
	table := "|a|b|\n|-|-|\n" + repeat("|[a plugin](https://example.com/a)|`b`|\n", 2000)
	if got := strings.Count(Markdown(table, place), "<tr>"); got != 2001 {
		t.Errorf("an honest table has %d rows", got)
	}
	if got := strings.Count(Markdown(repeat("- **a_b**: see [`c`](#c), *or* not\n", 2000), place), "<strong>"); got != 2000 {
		t.Errorf("an honest list has %d items", got)
	}
}

func pieces(all ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(all), 0, 14), func(parts []string) string { return strings.Join(parts, "") })
}

func parse(t *rapid.T, fragment string) *html.Node {
	page, err := html.Parse(strings.NewReader("<pre>\n" + fragment))
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func TestMarkdownRunsAndFetchesNothing(t *testing.T) {
	hostile := pieces(`<script>`, `</script>`, `<svg onload=a>`, `<math>`, `<noscript>`, `<style>`, `<iframe src=/>`, `<form action=/tokens>`, `<table>`, `<pre>`, `<!--`, `-->`,
		`<img src=//example.com/a onerror=a>`, `<img src="/logout" srcset=//example.com/a>`, `<img src="\\example.com">`, `![a](../logo.png)`, `![a](data:image/png,a)`, `<code>`,
		`<a href=" JavaScript:a" id=live>`, `[a](javascript:a)`, `[a](/logout)`, `<p class=card style=a data-key=a>`, `# `, "\n", "\n\n", "`", "```sh\n", `"`, `<`, `>`, `a`)
	seeded.Check(t, func(t *rapid.T) {
		got := Markdown(hostile.Draw(t, "source"), place)
		for n := range parse(t, got).Descendants() {
			if n.Type == html.ElementNode && slices.Contains(strings.Fields("script svg math noscript style iframe form"), n.Data) {
				t.Fatalf("a %s in %s", n.Data, got)
			}
			for _, a := range n.Attr {
				starts, limited := map[string][]string{
					"src": {"/raw/"}, "href": {"/page/", "#md-", "//example.com", "http"}, "id": {"md-"}, "class": {"remote", "c", "k", "s", "n", "f", "v"},
				}[a.Key]
				if limited && !slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(a.Val, start) }) || a.Val == "card" ||
					!limited && !slices.Contains([]string{"alt", "title", "rel", "loading", "tabindex"}, a.Key) {
					t.Fatalf("%s=%q in %s", a.Key, a.Val, got)
				}
			}
		}
	})
}

func TestCodeIsShownWholeWithNothingHidden(t *testing.T) {
	code := pieces("echo ", "a", "é", "è", "\"", "<b>", "&amp;", "# ", "$(", ")", "\n", "\t", "\r", "\x1b[2K", "\u202e", "\u200b", "\xff", "\x00", " ")
	seeded.Check(t, func(t *rapid.T) {
		text := code.Draw(t, "text")
		want := strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(display.Escape(text))
		for name, got := range map[string]string{
			"Exact": Exact(text), "Changed": Changed(text, code.Draw(t, "other")), "Lines": strings.Join(Lines("a.sh", text+"\n"), "\n"),
		} {
			if shown := textOf(parse(t, got)); shown != want {
				t.Fatalf("%s shows %q; want %q", name, shown, want)
			}
		}
	})
}

func TestColoursAndMarks(t *testing.T) {
	if got := colour(lexers.Get("bash"), "if a # b\n", time.Now().Add(time.Hour)); !slices.Equal(got, []string{`<span class="k">if</span> a <span class="c"># b</span>`}) {
		t.Errorf("%q", got)
	}
	if got := colour(lexers.Get("bash"), "if a\nb", time.Now()); !slices.Equal(got, []string{"if a", "b"}) {
		t.Errorf("out of time: %q", got)
	}
	if got := Changed("db --read-write 5", "db --read-only 5"); got != "db --read-<mark>write</mark> 5" {
		t.Error(got)
	}
}

func TestCut(t *testing.T) {
	for _, c := range []struct {
		text         string
		lines, bytes int
		want         string
	}{{"a\nb\n", 2, 4, "a\nb\n"}, {"a\nb\nc", 2, 9, "a\nb\n"}, {"a\nbcd\n", 9, 4, "a\n"}, {"aéé", 9, 4, "aé"}, {"a", 9, 0, ""}} {
		if got, whole := Cut(c.text, c.lines, c.bytes); got != c.want || whole != (got == c.text) {
			t.Errorf("%+v: %q, %t", c, got, whole)
		}
	}
}
