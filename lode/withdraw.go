package lode

import (
	"context"
	"errors"
	"slices"

	"github.com/lode-agent/lode/lode/internal/state"
)

// A QueuedMessage waits for the next step of a run.
type QueuedMessage struct {
	// ID is its [Message.Key], if it has one.
	ID string
	// Text is the first 16 KiB. Cut says that there is more.
	Text   string
	Cut    bool
	Images []Image // without their data
}

const maxQueuedText = 16 << 10

func describeQueue(queue []state.Queued) (shown []QueuedMessage) {
	for _, q := range queue {
		shown = append(shown, QueuedMessage{q.ID, state.Clip(q.Text, maxQueuedText), len(q.Text) > maxQueuedText, slices.Clone(q.Images)})
	}
	return shown
}

// Withdraw takes a message out of [Status.Queue], so that the model never sees it. Any
// [Change] that came with it stays. If the message is already in the log, the error wraps
// [ErrConflict]; if there never was one, [ErrNoMessage]. It is safe to repeat.
func (s *Session) Withdraw(ctx context.Context, id string) error {
	return s.control(ctx, func(r *loadedSession, t *transaction) error {
		if err := t.Withdraw(&r.Session, id); errors.Is(err, state.ErrDelivered) {
			return conflictf("%w", err)
		} else if err != nil || t.IsEmpty() {
			return err
		}
		return r.commit(t)
	})
}
