package lode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/lode-agent/lode/lode/internal/budget"
	"github.com/lode-agent/lode/lode/internal/request"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/policy/egress"
)

// A Session is a handle on one conversation. It is cheap, needs no closing and
// is safe for concurrent use.
//
// Any number of processes can read, diff and fork a session. Changing it
// fails with [ErrBusy] while another process has it in memory.
type Session struct {
	engine *Engine
	id     string
}

// ID returns the session's id, which is 32 hex digits.
func (s *Session) ID() string { return s.id }

// A Message is something that the user says.
type Message struct {
	// Text is UTF-8, not blank, and at most [MaxMessageBytes] long.
	Text string
	// Images go with Text. There are at most [tool.MaxImages], and only their Data need be set.
	Images []Image
	// Form asks for a typed answer. The session must then be idle.
	Form Form
	// Key makes Send safe to retry: of the messages with one key, a session
	// takes only the first. It is 1 to 128 letters, digits, '_' or '-'.
	Key string
	// Change is applied with the message, all or nothing.
	Change Change
}

// A Change alters a session's settings. Its zero value alters nothing.
type Change struct {
	// Agent switches the agent, which is not possible during a run.
	Agent string
	// Model switches the model, which is not possible during a run either. It is
	// a name in [Config.Models], or else one that a toolkit knows.
	Model string
	// Allow replaces the session's tools with some of them, for good.
	// Once the change is acknowledged, no removed tool starts.
	Allow Allowlist
	// Hosts replaces the session's with some of them, for good. Once the change is
	// acknowledged, no connection to a removed host starts.
	Hosts egress.Hosts
	// Attended, unless nil, replaces [Spec.Attended].
	Attended *bool
	// AskFirst, unless nil, says whether each of the model's calls that is not
	// read-only waits for approval. Turning it off leaves [Spec.Approve] as it is.
	AskFirst *bool
	// Budget replaces the session's at once, unless it is zero.
	Budget Budget
	// Fields are for toolkits.
	Fields Fields
}

// repeated returns what still counts of a change that comes with a known key:
// credentials, which may be fresher, and a narrowing, which is about to be
// acknowledged. Neither may undo what has happened since.
func (c Change) repeated(m *state.Meta) Change {
	return Change{Allow: m.Tools.Intersect(c.Allow), Hosts: m.Hosts.Intersect(c.Hosts), Fields: state.With(c.Fields, modelField, nil, false)}
}

// Send returns once msg is stored. If the session is idle, a run starts.
// Otherwise msg is queued, and reaches the model before its next step.
// The repeat of a key also counts as queued.
func (s *Session) Send(ctx context.Context, msg Message) (queued bool, err error) {
	sent, err := s.send(ctx, msg)
	return sent.queued, err
}

// A receipt says what became of a message.
type receipt struct {
	queued    bool
	operation *operation // that takes it; nil if it is a repeat, and the session is idle
	from      int        // the length of the log before it
}

func (s *Session) send(ctx context.Context, msg Message) (sent receipt, err error) {
	if msg, err = msg.checked(); err != nil {
		return sent, err
	}
	err = s.control(ctx, func(r *loadedSession, t *transaction) error {
		repeat := r.Keys[msg.Key]
		sent = receipt{queued: repeat || t.Meta.Busy(), from: t.Meta.Entries}
		if repeat {
			msg.Change, t.repeated = msg.Change.repeated(&t.Meta), true
		}
		if err := s.engine.change(t, msg.Change); err != nil {
			return err
		}
		if !repeat {
			if err := t.take(msg, s.engine.cfg.Limits.Queue); err != nil {
				return err
			}
		}
		err := r.commitAndStart(ctx, t)
		sent.operation = r.operation
		return err
	})
	return sent, err
}

func (m Message) checked() (_ Message, err error) {
	m.Images, err = request.CheckImages(m.Images)
	return m, cmp.Or(invalid(request.CheckText(m.Text), request.CheckKey(m.Key)), m.Form.Err(), invalid(err))
}

// take starts a run with msg, or queues it for the one in progress.
func (t *transaction) take(msg Message, maxQueue int) error {
	switch {
	case t.Meta.Question != nil:
		return conflictf("the session waits for the answer to a question; answer it or abort")
	case t.Meta.Checkout == CheckoutFailed:
		return conflictf("the session's checkout failed")
	case msg.Form.schema != nil && (t.Meta.Running || len(t.Queue) > 0):
		return conflictf("the session is busy, so it cannot be asked for a typed answer")
	case len(t.Queue) >= maxQueue:
		return fmt.Errorf("%w: %d messages are queued", ErrLimit, len(t.Queue))
	}
	t.Tell(state.Entry{Type: EntryUser, Text: msg.Text, Images: msg.Images, Key: msg.Key})
	if msg.Form.schema != nil {
		t.form, t.Meta.Form = msg.Form, msg.Form.schema
	}
	return nil
}

// Update applies a change without a message, in any state of the session.
func (s *Session) Update(ctx context.Context, change Change) error {
	return s.Once("").Update(ctx, change)
}

// Update takes only credentials and narrowings from a repeat, as [Session.Send] does.
func (o Once) Update(ctx context.Context, change Change) error {
	return o.control(ctx, "update", "", func(r *loadedSession, t *transaction, repeat bool) error {
		if repeat {
			change, t.repeated = change.repeated(&t.Meta), true
		}
		if err := r.engine.change(t, change); err != nil {
			return err
		}
		return r.commit(t)
	})
}

func (e *Engine) change(t *transaction, c Change) error {
	if !c.Allow.IsZero() && !c.Allow.Equal(t.Meta.Tools) {
		if err := e.checkTools(c.Allow); err != nil {
			return err
		}
		if !c.Allow.Within(t.Meta.Tools) {
			return invalidf("tools can only be narrowed, and the session has: %v", t.Meta.Tools)
		}
		t.Meta.Tools = c.Allow
	}
	narrows := !c.Hosts.IsZero() && !c.Hosts.Equal(t.Meta.Hosts)
	if q := t.Meta.Question; q != nil && q.Host != "" && (narrows || c.Attended != nil && !*c.Attended) {
		t.Resume() // the connection is judged afresh
	}
	if narrows {
		if err := e.checkHosts(c.Hosts); err != nil {
			return err
		} else if !c.Hosts.Within(t.Meta.Hosts) {
			return invalidf("hosts can only be narrowed, and the session has: %q", t.Meta.Hosts.Strings())
		}
		t.Meta.Hosts = c.Hosts
	}
	if c.Attended != nil {
		t.Meta.Attended = *c.Attended
	}
	if c.AskFirst != nil {
		t.Meta.AskFirst = *c.AskFirst
	}
	if err := cmp.Or(invalid(budget.Budget(c.Budget).Check()), checkApprovals(&t.Meta, c.Fields)); err != nil {
		return err
	}
	t.Meta.SetBudget(cmp.Or(budget.Budget(c.Budget), t.Meta.Budget))
	before, _ := e.modelInfo(t)
	fields, err := e.chooseModel(t, c.Model, c.Fields)
	if err == nil {
		err = t.apply(e.cfg.Toolkits, OnChange, fields)
	}
	if err != nil {
		return err
	}
	after, _ := e.modelInfo(t)
	switched := after.Name != before.Name || after.API != before.API
	if switched {
		t.Meta.Context.Window = 0
		t.AddEvent(EventModelChanged, fmt.Sprintf("The model is now %s.", after.Name))
	}
	if switched || c.Budget.USD > 0 { // any other change, such as a narrowing, must not fail for it
		if err := e.checkPrice(t); err != nil {
			return err
		}
	}
	if c.Agent != "" {
		if _, err := e.cfg.agent(c.Agent); err != nil {
			return err
		}
		if t.Meta.Busy() {
			return conflictf("the agent cannot be set during a run")
		}
		t.Meta.Agent = c.Agent
	}
	return nil
}

// Refresh hands fresh credentials to the session's toolkits, in any state of
// the session.
func (s *Session) Refresh(ctx context.Context, credentials Fields) error {
	return s.control(ctx, func(r *loadedSession, t *transaction) error {
		if err := t.apply(s.engine.cfg.Toolkits, OnRefresh, credentials); err != nil {
			return err
		}
		return r.commit(t)
	})
}

// Abort stops the run or checkout in progress, or withdraws the pending
// question. It cancels the current model or tool call, and does not wait for it.
func (s *Session) Abort(ctx context.Context) error { return s.Once("").Abort(ctx) }

// Abort does not stop a later run when it is repeated.
func (o Once) Abort(ctx context.Context) error {
	return o.control(ctx, "abort", "", func(r *loadedSession, t *transaction, repeat bool) error {
		switch {
		case repeat:
			return nil
		case r.operation != nil:
			r.operation.cancel(ErrAborted)
			if t.Meta.Question != nil {
				t.Resume() // its call waits no more, and the run goes on to its end
				return r.commit(t)
			}
			if t.AppendOnly = true; !t.IsEmpty() {
				if err := r.commit(t); err != nil { // the run has been stopped all the same
					r.logger.Warn("the key of an abort could not be stored", "error", err)
				}
			}
			return nil
		case t.Meta.Question == nil:
			return conflictf("there is nothing to abort")
		}
		t.EndRun(EventAborted, "The question was cancelled.", r.Paused.Batch)
		if err := r.commit(t); err != nil {
			return err
		}
		r.lastOperation, r.Paused = nil, state.Paused{}
		return nil
	})
}

// Diff writes what the session has not yet published, as a unified diff. In place,
// that is all that the session has changed, without the user's own edits.
// It is safe during a run, also one in another process.
func (s *Session) Diff(ctx context.Context, w io.Writer) error {
	if s.engine.hasNoWork(ctx, s.id) {
		return nil
	}
	return s.inspect(ctx, func(ctx context.Context, r *loadedSession) error {
		work, err := r.work(ctx)
		if err != nil {
			return err
		}
		return unreadable(work.Diff(ctx, w))
	})
}

// Delete removes the session with its log and checkout, unpublished work
// included. It is refused during a run or a checkout.
func (s *Session) Delete(ctx context.Context) error {
	var deleted *loadedSession
	err := s.control(ctx, func(r *loadedSession, _ *transaction) error {
		if r.operation != nil {
			return conflictf("the session is busy; abort it first")
		}
		deleted = r
		r.discard()
		return nil
	})
	if err == nil {
		return deleted.stay.Wait()
	}
	if errors.Is(err, ErrConflict) || errors.Is(err, ErrClosed) || ctx.Err() != nil {
		return err
	}
	// A session that does not load can still be deleted.
	lease, leaseErr := s.engine.store.Acquire(ctx, s.id)
	if leaseErr == nil {
		head, _ := s.engine.store.Head(ctx, s.id) // without the owner, the history that it shared goes later
		return s.engine.erase(ctx, s.id, head.Owner, lease)
	} else if files, ok := s.engine.store.(*FileStore); ok {
		return files.Discard(s.id)
	}
	return err
}

// control calls f with the session locked and a transaction that f may commit.
func (s *Session) control(ctx context.Context, f func(*loadedSession, *transaction) error) error {
	r, err := s.engine.acquire(ctx, s.id)
	if err != nil {
		return err
	}
	defer r.stay.Release()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	return f(r, r.begin())
}

// use keeps the session in memory while f does something lengthy with it.
func (s *Session) use(ctx context.Context, f func(context.Context, *loadedSession) error) error {
	r, err := s.engine.acquire(ctx, s.id)
	if err != nil {
		return err
	}
	defer r.stay.Release()
	ctx, stop := until(ctx, r.ctx)
	defer stop()
	return f(ctx, r)
}
