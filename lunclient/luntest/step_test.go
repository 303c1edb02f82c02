package luntest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

type stepResult struct {
	Changed           []nodeReply
	State, NextCallAt json.RawMessage
	Log               string
}

// String lists the changes as node=outcome, then the log and the next call.
func (r stepResult) String() string {
	var words []string
	for _, n := range r.Changed {
		switch {
		case n.Error != nil:
			words = append(words, fmt.Sprintf("%d=error(%.13s)", n.ID, *n.Error))
		case n.Skipped != nil:
			words = append(words, fmt.Sprintf("%d=skipped(%d)", n.ID, *n.Skipped))
		default:
			words = append(words, fmt.Sprintf("%d=%s", n.ID, n.Output))
		}
	}
	return strings.Join(append(words, fmt.Sprintf("%v next=%s", strings.Fields(r.Log), r.NextCallAt)), " ")
}

func counting(from, to int) (changes string) {
	for i := from; i < to; i++ {
		changes += fmt.Sprintf("1=%d ", i)
	}
	return changes
}

func testGraphs(t *testing.T, s *Server, route string) {
	t.Helper()
	type step struct{ body, want string }
	states := map[string]string{}
	for graph, steps := range map[string][]step{
		"bill": {
			{`"inputs": {}`, `2=250 [] next=null`},
			{`"inputs": {"item": {"qty": 2, "cents": 3}}`, `0={"cents":3,"qty":2} 1=6 3=256 [6+250] next=null`},
			{`"inputs": {"item": {"cents": 3, "qty": 2}}`, `[] next=null`},
			{`"inputs": {"item": {"cents": 2, "qty": 3}}`, `0={"cents":2,"qty":3} [6+250] next=null`},
			{`"inputs": {"item": {"cents": 2, "qty": 0}}`, `0={"cents":2,"qty":0} 1=error(empty line) 3=skipped(1) [] next=null`},
			{`"inputs": {"item": 7}, "recoverInputs": true`, `0=error(cannot decode) 1=skipped(0) [] next=null`},
		},
		"sum": {
			{`"inputs": {"a": 1, "B": 2}`, `1=2 0=1 2=3 [1+2] next=null`},
			{`"inputs": {"a": 10, "B": 20}`, `1=20 2=21 0=10 2=30 [1+20 10+20] next=null`},
			{`"inputs": {"B": 9007199254740993}`, `1=9007199254740993 2=9007199254741003 [10+9007199254740993] next=null`},
			{`"inputs": {"a": null}`, `0=null 2=error(cannot decode) [] next=null`},
			{`"inputs": {"a": null}`, `[] next=null`},
		},
		"drip": {
			{`"now": 0, "inputs": {"xs": [1, 2, 3]}`, `0=[1,2,3] 1=1 2=2 [1+1] next=1000`},
			{`"now": 999`, `[] next=1000`},
			{`"now": 5000`, `1=2 2=4 [2+2] next=6000`},
			{`"now": 5500, "inputs": {"xs": [7]}`, `0=[7] 1=7 2=14 [7+7] next=6500`},
			{`"now": 6500`, `[] next=null`},
		},
		"burst": {
			{`"now": 5, "inputs": {"n": 600}`, `0=600 ` + counting(0, 257) + `[] next=5`},
			{`"now": 6`, counting(257, 513) + `[] next=6`},
			{`"now": 7, "inputs": {"n": 2}`, `0=2 1=0 1=1 [] next=null`},
		},
		"clock": {
			{`"now": 10`, `0=0 1=error(a producer's ) [] next=510`},
			{`"now": 510`, `0=1 [] next=1010`},
		},
	} {
		states[graph] = "null"
		for _, c := range steps {
			body := fmt.Sprintf(`{"state": %s, %s, %s}`, states[graph], c.body, granted)
			got := decode[stepResult](t, expect(t, s, route+graph, body, http.StatusOK, `"nodes":[`))
			if got.String() != c.want {
				t.Errorf("%s %s\n got %s\nwant %s", graph, c.body, got, c.want)
			}
			states[graph] = string(got.State)
		}
	}

	first := expect(t, s, route+"sum", `{"now": 3, "inputs": {"a": 1}}`, http.StatusOK,
		`{"nodes":[{"id":0,"input":"a","output":1},{"id":1,"input":"B"},{"id":2,"function":"plus","args":[0,1]}],`+
			`"changed":[{"id":0,"input":"a","output":1,"timestamp":3}],`)
	kept := string(decode[stepResult](t, first).State)
	expect(t, s, route+"sum", `{"inputs": {"B": 1}, "state": `+kept+`}`, http.StatusOK, "permission denied: Trace")
	for body, fragment := range map[string]string{
		`{"inputs": {"c": 1}}`: "inputs.c", `{"inputs": []}`: "inputs must", `{"state": {}}`: "state must",
		`{"now": null}`: "now must", `{"now": -1}`: "now must", `{"now": 1.5}`: "now must",

		`{"now": 2, "state": ` + kept + `}`: "now must not precede",
		`{"state": ` + states["drip"] + `}`: "state must",

		`{"state": ` + strings.Replace(kept, `"output":1`, `"output":2`, 1) + `}`: "state must",
	} {
		expect(t, s, route+"sum", body, http.StatusBadRequest, fragment)
	}
	expect(t, s, route+"bill", `{"inputs": {"item": 7}}`, http.StatusBadRequest, "inputs.item must have the type Item")
}
