package repo

import (
	"context"
	"slices"
)

// lookAhead is how many places, the turn's included, may be judging work at once.
const lookAhead = 8

// A plan is the commit that a place will push if all those ahead of it land.
type plan struct {
	mirror *Mirror // which has the commit
	commit string
	// stands ends once this commit, or one that it sits on, is not going to land.
	stands   context.Context
	withdraw context.CancelFunc
}

// newPlan returns the plan of a commit that sits on that of basis, or on the branch if that is nil.
func newPlan(m *Mirror, commit string, basis *plan) *plan {
	parent := context.Background()
	if basis != nil {
		parent = basis.stands
	}
	p := &plan{mirror: m, commit: commit}
	p.stands, p.withdraw = context.WithCancel(parent)
	return p
}

// ahead returns how many places are before p, and a channel that is closed when
// it is worth asking again. Basis is the plan that p may build on, if there is one.
// It is never another owner's, since it is work that is not published yet.
func (p *place) ahead() (n int, basis *plan, changed <-chan struct{}) {
	p.queue.mu.Lock()
	defer p.queue.mu.Unlock()
	n = slices.Index(p.line.places, p)
	if n > 0 && n < lookAhead {
		before := p.line.places[n-1]
		if before.owner == p.owner && before.plan != nil && before.plan.stands.Err() == nil {
			basis = before.plan
		}
	}
	return max(n, 0), basis, p.line.changed
}

// expect shows the next place what p will push if basis lands.
func (p *place) expect(m *Mirror, commit string, basis *plan) {
	p.queue.mu.Lock()
	defer p.queue.mu.Unlock()
	p.replacePlan(newPlan(m, commit, basis))
}

// announce shows the next place what p, which has the turn, will push onto parent.
// While others are pushing too, what is built on it would be in vain, so it shows nothing.
func (p *place) announce(m *Mirror, commit, parent string) {
	p.queue.mu.Lock()
	defer p.queue.mu.Unlock()
	switch {
	case p.plan != nil && p.plan.commit == commit && p.plan.stands.Err() == nil:
	case p.line.landed == "" || p.line.landed == parent:
		p.replacePlan(newPlan(m, commit, nil))
	default:
		p.replacePlan(nil)
	}
}

// pushed records that commit has landed. What was built on it stands when p leaves.
func (p *place) pushed(commit string) {
	p.queue.mu.Lock()
	defer p.queue.mu.Unlock()
	if p.line.landed = commit; p.plan != nil && p.plan.commit == commit {
		p.plan = nil
	}
}

// replacePlan is called with queue.mu held.
func (p *place) replacePlan(next *plan) {
	if p.plan != nil {
		p.plan.withdraw()
	}
	p.plan = next
	p.line.notify()
}
