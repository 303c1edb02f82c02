package tool_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
	"pgregory.net/rapid"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/tool"
)

func TestMain(m *testing.M) {
	// Defaults, which the command line can still override.
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "2000")
	os.Exit(m.Run())
}

func parse(t *testing.T, text []byte) (value any) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func TestSchema(t *testing.T) {
	type described struct {
		paging
		Name     *string         `json:"name" jsonschema_description:"One, two."`
		Kinds    []int           `json:"kinds" validate:"omitempty,min=1,dive,oneof=1 2"`
		Forced   string          `json:"forced,omitempty" validate:"required"`
		Wait     time.Duration   `json:"wait,omitzero" validate:"lt=1s"`
		Count    uint            `json:"count,omitempty"`
		Any      any             `json:"any,omitempty"`
		Raw      json.RawMessage `json:"raw,omitempty"`
		Addr     netip.Addr      `json:"addr,omitzero"`
		Excluded func()          `json:"-"`
	}
	for name, tt := range map[string]struct {
		tool tool.Tool
		want string
	}{
		"no fields": {echo[struct{}](), `{"type":"object","properties":{}}`},
		"tags": {echo[described](), `{"type":"object","required":["name","forced"],"properties":{
			"limit":{"type":"integer","minimum":1,"maximum":500},
			"name":{"type":"string","description":"One, two."},
			"kinds":{"type":"array","minItems":1,"items":{"type":"integer","enum":[1,2]}},
			"forced":{"type":"string","minLength":1},
			"wait":{"type":"integer","exclusiveMaximum":1000000000},
			"count":{"type":"integer","minimum":0},
			"any":{},"raw":{},"addr":{"type":"string"}}}`},
		"strict": {echo[notes]().Strict(), `{"type":"object","additionalProperties":false,"required":["notes"],"properties":{
			"notes":{"type":"array","items":{"type":"object","additionalProperties":false,"required":["text"],
				"properties":{"text":{"type":"string","maxLength":4}}}}}}`},
	} {
		if diff := cmp.Diff(parse(t, []byte(tt.want)), parse(t, tt.tool.Schema())); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestSchemaCannotBeChangedFromOutside(t *testing.T) {
	want := string(echo[note]().Schema())
	clear(echo[note]().Schema())
	if got := string(echo[note]().Schema()); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// An independent JSON Schema validator is the judge of what the schema says.
func TestSchemaAndChecksAgree(t *testing.T) {
	type args struct {
		Name  string             `json:"name" validate:"required,lt=4"`
		Size  *uint              `json:"size,omitempty" validate:"lte=2"`
		Ratio float64            `json:"ratio,omitempty" validate:"gt=0,lt=1.5"`
		Items []item             `json:"items,omitempty" validate:"min=1,max=2"`
		Codes []string           `json:"codes,omitempty" validate:"unique,dive,len=1"`
		Grid  map[string][]int64 `json:"grid,omitempty" validate:"max=1,dive,gt=0,dive,gte=1"`
	}
	word := oneOf("", "a", "λ", "∀∃λ", "open", "on hold")
	number := oneOf(-1, 0, 1, 1.5, 2, 3, true)
	fields := map[string]*rapid.Generator[any]{
		"size": number, "ratio": number, "codes": arrayOf(word), "unknown": word,
		"items": arrayOf(objectOf("text", word, map[string]*rapid.Generator[any]{"status": word, "unknown": word})),
		"grid":  objectOf("a", arrayOf(number), map[string]*rapid.Generator[any]{"b": arrayOf(number)}),
	}
	for _, subject := range []tool.Tool{echo[args](), echo[args]().Strict()} {
		var schema jsonschema.Schema
		if err := json.Unmarshal(subject.Schema(), &schema); err != nil {
			t.Fatal(err)
		}
		judge, err := schema.Resolve(nil)
		if err != nil {
			t.Fatal(err)
		}
		set, verdicts := newSet(t, subject), map[bool]int{}
		rapid.Check(t, func(rt *rapid.T) {
			text, _ := json.Marshal(objectOf("name", word, fields).Draw(rt, "arguments"))
			_, got := set.Prepare(policy.New(), "echo", text)
			if want := judge.Validate(parse(t, text)); (got == nil) != (want == nil) {
				rt.Fatalf("%s\nthe tool says: %v\nits schema says: %v", text, got, want)
			}
			verdicts[got == nil]++
		})
		if len(verdicts) != 2 {
			t.Errorf("the inputs were not both valid and invalid: %v", verdicts)
		}
	}
}

func oneOf(values ...any) *rapid.Generator[any] { return rapid.SampledFrom(values) }

func arrayOf(elem *rapid.Generator[any]) *rapid.Generator[any] {
	return rapid.SliceOfN(elem, 0, 3).AsAny()
}

// objectOf draws objects that mostly have the main key, and at most one other,
// so that one fault seldom hides another.
func objectOf(main string, value *rapid.Generator[any], others map[string]*rapid.Generator[any]) *rapid.Generator[any] {
	return rapid.Custom(func(t *rapid.T) any {
		object := map[string]any{}
		if rapid.IntRange(0, 9).Draw(t, "omit") < 9 {
			object[main] = value.Draw(t, main)
		}
		if rapid.Bool().Draw(t, "more") {
			key := rapid.SampledFrom(slices.Sorted(maps.Keys(others))).Draw(t, "key")
			object[key] = others[key].Draw(t, key)
		}
		return object
	})
}

type (
	tree struct {
		Children []tree `json:"children"`
	}
	loop map[string]loop
	// holder puts T in a field.
	holder[T any] struct {
		Value T `json:"value,omitempty"`
	}
	misspelt struct {
		Name string `json:"name" validate:"omitempty,requird"`
	}
)

func TestDefinitionErrors(t *testing.T) {
	nothing := func(context.Context, struct{}) (string, error) { return "", nil }
	raw := func(schema string) tool.Tool {
		return tool.Raw("raw", "", json.RawMessage(schema), func(context.Context, json.RawMessage) (tool.Result, error) {
			return tool.Result{}, nil
		})
	}
	for _, tt := range []struct {
		tool tool.Tool
		want string
	}{
		{tool.Tool{}, "the zero Tool"},
		{tool.Tool{}.Strict().ReadOnly(), "the zero Tool"},
		{tool.New("", "", nothing), "a name must be"},
		{tool.New("a.b", "", nothing), "a name must be"},
		{tool.New("a\n", "", nothing), "a name must be"},
		{tool.New(strings.Repeat("a", 65), "", nothing), "a name must be"},
		{tool.New[struct{}, string]("a", "", nil), "function is nil"},
		{raw(``), "not valid JSON"},
		{raw(`{"type":"string"}`), `"type":"object"`},
		{echo[string](), "plain struct, not string"},
		{echo[any](), "plain struct"},
		{echo[*note](), "plain struct"},
		{echo[time.Time](), "plain struct"},
		{echo[tree](), "contains itself"},
		{echo[holder[loop]](), "contains itself"},
		{echo[holder[[]chan int]](), "field Value: the type chan int"},
		{echo[holder[complex128]](), "not supported"},
		{echo[holder[fmt.Stringer]](), "not supported"},
		{echo[holder[map[int]string]](), "not supported"},
		{echo[struct{ *paging }](), "embed a struct by value"},
		{echo[struct {
			paging
			Other int `json:"limit"`
		}](), `"limit" is used twice`},
		{echo[misspelt](), `field Name: bad validate rule "requird"`},
		{echo[holder[map[string][]*misspelt]](), `field Value: field Name: bad validate rule "requird"`},
		{echo[struct {
			N []int `validate:"omitempty,dive,min=one"`
		}](), `bad validate rule "min=one"`},
		{echo[struct {
			N *bool `validate:"omitempty,max=1"`
		}](), `bad validate rule "max=1"`},
		{echo[struct {
			N int `validate:"omitempty,dive"`
		}](), "cannot dive"},
		{echo[struct {
			N any `validate:"max=1"`
		}](), "use a Validate method"},
		{echo[struct {
			N int `validate:"required_with=Gone"`
		}](), "there is no field Gone"},
	} {
		err := tt.tool.Err()
		if err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("Err() = %v, want it to contain %q", err, tt.want)
		}
		if _, err := tool.NewSet(tt.tool); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("NewSet: %v, want it to contain %q", err, tt.want)
		}
		if schema := tt.tool.Schema(); schema != nil {
			t.Errorf("%v: yet the schema is %s", err, schema)
		}
	}
}

func TestKnownTypeIsNotExaminedAgain(t *testing.T) {
	if allocs := testing.AllocsPerRun(100, func() { echo[mixedArgs]() }); allocs > 10 {
		t.Errorf("New made %v allocations for a type that it had seen", allocs)
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		echo[mixedArgs]()
	}
}
