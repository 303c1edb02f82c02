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

// Compact is [Marshal] without the final newline.
func Compact(v any) ([]byte, error) {
	data, err := Marshal(v)
	return bytes.TrimSuffix(data, []byte("\n")), err
}

// OrEmpty returns a slice that encodes as [], not null.
func OrEmpty[T any](s []T) []T {
	if s == nil {
		return []T{}
	}
	return s
}

// OrNull returns a string that encodes as null if it is empty.
func OrNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// OrZero returns what p points to, or the zero value for null.
func OrZero[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
