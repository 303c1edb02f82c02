package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/lode-agent/lode/policy/egress"
)

const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// An inventory is what a runner knows of the host's toolchains, beside the trees that it shows.
type inventory struct {
	prefixes    []string          // real paths of the directories in which to look for credentials
	closed      []string          // what only its owner can read in them
	files       map[string]string // settings for each session's HOME, by path from there
	registries  []egress.Target
	java, pyenv bool
}

// findToolchains works out what the programs on the host's PATH need.
func (r *Runner) findToolchains() {
	r.found = inventory{files: map[string]string{}}
	r.private = []string{realPath("/tmp"), realPath("/etc")}
	if r.home() != "" {
		r.private = append(r.private, realPath(r.home()), realPath(r.home(".local")), realPath(r.configHome()), realPath(r.dataHome()))
	}
	dirs := filepath.SplitList(cmp.Or(r.host["PATH"], defaultPath))
	if home := r.elanHome(); home != "" {
		dirs = append(dirs, filepath.Join(home, "bin"))
	}
	scan := scanner{Runner: r, seen: map[string][]route{}}
	for _, dir := range follow(slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) })...) {
		if !slices.ContainsFunc(r.path, func(seen route) bool { return seen.name == dir.name }) {
			r.path = append(r.path, dir)
			scan.addInstallation(dir, dir.resolved)
		}
	}
	scan.addNamedPrefixes()
	// Links come last. One in a checkout is not trusted, so it must not be the only way to an installation.
	for _, dir := range r.path {
		scan.addPrograms(dir)
	}
	scan.addManagers()
	r.addSystemSettings()
	r.pass("PYENV_VERSION", "RBENV_VERSION", "NODENV_VERSION", "RUSTUP_TOOLCHAIN", "CONDA_DEFAULT_ENV",
		"NODE_PATH", "CAML_LD_LIBRARY_PATH", "OCAML_TOPLEVEL_PATH")

	r.findGo()
	r.findPython()
	r.findNpm()
	r.findCargo()
	r.findJava()
	r.findLake()
}

// addNamedPrefixes adds the installations that variables name, and hands those on.
func (s scanner) addNamedPrefixes() {
	for _, name := range []string{"JAVA_HOME", "MAVEN_HOME", "GOROOT", "VIRTUAL_ENV", "CONDA_PREFIX", "OPAM_SWITCH_PREFIX"} {
		if !filepath.IsAbs(s.host[name]) {
			continue
		}
		for _, bin := range follow(filepath.Join(s.host[name], "bin")) {
			s.addInstallation(bin, bin.resolved)
			s.pass(name)
		}
	}
}

// addManagers adds the directories in which version managers keep toolchains.
// They would look in HOME, which is the session's, so a variable tells them where.
func (s scanner) addManagers() {
	for _, m := range []struct{ program, variable, fallback string }{
		{"rustup", "RUSTUP_HOME", s.home(".rustup")},
		{"uv", "UV_PYTHON_INSTALL_DIR", s.dataHome("uv", "python")},
		{"pyenv", "PYENV_ROOT", s.home(".pyenv")},
		{"rbenv", "RBENV_ROOT", s.home(".rbenv")},
		{"asdf", "ASDF_DATA_DIR", s.home(".asdf")},
		{"mise", "MISE_DATA_DIR", s.dataHome("mise")},
		{"volta", "VOLTA_HOME", s.home(".volta")},
		{"opam", "OPAMROOT", s.home(".opam")},
	} {
		dir := cmp.Or(s.host[m.variable], m.fallback)
		if !filepath.IsAbs(dir) || !isDir(dir) || !s.has(m.program) {
			continue
		}
		s.env[m.variable] = dir
		s.addTree(trace(dir))
		for _, bin := range follow(glob(dir, "toolchains/*/bin")...) { // some may be links
			s.addInstallation(bin, bin.resolved)
		}
	}
	if s.has("asdf", "mise") {
		s.giveFile(".tool-versions", readSettings(s.home(".tool-versions")))
		giveTOML(s.Runner, ".config/mise/config.toml", readTOML[struct {
			Tools map[string]string `toml:"tools,omitempty"`
		}](s.configHome("mise", "config.toml")))
	}
}

// languageSettings matches the directories of /etc to which distributions move
// a part of a toolchain. To find them by the links in /usr would take seconds.
var languageSettings = regexp.MustCompile(`^(java.*|maven|gradle|groovy|scala.*|python3\.\d+|pypy.*|php.*|R|ghc.*|mono|julia|` +
	`octave.*|racket|clojure|erlang|tcltk|texmf|fonts|ImageMagick.*)$`)

// seesClosedFiles reports whether commands find files that they cannot open, which
// stops programs that could do without them. Only a back end with mounts makes them vanish.
func (r *Runner) seesClosedFiles() bool { return !r.backend.Info().Alias }

func (r *Runner) addSystemSettings() {
	if r.seesClosedFiles() {
		r.tools = append(r.tools, follow("/etc/debian_version", "/etc/mime.types")...) // for Python
	}
	entries, _ := os.ReadDir("/etc") // if it cannot be listed, neither can commands
	for _, entry := range entries {
		if entry.IsDir() && languageSettings.MatchString(entry.Name()) {
			dir := trace(filepath.Join("/etc", entry.Name()))
			r.tools = append(r.tools, dir)
			r.guard(dir.resolved)
			r.found.closed = append(r.found.closed, closedIn(dir.resolved, settingsDepth)...)
		}
	}
}

// has reports whether any of the programs is on PATH.
func (r *Runner) has(programs ...string) bool {
	return slices.ContainsFunc(programs, func(program string) bool { return r.locate(program) != "" })
}

// locate returns the real path of a program on the host's PATH, or "".
func (r *Runner) locate(program string) string {
	for _, dir := range r.path {
		if path := filepath.Join(dir.resolved, program); exists(path) {
			return realPath(path)
		}
	}
	return ""
}

// home returns a path in the host's home directory, or "" if it has none.
func (r *Runner) home(elem ...string) string { return under(r.host["HOME"], elem...) }

func (r *Runner) configHome(elem ...string) string {
	return under(cmp.Or(r.host["XDG_CONFIG_HOME"], r.home(".config")), elem...)
}

func (r *Runner) dataHome(elem ...string) string {
	return under(cmp.Or(r.host["XDG_DATA_HOME"], r.home(".local", "share")), elem...)
}

// under returns a path below dir, or "" unless dir is absolute.
func under(dir string, elem ...string) string {
	if !filepath.IsAbs(dir) {
		return ""
	}
	return filepath.Join(dir, filepath.Join(elem...))
}

// searchPath is the PATH that commands get: the host's, less what they cannot see.
func (r *Runner) searchPath() (dirs []string) {
	for _, dir := range r.path {
		asked := slices.ContainsFunc(r.read, func(tree route) bool { return within(dir.resolved, tree.resolved) })
		if r.mayShow(dir) || asked && !r.hides(dir.resolved) {
			dirs = append(dirs, dir.name)
		}
	}
	return dirs
}

// findLake allows Reservoir, which is only an index: its packages are on GitHub.
func (r *Runner) findLake() {
	if !r.has("lake") {
		return
	}
	if r.passRegistries("RESERVOIR_API_URL", "RESERVOIR_API_BASE_URL") == "" {
		r.useRegistries("https://reservoir.lean-lang.org https://github.com https://release-assets.githubusercontent.com")
	}
}
