package claims

import (
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/lean/internal/olean"
)

// Lean turns recursion into a term of another shape. For the compiler it keeps
// the definition as it was written, under a name with this suffix.
const writtenSuffix = "._unsafe_rec"

func (x *extractor) describeHoles(d *Decl, c *olean.Constant) {
	d.Hole = x.m.IsSorry(c.Value) || x.hasError(c.Value)
	d.AsWritten = c.Partial && strings.HasSuffix(string(c.Name), writtenSuffix)
	// Any definition may be what fills another version's holes, but for those that Lean derives from a type.
	if !d.Hole && (x.constants[d.Owner].Kind != olean.Inductive || strings.HasSuffix(string(c.Name), "._default")) {
		d.Outline = x.m.Outline(c.Value, func(name olean.Name) bool {
			found := x.resolve(name)
			return len(found) > 0 && !slices.ContainsFunc(found, func(d *Decl) bool { return d.Kind != olean.Theorem })
		})
	}
}

// fills reports whether now is a value for a definition that had none.
func fills(now, was *Decl) bool { return was.Hole && canFill(now, was) }

func canFill(now, was *Decl) bool {
	return (now.Kind == olean.Definition || now.Kind == olean.Inductive || now.Kind == was.Kind) && now.Unsafe == was.Unsafe
}

// followFilled reports whether a definition with holes has changed only in those,
// and in its proofs. If so, the walk goes on to all that stands beside them.
func (w *walk) followFilled(p pairing) bool {
	if !w.Before.analysis().open[p.was] || p.was.Hole || !canFill(p.now, p.was) {
		return false
	}
	next, ok := w.besideHoles(p, p.was, p.now)
	was, now := w.Before.asWritten(p.was), w.After.asWritten(p.now)
	if now != p.now && !w.couldForge(p.now.File) {
		if written, fits := w.besideHoles(p, was, now); fits {
			next, ok = written, true
		}
	}
	if ok {
		w.todo = append(w.todo, next...)
		w.follow(p, p.was.Type, p.now.Type)
	}
	return ok
}

// besideHoles pairs the project's constants outside the holes of was, if now fills those.
func (w *walk) besideHoles(p pairing, was, now *Decl) (next []pairing, ok bool) {
	ok = now.Outline.Fills(was.Outline, func(a, b olean.Name) bool {
		olds, news := w.Before.resolve(was.File, was.called(a)), w.After.resolve(now.File, now.called(b))
		if len(olds) == 0 || len(news) == 0 {
			return a == b && len(olds) == len(news)
		}
		for _, old := range olds {
			for _, d := range news {
				if old.Key != d.Key {
					return false
				}
				next = append(next, pairing{old, d, w.Before.servedBy(old, p.wasIn), w.After.servedBy(d, p.nowIn)})
			}
		}
		return true
	})
	return next, ok
}

// called returns the definition that a name in d's value stands for.
func (d *Decl) called(name olean.Name) olean.Name {
	if d.AsWritten {
		return olean.Name(strings.TrimSuffix(string(name), writtenSuffix))
	}
	return name
}

// asWritten returns Lean's copy of a recursive definition, or else d.
func (s *Snapshot) asWritten(d *Decl) *Decl {
	for _, written := range s.resolve(d.File, d.Name+writtenSuffix) {
		if written.AsWritten && written.File == d.File && d.Kind == olean.Definition {
			return written
		}
	}
	return d
}

// couldForge reports whether the work may have made up the copy of a definition
// in a file: the kernel does not compare the two. That takes code which runs
// during the build and has more than Init and Std to call, or a wf_preprocess rule.
func (c Change) couldForge(file string) bool {
	runs, meta := false, false
	for _, f := range c.After.Files {
		if !c.After.reaches(file, f.Path) {
			continue
		}
		if old := c.Before.Files[f.Path]; old == nil || old.Blob != f.Blob || f.Blob == "" {
			if f.Code.Preprocesses {
				return true
			}
			runs = runs || f.Code.Runs > 0
		}
		meta = meta || slices.ContainsFunc(f.External, func(module olean.Name) bool {
			root := module.Parts()[0]
			return root != "Init" && root != "Std"
		})
	}
	return runs && meta
}

// reaches reports whether a file is another, or imports it however indirectly.
func (s *Snapshot) reaches(file, other string) bool {
	s.analysis()
	x := s.index()
	return x.visible[file] != nil && x.visible[other] != nil && x.visible[file].Bit(x.numbers[other]) == 1
}
