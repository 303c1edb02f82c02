package claims

import (
	"slices"

	"github.com/lode-agent/lode/tool/lean/internal/olean"
)

// A graph says what each declaration of a snapshot takes on trust.
type graph struct {
	decls []*Decl // by file
	byID  map[string][]*Decl
	users map[*Decl][]*Decl
	// open has the declarations with a sorry in them, or in their own parts.
	open map[*Decl]bool
	// rests has the nearest premises below each declaration that is not one itself.
	rests map[*Decl][]premise
}

// A premise is something that is believed without proof.
type premise struct {
	name string
	decl *Decl // nil if it is not the project's
}

func (s *Snapshot) analysis() *graph {
	if s.graph != nil {
		return s.graph
	}
	g := &graph{byID: map[string][]*Decl{}, users: map[*Decl][]*Decl{}, open: map[*Decl]bool{}, rests: map[*Decl][]premise{}}
	s.graph = g
	for _, f := range s.sortedFiles() {
		s.enter(f)
		g.decls = append(g.decls, f.Decls...)
	}
	trusting := map[string][]*Decl{}
	for _, d := range g.decls {
		id := d.id()
		g.byID[id] = append(g.byID[id], d)
		for _, name := range d.Uses {
			for _, used := range s.resolve(d.File, name) {
				g.users[used] = append(g.users[used], d)
			}
		}
		for _, name := range d.Trusts {
			trusting[name] = append(trusting[name], d)
		}
	}
	for _, d := range g.decls {
		if d.Sorry {
			g.markOpen(d, s.owner(d))
		}
	}
	for _, d := range g.decls {
		if g.isPremise(d) {
			g.spread(premise{d.written(), d}, g.users[d])
		}
	}
	for name, decls := range trusting {
		g.spread(premise{name: name}, decls)
	}
	return g
}

// markOpen marks d, and its owner if that uses it.
func (g *graph) markOpen(d, owner *Decl) {
	g.open[d] = true
	g.climb([]*Decl{d}, func(user *Decl) bool {
		if user == owner || user.Kind == olean.Constructor && user.Owner == d.Owner && user.File == d.File {
			g.open[owner] = true
		}
		return user.Owner == d.Owner && user.File == d.File
	})
}

func (g *graph) spread(p premise, from []*Decl) {
	g.climb(from, func(d *Decl) bool {
		if g.isPremise(d) {
			return false
		}
		g.rests[d] = append(g.rests[d], p)
		return true
	})
}

// climb visits each declaration once, and goes on to its users if visit says so.
func (g *graph) climb(from []*Decl, visit func(*Decl) bool) {
	seen := map[*Decl]bool{}
	for todo := slices.Clone(from); len(todo) > 0; {
		d := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; !seen[d] {
			if seen[d] = true; visit(d) {
				todo = append(todo, g.users[d]...)
			}
		}
	}
}

func (g *graph) isPremise(d *Decl) bool {
	return g.open[d] || d.Kind == olean.Axiom || d.Rejected != ""
}

// settled reports whether d rests on nothing but Lean's three axioms.
func (g *graph) settled(d *Decl) bool { return !g.isPremise(d) && len(g.rests[d]) == 0 }

// listed reports whether d is open, and is not accounted for by an open owner.
func (s *Snapshot) listed(d *Decl) bool {
	g, owner := s.analysis(), s.owner(d)
	return g.open[d] && (owner == d || !g.open[owner])
}

// isClaim reports whether someone stated d: as a proposition, or as a hole of some type.
func (s *Snapshot) isClaim(d *Decl) bool {
	if d.Generated {
		return d.Kind == olean.Theorem && d.Owner == d.Name && d.Sorry && !d.Broken
	}
	return d.isProof() || d.Kind != olean.Inductive && s.analysis().open[d] && !d.Broken
}

func (d *Decl) isProof() bool { return d.Kind == olean.Theorem || d.Proof }

func premiseNames(premises []premise) (names []string) {
	for _, p := range premises {
		names = append(names, p.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
