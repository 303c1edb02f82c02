package lunclient

import (
	"errors"
	"slices"

	"github.com/lode-agent/lode/lunclient/internal/decode"
)

// Limits are what a session remembers of its authority. lun trusts each request
// on its own, so they alone keep what was given up from coming back.
type Limits struct {
	// Launch are the bounds that the session started with.
	Launch Bounds `json:"executionCeiling"`
	// Current are the bounds now in force.
	Current Bounds `json:"executionBounds"`
}

// NewLimits returns the limits of a session that starts with e.
func NewLimits(e *Execution) Limits { return Limits{Launch: e.Bounds(), Current: e.Bounds()} }

// Admit returns an error unless e fits both the launch and the current bounds.
func (l Limits) Admit(e *Execution) error {
	if err := e.bounds.Within(l.Current); err != nil {
		return err
	}
	return e.bounds.Within(l.Launch)
}

// Narrow returns the limits with e's bounds in force, so that what e leaves out
// is revoked for good. If [Limits.Admit] refuses e, it returns l and that error.
func (l Limits) Narrow(e *Execution) (Limits, error) {
	if err := l.Admit(e); err != nil {
		return l, err
	}
	return Limits{Launch: l.Launch, Current: e.Bounds()}, nil
}

// Refresh returns an error unless e repeats the current bounds exactly, and so
// brings nothing new but warrants.
func (l Limits) Refresh(e *Execution) error {
	if !e.bounds.Equal(l.Current) {
		return errors.New("execution: a refresh may change only warrants: repeat the current bounds exactly, or narrow them with a message")
	}
	return l.Admit(e)
}

// Within returns an [*InvalidError] that names whatever b allows and outer does not.
func (b Bounds) Within(outer Bounds) error {
	var f decode.Faults
	if b.Binding != outer.Binding {
		f.Add("binding", "cannot change")
	}
	subset(&f, "policy.effects", b.Policy.Effects, outer.Policy.Effects)
	subset(&f, "policy.domains", b.Policy.Domains, outer.Policy.Domains)
	subset(&f, "functions", b.Functions, outer.Functions)
	subset(&f, "graphs", b.Graphs, outer.Graphs)
	for _, function := range sortedKeys(b.Connectors) {
		for i, g := range b.Connectors[function] {
			g.within(&f, decode.Item(decode.Member("connectors", function), i), outer.Connectors[function])
		}
	}
	return invalid("execution", &f)
}

func subset(f *decode.Faults, key string, names, outer []string) {
	for i, name := range names {
		if !slices.Contains(outer, name) {
			f.Add(decode.Item(key, i), "adds %.128q, but bounds can only narrow", name)
		}
	}
}

func (g Grant) within(f *decode.Faults, key string, outer []Grant) {
	i := slices.IndexFunc(outer, func(o Grant) bool {
		return o.Provider == g.Provider && o.Connection == g.Connection && o.Account == g.Account && o.Bucket == g.Bucket
	})
	if i < 0 {
		f.Add(key, "is a new grant, but bounds can only narrow")
		return
	}
	old := outer[i].ceilings()
	for j, c := range g.ceilings() {
		if !c.within(old[j].Capability) {
			f.Add(key+"."+c.key, "allows more than before, but bounds can only narrow")
		}
	}
}

func (c Capability) within(outer Capability) bool {
	for _, s := range c.Scopes {
		if !slices.ContainsFunc(outer.Scopes, s.within) {
			return false
		}
	}
	return c.MaxRequestBytes <= outer.MaxRequestBytes && c.MaxResponseBytes <= outer.MaxResponseBytes
}

func (s Scope) within(outer Scope) bool {
	if s.Operation != outer.Operation {
		return false
	}
	if outer.Descendants {
		return len(s.Root) >= len(outer.Root) && slices.Equal(s.Root[:len(outer.Root)], outer.Root)
	}
	return !s.Descendants && slices.Equal(s.Root, outer.Root)
}
