package luntest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"unicode/utf8"
)

// parse reads JSON as lun does: numbers keep every digit, and a duplicate key is an error.
func parse(data []byte) (value, error) {
	if !utf8.Valid(data) {
		return value{}, errors.New("the body is not UTF-8")
	}
	if !json.Valid(data) {
		return value{}, errors.New("the body is not JSON")
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	tree, err := parseTree(dec)
	return value{tree: tree, present: true, fault: new(error)}, err
}

func parseTree(dec *json.Decoder) (any, error) {
	token, err := dec.Token()
	if _, nested := token.(json.Delim); err != nil || !nested {
		return token, err
	}
	isArray := token == json.Delim('[')
	array, object := []any{}, map[string]any{}
	for dec.More() {
		var key string
		if !isArray {
			if token, err = dec.Token(); err != nil {
				return nil, err
			}
			key, _ = token.(string)
			if _, seen := object[key]; seen {
				return nil, fmt.Errorf("duplicate key %q", key)
			}
		}
		item, err := parseTree(dec)
		switch {
		case err != nil:
			return nil, err
		case isArray:
			array = append(array, item)
		default:
			object[key] = item
		}
	}
	if _, err := dec.Token(); isArray {
		return array, err
	}
	return object, nil
}

// encode writes one of this package's own values on one line.
func encode(v any) json.RawMessage {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(buf.Bytes())
}

// A value is a part of a request under validation. Its methods never fail: they
// note the request's first fault, which err then returns.
type value struct {
	tree    any
	path    string
	present bool
	fault   *error
}

func (v value) err() error { return *v.fault }

func (v value) must(ok bool, format string, args ...any) {
	if ok || *v.fault != nil {
		return
	}
	subject := v.path
	if subject == "" {
		subject = "the body"
	}
	*v.fault = fmt.Errorf("%s must %s", subject, fmt.Sprintf(format, args...))
}

// given reports that the value is neither absent nor null.
func (v value) given() bool { return v.tree != nil }

// raw is the value with its keys sorted, so equal values have equal bytes. It is nil if absent.
func (v value) raw() json.RawMessage {
	if !v.present {
		return nil
	}
	return encode(v.tree)
}

func (v value) object() map[string]any {
	object, ok := v.tree.(map[string]any)
	v.must(ok, "be an object")
	return object
}

func (v value) key(name string) value {
	tree, present := v.object()[name]
	if v.path != "" {
		name = v.path + "." + name
	}
	return value{tree: tree, path: name, present: present, fault: v.fault}
}

// members yields an object's values in the order of their keys.
func (v value) members() iter.Seq2[string, value] {
	return func(yield func(string, value) bool) {
		for _, name := range slices.Sorted(maps.Keys(v.object())) {
			if !yield(name, v.key(name)) {
				return
			}
		}
	}
}

func (v value) only(keys ...string) {
	for name := range v.members() {
		v.must(slices.Contains(keys, name), "not have the key %q", name)
	}
}

func (v value) items() []value {
	array, ok := v.tree.([]any)
	v.must(ok, "be an array")
	items := make([]value, len(array))
	for i, tree := range array {
		items[i] = value{tree: tree, path: fmt.Sprintf("%s[%d]", v.path, i), present: true, fault: v.fault}
	}
	return items
}

// or returns an optional value, or fallback in its place.
func (v value) or(fallback any) value {
	if !v.given() {
		v.tree = fallback
	}
	return v
}

func (v value) boolean() bool {
	b, ok := v.tree.(bool)
	v.must(ok, "be a boolean")
	return b
}

func (v value) natural() *big.Int {
	number, _ := v.tree.(json.Number)
	n, ok := new(big.Int).SetString(string(number), 10)
	if v.must(ok && n.Sign() >= 0, "be a natural number"); !ok {
		return new(big.Int)
	}
	return n
}

// A grammar describes a kind of string. Its limit counts characters.
type grammar struct {
	what    string
	limit   int
	pattern *regexp.Regexp
}

func newGrammar(what string, limit int, pattern string) grammar {
	return grammar{what, limit, regexp.MustCompile(`^(?s:` + pattern + `)$`)}
}

func (g grammar) matches(s string) bool {
	return utf8.RuneCountInString(s) <= g.limit && g.pattern.MatchString(s)
}

func (v value) text(g grammar) string {
	s, ok := v.tree.(string)
	v.must(ok && g.matches(s), "be %s of at most %d characters", g.what, g.limit)
	return s
}

func (v value) texts(g grammar) []string {
	texts := []string{}
	for _, item := range v.items() {
		texts = append(texts, item.text(g))
	}
	return texts
}
