package sandbox

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	npmRegistry = regexp.MustCompile(`^(@[\w.-]+:)?registry$`)
	npmVariable = regexp.MustCompile(`\$\{\w+\}`)
)

// findNpm hands on each setting as it came, as a variable or in a file, since a
// project's .npmrc ranks between the two.
func (r *Runner) findNpm() {
	if !r.has("npm", "pnpm", "yarn") {
		return
	}
	variables := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(r.host)) {
		if option, ok := strings.CutPrefix(strings.ToLower(name), "npm_config_"); ok && r.host[name] != "" {
			variables[option] = r.host[name]
		}
	}
	user := cmp.Or(variables["userconfig"], r.home(".npmrc"))
	prefix := cmp.Or(variables["prefix"], readINI(user)["prefix"], filepath.Dir(filepath.Dir(r.locate("node"))))
	written := readINI("/etc/npmrc", cmp.Or(variables["globalconfig"], under(prefix, "etc", "npmrc")), user) // the first is Debian's

	var npmrc strings.Builder
	for _, option := range slices.Sorted(maps.Keys(written)) {
		if value := r.npmSetting(option, written[option]); value != "" {
			npmrc.WriteString(option + "=" + value + "\n")
		}
	}
	r.passRegistries("COREPACK_NPM_REGISTRY", "YARN_NPM_REGISTRY_SERVER")
	r.giveFile(".npmrc", npmrc.String())
	for _, option := range slices.Sorted(maps.Keys(variables)) {
		if value := r.npmSetting(option, variables[option]); value != "" {
			r.env["npm_config_"+option] = value
		}
	}
	if cmp.Or(variables["registry"], written["registry"]) == "" {
		r.useRegistry("https://registry.npmjs.org")
	}
}

// npmSetting returns an option's value as commands get it, or "" if they do not.
func (r *Runner) npmSetting(option, value string) string {
	switch {
	case npmRegistry.MatchString(option):
		// A variable may stand for the URL. One further in may be a token, and is not filled in.
		if name := npmVariable.FindString(value); name != "" && strings.HasPrefix(value, name) {
			value = r.host[strings.Trim(name, "${}")] + value[len(name):]
		}
		return r.useRegistry(value)
	case option == "cafile":
		return r.showPath(value)
	case option == "strict-ssl", option == "ignore-scripts":
		return value
	}
	return ""
}
