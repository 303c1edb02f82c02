package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lode-agent/lode/policy"
)

// A Server says how to reach one MCP server: by a Command, or at a URL.
type Server struct {
	Command string
	Args    []string
	// Dir is where Command starts. Empty means where the host is.
	Dir string
	// Env is added to the few variables that every command gets. See [Options].
	Env map[string]policy.Secret

	// URL is a streamable HTTP endpoint.
	URL     string
	Headers map[string]policy.Secret

	// StartTimeout replaces [Options.Timeout] for connecting and listing the tools.
	StartTimeout time.Duration

	unusable error           // why a well-formed entry of the file cannot be used
	expanded []policy.Secret // what its strings took from the environment
}

const maxConfigBytes = 1 << 20

// ReadConfig reads the usual JSON file, with its servers under "mcpServers".
// In their strings, ${NAME} and ${NAME:-default} take their values from environ.
// Servers marked "disabled" are left out.
//
// A malformed file is an error. A server that needs an unset variable or an
// unsupported transport is not: [Connect] leaves it out, with a warning.
func ReadConfig(file io.Reader, environ []string) (map[string]Server, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxConfigBytes+1))
	if err != nil {
		return nil, err
	} else if len(data) > maxConfigBytes {
		return nil, fmt.Errorf("it is over %d bytes", maxConfigBytes)
	}
	var config struct {
		Servers map[string]Entry `json:"mcpServers"`
	}
	if err := json.Unmarshal(data, &config); err != nil {
		return nil, fmt.Errorf("it is not a valid list of MCP servers: %w", err)
	} else if config.Servers == nil {
		return nil, fmt.Errorf("it has no %q object", "mcpServers")
	}
	servers := make(map[string]Server)
	for name, e := range config.Servers {
		if e.Disabled {
			continue
		}
		if servers[name], err = e.Server(environ); err != nil {
			return nil, fmt.Errorf("the server %q %w", name, err)
		}
	}
	return servers, nil
}

// An Entry is a server as a file has it, before its variables are filled in.
type Entry struct {
	Type         string            `json:"type"`
	Command      string            `json:"command"`
	Args         []string          `json:"args"`
	Env          map[string]string `json:"env"`
	URL          string            `json:"url"`
	Headers      map[string]string `json:"headers"`
	StartTimeout int32             `json:"startTimeout"` // seconds
	Disabled     bool              `json:"disabled"`
}

// Server fills in the entry's variables from environ, as [ReadConfig] does.
// Its error reads as the rest of a sentence about the server.
func (e Entry) Server(environ []string) (Server, error) {
	x := &expander{environ: environ}
	s := Server{
		Command: x.text(e.Command), Env: x.secrets(e.Env), URL: x.text(e.URL), Headers: x.secrets(e.Headers),
		StartTimeout: time.Duration(e.StartTimeout) * time.Second,
	}
	for _, arg := range e.Args {
		s.Args = append(s.Args, x.text(arg))
	}
	s.expanded = x.values
	switch {
	case len(x.unset) > 0:
		s.unusable = fmt.Errorf("it uses the variable %s, which is not set", slices.Min(x.unset))
		return s, nil
	case e.Type == "sse":
		s.unusable = fmt.Errorf("it has the retired type %q: give its streamable HTTP endpoint", e.Type)
	}
	return s, s.check()
}

func (s Server) check() error {
	if (s.Command == "") == (s.URL == "") {
		return fmt.Errorf("needs either %q or %q", "command", "url")
	}
	if u, err := url.Parse(s.URL); s.URL != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https") {
		return fmt.Errorf("needs a %q that starts with http:// or https://", "url")
	}
	if s.StartTimeout < 0 {
		return fmt.Errorf("has a negative %q", "startTimeout")
	}
	return nil
}

type expander struct {
	environ []string
	unset   []string
	values  []policy.Secret
}

var reference = regexp.MustCompile(`\$\{\w+(:-[^}]*)?\}`)

func (x *expander) text(s string) string {
	return reference.ReplaceAllStringFunc(s, func(ref string) string {
		name, fallback, optional := strings.Cut(ref[2:len(ref)-1], ":-")
		value := lookup(x.environ, name)
		if value == "" && !optional {
			x.unset = append(x.unset, name)
		}
		x.values = append(x.values, policy.NewSecret(value))
		return cmp.Or(value, fallback)
	})
}

func (x *expander) secrets(values map[string]string) map[string]policy.Secret {
	secrets := make(map[string]policy.Secret, len(values))
	for name, value := range values {
		secrets[name] = policy.NewSecret(x.text(value))
	}
	return secrets
}

func lookup(environ []string, name string) (value string) {
	for _, pair := range environ {
		if v, ok := strings.CutPrefix(pair, name+"="); ok {
			value = v
		}
	}
	return value
}
