package lode

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/tool"
)

// RunFor is [Session.Run] for an answer of the struct type T, which is
// described and checked as the arguments of a tool are. A model whose last
// reply does not pass is told why, twice at most, and then the run fails.
//
// The session must be idle. If the model asks a question instead, the error
// wraps [ErrConflict] and the Result has the question.
func RunFor[T any](ctx context.Context, s *Session, text string) (T, Result, error) {
	const name, attempts = "answer", 3
	var answer, none T
	accept := tool.New(name, "The final answer.", func(_ context.Context, v T) (string, error) {
		answer = v
		return "", nil
	})
	set, err := tool.NewSet(accept)
	if err != nil {
		return none, Result{}, invalidf("%T cannot be an answer: %w", none, err)
	} else if err := checkText(text); err != nil {
		return none, Result{}, err
	}

	failures := 0
	check := func(ctx context.Context, reply string) (feedback string, err error) {
		object := strings.TrimSpace(unfenced(reply))
		call, err := set.Prepare(policy.New(), name, []byte(object))
		if !strings.HasPrefix(object, "{") { // as a tool's arguments, silence and null would pass
			err = errors.New("it is not a JSON object")
		}
		if err == nil {
			call.Run(ctx)
			return "", nil
		} else if failures++; failures == attempts {
			return "", fmt.Errorf("the model gave no valid answer in %d attempts: %w", attempts, err)
		}
		return fmt.Sprintf("That is not a valid answer (%v). Reply with the JSON object alone.", err), nil
	}
	result, err := s.run(ctx, Message{
		Text:   fmt.Sprintf("%s\n\nYour last reply must be one JSON object, and nothing else, with this schema:\n%s", text, accept.Schema()),
		accept: check,
	})
	if err == nil && result.Reason != EventFinished {
		err = conflictf("the model asked a question before it answered")
	}
	if err != nil {
		return none, result, err
	}
	return answer, result, nil
}

// unfenced takes a reply out of the Markdown code block that models like to add.
func unfenced(reply string) string {
	reply = strings.TrimSpace(reply)
	if inner, ok := strings.CutSuffix(reply, "```"); ok && strings.HasPrefix(inner, "```") {
		return strings.TrimPrefix(inner[3:], "json")
	}
	return reply
}
