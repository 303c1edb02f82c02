// Package loop lets a model and its tools take turns. It serves sessions and
// sub-agents alike, and knows nothing of stores, git or locks: a [Log] keeps
// what is said, and [Tools] makes the calls.
//
// Start with [Loop.Run].
package loop

import (
	"context"
	"unique"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

// A Loop is one run of a conversation.
type Loop struct {
	Log   Log
	Tools Tools
	// History caches what the model sees of Log. It may be kept from run to run.
	History *History
	// Definitions, if not nil, is shared with other loops.
	Definitions *Definitions
	// Open has the calls whose results are not yet in the log. Set it to go on
	// from a call that stopped an earlier run. If Run fails, it is what was left.
	Open *Batch

	// Model is asked before each model call.
	Model func(context.Context) (provider.Model, error)
	// Instructions returns what the model should know now. It is asked at the
	// first step, and again if the tools change.
	Instructions func(context.Context) (Instructions, error)

	// Topics, if set, are told to the model as its calls raise them.
	Topics Topics
	// BeforeStep may refuse the next step. Steered means that it has put a
	// message of the user's in the log.
	BeforeStep func(context.Context) (steered bool, err error)
	// Finish, if set, judges a reply that has no calls. Unless it is done, the
	// model gets the feedback, if any, and another step.
	Finish func(ctx context.Context, reply string) (done bool, feedback string, err error)
	// Measured, if set, is told what the log does not say: the window, and what a compaction leaves.
	Measured func(Size)

	system  Briefing // the stored system prompt
	current []Part   // what it would say if it were written now
	prompt  prompt
	shared  []unique.Handle[string] // keeps the texts of these in the runtime's table
	pace    pace
	repeats repeats

	topicsRead bool // those that the model was told of in earlier runs
}

// Tools are what a model may call.
type Tools interface {
	// Offered returns the tools that may be called now.
	Offered() []tool.Tool
	// Parallel reports whether calls of this tool may run beside each other.
	Parallel(name string) bool
	// Call makes call i of the batch, and fills in what became of it. An error
	// stops the loop. If the call has no result then, a later run makes it again.
	Call(ctx context.Context, b *Batch, i int) error
}

// Run returns nil once the model has finished.
func (l *Loop) Run(ctx context.Context) (err error) {
	for done := false; ; {
		if Apart(func() { done, err = l.runCalls(ctx) }); err != nil || done {
			return err
		}
		if steered, err := l.BeforeStep(ctx); err != nil {
			return err
		} else if steered {
			l.repeats.forgive()
		}
		reply, err := l.ask(ctx)
		switch {
		case err != nil:
		case reply.CutOff():
			err = l.askAgain(reply)
		case len(reply.Calls) == 0:
			done, err = l.Judge(ctx, reply.Text)
		}
		if err != nil || done {
			return err
		}
	}
}

// Judge asks Finish about the last reply, and logs any feedback. Call it before
// Run to go on from a Finish that stopped an earlier run.
func (l *Loop) Judge(ctx context.Context, reply string) (done bool, err error) {
	if l.Finish == nil {
		return true, nil
	}
	done, feedback, err := l.Finish(ctx, reply)
	if err != nil || feedback == "" {
		return done, err
	}
	if err := l.repeats.noteFeedback(feedback); err != nil {
		return false, err
	}
	return false, l.Log.Add(Item{User: tool.Result{Content: feedback}.Bounded().Content}, true)
}
