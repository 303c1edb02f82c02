package search

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/lean/search/internal/segment"
	"github.com/lode-agent/lode/tool/lean/search/internal/term"
)

// A viewpoint is the place from which results are to be used. The zero value is a file with no imports.
type viewpoint struct {
	file         *segment.Module
	line         int             // the first whose declarations are not known yet
	imported     map[string]bool // the modules that the file sees
	importers    map[string]bool // those that see it
	onlyImported bool
}

func (c *catalog) viewpoint(projectDir string, q Query) (viewpoint, error) {
	v := viewpoint{line: q.From.Line, onlyImported: q.Imported}
	if q.From.Path == "" {
		return v, nil
	}
	path, modules := pathFrom(projectDir, q.From.Path), c.allModules()
	resolved, _ := filepath.EvalSymlinks(path) // one that is missing is no module
	i := slices.IndexFunc(modules, func(m *segment.Module) bool { return m.Path == path || m.Path == resolved })
	if i < 0 {
		return v, fmt.Errorf("%.200q is not a Lean file of the project or its dependencies", q.From.Path)
	}
	v.file = modules[i]
	imports, importers := map[string][]string{}, map[string][]string{}
	for _, m := range modules {
		for _, name := range m.Imports {
			if importers[name] = append(importers[name], m.Name); m == v.file || !v.file.IsModule || !slices.Contains(m.PrivateImports, name) {
				imports[m.Name] = append(imports[m.Name], name)
			}
		}
	}
	v.imported, v.importers = reach(imports, v.file.Imports), reach(importers, importers[v.file.Name])
	if v.line == 0 {
		v.line = c.startOf(q.From.Declaration, v.file)
	}
	return v, nil
}

func reach(edges map[string][]string, from []string) map[string]bool {
	reached := map[string]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		if !reached[queue[0]] {
			reached[queue[0]], queue = true, append(queue, edges[queue[0]]...)
		}
	}
	return reached
}

// startOf returns the first line of a declaration in a file, or else a line past the end.
func (c *catalog) startOf(name string, file *segment.Module) int {
	name, start := strings.TrimPrefix(name, "_root_."), math.MaxInt
	if name == "" {
		return start
	}
	for _, sh := range c.shelves {
		for decl := range sh.Containing(name + "\n") {
			if term.EndsIn(sh.Name(decl), name) && sh.Module(sh.Facts(decl).Module) == file {
				if d := sh.Decl(decl); d.First > 0 && (d.Name == name || start == math.MaxInt) {
					start = d.First
				}
			}
		}
	}
	return start
}

// sees reports whether a module's declarations need no further import.
func (v viewpoint) sees(m *segment.Module) bool {
	if v.file == nil {
		return m.Package == toolchainPackage && (m.Name == "Init" || strings.HasPrefix(m.Name, "Init."))
	}
	return m == v.file || v.imported[m.Name]
}

// admitsModule reports whether any of a module's declarations could be used.
func (v viewpoint) admitsModule(m *segment.Module) bool {
	return v.sees(m) || !v.onlyImported && !v.importers[m.Name]
}

func (v viewpoint) admits(m *segment.Module, d *segment.Decl) bool {
	if m == v.file {
		return d.Last < v.line
	}
	return !d.Private || v.file == nil && m.Package == ""
}
