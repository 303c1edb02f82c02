package search

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/lean/search/internal/segment"
	"github.com/lode-agent/lode/tool/lean/search/internal/term"
)

const (
	maxPackages = 256
	maxNotes    = 10
)

// An origin says whose a module is.
type origin byte

const (
	fromToolchain origin = iota
	fromDependency
	fromProject
)

// A unit is a module to index. Either of its files may be missing.
type unit struct {
	name, pkg     string
	origin        origin
	source, olean string
	stamp         segment.Stamp
}

// A survey lists the modules of a project and its dependencies, and watches all that it looks at.
type survey struct {
	disk
	watch
	root string
	salt string // goes into every stamp

	// earlier is the last survey. What it found in a package holds if nothing there has changed.
	earlier  *survey
	listings []*listing
	notes    []string
}

// A listing is the modules of one package.
type listing struct {
	lakePackage
	lakefile string
	watch
	units  []unit
	nested []string // directories of the project that are packages themselves
	notes  []string
}

func (s *survey) changed() bool {
	return s.watch.changed() || slices.ContainsFunc(s.listings, (*listing).changed)
}

func (s *survey) units() (units []unit) {
	for _, l := range s.listings {
		units = append(units, l.units...)
	}
	return units
}

// A lakePackage is a package to survey.
type lakePackage struct {
	name, dir string
	origin    origin
}

func (s *survey) note(format string, args ...any) {
	if len(s.notes) < maxNotes {
		s.notes = append(s.notes, segment.Clip(fmt.Sprintf(format, args...), 400))
	} else if len(s.notes) == maxNotes {
		s.notes = append(s.notes, "More was not searched, for such reasons.")
	}
}

// run lists the package at the root and what it depends on, and the same for each package below it.
func (s *survey) run(ctx context.Context) error {
	defer func() { s.earlier = nil }()
	for projects := []string{s.root}; len(projects) > 0; projects = projects[1:] {
		locked, packagesDir := s.readManifest(projects[0])
		queue, names := []lakePackage{{dir: projects[0], origin: fromProject}}, map[string]bool{}
		require := func(from string, dependencies []dependency) {
			for _, d := range dependencies {
				pkg := lakePackage{name: unquoteName.Replace(d.Name), dir: pathFrom(from, d.Dir), origin: fromDependency}
				if d.Dir == "" {
					pkg.dir = filepath.Join(packagesDir, pkg.name, d.SubDir)
				}
				if !names[pkg.name] {
					names[pkg.name], queue = true, append(queue, pkg)
				}
			}
		}
		for ; len(queue) > 0; queue = queue[1:] {
			if pkg := &queue[0]; s.admit(pkg) {
				l := s.readLayout(pkg.dir)
				found, err := s.list(ctx, *pkg, l)
				if err != nil {
					return err
				}
				s.listings, projects = append(s.listings, found), append(projects, found.nested...)
				for _, note := range found.notes {
					s.note("%s", note)
				}
				if pkg.origin == fromProject { // only the root's manifest counts
					require(found.dir, locked)
				}
				require(found.dir, l.requires)
			}
		}
	}
	return nil
}

// admit gives a package its real path, and reports whether it is new and can be read.
func (s *survey) admit(pkg *lakePackage) bool {
	exists := s.watch.add(pkg.dir).dir
	dir, err := s.files.Resolve(pkg.dir)
	switch {
	case err != nil:
		s.note("The dependency %s was not searched: it is outside what commands may read.", pkg.name)
	case !exists:
		s.note("The dependency %s was not searched: %s does not exist. A build fetches what is missing.", pkg.name, shown(s.root, pkg.dir))
	case len(s.listings) == maxPackages:
		s.note("%s was not searched: there are over %d packages.", shown(s.root, pkg.dir), maxPackages)
	case !slices.ContainsFunc(s.listings, func(l *listing) bool { return l.dir == dir }):
		pkg.dir = dir
		return true
	}
	return false
}

var testDirectory = regexp.MustCompile(`(^t|T)ests?$`)

func (s *survey) list(ctx context.Context, pkg lakePackage, l layout) (*listing, error) {
	if s.earlier != nil && s.earlier.salt == s.salt {
		for _, old := range s.earlier.listings {
			if old.lakePackage == pkg && old.lakefile == l.text && !old.changed() {
				return old, nil
			}
		}
	}
	found, libDir := &listing{lakePackage: pkg, lakefile: l.text}, filepath.Join(pathFrom(pkg.dir, l.buildDir), "lib", "lean")
	lakefile := strings.ToLower(l.text)
	w := walk{disk: s.disk}
	w.missed = func(path string, err error) {
		found.notes = append(found.notes, fmt.Sprintf("%s was not searched: %v.", shown(s.root, path), reasonOf(err)))
	}
	w.enter = func(dir string) bool {
		found.add(dir)
		isPackage := dir != pkg.dir && (statOf(dir+"/lakefile.toml").exists() || statOf(dir+"/lakefile.lean").exists())
		if isPackage && pkg.origin == fromProject {
			found.nested = append(found.nested, dir)
		}
		return !isPackage
	}
	w.visit = func(path string) {
		if filepath.Ext(path) != ".lean" || filepath.Base(path) == "lakefile.lean" {
			return
		}
		stem := l.moduleStem(strings.TrimPrefix(path, pkg.dir+"/"))
		u := unit{name: moduleName(stem), pkg: pkg.name, origin: pkg.origin, source: path, olean: filepath.Join(libDir, stem+".olean")}
		// Nobody imports a dependency's tests, nor scripts that its lakefile does not name.
		top, _, _ := strings.Cut(stem, "/")
		wanted := pkg.origin == fromProject || strings.Contains(lakefile, strings.ToLower(top)) && !testDirectory.MatchString(top)
		if wanted || found.add(u.olean).exists() {
			u.stamp = s.stamp(u, &found.watch)
			found.units = append(found.units, u)
		}
	}
	err := w.run(ctx, pkg.dir)
	if errors.Is(err, errTooMany) {
		found.notes, err = append(found.notes, fmt.Sprintf("%s was searched only in part: %v.", shown(s.root, pkg.dir), err)), nil
	}
	return found, err
}

// stamp identifies a module's files as they are, and watches them.
func (s *survey) stamp(u unit, w *watch) segment.Stamp {
	source, compiled, trace := w.add(u.source), w.add(u.olean), statOf(u.trace())
	if trace.ctime < compiled.ctime { // Lake writes it last, so otherwise it changes only after the compiled file
		trace = w.add(u.trace())
	}
	identity := append([]byte(s.salt+"\x00"+u.name+"\x00"+u.pkg+"\x00"+u.source+"\x00"), byte(u.origin))
	for _, stat := range []fileStat{source, compiled, trace} {
		identity = binary.AppendUvarint(identity, stat.inode)
		for _, n := range []int64{stat.size, stat.mtime, stat.ctime} {
			identity = binary.AppendVarint(identity, n)
		}
	}
	if !source.settled() {
		text, _ := s.text(u.source) // indexing reports a failure
		identity = append(identity, text...)
	}
	return stampOf(identity)
}

// trace is the file in which Lake records how it built the module.
func (u unit) trace() string { return strings.TrimSuffix(u.olean, ".olean") + ".trace" }

func stampOf(identity []byte) segment.Stamp {
	sum := sha256.Sum256(identity)
	return segment.Stamp(sum[:])
}

// moduleName spells the module of a path as an import must.
func moduleName(stem string) string {
	parts := strings.Split(stem, "/")
	for i, part := range parts {
		if term.NameAt(part) != part || strings.Contains(part, ".") {
			parts[i] = "«" + part + "»"
		}
	}
	return strings.Join(parts, ".")
}

// shown returns a path from the project directory if it is below that.
func shown(projectDir, path string) string {
	if rel, err := filepath.Rel(projectDir, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}
