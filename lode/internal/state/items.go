package state

import (
	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/provider"
)

// ItemsOf returns entries as the loop sees them.
func ItemsOf(entries []Entry) []loop.Item {
	items := make([]loop.Item, len(entries))
	for i, e := range entries {
		switch item := &items[i]; {
		case e.Type == EntryUser:
			item.User, item.Images = e.Text, e.Images
		case e.Type == EntryAssistant:
			item.Reply = &loop.Reply{Reply: provider.Reply{Text: e.Text, Calls: e.Calls, Usage: e.Usage, Replay: e.Replay}, Model: e.Model}
		case e.Type == EntryResults:
			item.Results = wire.OrEmpty(e.Results)
		case e.Type == EntryCompaction:
			item.Summary = &loop.Summary{Text: e.Summary, FirstKept: e.FirstKept}
		case e.Kind == EventImagesDropped:
			item.Drop = loop.DropSeen
		case e.Kind == EventImagesRefused:
			item.Drop = loop.DropAll
		case e.Kind == EventCleared:
			item.Clear = true
		case e.Kind == EventRunStarted:
			item.NewTask = true
		case e.Kind == EventPublishRecovered, e.Kind == EventBranchMoved, e.Kind == EventBranchUnmerged, e.Kind == EventCheckoutRenewed:
			item.News = e.Detail
		case e.Kind == EventUndone, e.Kind == EventRedone:
			item.News = "The user has changed the files with undo or redo. Read one again before you edit it.\n" + e.Detail
		}
	}
	return items
}

// EntryOf returns the entry for what the loop adds to a log.
func EntryOf(item loop.Item) Entry {
	switch r, s := item.Reply, item.Summary; {
	case r != nil:
		return Entry{
			Type: EntryAssistant, Text: r.Text, Commentary: r.Commentary, Calls: r.Calls,
			Usage: r.Usage, USD: r.USD, Stop: r.Stop, Model: r.Model, Replay: r.Replay,
		}
	case s != nil:
		return Entry{Type: EntryCompaction, Summary: s.Text, FirstKept: s.FirstKept, TokensBefore: s.TokensBefore, Usage: s.Usage, USD: s.USD}
	case item.Drop == loop.DropSeen:
		return Event(EventImagesDropped, "Earlier images are no longer sent to the model.")
	case item.Drop == loop.DropAll:
		return Event(EventImagesRefused, "The model's server refused a request with images, so they are no longer sent.")
	case item.Results != nil:
		return Entry{Type: EntryResults, Results: item.Results}
	}
	return feedbackEntry(item.User)
}
