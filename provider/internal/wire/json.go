package wire

import (
	"bytes"
	"encoding/json"

	"github.com/lode-agent/lode/provider"
)

// Marshal encodes values as JSON, with commas between them. Unlike
// [json.Marshal] it leaves <, > and &, which code is full of, as they are.
func Marshal[T any](values ...T) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	for _, value := range values {
		if err := enc.Encode(value); err != nil {
			return nil, err
		}
		buf.Bytes()[buf.Len()-1] = ',' // in place of the encoder's newline
	}
	return bytes.TrimSuffix(buf.Bytes(), []byte(",")), nil
}

// MarshalHead encodes a request that ends in an array, and leaves that array open.
func MarshalHead(request any) ([]byte, error) {
	data, err := Marshal(request)
	return bytes.TrimSuffix(bytes.TrimRight(data, "}"), []byte("]")), err
}

// Content is sent as a list if it has parts, and otherwise as a string.
type Content[Part any] struct {
	Text  string
	Parts []Part
}

// MarshalJSON implements [json.Marshaler].
func (c Content[Part]) MarshalJSON() ([]byte, error) {
	if c.Parts != nil {
		return Marshal(c.Parts)
	}
	return Marshal(c.Text)
}

// UnmarshalJSON keeps nothing: in a reply, only the server's own tools have such content.
func (*Content[Part]) UnmarshalJSON([]byte) error { return nil }

// Schema returns a tool's schema, which is any object if it has none.
func Schema(tool provider.Tool) json.RawMessage {
	if len(tool.Schema) == 0 {
		return json.RawMessage(`{"type":"object"}`)
	}
	return tool.Schema
}

// Breakpoint asks Claude's server to cache a request up to the block that has it.
const Breakpoint = `{"type":"ephemeral"}`

// CloseMessages is the [Codec.Tail] of a request that ends in messages whose last
// member is a list of blocks. With cache, it reopens the last block to put a
// breakpoint in it. The message's own encoding has none, so it still serves
// once other messages follow.
func CloseMessages(cache bool) (cut int, tail []byte) {
	const endOfMessage, endOfRequest = "}]}", "]}"
	if !cache {
		return 0, []byte(endOfRequest)
	}
	return len(endOfMessage), []byte(`,"cache_control":` + Breakpoint + endOfMessage + endOfRequest)
}
