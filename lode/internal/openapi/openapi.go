// Package openapi has the parts of OpenAPI 3.1 that lode's APIs need, with
// schemas taken from Go types.
package openapi

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"
)

type (
	// A Document describes one API.
	Document struct {
		OpenAPI    string                           `json:"openapi"`
		Info       map[string]string                `json:"info"`
		Servers    []map[string]string              `json:"servers"`
		Paths      map[string]map[string]*Operation `json:"paths"`
		Components components                       `json:"components"`

		Types *Schemas `json:"-"`
	}
	components struct {
		Schemas         jsonschema.Definitions       `json:"schemas"`
		SecuritySchemes map[string]map[string]string `json:"securitySchemes"`
	}
	// An Operation is one method on one path.
	Operation struct {
		ID          string                `json:"operationId"`
		Summary     string                `json:"summary"`
		Parameters  []Parameter           `json:"parameters,omitzero"`
		RequestBody *Payload              `json:"requestBody,omitzero"`
		Responses   map[string]Payload    `json:"responses"`
		Security    []map[string][]string `json:"security,omitzero"`

		types *Schemas
	}
	// A Parameter is a value in the path, the query or a header.
	Parameter struct {
		Name        string             `json:"name"`
		In          string             `json:"in"`
		Description string             `json:"description,omitzero"`
		Required    bool               `json:"required,omitzero"`
		Schema      *jsonschema.Schema `json:"schema"`
	}
	// A Payload is a request's body or a response.
	Payload struct {
		Description string            `json:"description,omitzero"`
		Required    bool              `json:"required,omitzero"`
		Content     map[Media]content `json:"content,omitzero"`
	}
	content struct {
		Schema *jsonschema.Schema            `json:"schema"`
		Events map[string]*jsonschema.Schema `json:"x-events,omitzero"`
	}
)

// A Media stands for a body that is not JSON.
type Media string

// A Stream stands for a body that is a series of JSON values. Events has a
// value of the type of each, by name.
type Stream struct {
	Media  Media
	Events map[string]any
}

// Number describes a whole number in the query.
func Number(name, description string) Parameter {
	return Parameter{Name: name, In: "query", Description: description, Schema: &jsonschema.Schema{Type: "integer", Minimum: "0"}}
}

// Query describes text in the query.
func Query(name, description string) Parameter {
	return Parameter{Name: name, In: "query", Description: description, Schema: &jsonschema.Schema{Type: "string"}}
}

// Header describes a request's header.
func Header(name, description string) Parameter {
	return Parameter{Name: name, In: "header", Description: description, Schema: &jsonschema.Schema{Type: "string"}}
}

// New returns a document with no operations.
func New(title, description string) Document {
	types := newSchemas()
	return Document{
		OpenAPI: "3.1.0",
		Info:    map[string]string{"title": title, "version": "0", "description": description},
		Paths:   map[string]map[string]*Operation{},
		Components: components{
			Schemas:         types.defs,
			SecuritySchemes: map[string]map[string]string{"token": {"type": "http", "scheme": "bearer"}},
		},
		Types: types,
	}
}

// Add adds an operation, whose parameters are the path's wildcards and then params.
func (d Document) Add(method, path, id, summary string, params ...Parameter) *Operation {
	op := &Operation{ID: id, Summary: summary, Responses: map[string]Payload{}, types: d.Types}
	for segment := range strings.SplitSeq(path, "/") {
		if name, ok := strings.CutPrefix(strings.TrimSuffix(segment, "}"), "{"); ok {
			op.Parameters = append(op.Parameters, Parameter{Name: name, In: "path", Required: true, Schema: &jsonschema.Schema{Type: "string"}})
		}
	}
	op.Parameters = append(op.Parameters, params...)
	if d.Paths[path] == nil {
		d.Paths[path] = map[string]*Operation{}
	}
	d.Paths[path][strings.ToLower(method)] = op
	return op
}

// ServedTo returns d with the prefix under which r asked for it at path.
func (d Document) ServedTo(r *http.Request, path string) Document {
	prefix := ""
	if asked, err := url.ParseRequestURI(r.RequestURI); err == nil { // which StripPrefix leaves whole
		prefix = strings.TrimSuffix(asked.EscapedPath(), path)
	}
	d.Servers = []map[string]string{{"url": cmp.Or(prefix, "/")}}
	return d
}

// NeedToken says that the operation takes a bearer token.
func (op *Operation) NeedToken() { op.Security = []map[string][]string{{"token": {}}} }

// Take describes the request's body: a [Media], or a value of its JSON's type.
func (op *Operation) Take(body any) {
	op.RequestBody = &Payload{Required: true, Content: op.contentOf(body)}
}

// Respond describes a response, whose body may also be a [Stream] or nil.
func (op *Operation) Respond(status int, body any) {
	op.Responses[strconv.Itoa(status)] = Payload{Description: http.StatusText(status), Content: op.contentOf(body)}
}

// Otherwise describes every response that is not described by its status.
func (op *Operation) Otherwise(body any) {
	op.Responses["default"] = Payload{Description: "A refusal or a fault", Content: op.contentOf(body)}
}

func (op *Operation) contentOf(body any) map[Media]content {
	text := content{Schema: &jsonschema.Schema{Type: "string"}}
	switch body := body.(type) {
	case nil:
		return nil
	case Media:
		return map[Media]content{body: text}
	case Stream:
		text.Events = map[string]*jsonschema.Schema{}
		for name, data := range body.Events {
			text.Events[name] = op.types.of(data)
		}
		return map[Media]content{body.Media: text}
	}
	return map[Media]content{"application/json": {Schema: op.types.of(body)}}
}
