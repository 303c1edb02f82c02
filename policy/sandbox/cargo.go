package sandbox

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
)

// cargoSettings is the part of Cargo's configuration that says where crates come from.
type cargoSettings struct {
	Source     map[string]cargoSource `toml:"source,omitempty"`
	Registries map[string]cargoIndex  `toml:"registries,omitempty"`
	HTTP       struct {
		CAInfo string `toml:"cainfo,omitempty"`
	} `toml:"http,omitempty"`
}

type cargoSource struct {
	ReplaceWith   string `toml:"replace-with,omitempty"`
	Registry      string `toml:"registry,omitempty"`
	LocalRegistry string `toml:"local-registry,omitempty"`
	Directory     string `toml:"directory,omitempty"`
}

type cargoIndex struct {
	Index string `toml:"index,omitempty"`
}

var (
	cargoIndexVariable = regexp.MustCompile(`^CARGO_REGISTRIES_\w+_INDEX$`)
	cargoSecret        = regexp.MustCompile(`(?i)token|secret|passw|credential|\benv\b|[@?]`)
)

func (r *Runner) findCargo() {
	if !r.has("cargo") {
		return
	}
	home := cmp.Or(r.host["CARGO_HOME"], r.home(".cargo"))
	file := under(home, "config") // the older name wins
	if !exists(file) {
		file = under(home, "config.toml")
	}
	settings := readTOML[cargoSettings](file)
	directory := func(path string) string {
		if path != "" && !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(home), path)
		}
		return r.showPath(path)
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Source)) {
		s := settings.Source[name]
		s.Registry, s.LocalRegistry, s.Directory = r.useRegistry(s.Registry), directory(s.LocalRegistry), directory(s.Directory)
		settings.Source[name] = s
		if name != "crates-io" && s.Registry+s.LocalRegistry+s.Directory == "" {
			delete(settings.Source, name) // a git source: without its location Cargo would refuse the file
		}
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Registries)) {
		settings.Registries[name] = cargoIndex{r.useRegistry(settings.Registries[name].Index)}
	}
	for _, name := range slices.Sorted(maps.Keys(r.host)) {
		if cargoIndexVariable.MatchString(name) {
			r.passRegistries(name)
		}
	}
	if settings.Source["crates-io"].ReplaceWith == "" {
		r.useRegistry("https://index.crates.io")
	}
	settings.HTTP.CAInfo = directory(cmp.Or(r.host["CARGO_HTTP_CAINFO"], settings.HTTP.CAInfo))
	giveTOML(r, ".cargo/config.toml", settings)

	// Cargo also reads .cargo in each directory above a project.
	if r.seesClosedFiles() && !cargoSecret.MatchString(readSettings(file)) {
		r.showPath(file)
	}
}
