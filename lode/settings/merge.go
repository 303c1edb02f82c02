package settings

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/egress"
)

// A textKey is a setting that stands in for a variable, and so gives way to it.
type textKey struct {
	key, variable string
	effect        string // for the user who is asked to trust it
	in            func(*document) *string
}

var modelKeys = []textKey{
	{"model", "LODE_MODEL_NAME", "the model that gets your code, at your cost", func(d *document) *string { return d.Model }},
	{"base_url", "LODE_MODEL_BASE_URL", "the server that gets your code, and LODE_MODEL_API_KEY", func(d *document) *string { return d.BaseURL }},
	{"api", "LODE_MODEL_API", "the format in which the model is called", func(d *document) *string { return d.API }},
}

var textKeys = append(slices.Clip(modelKeys), []textKey{
	{"reasoning", "LODE_MODEL_REASONING", "how long the model thinks, at your cost", func(d *document) *string { return d.Reasoning }},
	{"check", "LODE_CHECK_COMMAND", "a command that runs in the sandbox", func(d *document) *string { return d.Check }},
}...)

// Merged is what the variables, a project's files and the user's file add up to.
type Merged struct {
	// Variables are the settings that stand in for variables, such as
	// LODE_CHECK_COMMAND for check, by name. None of them is set in the environment.
	Variables map[string]string

	// Approvals are those of all the files. Tools and Hosts are what every file leaves.
	Approvals []string
	Tools     policy.Allowlist
	Hosts     egress.Hosts
	// USD, Tokens and Seconds are the lowest limits that any file sets, or else zero.
	USD, Seconds float64
	Tokens       int64

	// Secrets name the files with secrets that sessions may use.
	Secrets []string
	// Servers has the MCP servers by name, those that are disabled too.
	Servers map[string]Server

	// Files are those that were read: the user's, and then the project's.
	Files []*File
	// Origins say where each value came from. A list may have several.
	Origins []Origin
	// Notices name what was ignored for lack of trust, and are for the user.
	Notices []string
}

// An Origin is a setting's value, or a part of it, and where that came from.
type Origin struct {
	Key   string
	Value string // for the user to read; it has no key, header or variable's value in it
	From  string // a file with the line, a variable's name, or [Default]
}

// Default is the [Origin.From] of a setting that nothing has set.
const Default = "default"

// Load reads the user's file, and those of the project in dir unless that is
// empty. A variable overrules both, and a project's file overrules the user's,
// but never loosens it. Until it is trusted in stateDir, it can only narrow.
func Load(environ []string, dir, stateDir string) (*Merged, error) {
	m := &Merged{Variables: map[string]string{}, Servers: map[string]Server{}}
	if user, err := readUser(environ); err != nil {
		return nil, err
	} else if user != nil {
		m.Files = append(m.Files, user)
	}
	if dir != "" {
		project, err := ProjectFiles(dir, stateDir)
		if err != nil {
			return nil, err
		}
		m.Files = append(m.Files, project...)
	}
	for _, f := range m.Files {
		m.narrow(f)
		if f.Trusted {
			m.widen(f)
		} else if notice := f.notice(); notice != "" {
			m.Notices = append(m.Notices, notice)
		}
	}
	m.giveWay(Values(environ))
	m.addDefaults()
	return m, nil
}

// narrow takes what any file may say.
func (m *Merged) narrow(f *File) {
	d := &f.document
	if len(d.Approvals) > 0 {
		m.Approvals = append(m.Approvals, d.Approvals...)
		m.add(f, "approvals", d.Approvals)
	}
	if d.Tools != nil {
		m.Tools = m.Tools.Intersect(policy.Allow(*d.Tools...))
		m.add(f, "tools", *d.Tools)
	}
	if d.Hosts.Only != nil {
		only, _ := egress.Parse(*d.Hosts.Only...) // the document has been checked
		m.Hosts = m.Hosts.Intersect(only)
		m.add(f, "hosts.only", *d.Hosts.Only)
	}
	lower(m, f, "budget.usd", &m.USD, d.Budget.USD)
	lower(m, f, "budget.tokens", &m.Tokens, d.Budget.Tokens)
	lower(m, f, "budget.seconds", &m.Seconds, d.Budget.Seconds)
	for _, name := range slices.Sorted(maps.Keys(d.MCP)) {
		if d.MCP[name].Disabled {
			m.Servers[name] = Server{Disabled: true}
			m.set(Origin{"mcp." + name, "disabled", f.At("mcp." + name)})
		}
	}
}

func lower[N int64 | float64](m *Merged, f *File, key string, limit, given *N) {
	if given != nil && (*limit == 0 || *given < *limit) {
		*limit = *given
		m.set(Origin{key, fmt.Sprint(*given), f.At(key)})
	}
}

// widen takes what only a trusted file may say. [File.Requests] must name all of it.
func (m *Merged) widen(f *File) {
	d := &f.document
	for _, v := range textKeys {
		if text := v.in(d); text != nil {
			m.Variables[v.variable] = *text
			m.set(Origin{v.key, shown(v.key, *text), f.At(v.key)})
		}
	}
	if len(d.Hosts.Allow) > 0 {
		m.Variables[hostsVariable] = strings.TrimPrefix(m.Variables[hostsVariable]+","+strings.Join(d.Hosts.Allow, ","), ",")
		m.add(f, "hosts.allow", d.Hosts.Allow)
	}
	if len(d.Secrets.Allow) > 0 {
		m.Secrets = append(m.Secrets, d.Secrets.Allow...)
		m.add(f, "secrets.allow", d.Secrets.Allow)
	}
	for _, name := range slices.Sorted(maps.Keys(d.MCP)) {
		if s := d.MCP[name]; !m.Servers[name].Disabled {
			s.Dir = f.Project
			m.Servers[name] = s
			m.set(Origin{"mcp." + name, shown("command", s.Command) + shown("url", s.URL), f.At("mcp." + name)})
		}
	}
}

const hostsVariable = "LODE_SANDBOX_HOSTS"

// giveWay drops the settings that variables overrule.
func (m *Merged) giveWay(values map[string]string) {
	// A model that variables name comes with its key, which no file may send elsewhere.
	if values["LODE_MODEL_NAME"]+values["LODE_MODEL_PROVIDER"] != "" {
		for _, v := range modelKeys {
			delete(m.Variables, v.variable)
			m.unset(v.key)
		}
		m.set(Origin{"model", shown("model", values["LODE_MODEL_PROVIDER"]), "LODE_MODEL_PROVIDER"}) // unless the name follows
	}
	for _, v := range append(slices.Clip(textKeys), textKey{key: "hosts.allow", variable: hostsVariable}) {
		if text := values[v.variable]; text != "" {
			delete(m.Variables, v.variable)
			m.set(Origin{v.key, shown(v.key, text), v.variable})
		}
	}
	if path := values["LODE_MCP_CONFIG"]; path != "" {
		m.set(Origin{"mcp", "the servers in " + shown("path", path), "LODE_MCP_CONFIG"})
	}
}

// addDefaults names the settings that nothing has set, and puts all in the order of the documentation.
func (m *Merged) addDefaults() {
	defaults := []Origin{
		{Key: "model", Value: "chosen by the provider's key"}, {Key: "base_url", Value: "the provider's"}, {Key: "api", Value: "the provider's"},
		{Key: "reasoning", Value: "the server's choice"}, {Key: "check", Value: "proposed from the project's files"},
		{Key: "approvals", Value: "none"}, {Key: "tools", Value: "all"}, {Key: "hosts.allow", Value: "none"}, {Key: "hosts.only", Value: "no limit"},
		{Key: "secrets.allow", Value: "none"}, {Key: "budget", Value: "no limit"}, {Key: "mcp", Value: "none"},
	}
	var all []Origin
	for _, fallback := range defaults {
		before := len(all)
		for _, o := range m.Origins {
			if o.Key == fallback.Key || strings.HasPrefix(o.Key, fallback.Key+".") {
				all = append(all, Origin{printable(o.Key), o.Value, o.From})
			}
		}
		if len(all) == before {
			all = append(all, Origin{fallback.Key, fallback.Value, Default})
		}
	}
	m.Origins = all
}

// add records one more part of a list.
func (m *Merged) add(f *File, key string, list []string) {
	m.Origins = append(m.Origins, Origin{key, fmt.Sprintf("%q", list), f.At(key)})
}

func (m *Merged) set(o Origin) {
	m.unset(o.Key)
	m.Origins = append(m.Origins, o)
}

func (m *Merged) unset(key string) {
	m.Origins = slices.DeleteFunc(m.Origins, func(o Origin) bool { return o.Key == key })
}

// shown quotes a value. Of a URL it keeps only the server, since the rest may hold a secret.
func shown(key, text string) string {
	if text == "" {
		return ""
	} else if strings.HasSuffix(key, "url") {
		text = serverOf.ReplaceAllString(text, "$1$2")
	}
	return fmt.Sprintf("%q", text)
}

var serverOf = regexp.MustCompile(`(?s)^(\w+://)?(?:.*@)?([^/?#]*).*`)

// CheckTools reports a name in approvals or tools that known does not accept, with its file and line.
func (m *Merged) CheckTools(known func(key, name string) bool) error {
	for _, f := range m.Files {
		lists := map[string][]string{"approvals": f.document.Approvals}
		if f.document.Tools != nil {
			lists["tools"] = *f.document.Tools
		}
		for _, key := range slices.Sorted(maps.Keys(lists)) {
			for _, name := range lists[key] {
				if !known(key, name) {
					return fmt.Errorf("%s: %s names %.64q, and there is no such tool", f.At(key), key, name)
				}
			}
		}
	}
	return nil
}
