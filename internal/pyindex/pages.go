package pyindex

import (
	"context"
	"html/template"
	"io"
	"maps"
	"slices"
	"time"

	"orrery.internal/orrery/internal/catalog"
)

// Page is one of the index's pages. As JSON it is PEP 691's form.
type Page struct {
	Meta struct {
		APIVersion string `json:"api-version"`
	} `json:"meta"`
	// The root page has Projects, and a project's page has the rest.
	Projects []Project `json:"projects,omitzero"`
	Name     string    `json:"name,omitempty"`
	Versions []string  `json:"versions,omitzero"`
	Files    []File    `json:"files,omitzero"`
}

// Project is a link on the root page.
type Project struct {
	Name string `json:"name"`
	URL  string `json:"-"`
}

// File is a link on a project's page.
type File struct {
	Name   string `json:"filename"`
	URL    string `json:"url"`
	Hashes struct {
		SHA256 string `json:"sha256"`
	} `json:"hashes"`
	RequiresPython string `json:"requires-python,omitempty"`
	Size           int64  `json:"size"`
	UploadTime     string `json:"upload-time"`
	Yanked         string `json:"yanked,omitempty"`
}

func newPage() *Page {
	page := &Page{}
	page.Meta.APIVersion = "1.1"
	return page
}

// Root lists the projects. base is the index's own address.
func (x *Index) Root(view *catalog.View, base string) *Page {
	page, projects := newPage(), x.projects(view)
	page.Projects = []Project{}
	for _, name := range slices.Sorted(maps.Keys(projects)) {
		if all := projects[name](); len(all) > 0 && all[0].Plugin.Listed {
			page.Projects = append(page.Projects, Project{name, base + name + "/"})
		}
	}
	return page
}

// Project lists one project's files.
func (x *Index) Project(ctx context.Context, view *catalog.View, base, name string) (*Page, error) {
	all, err := x.project(view, name)
	if err != nil {
		return nil, err
	}
	page := newPage()
	page.Name = all[0].file.Project
	latest := slices.IndexFunc(all, func(o offer) bool { return o.ID == o.Plugin.LatestID })
	for _, o := range all {
		m, err := x.measure(ctx, view, o)
		if err != nil {
			return nil, err
		}
		file := File{
			Name: o.file.FileName(), URL: base + o.file.Project + "/" + o.file.FileName(), RequiresPython: o.Extras.Python.Requires,
			Size: m.size, UploadTime: o.CreatedAt.UTC().Format(time.RFC3339), Yanked: o.yanked(all, latest),
		}
		file.Hashes.SHA256 = m.sha256
		page.Versions, page.Files = append(page.Versions, o.file.Version), append(page.Files, file)
	}
	return page, nil
}

var pageHTML = template.Must(template.New("").Parse(`<!DOCTYPE html>
<html><head><meta charset="utf-8"><meta name="pypi:repository-version" content="{{.Meta.APIVersion}}"><title>{{or .Name "Projects"}}</title></head><body>
{{range .Projects}}<a href="{{.URL}}">{{.Name}}</a><br>
{{end}}{{range .Files}}<a href="{{.URL}}#sha256={{.Hashes.SHA256}}"
{{- with .RequiresPython}} data-requires-python="{{.}}"{{end}}{{with .Yanked}} data-yanked="{{.}}"{{end}}>{{.Name}}</a><br>
{{end}}</body></html>
`))

// WriteHTML writes PEP 503's form.
func (p *Page) WriteHTML(w io.Writer) error { return pageHTML.Execute(w, p) }
