package lunclient

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"time"

	"github.com/lode-agent/lode/lunclient/internal/decode"
	"github.com/lode-agent/lode/policy/liaison"
)

// An Execution is the authority that a caller lends to calls: [Bounds], and the
// warrants for their grants. It never changes. Printed, logged or encoded it
// reads "[redacted]"; its warrants go into calls to lun and nowhere else.
//
// One with warrants is made by decoding JSON, in which each grant may have
// "warrants": [{"operation": …, "cost": 0, "warrant": {…}}]:
//
//	{"policy": {…}, "binding": {…}, "functions": […], "graphs": […], "connectors": {…}}
type Execution struct {
	bounds Bounds
	grants map[string][]warranted[liaison.Warrant]
}

// A warranted is a grant with its warrants, which are sealed or revealed as W is.
type warranted[W any] struct {
	Grant
	Warrants []costed[W] `json:"warrants,omitzero"`
}

type costed[W any] struct {
	Operation string `json:"operation"`
	Cost      uint64 `json:"cost"`
	Warrant   W      `json:"warrant"`
}

// NewExecution returns the execution that has these bounds and no warrants,
// which is enough for effects such as Trace and Error.
func NewExecution(b Bounds) (*Execution, error) {
	var faults decode.Faults
	b.check(&faults)
	if err := invalid("execution", &faults); err != nil {
		return nil, err
	}
	e := &Execution{bounds: b.clone(), grants: map[string][]warranted[liaison.Warrant]{}}
	for function, grants := range e.bounds.Connectors {
		for _, g := range grants {
			e.grants[function] = append(e.grants[function], warranted[liaison.Warrant]{Grant: g})
		}
	}
	return e, nil
}

// UnmarshalJSON decodes and validates an execution. It refuses unknown keys.
// Whether its warrants fit and are current is checked at each call.
func (e *Execution) UnmarshalJSON(data []byte) error {
	var in struct {
		Policy     Policy                                  `json:"policy"`
		Binding    Binding                                 `json:"binding"`
		Functions  []string                                `json:"functions"`
		Graphs     []string                                `json:"graphs"`
		Connectors map[string][]warranted[liaison.Warrant] `json:"connectors"`
	}
	faults := decode.Into(data, &in, decode.Refuse)
	bounds := Bounds{in.Policy, in.Binding, map[string][]Grant{}, in.Functions, in.Graphs}
	for function, grants := range in.Connectors {
		bounds.Connectors[function] = make([]Grant, len(grants))
		for i, g := range grants {
			bounds.Connectors[function][i] = g.Grant
		}
	}
	bounds.check(faults)
	if err := invalid("execution", faults); err != nil {
		return err
	}
	*e = Execution{bounds: bounds, grants: in.Connectors}
	return nil
}

// Bounds returns a copy of everything but the warrants.
func (e *Execution) Bounds() Bounds { return e.bounds.clone() }

// Expires returns when the first of the warrants ends, or the zero time if none says.
func (e *Execution) Expires() time.Time {
	var first time.Time
	for _, w := range e.warrants() {
		if end := w.Expires(); first.IsZero() || !end.IsZero() && end.Before(first) {
			first = end
		}
	}
	return first
}

// Format implements [fmt.Formatter].
func (Execution) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, redacted) }

// MarshalText implements [encoding.TextMarshaler].
func (Execution) MarshalText() ([]byte, error) { return []byte(redacted), nil }

const redacted = "[redacted]"

func (e *Execution) warrants() []liaison.Warrant {
	if e == nil {
		return nil
	}
	var all []liaison.Warrant
	for _, grants := range e.grants {
		for _, g := range grants {
			for _, w := range g.Warrants {
				all = append(all, w.Warrant)
			}
		}
	}
	return all
}

// authority is the part of a call's body that only an [Execution] can fill.
type authority struct {
	Policy     Policy                                  `json:"policy"`
	Binding    Binding                                 `json:"binding"`
	Connectors map[string][]warranted[json.RawMessage] `json:"connectors"`
}

// reveal checks every warrant, whichever function is called, and unseals them.
func (e *Execution) reveal(now time.Time) (*authority, error) {
	var f decode.Faults
	a := &authority{e.bounds.Policy, e.bounds.Binding, map[string][]warranted[json.RawMessage]{}}
	for _, function := range sortedKeys(e.grants) {
		grants := make([]warranted[json.RawMessage], len(e.grants[function]))
		for i, g := range e.grants[function] {
			grants[i] = warranted[json.RawMessage]{g.Grant, []costed[json.RawMessage]{}}
			operations := seen{}
			for j, w := range g.Warrants {
				key := decode.Item(decode.Item(decode.Member("connectors", function), i)+".warrants", j)
				operations.once(&f, key, w.Operation)
				if err := usable(w, g.Grant, e.bounds.Binding.Org, now); err != nil {
					f.Add(key, "%v", err)
				}
				grants[i].Warrants = append(grants[i].Warrants, costed[json.RawMessage]{w.Operation, w.Cost, w.Warrant.Reveal()})
			}
		}
		a.Connectors[function] = grants
	}
	return a, invalid("execution", &f)
}

func usable(c costed[liaison.Warrant], g Grant, org string, now time.Time) error {
	switch w := c.Warrant; {
	case w.Org() != org:
		return errors.New("belongs to another organization")
	case w.Provider() != g.Provider || w.Resource() != g.Connection || w.Action() != c.Operation:
		return errors.New("is for another provider, connection or operation")
	case w.Expires().IsZero() || w.Budget() == nil:
		return errors.New("lacks an expiry or a budget")
	case !now.Before(w.Expires()):
		return errors.New("has expired: the caller must send fresh credentials")
	case w.Budget().Cmp(new(big.Int).SetUint64(c.Cost)) < 0:
		return errors.New("costs more than its budget")
	}
	return nil
}
