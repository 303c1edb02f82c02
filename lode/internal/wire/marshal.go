package wire

import (
	"bytes"
	"encoding/json"
)

// Marshal returns one line of JSON, without the HTML escapes that make code hard to read.
func Marshal(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return buf.Bytes(), err
}
