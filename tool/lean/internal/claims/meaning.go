package claims

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/lean/internal/olean"
)

// A redefinition is a definition that a statement reaches, and that is not what it was.
type redefinition struct {
	// name is that of the declaration that someone wrote.
	name string
	// was is nil for an imported name that the project now defines. Now is nil for the reverse.
	was, now  *Decl
	predicate bool
	digest    olean.Digest // of the new term
}

// A pairing is one constant before and after, and the written declaration that it serves.
type pairing struct{ was, now, wasIn, nowIn *Decl }

// A walk follows two versions of a term through the definitions that they mention.
type walk struct {
	Change
	// namesakes, if not nil, gives what else a definition that moved must agree with.
	namesakes func(was *Decl) []*Decl
	todo      []pairing
	seen      map[pairing]bool
	found     []redefinition
}

// redefinitions compares all that two statements with one digest reach.
func (c *comparison) redefinitions(was, now *Decl) []redefinition {
	w := &walk{Change: c.Change, namesakes: c.namesakes, seen: map[pairing]bool{}}
	if !c.sameFile(was, now) {
		w.follow(pairing{was, now, was, now}, was.Type, now.Type)
	}
	return w.run()
}

// differ reports whether two definitions differ, or anything that they reach.
func (c Change) differ(was, now *Decl) bool {
	w := &walk{Change: c, seen: map[pairing]bool{}, todo: []pairing{{was, now, was, now}}}
	return len(w.run()) > 0
}

func (c Change) sameFile(was, now *Decl) bool {
	return was.Name == now.Name && c.Before.Files[was.File].Reading == c.After.Files[now.File].Reading
}

func (w *walk) run() []redefinition {
	for len(w.todo) > 0 {
		p := w.todo[len(w.todo)-1]
		if w.todo = w.todo[:len(w.todo)-1]; w.seen[p] || w.sameFile(p.was, p.now) {
			continue
		}
		w.seen[p] = true
		sameType := p.was.Type.Digest == p.now.Type.Digest
		if sameType && w.followFilled(p) {
			continue
		}
		if !p.was.Unstated && (!sameType || p.was.Value.Digest != p.now.Value.Digest && !fills(p.now, p.was)) {
			w.report(p)
		}
		w.follow(p, p.was.Type, p.now.Type)
		w.follow(p, p.was.Value, p.now.Value)
	}
	slices.SortFunc(w.found, func(a, b redefinition) int {
		return cmp.Or(cmp.Compare(a.name, b.name), slices.Compare(a.digest[:], b.digest[:]))
	})
	return w.found
}

func (w *walk) report(p pairing) {
	r := redefinition{name: p.wasIn.written(), was: p.wasIn, now: p.nowIn, predicate: p.wasIn.Predicate}
	// A proposition that is a field's type or a helper's value is no less one.
	r.predicate = r.predicate || p.was.Predicate && p.was.Kind != olean.Inductive && p.wasIn.Kind != olean.Inductive
	if p.wasIn.Kind == olean.Inductive && p.nowIn != nil && !slices.Equal(w.Before.laws(p.wasIn), w.After.laws(p.nowIn)) {
		r.predicate = true
	}
	if p.now != nil {
		r.digest = sha256.Sum256(slices.Concat(p.now.Type.Digest[:], p.now.Value.Digest[:]))
	}
	w.found = append(w.found, r)
}

// laws returns what the proof fields of a structure state.
func (s *Snapshot) laws(structure *Decl) (laws []string) {
	for _, d := range s.Files[structure.File].Decls {
		if d.Owner == structure.Name && d.Nested && d.isProof() {
			laws = append(laws, string(d.Type.Digest[:]))
		}
	}
	slices.Sort(laws)
	return laws
}

// follow pairs the mentions that have the same key.
func (w *walk) follow(from pairing, was, now Meaning) {
	same := was.Digest == now.Digest
	for _, old := range was.Mentions {
		i := slices.IndexFunc(now.Mentions, func(m Mention) bool { return m.Key == old.Key })
		for _, a := range w.Before.resolve(from.was.File, old.Name) {
			if i < 0 {
				if same {
					w.report(pairing{was: a, wasIn: w.Before.servedBy(a, from.wasIn)})
				}
				continue
			}
			for _, b := range w.After.resolve(from.now.File, now.Mentions[i].Name) {
				w.todo = append(w.todo, pairing{a, b, w.Before.servedBy(a, from.wasIn), w.After.servedBy(b, from.nowIn)})
				if w.namesakes != nil && a.File != b.File {
					for _, other := range w.namesakes(a) {
						w.todo = append(w.todo, pairing{a, other, a, other})
					}
				}
			}
		}
	}
	for _, m := range now.Mentions {
		if same && !slices.ContainsFunc(was.Mentions, func(old Mention) bool { return old.Key == m.Key }) {
			b := w.After.resolve(from.now.File, m.Name)[0]
			w.found = append(w.found, redefinition{name: w.After.owner(b).written(), now: b, digest: b.Value.Digest})
		}
	}
}

// servedBy returns the declaration to name for a change in d. Lean shares a
// matcher among declarations, so that is named after the one that uses it.
func (s *Snapshot) servedBy(d, user *Decl) *Decl {
	if d.Generated && strings.Contains(d.written(), ".match_") {
		return user
	}
	return s.owner(d)
}

func redefinedNames(found []redefinition) (names []string) {
	for _, r := range found {
		names = append(names, r.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func digestOf(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return fmt.Sprintf("%x", sum[:16])
}

// reached returns the definitions that some statement reaches.
func (s *Snapshot) reached() map[*Decl]bool {
	reached := map[*Decl]bool{}
	var todo []*Decl
	add := func(d *Decl, m Meaning) {
		for _, mention := range m.Mentions {
			for _, next := range s.resolve(d.File, mention.Name) {
				if !reached[next] {
					reached[next], todo = true, append(todo, next)
				}
			}
		}
	}
	for _, d := range s.analysis().decls {
		if s.isClaim(d) {
			add(d, d.Type)
		}
	}
	for d := range s.rewrites() {
		add(d, d.Type)
	}
	for len(todo) > 0 {
		d := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		add(d, d.Type)
		add(d, d.Value)
	}
	return reached
}
