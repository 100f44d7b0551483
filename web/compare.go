package web

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/wire"
	"orrery.internal/orrery/web/markup"
)

const (
	changesPerPage = 60
	// Among other files, one shows at most diffLines, and all of them diffBytes. Alone it is whole.
	diffLines, diffBytes = 400, 120 << 10
)

func showComparison(v *visit) error {
	s, err := v.outline(v.asked("to"))
	if err != nil {
		return err
	}
	query := wire.CompareQuery{From: plusAgain(v.asked("from")), To: s.ref.Version, Path: v.query.Get("path")}
	c, err := v.Catalog.Compare(v.ctx(), v.caller, s.Marketplace, s.Name, query)
	if err != nil {
		return err
	}
	drawn, err := v.comparison(s.ref, c, query.Path, v.offset())
	if err != nil {
		return err
	}
	return v.show(comparePage(v, s, c, drawn))
}

// fromOf is the release that was compared with, which is empty for a first one.
func fromOf(c *wire.Comparison) wire.Release { return *cmp.Or(c.From, &wire.Release{}) }

func (v *visit) comparison(ref catalog.Ref, c *wire.Comparison, only string, offset int) (templ.Component, error) {
	if err := cmp.Or(errIfRevoked(c.From), errIfRevoked(&c.To)); err != nil {
		return nil, err
	}
	from, offset := fromOf(c), min(offset, len(c.Files))
	key := fmt.Sprintln("compare", ref, c.To.Fingerprint, from.Version, from.Fingerprint, offset, only)
	return v.fragments.get(v.ctx(), key, func() (templ.Component, error) {
		view := comparisonView{v.Site, c, ref, comparePath(ref.Marketplace, ref.Plugin, from.Version, ref.Version)}
		if only != "" {
			return view.alone(), nil
		}
		return view.all(offset), nil
	})
}

// comparisonView draws the difference of two releases: powers first, then files.
type comparisonView struct {
	*Site
	*wire.Comparison
	ref  catalog.Ref
	path string
}

// splitPowers sets the parts of the card apart from the files, which have no detail. It leaves out only changed files,
// which later pages show.
func splitPowers(powers []card.Change) (parts, files []card.Change, later int) {
	for _, change := range powers {
		switch {
		case change.Before != "" || change.After != "":
			parts = append(parts, change)
		case len(files) < changesPerPage || onlyItsUse(change):
			files = append(files, change)
		default:
			later++
		}
	}
	return parts, files, later
}

// onlyItsUse is for a file that is as it was, and so has no diff, but has become code or ceased to be.
func onlyItsUse(change card.Change) bool { return change.Kind == "use of" }

// shownFile is a changed file, with as much of its diff as there is room for.
type shownFile struct {
	wire.FileChange
	lines          []diffLine
	added, removed int
	whole          bool
}

type diffLine struct {
	class, old, new, text string
	// other is the line that it replaces or is replaced by, if there is one.
	other string
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)(?:,\d+)? \+(\d+)`)

// showFile takes the lines that it shows from room.
func showFile(change wire.FileChange, lines int, room *int) shownFile {
	file, diff := shownFile{FileChange: change}, change.Diff
	if at := strings.Index(diff, "\n@@ "); at >= 0 && !strings.HasPrefix(diff, "@@ ") {
		diff = diff[at+1:]
	}
	file.added, file.removed = strings.Count(diff, "\n+"), strings.Count(diff, "\n-")
	diff, file.whole = markup.Cut(diff, lines, *room)
	*room -= len(diff)
	var before, after int
	for text := range strings.Lines(diff) {
		text = strings.TrimSuffix(text, "\n")
		l := diffLine{text: text[min(1, len(text)):]}
		if header := hunkHeader.FindStringSubmatch(text); header != nil {
			before, _ = strconv.Atoi(header[1])
			after, _ = strconv.Atoi(header[2])
			l = diffLine{class: "hunk", text: text}
		} else if strings.HasPrefix(text, `\`) {
			l.class = "hunk"
		} else {
			if l.class = "del"; !strings.HasPrefix(text, "-") {
				l.class, l.new, after = "ins", strconv.Itoa(after), after+1
			}
			if !strings.HasPrefix(text, "+") {
				l.old, before = strconv.Itoa(before), before+1
			}
			if l.old != "" && l.new != "" {
				l.class = ""
			}
		}
		file.lines = append(file.lines, l)
	}
	pairLines(file.lines)
	return file
}

// pairLines matches a run of removed lines with the run of added ones after it, if they are equally long.
func pairLines(lines []diffLine) {
	run := func(class string) []diffLine {
		n := 0
		for n < len(lines) && lines[n].class == class {
			n++
		}
		taken := lines[:n]
		lines = lines[n:]
		return taken
	}
	for len(lines) > 0 {
		run("")
		run("hunk")
		if removed, added := run("del"), run("ins"); len(removed) == len(added) {
			for i := range removed {
				removed[i].other, added[i].other = added[i].text, removed[i].text
			}
		}
	}
}

func (view comparisonView) page(offset int) (files []shownFile) {
	room := diffBytes
	for _, change := range onPage(view.Files, offset, changesPerPage) {
		files = append(files, showFile(change, diffLines, &room))
	}
	return files
}

// link is to this comparison, with one more value in its query.
func (view comparisonView) link(name, value string) templ.SafeURL {
	return view.to(view.path + "&" + with("", name, value)[1:])
}

// fileLink leads to a changed file: on this page, or by itself.
func (view comparisonView) fileLink(change card.Change, shown []shownFile) templ.SafeURL {
	if onlyItsUse(change) {
		return view.to(filePath(view.ref, change.Name))
	}
	if i := slices.IndexFunc(shown, func(file shownFile) bool { return file.Path == change.Name }); i >= 0 {
		return templ.SafeURL("#file-" + strconv.Itoa(i))
	}
	return view.link("path", change.Name)
}

// holder is the release that has a changed file.
func (view comparisonView) holder(file *shownFile) catalog.Ref {
	ref := view.ref
	if file.Kind == "removed" {
		ref.Version = view.From.Version
	}
	return ref
}

var actionTones = map[string]string{string(card.Added): "tag good", string(card.Removed): "tag bad"}

// changeTone keeps a new warning from looking like good news.
func changeTone(change card.Change) string {
	if change.Action != card.Removed && (change.Kind == "warning" || change.Kind == "unreadable part") {
		return "tag warn"
	}
	return toneOf(string(change.Action))
}

func toneOf(action string) string { return cmp.Or(actionTones[action], "tag") }
