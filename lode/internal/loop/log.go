package loop

import (
	"context"

	"github.com/lode-agent/lode/provider"
)

// A Log keeps a conversation. It only grows, and others may add to it too.
type Log interface {
	// Items returns the items from this index on.
	Items(ctx context.Context, from int) ([]Item, error)
	// Add appends an item. Unless sync is set, it need not survive a power cut yet.
	Add(item Item, sync bool) error

	// Briefings returns all of them, oldest first.
	Briefings() []Briefing
	// Brief appends a briefing, and sets its Entries.
	Brief(Briefing) error

	// Image returns the data of an image that an item names.
	Image(ctx context.Context, id string) ([]byte, error)
	// Charge counts usage that no item has.
	Charge(provider.Usage, *provider.Price) error
}

// An Item is an entry of a [Log]. It is of one kind, and the zero Item stands
// for an entry that is no concern of the model's.
type Item struct {
	User    string
	Images  []provider.Image // with User
	Reply   *Reply
	Results []provider.Result // for the calls of the last reply
	Summary *Summary
	Drop    Drop
	// Clear takes all earlier items out of what the model sees.
	Clear bool
	// News is for the model to hear as soon as no call awaits its result.
	News string
	// NewTask says that the user's next message sets a task.
	NewTask bool
}

// A Reply is a model's reply, in which each call has an id of its own.
type Reply struct {
	provider.Reply
	Model string
	USD   float64
}

// A Summary replaces the items before FirstKept, in what the model sees.
type Summary struct {
	Text         string
	FirstKept    int
	TokensBefore int
	Usage        provider.Usage
	USD          float64
}
