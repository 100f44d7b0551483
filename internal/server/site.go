package server

import (
	"net/http"

	"orrery.internal/orrery/internal/api"
)

// Site is the settings for the website.
type Site struct{}

// handler serves the API and the website.
func (s *server) handler(parts api.Parts) (http.Handler, error) { return api.New(parts), nil }
