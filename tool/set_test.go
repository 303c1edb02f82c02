package tool_test

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/internal/tooltest"
)

func newSet(t *testing.T, tools ...tool.Tool) *tool.Set {
	t.Helper()
	set, err := tool.NewSet(tools...)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func returning[Out any](name string, out Out, err error) tool.Tool {
	return tool.New(name, "", func(context.Context, struct{}) (Out, error) { return out, err })
}

// prepareCounter returns a call, permitted by p, that counts how often it runs.
func prepareCounter(t *testing.T, p *policy.Policy) (*tool.Call, *atomic.Int32) {
	t.Helper()
	runs := new(atomic.Int32)
	count := tool.New("count", "", func(context.Context, struct{}) (int32, error) { return runs.Add(1), nil })
	call, err := newSet(t, count).Prepare(p, "count", nil)
	if err != nil {
		t.Fatal(err)
	}
	return call, runs
}

func TestCallRunsOnce(t *testing.T) {
	call, runs := prepareCounter(t, policy.New())
	var wg sync.WaitGroup
	for range 8 {
		duplicate := *call
		wg.Go(func() { duplicate.Run(t.Context()) })
	}
	wg.Wait()
	if got := call.Run(t.Context()); !got.IsError || runs.Load() != 1 {
		t.Errorf("the tool ran %d times, and the last result is %+v", runs.Load(), got)
	}
}

func TestNarrowingStopsAPreparedCall(t *testing.T) {
	p := policy.New()
	call, runs := prepareCounter(t, p)
	p.Narrow(policy.Allow())
	want := tool.Errorf("tool 'count' is denied by the session tool policy")
	if diff := cmp.Diff(want, call.Run(t.Context())); diff != "" || runs.Load() != 0 {
		t.Errorf("the tool ran %d times; result (-want +got):\n%s", runs.Load(), diff)
	}
}

func TestZeroCallIsRefused(t *testing.T) {
	if got := new(tool.Call).Run(t.Context()); !strings.Contains(got.Content, policy.ErrBadWitness.Error()) {
		t.Errorf("got %+v", got)
	}
}

func TestPrepareRefusesByName(t *testing.T) {
	set := newSet(t, returning("a", "", nil), returning("b", "", nil), returning("c", "", nil))
	p := policy.New(policy.Allow("c", "a", "gone"))
	for _, tt := range []struct {
		name string
		is   error
		want string
	}{
		{"gone", tool.ErrUnknown, `tool "gone" is not available; you may call: a, c`},
		{"A", tool.ErrUnknown, `tool "A" is not available; you may call: a, c`},
		{"b", policy.ErrDenied, `tool 'b' is denied by the session tool policy`},
	} {
		if _, err := set.Prepare(p, tt.name, []byte("{")); !errors.Is(err, tt.is) || err.Error() != tt.want {
			t.Errorf("got  %v\nwant %s", err, tt.want)
		}
	}
}

func TestAllowedKeepsTheSetsOrder(t *testing.T) {
	tools := []tool.Tool{returning("b", "", nil), returning("a", "", nil), returning("c", "", nil)}
	set := newSet(t, tools...)
	clear(tools)
	for _, tt := range []struct {
		list policy.Allowlist
		want string
	}{{policy.Allow("c", "b", "x"), "bc"}, {policy.Allow(), ""}, {policy.Allowlist{}, "bac"}} {
		var got strings.Builder
		for _, allowed := range set.Allowed(tt.list) {
			got.WriteString(allowed.Name())
		}
		if got.String() != tt.want {
			t.Errorf("Allowed(%v) = %q, want %q", tt.list, got.String(), tt.want)
		}
	}
}

func TestNewSetReportsEveryMistake(t *testing.T) {
	a := returning("a", "", nil)
	_, err := tool.NewSet(a, a, a, tool.New[struct{}, string]("b", "", nil))
	want := "tool \"a\": the name is used more than once\ntool \"b\": its function is nil"
	if err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestMarksApplyToACopy(t *testing.T) {
	plain := echo[struct{}]()
	if marked := plain.ReadOnly().Strict(); !marked.IsReadOnly() || plain.IsReadOnly() {
		t.Error("only the copy should be read-only")
	}
	if got := tooltest.Call(t, plain, `{"x":1}`); got.IsError {
		t.Errorf("the original became strict: %s", got.Content)
	}
}

func TestResults(t *testing.T) {
	own := tool.Result{Content: "no", IsError: true, Structured: json.RawMessage(`1`)}
	panics := tool.New("t", "", func(context.Context, struct{}) (string, error) { panic("boom") })
	for name, tt := range map[string]struct {
		tool tool.Tool
		want tool.Result
	}{
		"text":          {returning("t", " a\n", nil), tool.Result{Content: " a\n"}},
		"result":        {returning("t", own, nil), own},
		"value":         {returning("t", []int{1}, nil), tool.Result{Content: "[1]", Structured: json.RawMessage("[1]")}},
		"silence":       {returning("t", "", nil), tool.Result{Content: "(no output)"}},
		"white space":   {returning("t", " \n", nil), tool.Result{Content: "(no output)"}},
		"silent error":  {returning("t", "", errors.New("")), tool.Errorf("(no output)")},
		"invalid UTF-8": {returning("t", "a\xffb", nil), tool.Result{Content: "a\uFFFDb"}},
		"file error":    {returning("t", "x", &fs.PathError{Op: "open", Path: "a", Err: syscall.ENOENT}), tool.Errorf("open a: no such file or directory")},
		"panic":         {panics, tool.Errorf("the tool panicked: boom")},
		"unencodable":   {returning("t", func() {}, nil), tool.Errorf("the tool ran, but its result cannot be encoded: json: unsupported type: func()")},
	} {
		if diff := cmp.Diff(tt.want, tooltest.Call(t, tt.tool, `{}`)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

type panicky struct{}

func (*panicky) Validate() error { panic("boom") }

func TestPanicInValidateIsContained(t *testing.T) {
	if got := tooltest.Call(t, echo[panicky](), `{}`); !got.IsError || !strings.Contains(got.Content, "panicked: boom") {
		t.Errorf("got %+v", got)
	}
}

func TestLongContentIsCutOnACharacter(t *testing.T) {
	fits := strings.Repeat("a", tool.MaxContent)
	if got := tooltest.Call(t, returning("t", fits, nil), `{}`); got.Content != fits {
		t.Error("content of exactly MaxContent bytes was changed")
	}
	for shift := range 4 {
		long := strings.Repeat("a", shift) + strings.Repeat("𝔽", tool.MaxContent)
		for _, subject := range []tool.Tool{returning("t", long, nil), returning("t", []string{long}, nil), returning("t", "", errors.New(long))} {
			got := tooltest.Call(t, subject, `{}`)
			if n := len(got.Content); n > tool.MaxContent || n <= tool.MaxContent-utf8.UTFMax || got.Structured != nil {
				t.Errorf("%d bytes of content and %d of JSON", n, len(got.Structured))
			}
			if !utf8.ValidString(got.Content) || !strings.Contains(got.Content, "𝔽\n\n(output truncated") {
				t.Errorf("the content ends %q", got.Content[len(got.Content)-60:])
			}
		}
	}
}

func TestToolsAreBuiltAndCalledConcurrently(t *testing.T) {
	type fresh struct {
		N int `json:"n" validate:"min=1"`
	}
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			if got := tooltest.Call(t, echo[fresh](), `{"n":1}`); got.Content != `{"n":1}` {
				t.Errorf("got %+v", got)
			}
		})
	}
	wg.Wait()
}
