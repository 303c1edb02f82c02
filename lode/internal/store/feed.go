package store

import (
	"context"
	"errors"
)

// A FeedStore is a [Store] that can tell which heads have changed. With any other
// store, each search of the sessions goes through [Store.List].
type FeedStore interface {
	// Feed starts to follow the changes that anyone makes from now on.
	Feed(ctx context.Context) (Feed, error)
}

// A Feed tells of changes to heads. Its holder makes one call at a time.
type Feed interface {
	// Changed returns the ids of the sessions that have been created or deleted, or
	// given a new head, since its last call. It may name others too, or one twice.
	// Its cost does not grow with the number of sessions. Once it has failed, with
	// [ErrFeedLost] or otherwise, the feed is closed and another is started.
	Changed(ctx context.Context) (ids []string, err error)
	// Close ends the feed.
	Close() error
}

// ErrFeedLost means that a feed was left unread for longer than its store remembers.
var ErrFeedLost = errors.New("the feed of changes has fallen behind")
