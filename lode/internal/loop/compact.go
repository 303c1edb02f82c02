package loop

import (
	"context"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/provider"
)

// dueCut returns where to compact a conversation that crowds the window, or zero.
func (h *History) dueCut(w window) int {
	if !w.crowdedBy(h.estimate(w)) {
		return 0
	}
	at := h.cut(w.keptBytes())
	if at == 0 || h.bytesFrom(at) > 2*share(w.room, 3) { // the latest step alone is too much to keep
		at = h.cutAll()
	}
	// If the latest compaction did not help, the next waits for enough to remove.
	if at != 0 && w.crowdedBy(h.floor) && h.bytesFrom(h.firstCut()-1)-h.bytesFrom(at) < share(w.room, 4) {
		return 0
	}
	return at
}

// firstCut is the lowest position for a cut that has something to summarize.
func (h *History) firstCut() int {
	if h.summary != "" {
		return 2
	}
	return 1
}

// cut returns the position of the first message to keep: the earliest reply
// from which at most keep bytes remain, or else the last reply. A cut
// before a reply parts no call from its result. Zero means that there is none.
func (h *History) cut(keep int) (at int) {
	size := 0
	for i := len(h.messages) - 1; i >= h.firstCut(); i-- {
		size += h.spans[i].bytes
		if at != 0 && size > keep {
			break
		}
		if h.messages[i].Role == provider.RoleAssistant {
			at = i
		}
	}
	return at
}

// cutAfterRefusal is cut for a conversation that the model has called too long.
// It first gives up half, and then all that it can.
func (h *History) cutAfterRefusal(w window, earlierRefusals int) int {
	if at := h.cut(min(w.keptBytes(), h.bytesFrom(0)/2)); at != 0 && earlierRefusals == 0 {
		return at
	}
	return h.cutAll()
}

// cutAll keeps only a message that awaits its reply.
func (h *History) cutAll() int {
	at := len(h.messages)
	if h.messages[at-1].Role == provider.RoleUser {
		at--
	}
	if at < h.firstCut() {
		return 0
	}
	return at
}

// Compact summarizes the conversation, whether or not that is due. It does nothing if that has no reply.
func (l *Loop) Compact(ctx context.Context) error {
	_, w, err := l.nextModel(ctx)
	if err == nil {
		err = l.readHistory(ctx, w)
	}
	if err != nil || !slices.ContainsFunc(l.History.messages, isReply) {
		return err
	}
	return l.compact(ctx, w, l.History.cutAll())
}

func isReply(m *provider.Message) bool { return m.Role == provider.RoleAssistant }

// compact replaces the messages before the cut with a summary, in what the
// model sees. The log keeps everything.
func (l *Loop) compact(ctx context.Context, w window, cut int) error {
	h := l.History
	if err := h.recall(ctx, l.Log); err != nil {
		return err
	}
	s, err := l.summarize(ctx, w, transcript(h.summary, h.messages[h.firstCut()-1:cut]))
	if err != nil {
		return fmt.Errorf("compact the conversation: %w", err)
	}
	s.FirstKept, s.TokensBefore = h.next, h.estimate(w)
	if cut < len(h.spans) {
		s.FirstKept = h.spans[cut].index
	}
	if err := l.Log.Add(Item{Summary: s}, false); err != nil {
		return err
	}
	err = h.catchUp(ctx, l.Log)
	l.measured(Size{h.estimate(w), w.model.ContextWindow})
	return err
}
