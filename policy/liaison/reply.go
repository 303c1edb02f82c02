package liaison

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// ErrNoReply means that a call was attempted and neither a reply nor a refusal
// came back. It may or may not have taken effect.
var ErrNoReply = errors.New("no reply from the broker")

// A Reply is the provider's answer, whatever its status. Each one is charged.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// A Refusal is the broker's own answer. It gives a code, never a reason.
type Refusal struct {
	// Code is, for example, "expired", "capability_denied" or "resource_denied".
	Code string
	// Status is the broker's HTTP status.
	Status int
}

func (r *Refusal) Error() string {
	text := fmt.Sprintf("the broker refused the call (%d %s)", r.Status, r.Code)
	if meaning := r.meaning(); meaning != "" {
		return text + ": " + meaning
	}
	return text
}

func (r *Refusal) meaning() string {
	switch r.Code {
	case "expired":
		return "the warrant has expired; send fresh credentials"
	case "tag_invalid":
		return "the warrant was altered, or issued for another broker"
	case "budget_exceeded":
		return "the credentials' cost is above the warrant's budget"
	case "budget_unavailable":
		return "the organization is out of credits, or the ledger is down"
	case "capability_denied":
		return "the request is not granted, or the grant was revoked"
	case "resource_denied":
		return "the resource is not granted, or the provider turned the request down"
	case "credential_unavailable":
		return "the connection cannot be used; if this lasts, reconnect the account"
	case "upstream_failed":
		return "the provider could not be reached, or took too long"
	default:
		return ""
	}
}

// Temporary reports whether the same call may succeed later. The provider may
// have carried it out all the same, so a change must not simply be sent again.
func (r *Refusal) Temporary() bool {
	return r.Code == "budget_unavailable" || r.Code == "credential_unavailable" || r.Code == "upstream_failed"
}

// decodeReply reads the answer to a call that presented w. What is not the
// broker's own answer is never quoted, as a proxy may echo the request.
func decodeReply(status int, data []byte, w Warrant) (*Reply, error) {
	foreign := fmt.Errorf("%w: its URL answered HTTP %d with something else", ErrNoReply, status)
	if status != http.StatusOK {
		var refused struct {
			Code string `json:"error"`
		}
		if json.Unmarshal(data, &refused) != nil {
			return nil, foreign
		}
		code := fmt.Sprintf("%.64s", w.tag.Redact(refused.Code))
		return nil, &Refusal{Code: cmp.Or(code, "unknown"), Status: status}
	}
	var relayed struct {
		Status  int               `json:"status"`
		Headers map[string]string `json:"headers"`
		Body    *string           `json:"body"`
	}
	if json.Unmarshal(data, &relayed) != nil || relayed.Status == 0 || relayed.Body == nil {
		return nil, foreign
	}
	body, err := hex.DecodeString(*relayed.Body)
	if err != nil {
		return nil, foreign
	}
	reply := &Reply{Status: relayed.Status, Header: http.Header{}, Body: body}
	for name, value := range relayed.Headers {
		reply.Header.Add(name, value)
	}
	return reply, nil
}
