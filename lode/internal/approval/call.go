package approval

import (
	"errors"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/lode/internal/shell"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/provider"
)

// The answers about a call or a host.
const (
	yes     = "yes"
	no      = "no"
	once    = "once"
	session = "session"
	always  = "always"
)

// An Offer is what a grant could cover of a call, to spare the question next time.
type Offer struct {
	Line  string // its command line
	Edits bool   // it only edits a file
}

// AboutCall returns the question whether to make a call.
func AboutCall(call provider.Call, review string, offer Offer) *state.Question {
	return &state.Question{
		ID: state.NewID(), Text: strings.TrimSpace(fmt.Sprintf("Run %s with these arguments?\n%s\n\n%s", call.Name, call.Arguments, review)),
		Options: []string{yes, no}, Call: &call, Review: review, Always: shell.Suggest(offer.Line), AlwaysEdits: offer.Edits,
	}
}

// A Verdict is the user's answer on one call. It lives only as long as the run
// that the answer starts, so no crash can make it count twice.
type Verdict struct {
	Call   string
	Yes    bool
	reason string // for a no

	Asked *state.Question // nil for a sub-agent's task
	Void  bool            // there is no answer, and the user must be asked again
}

// Tree returns the only files that a yes to a publish holds for.
func (v Verdict) Tree() string { return wire.OrZero(v.Asked).Tree }

// ErrDeclined is in each [Verdict.Refusal].
var ErrDeclined = errors.New("the user declined")

// IsYes reports whether the answer is a plain yes.
func IsYes(answer string) bool { return answer == yes }

// Refusal is nil for a yes.
func (v Verdict) Refusal(what string) error {
	if v.Yes {
		return nil
	}
	return fmt.Errorf("%w %s", ErrDeclined, strings.TrimSuffix(what+": "+v.reason, ": "))
}

// Decide reads the answer about a call, and returns the grants that it makes.
func Decide(q *state.Question, answer string) (v Verdict, grants []state.Grant, err error) {
	word, rest, _ := strings.Cut(answer, ":")
	v = Verdict{Call: q.Call.ID, Asked: q, Yes: word != no, reason: strings.TrimSpace(rest)}
	var prefixes []string
	switch {
	case answer == yes, word == no:
	case q.AlwaysEdits && answer == always:
		return v, []state.Grant{{Edits: true}}, nil
	case q.AlwaysEdits:
		return v, nil, errors.New(`the answer must be "yes", "no", "no: REASON" or "always"`)
	case len(q.Always) == 0:
		return v, nil, errors.New(`the answer must be "yes", "no" or "no: REASON"`)
	case word != always:
		return v, nil, errors.New(`the answer must be "yes", "no", "no: REASON", "always" or "always: PREFIX"`)
	case answer == always:
		prefixes = q.Always
	default:
		prefix, ok := shell.Adjust(q.Always, rest)
		if prefixes = []string{prefix}; !ok {
			return v, nil, fmt.Errorf("%q is neither a part of one of %q, nor one of them with more words", v.reason, q.Always)
		}
	}
	for _, prefix := range prefixes {
		grants = append(grants, state.Grant{Tool: q.Call.Name, Command: prefix})
	}
	return v, grants, nil
}
