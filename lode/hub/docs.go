package hub

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"html/template"
	"os"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/internal/openapi"
)

var (
	//go:embed guide.md
	hubGuide string
	//go:embed okf.md
	okfGuide string
	//go:embed docs.html
	docsPage string
)

// writeGuides puts the guides where commands can read them.
func (h *Hub) writeGuides(context.Context) error {
	return errors.Join(
		os.MkdirAll(h.path(guidesName), 0o755),
		os.WriteFile(h.path(guidesName, "guide.md"), []byte(hubGuide), 0o644),
		os.WriteFile(h.path(guidesName, "okf.md"), []byte(okfGuide), 0o644),
	)
}

func serveGuide(text string) func(*exchange) error {
	return func(x *exchange) error {
		return x.w.Reply(x.route.status, markdownMedia, []byte(text))
	}
}

// A described is a route as the documentation shows it.
type described struct {
	Method, Path string
	Access       access
	*openapi.Operation
}

func describe() (doc openapi.Document, list []described) {
	doc = openapi.New("lode hub", "Sandboxed shell sessions on a hosted git repository.")
	for _, rt := range routes() {
		if rt.name == "" {
			continue
		}
		op := doc.Add(rt.method, rt.path, rt.name, rt.summary, rt.params...)
		if rt.request != nil {
			op.Take(rt.request)
		}
		op.Respond(rt.status, rt.response)
		op.Otherwise(api.Failure{})
		if rt.access != public {
			op.NeedToken()
		}
		list = append(list, described{rt.method, rt.path, rt.access, op})
	}
	return doc, list
}

func (x *exchange) openAPI() error { return x.reply(x.hub.document().ServedTo(x.r, x.route.path), nil) }

func (x *exchange) docs() error {
	x.w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")
	return x.w.Reply(x.route.status, htmlMedia, []byte(x.hub.page()))
}

func renderDocs() string {
	doc, list := describe()
	var page strings.Builder
	_ = template.Must(template.New("").Funcs(template.FuncMap{"type": typeOf}).Parse(docsPage)).Execute(&page, struct {
		Routes []described
		Types  jsonschema.Definitions
	}{list, doc.Components.Schemas})
	return page.String()
}

// typeOf names a schema, with a link if it is defined elsewhere on the page.
func typeOf(s *jsonschema.Schema) template.HTML {
	switch name := template.HTMLEscapeString(s.Ref[strings.LastIndex(s.Ref, "/")+1:]); {
	case name != "":
		return template.HTML(`<a href="#` + name + `">` + name + `</a>`)
	case s.Items != nil:
		return "list of " + typeOf(s.Items)
	case len(s.AnyOf) == 2:
		return typeOf(s.AnyOf[0]) + " or " + typeOf(s.AnyOf[1])
	case s.Enum != nil:
		values, _ := json.Marshal(s.Enum)
		return "one of " + template.HTML(template.HTMLEscapeString(string(values)))
	}
	return template.HTML(template.HTMLEscapeString(strings.TrimSpace(s.Type + " " + s.Format + s.ContentEncoding)))
}
