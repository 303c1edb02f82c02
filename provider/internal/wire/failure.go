package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/lode-agent/lode/provider"
)

// maxQuote bounds, in characters, how much of a server's words an error holds.
const maxQuote = 1000

// A failure is how one attempt went wrong. Its cause may still quote a credential.
type failure struct {
	cause     *provider.Error
	transient bool
}

func (f *failure) Error() string { return string(f.cause.Kind) }

func asFailure(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	return &failure{cause: &provider.Error{Kind: provider.Unavailable, Message: err.Error(), Err: err}}
}

// explain returns cause as callers see it: one line, with the fix and no credential.
func (m *Model) explain(cause *provider.Error) *provider.Error {
	e := *cause
	if e.Err != nil && m.transport.Redact(e.Err.Error()) != e.Err.Error() {
		e.Err = nil
	}
	words := strings.FieldsFunc(m.transport.Redact(e.Message), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	})
	e.Message = fmt.Sprintf("%.*s", maxQuote, strings.Join(words, " "))
	if e.RetryAfter >= time.Second {
		e.Message += fmt.Sprintf(" (the server asks to wait %v)", e.RetryAfter.Round(time.Second))
	}
	if fix := m.transport.Fix(&e); fix != "" {
		e.Message = strings.TrimSuffix(e.Message, ".") + "; " + m.transport.Redact(fix)
	}
	return &e
}

// Servers share no code for these failures, so they are told by their words.
var (
	quotaWords = regexp.MustCompile(`(?i)insufficient[_ ](quota|balance|credits)|exceeded your current quota|` +
		`quota (is |has been )?(spent|exhausted)|credit balance|billing_error`)
	overflowWords = regexp.MustCompile(`(?i)(prompt|input) is too long|context[_ ]length[_ ]exceeded|` +
		`exceeds? (the )?(available )?context (window|size|limit)|maximum (context|prompt) length|` +
		`input token count.*exceeds the maximum|reduce the length of the messages|loaded with context length of only`)
	// llama.cpp and Ollama refuse an image with the status 500.
	imageWords = regexp.MustCompile(`(?i)image input is not supported|missing data required for image input|` +
		`does not support (image|multimodal)|failed to (load|decode) image|image: unknown format`)
)

// Classify returns the failure that a server describes in body. Status is zero
// for one reported inside a successful response.
func Classify(status int, body []byte) *provider.Error {
	report := parseReport(body)
	message := cmp.Or(unlessBlank(report.Message), unlessBlank(string(body)), http.StatusText(status), "no reason given")
	if report.Metadata.Raw != "" { // OpenRouter's own message says only that its provider failed
		message += ": " + string(report.Metadata.Raw)
	}
	words := strings.Join([]string{report.Type, string(report.Code), message}, " ")
	e := &provider.Error{Kind: kind(cmp.Or(status, report.status()), words), Status: status, Message: message}
	if (status == 0 || e.Kind == provider.BadRequest) && refusedReasoning.MatchString(words) {
		e.Kind, e.Err = provider.BadRequest, ErrReasoningRefused
	}
	if rolesAlternate.MatchString(words) { // whatever the status, which is 500 from llama.cpp
		e.Kind, e.Err = provider.BadRequest, errRolesAlternate
	}
	for _, detail := range report.Details {
		// Gemini words a limit per minute as a spent quota, but says when it ends.
		if wait, err := time.ParseDuration(detail.RetryDelay); err == nil && e.Kind != provider.Unavailable {
			e.Kind, e.RetryAfter = provider.RateLimited, max(wait, 0)
		}
		if detail.Reason == "API_KEY_INVALID" {
			e.Kind = provider.Unauthorized
		}
	}
	return e
}

func kind(status int, words string) provider.ErrorKind {
	switch {
	case status == http.StatusPaymentRequired || quotaWords.MatchString(words):
		return provider.QuotaSpent
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return provider.Unauthorized
	case status == http.StatusTooManyRequests:
		return provider.RateLimited
	case status == http.StatusRequestEntityTooLarge || overflowWords.MatchString(words):
		return provider.ContextFull
	case imageWords.MatchString(words):
		return provider.BadRequest
	case status == http.StatusRequestTimeout || status >= 500:
		return provider.Unavailable
	default:
		return provider.BadRequest
	}
}

// A report is a server's account of a failure.
type report struct {
	Message  string `json:"message"`
	Type     string `json:"type"`
	Code     Text   `json:"code"`
	Metadata struct {
		Raw Text `json:"raw"`
	} `json:"metadata"`
	Details []struct {
		Reason     string `json:"reason"`
		RetryDelay string `json:"retryDelay"`
	} `json:"details"`
}

// parseReport reads {"error": report}, {"error": "message"} or a bare report.
// What does not fit is left empty, and the body is then quoted instead.
func parseReport(body []byte) report {
	var outer struct {
		report
		Error json.RawMessage `json:"error"`
	}
	_ = json.Unmarshal(body, &outer)
	if json.Unmarshal(outer.Error, &outer.report) != nil && outer.Message == "" {
		_ = json.Unmarshal(outer.Error, &outer.Message)
	}
	return outer.report
}

// status returns the HTTP status that the report stands for.
func (r report) status() int {
	if code, err := strconv.Atoi(string(r.Code)); err == nil && code >= 400 && code < 600 {
		return code
	}
	switch {
	case r.Type == "rate_limit_error" || r.Code == "rate_limit_exceeded":
		return http.StatusTooManyRequests
	case r.Type == "authentication_error" || r.Type == "permission_error" || r.Code == "invalid_api_key":
		return http.StatusUnauthorized
	case r.Type == "invalid_request_error" || r.Type == "not_found_error" || r.Code == "invalid_prompt":
		return http.StatusBadRequest
	default:
		return http.StatusInternalServerError
	}
}

// Text is a JSON string that some servers send as another kind of value, which
// is then kept as JSON text. Null is empty.
type Text string

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Text) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || string(data) == "null" {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = Text(data)
	return nil
}
