package liaison

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// The operations that lode asks for.
const (
	Generate = "inference.generate"
	Read     = "repositories.read"
	Write    = "repositories.write"
	Delete   = "repositories.delete"
)

const (
	// UsualPayloadLimit is the size of the largest payload that a broker takes
	// unless it was told otherwise. A client cannot see whether it was.
	UsualPayloadLimit = 1 << 20

	maxBodyBytes = 64 << 20 // of a payload or a reply, whatever the broker was told
	clientName   = "typednotes-lode"
)

// A Call is one operation for the broker to carry out.
type Call struct {
	Operation string
	// Selector names what is operated on: a model's id split at "/", or an
	// owner, a repository and a path.
	Selector []string
	// Payload is a JSON object. Empty means {}.
	Payload []byte
	// Context is for [Generate] alone.
	Context *Context
}

// A Context tells the broker which conversation a model call belongs to.
type Context struct {
	SessionID string
	// Initiator is "user" when the transcript ends with a user's message,
	// and otherwise "agent".
	Initiator string
}

var sessionPattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,128}$`)

// check names the rule that c breaks, which the broker would not.
func (c Call) check() error {
	if n := utf8.RuneCountInString(c.Operation); n < 1 || n > 64 {
		return errors.New("the operation must have 1 to 64 characters")
	}
	if err := CheckSelector(c.Selector); err != nil {
		return fmt.Errorf("selector: %w", err)
	}
	if len(c.Payload) > maxBodyBytes {
		return fmt.Errorf("payload: it is larger than %d MiB", maxBodyBytes>>20)
	}
	if err := checkObject(c.payload()); err != nil {
		return fmt.Errorf("payload: %w", err)
	}
	switch {
	case c.Context == nil:
		return nil
	case c.Operation != Generate:
		return errors.New("context: only " + Generate + " takes one")
	case !sessionPattern.MatchString(c.Context.SessionID):
		return errors.New("context: the session id must be 1 to 128 letters, digits, _ or -")
	case c.Context.Initiator != "user" && c.Context.Initiator != "agent":
		return errors.New(`context: the initiator must be "user" or "agent"`)
	}
	return nil
}

// CheckSelector returns the reason why the broker would refuse a selector.
func CheckSelector(selector []string) error {
	if len(selector) > 32 {
		return errors.New("it has more than 32 components")
	}
	forbidden := func(r rune) bool { return r == '/' || r == '\\' || r == '%' || unicode.IsControl(r) }
	for _, name := range selector {
		switch {
		case name == "" || len(name) > 255:
			return errors.New("each name must have 1 to 255 bytes")
		case name == "." || name == "..":
			return fmt.Errorf("%q is not allowed as a name", name)
		case !utf8.ValidString(name) || strings.ContainsFunc(name, forbidden):
			return fmt.Errorf(`the name %q must be UTF-8 without /, \, %% or control characters`, name)
		}
	}
	return nil
}

func (c Call) payload() []byte {
	if len(c.Payload) == 0 {
		return []byte("{}")
	}
	return c.Payload
}

type envelope struct {
	Warrant  json.RawMessage `json:"warrant"`
	Now      string          `json:"now"`
	Cost     string          `json:"cost"`
	Provider string          `json:"provider"`
	Action   string          `json:"action"`
	Resource string          `json:"resource"`
	Run      string          `json:"runId"`
	Org      string          `json:"orgId"`
	Call     connectorCall   `json:"call"`
}

type connectorCall struct {
	Kind      string       `json:"kind"`
	Account   string       `json:"account"`
	Operation string       `json:"operation"`
	Selector  []string     `json:"resource"`
	Payload   string       `json:"payload"`
	Context   *callContext `json:"context,omitempty"`
}

type callContext struct {
	SessionID string `json:"sessionId"`
	Initiator string `json:"initiator"`
	Client    string `json:"client"`
}

// encode returns the request that presents w, one of the warrants of creds.
func (c Call) encode(creds Credentials, w Warrant) ([]byte, error) {
	if w.expires.IsZero() || w.budget == nil {
		return nil, errors.New("the warrant lacks an expiresAt or a budget caveat, and the broker requires both")
	}
	e := envelope{
		Warrant: w.Reveal(), Now: strconv.FormatInt(time.Now().Unix(), 10), Cost: creds.cost,
		Provider: w.provider, Action: w.action, Resource: w.resource, Run: w.run, Org: w.org,
		Call: connectorCall{
			Kind: "connector", Account: creds.account, Operation: c.Operation,
			Selector: append([]string{}, c.Selector...), // never null
			Payload:  string(c.payload()),
		},
	}
	if c.Context != nil {
		e.Call.Context = &callContext{c.Context.SessionID, c.Context.Initiator, clientName}
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(e)
	return body.Bytes(), err
}
