package console_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode/console"
)

func TestHandler(t *testing.T) {
	handler := http.StripPrefix("/ui", console.New(console.Options{API: `/a"b`}))
	index := httptest.NewRecorder()
	handler.ServeHTTP(index, httptest.NewRequest(http.MethodGet, "/ui/", nil))
	script := regexp.MustCompile(`\w+/js/main.js`).FindString(index.Body.String())
	for _, c := range []struct {
		request      string
		status       int
		header, part string // the part is of the body, if no header is named
	}{
		{"GET /ui?x=1", 302, "Location", "./ui/"},
		{"GET /ui/", 200, "", `content="/a&#34;b/"`},
		{"GET /ui/", 200, "Content-Security-Policy", "frame-ancestors 'none'"},
		{"GET /ui/", 200, "Content-Security-Policy", "require-trusted-types-for 'script'; trusted-types 'none'"},
		{"GET /ui/js/main.js", 200, "Content-Type", "javascript"},
		{"GET /ui/js/main.js", 200, "Cache-Control", "no-cache"},
		{"GET /ui/" + script, 200, "Cache-Control", "immutable"},
		{"GET /ui/0123456789abcdef/js/main.js", 404, "", "not found"},
		{"GET /ui/js", 404, "", "not found"},
		{"GET /ui/../console.go", 404, "", "not found"},
		{"POST /ui/", 405, "Allow", "GET, HEAD"},
	} {
		method, target, _ := strings.Cut(c.request, " ")
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(method, target, nil))
		got := w.Body.String()
		if c.header != "" {
			got = w.Header().Get(c.header)
		}
		if w.Code != c.status || !strings.Contains(got, c.part) {
			t.Errorf("%s = %d with %.200q, want %d with %q", c.request, w.Code, got, c.status, c.part)
		}
	}
}
