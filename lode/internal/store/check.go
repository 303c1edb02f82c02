package store

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// The memory store refuses what the file store does, so that a program tested
// on one works on the other.

// IDLength is that of a session's id.
const IDLength = 32

// ErrLeaseEnded refuses the use of a lease after its end.
var ErrLeaseEnded = errors.New("the session's lease has ended")

// IDTaken is the error for a second session with one id.
func IDTaken(id string) error {
	return fmt.Errorf("%w: session %s already exists", ErrConflict, id)
}

// ValidID reports whether id is a session id, and so is safe in a path.
func ValidID(id string) bool {
	return len(id) == IDLength && strings.Trim(id, "0123456789abcdef") == ""
}

// CheckIdentity refuses one that a file could not be named or marked by.
func CheckIdentity(id Identity) error {
	if !ValidID(id.ID) {
		return fmt.Errorf("%w: session id %.64q is not %d lowercase hex digits", ErrInvalid, id.ID, IDLength)
	}
	if !utf8.ValidString(id.Owner) || !utf8.ValidString(id.Key) {
		return fmt.Errorf("%w: a session's owner and key must be valid UTF-8", ErrInvalid)
	}
	return nil
}

// CheckCommit checks only what would break a journal's lines. That the data is
// JSON is the caller's promise: checking would cost more than the commit.
func CheckCommit(c Commit) error {
	if c.Head != nil && (!bytes.HasPrefix(c.Head, []byte("{")) || bytes.IndexByte(c.Head, '\n') >= 0) {
		return fmt.Errorf("%w: a head must be a JSON object on one line", ErrInvalid)
	}
	for _, r := range c.Records {
		if len(r.Data) == 0 || bytes.IndexByte(r.Data, '\n') >= 0 {
			return fmt.Errorf("%w: a record must be one line of JSON", ErrInvalid)
		}
	}
	return nil
}
