package httpapi

import (
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode/internal/openapi"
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
	Review  any // GET /v0/sessions/{id}/review
}

func (x *exchange) openAPI() error { return x.reply(x.h.document().ServedTo(x.r, x.route.path)) }

func (h *Handler) describe() openapi.Document {
	doc := openapi.New("lode", "Sessions of a coding agent.")
	for _, rt := range h.routes {
		op := doc.Add(rt.method, rt.path, rt.name, rt.summary, rt.params...)
		if h.opts.Authorize != nil && !rt.probe {
			op.NeedToken()
		}
		if rt.request != nil {
			op.Take(rt.request)
			op.RequestBody.Required = !rt.bodyOptional
		}
		op.Respond(rt.status, rt.response)
		for _, status := range rt.allRefusals() {
			op.Respond(status, wire.Error{})
		}
	}
	for _, toolkit := range h.opts.Toolkits {
		doc.Types.Extend(wire.Create{}, toolkit.Create)
		doc.Types.Extend(wire.Message{}, toolkit.Message)
		doc.Types.Extend(wire.Refresh{}, toolkit.Refresh)
		doc.Types.Extend(wire.Status{}, toolkit.Status)
		doc.Types.Extend(wire.Proposal{}, toolkit.Review)
	}
	return doc
}

func (rt route) allRefusals() []int {
	refusals := slices.Clone(rt.refusals)
	if strings.Contains(rt.path, "{") {
		refusals = append(refusals, 404)
	}
	if rt.request != nil {
		refusals = append(refusals, 400, 413)
	}
	if rt.startsWork {
		refusals = append(refusals, 429)
	}
	if !rt.probe {
		refusals = append(refusals, 401, 403, 500, 503)
	}
	return refusals
}

func eventTypes() openapi.Stream {
	return openapi.Stream{Media: eventStream, Events: map[string]any{
		wire.EventEntry: wire.Entry{}, wire.EventDelta: wire.Delta{}, wire.EventProgress: wire.Progress{}, wire.EventRest: wire.Object{}, wire.EventFailure: wire.Error{},
	}}
}
