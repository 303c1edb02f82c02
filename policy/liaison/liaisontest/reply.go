package liaisontest

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
)

const (
	malformedWarrant        = "malformed_warrant"
	headerDenied            = "header_denied"
	budgetUnavailable       = "budget_unavailable"
	tagInvalid              = "tag_invalid"
	expired                 = "expired"
	wrongRun                = "wrong_run"
	budgetExceeded          = "budget_exceeded"
	capabilityDenied        = "capability_denied"
	resourceDenied          = "resource_denied"
	inferenceNotImplemented = "inference_not_implemented"
	credentialUnavailable   = "credential_unavailable"
	upstreamFailed          = "upstream_failed"
)

// A refusal is the broker's own no. The client is told only the code.
type refusal struct{ code, why string }

func refuse(code, format string, args ...any) *refusal {
	return &refusal{code, fmt.Sprintf(format, args...)}
}

// refuseIf turns an error, if there is one, into a refusal.
func refuseIf(err error, code string) *refusal {
	if err == nil {
		return nil
	}
	return &refusal{code, err.Error()}
}

func (r *refusal) write(w http.ResponseWriter) {
	status := http.StatusForbidden
	switch r.code {
	case malformedWarrant, headerDenied:
		status = http.StatusBadRequest
	case budgetUnavailable:
		status = http.StatusPaymentRequired
	case inferenceNotImplemented:
		status = http.StatusNotImplemented
	case credentialUnavailable, upstreamFailed:
		status = http.StatusBadGateway
	}
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"error":%s}`, encode(r.code))
}

// An answer is what a provider said.
type answer struct {
	status int
	header http.Header
	body   []byte
}

// object is a JSON object in a host's answer.
type object = map[string]any

func jsonAnswer(status int, body object) *answer {
	return &answer{status, http.Header{"Content-Type": {"application/json"}}, encode(body)}
}

// write relays the answer by hand, because a repeated header repeats its JSON key.
func (a *answer) write(w http.ResponseWriter) {
	var headers []byte
	for _, name := range slices.Sorted(maps.Keys(a.header)) {
		for _, value := range a.header[name] {
			if headers != nil {
				headers = append(headers, ',')
			}
			headers = fmt.Appendf(headers, "%s:%s", encode(name), encode(value))
		}
	}
	_, _ = fmt.Fprintf(w, `{"status":%d,"headers":{%s},"body":"%x"}`, a.status, headers, a.body)
}
