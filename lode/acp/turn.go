package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

// inTurn runs work, which may use the view, until ctx ends or the session is closed.
func (s *session) inTurn(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil || s.life.Err() != nil {
		return context.Canceled
	}
	err := work(ctx)
	if ctx.Err() != nil {
		return context.Canceled
	}
	return err
}

// replay shows the whole log.
func (s *session) replay(ctx context.Context) error {
	return s.inTurn(ctx, func(ctx context.Context) error {
		s.view.next = 0
		err := s.view.catchUp(ctx)
		s.view.status(ctx)
		return err
	})
}

// prompt takes one turn: a message and the run that follows, or a command.
func (s *session) prompt(ctx context.Context, blocks []sdk.ContentBlock) (resp sdk.PromptResponse, _ error) {
	err := s.inTurn(ctx, func(ctx context.Context) error {
		// What another process did meanwhile, such as an undo.
		if err := errors.Join(s.view.catchUp(ctx), s.settleMode(ctx)); err != nil {
			return err
		}
		for _, note := range s.notes {
			s.view.note(note)
		}
		s.notes, s.view.live, s.view.afterText = nil, true, s.notes != nil
		err := s.take(ctx, blocks, &resp)

		ctx = context.WithoutCancel(ctx)
		err = errors.Join(err, s.view.catchUp(ctx), s.settleMode(ctx))
		s.view.status(ctx)
		s.view.endTurn()
		return err
	})
	if errors.Is(err, context.Canceled) {
		resp.StopReason, err = sdk.StopReasonCancelled, nil
	}
	return resp, err
}

func (v *view) endTurn() {
	v.live = false
	v.endReply()
	v.reasoning.reset()
}

func (s *session) take(ctx context.Context, blocks []sdk.ContentBlock, resp *sdk.PromptResponse) error {
	if c, arguments, ok := commandIn(blocks); ok {
		resp.StopReason = sdk.StopReasonEndTurn
		return s.command(ctx, c, arguments)
	}
	msg, err := messageOf(blocks, s.view.paths)
	if err != nil {
		return err
	}
	before, err := s.Status(ctx)
	if err != nil {
		return err
	} else if err := s.begin(ctx, before.Question, msg); err != nil {
		return err
	}
	result, err := s.follow(ctx)
	ctx = context.WithoutCancel(ctx)
	if s.view.catchUp(ctx) == nil { // or else the caller finds the failure too
		s.view.abandonCalls(ctx)
	}
	if after, err := s.Status(ctx); err == nil {
		resp.Usage = usageBetween(before.Usage, after.Usage)
	}
	resp.StopReason, err = s.stopReason(result, err)
	return err
}

// begin starts a run. The message answers the model's question if it can. Any
// other question is withdrawn, since only a choice in the editor approves.
func (s *session) begin(ctx context.Context, q *lode.Question, msg lode.Message) error {
	if q != nil && isModels(q) && len(msg.Images) == 0 {
		answer := strings.TrimSpace(msg.Text)
		if i := slices.IndexFunc(q.Options, func(option string) bool { return strings.EqualFold(option, answer) }); i >= 0 && !slices.Contains(q.Options, answer) {
			answer = q.Options[i]
		}
		if err := s.Answer(ctx, q.ID, answer); !errors.Is(err, lode.ErrConflict) {
			return err
		}
	}
	if q != nil {
		if err := s.Abort(ctx); err != nil {
			return err
		}
	}
	_, err := s.Send(ctx, msg)
	return err
}

// follow shows a run and puts its questions to the user, until it is over or
// waits for their next prompt. When ctx ends, it aborts the run.
func (s *session) follow(ctx context.Context) (lode.Result, error) {
	cancellable, ctx := ctx, context.WithoutCancel(ctx)
	abort := func() { _ = s.Abort(ctx) } // it fails if the run has just ended
	aborted := make(chan struct{})
	stop := context.AfterFunc(cancellable, func() { abort(); close(aborted) })
	defer func() {
		if !stop() {
			<-aborted // or it could hit the next run
		}
	}()

	var askErr error
	for u, err := range s.Watch(ctx, s.view.next) {
		if err != nil {
			abort()
			return lode.Result{}, err
		} else if !u.AtRest {
			s.view.update(ctx, u)
			continue
		}
		result, err := s.Wait(ctx)
		q := result.Question
		if q == nil {
			return result, cmp.Or(askErr, err)
		}
		var answer string
		if answer, askErr = s.ask(cancellable, q); askErr == nil && answer == "" {
			return result, nil
		} else if askErr == nil {
			askErr = s.Answer(ctx, q.ID, answer)
		}
		if errors.Is(askErr, lode.ErrStale) { // the run goes on, and asks again
			askErr = nil
		} else if askErr != nil {
			if err := s.Abort(ctx); err != nil && !errors.Is(err, lode.ErrConflict) {
				return result, err
			}
		}
	}
	panic("unreachable: a watch ends with an error")
}

// stopReason fails for a run that ended in a way which the protocol has no word for.
func (s *session) stopReason(result lode.Result, err error) (sdk.StopReason, error) {
	failure, _ := errors.AsType[*provider.Error](err)
	_, halted := errors.AsType[*lode.Halt](err)
	switch {
	case err == nil:
		return sdk.StopReasonEndTurn, nil
	case errors.Is(err, lode.ErrOutOfFuel):
		return sdk.StopReasonMaxTurnRequests, nil
	case result.Reason == lode.EventOutOfBudget:
		return sdk.StopReasonMaxTokens, nil
	case halted && result.Reason != lode.EventError: // its event has said why
		return sdk.StopReasonEndTurn, nil
	case result.Reason == lode.EventError && wasCutOff(result.Entries):
		s.view.note(result.Detail)
		return sdk.StopReasonMaxTokens, nil
	case failure != nil && failure.Kind == provider.Refused:
		s.view.note(result.Detail)
		return sdk.StopReasonRefusal, nil
	case failure != nil && failure.Kind == provider.Unauthorized:
		return "", fmt.Errorf("the model's server refused the key: set a valid one where the editor starts lode (%w)", err)
	}
	return "", err
}

// wasCutOff reports whether the last reply among entries hit its token limit.
func wasCutOff(entries []lode.Entry) bool {
	for _, e := range slices.Backward(entries) {
		if e.Type == lode.EntryAssistant {
			return (&provider.Reply{Stop: e.Stop}).CutOff()
		}
	}
	return false
}

func usageBetween(before, after provider.Usage) *sdk.Usage {
	return &sdk.Usage{
		InputTokens: int64(after.Input - before.Input), OutputTokens: int64(after.Output - before.Output),
		CachedReadTokens: new(int64(after.CacheRead - before.CacheRead)), CachedWriteTokens: new(int64(after.CacheWrite - before.CacheWrite)),
		TotalTokens: int64(after.Total() - before.Total()),
	}
}
