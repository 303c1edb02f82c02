package repo

import (
	"context"
	"time"
)

// SetPackLimit lets a test reach the limit on changes with a small file.
func (c *Checkout) SetPackLimit(bytes int64) { c.packLimit = bytes }

// ReadAnew returns the working tree as a publish reads it.
func (c *Checkout) ReadAnew(ctx context.Context) (tree string, changes []Change, err error) {
	snap, err := c.unpublished(ctx)
	return snap.tree, changesOf(snap.edits), err
}

// SetPatience sets how long a publish goes on being overtaken, and shortens its pauses.
func (c *Checkout) SetPatience(d time.Duration) {
	c.pace.patience, c.pace.lastPause = d, time.Millisecond
}

// SetTurns sets the least and the most that a first turn lasts, and how long each gate seems to take.
func (c *Checkout) SetTurns(short, long, gate time.Duration) {
	c.pace.shortTurn, c.pace.longTurn = short, long
	c.pace.since = func(time.Time) time.Duration { return gate }
}

var BranchKey = branchKey
