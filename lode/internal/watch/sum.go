package watch

import (
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider"
)

// Reply joins the pieces of the reply being written. Its Retry is set until the next attempt has begun to answer.
func (p *Previews) Reply() provider.Delta {
	var (
		text, reasoning strings.Builder
		retry           *provider.Retry
	)
	for _, piece := range p.draft {
		if retry = piece.Retry; retry != nil {
			text.Reset()
			reasoning.Reset()
		}
		text.WriteString(piece.Text)
		reasoning.WriteString(piece.Reasoning)
	}
	return provider.Delta{Text: text.String(), Reasoning: reasoning.String(), Retry: retry}
}

// Calls returns one Progress for each call whose result the log lacks, with its latest stage and the end of its output.
func (p *Previews) Calls() (calls []Progress) {
	for _, word := range p.progress {
		if word.number <= p.settled {
			continue
		}
		i := slices.IndexFunc(calls, func(c Progress) bool { return c.Call.ID == word.Call.ID && c.Task == word.Task })
		switch {
		case i < 0:
			calls = append(calls, word.Progress)
		case word.Stage == Started: // again, after an approval
			calls[i] = word.Progress
		default:
			calls[i].Stage, calls[i].Result = word.Stage, word.Result
			calls[i].Output = tail(calls[i].Output + word.Output)
		}
	}
	// A sub-agent's call gets an entry as soon as it ends.
	return slices.DeleteFunc(calls, func(c Progress) bool { return c.Task != "" && c.Stage == Ended })
}

// tail keeps a poll small, since each one repeats the output.
func tail(output string) string {
	const most = 8 << 10
	return strings.ToValidUTF8(output[max(0, len(output)-most):], "")
}
