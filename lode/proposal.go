package lode

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"

	"github.com/lode-agent/lode/lode/internal/approval"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
)

// publishName is that of the tool which publishes a session's work.
const publishName = "publish"

// A Proposal is a publish that waits for approval. A yes holds for exactly its tree. If
// others' commits have reached the branch by then, that is merged with them and judged again.
type Proposal struct {
	// ID is that of the [Question].
	ID string
	// Message is the commit's.
	Message string
	// Stale means that the files have changed since the user was asked, so that a yes
	// would fail with [ErrStale]. The comparison then has only its Tree, and there are
	// no Fields. See [Session.AskAgain].
	Stale bool
	repo.Comparison
	// Fields are the [Review.Fields], such as a ledger.
	Fields Fields
}

// Changes is [Session.Diff] as data of a bounded size. Changes that are too
// large to be read are an [ErrChangesTooLarge].
func (s *Session) Changes(ctx context.Context, q repo.CompareQuery) (c repo.Comparison, err error) {
	err = s.inspect(ctx, func(ctx context.Context, r *loadedSession) error {
		work, err := r.work(ctx)
		if err == nil {
			c, err = work.Compare(ctx, q)
		}
		return err
	})
	return c, unreadable(err)
}

// work is what a session has changed: in its checkout, or in place.
type work interface {
	Diff(context.Context, io.Writer) error
	Compare(context.Context, repo.CompareQuery) (repo.Comparison, error)
	Pending(context.Context) (repo.Candidate, error)
	Mirror() *repo.Mirror
}

func (r *loadedSession) work(ctx context.Context) (work, error) {
	files, err := r.files(ctx)
	switch {
	case err != nil:
		return nil, err
	case files.Checkout() != nil:
		return files.Checkout(), nil
	case files.Workspace().Snapshots() != nil:
		return files.Workspace().Snapshots(), nil
	}
	return nil, conflictf("the session has no repository")
}

// Proposal returns the publish that waits for approval, having read the files anew.
// If none waits, the error wraps [ErrConflict].
func (s *Session) Proposal(ctx context.Context, q repo.CompareQuery) (p Proposal, err error) {
	err = s.inspect(ctx, func(ctx context.Context, r *loadedSession) error {
		asked := r.snapshot().Question
		if asked == nil || asked.Tree == "" {
			return conflictf("no publish waits for approval")
		}
		p = Proposal{ID: asked.ID, Comparison: repo.Comparison{Tree: asked.Tree}}
		// The tool has accepted the arguments. It reads exact names, as a struct would not.
		args, _ := ParseFields([]byte(asked.Call.Arguments))
		_ = args.Decode("message", &p.Message)
		work, now, err := r.pending(ctx)
		if p.Stale = now.Tree != asked.Tree; err != nil || p.Stale {
			return err
		}
		p.Fields = maps.Clone(asked.Fields)
		p.Comparison, err = work.Mirror().Compare(ctx, now.Base, now.Tree, q)
		return err
	})
	return p, err
}

// AskAgain voids the question with this id if it is about a publish whose files have changed.
// The work is then judged again, and another question follows. Otherwise it does nothing.
func (s *Session) AskAgain(ctx context.Context, id string) error {
	if err := s.voidIfStale(ctx, id); !errors.Is(err, ErrStale) {
		return err
	}
	return nil
}

// voidIfStale returns [ErrStale] if it has voided the question.
func (s *Session) voidIfStale(ctx context.Context, id string) error {
	return s.use(ctx, func(ctx context.Context, r *loadedSession) error {
		q := r.snapshot().Question
		if q == nil || q.ID != id {
			return nil
		} else if stale, err := r.isStale(ctx, q.Tree); !stale {
			return err
		}
		return s.control(ctx, func(r *loadedSession, t *transaction) error {
			if t.Meta.Question == nil || t.Meta.Question.ID != id {
				return nil
			}
			t.answered = &answered{r.Paused, approval.Verdict{Call: q.Call.ID, Void: true}}
			t.StartRun("Judging the changed files.")
			t.Add(q.Voided())
			if err := r.commitAndStart(ctx, t); err != nil {
				return err
			}
			return ErrStale
		})
	})
}

// isStale reports whether the files that would be published are other than tree, if that is not empty.
func (r *loadedSession) isStale(ctx context.Context, tree string) (bool, error) {
	if tree == "" {
		return false, nil
	}
	_, now, err := r.pending(ctx)
	return err == nil && now.Tree != tree, err
}

// pending returns the zero candidate for files that cannot be read as they now are.
func (r *loadedSession) pending(ctx context.Context) (work, repo.Candidate, error) {
	work, err := r.work(ctx)
	if err != nil {
		return nil, repo.Candidate{}, err
	}
	c, err := work.Pending(ctx)
	if errors.Is(unreadable(err), ErrConflict) {
		err = nil
	}
	return work, c, err
}

// unreadable makes a conflict of a failure to read the working tree that the user can mend.
func unreadable(err error) error {
	switch {
	case errors.Is(err, repo.ErrTooLarge):
		return fmt.Errorf("%w: %w", ErrChangesTooLarge, err)
	case errors.Is(err, repo.ErrKeepsChanging):
		return conflictf("%w", err)
	}
	return err
}

func (d *dispatcher) publishes(call provider.Call) bool {
	return call.Name == publishName && (d.files.Checkout() != nil || d.committer != nil)
}

// bind makes a question about a publish one about the files as they are, unless a hook has named those that it judged.
func (d *dispatcher) bind(ctx context.Context, q *state.Question, review Review) error {
	if !d.publishes(*q.Call) {
		return nil
	}
	if q.Tree, q.Fields = review.Tree, review.Fields; q.Tree != "" {
		return nil
	}
	work, err := d.session.work(ctx)
	if err != nil {
		return err
	}
	c, err := work.Pending(ctx)
	q.Tree = c.Tree
	return err
}

// notePublish records whether a publish was refused, other than by the user.
func (d *dispatcher) notePublish(call provider.Call, failed bool, cause error) {
	refused := failed && !errors.Is(cause, approval.ErrDeclined) && !errors.Is(cause, repo.ErrNothingToPublish)
	if !d.publishes(call) || d.session.snapshot().Refused == refused {
		return
	}
	if err := d.session.update(func(t *transaction) error { t.Meta.Refused = refused; return nil }); err != nil {
		d.session.logger.Warn("the outcome of a publish could not be stored", "error", err)
	}
}

// MarshalJSON encodes the proposal as one object, with its Fields beside the engine's.
func (p Proposal) MarshalJSON() ([]byte, error) {
	p.Files = wire.OrEmpty(p.Files)
	return wire.EncodeBeside(wire.Proposal{ID: p.ID, Message: p.Message, Stale: p.Stale, Comparison: p.Comparison}, p.Fields)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (p *Proposal) UnmarshalJSON(data []byte) error {
	j, fields, err := wire.DecodeBeside[wire.Proposal](data)
	*p = Proposal{j.ID, j.Message, j.Stale, j.Comparison, fields}
	return err
}
