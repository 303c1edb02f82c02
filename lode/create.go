package lode

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Create makes a session and, unless spec says otherwise, waits for its
// checkout. If that fails, the error wraps [ErrCheckout] and nothing is left.
func (e *Engine) Create(ctx context.Context, spec Spec) (*Session, error) {
	for ctx.Err() == nil {
		t, digests, err := e.launch(spec)
		if err != nil {
			return nil, err
		}
		id := t.meta.ID
		err = e.create(ctx, t, spec)
		if taken, ok := errors.AsType[*KeyTakenError](err); ok {
			id = taken.ID
			if err = e.retry(ctx, id, t.meta.Source, digests, spec); errors.Is(err, ErrNotFound) {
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
func (e *Engine) launch(spec Spec) (*transaction, []string, error) {
	agent, err := e.cfg.agent(spec.Agent)
	if err = cmp.Or(err, checkKey(spec.Key), e.checkTools(spec.Allow), checkApprove(spec.Approve, e.tools), e.checkHosts(spec.Hosts), spec.Budget.check()); err != nil {
		return nil, nil, err
	}
	if spec.Message != "" || len(spec.Images) > 0 || spec.Form.schema != nil || spec.Form.err != nil {
		if _, err := spec.firstMessage(); err != nil {
			return nil, nil, err
		}
	}
	t := &transaction{meta: meta{
		Format: formatVersion, Owner: spec.Owner, Labels: maps.Clone(spec.Labels), RequestKey: spec.Key,
		Agent: agent.Name, Tools: spec.Allow, Approve: slices.Clone(spec.Approve), Budget: spec.Budget,
		Hosts: spec.Hosts, Attended: spec.Attended, Checkout: CheckoutReady,
	}}
	if err := t.meta.place(spec, e.cfg.Dir); err != nil {
		return nil, nil, invalidf("%w", err)
	}
	if t.meta.Source != (Source{}) {
		t.move(transition{kind: EventCheckoutStarted})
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
	t.meta.ID, t.meta.Created, t.meta.Launch = newID(), time.Now().UnixMilli(), digests[0]
	return t, digests, nil
}

func (s Spec) firstMessage() (Message, error) {
	return Message{Text: s.Message, Images: s.Images, Form: s.Form}.checked()
}

// launchDigests returns the digest of a new session, and then those that earlier versions gave it.
func (e *Engine) launchDigests(t *transaction, fields Fields) (digests []string, err error) {
	launches := []meta{t.meta}
	for _, toolkit := range e.cfg.Toolkits {
		if toolkit.Launch == nil {
			continue
		}
		forms, err := toolkit.Launch(t.state(toolkit.Name), fields)
		if err != nil {
			return nil, err
		} else if len(forms) == 0 {
			continue
		}
		var combined []meta
		for _, m := range launches {
			for _, form := range forms {
				m.Toolkits = with(m.Toolkits, toolkit.Name, form, len(form) > 0)
				combined = append(combined, m)
			}
		}
		launches = combined
	}
	for i := range launches {
		data, err := marshal(&launches[i])
		if err != nil {
			return nil, err
		}
		digest := sha256.Sum256(data)
		digests = append(digests, hex.EncodeToString(digest[:]))
	}
	return digests, nil
}

// place records where the session is to work.
func (m *meta) place(spec Spec, stateDir string) (err error) {
	switch hasSource := spec.Source != (Source{}); {
	case hasSource && spec.Dir != "":
		return errors.New("a session has a source or a directory, not both")
	case hasSource:
		m.Source, err = spec.Source.Clean()
	case spec.Dir != "":
		if m.Dir, err = realPath(spec.Dir); err != nil {
			return err
		}
		if info, err := os.Stat(m.Dir); err != nil || !info.IsDir() {
			return fmt.Errorf("%s is not a directory", spec.Dir)
		}
		if holds(m.Dir, stateDir) || holds(filepath.Join(stateDir, "sessions"), m.Dir) {
			return fmt.Errorf("%s overlaps the state directory, which tools must not reach; move one of them", spec.Dir)
		}
	}
	return err
}

// holds reports whether path is dir or lies below it.
func holds(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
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
	opening := t.meta.Checkout == CheckoutOpening
	if opening && spec.Background {
		t.add(event(EventCheckoutStarted, "Opening the repository."))
	}
	if msg, err := spec.firstMessage(); err == nil { // launch has refused any but a missing one
		if err := t.take(msg, 1); err != nil {
			return err
		}
	}

	var op *operation
	r, _, err := e.acquireWith(ctx, t.meta.ID, func(r *loadedSession) error {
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
		if t.meta.Checkout == CheckoutFailed {
			t.move(transition{kind: EventCheckoutStarted})
			t.add(event(EventCheckoutStarted, "Opening the repository again."))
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

func newID() string {
	var id [16]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}
