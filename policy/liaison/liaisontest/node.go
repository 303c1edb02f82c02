package liaisontest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A node is a place in a JSON document that is being checked. Reading it as
// what it is not yields a zero value and records an error, so that a check can
// be written as a plain walk. The first error is kept, with its path.
//
// Structs will not do here: encoding/json folds the case of keys, lets them
// repeat, and does not tell null from absent.
type node struct {
	value   any
	present bool
	path    string
	first   *error
}

// parse reads a JSON object in UTF-8, with no repeated key at any depth.
func parse(name string, data []byte) node {
	n := node{present: true, path: name, first: new(error)}
	n.must(utf8.Valid(data), "is not UTF-8")
	if n.must(json.Valid(data), "is not JSON") {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		n.value = n.decode(decoder)
	}
	n.fields()
	return n
}

// decode reads one value from input that is known to be valid.
func (n node) decode(d *json.Decoder) any {
	token, _ := d.Token()
	switch token {
	case json.Delim('{'):
		object := map[string]any{}
		for d.More() {
			key, _ := n.decode(d).(string)
			_, repeated := object[key]
			n.must(!repeated, "repeats the key %q", key)
			object[key] = n.decode(d)
		}
		_, _ = d.Token()
		return object
	case json.Delim('['):
		array := []any{}
		for d.More() {
			array = append(array, n.decode(d))
		}
		_, _ = d.Token()
		return array
	}
	return token
}

func (n node) err() error { return *n.first }

// must records an error unless ok, and returns ok.
func (n node) must(ok bool, format string, args ...any) bool {
	if !ok && *n.first == nil {
		*n.first = errors.New(n.path + " " + fmt.Sprintf(format, args...))
	}
	return ok
}

// check records err, if there is one.
func (n node) check(err error) { n.must(err == nil, "is refused: %v", err) }

func is[T any](n node) bool {
	_, ok := n.value.(T)
	return ok
}

func as[T any](n node, what string) T {
	value, ok := n.value.(T)
	n.must(n.present, "is missing")
	n.must(ok, "is not %s", what)
	return value
}

func (n node) null() bool             { return n.present && n.value == nil }
func (n node) text() string           { return as[string](n, "a string") }
func (n node) boolean() bool          { return as[bool](n, "a boolean") }
func (n node) fields() map[string]any { return as[map[string]any](n, "an object") }

func (n node) get(key string) node {
	value, present := n.fields()[key]
	return node{value, present, n.path + "." + key, n.first}
}

func (n node) items() []node {
	var items []node
	for i, value := range as[[]any](n, "an array") {
		items = append(items, node{value, true, fmt.Sprintf("%s[%d]", n.path, i), n.first})
	}
	return items
}

func (n node) oneOf(allowed ...string) string {
	text := n.text()
	n.must(slices.Contains(allowed, text), "is %q, not one of %q", text, allowed)
	return text
}

func (n node) matching(pattern *regexp.Regexp) string {
	text := n.text()
	n.must(pattern.MatchString(text), "is %q, which does not match %s", text, pattern)
	return text
}

func (n node) sized(most int) string {
	text := n.text()
	n.must(text != "" && utf8.RuneCountInString(text) <= most, "does not have 1 to %d characters", most)
	return text
}

func (n node) integer(least, most int64) int64 {
	value, err := as[json.Number](n, "a number").Int64()
	n.must(err == nil && least <= value && value <= most, "is not an integer from %d to %d", least, most)
	return value
}

var digitsPattern = regexp.MustCompile(`^[0-9]+$`)

func (n node) digits() *big.Int {
	if value, ok := new(big.Int).SetString(n.matching(digitsPattern), 10); ok {
		return value
	}
	return new(big.Int)
}

// A rule checks a node.
type rule func(node)

// A shape lists all the keys that an object may have. A key that ends in "?" may be absent.
type shape map[string]rule

func (s shape) check(n node) {
	for _, key := range slices.Sorted(maps.Keys(n.fields())) {
		n.get(key).must(!strings.HasSuffix(key, "?") && (s[key] != nil || s[key+"?"] != nil), "is not an allowed key")
	}
	for _, listed := range slices.Sorted(maps.Keys(s)) {
		key, optional := strings.CutSuffix(listed, "?")
		if field := n.get(key); field.present {
			s[listed](field)
		} else {
			field.must(optional, "is missing")
		}
	}
}

func (s shape) with(more shape) shape {
	both := maps.Clone(s)
	maps.Copy(both, more)
	return both
}

func anything(node)    {}
func aString(n node)   { n.text() }
func aBool(n node)     { n.boolean() }
func aNumber(n node)   { as[json.Number](n, "a number") }
func anObject(n node)  { n.fields() }
func onlyFalse(n node) { n.must(!n.boolean(), "may only be false") }
func noItems(n node)   { n.must(len(n.items()) == 0, "may only be []") }

func oneOf(allowed ...string) rule   { return func(n node) { n.oneOf(allowed...) } }
func between(least, most int64) rule { return func(n node) { n.integer(least, most) } }

func each(r rule) rule {
	return func(n node) {
		for _, item := range n.items() {
			r(item)
		}
	}
}

func stringOr(r rule) rule {
	return func(n node) {
		if !is[string](n) {
			r(n)
		}
	}
}

// encode marshals a value of this package's own making, which cannot fail.
func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
