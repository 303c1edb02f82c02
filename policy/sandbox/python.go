package sandbox

import (
	"cmp"
	"path/filepath"
	"strings"
)

const (
	pypi = "https://pypi.org/simple"
	// pyenvHooks is PYENV_HOOK_PATH, relative to the scratch directory.
	pyenvHooks = ".pyenv-hooks"
	// After pip install, pyenv rewrites its shims. They are read-only, so pip would seem to fail.
	skipRehash = "pyenv-rehash() { :; }\nexport -f pyenv-rehash\n"
)

func (r *Runner) findPython() {
	if r.has("python3", "python", "pip") {
		r.findPip()
		r.findUserPackages()
	}
	r.found.pyenv = r.has("pyenv", "../libexec/pyenv") // its shims may be on PATH without it
	if r.found.pyenv {
		r.giveFile(pyenvHooks+"/exec/skip-rehash.bash", skipRehash)
	}
	if r.has("uv") {
		r.findUv()
	}
}

// findPip hands on pip's settings as variables: no file of a project's competes with those.
func (r *Runner) findPip() {
	files := []string{"/etc/xdg/pip/pip.conf", "/etc/pip.conf", r.home(".pip", "pip.conf"), r.configHome("pip", "pip.conf")}
	if venv := r.host["VIRTUAL_ENV"]; filepath.IsAbs(venv) && !r.inProject(realPath(venv)) { // there, a command may have written it
		files = append(files, filepath.Join(venv, "pip.conf"))
	}
	if r.host["PIP_CONFIG_FILE"] == "/dev/null" { // pip then reads none
		files = nil
	}
	written := readINI(append(files, r.host["PIP_CONFIG_FILE"])...)
	for _, option := range []string{"index-url", "extra-index-url", "find-links", "no-index", "trusted-host", "cert"} {
		other := strings.ReplaceAll(option, "-", "_")
		variable := "PIP_" + strings.ToUpper(other)
		value := cmp.Or(r.host[variable], written["install."+option], written["install."+other], written["global."+option], written["global."+other])
		if value != "" {
			r.env[variable] = r.useRegistries(value)
		}
	}
	if r.env["PIP_INDEX_URL"] == "" {
		r.useRegistry(pypi)
	}
}

// findUserPackages shows what pip install --user left on the host. The session's
// own directory for those refers to it, and so stays writable.
func (r *Runner) findUserPackages() {
	base := cmp.Or(r.host["PYTHONUSERBASE"], r.home(".local"))
	for _, dir := range glob(base, "lib/python*/site-packages") {
		r.giveFile(filepath.Join(".local/lib", filepath.Base(filepath.Dir(dir)), "site-packages/host.pth"), r.showPath(dir)+"\n")
	}
}

type uvSettings struct {
	IndexURL      string   `toml:"index-url,omitempty"`
	ExtraIndexURL []string `toml:"extra-index-url,omitempty"`
	NativeTLS     bool     `toml:"native-tls,omitempty"`
	Index         []struct {
		Name     string `toml:"name,omitempty"`
		URL      string `toml:"url"`
		Default  bool   `toml:"default,omitempty"`
		Explicit bool   `toml:"explicit,omitempty"`
	} `toml:"index,omitempty"`
}

func (r *Runner) findUv() {
	settings := readTOML[uvSettings]("/etc/uv/uv.toml", cmp.Or(r.host["UV_CONFIG_FILE"], r.configHome("uv", "uv.toml")))
	settings.IndexURL = r.useRegistry(settings.IndexURL)
	replaced := cmp.Or(r.passRegistries("UV_DEFAULT_INDEX", "UV_INDEX_URL"), settings.IndexURL) != ""
	for i, address := range settings.ExtraIndexURL {
		settings.ExtraIndexURL[i] = r.useRegistry(address)
	}
	for i, index := range settings.Index {
		settings.Index[i].URL = r.useRegistry(index.URL)
		replaced = replaced || index.Default
	}
	if !replaced {
		r.useRegistry(pypi)
	}
	r.passRegistries("UV_INDEX", "UV_EXTRA_INDEX_URL")
	r.pass("UV_NATIVE_TLS", "UV_INSECURE_HOST", "UV_PYTHON")
	giveTOML(r, ".config/uv/uv.toml", settings)
}
