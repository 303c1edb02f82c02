package provider

import (
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/policy/retry"
)

// Options are the settings of a model, in any wire format.
type Options struct {
	// Key is the API key. Only the vendor's own server requires one.
	Key policy.Secret
	// BaseURL is the root of the API, such as "http://localhost:8080/v1". It may
	// have a query, such as "?api-version=1". Empty means the vendor's.
	BaseURL string
	// Provider says whose limits and prices apply, by its name in the catalog.
	// If it is empty, BaseURL tells, or else the model's maker's do.
	Provider string
	// Profile replaces what the catalog knows of the model.
	Profile *Profile
	// Broker, if set, carries every call, and Key, BaseURL and HTTPClient are
	// ignored. Replies then come whole.
	Broker *liaison.Route
	// Reasoning is how hard the model thinks before it answers: one of
	// [ReasoningLevels] that the model has. Empty leaves that to the server.
	Reasoning string
	// Temperature is from 0 to 2. Nil leaves it to the server, which is all
	// that many reasoning models accept.
	Temperature *float64
	// ToolChoice applies to each request that offers tools.
	ToolChoice ToolChoice
	// MaxTokens bounds one reply, reasoning included. Zero means 32,000, or the
	// model's limit if that is lower, and lets a request ask for up to that
	// limit. For a model that is not known it means 8192.
	MaxTokens int
	// ContextWindow bounds a request and its reply together, in tokens. Zero
	// means the model's own. If neither the catalog nor the server knows that,
	// it is 200,000 for Anthropic's format and 128,000 for the others.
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
	// CallTimeout ends a call whose reply is still coming after so long, and is
	// not followed by another attempt. Zero means six times Timeout.
	CallTimeout time.Duration
}

// A Profile is what is known of a model before it is called.
// What is zero is not known.
type Profile struct {
	ContextWindow int      `json:"contextWindow,omitzero"` // in tokens, for a request and its reply together
	OutputLimit   int      `json:"outputLimit,omitzero"`   // in tokens, for one reply
	Reasoning     []string `json:"reasoning,omitzero"`     // its levels, from the least; empty, and not nil, if it has none
	Images        *bool    `json:"images,omitzero"`        // whether it can read them; if nobody knows, they are sent
	Price         *Price   `json:"price,omitzero"`
}

// ReasoningLevels returns the levels that any model has, from the least.
func ReasoningLevels() []string {
	return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
}

// A ToolChoice says whether a model must call a tool. Empty means [ToolsAuto].
type ToolChoice string

// The choices, beside those of [MustCall].
const (
	ToolsAuto     ToolChoice = "auto"     // the model decides
	ToolsRequired ToolChoice = "required" // it must call some tool
	ToolsNone     ToolChoice = "none"     // it must call none
)

// MustCall returns the choice that makes a model call the named tool.
func MustCall(tool string) ToolChoice { return ToolChoice("tool:" + tool) }

// Tool returns the name that was given to [MustCall], or "".
func (c ToolChoice) Tool() string {
	if name, ok := strings.CutPrefix(string(c), "tool:"); ok {
		return name
	}
	return ""
}
