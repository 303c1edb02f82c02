package lode

import "errors"

// The errors of an [Engine] and its sessions wrap one of these when the caller
// can do something about them. Test for them with [errors.Is].
var (
	// ErrInvalid means that the request is wrong. It has changed nothing.
	ErrInvalid = errors.New("invalid request")
	// ErrConflict means that the session's state rules the request out.
	// It has changed nothing.
	ErrConflict = errors.New("conflict")
	// ErrNotFound means that there is no such session, or that it is another owner's.
	ErrNotFound = errors.New("no such session")
	// ErrBusy means that another process or engine has the session.
	ErrBusy = errors.New("the session is in use by another process")
	// ErrLimit means that a queue or the engine is full. Try again later.
	ErrLimit = errors.New("limit reached")
	// ErrCheckout means that the session's repository could not be opened.
	ErrCheckout = errors.New("opening the repository failed")
	// ErrClosed means that the engine has been closed.
	ErrClosed = errors.New("the engine is closed")
)
