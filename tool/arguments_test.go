package tool_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/internal/tooltest"
)

// echo returns a tool whose result is its decoded arguments.
func echo[In any]() tool.Tool {
	return tool.New("echo", "Echo.", func(_ context.Context, in In) (In, error) { return in, nil })
}

type writeArgs struct {
	Path    string `json:"path" validate:"required"`
	Content string `json:"content"`
}

type item struct {
	Text   string `json:"text" validate:"max=3"`
	Status string `json:"status,omitempty" validate:"oneof=open done 'on hold'"`
}

type paging struct {
	Limit int `json:"limit,omitempty" validate:"min=1,max=500"`
}

type mixedArgs struct {
	paging
	Items  []item          `json:"items,omitempty" validate:"max=2"`
	Owner  item            `json:"owner,omitzero"`
	Tags   []string        `json:"tags,omitempty" validate:"unique,dive,min=2"`
	Env    map[string]int8 `json:"env,omitempty" validate:"dive,keys,alpha,endkeys,gt=0"`
	Pair   *[2]float64     `json:"pair,omitempty"`
	Flag   *bool           `json:"flag,omitempty"`
	ID     uint64          `json:"id,omitempty"`
	Any    any             `json:"any,omitempty"`
	Raw    json.RawMessage `json:"raw,omitempty"`
	When   time.Time       `json:"when,omitzero"`
	Addr   netip.Addr      `json:"addr,omitzero"`
	Data   []byte          `json:"data,omitempty"`
	Mail   string          `json:"mail,omitempty" validate:"omitempty,email"`
	Hidden string          `json:"-"`
}

type rangeArgs struct {
	Mode  string `json:"mode,omitempty"`
	Start int    `json:"from,omitempty" validate:"required_if=Mode range"`
	End   int    `json:"to,omitempty" validate:"gtefield=Start"`
}

var errTooLong = errors.New("'text' must be at most 4 bytes")

type note struct {
	Text string `json:"text" validate:"max=4"`
}

func (n note) Validate() error {
	if len(n.Text) > 4 {
		return errTooLong
	}
	return nil
}

type notes struct {
	Notes []*note `json:"notes"`
}

func TestAcceptedArguments(t *testing.T) {
	write, mixed := echo[writeArgs](), echo[mixedArgs]()
	for _, tt := range []struct {
		name     string
		tool     tool.Tool
		in, want string // want is the input itself if empty
	}{
		{"explicit empty text", write, `{"path":"a","content":""}`, ""},
		{"JSON in text stays text", write, `{"path":"20","content":"{\"a\":[1]}"}`, ""},
		{"markup is not escaped", write, `{"path":"a","content":"a < b && c"}`, ""},
		{"no text", mixed, ``, `{}`},
		{"blank", mixed, " \r\n", `{}`},
		{"null", mixed, ` null `, `{}`},
		{"empty string", mixed, `""`, `{}`},
		{"object in a string", mixed, `"{\"limit\":2}"`, `{"limit":2}`},
		{"number in a string", mixed, `{"limit":"20"}`, `{"limit":20}`},
		{"boolean in a string", mixed, `{"flag":"false"}`, `{"flag":false}`},
		{"array in a string", mixed, `{"items":" [{\"text\":\"1\"}]"}`, `{"items":[{"text":"1"}]}`},
		{"integer with a zero fraction", mixed, `{"limit":100.00}`, `{"limit":100}`},
		{"null is absent", mixed, `{"limit": null ,"owner":null,"env":{"a":null}}`, `{}`},
		{"unknown keys", mixed, `{"other":1,"LIMIT":2,"Hidden":"x"}`, `{}`},
		{"large integers", mixed, `{"id":18446744073709551615,"any":[9007199254740993,null],"raw":123456789012345678901234567890}`, ""},
		{"any keeps a string", mixed, `{"any":"20"}`, ""},
		{"encoded types", mixed, `{"when":"2026-01-02T03:04:05Z","addr":"192.0.2.1","data":"aGk="}`, ""},
		{"omitempty admits a zero", mixed, `{"mail":""}`, `{}`},
		{"length counts characters", mixed, `{"owner":{"text":"∀∃λ","status":"on hold"}}`, ""},
		{"condition not met", echo[rangeArgs](), `{"mode":"all"}`, ""},
		{"strict admits null inside any", mixed.Strict(), `{"any":{"a":null}}`, ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if tt.want == "" {
				tt.want = tt.in
			}
			want := tool.Result{Content: tt.want, Structured: json.RawMessage(tt.want)}
			if diff := cmp.Diff(want, tooltest.Call(t, tt.tool, tt.in)); diff != "" {
				t.Errorf("result (-want +got):\n%s", diff)
			}
		})
	}
}

func TestRefusedArguments(t *testing.T) {
	write, mixed, ranged := echo[writeArgs](), echo[mixedArgs](), echo[rangeArgs]()
	for _, tt := range []struct {
		tool     tool.Tool
		in, want string
	}{
		{write, `{"path":"a"}`, `'content' is required`},
		{write, `{"path":"a","content":null}`, `'content' is required`},
		{write, `{"path":"a","Content":"x"}`, `'content' is required`},
		{write, `{"path":"","content":"x"}`, `'path' must not be empty`},
		{write, `{"path":1}`, `'path' must be a string; 'content' is required`},
		{write, `[]`, `they must be a JSON object`},
		{write, `"hello"`, `they must be a JSON object`},
		{write, `{"path":"A.lean","content":"def`, `not valid JSON (unexpected end of JSON input); the call was cut off or malformed, and did not run`},
		{write, `{}{}`, `not valid JSON (invalid character '{' after top-level value); the call was cut off or malformed, and did not run`},
		{mixed, `{"limit":0}`, `'limit' must be at least 1`},
		{mixed, `{"limit":1.5}`, `'limit' must be an integer`},
		{mixed, `{"limit":"null"}`, `'limit' must be an integer`},
		{mixed, `{"limit":""}`, `'limit' must be an integer`},
		{mixed, `{"id":-1}`, `'id' must be an integer from 0 to 18446744073709551615`},
		{mixed, `{"flag":"yes"}`, `'flag' must be true or false`},
		{mixed, `{"items":{}}`, `'items' must be an array`},
		{mixed, `{"items":[null,3]}`, `'items[0]' must not be null; 'items[1]' must be an object`},
		{mixed, `{"items":[{"text":""},{}]}`, `'items[1].text' is required`},
		{mixed, `{"items":[{"text":"","status":"x"}]}`, `'items[0].status' must be one of: open, done, on hold`},
		{mixed, `{"items":[{"text":""},{"text":""},{"text":""}]}`, `'items' must have at most 2 items`},
		{mixed, `{"owner":{"text":"four"}}`, `'owner.text' must have at most 3 characters`},
		{mixed, `{"tags":["ab","c"]}`, `'tags[1]' must have at least 2 characters`},
		{mixed, `{"tags":["ab","ab"]}`, `'tags' must not contain duplicates`},
		{mixed, `{"env":{"a":0}}`, `'env[a]' must be more than 0`},
		{mixed, `{"env":{"a":200}}`, `'env[a]' must be an integer from -128 to 127`},
		{mixed, `{"env":{"a\nb":1}}`, `'env[a\nb]' must satisfy the rule "alpha"`},
		{mixed, `{"pair":[1]}`, `'pair' must have exactly 2 items`},
		{mixed, `{"pair":[1,true]}`, `'pair[1]' must be a number`},
		{mixed, `{"when":"today"}`, `'when' must be a date and time such as 2006-01-02T15:04:05Z`},
		{mixed, `{"addr":1}`, `'addr' must be a string`},
		{mixed, `{"data":"!"}`, `'data' must be a base64 string`},
		{mixed, `{"mail":"x"}`, `'mail' must satisfy the rule "email"`},
		{ranged, `{"mode":"range"}`, `'from' is required when 'mode' is range`},
		{ranged, `{"from":3,"to":2}`, `'to' must be at least 'from'`},
		{echo[note](), `{"text":"∀∃"}`, `'text' must be at most 4 bytes`},
		{echo[notes](), `{"notes":[{"text":"∀∃"}]}`, `'notes[0]': 'text' must be at most 4 bytes`},
		{write.Strict(), `{"path":"a","content":"","Path":"b"}`, `'Path' is an unknown field (known: path, content)`},
		{mixed.Strict(), `{"limit":null}`, `'limit' must not be null`},
		{mixed.Strict(), `{"env":{"a":null}}`, `'env[a]' must not be null`},
		{mixed.Strict(), `{"items":[{"text":"","x":1}]}`, `'items[0].x' is an unknown field (known: text, status)`},
		{rawEcho(), `[1]`, `they must be a JSON object`},
		{rawEcho().Strict(), `{"a":null,"b":1}`, `'a' must not be null; 'b' is an unknown field (known: a)`},
	} {
		t.Run(tt.in, func(t *testing.T) {
			_, err := newSet(t, tt.tool).Prepare(policy.New(), "echo", []byte(tt.in))
			if want := "invalid arguments: " + tt.want; !errors.Is(err, tool.ErrArguments) || err.Error() != want {
				t.Errorf("got  %v\nwant %s", err, want)
			}
		})
	}
}

func TestValidateErrorIsWrapped(t *testing.T) {
	_, err := newSet(t, echo[notes]()).Prepare(policy.New(), "echo", []byte(`{"notes":[{"text":"∀∃"}]}`))
	if !errors.Is(err, errTooLong) {
		t.Errorf("got %v, want it to wrap %v", err, errTooLong)
	}
}

func TestArgumentErrorsStayShort(t *testing.T) {
	for _, in := range []string{
		`{"tags":[` + strings.Repeat("1,", 5000) + `1]}`,
		`{"` + strings.Repeat("k", 50000) + `":1}`,
		`{"addr":"` + strings.Repeat("k", 50000) + `"}`,
	} {
		if got := tooltest.Call(t, echo[mixedArgs]().Strict(), in); !got.IsError || len(got.Content) > 500 {
			t.Errorf("%.20s…: IsError is %t, with %d bytes", in, got.IsError, len(got.Content))
		}
	}
}

func rawEcho() tool.Tool {
	return tool.Raw("echo", "Echo.", json.RawMessage(`{"type":"object","properties":{"a":{}}}`),
		func(_ context.Context, arguments json.RawMessage) (tool.Result, error) {
			return tool.Result{Content: string(arguments)}, nil
		})
}

func TestRawReceivesAnObject(t *testing.T) {
	for in, want := range map[string]string{
		``:                                `{}`,
		`null`:                            `{}`,
		`"{\"a\":1}"`:                     `{"a":1}`,
		`{"b":9007199254740993,"a":null}`: `{"b":9007199254740993,"a":null}`,
	} {
		if got := tooltest.Call(t, rawEcho(), in); got.Content != want {
			t.Errorf("%s: got %s, want %s", in, got.Content, want)
		}
	}
}
