package state

import (
	"cmp"
	"slices"

	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/provider"
)

// What stays in memory of the end of a log. The loop and a reader who keeps up
// need no more, and the store has the rest.
const (
	minRecent      = 2
	maxRecent      = 16
	maxRecentBytes = 8 << 10
)

// A Session is what a journal adds up to. Only [Session.Apply] changes what is stored of it.
type Session struct {
	Meta  Meta
	Live  map[string]any // what toolkits keep in memory
	Queue []Queued       // the user's messages that wait for the next step
	Blobs map[string]int // for each image, the length of the log where its file is stored

	Keys        map[string]bool // of the requests that were taken, and the ids of queued messages
	Checkpoints []Checkpoint
	Briefings   []loop.Briefing
	Paused      Paused

	Turns     int    // the replies in the log
	LastReply string // the text of the model's latest
	Concluded bool   // that reply is whole and makes no call, and nothing has been said since
	Addressed bool   // the log has a message from the user

	recent []*Entry
}

// Apply makes s what it is after t, which has been stored.
func (s *Session) Apply(t *Transaction) {
	s.Meta, s.Live, s.Queue, s.Blobs = t.Meta, t.Live, t.Queue, t.Blobs
	for _, e := range t.Entries {
		s.takeEntry(e)
	}
	for _, n := range t.notes {
		s.takeNote(n)
	}
}

func (s *Session) takeEntry(e Entry) {
	if e.IsStep() {
		s.Turns++
	}
	if e.Type == EntryAssistant {
		reply := provider.Reply{Stop: e.Stop}
		s.LastReply, s.Concluded = e.Text, len(e.Calls) == 0 && !reply.CutOff()
	}
	if e.Type == EntryUser {
		s.Addressed, s.Concluded = true, false
	}

	s.recent = append(s.recent, &e)
	size := 0
	for i, kept := range slices.Backward(s.recent) {
		size += kept.size()
		if n := len(s.recent) - i; n > maxRecent || n > minRecent && size > maxRecentBytes {
			s.recent = slices.Delete(s.recent, 0, i+1)
			break
		}
	}
}

func (s *Session) takeNote(n Note) {
	if key := cmp.Or(n.Key, n.QueueID); key != "" {
		if s.Keys == nil {
			s.Keys = map[string]bool{}
		}
		s.Keys[key] = true
	}
	if n.Files != nil {
		s.Checkpoints = append(s.Checkpoints, *n.Files)
	}
	if n.Briefing != nil {
		s.Briefings = append(s.Briefings, *n.Briefing)
	}
}

// Recent returns the entries from start up to end, if they are all still in memory.
func (s *Session) Recent(start, end int) (entries []Entry, ok bool) {
	first := s.Meta.Entries - len(s.recent)
	if start >= end || start < first {
		return nil, start >= end
	}
	entries = make([]Entry, 0, end-start)
	for _, e := range s.recent[start-first : end-first] {
		entries = append(entries, *e)
	}
	return entries, true
}

// CheckpointsTo returns the checkpoints up to the one that has the files as they were
// just after the entry at. If nothing has changed them since, there is none yet.
func (s *Session) CheckpointsTo(at int) (kept []Checkpoint, complete bool) {
	if i := slices.IndexFunc(s.Checkpoints, func(c Checkpoint) bool { return c.Entries > at }); i >= 0 {
		return slices.Clone(s.Checkpoints[:i+1]), true
	}
	return slices.Clone(s.Checkpoints), false
}
