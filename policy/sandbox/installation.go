package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A scanner applies one rule: a program brings the installation that it belongs to.
type scanner struct {
	*Runner
	seen map[string][]route // for each directory of programs, the trees that it has brought
}

// addPrograms adds the programs that the links in dir lead to, and has the credentials in dir hidden.
func (s scanner) addPrograms(dir route) {
	if within(dir.resolved, "/usr/bin") || within(dir.resolved, "/usr/sbin") {
		// Thousands of links, into trees that are shown anyway. Those to a JDK may lead out.
		s.addLinkedProgram(dir, "java")
		return
	}
	switch filepath.Base(dir.resolved) {
	case "shims": // hundreds of generated scripts
	case "bin", "sbin":
		if !isToolchain(filepath.Dir(dir.resolved)) {
			s.found.closed = append(s.found.closed, closedIn(dir.resolved, 1)...)
		}
	default: // it may be a project's own directory
		s.guard(dir.resolved)
		if isProject(dir.resolved) && !slices.ContainsFunc(follow(s.asked...), func(asked route) bool { return within(dir.resolved, asked.resolved) }) {
			s.found.closed = append(s.found.closed, allButPrograms(dir.resolved)...)
		}
	}
	entries, _ := os.ReadDir(dir.resolved) // a directory that cannot be listed offers none
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			s.addLinkedProgram(dir, entry.Name())
		}
	}
}

// allButPrograms lists what a directory holds besides programs and links.
func allButPrograms(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // what cannot be listed is closed already
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && (info.IsDir() || info.Mode()&0o100 == 0) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// addLinkedProgram takes only a program that every user may read and run.
func (s scanner) addLinkedProgram(dir route, name string) {
	program := trace(filepath.Join(dir.name, name))
	if info, err := os.Stat(program.resolved); err != nil || !info.Mode().IsRegular() || info.Mode()&0o005 != 0o005 {
		return
	}
	s.tools = append(s.tools, program)
	if slices.ContainsFunc(s.seen[dir.resolved], func(tree route) bool { return within(program.resolved, tree.resolved) }) {
		return // Homebrew has hundreds
	}
	if parent, _, ok := strings.Cut(program.resolved, "/node_modules/"); ok {
		s.addTree(program.to(parent + "/node_modules")) // a package needs those beside it
	} else {
		s.addInstallation(program, filepath.Dir(program.resolved))
	}
}

// addInstallation adds what belongs with the programs in bin, which was reached by via.
//
// The directory above bin may be anything, such as a home or a project. So it
// is shown whole only if it is known to be a toolchain's alone.
func (s scanner) addInstallation(via route, bin string) {
	if _, ok := s.seen[bin]; ok {
		if len(via.links) > 0 {
			s.tools = append(s.tools, via) // another name for it
		}
		return
	}
	s.seen[bin] = nil // the scan may come back here
	root, before := filepath.Dir(bin), len(s.tools)
	switch {
	case slices.ContainsFunc(s.private, func(private string) bool { return within(private, root) }):
	case within(root, "/usr"):
		s.guard(root) // it is shown anyway
	case isManager(root), isToolchain(root) && !isProject(root):
		s.addTree(via.to(root))
	case exists(root, "pyvenv.cfg"):
		s.addParts(via, root)
		s.addBasePython(root)
	case isPrefix(bin) && !s.inProject(root):
		s.addParts(via, root)
	}
	s.seen[bin] = slices.Clone(s.tools[before:])
}

// addTree shows a tree, less the credentials in it and in the installations that it manages.
func (r *Runner) addTree(tree route) {
	r.tools = append(r.tools, tree)
	if slices.Contains(r.found.prefixes, tree.resolved) {
		return
	}
	r.guard(tree.resolved)
	for _, pattern := range []string{"envs/*", "versions/*", "versions/*/envs/*", "installs/*/*", "tools/image/*/*", "cpython-*"} {
		for _, prefix := range glob(tree.resolved, pattern) {
			r.guard(realPath(prefix))
		}
	}
}

// addParts shows those entries of root that installations have by convention.
func (s scanner) addParts(via route, root string) {
	s.guard(root)
	for _, name := range []string{
		"bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share", "etc", "conf",
		"pyvenv.cfg", "boot", "build.txt", "Cellar", "opt", "Homebrew", // of Python, Maven, Kotlin and Homebrew
	} {
		for _, part := range follow(filepath.Join(root, name)) {
			if within(part.resolved, root) {
				part.links = slices.Concat(via.links, part.links)
				s.tools = append(s.tools, part)
			}
		}
	}
}

// addBasePython adds the Python from which a virtual environment was made.
func (s scanner) addBasePython(venv string) {
	home := readINI(filepath.Join(venv, "pyvenv.cfg"))["home"]
	// The environment may be in a checkout, where commands choose what it names.
	for _, bin := range follow(under(home), filepath.Dir(realPath(filepath.Join(venv, "bin", "python")))) {
		if len(glob(filepath.Dir(bin.resolved), "lib/*/os.py")) > 0 {
			s.tools = append(s.tools, bin)
			s.addInstallation(bin, bin.resolved)
		}
	}
	s.addLinkedProgram(trace(filepath.Join(venv, "bin")), "python")
}

// isManager recognizes pyenv, asdf and their like.
func isManager(dir string) bool {
	return isDir(dir, "shims") && (isDir(dir, "versions") || isDir(dir, "installs"))
}

// isToolchain recognizes conda, Go, Lean, a JDK and an opam switch, which keep
// files outside the conventional directories.
func isToolchain(dir string) bool {
	return isDir(dir, "conda-meta") || isDir(dir, "pkg", "tool") ||
		isDir(dir, "lib", "lean") && isDir(dir, "include", "lean") ||
		exists(dir, "release") && exists(dir, "bin", "java") || isDir(dir, ".opam-switch")
}

func isPrefix(bin string) bool {
	name := filepath.Base(bin)
	return (name == "bin" || name == "sbin") && holdsAny(filepath.Dir(bin), "lib", "lib64", "libexec", "share")
}

func isProject(dir string) bool {
	return holdsAny(dir, ".git", ".hg", ".jj", ".env", "go.mod", "Cargo.toml", "package.json", "pyproject.toml", "Gemfile", "pom.xml")
}

// inProject reports whether dir is a part of someone's sources, whose lib is no
// toolchain's. Version managers are git clones too, and a home may be one.
func (r *Runner) inProject(dir string) bool {
	for ; dir != "/" && !slices.Contains(r.private, dir); dir = filepath.Dir(dir) {
		if isManager(dir) || exists(dir, "nvm.sh") {
			return false
		}
		if isProject(dir) {
			return true
		}
	}
	return false
}

func holdsAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return exists(dir, name) })
}
