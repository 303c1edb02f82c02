package httpapi

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/lode-agent/lode/lode/internal/wire"
)

// ToolkitFields describe what a toolkit adds to requests and statuses. Each is
// nil or a value of a struct type, whose JSON members join the API's own. They
// are described as package github.com/invopop/jsonschema does, and required
// unless tagged omitzero or omitempty. An object that the API has already, such
// as "source", gains the members of the toolkit's.
type ToolkitFields struct {
	Create  any // POST /v0/sessions
	Message any // POST /v0/sessions/{id}/messages
	Refresh any // PUT /v0/sessions/{id}/credentials
	Status  any
}

// The parts of OpenAPI 3.1 that the API needs.
type (
	document struct {
		OpenAPI    string                          `json:"openapi"`
		Info       map[string]string               `json:"info"`
		Servers    []map[string]string             `json:"servers"`
		Paths      map[string]map[string]operation `json:"paths"`
		Components components                      `json:"components"`
	}
	components struct {
		Schemas         jsonschema.Definitions       `json:"schemas"`
		SecuritySchemes map[string]map[string]string `json:"securitySchemes"`
	}
	operation struct {
		ID          string                `json:"operationId"`
		Summary     string                `json:"summary"`
		Parameters  []parameter           `json:"parameters,omitzero"`
		RequestBody *payload              `json:"requestBody,omitzero"`
		Responses   map[string]payload    `json:"responses"`
		Security    []map[string][]string `json:"security,omitzero"`
	}
	parameter struct {
		Name        string             `json:"name"`
		In          string             `json:"in"`
		Description string             `json:"description,omitzero"`
		Required    bool               `json:"required,omitzero"`
		Schema      *jsonschema.Schema `json:"schema"`
	}
	payload struct {
		Description string            `json:"description,omitzero"`
		Required    bool              `json:"required,omitzero"`
		Content     map[media]content `json:"content,omitzero"`
	}
	content struct {
		Schema *jsonschema.Schema            `json:"schema"`
		Events map[string]*jsonschema.Schema `json:"x-events,omitzero"` // the data of each server-sent event
	}
)

func query(name, description string) parameter {
	return parameter{Name: name, In: "query", Description: description, Schema: &jsonschema.Schema{Type: "integer", Minimum: "0"}}
}

func header(name, description string) parameter {
	return parameter{Name: name, In: "header", Description: description, Schema: &jsonschema.Schema{Type: "string"}}
}

func (x *exchange) openAPI() error {
	doc := x.h.document()
	prefix := ""
	if asked, err := url.ParseRequestURI(x.r.RequestURI); err == nil { // which StripPrefix leaves whole
		prefix = strings.TrimSuffix(asked.EscapedPath(), x.route.path)
	}
	doc.Servers = []map[string]string{{"url": cmp.Or(prefix, "/")}}
	return x.reply(doc)
}

func (h *Handler) describe() document {
	types := newSchemas()
	doc := document{
		OpenAPI: "3.1.0",
		Info:    map[string]string{"title": "lode", "version": "0", "description": "Sessions of a coding agent."},
		Paths:   map[string]map[string]operation{},
		Components: components{
			Schemas:         types.defs,
			SecuritySchemes: map[string]map[string]string{"token": {"type": "http", "scheme": "bearer"}},
		},
	}
	for _, rt := range h.routes {
		op := rt.describe(types)
		if h.opts.Authorize != nil && !rt.probe {
			op.Security = []map[string][]string{{"token": {}}}
		}
		if doc.Paths[rt.path] == nil {
			doc.Paths[rt.path] = map[string]operation{}
		}
		doc.Paths[rt.path][strings.ToLower(rt.method)] = op
	}
	for _, toolkit := range h.opts.Toolkits {
		types.extend(wire.Create{}, toolkit.Create)
		types.extend(wire.Message{}, toolkit.Message)
		types.extend(wire.Refresh{}, toolkit.Refresh)
		types.extend(wire.Status{}, toolkit.Status)
	}
	return doc
}

func (rt route) describe(types *schemas) operation {
	op := operation{ID: rt.name, Summary: rt.summary, Responses: map[string]payload{}}
	respond := func(status int, body any) {
		op.Responses[strconv.Itoa(status)] = payload{Description: http.StatusText(status), Content: contentOf(body, types)}
	}
	refusals := slices.Clone(rt.refusals)
	for _, segment := range segments(rt.path) {
		if name, ok := wildcard(segment); ok {
			op.Parameters = append(op.Parameters, parameter{Name: name, In: "path", Required: true, Schema: &jsonschema.Schema{Type: "string"}})
			refusals = append(refusals, 404)
		}
	}
	op.Parameters = append(op.Parameters, rt.params...)
	if rt.request != nil {
		op.RequestBody = &payload{Required: true, Content: contentOf(rt.request, types)}
		refusals = append(refusals, 400, 413)
	}
	if rt.startsWork {
		refusals = append(refusals, 429)
	}
	if !rt.probe {
		refusals = append(refusals, 401, 403, 500, 503)
	}
	respond(rt.status, rt.response)
	for _, status := range refusals {
		respond(status, wire.Error{})
	}
	return op
}

func contentOf(body any, types *schemas) map[media]content {
	switch body := body.(type) {
	case nil:
		return nil
	case media:
		text := content{Schema: &jsonschema.Schema{Type: "string"}}
		if body == eventStream {
			text.Events = map[string]*jsonschema.Schema{
				wire.EventEntry:   types.of(wire.Entry{}),
				wire.EventDelta:   types.of(wire.Delta{}),
				wire.EventRest:    types.of(wire.Object{}),
				wire.EventFailure: types.of(wire.Error{}),
			}
		}
		return map[media]content{body: text}
	}
	return map[media]content{"application/json": {Schema: types.of(body)}}
}
