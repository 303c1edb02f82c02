package claims

import (
	"maps"
	"math/big"
	"slices"

	"github.com/lode-agent/lode/tool/lean/internal/olean"
)

// An index finds what a name means in a file. Files that are never imported
// together can give one name different meanings.
type index struct {
	byName  map[olean.Name][]*Decl
	numbers map[string]int
	visible map[string]*big.Int // for each file, a bit for itself and each that it imports, however indirectly
}

func (s *Snapshot) index() *index {
	if s.names == nil {
		s.names = &index{byName: map[olean.Name][]*Decl{}, numbers: map[string]int{}, visible: map[string]*big.Int{}}
	}
	return s.names
}

// enter indexes a file after its imports.
func (s *Snapshot) enter(f *File) {
	x := s.index()
	if f == nil || x.visible[f.Path] != nil {
		return
	}
	x.numbers[f.Path] = len(x.numbers)
	visible := new(big.Int).SetBit(new(big.Int), x.numbers[f.Path], 1)
	x.visible[f.Path] = visible
	for _, path := range f.Imports {
		if s.enter(s.Files[path]); x.visible[path] != nil {
			visible.Or(visible, x.visible[path])
		}
	}
	for _, d := range f.Decls {
		x.byName[d.Name] = append(x.byName[d.Name], d)
	}
}

// resolve returns the project's constants of that name that a file sees. There
// can be several: Lean lets modules repeat a theorem.
func (s *Snapshot) resolve(file string, name olean.Name) (found []*Decl) {
	x := s.index()
	for _, d := range x.byName[name] {
		if x.visible[file].Bit(x.numbers[d.File]) == 1 {
			found = append(found, d)
		}
	}
	return found
}

func (s *Snapshot) sees(d, other *Decl) bool {
	return slices.Contains(s.resolve(d.File, other.Name), other)
}

func (s *Snapshot) owner(d *Decl) *Decl {
	for _, o := range s.index().byName[d.Owner] {
		if o.File == d.File {
			return o
		}
	}
	return d
}

func (s *Snapshot) sortedFiles() []*File {
	files := make([]*File, 0, len(s.Files))
	for _, path := range slices.Sorted(maps.Keys(s.Files)) {
		files = append(files, s.Files[path])
	}
	return files
}
