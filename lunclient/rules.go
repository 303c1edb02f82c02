package lunclient

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lode-agent/lode/lunclient/internal/decode"
)

// An InvalidError lists the rules that a document breaks, up to a hundred.
type InvalidError struct {
	// Document is "lun.json", "buildContracts" or "execution".
	Document string
	Problems []Problem
}

func (e *InvalidError) Error() string {
	texts := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		texts[i] = p.String()
	}
	return e.Document + ": " + strings.Join(texts, "; ")
}

// A Problem is one broken rule.
type Problem struct {
	// Key is, for example, "functions[2].signature". Empty means the whole document.
	Key    string
	Reason string
}

func (p Problem) String() string {
	if p.Key == "" {
		return "it " + p.Reason
	}
	return p.Key + " " + p.Reason
}

func invalid(document string, f *decode.Faults) error {
	if len(f.List) == 0 {
		return nil
	}
	e := &InvalidError{Document: document}
	for _, fault := range f.List {
		e.Problems = append(e.Problems, Problem(fault))
	}
	return e
}

// A grammar is one of lun's kinds of string.
type grammar struct {
	limit   int // in characters
	pattern *regexp.Regexp
	wanted  string
}

var (
	dotted  = regexp.MustCompile(`^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$`)
	oneLine = regexp.MustCompile(`^[^\x00-\x08\x0a-\x1f]*$`)

	serviceName = grammar{128, dotted, "dot-separated words of ASCII letters, digits and _, none starting with a digit"}
	moduleName  = grammar{256, dotted, "a module name such as Shop.Prices"}
	declName    = grammar{256, regexp.MustCompile(`^[A-Za-z_][\w'!?]*(\.[A-Za-z_][\w'!?]*)*$`), "a Lean name in ASCII such as Shop.cost"}
	typeText    = grammar{512, oneLine, "one line without control characters"}
	signature   = grammar{4096, oneLine, typeText.wanted}
	programText = grammar{65536, regexp.MustCompile(`^[^\x00-\x08\x0b-\x1f]*$`), "free of control characters other than tab and line feed"}
	identifier  = grammar{128, regexp.MustCompile(`^[\w-]+$`), "made of ASCII letters, digits, _ and -"}
	operation   = grammar{64, regexp.MustCompile(`^[\w.-]+$`), "made of ASCII letters, digits, ., _ and -"}
)

func (g grammar) check(f *decode.Faults, key, text string) {
	switch {
	case strings.TrimSpace(text) == "":
		f.Add(key, "must not be blank")
	case utf8.RuneCountInString(text) > g.limit:
		f.Add(key, "must have at most %d characters", g.limit)
	case !g.pattern.MatchString(text):
		f.Add(key, "must be %s", g.wanted)
	}
}

func (g grammar) matches(text string) bool {
	var f decode.Faults
	g.check(&f, "", text)
	return len(f.List) == 0
}

// ValidName reports whether name can be that of a function, graph or input.
func ValidName(name string) bool { return serviceName.matches(name) }

func atMost(f *decode.Faults, key string, count, limit int) {
	if count > limit {
		f.Add(key, "must have at most %d entries", limit)
	}
}

// seen finds the names that repeat.
type seen map[string]bool

func (s seen) once(f *decode.Faults, key, name string) {
	if s[name] {
		f.Add(key, "repeats %.128q", name)
	}
	s[name] = true
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func checkTypes(f *decode.Faults, key string, types map[string]string) {
	for _, name := range sortedKeys(types) {
		checkKey(f, decode.Member(key, name), name)
		typeText.check(f, decode.Member(key, name), types[name])
	}
}

func checkWiring(f *decode.Faults, key string, wiring map[string][]string) {
	for _, name := range sortedKeys(wiring) {
		key := decode.Member(key, name)
		checkKey(f, key, name)
		for i, argument := range wiring[name] {
			serviceName.check(f, decode.Item(key, i), argument)
		}
	}
}

func checkKey(f *decode.Faults, key, name string) {
	if !ValidName(name) {
		f.Add(key, "is not a name: use at most %d characters of %s", serviceName.limit, serviceName.wanted)
	}
}

// copyOf returns a copy that is never nil, so that it encodes as [] and not as null.
func copyOf[T any](list []T) []T { return append([]T{}, list...) }

// copyEach returns a copy that is never nil, made with clone.
func copyEach[V any](m map[string]V, clone func(V) V) map[string]V {
	out := make(map[string]V, len(m))
	for key, value := range m {
		out[key] = clone(value)
	}
	return out
}
