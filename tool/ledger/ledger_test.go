package ledger_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/tool/ledger"
)

func TestMatch(t *testing.T) {
	for _, test := range []struct {
		pattern, name string
		want          bool
	}{
		{"a.b", "a.b", true},
		{"a.b", "aXb", false},
		{"a", "a.b", false},
		{"b", "a.b", false},
		{"", "a", false},
		{"*", "", true},
		{"a.*", "a.b.c", true},
		{"*_sorted", "größe_sorted", true},
		{"a*a", "a", false},
		{"a*b*b", "abxb", true},
		{"a*b*b", "ab", false},
		{"a**", "a\n\xff", true},
	} {
		if got := ledger.Match([]string{test.pattern}, test.name); got != test.want {
			t.Errorf("Match(%q, %q) = %v", test.pattern, test.name, got)
		}
	}
}

func TestGrantsLiftOnlyWhatTheyName(t *testing.T) {
	violation := func(rule ledger.Rule, name string, needs ledger.Grants) ledger.Violation {
		return ledger.Violation{Entry: ledger.Entry{Name: name}, Rule: rule, Needs: needs}
	}
	meaning := violation(ledger.RuleMeaning, "thm", ledger.Grants{Change: []string{"f", "g"}})
	swap := violation(ledger.RuleAssumption, "f", ledger.Grants{Assume: []string{"f"}})
	all := []string{"*"}
	for name, test := range map[string]struct {
		grants    ledger.Grants
		violation ledger.Violation
		want      bool
	}{
		"every definition":       {ledger.Grants{Change: []string{"f", "g"}}, meaning, true},
		"one definition of two":  {ledger.Grants{Change: []string{"f"}}, meaning, false},
		"the theorem itself":     {ledger.Grants{Change: []string{"thm"}}, meaning, true},
		"the assumption":         {ledger.Grants{Assume: []string{"f"}}, swap, true},
		"another kind of grant":  {ledger.Grants{Change: all, Allow: all}, swap, false},
		"what nothing can allow": {ledger.Grants{Change: all, Assume: all, Allow: all}, violation(ledger.RuleKernel, "f", ledger.Grants{}), false},
	} {
		l := ledger.Ledger{Violations: []ledger.Violation{test.violation}}
		if l.Lift(test.grants.Cover); l.Passed() != test.want || len(l.Granted)+len(l.Violations) != 1 {
			t.Errorf("%s: got %+v, want passed to be %v", name, l, test.want)
		}
	}
}

func TestString(t *testing.T) {
	var many []ledger.Entry
	for i := range 10 {
		many = append(many, ledger.Entry{Name: fmt.Sprint("t", i)})
	}
	for want, l := range map[string]ledger.Ledger{
		"":                                   {},
		"Proved none; no statement changed.": {Compared: true},
		"Proved 10: t0, t1, t2, t3, t4, t5, t6, t7, and 2 more; removed 1: t0.": {Compared: true, Proved: many, Removed: many[:1]},
		"Tests changed 1: a_test.go. The base fails too.":                       {Tests: []string{"a_test.go"}, Notes: []string{"The base fails too."}},
		"Still open 1: a\ufffd[2K b\ufffd.":                                     {Open: []ledger.Entry{{Name: "a\x1b[2K\r\nb\u202e"}}},
	} {
		if got := l.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRefusalIsBounded(t *testing.T) {
	l := ledger.Ledger{Violations: make([]ledger.Violation, 100)}
	if lines := strings.Split(l.Refusal(), "\n"); len(lines) != 31 || lines[30] != "- And 70 more." {
		t.Errorf("got %q", lines)
	}
}

func TestMarkdownSetsTheRepositorysTextAsCode(t *testing.T) {
	e := ledger.Entry{Name: "a` @all", File: "A.lean", Line: 3, Before: "x\n# y", After: "z"}
	l := ledger.Ledger{
		Level: ledger.Strict, Compared: true, Changed: []ledger.Entry{e},
		Violations: []ledger.Violation{{Entry: ledger.Entry{File: "A.lean"}, Rule: ledger.RuleBuilds, Detail: "bad\n```\n- [link](x)"}},
	}
	want := strings.ReplaceAll(`## Refused (strict)

''''text
- A.lean: [builds] bad
  '''
  - [link](x)
''''

'' Proved none; statement changed 1: a' @all. ''

### Statement changed (1)

- '' a' @all '', 'A.lean:3', was 'x # y', now 'z'
`, "'", "`")
	if diff := cmp.Diff(want, l.Markdown()); diff != "" {
		t.Error(diff)
	}
}
