package provider

import "context"

// A Spool keeps the start of a conversation in a file, as a model has encoded it.
// Those messages then need not be in memory while the model thinks, and are not
// encoded again. It serves one request at a time, and only a model that [TakesSpool].
type Spool struct {
	// File is the model's to write. It is only a cache, and may be removed at any time.
	File string
	// Count is how many messages come ahead of [Request.Messages]. Before it yields
	// a reply, the model may add all of that request's to Count.
	Count int
	// Reload returns those messages, for when their encoding in the file will not do.
	Reload func(context.Context) ([]*Message, error)
	// Index is the model's own account of the file.
	Index any
}

// A Spooler is a [Model] that can use [Request.Spool]. A wrapper that reads no
// message can be one too, if the model inside it is.
type Spooler interface {
	// Spools reports whether outer can. A type that others can embed says no unless
	// it is outer itself: the type around it may count on seeing every message.
	Spools(outer Model) bool
}

// TakesSpool reports whether a request to m may have a [Spool].
func TakesSpool(m Model) bool {
	s, ok := m.(Spooler)
	return ok && s.Spools(m)
}
