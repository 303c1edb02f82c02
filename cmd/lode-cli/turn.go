package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

// A turn is one task or answer, and the run that follows.
type turn struct {
	*started
	task, answer string
	images       []lode.Image
	withdraw     bool
	quiet        bool // the log is not among the progress
}

// take prints the run to its end, which an interrupt only hastens.
func (t *turn) take(interrupt context.Context) error {
	ctx := context.WithoutCancel(interrupt)
	if err := t.begin(ctx); err != nil {
		return t.discard(ctx, err)
	}
	defer context.AfterFunc(interrupt, func() { _ = t.session.Abort(ctx) })() // fails if the run has just ended
	t.announce()

	if err := t.printer.Follow(ctx, t.session, t.before.Entries); err != nil {
		return err
	}
	if after, err := t.session.Status(ctx); err == nil {
		t.printer.Cost(t.before, after)
		t.printer.Outcome(t.before, after)
	}
	return t.conclude(ctx)
}

func (t *turn) begin(ctx context.Context) error {
	switch question := t.before.Question; {
	case question == nil && t.answer != "":
		return errors.New("no question is pending: give a task in place of --answer")
	case question == nil:
	case t.answer != "":
		return t.session.Answer(ctx, question.ID, t.answer)
	case !t.withdraw:
		return fmt.Errorf("the session waits for the answer to %q: use --answer, or add --withdraw", question.Text)
	default:
		if err := t.session.Abort(ctx); err != nil {
			return err
		}
	}
	_, err := t.session.Send(ctx, lode.Message{Text: t.task, Images: slices.Concat(t.asked.Images, t.images), Form: t.asked.Form})
	return err
}

// conclude tells the user what to do next. The log has said how the run ended.
func (t *turn) conclude(ctx context.Context) error {
	id := t.session.ID()
	result, err := t.session.Wait(ctx)
	if refusal, ok := errors.AsType[*provider.Error](err); ok && refusal.Kind == provider.Unauthorized {
		if err = errors.New("the model's server refused the key: set LODE_MODEL_API_KEY, or the vendor's variable, to a valid one"); t.isNew && result.Steps == 0 {
			return t.discard(ctx, fmt.Errorf("%w; the session had done nothing, and is removed", err))
		}
		return fmt.Errorf("%w, then %s", err, commandLine("run", "--resume", id, "Go on."))
	}
	t.printer.Answer(result)
	switch {
	case result.Question != nil:
		t.explainQuestion(result.Question)
		return errReported
	case err != nil:
		t.sayHowToResume(ctx, "run", "Go on.")
		if result.Reason == "" || result.Detail == "" && result.Reason == lode.EventError {
			return err
		}
		return errReported
	case (result.Unpublished != nil || t.before.Source == lode.Source{} && result.Changed != nil) && lastPublishFailed(result.Entries):
		return errors.New("the work is unpublished: its last publish did not go through. To see it: " + commandLine("session", "diff", id))
	case result.Answer != nil, strings.TrimSpace(result.Text) != "":
	case result.Steps == 1 && t.answer == "":
		t.sayHowToResume(ctx, "run", "Go on.")
		return errors.New("the model gave an empty reply, and did nothing: ask again, or try another with --model")
	default: // after their calls, some models do end without a word
		t.printer.Notef("warning: the model ended the run without an answer")
	}
	// A reader that has left, such as head, wants no more. A full disk is another matter.
	if err := t.printer.Err(); err != nil && !errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("%w: the run finished, and its output is in %s", err, commandLine("session", "log", id))
	}
	return nil
}

func lastPublishFailed(entries []lode.Entry) (failed bool) {
	for _, e := range entries {
		for _, result := range e.Results {
			if result.Name == "publish" {
				failed = result.IsError
			}
		}
	}
	return failed
}

func (t *turn) explainQuestion(q *lode.Question) {
	resume := commandLine("run", "--resume", t.session.ID())
	if t.quiet {
		t.printer.Notef("question: %s", q.Text)
	}
	for _, option := range q.Options {
		t.printer.Notef("to answer: %s", commandLine("run", "--resume", t.session.ID(), "--answer", option))
	}
	if q.Call != nil {
		t.printer.Notef("to decline with a reason: %s --answer 'no: REASON'", resume)
	}
	if len(q.Always) > 0 {
		t.printer.Notef("to allow, in this project, all that starts with `%s`: %s --answer always", strings.Join(q.Always, "` or `"), resume)
		t.printer.Notef("to allow a shorter or longer prefix: %s --answer 'always: PREFIX'", resume)
	}
	if q.AlwaysEdits {
		t.printer.Notef("to allow all edits of files in this session: %s --answer always", resume)
	}
	if q.FreeText {
		t.printer.Notef("to answer: %s --answer 'YOUR OWN WORDS'", resume)
	}
	t.printer.Notef("to withdraw the question: %s --withdraw 'ANOTHER TASK'", resume)
}
