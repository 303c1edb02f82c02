package state

import (
	"bytes"
	"encoding/json"
	"maps"
	"sync"

	"github.com/lode-agent/lode/lode/internal/wire"
)

// Memories keep what cannot be stored of sessions, for as long as an engine is open: the
// toolkits' live state, and a form of type F. The zero value has none. It is safe for concurrent use.
type Memories[F any] struct {
	mu   sync.Mutex
	byID map[string]memory[F]
}

// A memory has the stored values that it goes with.
type memory[F any] struct {
	live   map[string]any
	saved  map[string]json.RawMessage
	form   F
	schema json.RawMessage
}

// Keep remembers s as it is now, with its form, whose schema is nil if there is none.
func (m *Memories[F]) Keep(s *Session, form F, schema json.RawMessage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byID == nil {
		m.byID = map[string]memory[F]{}
	}
	delete(m.byID, s.Meta.ID)
	if len(s.Live) > 0 || schema != nil {
		m.byID[s.Meta.ID] = memory[F]{s.Live, s.Meta.Toolkits, form, schema}
	}
}

// Forget is for a session that has been deleted.
func (m *Memories[F]) Forget(id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.byID, id)
}

// Recall returns what is still good for a stored session. If another engine has
// changed what a toolkit saved, such as by narrowing it, what this one remembers of
// that toolkit is out of date. So it is with the form.
func (m *Memories[F]) Recall(stored *Meta) (live map[string]any, form F) {
	m.mu.Lock()
	kept := m.byID[stored.ID]
	m.mu.Unlock()
	live = maps.Clone(kept.live)
	maps.DeleteFunc(live, func(toolkit string, _ any) bool { return !sameJSON(kept.saved[toolkit], stored.Toolkits[toolkit]) })
	if sameJSON(kept.schema, stored.Form) {
		form = kept.form
	}
	return live, form
}

// sameJSON compares two values that have been stored, and so are valid.
func sameJSON(a, b json.RawMessage) bool {
	x, _ := wire.Compact(a)
	y, _ := wire.Compact(b)
	return bytes.Equal(x, y)
}
