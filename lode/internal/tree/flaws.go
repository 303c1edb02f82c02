package tree

import (
	"path/filepath"
)

// maxListed bounds the unreadable paths that are named for one tree.
const maxListed = 20

// Flaws says where some copies fall short of their trees.
type Flaws struct {
	Changing   []string // the trees that did not settle
	Unreadable []string
}

// Add notes how c, which is known by name, has fared.
func (f *Flaws) Add(name string, c *Copy, settled bool) {
	if !settled {
		f.Changing = append(f.Changing, name)
	}
	for _, path := range c.Unreadable[:min(len(c.Unreadable), maxListed)] {
		f.Unreadable = append(f.Unreadable, filepath.Join(name, path))
	}
}
