package liaison

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strings"
	"time"

	"github.com/lode-agent/lode/policy"
)

const (
	redacted        = "[redacted]"
	maxWarrantBytes = 64 << 10
	lastSecond      = 253402300799 // of the year 9999, the last that a time.Time encodes
)

// A Warrant lets its bearer have one operation carried out on one connection,
// until it expires. It is made by decoding JSON, and never changes.
type Warrant struct {
	text, tag policy.Secret

	provider, action, resource, org, run string

	expires time.Time
	budget  *big.Int
}

type caveat struct {
	Kind     string `json:"kind"`
	Value    string `json:"value"`
	Provider string `json:"provider"`
	Action   string `json:"action"`
}

// UnmarshalJSON decodes a warrant that names a provider, an action, a
// connection, a run and an organization. Whether it is genuine and current is
// for the broker to say. No error quotes it.
func (w *Warrant) UnmarshalJSON(data []byte) error {
	decoded, err := decodeWarrant(data)
	if err != nil {
		return fmt.Errorf("invalid warrant: %w", err)
	}
	*w = decoded
	return nil
}

func decodeWarrant(data []byte) (Warrant, error) {
	if len(data) > maxWarrantBytes {
		return Warrant{}, fmt.Errorf("it is larger than %d KiB", maxWarrantBytes>>10)
	}
	var in struct {
		ID      string   `json:"id"`
		Org     string   `json:"orgId"`
		Tag     string   `json:"tag"`
		Caveats []caveat `json:"caveats"`
	}
	if err := decodeObject(data, &in); err != nil {
		return Warrant{}, err
	}
	if _, err := hex.DecodeString(in.Tag); err != nil {
		return Warrant{}, errors.New("tag is not hexadecimal")
	}
	w := Warrant{org: in.Org, tag: policy.NewSecret(in.Tag)}
	for i, c := range in.Caveats {
		if err := w.restrict(c); err != nil {
			return Warrant{}, fmt.Errorf("caveats[%d]: %w", i, err)
		}
	}
	for _, part := range []struct{ name, value string }{
		{"id", in.ID}, {"orgId", w.org}, {"tag", in.Tag},
		{"capability caveat", w.action}, {"resource caveat", w.resource}, {"runId caveat", w.run},
	} {
		if part.value == "" {
			return Warrant{}, errors.New("it has no " + part.name)
		}
	}
	// The text is kept as it came, since the order of the caveats is signed.
	var text bytes.Buffer
	if err := json.Compact(&text, data); err != nil {
		return Warrant{}, err
	}
	w.text = policy.NewSecret(text.String())
	return w, nil
}

// restrict adds a caveat. Of a kind that repeats, the first name and the least
// number count.
func (w *Warrant) restrict(c caveat) error {
	switch c.Kind {
	case "capability":
		if c.Provider == "" || c.Action == "" {
			return errors.New("a capability needs a provider and an action")
		}
		w.provider, w.action = cmp.Or(w.provider, c.Provider), cmp.Or(w.action, c.Action)
	case "resource":
		w.resource = cmp.Or(w.resource, c.Value)
	case "runId":
		w.run = cmp.Or(w.run, c.Value)
	case "budget":
		n, ok := natural(c.Value)
		if !ok {
			return errors.New("a budget must be a string of digits")
		}
		if w.budget == nil || n.Cmp(w.budget) < 0 {
			w.budget = n
		}
	case "expiresAt":
		n, ok := natural(c.Value)
		if !ok || !n.IsUint64() {
			return errors.New("expiresAt must be a string of digits, below 2^64")
		}
		w.expires = earlier(w.expires, time.Unix(int64(min(n.Uint64(), lastSecond)), 0))
	default:
		return errors.New("unknown kind")
	}
	return nil
}

func natural(digits string) (*big.Int, bool) {
	if strings.Trim(digits, "0123456789") != "" {
		return nil, false
	}
	return new(big.Int).SetString(digits, 10)
}

// earlier treats the zero time as never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Provider returns the service that the warrant reaches, such as "github".
func (w Warrant) Provider() string { return w.provider }

// Action returns the one operation that it grants.
func (w Warrant) Action() string { return w.action }

// Resource returns the id of its connection.
func (w Warrant) Resource() string { return w.resource }

// Org returns the id of its organization.
func (w Warrant) Org() string { return w.org }

// Run returns the id of the issuer's run, which is not a lode session's.
func (w Warrant) Run() string { return w.run }

// Expires returns when it ends, or the zero time if it does not say.
func (w Warrant) Expires() time.Time { return w.expires }

// Budget returns the most that one call may cost, or nil if it does not say.
func (w Warrant) Budget() *big.Int {
	if w.budget == nil {
		return nil
	}
	return new(big.Int).Set(w.budget)
}

// Reveal returns the warrant's JSON, to be passed on to a service that will
// present it.
func (w Warrant) Reveal() json.RawMessage { return json.RawMessage(w.text.Reveal()) }

// Format implements [fmt.Formatter].
func (Warrant) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, redacted) }

// MarshalText implements [encoding.TextMarshaler].
func (Warrant) MarshalText() ([]byte, error) { return []byte(redacted), nil }
