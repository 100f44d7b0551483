package server

import (
	"fmt"
	"net/http"

	"orrery.internal/orrery/internal/api"
	"orrery.internal/orrery/web"
)

// Site is the settings for the website.
type Site struct {
	SiteName string `placeholder:"NAME" help:"What the website calls itself. By default, Orrery."`
	SiteLogo string `placeholder:"FILE" help:"The website's logo: an SVG, PNG, JPEG or WebP file of up to 256 KB."`
}

// handler serves the API and the website.
func (s *server) handler(parts api.Parts) (http.Handler, error) {
	site, err := web.New(s.SiteName, s.SiteLogo)
	if err != nil {
		return nil, fmt.Errorf("--site-logo: %w", err)
	}
	return api.New(parts, site.AddPages), nil
}
