// Package version names releases and matches them against ranges.
//
// The first content seen under a declared version takes that version as its name. The next is
// "1.2.0+r2", then "1.2.0+r3". No declared version counts as "0.0.0".
package version

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
)

const maxLength = 100

// None stands for no declared version.
const None = "0.0.0"

var unsafeRun = regexp.MustCompile(`[^A-Za-z0-9._+-]+`)

// Declared makes what an author wrote fit in a URL and a signed comment.
func Declared(written string) string {
	safe := strings.Trim(unsafeRun.ReplaceAllString(written, "-"), "._+-")
	if len(safe) > maxLength {
		safe = strings.TrimRight(safe[:maxLength], "._+-")
	}
	if safe == "" {
		return None
	}
	return safe
}

// Name is the name of the nth content seen under a declared version, counting from 1.
func Name(declared string, n int) string {
	switch {
	case n == 1:
		return declared
	case strings.Contains(declared, "+"): // semver allows one "+"
		return fmt.Sprintf("%s.r%d", declared, n)
	}
	return fmt.Sprintf("%s+r%d", declared, n)
}

// Version is a release's name, parsed once.
type Version struct {
	Name   string
	semver *semver.Version
}

// Parse never fails: a name that is not semver is only equal to itself.
func Parse(name string) Version {
	parsed, _ := semver.NewVersion(name)
	return Version{name, parsed}
}

// IsExact reports whether text is one whole semver version, such as 1.2.0, and not a range.
func IsExact(text string) bool {
	_, err := semver.StrictNewVersion(text)
	return err == nil
}

// Compare orders two semver versions, and gives 0 if either is not one.
func (v Version) Compare(other Version) int {
	if v.semver == nil || other.semver == nil {
		return 0
	}
	return v.semver.Compare(other.semver)
}

// Outranks reports whether v, published later, takes the place of a hosted plugin's latest release:
// stable versions come before pre-releases, those before what is not semver, and then the higher wins.
func (v Version) Outranks(latest Version) bool {
	class := func(v Version) int {
		switch {
		case v.semver == nil:
			return 0
		case v.semver.Prerelease() != "":
			return 1
		}
		return 2
	}
	return cmp.Or(cmp.Compare(class(v), class(latest)), v.Compare(latest)) >= 0
}

// Range is a semver range, such as "^1.2" or ">=1 <3", or one release's exact name.
type Range struct {
	text        string
	constraints *semver.Constraints
	// judged, if set, has the answers so far, by name.
	judged map[string]bool
}

// ParseRange refuses text that is neither a range nor a possible name.
func ParseRange(text string) (Range, error) {
	text = strings.TrimSpace(text)
	constraints, err := semver.NewConstraint(text)
	isName := text != "" && !unsafeRun.MatchString(text)
	if err != nil && !isName {
		return Range{}, fmt.Errorf("%q is neither a version nor a range such as ^1.2 or \">=1 <3\"", text)
	}
	// Semver ignores what follows "+", but here it tells two contents apart.
	if err != nil || isName && strings.Contains(text, "+") {
		constraints = nil
	}
	return Range{text: text, constraints: constraints}, nil
}

// Remembering is the same range for one goroutine's many questions, which mostly repeat a few names.
func (r Range) Remembering() Range {
	r.judged = map[string]bool{}
	return r
}

func (r Range) holds(v Version) bool {
	held, known := r.judged[v.Name]
	if !known {
		if held = v.semver != nil && r.constraints != nil && r.constraints.Check(v.semver); r.judged != nil {
			r.judged[v.Name] = held
		}
	}
	return held
}

// Has reports whether the range would choose this name, were it the only one.
func (r Range) Has(name string) bool { return name == r.text || r.holds(Parse(name)) }

// Candidate is a release that a Range may choose.
type Candidate struct {
	Version Version
	// ExactOnly keeps a release out of ranges, as when it is yanked or its branch retreated from it.
	ExactOnly bool
}

// Best returns the index of the candidate with exactly this name or else of the highest in range,
// and -1 if there is none. Candidates come newest first; the newest wins among equal versions.
func (r Range) Best(candidates []Candidate) int {
	best := -1
	for i, c := range candidates {
		if c.Version.Name == r.text {
			return i
		}
		if !c.ExactOnly && r.holds(c.Version) && (best < 0 || c.Version.Compare(candidates[best].Version) > 0) {
			best = i
		}
	}
	return best
}
