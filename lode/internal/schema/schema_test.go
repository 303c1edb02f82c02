package schema

import (
	"fmt"
	"strings"
	"testing"
)

func TestSchemasThatCannotWorkAreRefused(t *testing.T) {
	var doubling strings.Builder
	for i := range 30 {
		fmt.Fprintf(&doubling, `"d%d": {"allOf": [{"$ref": "#/$defs/d%d"}, {"$ref": "#/$defs/d%[2]d"}]},`, i, i+1)
	}
	for members, want := range map[string]string{
		`"$ref": "#"`: "without end",
		`"$ref": "#/$defs/d0", "$defs": {` + doubling.String() + `"d30": {}}`: "too many",
		`"properties": {"a": {"type": "strng"}}`:                              "not a type",
		`"$schema": "http://json-schema.org/draft-04/schema#"`:                "2020-12",
	} {
		if _, err := Compile([]byte(`{"type": "object", ` + members + `}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s: got %v, want %q", members, err, want)
		}
	}
}

func TestCheck(t *testing.T) {
	s, err := Compile([]byte(`{"$schema": "http://json-schema.org/draft-07/schema", "type": "object", "required": ["id"],
		"properties": {"id": {"type": "integer"}, "note": {"type": "string"}, "maybe": {"type": ["string", "null"]}, "child": {"$ref": "#"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for answer, want := range map[string]string{
		`{"id": 1, "maybe": null}`:                `{"id": 1, "maybe": null}`,
		`{"id": 12345678901234567, "note": null}`: `{"id":12345678901234567}`,
		`{"id": 1, "child": {"id": 2}}`:           `{"id": 1, "child": {"id": 2}}`,
		`{"id": 1, "child": {}}`:                  "",
		`{"id": null}`:                            "",
		strings.Repeat(`{"id": 1, "child": `, maxDepth) + `{"id": 1}` + strings.Repeat("}", maxDepth): "",
	} {
		if got, err := s.Check([]byte(answer)); (err != nil) != (want == "") || err == nil && string(got) != want {
			t.Errorf("%.60s: got %s, %v", answer, got, err)
		}
	}
}
