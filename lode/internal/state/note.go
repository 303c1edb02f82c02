package state

import (
	"github.com/lode-agent/lode/lode/internal/bundles"
	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/lode/internal/worktree"
	"github.com/lode-agent/lode/provider"
)

// A Note is a record that is not part of the public log. One field is set,
// or Files beside the start of a call.
type Note struct {
	Queued  string           `json:"queued,omitzero"`  // a message that waits for the next step
	Images  []provider.Image `json:"images,omitempty"` // with Queued
	QueueID string           `json:"queueId,omitzero"` // with Queued
	Keyed   bool             `json:"keyed,omitzero"`   // QueueID is the message's retry key
	Key     string           `json:"key,omitzero"`     // the retry key of an accepted request
	Started string           `json:"started,omitzero"` // the id of a model's call that may now have an effect
	Done    *provider.Result `json:"done,omitzero"`    // its result, ahead of the entry with all the results
	Direct  *provider.Call   `json:"direct,omitzero"`  // any other call that may now have an effect
	Work    *bundles.Bundle  `json:"work,omitzero"`    // if sessions roam
	Files   *Checkpoint      `json:"files,omitzero"`

	Briefing *loop.Briefing `json:"briefing,omitzero"`
	Blob     *Blob          `json:"blob,omitzero"`
	Task     *Subagent      `json:"task,omitzero"`
}

// A Checkpoint is the checkout just before a call that could change it. Taken
// then, it costs nothing while a model only reads, and no crash or abort can
// come between a change and its record.
type Checkpoint struct {
	Entries int `json:"entries"` // the length of the log
	worktree.Checkpoint
}

// FileHistory returns checkpoints without their places in the log.
func FileHistory(kept []Checkpoint) (history []worktree.Checkpoint) {
	for _, c := range kept {
		history = append(history, c.Checkpoint)
	}
	return history
}

// A Blob is an image's file. A session's journal has it once, in a note ahead
// of the first record that names it. The id comes first: see [store.Record.Blob].
type Blob struct {
	ID   string `json:"id"`
	Data []byte `json:"data"`
}
