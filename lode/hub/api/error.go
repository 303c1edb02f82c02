package api

import "fmt"

// A Code is a kind of [Error], and the exit status of a CLI that meets it.
type Code int

// The codes.
const (
	Unavailable  Code = 100 // the hub is unreachable, or has a fault
	Unauthorized Code = 101 // the token is wrong, or does not allow this
	NotFound     Code = 102 // the session is unknown or has ended, or there is no such route
	TimedOut     Code = 103 // the command ran, and was stopped
	Invalid      Code = 104 // the request is wrong, or past a limit
)

// An Error is a request that the hub refused or could not finish.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// Errorf returns an [*Error].
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// A Failure is the body of a response that is not a success.
type Failure struct {
	Error *Error `json:"error"`
	// Result has the output so far of a command that timed out.
	Result *ExecResult `json:"result,omitzero"`
}
