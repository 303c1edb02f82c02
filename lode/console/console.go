// Package console serves a web page on which a person supervises sessions and
// approves their work. The page is embedded, and talks only to package httpapi's
// routes on the same origin, so it can do nothing that its reader could not do
// with the API.
//
//	mux.Handle("/agent/", http.StripPrefix("/agent", api))
//	mux.Handle("/agent/console/", http.StripPrefix("/agent/console", api.Guard(console.New(console.Options{}))))
package console

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"html"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
)

//go:embed web
var web embed.FS

// version is a digest of the files. The page asks for them below it, so that a browser
// can keep them for good, and a reload over a bad connection takes one request.
var version = sync.OnceValue(func() string {
	digest := sha256.New()
	_ = fs.WalkDir(web, ".", func(name string, _ fs.DirEntry, _ error) error { // embedded files cannot fail
		content, _ := web.ReadFile(name) // a folder has none
		fmt.Fprintf(digest, "%s %d %s", name, len(content), content)
		return nil
	})
	return fmt.Sprintf("%.8x", digest.Sum(nil))
})

// contentPolicy lets the page load only its own files and call only its own
// origin. Images that it fetched, or that the reader chose, are blobs. With trusted
// types required and none allowed, the browser itself refuses to turn a string into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Options configure the console. Every field is optional.
type Options struct {
	// API is the path at which the API is mounted, on the console's origin.
	// The default is "..": the console is one folder below it.
	API string
}

// New returns a handler for the page and its files. Mount it with
// [http.StripPrefix]. The files hold no data, and need no authorization.
func New(opts Options) http.Handler {
	return handler{api: strings.TrimSuffix(cmp.Or(opts.API, ".."), "/") + "/"}
}

type handler struct{ api string }

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "the console takes only GET and HEAD", http.StatusMethodNotAllowed)
		return
	}
	// The page's links are relative, so its address must end in a slash. This
	// one is relative too, since a proxy may have removed a prefix.
	if requested, _, _ := strings.Cut(r.RequestURI, "?"); r.URL.Path == "" && !strings.HasSuffix(requested, "/") {
		header.Set("Location", "./"+path.Base(requested)+"/")
		w.WriteHeader(http.StatusFound)
		return
	}

	name, versioned := strings.CutPrefix(cmp.Or(strings.TrimPrefix(r.URL.Path, "/"), "index.html"), version()+"/")
	content, err := web.ReadFile("web/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	header.Set("Cache-Control", "no-cache")
	if name == "index.html" {
		content = []byte(strings.NewReplacer("{{api}}", html.EscapeString(h.api), "{{version}}", version()).Replace(string(content)))
	} else if versioned {
		header.Set("Cache-Control", "max-age=31536000, immutable")
	}
	header.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
