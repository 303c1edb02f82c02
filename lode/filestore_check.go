package lode

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// The memory store refuses what the file store does, so that a program tested
// on one works on the other.

const storeIDLength = 32

var errStoreLeaseEnded = errors.New("the session's lease has ended")

func storeIDTaken(id string) error {
	return fmt.Errorf("%w: session %s already exists", ErrConflict, id)
}

// storeValidID reports whether id is a session id, and so is safe in a path.
func storeValidID(id string) bool {
	return len(id) == storeIDLength && strings.Trim(id, "0123456789abcdef") == ""
}

func (id Identity) storable() error {
	if !storeValidID(id.ID) {
		return fmt.Errorf("%w: session id %.64q is not %d lowercase hex digits", ErrInvalid, id.ID, storeIDLength)
	}
	if !utf8.ValidString(id.Owner) || !utf8.ValidString(id.Key) {
		return fmt.Errorf("%w: a session's owner and key must be valid UTF-8", ErrInvalid)
	}
	return nil
}

// storable checks only what would break a journal's lines. That the data is
// JSON is the caller's promise: checking would cost more than the commit.
func (c Commit) storable() error {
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
