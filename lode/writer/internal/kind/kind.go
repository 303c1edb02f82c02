// Package kind tells from a project's files whether it is Lean's, and how it can be checked.
// It reads names and a few small files, and runs nothing.
package kind

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A Kind is what a project's files say of it.
type Kind struct {
	// Lean says that it is a Lean project, or so empty that it may become one.
	Lean bool
	// Manifest is the file that gave its language away, as a path from the project's directory, if any did.
	Manifest string
	// Check is a shell command that checks it from its directory, if one is known.
	Check string
}

// Of looks at the directory project of files, and then at those above it, up to the first with a manifest.
func Of(files fs.FS, project string) Kind {
	entries, _ := fs.ReadDir(files, project) // what is not there, or cannot be read, is empty
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !isPaperwork(e) }) {
		return Kind{Lean: true}
	}
	for dir, up := project, "."; ; dir, up = path.Dir(dir), path.Join(up, "..") {
		d := directory{files, dir}
		if d.has("lakefile.toml", "lakefile.lean") {
			return Kind{Lean: true}
		} else if manifest, check := d.propose(); manifest != "" {
			if check != "" && up != "." {
				check = "cd " + up + " && " + check
			}
			return Kind{Manifest: path.Join(up, manifest), Check: check}
		} else if dir == "." {
			break
		}
	}
	return Kind{Lean: slices.ContainsFunc(entries[:min(len(entries), maxEntries)], func(e fs.DirEntry) bool {
		if !e.IsDir() || isPaperwork(e) {
			return isLeans(e)
		}
		below, _ := fs.ReadDir(files, path.Join(project, e.Name()))
		return slices.ContainsFunc(below, isLeans)
	})}
}

// maxEntries bounds the search for Lean files in a project with no manifest.
const maxEntries = 200

func isLeans(e fs.DirEntry) bool {
	return path.Ext(e.Name()) == ".lean" || e.Name() == "lean-toolchain" || e.Name() == "lun.json"
}

// isPaperwork reports whether a repository that is yet to be started may have e, as it has a README or a licence.
func isPaperwork(e fs.DirEntry) bool {
	name := strings.ToLower(e.Name())
	switch {
	case name[0] == '.':
		return true
	case e.IsDir(), slices.Contains([]string{"makefile", "gnumakefile", "dockerfile", "gemfile", "justfile", "cmakelists.txt", "requirements.txt"}, name):
		return false
	}
	return slices.Contains([]string{"", ".md", ".txt", ".rst"}, path.Ext(name))
}
