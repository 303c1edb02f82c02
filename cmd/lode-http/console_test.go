package main_test

import "testing"

func TestTheConsoleNeedsNoTokenButItsDataDoes(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.token = ""
	equal(t, "Location", s.do("GET", "/console", nil).want(302).header.Get("Location"), "./console/")
	contains(t, s.do("GET", "/console/", nil).want(200).body, `<meta name="lode-api" content="../">`)
	s.do("GET", "/console/js/main.js", nil).want(200)
	s.do("GET", "/consoles", nil).want(401)
	s.do("GET", "/v0/sessions", nil).want(401)
}

func TestWithoutATokenEveryPageRefusesAForeignHost(t *testing.T) {
	t.Parallel()
	s := start(t, "LODE_TOKEN=")
	for _, path := range []string{"/console/", "/metrics", "/openapi.json"} {
		s.do("GET", path, nil).want(200)
		rebound := s.request("GET", path, nil)
		rebound.Host = "site.example"
		s.send(rebound).want(403)
	}
}
