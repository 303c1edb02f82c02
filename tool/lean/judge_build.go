package lean

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/lode-agent/lode/tool/lean/internal/claims"
)

const maxErrorsPerFile = 5

// A setup is how one package of the copy is compiled.
type setup struct {
	*project
	lean     toolchain
	manifest manifest
	// locked reports that the tree has the manifest. Otherwise Lake writes one.
	locked bool
	pinned string
	ground *ground // nil until it is needed
}

// newSetup notes a package's ground in the snapshot.
func (x *examination) newSetup(dir string) *setup {
	s := &setup{project: x.copy.at(dir)}
	s.locked, s.pinned = s.has(manifestFile), s.pinnedToolchain()
	s.manifest, _ = readManifest(s.root, s.path()) // Lake reports a bad one
	x.Snapshot.Packages[dir] = &claims.Package{Toolchain: s.pinned, Missing: !s.hasLakefile(), Dependencies: s.dependencies()}
	if s.has("lakefile.lean") {
		x.Snapshot.Packages[dir].Code = claims.LakefileCode(readSource(s.root, s.path("lakefile.lean")))
	}
	return s
}

// setUp gives a package its toolchain and dependencies, unless it need not or cannot be built.
func (x *examination) setUp(ctx context.Context, dir string) (err error) {
	s := x.newSetup(dir)
	pkg := x.Snapshot.Packages[dir]
	if pkg.Missing && len(x.listing.packages) == 1 {
		pkg.Failure = "The project directory has no lakefile.toml or lakefile.lean, or git ignores it."
	}
	if !pkg.Missing && x.isAsBefore(dir) {
		x.Snapshot.Packages[dir] = x.from.Snapshot.Packages[dir]
		return nil
	}
	if pkg.Missing && len(x.freshIn(dir)) == 0 {
		return nil
	}
	if s.lean, err = s.prepareToolchain(ctx); err != nil {
		pkg.Failure = fmt.Sprintf("The project cannot be built: %v.", err)
		return ctx.Err()
	}
	s.lean.env = append(s.lean.env, "LAKE_CACHE_DIR=") // turns off the artifact cache
	for _, pin := range s.manifest.pins {              // the tree may have something else there
		if err := s.root.RemoveAll(s.path(s.manifest.packagesDir, pin.name)); err != nil {
			pkg.Failure = fmt.Sprintf("The project cannot be built: %v.", err)
			return nil
		}
	}
	_ = s.seed(ctx, x.Options) // Lake fetches what is missing, or says what is wrong
	x.setups[dir] = s
	return nil
}

// isAsBefore reports whether building a package would tell nothing new. The
// project's own is always built, since it may use files from outside itself.
func (x *examination) isAsBefore(dir string) bool {
	if x.from == nil || x.from.Config != x.Config || x.from.Others != x.Others || dir == x.listing.project || len(x.freshIn(dir)) > 0 {
		return false
	}
	for name, f := range x.from.Snapshot.Files {
		if f.Package == dir && x.Snapshot.Files[name] == nil {
			return false
		}
	}
	return x.from.Snapshot.Packages[dir] != nil
}

// dependencies lists what the manifest takes from outside the repository.
func (s *setup) dependencies() map[string]claims.Dependency {
	all := map[string]claims.Dependency{}
	for _, entry := range s.manifest.entries {
		name := entry.pin().name
		if _, twice := all[name]; twice { // Lake takes the last, and a fetch the first
			name += " (again)"
		}
		if entry.Type != "path" {
			all[name] = claims.Dependency{Source: entry.URL, Revision: entry.Rev, SubDir: entry.SubDir}
		} else if filepath.IsAbs(entry.Dir) || !filepath.IsLocal(s.path(entry.Dir)) {
			all[name] = claims.Dependency{Source: entry.Dir}
		}
	}
	return all
}

// freshIn lists the files of a package that are yet to be compiled.
func (x *examination) freshIn(dir string) []*freshFile {
	return slices.DeleteFunc(x.sortedFresh(), func(f *freshFile) bool { return f.Package != dir || f.olean != "" || len(f.Errors) > 0 })
}

// build compiles a package's default targets, and then each file that those do not reach.
func (x *examination) build(ctx context.Context, dir string, base *record) error {
	s, pkg := x.setups[dir], x.Snapshot.Packages[dir]
	defer func() {
		for _, f := range x.fresh {
			if f.Package == dir || f.builder == dir {
				f.Failed = f.olean == ""
			}
		}
	}()
	if s == nil || pkg.Missing {
		for _, f := range x.freshIn(dir) {
			if pkg.Failure == "" {
				f.Errors = []claims.Problem{{Text: "the file belongs to no Lake package."}}
			}
		}
		return nil
	}
	report, err := x.runLake(ctx, s, nil, "build")
	if err != nil {
		return err
	}
	if !s.locked {
		s.manifest, _ = readManifest(s.root, s.path())
		pkg.Dependencies = s.dependencies()
	}
	if report.Outcome != Succeeded {
		pkg.Failure = "A fresh copy of the project, without .lake and the files that git ignores, does not build. " + report.String()
		if name := s.unfetched(); name != "" {
			x.Unfetched, x.WhyUnfetched = name, whyUnfetched(report, pkg.Dependencies[name].Source)
		}
		if base != nil && (base.Snapshot.Packages[dir] == nil || base.Snapshot.Packages[dir].Failure == "") {
			return nil // it is refused already
		}
	}
	strays, err := x.buildModules(ctx, s, x.freshIn(dir))
	if err != nil {
		return err
	}
	for _, f := range strays {
		if err := x.buildStray(ctx, s, f); err != nil {
			return err
		}
	}
	return nil
}

// buildModules builds those of the files that belong to a library or an
// executable, and returns the others. Lake refuses a list with any of those and
// does not say which, so the list is halved until they are found.
func (x *examination) buildModules(ctx context.Context, s *setup, files []*freshFile) (strays []*freshFile, err error) {
	const maxArguments = 500
	files = slices.DeleteFunc(slices.Clone(files), func(f *freshFile) bool { return f.olean != "" })
	if len(files) == 0 {
		return nil, nil
	}
	if len(files) <= maxArguments {
		args, started := []string{"build"}, false
		for _, f := range files {
			args = append(args, "./"+s.relative(f.Path))
		}
		switch report, err := x.runLake(ctx, s, &started, args...); {
		case err != nil || started || report.Outcome == Succeeded:
			return nil, err
		case len(files) == 1 || !strings.Contains(report.Tail, "error: unknown"):
			return files, nil
		}
	}
	for half := range slices.Chunk(files, (len(files)+1)/2) {
		some, err := x.buildModules(ctx, s, half)
		if err != nil {
			return nil, err
		}
		strays = append(strays, some...)
	}
	return strays, nil
}

func (x *examination) buildStray(ctx context.Context, s *setup, f *freshFile) error {
	if f.olean != "" { // another's import, after all
		return nil
	}
	olean := s.path(".lake", checkedName(f.Path)+".olean")
	_ = s.root.MkdirAll(s.path(".lake"), 0o755) // or else Lean says what is wrong
	messages, imports := newLogParser(nil), newLogParser(func(j job) { x.noteJob(s, j) })
	messages.leanDir = s.ws.ProjectDir()
	exit, err := s.lake(ctx, s.lean, messages, imports,
		[]string{"--no-ansi", "--verbose", "lean", "./" + s.relative(f.Path), "--", "-o", filepath.Join(s.ws.Root, olean)})
	if err != nil {
		return err
	}
	switch {
	case outcomeOf(exit) == Succeeded:
		f.olean, f.builder = olean, s.path()
	case messages.errors.count > 0:
		for _, d := range messages.errors.first {
			f.addError(d)
		}
	case x.Snapshot.Packages[s.path()].Failure == "":
		f.addError(Diagnostic{Message: "the file does not compile. " + newReport(exit, messages, imports).String()})
	}
	return ctx.Err()
}

func (f *freshFile) addError(d Diagnostic) {
	if p := (claims.Problem{Line: d.Line, Text: d.Message}); len(f.Errors) < maxErrorsPerFile && !slices.Contains(f.Errors, p) {
		f.Errors, f.olean = append(f.Errors, p), ""
	}
}

var (
	unlockedWarning = regexp.MustCompile(`^manifest out of date: .* of dependency '(.*?)' changed`)
	badImport       = regexp.MustCompile(`^(.+\.lean): bad import`)
)

// runLake runs a build, and notes what became of each fresh file. If Lake gets
// as far as running a job, it sets started, which may be nil.
func (x *examination) runLake(ctx context.Context, s *setup, started *bool, args ...string) (*Report, error) {
	stdout, stderr := newLogParser(func(j job) {
		if x.noteJob(s, j); started != nil {
			*started = true
		}
	}), newLogParser(nil)
	errs := map[string][]Diagnostic{}
	stdout.amend = func(j job, d *Diagnostic) bool {
		name, _, _ := s.compiled(j)
		if m := badImport.FindStringSubmatch(d.Message); m != nil && name == "" {
			name = s.path(m[1])
		} else if d.File == "" && len(errs[name]) > 0 {
			return true // it says that Lean failed
		}
		if d.Severity == Error && name != "" && len(errs[name]) < maxErrorsPerFile {
			errs[name] = append(errs[name], *d)
		}
		return true
	}
	pkg := x.Snapshot.Packages[s.path()]
	stderr.amend = func(_ job, d *Diagnostic) bool {
		if m := unlockedWarning.FindStringSubmatch(d.Message); m != nil && !slices.Contains(pkg.Unlocked, unquoteName.Replace(m[1])) {
			pkg.Unlocked = append(pkg.Unlocked, unquoteName.Replace(m[1]))
		}
		return true
	}
	exit, err := s.lake(ctx, s.lean, stdout, stderr, append([]string{"--no-ansi", "--verbose"}, args...))
	if err != nil {
		return nil, err
	}
	report := newReport(exit, stdout, stderr)
	for _, name := range slices.Sorted(maps.Keys(errs)) {
		if f := x.fresh[name]; f != nil && report.Outcome != Succeeded {
			for _, d := range errs[name] {
				f.addError(d)
			}
		}
	}
	return report, ctx.Err()
}

// compiled returns what a job's command reads and writes in the copy, from its root.
func (s *setup) compiled(j job) (source, olean, cFile string) {
	between := func(start, extension, end string) string {
		_, rest, _ := strings.Cut(j.command, start+s.ws.Root+"/")
		if name, _, ok := strings.Cut(rest+" ", extension+end); ok && filepath.IsLocal(name) {
			return path.Clean(name + extension)
		}
		return ""
	}
	return between(" ", ".lean", " -o "), between(" -o ", ".olean", " "), between(" -c ", ".c", " ")
}

// noteJob records where a module's output is. It adds the modules that are no
// dependency's and yet are not in the project directory, or not in git's listing.
//
// A module's messages can pose as lines of the log, to pass one file's output
// off as another's. They cannot remove the true lines, which then disagree.
func (x *examination) noteJob(s *setup, j job) {
	name, olean, cFile := s.compiled(j)
	f := x.fresh[name]
	if name == "" || x.Snapshot.Files[name] != nil || f == nil && s.isFetched(name) {
		return
	}
	if f == nil {
		f = &freshFile{File: &claims.File{Path: name, Blob: x.listing.sources[name], Package: s.path()}, text: readSource(s.root, name)}
		x.fresh[name] = f
		delete(x.Snapshot.Skipped, name)
	}
	// An older Lake takes no paths, so a module may have been compiled as a stray before.
	built := f.olean != "" && f.Module != ""
	if other := x.writers[olean]; olean != "" && other != "" && other != name || built && f.builder == s.path() && f.olean != olean {
		f.misreported = true
	}
	if x.writers[olean] = name; built || len(f.Errors) > 0 {
		return
	}
	f.Module, f.builder = unquoteName.Replace(j.name), s.path()
	if _, err := s.root.Stat(olean); err == nil {
		f.olean, f.cFile = olean, cFile
	}
}

func (s *setup) isFetched(name string) bool {
	return !isModule(name) || slices.ContainsFunc(s.manifest.pins, func(p pin) bool {
		return strings.HasPrefix(name, s.path(s.manifest.packagesDir, p.name)+"/")
	})
}

// outputsOf lists the files that Lake keeps for a module beside its .olean and its C file.
func outputsOf(root *os.Root, listed map[string][]string, f *freshFile) (outputs []string) {
	for _, main := range []string{f.olean, f.cFile} {
		dir := path.Dir(main)
		if _, ok := listed[dir]; !ok && main != "" {
			listed[dir] = nil
			if d, err := root.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0); err == nil {
				names, _ := d.Readdirnames(-1) // what is missing is built again
				slices.Sort(names)
				listed[dir], _ = names, d.Close()
			}
		}
		stem := strings.TrimSuffix(path.Base(main), path.Ext(main)) + "."
		names := listed[dir]
		for i, _ := slices.BinarySearch(names, stem); main != "" && i < len(names) && strings.HasPrefix(names[i], stem); i++ {
			outputs = append(outputs, path.Join(dir, names[i]))
		}
	}
	return outputs
}

// whyUnfetched quotes Lake on a dependency that it could not fetch from source.
func whyUnfetched(report *Report, source string) string {
	why := fmt.Sprintf("Lake says: %.2000s", cmp.Or(strings.TrimSpace(report.Tail), report.String()))
	if strings.HasPrefix(source, "file://") || strings.HasPrefix(source, "/") || strings.HasPrefix(source, ".") {
		why += "\nIts URL is a local path, which the sandbox sees only if LODE_SANDBOX_READ lists it."
	}
	return why
}
