package args

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// maxProblems bounds how many problems one error lists.
const maxProblems = 8

// A decoder walks JSON text beside its shape. Unlike encoding/json, it tells
// absent from zero, matches names exactly, and knows the path of each problem.
type decoder struct {
	strict   bool
	problems []error
}

func (d *decoder) full() bool { return len(d.problems) >= maxProblems }

func (d *decoder) add(err error) {
	if !d.full() {
		d.problems = append(d.problems, err)
	}
}

// refuse records that the value at path breaks a demand, such as "is required".
func (d *decoder) refuse(path, demand string) { d.add(fmt.Errorf("'%s' %s", path, demand)) }

func (d *decoder) err() error {
	var all error
	for _, problem := range d.problems {
		if all != nil {
			problem = fmt.Errorf("%w; %w", all, problem)
		}
		all = problem
	}
	return all
}

// value stores data, which is valid JSON, in v.
func (d *decoder) value(s *shape, data json.RawMessage, v reflect.Value, path string) {
	if d.full() {
		return
	}
	if isNull(data) && s.kind != anything {
		d.refuse(path, "must not be null")
		return
	}
	for v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch s.kind {
	case anything, encoded, text:
		d.scalar(s, data, v, path)
	case boolean, number:
		d.scalar(s, unwrap(data), v, path)
	case integer:
		d.scalar(s, withoutZeroFraction(unwrap(data)), v, path)
	case list:
		d.list(s, unwrap(data), v, path)
	case dictionary:
		d.dictionary(s, unwrap(data), v, path)
	case object:
		d.object(s, unwrap(data), v, path)
	}
}

// withoutZeroFraction turns 20.0, which JSON Schema counts as an integer, into 20.
func withoutZeroFraction(data json.RawMessage) json.RawMessage {
	if whole, ok := bytes.CutSuffix(bytes.TrimRight(data, "0"), []byte(".")); ok {
		return whole
	}
	return data
}

func (d *decoder) scalar(s *shape, data json.RawMessage, v reflect.Value, path string) {
	reader := json.NewDecoder(bytes.NewReader(data))
	reader.UseNumber()
	err := reader.Decode(v.Addr().Interface())
	if err == nil {
		return
	}
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped || !decodesItself(s.typ) || s.typ == timeType {
		d.refuse(path, expectation(s, data))
	} else {
		d.refuse(path, fmt.Sprintf("is not valid: %.200s", err))
	}
}

func (d *decoder) list(s *shape, data json.RawMessage, v reflect.Value, path string) {
	var items []json.RawMessage
	if json.Unmarshal(data, &items) != nil {
		d.refuse(path, "must be an array")
		return
	}
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(s.typ, len(items), len(items)))
	} else if v.Len() != len(items) {
		d.refuse(path, "must have exactly "+count(fmt.Sprint(v.Len()), "item"))
		return
	}
	for i, item := range items {
		d.value(s.elem, item, v.Index(i), fmt.Sprintf("%s[%d]", path, i))
	}
}

func (d *decoder) dictionary(s *shape, data json.RawMessage, v reflect.Value, path string) {
	var members map[string]json.RawMessage
	if json.Unmarshal(data, &members) != nil {
		d.refuse(path, "must be an object")
		return
	}
	v.Set(reflect.MakeMap(s.typ))
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if isNull(members[key]) && s.elem.kind != anything && !d.strict {
			continue
		}
		elem := reflect.New(s.typ.Elem()).Elem()
		d.value(s.elem, members[key], elem, path+"["+printable(key)+"]")
		v.SetMapIndex(reflect.ValueOf(key).Convert(s.typ.Key()), elem)
	}
}

func (d *decoder) object(s *shape, data json.RawMessage, v reflect.Value, path string) {
	before := len(d.problems)
	members := d.members(data, s.keys, path)
	if members == nil {
		return
	}
	var checked []*field
	for _, f := range s.fields {
		switch member := members[f.name]; {
		case member != nil && !isNull(member):
			d.value(f.shape, member, v.FieldByIndex(f.index), join(path, f.name))
			checked = append(checked, f)
		case member != nil && d.strict: // already refused as null
		case f.required:
			d.refuse(join(path, f.name), "is required")
		case slices.ContainsFunc(f.rules, rule.conditional):
			checked = append(checked, f)
		}
	}
	// Each stage may rely on the one before it.
	if len(d.problems) == before {
		d.checkRules(s, checked, members, v, path)
	}
	if len(d.problems) == before {
		d.checkMethod(v, path)
	}
}

// members returns the members of an object with these known keys, or nil if
// data is not an object.
func (d *decoder) members(data json.RawMessage, known []string, path string) map[string]json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(data, &members) != nil {
		d.refuse(path, "must be an object")
		return nil
	}
	if !d.strict {
		return members
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		switch {
		case d.full():
			return members
		case !slices.Contains(known, key):
			d.refuse(join(path, printable(key)), "is an unknown field (known: "+strings.Join(known, ", ")+")")
		case isNull(members[key]):
			d.refuse(join(path, key), "must not be null")
		}
	}
	return members
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

// printable returns a key that a model chose, short and on one line.
func printable(key string) string {
	quoted := fmt.Sprintf("%.64q", key)
	return quoted[1 : len(quoted)-1]
}
