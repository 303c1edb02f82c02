package lode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/provider"
)

const (
	charsPerToken = 4
	reserveTokens = 16384 // room for the system prompt and the next results
	maxKeptChars  = 80000
	summaryTokens = 8192

	summaryPrompt = "You summarize a coding session so that the agent can carry on from your summary alone. " +
		"Give the goal, the constraints, progress so far, decisions made, the files involved, what is published, " +
		"and the next steps. Keep names, paths, ids and error texts exact. Reply with the summary only."
)

// crowds reports whether the conversation leaves too little of the model's window.
func (h *history) crowds(model provider.Info) bool {
	return model.ContextWindow > 0 && h.estimate() > room(model)
}

func room(model provider.Info) int { return model.ContextWindow - model.MaxTokens - reserveTokens }

// keepChars is how much recent conversation a compaction keeps: at most half
// the room, so that the next one is not due at once.
func keepChars(model provider.Info) int {
	if model.ContextWindow == 0 {
		return maxKeptChars
	}
	return min(maxKeptChars, room(model)*charsPerToken/2)
}

// firstCut is the lowest position for a cut that has something to summarize.
func (h *history) firstCut() int {
	if h.summary != "" {
		return 2
	}
	return 1
}

// cut returns the position of the first message to keep: the earliest reply
// from which at most keep characters remain, or else the last reply. A cut
// before a reply parts no call from its result. Zero means that there is none.
func (h *history) cut(keep int) (at int) {
	chars := 0
	for i := len(h.messages) - 1; i >= h.firstCut(); i-- {
		if chars += h.spans[i].chars; at != 0 && chars > keep {
			break
		}
		if h.messages[i].Role == provider.RoleAssistant {
			at = i
		}
	}
	return at
}

// cutAfterRefusal is cut for a conversation that the model has called too long.
// It first gives up half, then all but a message that awaits its reply.
func (h *history) cutAfterRefusal(model provider.Info, earlierRefusals int) int {
	if at := h.cut(min(keepChars(model), h.charsFrom(0)/2)); at != 0 && earlierRefusals == 0 {
		return at
	}
	at := len(h.messages)
	if h.messages[at-1].Role == provider.RoleUser {
		at--
	}
	if at < h.firstCut() {
		return 0
	}
	return at
}

// compact replaces the messages before the cut with a summary, in what the
// model sees. The log keeps everything.
func (r *run) compact(ctx context.Context, cut int) error {
	h := &r.history
	reply, err := r.summarize(ctx, transcript(h.summary, h.messages[h.firstCut()-1:cut]))
	if err != nil {
		return fmt.Errorf("compact the conversation: %w", err)
	}
	if strings.TrimSpace(reply.Text) == "" || reply.CutOff() || len(reply.Calls) > 0 {
		stored := r.update(func(t *transaction) error {
			t.meta.use(reply.Usage)
			return nil
		})
		return cmp.Or(stored, errors.New("compact the conversation: the model's summary was blank, cut off or a tool call"))
	}

	firstKept := h.next
	if cut < len(h.spans) {
		firstKept = h.spans[cut].index
	}
	err = r.record(Entry{
		Type: EntryCompaction, Summary: reply.Text, FirstKept: firstKept, TokensBefore: h.estimate(), Usage: reply.Usage,
	}, true)
	h.catchUp(r.log())
	return err
}

// summarize asks for a summary of as much of the transcript as the model takes.
func (r *run) summarize(ctx context.Context, transcript []rune) (*provider.Reply, error) {
	const attempts = 3
	for attempt := 1; ; attempt++ {
		model, err := r.model(ctx)
		if err != nil {
			return nil, err
		}
		info := model.Info()
		if info.ContextWindow > 0 {
			transcript = abridge(transcript, 2*info.ContextWindow)
		}
		reply, err := provider.Complete(ctx, model, &provider.Request{
			System:    summaryPrompt,
			Messages:  []*provider.Message{{Role: provider.RoleUser, Text: string(transcript)}},
			MaxTokens: min(cmp.Or(info.MaxTokens, summaryTokens), summaryTokens),
			Session:   r.id,
			Turn:      r.history.turns,
			Summary:   true,
		}, nil)
		if !isContextFull(err) {
			return reply, err
		} else if attempt == attempts {
			return nil, fmt.Errorf("even a shortened transcript does not fit the context window of %s: %w", describe(info), err)
		}
		transcript = abridge(transcript, len(transcript)/3)
	}
}

func transcript(summary string, messages []*provider.Message) []rune {
	const maxArguments, maxResult = 1500, 2000
	var b strings.Builder
	if summary != "" {
		fmt.Fprintf(&b, "[summary of what came before]\n%s\n\n", summary)
	}
	for _, m := range messages {
		if m.Text != "" {
			fmt.Fprintf(&b, "[%s]\n%s\n\n", m.Role, m.Text)
		}
		for _, call := range m.Calls {
			fmt.Fprintf(&b, "[call of %s]\n%s\n\n", call.Name, string(abridge([]rune(call.Arguments), maxArguments)))
		}
		for _, result := range m.Results {
			kind := "result"
			if result.IsError {
				kind = "error"
			}
			fmt.Fprintf(&b, "[%s of %s]\n%s\n\n", kind, result.Name, string(abridge([]rune(result.Content), maxResult)))
		}
	}
	return []rune(b.String())
}

// abridge shortens text to limit characters by leaving out its middle: the
// start says what was wanted, and the end how things stand.
func abridge(text []rune, limit int) []rune {
	gap := []rune("\n[…]\n")
	if len(text) <= max(limit, len(gap)) {
		return text
	}
	limit = max(0, limit-len(gap))
	head := limit / 3
	return append(append(text[:head:head], gap...), text[len(text)-(limit-head):]...)
}

// summaryMessage wraps a summary for the model. The session's first task and
// its latest are repeated in the user's words, which a summary may bend.
func summaryMessage(summary string, tasks []string) string {
	const maxTask = 4000
	var b strings.Builder
	fmt.Fprintf(&b, "The earlier part of this session has been replaced by a summary.\n\n<summary>\n%s\n</summary>", summary)
	for i, task := range tasks {
		if i == 0 || i == len(tasks)-1 {
			fmt.Fprintf(&b, "\n\nIn that part the user wrote:\n%s", string(abridge([]rune(task), maxTask)))
		}
	}
	return b.String()
}

func isContextFull(err error) bool {
	failure, ok := errors.AsType[*provider.Error](err)
	return ok && failure.Kind == provider.ContextFull
}

func describe(model provider.Info) string {
	if model.ContextWindow == 0 {
		return model.Name
	}
	return fmt.Sprintf("%s (%d tokens)", model.Name, model.ContextWindow)
}
