package term

import (
	"hash/fnv"
	"slices"
)

// A Sketch is a Bloom filter of the last components of the constants in a term.
type Sketch uint64

func sketchOf(t *Term) (s Sketch) {
	for part := range t.Mentions() {
		s |= sketchOfName(part.Name)
	}
	return s
}

func sketchOfName(name string) Sketch {
	if slices.Contains(coercions(), Last(name)) { // a goal may not name it
		return 0
	}
	h := fnv.New32a()
	_, _ = h.Write([]byte(Last(name))) // it never fails
	return 1<<(h.Sum32()%64) | 1<<(h.Sum32()>>16%64)
}

// requiredSketch covers what a term must mention to match the pattern t.
func requiredSketch(t *Term) (s Sketch) {
	for _, alternatives := range t.Required() {
		if len(alternatives) == 1 {
			s |= sketchOfName(alternatives[0].Name)
		}
	}
	return s
}

// Keys returns two sketches of a lemma, one of which lies within that of any goal that it fits.
func Keys(lemma *Term) [2]Sketch {
	_, conclusion := lemma.Telescope()
	whole, sides := requiredSketch(conclusion), conclusion.Sides()
	keys := [2]Sketch{whole, whole}
	for i, side := range sides {
		if key := requiredSketch(side); key != 0 && (i == 0 || conclusion.Name == "Iff") {
			keys[i] = key
		}
	}
	return keys
}

// A Goal is a target with its hypotheses.
type Goal struct {
	constants  Constants
	hypotheses []*Term // their statements
	target     *Term
	// These are the applications of constants, by their heads.
	inTarget, inHypotheses map[string][]*Term
	sketch                 Sketch
}

// NewGoal returns the goal that is left of a statement once all that can be is introduced.
func NewGoal(statement *Term, constants Constants) *Goal {
	binders, target := statement.Telescope()
	g := &Goal{constants: constants, target: target, sketch: sketchOf(statement)}
	for _, binder := range binders {
		if !binder.Args[1].Uses(binder) {
			g.hypotheses = append(g.hypotheses, binder.Args[0])
		}
	}
	g.inTarget, g.inHypotheses = applications(target), applications(g.hypotheses...)
	return g
}

func applications(terms ...*Term) map[string][]*Term {
	byHead := map[string][]*Term{}
	for _, t := range terms {
		for part := range t.Walk() {
			if head := headKey(part); head != "" {
				byHead[head] = append(byHead[head], part)
			}
		}
	}
	return byHead
}

func headKey(t *Term) string {
	switch t = t.Normal(); {
	case isCoercion(t):
		return "↑"
	case t.Kind == Choice || t.Kind == Typed:
		return headKey(t.Args[0])
	case t.IsNamed():
		return Last(t.Name)
	}
	return ""
}

// MayFit is false of most lemmas that do not fit, given their [Keys], and of none that does.
func (g *Goal) MayFit(keys [2]Sketch) bool {
	return keys[0] != 0 && keys[0]&^g.sketch == 0 || keys[1] != 0 && keys[1]&^g.sketch == 0
}

// A Use is a way to use a lemma.
type Use int

// The uses.
const (
	Useless           Use = iota
	Direct                // its conclusion is the target
	Symmetric             // the same, with the sides of an equation or equivalence exchanged
	Forward               // the target is the right side of its equivalence
	Rewrite               // its left side is in the target
	RewriteHypothesis     // its left side is in a hypothesis
)

// Fit finds the best use of a lemma. The score rises with how much of the goal
// the lemma speaks of, and falls with what it leaves to prove.
func (g *Goal) Fit(lemma *Term) (use Use, score float64) {
	binders, conclusion := lemma.Telescope()
	m := &matcher{constants: g.constants, flexible: binders}
	sides := conclusion.Sides()
	try := func(candidate Use, base float64, pattern, subject *Term) {
		if m.filled = m.filled[:0]; !m.match(pattern, subject) || headKey(pattern) == "" {
			return
		}
		w := weight(pattern)
		if candidate >= Rewrite { // one whose result is no simpler makes no progress of itself
			base -= min(max(weight(sides[1])-w+1, 0), 4) / 2
		}
		if w < 2 && candidate != Rewrite || w < 1 { // it fits every goal of its relation, and so is seldom the one
			base -= 8 - 3*w
		}
		// Each equation could be shown by the injectivity of anything, for example.
		if total := base + 1.5*w + g.premises(m, binders); (w >= 1 || total > 0) && (use == Useless || total > score) {
			use, score = candidate, total
		}
	}
	try(Direct, 6, conclusion, g.target)
	if sides == nil {
		return use, score
	}
	try(Symmetric, 4.5, New(Const, conclusion.Name, sides[1], sides[0]), g.target)
	if conclusion.Name == "Iff" {
		try(Forward, -2, sides[1], g.target)
	}
	for _, part := range g.inTarget[headKey(sides[0])] {
		try(Rewrite, 1, sides[0], part)
	}
	for _, part := range g.inHypotheses[headKey(sides[0])] {
		try(RewriteHypothesis, -1, sides[0], part)
	}
	return use, score
}

// weight says how particular a pattern is. A variable counts when it occurs again.
func weight(pattern *Term) (w float64) {
	var seen []*Term
	for part := range pattern.Walk() {
		switch {
		case part.Kind == Var && !slices.Contains(seen, part.Binder):
			seen = append(seen, part.Binder)
		case part.Kind == Hole || part.Kind == Var && len(part.Args) > 0 || part.Sides() != nil:
		case part.Kind == Var:
			w += 0.5
		case part.IsNamed() && !isOperator(part.Name):
			w += 1.5
		default:
			w++
		}
	}
	return w
}

func isOperator(name string) bool {
	return keepsType(name) || slices.Contains([]string{"LE.le", "LT.lt", "GE.ge", "GT.gt", "Membership.mem", "Ne", "Not", "And", "Or"}, name)
}

// premises scores what a lemma that has matched still needs.
func (g *Goal) premises(m *matcher, binders []*Term) (score float64) {
	for _, binder := range binders {
		switch premise := binder.Args[0]; {
		case binder.Brackets == Instance: // there may be none
			score -= 0.5
		case binder.Args[1].Uses(binder):
		case premise.Kind != Var && slices.ContainsFunc(g.hypotheses, func(h *Term) bool { return m.match(premise, h) }):
			score += 1 + 1.5*weight(premise)
		default:
			score -= 4
		}
	}
	for _, binder := range binders {
		if head := headOf(binder.Args[0]); head != "" && head != anySort && binder.Brackets != Instance && binder.Args[1].Uses(binder) {
			// A variable is left to guess, or stands for what may be of another type.
			if value := m.valueOf(binder); value == nil {
				score--
			} else if typeOf(value, g.constants) == "" && sketchOfName(head)&^g.sketch != 0 {
				score -= 2
			}
		}
	}
	return score
}
