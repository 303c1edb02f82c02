package lean

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
)

// A builtModule is one of the repository's own that a build reached. Its paths
// are from the project directory.
type builtModule struct{ source, olean string }

// locate finds the module of a job in the build of a package with the manifest m.
func (b *builder) locate(j job, m manifest) (_ builtModule, ok bool) {
	building := b.changed.building
	if source := b.changed.source(j.command); source != "" {
		fetched := strings.HasPrefix(source, path.Join(building, m.packagesDir)+"/") && len(m.pins) > 0
		// A dependency that was built on its own replays commands that look like the project's.
		return builtModule{source, b.changed.output(j.command)}, isModule(source) && !fetched && b.has(source)
	}
	// A module out of Lake's artifact cache comes with its name alone.
	dirs := []string{building}
	for _, entry := range m.entries {
		if entry.Type == "path" {
			dirs = append(dirs, path.Join(building, entry.Dir))
		}
	}
	for _, dir := range dirs {
		module, stem := builtModule{source: path.Join(dir, j.stem()+".lean")}, path.Join(dir, ".lake/build/lib/lean", j.stem())
		if !isModule(module.source) || !b.has(stem+".trace") {
			continue
		}
		// The library may have a source directory of its own.
		if i := slices.IndexFunc(b.changed.restored, j.couldCompile); i >= 0 && !b.has(module.source) {
			module.source = b.changed.restored[i]
		}
		module.olean = stem + ".olean"
		return module, true
	}
	return builtModule{}, false
}

// examine adds the modules' axioms to the report, and each sorry of which Lean did not warn.
func (b *builder) examine(ctx context.Context, modules []builtModule) {
	found := newLogParser(nil)
	b.logs = append(b.logs, found)
	var failures []string
	for _, module := range modules {
		if ctx.Err() != nil {
			b.exit.Canceled = true
			return
		}
		assumptions, err := readAssumptions(b.root, b.path(module.olean))
		if err != nil {
			failures = append(failures, fmt.Sprintf("%s: %v", module.source, err))
		}
		for _, a := range assumptions {
			d := Diagnostic{Severity: Warning, File: module.source, Line: max(a.Span.Name.Line, 1), Column: a.Span.Name.Column, Message: a.Message}
			within := func(line int) bool { return a.Span.Start.Line <= line && line <= a.Span.End.Line }
			if !a.Sorry {
				found.axioms.add(d)
			} else if !slices.ContainsFunc(b.warned[module.source], within) {
				found.sorries.add(d)
			}
		}
	}
	if len(failures) > 0 {
		b.notes = append(b.notes, fmt.Sprintf("%d compiled module(s) could not be read, so their axioms and silenced uses of sorry are not listed (%.300s).", len(failures), failures[0]))
	}
}
