package state

import (
	"context"

	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/provider"
)

// A Subagent is a sub-agent's conversation. It is stored only while it waits for an approval.
type Subagent struct {
	Call    string          `json:"call"` // the id of its parent's call
	Entries []Entry         `json:"entries"`
	Told    []loop.Briefing `json:"briefings"`
	// Results are those so far, for the calls of the last entry.
	Results []*provider.Result `json:"results"`
}

// NewSubagent starts the conversation for a call.
func NewSubagent(call, task string) Subagent {
	return Subagent{Call: call, Entries: []Entry{Event(EventRunStarted, ""), UserEntry(task)}}
}

// Last returns the latest entry.
func (s *Subagent) Last() Entry { return s.Entries[len(s.Entries)-1] }

// Open returns the calls that an approval stopped.
func (s *Subagent) Open() *loop.Batch {
	b := loop.NewBatch(s.Last().Calls)
	copy(b.Results, s.Results)
	return b
}

// Items is a part of [loop.Log].
func (s *Subagent) Items(_ context.Context, from int) ([]loop.Item, error) {
	return ItemsOf(s.Entries[from:]), nil
}

// Briefings is a part of [loop.Log].
func (s *Subagent) Briefings() []loop.Briefing { return s.Told }

// Brief is a part of [loop.Log].
func (s *Subagent) Brief(b loop.Briefing) error {
	b.Entries = len(s.Entries)
	s.Told = append(s.Told, b)
	return nil
}
