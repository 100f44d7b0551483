package web

import (
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"orrery.internal/orrery/internal/catalog"
)

// to is a link to one of the site's own paths.
func (s *Site) to(path string) templ.SafeURL { return templ.SafeURL(s.base + path) }

// absolute is a path as a command needs it.
func (s *Site) absolute(path string) string { return s.PublicURL.String() + path }

// with adds a query, given as names and values, to a path.
func with(path string, pairs ...string) string { return path + encode(url.Values{}, pairs) }

func encode(query url.Values, changes []string) string {
	for pair := range slices.Chunk(changes, 2) {
		if query.Del(pair[0]); pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	if len(query) == 0 {
		return ""
	}
	return "?" + query.Encode()
}

// pluginPath is one of a plugin's further pages. Names need no escaping.
func pluginPath(marketplace, plugin, page string) string {
	return "/p/" + marketplace + "/" + plugin + "/" + page
}

func managePath(marketplace, page string) string {
	return strings.TrimSuffix("/manage/"+marketplace+"/"+page, "/")
}

// filePath is the page of a release's file or folder, and rawPath is a file's bytes.
func filePath(ref catalog.Ref, file string) string { return inRelease(ref, "files/", file) }
func rawPath(ref catalog.Ref, file string) string  { return inRelease(ref, "raw/", file) }

func inRelease(ref catalog.Ref, view, file string) string {
	return pluginPath(ref.Marketplace, ref.Plugin, view) + url.PathEscape(ref.Version) + "/" + strings.ReplaceAll(url.PathEscape(file), "%2F", "/")
}

func comparePath(marketplace, plugin, from, to string) string {
	return with(pluginPath(marketplace, plugin, "compare"), "from", from, "to", to)
}

// isWebAddress reports whether an author's text may become a link.
func isWebAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && (address.Scheme == "https" || address.Scheme == "http") && address.Host != "" && address.User == nil
}
