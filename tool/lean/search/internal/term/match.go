package term

import "slices"

// maxSteps bounds the work on one statement, since hypotheses match in any order.
const maxSteps = 50_000

// A matcher fills in the holes of a pattern so that it equals a subject.
type matcher struct {
	constants Constants
	flexible  []*Term // binders that count as holes
	rigid     bool    // nothing does: two parts of the subject are being compared
	// filled has the value of each hole, and for each binder of the pattern a variable of the subject.
	filled []filling
	steps  int
}

type filling struct{ binder, value *Term }

func (m *matcher) valueOf(binder *Term) *Term {
	for _, f := range slices.Backward(m.filled) {
		if f.binder == binder {
			return f.value
		}
	}
	return nil
}

func (m *matcher) pair(binder, with *Term) {
	m.filled = append(m.filled, filling{binder, &Term{Kind: Var, Binder: with}})
}

// match leaves no filling behind if it fails.
func (m *matcher) match(p, s *Term) bool {
	mark := len(m.filled)
	if m.steps++; m.steps < maxSteps && m.compare(p.Normal(), s.Normal()) {
		return true
	}
	m.filled = m.filled[:mark]
	return false
}

func (m *matcher) all(patterns, subjects []*Term) bool {
	return slices.EqualFunc(patterns, subjects, m.match)
}

func (m *matcher) compare(p, s *Term) bool {
	switch {
	case p.Kind == Hole:
		return !m.rigid || p == s || s.Kind == Hole && len(p.Args)+len(s.Args) == 0 // two proofs
	case p.Kind == Typed:
		return m.mayHaveType(s, headOf(p.Args[1])) && m.match(p.Args[0], s)
	case p.Kind == Choice:
		return slices.ContainsFunc(p.Args, func(alternative *Term) bool { return m.match(alternative, s) })
	case m.isHole(p):
		return m.fill(p, s)
	case s.Kind == Typed:
		return m.match(p, s.Args[0])
	case s.Kind == Choice:
		return slices.ContainsFunc(s.Args, func(alternative *Term) bool { return m.match(p, alternative) })
	case isCoercion(p) && s.Kind == Coercion || p.Kind == Coercion && isCoercion(s):
		return m.match(p.Args[0], s.Args[0])
	case saysTrue(s) && !p.Is("Eq", 2):
		return m.match(p, s.Args[0])
	case p.IsNamed() && s.IsNamed():
		return sameHead(p, s) && m.arguments(p, s)
	case p.Kind != s.Kind:
		return false
	case p.Kind == Var:
		paired := m.valueOf(p.Binder)
		return (p.Binder == s.Binder || paired != nil && paired.Binder == s.Binder) && m.all(p.Args, s.Args)
	case p.Kind == Sort:
		return (p.Name == "Prop") == (s.Name == "Prop")
	case p.Binds():
		m.pair(p, s)
		return (p.Args[0].Kind == Hole || s.Args[0].Kind == Hole || m.match(p.Args[0], s.Args[0])) && m.match(p.Args[1], s.Args[1])
	}
	return p.Name == s.Name && m.all(p.Args, s.Args)
}

// isHole reports whether t is a variable that is to be filled.
func (m *matcher) isHole(t *Term) bool {
	return t.Kind == Var && !m.rigid && (t.Binder.Kind == Hole || slices.Contains(m.flexible, t.Binder))
}

// saysTrue reports whether t is b = true, which one writes as b.
func saysTrue(t *Term) bool { return t.Is("Eq", 2) && t.Args[1].Is("Bool.true", 0) }

func isCoercion(t *Term) bool {
	return t.Kind == Coercion || t.Kind == Const && len(t.Args) == 1 && slices.Contains(coercions(), Last(t.Name))
}

// coercions are the last components of the functions that Lean usually prints as ↑.
func coercions() []string { return []string{"cast", "val", "coe", "ofReal", "toReal"} }

func sameHead(a, b *Term) bool {
	return a.Name == b.Name || a.Kind != Const && EndsIn(b.Name, a.Name) || b.Kind != Const && EndsIn(a.Name, b.Name)
}

// arguments matches those of two applications of one constant. Either may be
// in dot notation, and may leave out what has a default.
func (m *matcher) arguments(p, s *Term) bool {
	patterns, subjects := p.Args, s.Args
	if p.Kind == s.Kind && len(patterns) == len(subjects) {
		return m.all(patterns, subjects)
	}
	resolved := s
	if s.Kind != Const {
		resolved = p
	}
	signature, _ := m.constants.Lookup(resolved.Name)
	if p.Kind == Field {
		patterns = withReceiver(patterns, signature)
	}
	if s.Kind == Field {
		subjects = withReceiver(subjects, signature)
	}
	if n := min(len(patterns), len(subjects)); n >= signature.Arity-signature.Defaults && n < signature.Arity {
		patterns, subjects = patterns[:n], subjects[:n]
	}
	return m.all(patterns, subjects)
}

// fill matches a hole that has a name, and may have arguments.
func (m *matcher) fill(p, s *Term) bool {
	if n := len(p.Args); n > 0 {
		// Applied to bound variables alone, it can be any function of them.
		if !slices.ContainsFunc(p.Args, func(arg *Term) bool { return arg.Kind != Var || m.isHole(arg) }) {
			return true
		}
		rest := len(s.Args) - n
		if rest < 0 || !s.IsNamed() && s.Kind != Var || !m.all(p.Args, s.Args[rest:]) {
			return false
		}
		s = &Term{Kind: s.Kind, Name: s.Name, Binder: s.Binder, Args: s.Args[:rest]}
	}
	if value := m.valueOf(p.Binder); value != nil {
		m.rigid = true
		defer func() { m.rigid = false }()
		return m.match(value, s)
	}
	m.filled = append(m.filled, filling{p.Binder, s})
	return p.Binder.Kind == Hole || m.mayHaveType(s, headOf(p.Binder.Args[0])) && !elementsDiffer(p.Binder, s)
}

// elementsDiffer reports whether a binder and a variable have types such as List Nat and List Int.
func elementsDiffer(binder, s *Term) bool {
	if s.Kind != Var || len(s.Args) > 0 || s.Binder.Kind != Pi {
		return false
	}
	a, b := binder.Args[0], s.Binder.Args[0]
	return a.Kind == Const && len(a.Args) > 0 && b.Is(a.Name, len(a.Args)) &&
		a.Args[0].Kind == Const && b.Args[0].Kind == Const && a.Args[0].Name != b.Args[0].Name
}

func (m *matcher) mayHaveType(t *Term, head string) bool {
	if head == "" {
		return true
	}
	actual := typeOf(t, m.constants)
	return actual == "" || EndsIn(actual, head) || EndsIn(head, actual)
}

// A Place is where in a statement a pattern was found. A greater one is a better match.
type Place int

// The places.
const (
	Nowhere Place = iota
	Inside
	AsSide // of the equation or equivalence that is concluded
	AsConclusion
)

// Find looks for a pattern in a statement. If the pattern has hypotheses, each
// must match one of the statement's, in any order, and the conclusions must match.
func Find(pattern, statement *Term, constants Constants) Place {
	m := &matcher{constants: constants}
	wanted, end := pattern.Telescope()
	binders, conclusion := statement.Telescope()
	if m.hypotheses(wanted, binders, func() bool { return m.match(end, conclusion) }) {
		return AsConclusion
	}
	if slices.ContainsFunc(conclusion.Sides(), func(side *Term) bool { return m.match(pattern, side) }) {
		return AsSide
	}
	for part := range statement.Walk() {
		// A function that lacks its last arguments is a part too.
		if pattern.IsNamed() && part.IsNamed() && len(part.Args) > len(pattern.Args) && pattern.Kind != Field {
			part = New(part.Kind, part.Name, part.Args[:len(pattern.Args)]...)
		}
		if m.match(pattern, part) {
			return Inside
		}
	}
	return Nowhere
}

// hypotheses matches each of wanted with one of binders, in such a way that then succeeds.
func (m *matcher) hypotheses(wanted, binders []*Term, then func() bool) bool {
	if len(wanted) == 0 {
		return then()
	}
	for i, binder := range binders {
		mark := len(m.filled)
		if m.match(wanted[0].Args[0], binder.Args[0]) {
			m.pair(wanted[0], binder)
			if m.hypotheses(wanted[1:], slices.Concat(binders[:i], binders[i+1:]), then) {
				return true
			}
		}
		m.filled = m.filled[:mark]
	}
	return false
}
