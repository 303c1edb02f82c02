package policy

import (
	"fmt"
	"io"
	"strings"
)

const redacted = "[redacted]"

// A Secret is a key or token that only [Secret.Reveal] shows. Printed, logged
// or encoded, it reads "[redacted]". The zero Secret is empty.
type Secret struct {
	// A closure, because fmt prints an unexported string field of an
	// enclosing struct without asking any method.
	reveal func() string
}

// NewSecret wraps value.
func NewSecret(value string) Secret {
	if value == "" {
		return Secret{}
	}
	return Secret{func() string { return value }}
}

// IsZero reports whether s is empty.
func (s Secret) IsZero() bool { return s.reveal == nil }

// Reveal returns the value.
func (s Secret) Reveal() string {
	if s.IsZero() {
		return ""
	}
	return s.reveal()
}

// Redact returns text without the value, for text from a server or a program
// that might quote it.
func (s Secret) Redact(text string) string {
	if s.IsZero() {
		return text
	}
	return strings.ReplaceAll(text, s.reveal(), redacted)
}

// Format implements [fmt.Formatter].
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, redacted) }

// MarshalText implements [encoding.TextMarshaler].
func (Secret) MarshalText() ([]byte, error) { return []byte(redacted), nil }
