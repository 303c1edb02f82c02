package lode

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/lode-agent/lode/lode/internal/request"
	"github.com/lode-agent/lode/lode/internal/state"
)

// Once makes a request under a retry key, as [Message.Key] does for a message. After one has
// succeeded, a repeat with the same method and key succeeds and does nothing, also after a
// restart. Each method is otherwise the [Session]'s.
type Once struct {
	session *Session
	key     string
}

// Once returns a way to make requests under a key, which is 1 to 128 letters,
// digits, '_' or '-'. With the empty key, each request counts as new.
func (s *Session) Once(key string) Once { return Once{s, key} }

// control is [Session.control], and tells f whether the request is a repeat. If it is not, the
// key is stored with whatever f commits. One that was used with other content is refused.
func (o Once) control(ctx context.Context, kind, content string, f func(r *loadedSession, t *transaction, repeat bool) error) error {
	if err := request.CheckKey(o.key); err != nil {
		return invalid(err)
	}
	return o.session.control(ctx, func(r *loadedSession, t *transaction) error {
		used := kind + ":" + o.key // no message's key has a colon
		exact := fmt.Sprintf("%s:%.8x", used, sha256.Sum256([]byte(content)))
		switch {
		case r.Keys[used] && !r.Keys[exact]:
			return conflictf("the key %q was used for another %s", o.key, kind)
		case !r.Keys[used] && o.key != "":
			t.Note(state.Note{Key: used})
			t.Note(state.Note{Key: exact})
		}
		return f(r, t, r.Keys[used])
	})
}

func (r *loadedSession) hasKey(key string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.Keys[key]
}
