package liaison

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"
)

// ErrNoCredentials is what a [Source] wraps when it holds none, as after a
// restart. A route that waits for fresh credentials waits for these too.
var ErrNoCredentials = errors.New("send fresh credentials")

// ErrNoWarrant means that the credentials do not cover an operation.
var ErrNoWarrant = errors.New("no warrant")

// A Source returns the current credentials. It is asked before every attempt,
// from several goroutines at once, so it should keep what it has fetched.
type Source func(context.Context) (Credentials, error)

// An Identity is whose credentials these are. It is no secret, and stays the
// same when they are refreshed.
type Identity struct {
	Provider string `json:"provider"`
	Account  string `json:"account"`
	Org      string `json:"orgId"`
}

// Credentials are the warrants for one account, one for each operation. They
// are made by decoding JSON, and never change:
//
//	{"warrant": {…}, "account": "user/connection", "cost": 0,
//	 "operations": [{"operation": "repositories.write", "warrant": {…}}]}
type Credentials struct {
	account    string
	cost       string // in digits, as the broker takes it
	primary    Warrant
	operations []Warrant
}

var accountPattern = regexp.MustCompile(`^[A-Za-z0-9_-]+/([A-Za-z0-9_-]+)$`)

// UnmarshalJSON decodes credentials whose warrants all name the account's
// connection, one provider and one organization.
func (c *Credentials) UnmarshalJSON(data []byte) error {
	var in struct {
		Warrant    *Warrant    `json:"warrant"`
		Account    string      `json:"account"`
		Cost       json.Number `json:"cost"`
		Operations []struct {
			Operation string   `json:"operation"`
			Warrant   *Warrant `json:"warrant"`
		} `json:"operations"`
	}
	if err := decodeObject(data, &in); err != nil {
		return err
	}
	if in.Warrant == nil {
		return errors.New("warrant is required")
	}
	if match := accountPattern.FindStringSubmatch(in.Account); match == nil || match[1] != in.Warrant.resource {
		return fmt.Errorf("account must be {user}/{connection}, where the connection is the warrant's resource, %.64q", in.Warrant.resource)
	}
	decoded := Credentials{account: in.Account, cost: cmp.Or(in.Cost.String(), "0"), primary: *in.Warrant}
	if _, ok := natural(decoded.cost); !ok {
		return errors.New("cost must be a whole number, zero or more")
	}
	for i, entry := range in.Operations {
		if err := decoded.add(entry.Operation, entry.Warrant); err != nil {
			return fmt.Errorf("operations[%d]: %w", i, err)
		}
	}
	*c = decoded
	return nil
}

func (c *Credentials) add(operation string, w *Warrant) error {
	switch {
	case w == nil:
		return errors.New("warrant is required")
	case w.action != operation:
		return fmt.Errorf("the warrant's action is %.64q, not %.64q", w.action, operation)
	case w.provider != c.primary.provider || w.org != c.primary.org || w.resource != c.primary.resource:
		return errors.New("the warrant must have the provider, organization and connection of the main one")
	case slices.ContainsFunc(c.operations, func(other Warrant) bool { return other.action == operation }):
		return fmt.Errorf("%.64q is listed twice", operation)
	}
	c.operations = append(c.operations, *w)
	return nil
}

// IsZero reports whether c holds no warrant.
func (c Credentials) IsZero() bool { return c.account == "" }

// Identity returns whose credentials these are.
func (c Credentials) Identity() Identity {
	return Identity{Provider: c.primary.provider, Account: c.account, Org: c.primary.org}
}

// Account returns "{user}/{connection}".
func (c Credentials) Account() string { return c.account }

// Primary returns the main warrant.
func (c Credentials) Primary() Warrant { return c.primary }

// For returns the warrant for an operation: the main one if it will do.
func (c Credentials) For(operation string) (Warrant, error) {
	if c.IsZero() {
		return Warrant{}, fmt.Errorf("no warrant is held: %w", ErrNoCredentials)
	}
	for _, w := range append([]Warrant{c.primary}, c.operations...) {
		if w.action == operation {
			return w, nil
		}
	}
	return Warrant{}, fmt.Errorf("the credentials of %s hold %w for %s: add one under operations", c.account, ErrNoWarrant, operation)
}

// Expires returns when the first of the warrants ends, or the zero time if
// none says.
func (c Credentials) Expires() time.Time {
	first := c.primary.expires
	for _, w := range c.operations {
		first = earlier(first, w.expires)
	}
	return first
}

// Format implements [fmt.Formatter].
func (Credentials) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, redacted) }

// MarshalText implements [encoding.TextMarshaler].
func (Credentials) MarshalText() ([]byte, error) { return []byte(redacted), nil }
