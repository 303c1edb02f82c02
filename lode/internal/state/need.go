package state

import "github.com/lode-agent/lode/lode/internal/budget"

// A Need says why a session waits for a person.
type Need string

// The needs.
const (
	NeedAnswer   Need = "question"
	NeedApproval Need = "approval"
	NeedRefused  Need = "refused"
	NeedBudget   Need = "budget"
	NeedResume   Need = "interrupted"
	NeedRepair   Need = "failure"
)

// Need returns "" if the session needs nobody.
func (m *Meta) Need() Need {
	switch q, reason := m.Question, m.Ending.Reason; {
	case q != nil && (q.Call != nil || q.Host != ""):
		return NeedApproval
	case q != nil:
		return NeedAnswer
	case m.Busy() || reason == EventAborted || m.Ending.Dismissed:
		return ""
	case reason == EventInterrupted:
		return NeedResume
	case reason == EventOutOfBudget && m.Error != "":
		return NeedBudget
	case m.Refused && len(m.Unpublished) > 0:
		return NeedRefused
	case m.Error != "" || m.Checkout == CheckoutFailed:
		return NeedRepair
	}
	return ""
}

// SetBudget replaces the budget. If the last run ended for want of what it adds, that is an error no more.
func (m *Meta) SetBudget(b budget.Budget) {
	if m.Ending.Reason == EventOutOfBudget && b.Lifts(m.Budget, m.Spent) {
		m.Error = ""
	}
	m.Budget = b
}
