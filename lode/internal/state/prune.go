package state

import (
	"fmt"

	"github.com/lode-agent/lode/lode/internal/worktree"
	"github.com/lode-agent/lode/repo"
)

// Renew records that a checkout in the state now has replaced one that was pruned.
func (t *Transaction) Renew(before worktree.Checkpoint, now repo.State, dropped bool) {
	news := "The working tree was deleted to free disk while this session was idle, and has been checked out again at " + now.RemoteHead
	if was := before.Workspace.RemoteHead; was != now.RemoteHead {
		news += fmt.Sprintf(" (it was at %s, so files may differ)", was)
	}
	news += ". Ignored files, such as build outputs, and the home directory are gone."
	if dropped {
		news += " So is the work that was not published."
	}
	t.Meta.Workspace, t.Meta.Unpublished = now, nil
	t.Note(Note{Files: &Checkpoint{Entries: t.Meta.Entries, Checkpoint: before}})
	t.Add(Event(EventCheckoutRenewed, news))
}
