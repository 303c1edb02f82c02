package lode

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/lode/internal/budget"
	"github.com/lode-agent/lode/lode/internal/state"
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
	// Changed has the first 100 files that the run changed, which [Session.Undo] would put back.
	Changed []string

	Entries []Entry // the run's part of the log, with every call and result
	Steps   int
	Usage   provider.Usage
	USD     float64 // what Usage cost, as far as prices were known
}

// A runEnd is a Result, less what comes from the run's entries. Those are read
// from the store for whoever asks, so that they need not stay in memory.
type runEnd struct {
	Result
	from, to int
}

func endedAs(reason EventKind, detail string) runEnd {
	return runEnd{Result: Result{Reason: reason, Detail: detail}}
}

// latestEnd describes the latest run, which is over. The caller holds r.mu.
func (r *loadedSession) latestEnd() runEnd {
	m := &r.Meta
	end := runEnd{Result{Reason: m.Ending.Reason, Detail: m.Ending.Detail, Question: (*Question)(m.Question), Unpublished: m.Unpublished, Changed: m.Changed}, m.Ending.From, m.Ending.To}
	if end.Reason == EventFinished { // its last reply may have come before an approval
		end.Text, end.Answer = r.LastReply, m.Answer
	}
	return end
}

// result completes end, and returns the run's own error before any other.
func (r *loadedSession) result(ctx context.Context, end runEnd, runErr error) (Result, error) {
	result := end.Result
	result.Question = (*Question)((*state.Question)(result.Question).Clone())
	result.Unpublished, result.Answer = slices.Clone(result.Unpublished), slices.Clone(result.Answer)
	result.Changed = slices.Clone(result.Changed)
	entries, err := r.entries(context.WithoutCancel(ctx), end.from, end.to)
	for _, e := range entries {
		result.Entries = append(result.Entries, Entry(e))
		result.Usage, result.USD = result.Usage.Add(e.Usage), budget.AddUSD(result.USD, e.USD)
		if e.Type == EntryAssistant {
			result.Text = e.Text
		}
		if e.IsStep() {
			result.Steps++
		}
	}
	return result, cmp.Or(runErr, err)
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
	return op.session.result(ctx, op.result, op.err)
}

// await waits until an operation is done, or its call waits for the user.
func (op *operation) await(ctx context.Context) (Result, error) {
	r := op.session
	r.mu.Lock()
	var err error
	for err == nil && !isClosed(op.done) && r.Meta.Question == nil {
		err = r.awaitChange(ctx)
	}
	end, runErr := op.result, op.err
	if !isClosed(op.done) {
		end = r.latestEnd()
	}
	r.mu.Unlock()
	if err != nil {
		return Result{}, err
	}
	return r.result(ctx, end, runErr)
}

// Wait waits for the run or checkout in progress, and returns the latest run's
// result as [Session.Run] does. If ctx ends first, the run goes on.
func (s *Session) Wait(ctx context.Context) (Result, error) {
	var op *operation
	if err := s.control(ctx, func(r *loadedSession, _ *transaction) error {
		if op = cmp.Or(r.operation, r.lastOperation); op == nil { // it is known only from the log
			op = &operation{session: r, done: make(chan struct{}), result: r.latestEnd()}
			op.err = op.result.err()
			close(op.done)
		}
		return nil
	}); err != nil {
		return Result{}, err
	}
	return op.await(ctx)
}
