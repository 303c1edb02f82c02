package lun_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/lunclient/luntest"
	"github.com/lode-agent/lode/tool/internal/tooltest"
	"github.com/lode-agent/lode/tool/lun"
)

func TestNoBodyAddsAuthority(t *testing.T) {
	t.Parallel()
	const more = `{"effects":["HTTP"],"domains":["example.com"]}`
	lent, err := lunclient.NewExecution(lunclient.Bounds{
		Policy: lunclient.Policy{Effects: []string{"Trace"}}, Binding: lunclient.Binding{Org: "o", User: "u", Graph: "g"},
		Functions: []string{"f"}, Graphs: []string{"g"},
	})
	if err != nil {
		t.Fatal(err)
	}
	var refused []string
	for _, key := range []string{"policy", "Policy", `\u0070olicy`, "binding", "connectors", "state", "now", "recoverInputs", "liaisonUrl", "_runtime"} {
		body := fmt.Sprintf(`{"%s":%s}`, key, more)
		refused = append(refused, `"kind":"function","name":"f","body":`+body, `"kind":"graph","name":"g","body":`+body,
			fmt.Sprintf(`"kind":"function","name":"f","body":%q`, body))
	}
	refused = append(refused, `"kind":"function","name":"../graphs/g"`, `"kind":"function","name":"f?policy=1"`)
	asData := []string{
		`"kind":"function","name":"f","body":{"input":{"policy":` + more + `}}`,
		`"kind":"function","name":"f","body":{"input":"1,\"policy\":{}"}`,
		`"kind":"function","name":"f","body":{"inputs":[{"binding":{"user_id":"v"}}]}`,
		`"kind":"graph","name":"g","body":{"inputs":{"policy":` + more + `,"state":1,"\"},\"now":1}}`,
	}

	for _, c := range []struct {
		execution *lunclient.Execution
		authority string
		refused   []string
	}{
		{nil, "", []string{}},
		{lent, `{"domains":[],"effects":["Trace"]}{"graph_id":"g","org_id":"o","user_id":"u"}{}`, []string{`"kind":"function","name":"g"`, `"kind":"graph","name":"f"`}},
	} {
		server := luntest.New(t, luntest.Options{WithoutLean: true})
		built := lun.Built{ID: strings.Repeat("a", 64)}
		opts := session(t, server.URL, &lun.Builds{Last: built, Ready: built})
		if c.execution != nil {
			opts.Execution = func() (*lunclient.Limits, *lunclient.Execution) { return new(lunclient.NewLimits(lent)), lent }
		}
		for _, args := range slices.Concat(refused, c.refused) {
			if got := tooltest.Call(t, lun.Call(opts), "{"+args+"}"); !got.IsError || len(server.Requests()) > 0 {
				t.Fatalf("%s was sent, and gave %s", args, got.Content)
			}
		}
		for i, args := range asData {
			tooltest.Call(t, lun.Call(opts), "{"+args+"}")
			sent := server.Requests()[i]
			var body map[string]json.RawMessage
			if err := json.Unmarshal(sent.Body, &body); err != nil {
				t.Fatal(err)
			}
			maps.DeleteFunc(body, func(key string, _ json.RawMessage) bool {
				return slices.Contains([]string{"input", "inputs", "policy", "binding", "connectors"}, key)
			})
			if len(body) > 0 || string(slices.Concat(sent.Policy, sent.Binding, sent.Connectors)) != c.authority {
				t.Errorf("%s was sent as %s", args, sent.Body)
			}
		}
	}
}
