package lode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lode-agent/lode/lode/internal/approval"
	"github.com/lode-agent/lode/lode/internal/budget"
	"github.com/lode-agent/lode/lode/internal/request"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/worktree"
)

// Create makes a session and, unless spec says otherwise, waits for its
// checkout. If that fails, the error wraps [ErrCheckout] and nothing is left.
func (e *Engine) Create(ctx context.Context, spec Spec) (*Session, error) {
	for ctx.Err() == nil {
		t, digests, err := e.launch(ctx, spec)
		if err != nil {
			return nil, err
		}
		id := t.Meta.ID
		release, err := e.claim(id)
		if err != nil {
			return nil, err
		}
		err = e.create(ctx, t, spec)
		release()
		if taken, ok := errors.AsType[*KeyTakenError](err); ok {
			id = taken.ID
			if err = e.retry(ctx, id, t.Meta.Source, digests, spec); errors.Is(err, ErrNotFound) {
				continue // the key's session has just been deleted
			}
		}
		if err != nil {
			return nil, err
		}
		return &Session{e, id}, nil
	}
	return nil, context.Cause(ctx)
}

// launch checks spec and returns the transaction that starts its session, and
// the digests that a session made by an equal Spec may have.
func (e *Engine) launch(ctx context.Context, spec Spec) (*transaction, []string, error) {
	agent, err := e.cfg.agent(spec.Agent)
	if err = cmp.Or(err, e.checkTools(spec.Allow), e.checkHosts(spec.Hosts),
		invalid(request.CheckKey(spec.Key), approval.Check(spec.Approve, e.tools), budget.Budget(spec.Budget).Check())); err != nil {
		return nil, nil, err
	}
	if spec.Message != "" || len(spec.Images) > 0 || spec.Form.schema != nil || spec.Form.err != nil {
		if _, err := spec.firstMessage(); err != nil {
			return nil, nil, err
		}
	}
	t := new(transaction)
	t.Meta = state.Meta{
		Format: state.Format, Owner: spec.Owner, Labels: maps.Clone(spec.Labels), RequestKey: spec.Key,
		Agent: agent.Name, Tools: spec.Allow, Approve: slices.Clone(spec.Approve), Budget: budget.Budget(spec.Budget),
		Hosts: spec.Hosts, Attended: spec.Attended, Checkout: CheckoutReady,
	}
	if t.Meta.Source, t.Meta.Dir, err = worktree.Place(spec.Source, spec.Dir, e.cfg.Dir); err != nil {
		return nil, nil, invalidf("%w", err)
	}
	if err := e.settleInPlace(ctx, &t.Meta, spec); err != nil {
		return nil, nil, invalidf("%w", err)
	}
	if t.Meta.Source != (Source{}) {
		t.Move(state.Transition{Kind: EventCheckoutStarted})
	}
	fields, err := e.chooseModel(t, spec.Model, spec.Fields)
	if err == nil {
		err = t.apply(e.cfg.Toolkits, OnCreate, fields)
	}
	if err = cmp.Or(err, e.checkPrice(t)); err != nil {
		return nil, nil, err
	}

	digests, err := e.launchDigests(t, fields)
	if err != nil {
		return nil, nil, fmt.Errorf("encode a toolkit's state: %w", err)
	}
	if t.Meta.Dir != "" { // after the digests, since a retry may find other files
		if err := t.survey(e.cfg.Toolkits, t.Meta.Dir, t.Meta.InPlace.Path); err != nil {
			return nil, nil, err
		}
	}
	t.Meta.ID, t.Meta.Created, t.Meta.Launch = state.NewID(), time.Now().UnixMilli(), digests[0]
	return t, digests, nil
}

func (s Spec) firstMessage() (Message, error) {
	return Message{Text: s.Message, Images: s.Images, Form: s.Form}.checked()
}

// launchDigests returns the digest of a new session, and then those that earlier versions gave it.
func (e *Engine) launchDigests(t *transaction, fields Fields) (digests []string, err error) {
	alternatives := map[string][]json.RawMessage{}
	for _, toolkit := range e.cfg.Toolkits {
		if toolkit.Launch != nil {
			if alternatives[toolkit.Name], err = toolkit.Launch(t.state(toolkit.Name), fields); err != nil {
				return nil, err
			}
		}
	}
	return t.Meta.Digests(alternatives)
}

func (e *Engine) checkTools(list Allowlist) error {
	for _, name := range list.Names() {
		if !e.tools.Allows(name) {
			return invalidf("there is no tool %.64q; the tools are %v", name, e.Tools())
		}
	}
	return nil
}

func (e *Engine) create(ctx context.Context, t *transaction, spec Spec) error {
	opening := t.Meta.Checkout == CheckoutOpening
	if opening && spec.Background {
		t.AddEvent(EventCheckoutStarted, "Opening the repository.")
	}
	if msg, err := spec.firstMessage(); err == nil { // launch has refused any but a missing one
		if err := t.take(msg, 1); err != nil {
			return err
		}
	}

	var op *operation
	r, _, err := e.acquireWith(ctx, t.Meta.ID, func(r *loadedSession) error {
		if t.draft != nil {
			r.hold(t.draft)
		}
		err := r.commitAndStart(ctx, t)
		op = r.operation
		if op != nil {
			op.provisional = opening && !spec.Background
		}
		if err == nil {
			err = r.seekAdmission(ctx)
		}
		return err
	})
	if err != nil {
		return err
	}
	r.stay.Release()
	if !opening || spec.Background {
		return nil
	}
	select {
	case <-op.opened:
	case <-ctx.Done():
		r.mu.Lock()
		if !isClosed(op.opened) { // else the operation is already the first run
			op.cancel(context.Cause(ctx))
		}
		r.mu.Unlock()
		<-op.opened
	}
	if op.openErr != nil {
		<-r.stay.Gone()
	}
	return op.openErr
}

// retry answers a Create whose key belongs to the session id.
func (e *Engine) retry(ctx context.Context, id string, source Source, digests []string, spec Spec) error {
	_, m, err := e.stored(ctx, id, nil)
	if err != nil {
		return err
	}
	// A session of lode 0.5.0 has no digest.
	if !slices.Contains(digests, m.Launch) && (m.Launch != "" || m.Source != source) {
		return conflictf("the key %q belongs to a session that was created with other settings", spec.Key)
	}

	var op *operation
	err = (&Session{e, id}).control(ctx, func(r *loadedSession, t *transaction) error {
		if err := t.apply(e.cfg.Toolkits, OnRetry, spec.Fields); err != nil {
			return err
		}
		if t.Meta.Checkout == CheckoutFailed {
			t.Move(state.Transition{Kind: EventCheckoutStarted})
			t.AddEvent(EventCheckoutStarted, "Opening the repository again.")
		}
		err := r.commitAndStart(ctx, t)
		op = r.operation
		return err
	})
	if errors.Is(err, ErrBusy) {
		return nil // the session exists, and its holder has the credentials
	} else if err != nil || op == nil || spec.Background && !op.provisional {
		return err
	}
	select {
	case <-op.opened:
		if op.openErr != nil && op.provisional { // its creator may just have given up
			return errDeleted
		}
		return op.openErr
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
