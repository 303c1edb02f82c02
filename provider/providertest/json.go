package providertest

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// An object is a JSON object in a reply.
type object = map[string]any

func encode(v any) string {
	var out strings.Builder
	e := json.NewEncoder(&out)
	e.SetEscapeHTML(false)
	if err := e.Encode(v); err != nil {
		panic("providertest: " + err.Error())
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// with returns a copy of o that has more's fields too.
func with(o, more object) object {
	o = maps.Clone(o)
	maps.Copy(o, more)
	return o
}

// canonical returns one spelling of a JSON object, without the given keys.
// Anything else is returned as it is.
func canonical(data []byte, without ...string) string {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	var o object
	if d.Decode(&o) != nil {
		return string(data)
	}
	for _, key := range without {
		delete(o, key)
	}
	return encode(o)
}

func isObject(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
}

// arguments returns a call's arguments for a format that can only carry an object.
func arguments(b block) json.RawMessage {
	if !isObject(b.text) {
		return json.RawMessage("{}")
	}
	return json.RawMessage(b.text)
}

// decode reads data into v, and refuses the request if it cannot.
func (r *request) decode(data []byte, v any) {
	if err := json.Unmarshal(data, v); err != nil {
		r.refuse("The request body is not valid: %v", err)
	}
}

// allow refuses an object with a key that is not among the words of keys.
func (r *request) allow(data []byte, keys string) {
	var o map[string]json.RawMessage
	r.decode(data, &o)
	known := strings.Fields(keys)
	for _, key := range slices.Sorted(maps.Keys(o)) {
		if !slices.Contains(known, key) {
			r.breaks(unknownKey, block{name: key})
		}
	}
}

// A part is an element of a message's content, in every format but Gemini's.
// Its type says which fields it uses.
type part struct {
	Type, Text, ID, Name string
	CacheControl         *struct{} `json:"cache_control"`

	Thinking                           *string
	Signature, ThinkingSignature, Data string

	Input, Arguments json.RawMessage
	ToolUseID        string `json:"tool_use_id"`
	IsError          bool   `json:"is_error"`
	Content          content

	raw json.RawMessage
}

// content is a list of parts, or a string that stands for one text.
type content []part

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = content{{Type: "text"}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	var raws []json.RawMessage
	if err := json.Unmarshal(data, &raws); err != nil {
		return err
	}
	for _, raw := range raws {
		p := part{raw: raw}
		if err := json.Unmarshal(raw, &p); err != nil {
			return err
		}
		*c = append(*c, p)
	}
	return nil
}

// block returns b filled with the part's text or media.
func (p part) block(b block) block {
	b.kind, b.text, b.breakpoint = textBlock, p.Text, p.CacheControl != nil
	if strings.Contains(p.Type, "image") {
		b.kind, b.rawImages = mediaBlock, []json.RawMessage{p.raw}
	} else if !strings.HasSuffix(p.Type, "text") {
		b.kind, b.text = mediaBlock, canonical(p.raw, "cache_control")
	}
	return b
}

// result returns b as a result with this content.
func (c content) result(b block) block {
	b.kind, b.role, b.text = resultBlock, tool, ""
	for _, p := range c {
		inner := p.block(block{})
		b.text, b.breakpoint = joinLines(b.text, inner.text), b.breakpoint || inner.breakpoint
		b.rawImages = append(b.rawImages, inner.rawImages...)
	}
	return b
}

// addTools adds definitions, which have their name at the top or under "function".
func (r *request) addTools(definitions []json.RawMessage) {
	for _, raw := range definitions {
		var t struct {
			Name         string
			Function     struct{ Name string }
			CacheControl *struct{} `json:"cache_control"`
		}
		r.decode(raw, &t)
		r.add(block{kind: toolBlock, name: t.Name + t.Function.Name, text: canonical(raw, "cache_control"), breakpoint: t.CacheControl != nil})
	}
}

// A toolChoice reads each vendor's spelling into that of [Conversation].
type toolChoice string

func (c *toolChoice) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(c))
	}
	var choice struct {
		Type, Name string
		Function   struct{ Name string }
	}
	err := json.Unmarshal(data, &choice)
	switch name := choice.Name + choice.Function.Name; {
	case name != "":
		*c = toolChoice(name)
	case choice.Type == "any":
		*c = "required"
	default:
		*c = toolChoice(choice.Type)
	}
	return err
}
