package api

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2/negotiation"

	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/pyindex"
	"orrery.internal/orrery/internal/wire"
)

const (
	pythonJSON = "application/vnd.pypi.simple.v1+json"
	pythonHTML = "application/vnd.pypi.simple.v1+html"
)

func (a *api) addPythonRoutes() {
	root := wire.PythonPath("{marketplace}")
	for pattern, h := range map[string]viewHandler{root: a.pythonRoot, root + "{project}/": a.pythonProject, root + "{project}/{file}": a.pythonFile} {
		a.get(pattern, func(w http.ResponseWriter, r *http.Request) error {
			view, err := a.view(w, r)
			if err != nil {
				return err
			}
			return h(w, r, view)
		})
	}
}

func (a *api) pythonBase(view *catalog.View) string {
	return a.PublicURL.String() + wire.PythonPath(view.Name)
}

func (a *api) pythonRoot(w http.ResponseWriter, r *http.Request, view *catalog.View) error {
	sendPythonPage(w, r, a.Python.Root(view, a.pythonBase(view)))
	return nil
}

func (a *api) pythonProject(w http.ResponseWriter, r *http.Request, view *catalog.View) error {
	page, err := a.Python.Project(r.Context(), view, a.pythonBase(view), param(r, "project"))
	if err == nil {
		sendPythonPage(w, r, page)
	}
	return err
}

func sendPythonPage(w http.ResponseWriter, r *http.Request, page *pyindex.Page) {
	const latestJSON = "application/vnd.pypi.simple.latest+json"
	header := w.Header()
	header["Cache-Control"], header["Vary"] = revalidate, []string{"Accept"}
	// A failure to write leaves no one to tell.
	switch negotiation.SelectQValue(r.Header.Get("Accept"), []string{pythonJSON, latestJSON, pythonHTML, "text/html"}) {
	case pythonJSON, latestJSON:
		header.Set("Content-Type", pythonJSON)
		_ = json.NewEncoder(w).Encode(page)
	case pythonHTML:
		header.Set("Content-Type", pythonHTML)
		_ = page.WriteHTML(w)
	default:
		header.Set("Content-Type", "text/html; charset=utf-8")
		_ = page.WriteHTML(w)
	}
}

func (a *api) pythonFile(w http.ResponseWriter, r *http.Request, view *catalog.View) error {
	file, release, err := a.Python.Open(r.Context(), view, param(r, "project"), param(r, "file"))
	if err != nil {
		return err
	}
	defer file.Close()
	if startsDownload(r) {
		view.Count(release.Release)
	}
	w.Header()["Content-Type"], w.Header()["Cache-Control"] = gzipType, immutable
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}
