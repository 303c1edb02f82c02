package args

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-playground/validator/v10"
)

// checker is shared because it is costly to make and remembers parsed tags.
// Nothing is ever registered with it.
var checker = sync.OnceValue(func() *validator.Validate { return validator.New() })

// A rule is one item of a validate tag, such as max=5.
// Alternatives, such as ipv4|ipv6, are one rule with no param.
type rule struct{ name, param string }

func parseRules(tag string) []rule {
	if tag == "" || tag == "-" {
		return nil
	}
	var rules []rule
	for item := range strings.SplitSeq(tag, ",") {
		r := rule{name: item}
		if !strings.Contains(item, "|") {
			r.name, r.param, _ = strings.Cut(item, "=")
		}
		rules = append(rules, r)
	}
	return rules
}

// splitDive separates the rules for a value from those for its keys and its elements.
func splitDive(rules []rule) (own, keys, elements []rule) {
	i := slices.Index(rules, rule{name: "dive"})
	if i < 0 {
		return rules, nil, nil
	}
	own, elements = rules[:i], rules[i+1:]
	if end := slices.Index(elements, rule{name: "endkeys"}); end > 0 && elements[0].name == "keys" {
		keys, elements = elements[1:end], elements[end+1:]
	}
	return own, keys, elements
}

func (r rule) String() string { return strings.TrimSuffix(r.name+"="+r.param, "=") }

func (r rule) omits() bool { return r.name == "omitempty" || r.name == "omitzero" }

// conditional reports whether r can demand a field that is otherwise optional.
func (r rule) conditional() bool { return strings.HasPrefix(r.name, "required_") }

var (
	// wordPattern is how the validator splits a list: at spaces, except in single quotes.
	wordPattern = regexp.MustCompile(`'[^']*'|\S+`)
	unescaper   = strings.NewReplacer("0x2C", ",", "0x7C", "|", "'", "")
)

func (r rule) words() []string {
	words := wordPattern.FindAllString(r.param, -1)
	for i, word := range words {
		words[i] = unescaper.Replace(word)
	}
	return words
}

// number returns the param as the validator reads it for a field of type t.
func (r rule) number(t reflect.Type) (json.Number, bool) {
	if d, err := time.ParseDuration(r.param); err == nil && t == durationType {
		return json.Number(strconv.FormatInt(int64(d), 10)), true
	}
	if n, err := strconv.ParseInt(r.param, 0, 64); err == nil {
		return json.Number(strconv.FormatInt(n, 10)), true
	}
	_, err := strconv.ParseFloat(r.param, 64)
	return json.Number(r.param), err == nil && json.Valid([]byte(r.param))
}

// siblings returns the Go names of the other fields that r refers to.
func (r rule) siblings() []string {
	switch {
	case strings.HasSuffix(r.name, "_if"), strings.HasSuffix(r.name, "_unless"):
		var names []string
		for pair := range slices.Chunk(r.words(), 2) {
			names = append(names, pair[0])
		}
		return names
	case strings.Contains(r.name, "_with"), strings.Contains(r.name, "field"):
		return r.words()
	}
	return nil
}

// vetRules finds the mistakes in an object's tags now. The validator would
// panic on them, or silently pass, only once a model sent the field.
func (s *shape) vetRules() error {
	for _, f := range s.fields {
		if err := s.vet(f.shape, f.rules); err != nil {
			return fmt.Errorf("field %s: %w", f.goName, err)
		}
	}
	return catch(func() error {
		_ = checker().Struct(reflect.New(s.typ).Interface()) // only a panic matters
		return nil
	})
}

// vet tries each of the rules on a value of shape target, a part of s.
func (s *shape) vet(target *shape, rules []rule) error {
	own, keys, elements := splitDive(rules)
	for _, r := range own {
		if err := s.vetRule(target.typ, r); err != nil {
			return fmt.Errorf("bad validate rule %q: %w", r, err)
		}
	}
	switch {
	case len(own) == len(rules):
		return nil
	case target.elem == nil, keys != nil && target.kind != dictionary:
		return fmt.Errorf("bad validate rule: cannot dive into %s that way", target.typ)
	case keys != nil:
		if err := s.vet(&shape{kind: text, typ: target.typ.Key()}, keys); err != nil {
			return err
		}
	}
	return s.vet(target.elem, elements)
}

func (s *shape) vetRule(t reflect.Type, r rule) error {
	siblings := r.siblings()
	for _, path := range siblings {
		if _, ok := s.jsonPath(path); !ok {
			return fmt.Errorf("there is no field %s", path)
		}
	}
	if len(siblings) > 0 {
		return nil
	}
	if t.Kind() == reflect.Interface && !r.omits() && r.name != "required" {
		return errors.New("a field of type any can hold a value that the rule does not apply to; use a Validate method")
	}
	return catch(func() error {
		_ = checker().Var(reflect.Zero(t).Interface(), r.String()) // only a panic matters
		return nil
	})
}

// jsonPath translates a dotted path of Go field names below s.
func (s *shape) jsonPath(goPath string) (string, bool) {
	var path string
	for name := range strings.SplitSeq(goPath, ".") {
		f := s.fieldByGoName(name)
		if f == nil {
			return "", false
		}
		path, s = join(path, f.name), f.shape
	}
	return path, true
}
