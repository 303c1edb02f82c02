package search

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/lean/search/internal/segment"
	"github.com/lode-agent/lode/tool/lean/search/internal/term"
)

// A catalog is all the modules of a workspace at one time, those of the toolchain first.
type catalog struct {
	shelves []shelf
	notes   []string

	// These are made when first needed.
	grammar *term.Grammar
	lookups map[string]*term.Signature // nil for what is no constant
	modules []*segment.Module
}

func newCatalog(shelves []shelf) *catalog {
	return &catalog{shelves: shelves, lookups: map[string]*term.Signature{}}
}

// named yields the declarations of a name.
func (c *catalog) named(name string) iter.Seq2[shelf, int] {
	return func(yield func(shelf, int) bool) {
		for _, sh := range c.shelves {
			for decl := range sh.Named(name) {
				if sh.current[sh.Facts(decl).Module] && !yield(sh, decl) {
					return
				}
			}
		}
	}
}

// signature may be called concurrently.
func (c *catalog) signature(name string) (term.Signature, bool) {
	for sh, decl := range c.named(name) {
		return sh.Signature(decl), true
	}
	return term.Signature{}, false
}

// Lookup implements [term.Constants].
func (c *catalog) Lookup(name string) (term.Signature, bool) {
	const maxLookups = 50_000
	s, asked := c.lookups[name]
	if !asked {
		if len(c.lookups) == maxLookups {
			clear(c.lookups)
		}
		if found, ok := c.signature(name); ok {
			s = &found
		}
		c.lookups[name] = s
	}
	if s == nil {
		return term.Signature{}, false
	}
	return *s, true
}

// hasSuffix reports whether any declaration's name ends in those components.
func (c *catalog) hasSuffix(suffix string) bool {
	for _, sh := range c.shelves {
		for decl := range sh.Containing(suffix + "\n") {
			if term.EndsIn(sh.Name(decl), suffix) && sh.current[sh.Facts(decl).Module] {
				return true
			}
		}
	}
	return false
}

func (c *catalog) scope() term.Scope {
	if c.grammar == nil {
		c.grammar = grammarOf(c.notable())
	}
	return term.Scope{Grammar: c.grammar, Constants: c}
}

// notable lists the modules that have syntax or are not built, in an order that does not depend on the segments.
func (c *catalog) notable() (modules []*segment.Module) {
	for _, sh := range c.shelves {
		for i := range sh.Notable() {
			if sh.current[i] {
				modules = append(modules, sh.Module(i))
			}
		}
	}
	place := func(m *segment.Module) int {
		if m.Package == toolchainPackage {
			return 0
		}
		return 1
	}
	slices.SortFunc(modules, func(a, b *segment.Module) int { return cmp.Or(place(a)-place(b), strings.Compare(a.Path, b.Path)) })
	return modules
}

func grammarOf(modules []*segment.Module) *term.Grammar {
	var notations []term.Notation
	aliases := map[string]string{}
	for _, m := range modules {
		notations = append(notations, m.Notations...)
	}
	for _, m := range slices.Backward(modules) {
		maps.Copy(aliases, m.Aliases)
	}
	return term.NewGrammar(notations, aliases)
}

func (c *catalog) allModules() []*segment.Module {
	if c.modules == nil {
		for _, sh := range c.shelves {
			for i, current := range sh.current {
				if current {
					c.modules = append(c.modules, sh.Module(i))
				}
			}
		}
	}
	return c.modules
}

// unbuiltNotes has a sentence for each package and reason that modules were not read as compiled.
func (c *catalog) unbuiltNotes() (notes []string) {
	type group struct{ pkg, why string }
	var groups []group
	members := map[group][]string{}
	for _, m := range c.notable() {
		if g := (group{m.Package, m.Unbuilt}); m.Unbuilt != "" {
			if members[g] == nil {
				groups = append(groups, g)
			}
			members[g] = append(members[g], m.Name)
		}
	}
	for i, g := range groups {
		const maxNamed = 3
		if i == maxNotes {
			return append(notes, "More modules were not read as compiled, for such reasons.")
		}
		names := strings.Join(members[g][:min(len(members[g]), maxNamed)], ", ")
		if more := len(members[g]) - maxNamed; more > 0 {
			names += fmt.Sprintf(" and %d more", more)
		}
		outcome := "Searched as source text, without what macros and attributes generate"
		if strings.HasPrefix(g.why, skipped) {
			outcome = "Not searched"
		}
		notes = append(notes, segment.Clip(fmt.Sprintf("%s, because %s: %s, of %s.", outcome, g.why, names, cmp.Or(g.pkg, "the project")), 600))
	}
	return notes
}
