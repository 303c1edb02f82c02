package repo

import "context"

// A Candidate is what a publish would put on the branch. Its ids are the [Mirror]'s.
type Candidate struct {
	// Base is the commit that it would sit on.
	Base string
	// Tree has its files.
	Tree string
	// Changes are the differences between the two.
	Changes []Change
	// Merged reports that the branch had moved during this publish, and that
	// Tree and the working tree have its new commits.
	Merged bool
}

// A Gate decides whether a candidate may be pushed. An error refuses it, and is
// what [Checkout.Publish] returns. A gate must not itself publish.
type Gate func(context.Context, Candidate) error

// Guard puts gate before every later push, in place of any earlier one. If the
// branch moves, the working tree is merged with it first and the gate is asked
// again, so what it accepts is exactly what lands. It is first asked before the
// publish joins the [Queue]. See also [Checkout.Preview].
func (c *Checkout) Guard(gate Gate) {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	c.gate = gate
}
