package wire

import (
	"net/http"

	"github.com/lode-agent/lode/provider"
)

// A Cloud is an HTTP transport that takes a format's requests to a cloud. It
// has credentials and addresses that the direct route above it never sees.
type Cloud interface {
	http.RoundTripper
	// Dialect is the [Target.Provider] to encode for.
	Dialect() string
	// Redact and Fix are as in [Transport].
	Redact(text string) string
	Fix(*provider.Error) string
}
