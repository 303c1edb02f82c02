package commitcheck

import (
	_ "embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

// Only gitleaks' data is used. Its library would link a WebAssembly runtime and
// a dozen archive formats, and compile every expression before the first file.
//
//go:generate sh gitleaks/refresh.sh
//go:embed gitleaks/gitleaks.toml
var gitleaksRules string

// A ruleSet is a gitleaks configuration.
type ruleSet struct {
	Title      string
	MinVersion string
	Allowlist  allowlist
	Rules      []*rule

	keywords  *wordSet
	byKeyword map[string][]*rule
}

type rule struct {
	ID          string
	Description string
	Regex, Path *pattern
	SecretGroup int
	Entropy     float64  // that a secret exceeds
	Keywords    []string // one of which is in or near each match
	Allowlists  []allowlist

	multiline bool
}

type allowlist struct {
	Description    string
	Condition      string // "AND", or else any one part is enough
	RegexTarget    string // "match", "line", or else the secret
	Paths, Regexes []*pattern
	Stopwords      []string
}

// A pattern is compiled on first use, since a commit needs few of the hundreds.
type pattern struct {
	source   string
	compiled func() *regexp.Regexp
}

func newPattern(source string) *pattern {
	return &pattern{source, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })}
}

// UnmarshalText takes the expression as it is. A test compiles them all.
func (p *pattern) UnmarshalText(source []byte) error {
	*p = *newPattern(string(source))
	return nil
}

func (p *pattern) matches(text string) bool { return p.compiled().MatchString(text) }

func anyMatches(patterns []*pattern, text string) bool {
	return slices.ContainsFunc(patterns, func(p *pattern) bool { return p.matches(text) })
}

var loadRules = sync.OnceValues(func() (*ruleSet, error) {
	set := &ruleSet{byKeyword: map[string][]*rule{}}
	// An unknown field is a feature that newer rules count on and this package lacks.
	if err := toml.NewDecoder(strings.NewReader(gitleaksRules)).DisallowUnknownFields().Decode(set); err != nil {
		return nil, fmt.Errorf("read the built-in rules for secrets: %w", err)
	}
	set.Rules = append(set.Rules, &rule{
		ID: "putty-private-key", Keywords: []string{"private-lines:"},
		Regex: newPattern(`Private-Lines: \d+\s+((?s:[A-Za-z0-9+/=\s]{40,}))Private-MAC`),
	})
	// The generic rule goes last, so that a line is named by the most specific one.
	if i := slices.IndexFunc(set.Rules, func(r *rule) bool { return r.ID == genericRule }); i >= 0 {
		generic, typed := set.Rules[i], *set.Rules[i]
		// It misses a declaration with a type, as in Lean, Rust and TypeScript.
		typed.Regex = newPattern(`\w+ ?: ?[\w&' ]{1,20} :?= ["']([\w.=+/-]{12,150})["']`)
		set.Rules = append(slices.Delete(set.Rules, i, i+1), generic, &typed)
	}
	for _, r := range set.Rules {
		r.multiline = r.Regex != nil && containsAny(r.Regex.source, `[\s\S`, `(?s:`, `[\r\n]`)
		for _, keyword := range r.Keywords {
			keyword = strings.ToLower(keyword)
			set.byKeyword[keyword] = append(set.byKeyword[keyword], r)
		}
	}
	set.keywords = newWordSet(maps.Keys(set.byKeyword))
	return set, nil
})

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
