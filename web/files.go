package web

import (
	"fmt"
	"io"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/textfile"
	"orrery.internal/orrery/internal/wire"
	"orrery.internal/orrery/web/markup"
)

const (
	entriesPerPage = 500
	// A page shows this much of a file, and links to the rest.
	shownLines, shownBytes = 2000, 96 << 10
)

// errIfRevoked keeps a recalled release's files off the site, even for its reviewers.
func errIfRevoked(r *wire.Release) error {
	if r != nil && r.State == wire.StateRevoked {
		return fault.Gone.Errorf("the release %s has been revoked, so its files are not shown", r.Version)
	}
	return nil
}

func (v *visit) files() (*subject, *catalog.Files, error) {
	s, err := v.outline(v.param("version"))
	if err == nil {
		err = errIfRevoked(s.release)
	}
	if err != nil {
		return nil, nil, err
	}
	files, err := v.Catalog.Files(v.ctx(), v.caller, s.ref)
	return s, files, err
}

// entry is a file in a folder, or a folder of so many files.
type entry struct {
	name       string
	size       int64
	files      int
	executable bool
}

// below is the files in a folder, at any depth. They are neighbours in the list, and "0" follows "/".
func below(files *catalog.Files, dir string) []card.File {
	if dir == "" {
		return files.List
	}
	from, _ := files.Find(dir + "/")
	to, _ := files.Find(dir + "0")
	return files.List[from:to]
}

// entriesOf has the folders first.
func entriesOf(files *catalog.Files, dir string) []entry {
	var folders, plain []entry
	for rest := below(files, dir); len(rest) > 0; {
		name, _, isFolder := strings.Cut(strings.TrimPrefix(rest[0].Path[len(dir):], "/"), "/")
		if !isFolder {
			plain, rest = append(plain, entry{name: name, size: rest[0].Size, executable: rest[0].Executable}), rest[1:]
			continue
		}
		n := len(below(files, strings.TrimPrefix(dir+"/"+name, "/")))
		folders, rest = append(folders, entry{name: name, files: n}), rest[n:]
	}
	return append(folders, plain...)
}

func showFiles(v *visit) error {
	s, files, err := v.files()
	if err != nil {
		return err
	}
	name := strings.Trim(v.param("*"), "/")
	if at, found := files.Find(name); found {
		content, err := v.drawFile(s, files, files.List[at], hasPreview(name) && v.asked("view") == "preview")
		if err != nil {
			return err
		}
		return v.show(filePage(v, s, files.List[at], content))
	}
	if name != "" && len(below(files, name)) == 0 {
		return fault.NotFound.Errorf("%s %s has no file %.200q", s.Name, s.ref.Version, name)
	}
	listing, err := v.fragments.get(v.ctx(), fmt.Sprintln("folder", s.ref, s.release.Fingerprint, v.offset(), name), func() (templ.Component, error) {
		return folderListing(v.Site, s.ref, name, entriesOf(files, name), v.offset()), nil
	})
	if err != nil {
		return err
	}
	return v.show(folderPage(v, s, name, listing))
}

func isMarkdown(name string) bool {
	return slices.Contains([]string{".md", ".markdown", ".mdc"}, strings.ToLower(path.Ext(name)))
}

// hasPreview is for text that can also be drawn.
func hasPreview(name string) bool { return isMarkdown(name) || imageType(name) == imageTypes[".svg"] }

// drawFile goes by the file's bytes, not its name, so that a script cannot pass for an image.
func (v *visit) drawFile(s *subject, files *catalog.Files, file card.File, preview bool) (templ.Component, error) {
	return v.fragments.get(v.ctx(), fmt.Sprintln("file", s.ref, s.release.Fingerprint, preview, file.Path), func() (templ.Component, error) {
		start, err := files.Read(v.ctx(), file.Path, shownBytes+1)
		if err != nil {
			return nil, err
		}
		text, whole := markup.Cut(string(start), shownLines, shownBytes)
		switch {
		case imageType(file.Path) != "" && (preview || textfile.IsBinary(start)):
			return imageFile(v.Site, s.ref, file), nil
		case textfile.IsBinary(start):
			return binaryFile(v.Site, s.ref, file), nil
		case preview:
			return document(v.Site, s.ref, file, markup.Markdown(text, v.placeOf(s.ref, files, file.Path)), whole), nil
		}
		return sourceLines(v.Site, s.ref, file, markup.Lines(file.Path, text), whole), nil
	})
}

func (s *Site) placeOf(ref catalog.Ref, files *catalog.Files, file string) markup.Place {
	return markup.Place{
		Path: file,
		Page: func(target string) string {
			if target == "." {
				target = ""
			}
			if _, found := files.Find(target); found && hasPreview(target) {
				return s.base + filePath(ref, target) + "?view=preview"
			} else if found || len(below(files, target)) > 0 {
				return s.base + filePath(ref, target)
			}
			return ""
		},
		Raw: func(target string) string {
			if _, found := files.Find(target); found && imageType(target) != "" {
				return s.base + rawPath(ref, target)
			}
			return ""
		},
	}
}

var readmeNames = []string{"readme.md", "readme.markdown", "readme", "readme.txt", "readme.rst"}

// readme is nil for a release that has none.
func (v *visit) readme(s *subject) (templ.Component, error) {
	if !s.isOpen {
		return nil, nil
	}
	files, err := v.Catalog.Files(v.ctx(), v.caller, s.ref)
	if err != nil {
		return nil, err
	}
	best, rank := card.File{}, len(readmeNames)
	for _, file := range files.List {
		if len(file.Path) <= len("readme.markdown") {
			if at := slices.Index(readmeNames, strings.ToLower(file.Path)); at >= 0 && at < rank {
				best, rank = file, at
			}
		}
	}
	if best.Size == 0 {
		return nil, nil
	}
	content, err := v.drawFile(s, files, best, isMarkdown(best.Path))
	return readmeBox(v.Site, s.ref, best, content), err
}

// sendRaw serves an author's file as an image, as plain text or as a download, and never so that it can run.
func sendRaw(v *visit) error {
	_, files, err := v.files()
	if err != nil {
		return err
	}
	file, err := files.Open(v.ctx(), v.param("*"))
	if err != nil {
		return err
	}
	defer file.Close()
	header, mediaType := v.w.Header(), imageType(file.Info.Path)
	if mediaType == "" {
		start, err := io.ReadAll(io.NewSectionReader(file, 0, textfile.Sniffed))
		if err != nil {
			return err
		}
		if mediaType = "text/plain; charset=utf-8"; textfile.IsBinary(start) {
			mediaType = "application/octet-stream"
			header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(file.Info.Path)}))
		}
	}
	header.Set("Content-Type", mediaType)
	header.Set("Content-Security-Policy", inertPolicy)
	header.Set("Cross-Origin-Resource-Policy", "same-origin") // or another site could tell which private plugins exist
	header.Set("Cache-Control", "private, no-cache")          // a recall, or a lost role, holds at once
	header.Set("Etag", `"`+file.Info.SHA256+`"`)
	http.ServeContent(v.w, v.r, "", time.Time{}, file)
	return nil
}
