package approval

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/policy/egress"
)

// maxHostQuestions keeps one command from asking about host after host.
const maxHostQuestions = 16

// Hosts is what the user has said of hosts during one run. Its zero value can ask nothing.
type Hosts struct {
	inCall    bool     // so a question can be asked
	questions int      // in this call
	allowed   []string // until the call ends
	declined  map[string]error
}

// BeginCall lets questions be asked.
func (h *Hosts) BeginCall() { h.inCall, h.questions = true, 0 }

// InCall reports whether a call is there to wait for an answer.
func (h *Hosts) InCall() bool { return h.inCall }

// EndCall returns the hosts that were allowed for the call.
func (h *Hosts) EndCall() (allowed []string) {
	allowed, h.allowed, h.inCall = h.allowed, nil, false
	return allowed
}

// Advice tells the model of the hosts that were allowed during its call or since, if it may need to know.
func (h *Hosts) Advice(during []string, failed bool) string {
	if len(h.allowed) == 0 && (len(during) == 0 || !failed) {
		return ""
	}
	return fmt.Sprintf("\n\nThe user has allowed %s. If the call failed while it waited for that, make it again.",
		strings.Join(append(during, h.allowed...), ", "))
}

// Answered returns the user's answer about a host, if there has been one: nil, or the refusal.
func (h *Hosts) Answered(host string) (answered bool, refusal error) {
	if slices.Contains(h.allowed, host) {
		return true, nil
	}
	return h.declined[host] != nil, h.declined[host]
}

// Ask returns the question about a connection. If it cannot be asked, the error says what would allow the host.
func (h *Hosts) Ask(t egress.Target, userPresent bool) (*state.Question, error) {
	if !userPresent || !h.inCall || h.questions == maxHostQuestions {
		return nil, fmt.Errorf("it is not among the allowed hosts; the operator can add it with LODE_SANDBOX_HOSTS=%s", t.Host)
	}
	h.questions++
	return &state.Question{
		ID: state.NewID(), Host: t.Host, Options: []string{once, session, always, no},
		Text: fmt.Sprintf("A command wants to connect to %s, and could send it the project's files. "+
			"Allow %s once, for this session, or always for this project?", t, t.Host),
	}, nil
}

// A HostVerdict is the user's answer about a host.
type HostVerdict struct {
	// Granted says that the host is allowed for the session at least, and Always for the project.
	Granted, Always bool

	host    string
	refusal error
}

// DecideHost reads the answer about a host.
func DecideHost(q *state.Question, answer string) (HostVerdict, error) {
	v := HostVerdict{host: q.Host, Granted: answer == session || answer == always, Always: answer == always}
	if word, reason, _ := strings.Cut(answer, ":"); word == no {
		v.refusal = fmt.Errorf("the user declined: %s", cmp.Or(strings.TrimSpace(reason), "do without it"))
	} else if !slices.Contains(q.Options, answer) {
		return v, fmt.Errorf("the answer must be one of %q", q.Options)
	}
	return v, nil
}

// Remember keeps a refusal for the rest of the run, and leave for the rest of the call.
func (h *Hosts) Remember(v HostVerdict) {
	if v.refusal != nil {
		h.declined = state.With(h.declined, v.host, v.refusal, true)
	} else {
		h.allowed = append(h.allowed, v.host)
	}
}
