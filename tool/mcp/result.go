package mcp

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

var errUnreadable = errors.New("its answer cannot be read")

// A content is one part of a result, of any type.
type content struct {
	Type, Text                       string
	URI, Name, Description, MIMEType string
	Data                             string
	Resource                         struct {
		URI, MIMEType, Blob string
		Text                *string
	}
}

// readResult returns what the model reads of a call's result, if raw is one.
func readResult(raw json.RawMessage, redact func(string) string) (_ tool.Result, ok bool) {
	var reply struct {
		Content           []json.RawMessage
		StructuredContent json.RawMessage
		IsError           bool
		ResultType        string
	}
	if json.Unmarshal(raw, &reply) != nil || reply.ResultType == "input_required" {
		return tool.Result{}, false
	}
	result := tool.Result{IsError: reply.IsError}
	var parts []string
	for _, raw := range reply.Content {
		var c content
		_ = json.Unmarshal(raw, &c) // a field of the wrong type stays empty
		text, images := c.read()
		parts, result.Images = append(parts, text), append(result.Images, images...)
	}
	if value := decodeExact(reply.StructuredContent); value != nil {
		data := encode(value)
		if !repeats(parts, data) {
			parts = append(parts, string(data))
		}
		if data = []byte(redact(string(data))); json.Valid(data) {
			result.Structured = data
		}
	}
	result.Content = redact(strings.Join(parts, "\n"))
	return result, true
}

// read returns the part's text, and its image if it is one. An image's text marks its place.
func (c content) read() (string, []provider.Image) {
	encoded := c.Data
	if c.Type == "resource" && c.Resource.Text == nil {
		encoded = c.Resource.Blob
	} else if c.Type != "image" {
		return c.text(), nil
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	var image provider.Image
	if err == nil {
		image, err = provider.NewImage(data)
	}
	switch {
	case err == nil:
		return fmt.Sprintf("(image: %s)", listed(c.Resource.URI, image.String())), []provider.Image{image}
	case c.Type == "image" || strings.HasPrefix(c.Resource.MIMEType, "image/"):
		return fmt.Sprintf("(left out: %s: %v)", listed(c.Type, c.Resource.URI, c.Resource.MIMEType, c.MIMEType), err), nil
	default:
		return c.text(), nil
	}
}

func (c content) text() string {
	switch {
	case c.Type == "text":
		return c.Text
	case c.Type == "resource_link":
		return fmt.Sprintf("(link: %s)", listed(c.URI, c.Name, c.MIMEType, c.Description))
	case c.Type == "resource" && c.Resource.Text != nil:
		return fmt.Sprintf("(resource: %s)\n%s", c.Resource.URI, *c.Resource.Text)
	}
	return fmt.Sprintf("(left out, as it is not text: %s)", listed(cmp.Or(c.Type, "content of no type"), c.Resource.URI, c.Resource.MIMEType, c.MIMEType))
}

func listed(facts ...string) string {
	return strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), ", ")
}

// repeats reports whether the parts already hold the structured data: as JSON
// in any layout or, as Python's servers send it, without a wrapping "result".
func repeats(parts []string, data json.RawMessage) bool {
	var value any
	if json.Unmarshal(data, &value) != nil {
		return false
	}
	inner := value
	if wrapper, _ := value.(object); len(wrapper) == 1 && wrapper["result"] != nil {
		inner = wrapper["result"]
	}
	if items, ok := inner.([]any); ok && len(items) > 0 && slices.EqualFunc(parts, items, says) {
		return true
	}
	return slices.ContainsFunc(parts, func(part string) bool { return says(part, value) || says(part, inner) })
}

// says reports whether text is the value, or its JSON.
func says(text string, value any) bool {
	var decoded any
	return value == text || json.Unmarshal([]byte(text), &decoded) == nil && reflect.DeepEqual(decoded, value)
}
