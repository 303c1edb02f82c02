package prove

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode/internal/lakedeps"
)

const (
	lakeDir       = ".lake"
	toolchainFile = "lean-toolchain"

	// maxDataBytes bounds a file that is not Lean's, and maxAllDataBytes all of them.
	// A build seldom reads any, so what is over is left out of the copy.
	maxDataBytes    = 8 << 20
	maxAllDataBytes = 256 << 20
)

// A project is the user's files that are copied.
type project struct {
	// dir has the lakefile, unless the project is lone.
	dir string
	// beside has the packages that it requires by relative paths, and root holds them and dir.
	beside []string
	root   string
	// lone means that it is only some files in dir, for which a lakefile is made up.
	lone bool
}

// An entry is a file of the copy.
type entry struct {
	name    string // from the root, with slashes
	mode    fs.FileMode
	content []byte // or a link's target

	origin    string // the real path of the user's file
	isSource  bool   // it is a Lean file of the project itself
	isOutside bool   // a link leads to it
}

// project returns the one that all the targets are in.
func (t targets) project() (project, error) {
	places := slices.Clone(t.dirs)
	for _, name := range t.files {
		places = append(places, filepath.Dir(name))
	}
	if len(places) == 0 {
		places = []string{t.from}
	}
	p := projectOf(places[0])
	for _, place := range places {
		if other := projectOf(place); other.dir != p.dir {
			return p, fmt.Errorf("%s and %s are not one project: prove one at a time", p.dir, other.dir)
		}
		if slices.Contains(strings.Split(strings.TrimPrefix(place, p.dir), "/"), lakeDir) {
			return p, fmt.Errorf("%s is Lake's own, and not the project's", place)
		}
	}
	if !p.lone {
		p.beside = lakedeps.Beside(p.dir)
	}
	for _, dir := range p.beside {
		for !holds(p.root, dir) {
			p.root = filepath.Dir(p.root)
		}
	}
	return p, nil
}

func projectOf(place string) project {
	for dir, _, _ := strings.Cut(place, "/"+lakeDir+"/"); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if lakedeps.IsPackage(dir) {
			return project{dir: dir, root: dir}
		}
	}
	return project{dir: place, root: place, lone: true}
}

func (p project) nameOf(file string) string {
	name, _ := filepath.Rel(p.root, file) // both are absolute
	return filepath.ToSlash(name)
}

// path is the project's directory, from the root.
func (p project) path() string { return p.nameOf(p.dir) }

// read returns the project's files as they are now.
func (p project) read(ctx context.Context, h *history, t targets, stateDir string) (entries []entry, err error) {
	r := reader{project: p, targets: t, stateDir: stateDir}
	if p.lone {
		err = r.readLone()
	} else {
		for _, dir := range append([]string{p.dir}, p.beside...) {
			if err == nil {
				err = r.readPackage(ctx, h, dir)
			}
		}
	}
	r.addToolchain()
	return r.entries, err
}

type reader struct {
	project
	targets  targets
	stateDir string

	entries   []entry
	seen      map[string]string // the entry of each real file
	dataBytes int64
}

func (r *reader) readLone() error {
	files := slices.Clone(r.targets.files)
	if len(files) == 0 || len(r.targets.dirs) > 0 {
		listed, err := os.ReadDir(r.dir)
		if err != nil {
			return err
		}
		for _, e := range listed {
			if isLean(e.Name()) && !isHidden(e.Name()) && !e.IsDir() {
				files = append(files, filepath.Join(r.dir, e.Name()))
			}
		}
	}
	if len(files) == 0 {
		return fmt.Errorf("there is no lakefile at or above %s, and no Lean file in it: name a project's directory, or a file", r.dir)
	}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(files))) {
		if err := r.add(file); err != nil {
			return err
		}
	}
	r.entries = append(r.entries,
		entry{name: "lakefile.toml", content: []byte("name = \"lone\"\n")},
		entry{name: "lake-manifest.json", content: []byte(`{"version": "1.1.0", "name": "lone", "lakeDir": ".lake", "packagesDir": ".lake/packages", "packages": []}`)},
	)
	return nil
}

func isHidden(name string) bool { return strings.HasPrefix(filepath.Base(name), ".") }

// isLakeInput reports whether Lake needs a file by its name alone.
func isLakeInput(name string) bool {
	return isLean(name) || slices.Contains([]string{"lakefile.toml", "lake-manifest.json", toolchainFile}, filepath.Base(name))
}

// readPackage leaves out what is hidden or ignored, which is where secrets and
// build outputs are. An ignored file that Lake needs by its name stays.
func (r *reader) readPackage(ctx context.Context, h *history, dir string) error {
	ignored, err := h.ignored(ctx, dir)
	if err != nil {
		return err
	}
	return filepath.WalkDir(dir, func(name string, d fs.DirEntry, err error) error {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil && (name == dir || r.targets.mentions(name)):
			return err
		case err != nil || name == dir:
			return nil
		case !d.IsDir() && (r.targets.mentions(name) || !isHidden(name) && (!ignored[name] || isLakeInput(name))):
			return r.add(name)
		case d.IsDir() && (name == r.stateDir || slices.Contains(append([]string{r.dir}, r.beside...), name)):
			return fs.SkipDir // the latter are read by themselves
		case d.IsDir() && (isHidden(name) || ignored[name] || d.Name() == "node_modules") && !r.targets.mentions(name):
			return fs.SkipDir
		}
		return nil
	})
}

func (r *reader) add(name string) error {
	e := entry{name: r.nameOf(name)}
	e.origin, _ = filepath.EvalSymlinks(name)
	info, err := os.Stat(e.origin)
	if err != nil { // as for an editor's lock, which is a link to nowhere
		return nil
	}
	inside := slices.ContainsFunc(append([]string{r.dir}, r.beside...), func(dir string) bool { return holds(dir, e.origin) })
	e.isOutside = !holds(r.dir, e.origin)
	switch link := e.origin != name; {
	case link && inside && !r.lone:
		return r.addLink(e, name, e.origin)
	case r.seen[e.origin] != "":
		return r.addLink(e, name, r.seen[e.origin])
	case !info.Mode().IsRegular():
		return nil
	case link && (!isLakeInput(name) || filepath.Ext(name) != filepath.Ext(e.origin) || !isLakeInput(e.origin)):
		return nil // a model must not read whatever a project links to
	case !isLakeInput(name) && (info.Size() > maxDataBytes || r.dataBytes+info.Size() > maxAllDataBytes):
		return nil
	case !isLakeInput(name):
		r.dataBytes += info.Size()
	}
	if e.content, err = os.ReadFile(e.origin); err != nil {
		if !isLakeInput(name) || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}
	if r.seen == nil {
		r.seen = map[string]string{}
	}
	r.seen[e.origin] = name
	e.mode, e.isSource = info.Mode().Perm(), isLean(name) && holds(r.dir, name) && filepath.Base(name) != "lakefile.lean"
	r.entries = append(r.entries, e)
	return nil
}

func (r *reader) addLink(e entry, name, target string) error {
	target, err := filepath.Rel(filepath.Dir(name), target)
	e.mode, e.content = fs.ModeSymlink, []byte(target)
	r.entries = append(r.entries, e)
	return err
}

// addToolchain gives the copy the toolchain that elan would find above the project.
func (r *reader) addToolchain() {
	name := path.Join(r.path(), toolchainFile)
	if slices.ContainsFunc(r.entries, func(e entry) bool { return e.name == name }) {
		return
	}
	for dir := r.dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(dir, toolchainFile)); err == nil && info.Mode().IsRegular() {
			content, _ := os.ReadFile(filepath.Join(dir, toolchainFile)) // or else elan's default serves
			r.entries = append(r.entries, entry{name: name, content: content})
			return
		}
	}
}
