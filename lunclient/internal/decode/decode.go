// Package decode reads JSON into structs the way that lun does, where
// encoding/json is too lenient: keys are case-sensitive and may not repeat.
// It finds every fault in one pass, and names each by its key.
package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"
)

// Unknown says what becomes of a key that has no field.
type Unknown bool

// The ways to treat an unknown key.
const (
	Ignore Unknown = false
	Refuse Unknown = true
)

// Into decodes as much of data as it can into the struct that target points to.
// A field is required unless its tag has an option, such as omitempty. Null is
// the same as absent. No fault quotes a value.
func Into(data []byte, target any, unknown Unknown) *Faults {
	d := decoder{unknown: unknown, faults: new(Faults)}
	var raw json.RawMessage
	if !utf8.Valid(data) {
		d.faults.Add("", "is not UTF-8")
	} else if err := json.Unmarshal(data, &raw); err != nil {
		d.faults.Add("", "is not JSON: %s%v", position(data, err), err)
	} else {
		d.value("", raw, reflect.ValueOf(target).Elem())
	}
	return d.faults
}

func position(data []byte, err error) string {
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return ""
	}
	return fmt.Sprintf("line %d: ", 1+bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n")))
}

type decoder struct {
	unknown Unknown
	faults  *Faults
}

func (d decoder) value(key string, raw json.RawMessage, v reflect.Value) {
	if custom, ok := reflect.TypeAssert[json.Unmarshaler](v.Addr()); ok {
		if err := custom.UnmarshalJSON(raw); err != nil {
			d.faults.Add(key, "is refused: %v", err)
		}
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.value(key, raw, v.Elem())
	case reflect.Struct:
		d.fields(key, d.members(key, raw), v)
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		members := d.members(key, raw)
		for _, name := range slices.Sorted(maps.Keys(members)) {
			item := reflect.New(v.Type().Elem()).Elem()
			d.value(Member(key, name), members[name], item)
			v.SetMapIndex(reflect.ValueOf(name), item)
		}
	case reflect.Slice:
		d.items(key, raw, v)
	default:
		if isNull(raw) || json.Unmarshal(raw, v.Addr().Interface()) != nil {
			d.faults.Add(key, "must be %s", describe(v.Kind()))
		}
	}
}

func (d decoder) items(key string, raw json.RawMessage, v reflect.Value) {
	const maxItems = 4096 // above every stated limit, and keeps a long array of nothing from filling memory
	if raw[0] != '[' {
		d.faults.Add(key, "must be an array")
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	in := json.NewDecoder(bytes.NewReader(raw))
	_, _ = in.Token() // the document is known to be valid
	for i := 0; in.More(); i++ {
		if i == maxItems {
			d.faults.Add(key, "has too many items")
			return
		}
		var item json.RawMessage
		_ = in.Decode(&item)
		v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
		d.value(Item(key, i), item, v.Index(i))
	}
}

func (d decoder) members(key string, raw json.RawMessage) map[string]json.RawMessage {
	if raw[0] != '{' {
		d.faults.Add(key, "must be an object")
		return nil
	}
	members := map[string]json.RawMessage{}
	in := json.NewDecoder(bytes.NewReader(raw))
	_, _ = in.Token() // the document is known to be valid
	for in.More() {
		token, _ := in.Token()
		name, _ := token.(string)
		var member json.RawMessage
		_ = in.Decode(&member)
		if _, repeated := members[name]; repeated {
			d.faults.Add(Member(key, name), "appears twice")
		}
		members[name] = member
	}
	return members
}

func (d decoder) fields(key string, members map[string]json.RawMessage, v reflect.Value) {
	for _, field := range reflect.VisibleFields(v.Type()) {
		name, _, optional := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			continue
		}
		raw, present := members[name]
		delete(members, name)
		switch {
		case optional && string(raw) == `""` && field.Type.Kind() == reflect.String:
			d.faults.Add(Member(key, name), "is empty: leave it out instead")
		case present && !isNull(raw):
			d.value(Member(key, name), raw, v.FieldByIndex(field.Index))
		case !optional:
			d.faults.Add(Member(key, name), "is required")
		}
	}
	if d.unknown == Refuse {
		for _, name := range slices.Sorted(maps.Keys(members)) {
			d.faults.Add(Member(key, name), "is not a known key")
		}
	}
}

func isNull(raw json.RawMessage) bool { return string(raw) == "null" }

func describe(kind reflect.Kind) string {
	switch kind {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	default:
		return "a natural number"
	}
}
