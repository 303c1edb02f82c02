package lode

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/lode/internal/worktree"
)

// The errors of an [Engine] and its sessions wrap one of these when the caller
// can do something about them. Test for them with [errors.Is].
var (
	// ErrInvalid means that the request is wrong. It has changed nothing.
	ErrInvalid = store.ErrInvalid
	// ErrConflict means that the session's state rules the request out.
	// It has changed nothing.
	ErrConflict = store.ErrConflict
	// ErrStale is an ErrConflict: the files of a publish have changed since the user was asked.
	// Nothing is pushed. The question is void, the work is judged again, and another follows.
	ErrStale = fmt.Errorf("%w: the files have changed since you were asked, so nothing was pushed, and you will be asked again", ErrConflict)
	// ErrChangesTooLarge is an ErrConflict: the session's changes are over 256 MiB.
	ErrChangesTooLarge = fmt.Errorf("%w: the changes cannot be shown", ErrConflict)
	// ErrNotFound means that there is no such session, or that it is another owner's.
	ErrNotFound = store.ErrNotFound
	// ErrNoGrant means that there is no such [Grant], or that it is another owner's.
	ErrNoGrant = errors.New("no such grant")
	// ErrNoImage means that the session has no image with that id.
	ErrNoImage = errors.New("no such image")
	// ErrNoMessage means that the session has never had a queued message with that id.
	ErrNoMessage = state.ErrNoMessage
	// ErrBusy means that another process or engine has the session.
	ErrBusy = store.ErrBusy
	// ErrLimit means that a queue or the engine is full. Try again later.
	ErrLimit = errors.New("limit reached")
	// ErrDiskFull means that the state directory's disk has no room for new work.
	// Sessions can still be read, aborted and deleted.
	ErrDiskFull = store.ErrDiskFull
	// ErrCheckout means that the session's repository could not be opened.
	ErrCheckout = errors.New("opening the repository failed")
	// ErrUnprotected means that a session could not be kept from what is the user's in its
	// [Spec.Dir]. It comes with [ErrInvalid]. A private checkout would be safe.
	ErrUnprotected = worktree.ErrUnprotected
	// ErrClosed means that the engine has been closed.
	ErrClosed = errors.New("the engine is closed")
)

// Why a run did not finish, besides a failure of the model or the store.
var (
	// ErrAborted means that the run was stopped on request.
	ErrAborted = errors.New("aborted by the user")
	// ErrOutOfFuel means that the run used up [Limits.Steps].
	ErrOutOfFuel = errors.New("out of fuel")
)

// A Halt is an error with which a hook ends a run for a reason of its own.
type Halt struct {
	Reason EventKind // the kind of the run's last event; one of this package's makes it an EventError
	Detail string
}

func (h *Halt) Error() string { return string(h.Reason) + ": " + h.Detail }

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInvalid, fmt.Errorf(format, args...))
}

func conflictf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrConflict, fmt.Errorf(format, args...))
}

// invalid returns the first error, if there is one, as an [ErrInvalid].
func invalid(errs ...error) error {
	if err := cmp.Or(errs...); err != nil {
		return invalidf("%w", err)
	}
	return nil
}
