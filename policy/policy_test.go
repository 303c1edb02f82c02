package policy_test

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/lode-agent/lode/policy"
)

func TestMain(m *testing.M) {
	// Defaults, which the command line can still override.
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "300")
	os.Exit(m.Run())
}

// universe is every tool there is. No list names the last one.
var universe = []string{"read", "write", "bash", "Read", "unlisted"}

// bits is the tests' own account of authority: bit i allows universe[i].
type bits uint

func bit(name string) bits { return 1 << slices.Index(universe, name) }

func bitsOf(list policy.Allowlist) (b bits) {
	for _, name := range universe {
		if list.Allows(name) {
			b |= bit(name)
		}
	}
	return b
}

// drawList returns an allowlist and, worked out without its help, what it allows.
func drawList(t *rapid.T) (policy.Allowlist, bits) {
	if rapid.IntRange(0, 4).Draw(t, "kind") == 0 {
		return policy.Allowlist{}, 1<<len(universe) - 1
	}
	names := rapid.SliceOfN(rapid.SampledFrom(universe[:len(universe)-1]), 0, 8).Draw(t, "names")
	var b bits
	for _, name := range names {
		b |= bit(name)
	}
	return policy.Allow(names...), b
}

func throughJSON(t *rapid.T, list policy.Allowlist) policy.Allowlist {
	data, err := json.Marshal(list)
	if err != nil {
		t.Fatal(err)
	}
	restored := policy.Allow("unlisted") // decoding must replace this
	if err := json.Unmarshal(data, &restored); err != nil {
		t.Fatal(err)
	}
	return restored
}

type node struct {
	policy *policy.Policy
	parent *node
	own    bits
}

func (n *node) authority() bits {
	if n.parent == nil {
		return n.own
	}
	return n.own & n.parent.authority()
}

type ticket struct {
	witness policy.Witness
	issuer  *node
	tool    string
	spent   bool
}

// A family is related policies and their witnesses, beside what each should allow.
type family struct {
	nodes   []*node
	tickets []*ticket
}

func (f *family) draw(t *rapid.T) *node {
	return f.nodes[rapid.IntRange(0, len(f.nodes)-1).Draw(t, "policy")]
}

func (f *family) Narrow(t *rapid.T) {
	n := f.draw(t)
	list, b := drawList(t)
	n.policy.Narrow(list)
	n.own &= b
}

func (f *family) Child(t *rapid.T) {
	n := f.draw(t)
	list, b := drawList(t)
	f.nodes = append(f.nodes, &node{n.policy.Child(list), n, b})
}

func (f *family) Restore(t *rapid.T) {
	n := f.draw(t)
	list, b := drawList(t)
	saved := throughJSON(t, list.Intersect(n.policy.Allowed()))
	f.nodes = append(f.nodes, &node{policy: policy.New(saved), own: n.authority() & b})
}

func (f *family) Scribble(t *rapid.T) {
	names := f.draw(t).policy.Allowed().Names()
	for i := range names {
		names[i] = "unlisted"
	}
}

func (f *family) Permit(t *rapid.T) {
	n, name := f.draw(t), rapid.SampledFrom(universe).Draw(t, "tool")
	var want error
	if n.authority()&bit(name) == 0 {
		want = policy.ErrDenied
	}
	witness, err := n.policy.Permit(name)
	if !errors.Is(err, want) {
		t.Fatalf("Permit(%s) = %v, want %v", name, err, want)
	}
	f.tickets = append(f.tickets, &ticket{witness, n, name, err != nil})
}

func (f *family) Spend(t *rapid.T) {
	if len(f.tickets) == 0 {
		f.Permit(t)
	}
	k := f.tickets[rapid.IntRange(0, len(f.tickets)-1).Draw(t, "witness")]
	n, name := k.issuer, k.tool
	if rapid.Bool().Draw(t, "misuse") {
		n, name = f.draw(t), rapid.SampledFrom(universe).Draw(t, "tool")
	}
	var want error
	switch {
	case k.spent || n != k.issuer || name != k.tool:
		want = policy.ErrBadWitness
	case n.authority()&bit(name) == 0:
		want, k.spent = policy.ErrDenied, true
	default:
		k.spent = true
	}
	if err := n.policy.Spend(k.witness, name); !errors.Is(err, want) {
		t.Fatalf("Spend(%s) = %v, want %v", name, err, want)
	}
}

func (f *family) Check(t *rapid.T) {
	for i, n := range f.nodes {
		if got := bitsOf(n.policy.Allowed()); got != n.authority() {
			t.Fatalf("policy %d allows %05b, want %05b", i, got, n.authority())
		}
	}
}

// The account only ever clears bits, so a policy that matches it never widens.
func TestNoSequenceWidensAuthority(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		host, a := drawList(t)
		session, b := drawList(t)
		t.Repeat(rapid.StateMachineActions(&family{nodes: []*node{{policy: policy.New(host, session), own: a & b}}}))
	})
}

func TestConcurrentNarrowingsAllHold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parent := policy.New()
		child := parent.Child(policy.Allowlist{})
		want := bits(1<<len(universe) - 1)
		var wg sync.WaitGroup
		for range 4 {
			list, b := drawList(t)
			want &= b
			target := []*policy.Policy{parent, child}[rapid.IntRange(0, 1).Draw(t, "target")]
			name := rapid.SampledFrom(universe).Draw(t, "tool")
			wg.Go(func() {
				witness, _ := child.Permit(name)
				target.Narrow(list)
				if child.Spend(witness, name) == nil && b&bit(name) == 0 {
					t.Errorf("%s started after a narrowing to %v", name, list)
				}
			})
		}
		wg.Wait()
		if got := bitsOf(child.Allowed()); got != want {
			t.Fatalf("the child allows %05b, want %05b", got, want)
		}
	})
}

func TestRacersSpendAWitnessOnce(t *testing.T) {
	p := policy.New()
	for range 100 {
		witness := permit(t, p)
		var winners atomic.Int32
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				if p.Spend(witness, "read") == nil {
					winners.Add(1)
				}
			})
		}
		wg.Wait()
		if winners.Load() != 1 {
			t.Fatalf("the witness was spent %d times", winners.Load())
		}
	}
}

func permit(t *testing.T, p *policy.Policy) policy.Witness {
	t.Helper()
	witness, err := p.Permit("read")
	if err != nil {
		t.Fatal(err)
	}
	return witness
}

func TestBadWitnessesAreRefused(t *testing.T) {
	parent := policy.New()
	p := parent.Child(policy.Allowlist{})
	spent, stale := permit(t, p), permit(t, p)
	if err := p.Spend(spent, "read"); err != nil {
		t.Fatal(err)
	}
	for name, err := range map[string]error{
		"zero":         p.Spend(policy.Witness{}, "read"),
		"foreign":      p.Spend(permit(t, policy.New()), "read"),
		"the parent's": p.Spend(permit(t, parent), "read"),
		"another tool": p.Spend(permit(t, p), "write"),
		"spent":        p.Spend(spent, "read"),
	} {
		if !errors.Is(err, policy.ErrBadWitness) {
			t.Errorf("%s: got %v, want %v", name, err, policy.ErrBadWitness)
		}
	}
	parent.Narrow(policy.Allow("write"))
	if err := p.Spend(stale, "read"); !errors.Is(err, policy.ErrDenied) {
		t.Errorf("since narrowed: got %v, want %v", err, policy.ErrDenied)
	}
}
