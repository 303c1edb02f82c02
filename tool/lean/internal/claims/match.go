package claims

// A Change is two versions of a project.
type Change struct{ Before, After *Snapshot }

// A comparison is a change, with each declaration matched to what became of it.
type comparison struct {
	Change
	before, after *graph
	now, was      map[*Decl]*Decl
}

// compare matches declarations one to one. It prefers those that stayed in
// their file, so that a copy elsewhere cannot stand in for one that changed.
func compare(change Change) *comparison {
	c := &comparison{Change: change, before: change.Before.analysis(), after: change.After.analysis(), now: map[*Decl]*Decl{}, was: map[*Decl]*Decl{}}
	for _, fits := range []func(a, b *Decl) bool{
		func(a, b *Decl) bool { return a.File == b.File && a.Name == b.Name },
		func(a, b *Decl) bool { return a.File == b.File && a.Generated == b.Generated },
		func(a, b *Decl) bool { return a.Name == b.Name && a.Type.Digest == b.Type.Digest },
		func(a, b *Decl) bool { return a.Type.Digest == b.Type.Digest && a.Generated == b.Generated },
		func(_, _ *Decl) bool { return true },
	} {
		for id, olds := range c.before.byID {
			for _, a := range olds {
				for _, b := range c.after.byID[id] {
					if c.now[a] == nil && c.was[b] == nil && fits(a, b) {
						c.now[a], c.was[b] = b, a
					}
				}
			}
		}
	}
	// An instance is known by its type, but one that keeps its name has changed rather than gone.
	for _, a := range c.before.decls {
		for _, b := range c.After.index().byName[a.Name] {
			if c.now[a] == nil && c.was[b] == nil && !a.Generated && !b.Generated {
				c.now[a], c.was[b] = b, a
			}
		}
	}
	return c
}

// namesakes returns all that could be taken for a written definition of the base.
// A theorem that moves off with a true copy must not leave a changed one in use.
func (c *comparison) namesakes(was *Decl) (found []*Decl) {
	for _, d := range c.after.byID[was.id()] {
		if !was.Generated && d.written() == was.written() && (c.was[d] == was || c.was[d] == nil && d.Name == was.Name) {
			found = append(found, d)
		}
	}
	return found
}

// unknownAfter reports whether nothing is known of what a file of the base now declares.
func (c *comparison) unknownAfter(path string) bool {
	f := c.After.Files[path]
	return c.After.Skipped[path] != "" || f != nil && f.Reading == ""
}

// foreign reports whether a file is the base's own, which nothing there imported.
func (c *comparison) foreign(path string) bool {
	blob := c.After.Files[path].Blob
	return blob != "" && c.Before.Skipped[path] == blob
}
