// Package policy decides which tools may run, and keeps secrets out of sight.
//
// An [Allowlist] is a value that names tools. A [Policy] holds the
// intersection of several, and can only ever be narrowed. A call needs a
// [Witness] from the policy and spends it as it starts, so a call that was
// permitted before a narrowing does not start after it.
package policy

import (
	"encoding/json"
	"slices"
	"strings"
)

// An Allowlist is an immutable, ordered list of tool names.
//
// The zero Allowlist is no list at all and allows every tool, whereas Allow()
// is the empty list and allows none. In JSON they are null and [].
type Allowlist struct {
	names []string // nil when there is no list
}

// Allow returns the list of exactly these names, in order, without repeats.
func Allow(names ...string) Allowlist {
	list, seen := make([]string, 0, len(names)), make(map[string]bool, len(names))
	for _, name := range names {
		if !seen[name] {
			list, seen[name] = append(list, name), true
		}
	}
	return Allowlist{list}
}

// IsZero reports whether a is no list at all.
func (a Allowlist) IsZero() bool { return a.names == nil }

// Names returns a copy of the names. It is nil only if there is no list.
func (a Allowlist) Names() []string { return slices.Clone(a.names) }

// Allows reports whether a allows the named tool.
func (a Allowlist) Allows(name string) bool {
	return a.IsZero() || slices.Contains(a.names, name)
}

// Intersect returns what both a and b allow, in a's order.
func (a Allowlist) Intersect(b Allowlist) Allowlist {
	if a.IsZero() {
		return b
	}
	return Allowlist{slices.DeleteFunc(a.Names(), func(name string) bool { return !b.Allows(name) })}
}

// Within reports whether b allows everything that a does.
func (a Allowlist) Within(b Allowlist) bool {
	if a.IsZero() {
		return b.IsZero()
	}
	return len(a.Intersect(b).names) == len(a.names)
}

// Equal reports whether a and b are the same names in the same order, or both no list.
func (a Allowlist) Equal(b Allowlist) bool {
	return a.IsZero() == b.IsZero() && slices.Equal(a.names, b.names)
}

// String describes the list for people.
func (a Allowlist) String() string {
	switch {
	case a.IsZero():
		return "every tool"
	case len(a.names) == 0:
		return "no tool"
	}
	return strings.Join(a.names, ", ")
}

// MarshalJSON implements [json.Marshaler].
func (a Allowlist) MarshalJSON() ([]byte, error) { return json.Marshal(a.names) }

// UnmarshalJSON implements [json.Unmarshaler].
func (a *Allowlist) UnmarshalJSON(data []byte) error {
	var names []string
	if err := json.Unmarshal(data, &names); err != nil {
		return err
	}
	*a = Allowlist{}
	if names != nil {
		*a = Allow(names...)
	}
	return nil
}
