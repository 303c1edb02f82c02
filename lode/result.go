package lode

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/provider"
)

// A Result tells how a run went.
type Result struct {
	// Reason is the event that ended the run: [EventFinished], [EventQuestion],
	// [EventAborted], [EventOutOfFuel], [EventError], [EventInterrupted],
	// [EventCheckoutFailed] or a [Halt]'s own. It is empty if there has been no run.
	Reason EventKind
	Detail string

	Text     string          // of the model's last reply
	Answer   json.RawMessage // if the message had a [Form]: see [AnswerOf]
	Question *Question       // to answer, if Reason is EventQuestion
	// Unpublished has the first 100 files whose changes are not on the branch. Detail mentions them too.
	Unpublished []string

	Entries []Entry // the run's part of the log, with every call and result
	Steps   int
	Usage   provider.Usage
	USD     float64 // what Usage cost, as far as prices were known
}

// result describes the latest run, which is over. The caller holds r.mu.
func (r *loadedSession) result() Result {
	end := r.meta.Ending
	result := Result{
		Reason: end.Reason, Detail: end.Detail, Question: r.meta.Question.clone(), Unpublished: slices.Clone(r.meta.Unpublished),
		Entries: slices.Clone(r.entries[end.From:end.To]),
	}
	result.Text = lastReply(result.Entries)
	if result.Reason == EventFinished { // perhaps before an approval
		result.Text, result.Answer = lastReply(r.entries[:end.To]), slices.Clone(r.meta.Answer)
	}
	for _, e := range result.Entries {
		result.Usage, result.USD = result.Usage.Add(e.Usage), addUSD(result.USD, e.USD)
		if e.isStep() {
			result.Steps++
		}
	}
	return result
}

func lastReply(log []Entry) string {
	for _, e := range slices.Backward(log) {
		if e.Type == EntryAssistant {
			return e.Text
		}
	}
	return ""
}

// err stands in for the error of a run that is known only from the log.
func (r Result) err() error {
	switch r.Reason {
	case "", EventFinished, EventQuestion:
		return nil
	case EventAborted:
		return ErrAborted
	case EventOutOfFuel:
		return ErrOutOfFuel
	case EventCheckoutFailed:
		return fmt.Errorf("%w: %s", ErrCheckout, r.Detail)
	case EventError, EventInterrupted:
		return fmt.Errorf("the run did not finish: %s", r.Detail)
	}
	return &Halt{r.Reason, r.Detail}
}

// Run sends a message and waits for the end of the run that takes it. If ctx
// ends first, the run is aborted.
//
// The error is nil only if the model finished or asked a question. If the run
// ended otherwise, the Result is returned along with the error.
func (s *Session) Run(ctx context.Context, text string) (Result, error) {
	return s.run(ctx, Message{Text: text})
}

func (s *Session) run(ctx context.Context, msg Message) (Result, error) {
	sent, err := s.start(ctx, msg)
	if err != nil {
		return Result{}, err
	}
	return s.conclude(ctx, sent.operation)
}

// start is send for a run that ctx is to abort.
func (s *Session) start(ctx context.Context, msg Message) (receipt, error) {
	if ctx.Err() != nil {
		return receipt{}, context.Cause(ctx)
	}
	return s.send(ctx, msg)
}

// conclude waits for the operation that took a message, and aborts it if ctx ends first.
func (s *Session) conclude(ctx context.Context, op *operation) (Result, error) {
	if op == nil {
		return s.Wait(ctx)
	}
	if result, err := op.await(ctx); ctx.Err() == nil {
		return result, err
	}
	op.abort(context.Cause(ctx))
	<-op.done
	return op.result, op.err
}

// await waits until an operation is done, or its call waits for the user.
func (op *operation) await(ctx context.Context) (Result, error) {
	r := op.session
	r.mu.Lock()
	defer r.mu.Unlock()
	for !isClosed(op.done) {
		if r.meta.Question != nil {
			return r.result(), nil
		}
		if err := r.awaitChange(ctx); err != nil {
			return Result{}, err
		}
	}
	return op.result, op.err
}

// Wait waits for the run or checkout in progress, and returns the latest run's
// result as [Session.Run] does. If ctx ends first, the run goes on.
func (s *Session) Wait(ctx context.Context) (Result, error) {
	var (
		op     *operation
		result Result
	)
	err := s.control(ctx, func(r *loadedSession, _ *transaction) error {
		op = cmp.Or(r.operation, r.lastOperation)
		if op == nil {
			result = r.result()
		}
		return nil
	})
	if err != nil || op == nil {
		return result, cmp.Or(err, result.err())
	}
	return op.await(ctx)
}
