package frontmatter_test

import (
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"orrery.internal/orrery/internal/frontmatter"
	"orrery.internal/orrery/internal/seeded"
)

func TestHead(t *testing.T) {
	for text, want := range map[string]string{
		"---\na: b\n---\nbody\n---\n": "a: b\n",
		"\n--- \r\na: b\r\n--- ":      "a: b\r\n",
		"---\ra: b\rc: d\r---\rbody":  "a: b\nc: d\n",
		"---\na: b\r---\rc: d\n---\n": "a: b\r---\rc: d\n",
		"---\na: b---c":               "a: b",
		"---\na: b":                   "",
		"body\n---\na: b\n---\n":      "",
	} {
		if got := frontmatter.Head(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestParse(t *testing.T) {
	for head, want := range map[string]string{
		"k: 1.10":                      "1.10",
		"K: a # note":                  "a",
		"k: a\t# note":                 "a",
		"k: Use when: asked":           "Use when: asked",
		"k: [a] [b]":                   "[a] [b]",
		`k: "a\tb"`:                    "a\tb",
		"k: 'it''s'":                   "it's",
		"k: |\n  a\n  b\nx: y":         "a\nb",
		"k: >-\n  a\n  b":              "a b",
		"k:\n- a\n- {b: 1}":            `["a",{"b":"1"}]`,
		"x: &v a\nk: *v":               "a",
		"x: &v {k: a}\n<<: *v":         "a",
		"? [k]\n: a":                   "a",
		"  k: a":                       "a",
		"x: y\rk: a":                   "a",
		"k: a\nk: b":                   "a | b",
		"x: \"quoted\nk: a\nend: \"\n": "a",
		"x:\n  k: a":                   "",
	} {
		fields, err := frontmatter.Parse(head, "k")
		var got []string
		for _, field := range fields {
			got = append(got, field.Value.Text())
		}
		if strings.Join(got, " | ") != want || err != nil {
			t.Errorf("%q: got %q (%v), want %q", head, got, err, want)
		}
	}
}

// checkAgainstYAML fails if the real parser finds words under the key k that Parse does not.
func checkAgainstYAML(t interface{ Errorf(string, ...any) }, head string) {
	fields, err := frontmatter.Parse(head, "k")
	var want struct{ K yaml.Node }
	if err != nil || yaml.Unmarshal([]byte(head), &want) != nil || want.K.Tag != "!!str" {
		return
	}
	if !slices.ContainsFunc(fields, func(field frontmatter.Field) bool {
		return slices.Equal(strings.Fields(field.Value.Text()), strings.Fields(want.K.Value))
	}) {
		t.Errorf("%q: got %+v, want %q", head, fields, want.K.Value)
	}
}

func TestFindsWhatYAMLFinds(t *testing.T) {
	pieces := []string{"\nk: ", "\nk:", "\nx: ", "\n", "\n  ", "a", " ", "\t", `"`, "'", "#", "|", ">", "&v ", "*v", "- ", ": ", "{", "}", `\`}
	seeded.Check(t, func(t *rapid.T) {
		checkAgainstYAML(t, "k: "+strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), ""))
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"k: a\nx: b", "k: |\n  a\n", "x: &v a\nk: *v", "k: \"a\nx: b\"", "{k: a}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, head string) { checkAgainstYAML(t, head) })
}
