package provider

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/policy/retry"
)

// Options are the settings of a model, in any wire format.
type Options struct {
	// Key is the API key. Only the vendor's own server requires one.
	Key policy.Secret
	// BaseURL is the root of the API, such as "http://localhost:8080/v1".
	// Empty means the vendor's.
	BaseURL string
	// Broker, if set, carries every call, and Key, BaseURL and HTTPClient are
	// ignored. Replies then come whole.
	Broker *liaison.Route
	// Reasoning is how hard the model thinks before it answers: "low", "medium"
	// or "high". Empty leaves that to the server.
	Reasoning string
	// MaxTokens bounds one reply, reasoning included. Zero means 8192.
	MaxTokens int
	// ContextWindow bounds a request and its reply together, in tokens.
	// Zero means 200,000 for Anthropic's format and 128,000 for the others.
	ContextWindow int
	// HTTPClient sends every request. Its Timeout is ignored, as it would cut
	// a long, healthy reply. Nil means one that uses [http.DefaultTransport].
	HTTPClient *http.Client
	// Logger hears of retries, never of a credential. Nil discards them.
	Logger *slog.Logger
	// Retry bounds the attempts at one reply, wherever in it they fail.
	Retry retry.Policy
	// Timeout ends an attempt that has been silent for so long. Pings do not
	// break the silence. Zero means 10 minutes.
	Timeout time.Duration
}
