package main

import (
	"context"
	"net/http"
	"strings"

	"github.com/lode-agent/lode/lode/console"
)

// mountConsole uses no ServeMux, which would redirect some of the API's paths.
func (s *service) mountConsole(context.Context) error {
	const prefix = "/console"
	api, page := s.handler, s.api.Guard(http.StripPrefix(prefix, console.New(console.Options{})))
	s.handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path+"/", prefix+"/") {
			page.ServeHTTP(w, r)
		} else {
			api.ServeHTTP(w, r)
		}
	})
	return nil
}
