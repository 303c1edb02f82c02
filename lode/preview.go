package lode

import (
	"context"
	"math"

	"github.com/lode-agent/lode/provider"
)

// A Preview is what is known of a run ahead of its log, at one moment.
type Preview struct {
	Entries int // the length of the log at that moment
	// Reply is all that the model has written of its reply, or else the retry that it waits for.
	Reply provider.Delta
	// Calls are those that have started, and whose results are not in the log
	// yet. Each is at its latest stage, and has the end of its output.
	Calls []Progress
}

// Preview is for a reader that polls. It sums up the previews that
// [Session.Watch] yields one by one, and so knows only of runs of this engine.
func (s *Session) Preview(ctx context.Context) (Preview, error) {
	v, err := s.view(ctx, math.MaxInt, 0)
	p := Preview{Entries: v.Length, Reply: v.Reply()}
	for _, call := range v.Calls() {
		p.Calls = append(p.Calls, Progress(call))
	}
	return p, err
}
