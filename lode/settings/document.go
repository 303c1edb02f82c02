package settings

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/provider"
)

// A document is what one settings file says. Nil means that a key is absent.
type document struct {
	Model     *string `toml:"model"`
	BaseURL   *string `toml:"base_url"`
	API       *string `toml:"api"`
	Reasoning *string `toml:"reasoning"`
	Check     *string `toml:"check"`

	Approvals []string  `toml:"approvals"`
	Tools     *[]string `toml:"tools"`
	Hosts     struct {
		Allow []string  `toml:"allow"`
		Only  *[]string `toml:"only"`
	} `toml:"hosts"`
	Secrets struct {
		Allow []string `toml:"allow"`
	} `toml:"secrets"`
	Budget struct {
		USD     *float64 `toml:"usd"`
		Tokens  *int64   `toml:"tokens"`
		Seconds *float64 `toml:"seconds"`
	} `toml:"budget"`
	MCP map[string]Server `toml:"mcp"`
}

// A Server is an MCP server as a file gives it. Its strings may name variables, as ${NAME}.
type Server struct {
	Command      string            `toml:"command"`
	Args         []string          `toml:"args"`
	Env          map[string]string `toml:"env"`
	URL          string            `toml:"url"`
	Headers      map[string]string `toml:"headers"`
	StartTimeout int32             `toml:"start_timeout"` // seconds
	Disabled     bool              `toml:"disabled"`

	// Dir is where Command starts: the project of a project's file, and otherwise empty.
	Dir string `toml:"-"`
}

// A keyError is a value that its key does not take.
type keyError struct {
	key, problem string
}

// parse reads the text of the file at path, which its errors name with the line.
// They quote no value, since it may be a secret that was put there by mistake.
func parse(path string, text []byte) (d document, err error) {
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&d)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := located.Position()
		_, unknown := errors.AsType[*toml.StrictMissingError](err)
		return d, fmt.Errorf("%s:%d: %s", path, line, cmp.Or(lookAlikeAt(text, located), explain(located, unknown)))
	} else if err != nil {
		return d, fmt.Errorf("%s: %w", path, err)
	}
	if wrong := d.check(); wrong != nil {
		return d, fmt.Errorf("%s:%d: %s %s", path, lineOf(text, wrong.key), printable(wrong.key), wrong.problem)
	}
	return d, nil
}

var (
	secretKey = regexp.MustCompile(`(?i)(key|token|password)$`)
	mismatch  = regexp.MustCompile(`cannot (decode TOML|store an?) ([\w ]+?) in(to)? `)
)

func explain(err *toml.DecodeError, unknown bool) string {
	key := printable(strings.Join(err.Key(), "."))
	if unknown && secretKey.MatchString(key) {
		return "there is no setting " + key + ": keys come from variables, such as ANTHROPIC_API_KEY or LODE_MODEL_API_KEY"
	} else if unknown {
		return "there is no setting " + key
	} else if found := mismatch.FindStringSubmatch(err.Error()); found != nil && key != "" {
		return fmt.Sprintf("%s has the wrong type (%s): it takes %s", key, found[2], typeOf(strings.ToLower(key)))
	}
	return printable(strings.TrimPrefix(err.Error(), "toml: "))
}

// lookAlikeAt names what a word processor or a web page has put in place of a space or a quote, which an editor does not show.
func lookAlikeAt(text []byte, err *toml.DecodeError) string {
	line, column := err.Position()
	lines := bytes.Split(text, []byte("\n"))
	if line > len(lines) || column > len(lines[line-1]) {
		return ""
	}
	switch r, _ := utf8.DecodeRune(lines[line-1][column-1:]); {
	case r > unicode.MaxASCII && unicode.IsSpace(r):
		return fmt.Sprintf("type a plain space in place of %U", r)
	case r > unicode.MaxASCII && unicode.Is(unicode.Quotation_Mark, r):
		return fmt.Sprintf("type a straight quote in place of %c", r)
	}
	return ""
}

func typeOf(key string) string {
	parts := strings.Split(key, ".")
	switch last := parts[len(parts)-1]; {
	case parts[0] == "mcp" && len(parts) > 3:
		return "a string"
	case parts[0] == "mcp" && len(parts) < 3, last == "env", last == "headers":
		return "a table"
	case key == "hosts":
		return "a table with the lists allow and only"
	case key == "secrets":
		return "a table with the list allow"
	case key == "budget":
		return "a table with the numbers usd, tokens and seconds"
	case slices.Contains([]string{"approvals", "tools", "allow", "only", "args"}, last):
		return "a list of strings"
	case last == "tokens", last == "start_timeout":
		return "a whole number"
	case last == "usd", last == "seconds":
		return "a number"
	case last == "disabled":
		return "true or false"
	}
	return "a string"
}

func (d *document) check() *keyError {
	for _, v := range textKeys {
		if text := v.in(d); text != nil && (strings.TrimSpace(*text) == "" || strings.ContainsRune(*text, 0)) {
			return &keyError{v.key, "is blank, or has a NUL in it"}
		}
	}
	switch b := d.Budget; {
	case d.BaseURL != nil && !isPlainURL(*d.BaseURL):
		return &keyError{"base_url", "must start with http:// or https://, and have no user or password"}
	case d.Reasoning != nil && !slices.Contains(provider.ReasoningLevels(), *d.Reasoning):
		return &keyError{"reasoning", "must be one of " + strings.Join(provider.ReasoningLevels(), ", ")}
	case !isLimit(b.USD):
		return &keyError{"budget.usd", "must be above 0"}
	case !isLimit(b.Tokens):
		return &keyError{"budget.tokens", "must be above 0"}
	case !isLimit(b.Seconds):
		return &keyError{"budget.seconds", "must be above 0"}
	}
	if _, err := egress.Parse(d.Hosts.Allow...); err != nil {
		return &keyError{"hosts.allow", "is wrong: " + err.Error()}
	}
	if only := d.Hosts.Only; only != nil {
		if _, err := egress.Parse(*only...); err != nil {
			return &keyError{"hosts.only", "is wrong: " + err.Error()}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.MCP)) {
		if s := d.MCP[name]; !s.Disabled && (s.Command == "") == (s.URL == "") {
			return &keyError{"mcp." + name, "needs either command or url"}
		}
	}
	return nil
}

func isPlainURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.User == nil
}

func isLimit[N int64 | float64](n *N) bool {
	return n == nil || *n > 0 && !math.IsInf(float64(*n), 1)
}

// lineOf returns the line of a valid document that sets key, or the inline table that holds it.
func lineOf(text []byte, key string) int {
	var (
		p     unstable.Parser
		table string
	)
	key = strings.ToLower(key) + "."
	for p.Reset(text); p.NextExpression(); {
		e, name, offset := p.Expression(), table, 0
		if e.Kind != unstable.KeyValue {
			name = ""
		}
		for parts := e.Key(); parts.Next(); {
			name += strings.ToLower(string(parts.Node().Data)) + "."
			offset = int(parts.Node().Raw.Offset)
		}
		if strings.HasPrefix(name, key) || e.Kind == unstable.KeyValue && strings.HasPrefix(key, name) {
			return 1 + bytes.Count(text[:offset], []byte("\n"))
		}
		if e.Kind != unstable.KeyValue {
			table = name
		}
	}
	return 1
}

// printable quotes text that could move a terminal's cursor or hide a part of itself.
func printable(text string) string {
	if quoted := fmt.Sprintf("%q", text); quoted[1:len(quoted)-1] != text {
		return quoted
	}
	return text
}
