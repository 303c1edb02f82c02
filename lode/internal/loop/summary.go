package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/provider"
)

const summaryPrompt = "You summarize a coding session so that the agent can carry on from your summary alone. " +
	"Give the goal, the constraints, progress so far, decisions made, the files involved, what is published, " +
	"and the next steps. Keep names, paths, ids and error texts exact. Reply with the summary only, in at most %d words."

const omission = "\n[…]\n"

// summarize returns a summary of as much of the transcript as the
// model takes. Its bound is that of any reply, since reasoning counts towards it.
func (l *Loop) summarize(ctx context.Context, w window, transcript string) (*Summary, error) {
	const (
		attempts     = 4
		maxWords     = 2000
		bytesPerWord = 8
	)
	words := min(maxWords, share(w.room, 5)/bytesPerWord)
	if w.model.MaxTokens > 0 {
		words = min(words, w.model.MaxTokens*bytesPerToken/bytesPerWord/2)
	}
	if size := w.model.ContextWindow; size > 0 { // the other half is for the reply
		transcript = abridge(transcript, size/2*bytesPerCodeToken, omission)
	}
	pace := pace{ceiling: l.pace.ceiling}
	for attempt := 1; ; attempt++ {
		model, err := l.Model(ctx)
		if err != nil {
			return nil, err
		}
		req := &provider.Request{
			System: fmt.Sprintf(summaryPrompt, words), Messages: []*provider.Message{{Role: provider.RoleUser, Text: transcript}},
			Summary: true,
		}
		input := (len(req.System) + len(transcript)) / bytesPerCodeToken
		pace.fit(req, w, input)
		reply, err := provider.Complete(ctx, model, req, nil)
		switch price := model.Info().Price; {
		case pace.yields(err):
		case req.MaxTokens > input && pace.lowers(req, err): // the larger part gives way
			attempt--
			continue
		case isKind(err, provider.ContextFull):
			err = fmt.Errorf("even a shortened transcript does not fit the context window of %s (%s): %w", describe(w.model), windowAdvice, err)
			transcript = abridge(transcript, len(transcript)/3, omission)
		case err != nil:
			return nil, pace.explain(err)
		case strings.TrimSpace(reply.Text) != "" && !reply.CutOff() && len(reply.Calls) == 0:
			return &Summary{Text: reply.Text, Usage: reply.Usage, USD: price.Cost(reply.Usage)}, nil
		default:
			if err := l.Log.Charge(reply.Usage, price); err != nil {
				return nil, err
			}
			err = cmp.Or(pace.note(reply, req, w.model), errors.New("the model's summary was blank, cut off or a tool call"))
			words = words * 2 / 3
		}
		if attempt == attempts {
			return nil, err
		}
	}
}

func transcript(summary string, messages []*provider.Message) string {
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
			fmt.Fprintf(&b, "[call of %s]\n%s\n\n", call.Name, abridge(call.Arguments, maxArguments, omission))
		}
		for _, result := range m.Results {
			kind := "result"
			if result.IsError {
				kind = "error"
			}
			fmt.Fprintf(&b, "[%s of %s]\n%s\n\n", kind, result.Name, abridge(result.Content, maxResult, omission))
		}
	}
	return b.String()
}

// summaryMessage wraps a summary for the model, within a share of its room. The
// session's first task and its latest are repeated in the user's words, which a
// summary may bend.
func summaryMessage(summary string, tasks []string, room int) string {
	const maxTask = 4000
	var b strings.Builder
	fmt.Fprintf(&b, "The earlier part of this session has been replaced by a summary.\n\n<summary>\n%s\n</summary>",
		abridge(summary, share(room, 4), omission))
	for i, task := range tasks {
		if i == 0 || i == len(tasks)-1 {
			fmt.Fprintf(&b, "\n\nIn that part the user wrote:\n%s", abridge(task, min(maxTask, share(room, 10)), omission))
		}
	}
	return b.String()
}
