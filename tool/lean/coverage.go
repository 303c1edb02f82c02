package lean

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// coverage strikes changed files off a list as a build reaches them. Only the
// log can tell: an up-to-date .olean may be left from a build of other targets.
type coverage struct {
	dir      string          // the project's, absolute
	root     string          // the workspace's
	pending  map[string]bool // from dir
	building string          // the package whose log is being read, from dir
	// restored holds the files whose outputs came from Lake's artifact cache,
	// which does not keep their warnings.
	restored []string
}

// newCoverage starts with the modules among changed, which holds paths from the
// workspace's root. Outside the project only those of a package count.
func newCoverage(p *project, changed []string) *coverage {
	c := &coverage{dir: p.ws.ProjectDir(), root: p.ws.Root, pending: map[string]bool{}}
	for _, name := range changed {
		file := p.relative(name)
		if isModule(file) && p.has(file) && (filepath.IsLocal(file) || p.owner(name) != nil) {
			c.pending[file] = true
		}
	}
	return c
}

func isModule(file string) bool {
	return path.Ext(file) == ".lean" && path.Base(file) != "lakefile.lean" && !strings.Contains("/"+file, "/.lake/")
}

func (c *coverage) reach(j job) {
	if len(c.pending) == 0 {
		return
	}
	if j.command != "" {
		delete(c.pending, c.source(j.command))
		return
	}
	// A module out of Lake's artifact cache comes with its name alone.
	for file := range c.pending {
		if j.couldCompile(file) {
			delete(c.pending, file)
			c.restored = append(c.restored, file)
		}
	}
}

// source returns the file that a command of the form "… lean SOURCE -o OUTPUT …"
// compiles, from the project directory, or "".
func (c *coverage) source(command string) string {
	before, output, ok := strings.Cut(command, ".lean -o ")
	if !ok {
		return ""
	}
	if _, file, ok := strings.Cut(before, " "+c.root+"/"); ok {
		file, _ = filepath.Rel(c.dir, filepath.Join(c.root, file+".lean")) // both are absolute
		return file
	}
	// A replayed command names the place where it ran, and the checkout may have moved since.
	formerDir, _, _ := strings.Cut(output, "/.lake/")
	if _, file, ok := strings.Cut(before, " "+formerDir+"/"); ok {
		return path.Join(c.building, file+".lean")
	}
	return ""
}

// output returns the .olean file of a command that has a source, from the project directory.
func (c *coverage) output(command string) string {
	_, output, _ := strings.Cut(command, ".lean -o ")
	output, _, _ = strings.Cut(output, ".olean -")
	if strings.HasPrefix(output, c.root+"/") {
		file, _ := filepath.Rel(c.dir, output+".olean") // both are absolute
		return file
	}
	_, output, _ = strings.Cut(output, "/.lake/")
	return path.Join(c.building, ".lake", output+".olean")
}

func (c *coverage) unbuilt() []string { return slices.Sorted(maps.Keys(c.pending)) }
