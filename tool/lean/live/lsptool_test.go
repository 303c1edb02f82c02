package live

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lode-agent/lode/tool/internal/tooltest"
)

// lsp calls the tool with what follows "operation": in its arguments.
func (p project) lsp(arguments string) string {
	p.t.Helper()
	result := tooltest.Call(p.t, LSP(p.Server), `{"operation":`+arguments+`}`)
	if result.IsError || strings.Contains(result.Content, p.ws.Root) {
		p.t.Errorf("%s: %s", arguments, result.Content)
	}
	return result.Content
}

func TestLSPOperations(t *testing.T) {
	t.Parallel() // so it comes last, when Lean has had time to load its index
	p := warmProject(t)
	p.write("Demo/Shop.lean", "namespace Shop\n/-- Half of a / b. -/\ndef halved (a b : Nat) := a / b / 2\nend Shop\n")
	const file = `"path":"Demo/Café au lait.lean"`
	p.write("Demo/Café au lait.lean", "import Demo.Shop\ndef f (𝓧 : Nat) := 𝓧 + y\ndef g := Shop.halved 1 2\n"+
		"example : True := by\n  trivial\n#check List.ma\n#check Shop.halved 1 \n#eval IO.currentDir\n")
	at := func(operation string, line, character int) string {
		return p.lsp(fmt.Sprintf(`%q,%s,"line":%d,"character":%d`, operation, file, line, character))
	}
	mentions(t, p.lsp(`"diagnostics",`+file), `{"operation":"diagnostics",`+file+`,"positionEncoding":"utf-16","result":[`+
		`{"range":{"start":{"line":1,"character":25},"end":{"line":1,"character":26}},"severity":1,"message":"Unknown identifier`)
	mentions(t, p.lsp(`"diagnostics","path":"Demo/Shop.lean"`), `"result":[]}`)
	mentions(t, at("hover", 1, 20), "𝓧 : Nat", `"range":{"start":{"line":1,"character":20},"end":{"line":1,"character":22}}`)
	mentions(t, at("hover", 2, 15), "Half of a / b.")
	mentions(t, at("hover", 8, 0), `"result":null}`)
	mentions(t, at("goals", 4, 2), "\"result\":{\"rendered\":\"```lean\\n⊢ True\\n```\",\"goals\":[\"⊢ True\"]}")
	mentions(t, at("goals", 4, 9), `{"rendered":"no goals","goals":[]}`)
	mentions(t, at("goals", 2, 0), `"result":null}`)
	mentions(t, at("signature_help", 6, 21), `(b : Nat)`)
	mentions(t, p.lsp(`"document_symbols","path":"Demo/Shop.lean"`), `"name":"Shop","kind":3,"depth":0`, `"name":"halved","kind":6,"depth":1`)
	mentions(t, at("definition", 2, 15), `{"locations":[{"path":"lean/Demo/Shop.lean","projectPath":"Demo/Shop.lean","range":{"start":{"line":2,"character":4}`)
	mentions(t, at("definition", 1, 13), `{"locations":[],"omitted":1}`, "lean_search")
	mentions(t, at("references", 2, 15), `"lean/Demo/Shop.lean"`, `"start":{"line":2,"character":9}`, `"start":{"line":6,"character":7}`)
	mentions(t, p.lsp(`"workspace_symbols","query":"Shop.halved"`), `"name":"Shop.halved"`, `"path":"Demo/Shop.lean"`)

	var completion struct{ Result CompletionResult }
	succeed(t, json.Unmarshal([]byte(at("completion", 5, 14)), &completion))
	if got := completion.Result; len(got.Items) != 100 || !got.Truncated || !strings.HasPrefix(got.Items[0].Label, "ma") || got.Items[0].Detail == "" {
		t.Errorf("completion: %+v", got)
	}
}

func TestLSPRefusesBadCallsBeforeStartingLean(t *testing.T) {
	p := doubleProject(t, Options{})
	p.write("A.lean", "def 𝓧 := 1\r\n")
	p.write("Big.lean", strings.Repeat(" ", maxFileBytes+1))
	p.write("Latin.lean", "\xe9")
	p.write("Dir.lean/x", "")
	p.write(".lake/Hidden.lean", "")
	outside := filepath.Join(t.TempDir(), "Out.lean")
	succeed(t, os.WriteFile(outside, nil, 0o600))
	succeed(t, os.Symlink(outside, p.absolute("Out.lean")))
	succeed(t, os.Symlink(".lake/Hidden.lean", p.absolute("Link.lean")))
	succeed(t, syscall.Mkfifo(p.absolute("Pipe.lean"), 0o600))

	cases := map[string]string{
		`"rename","path":"A.lean"`:                        "operation",
		`"diagnostics","path":"A.lean","line":0`:          "takes no line",
		`"diagnostics","path":"A.lean","line":null`:       "line",
		`"diagnostics","path":"A.lean","command":"x"`:     "command",
		`"diagnostics","path":"A.lean","query":"x"`:       "takes no query",
		`"workspace_symbols"`:                             "needs query",
		`"hover","path":"A.lean","line":0`:                "needs line and character",
		`"hover","path":"A.lean","line":-1,"character":0`: "line",
		`"hover","path":"A.lean","line":2,"character":0`:  "lsp: line 2 is past the end",
		`"hover","path":"A.lean","line":0,"character":5`:  "splits a surrogate pair",
		`"hover","path":"A.lean","line":0,"character":12`: "past the end of line 0, which has 11",
	}
	for path, want := range map[string]string{
		"Big.lean": "larger than", "Latin.lean": "UTF-8", "Dir.lean": "regular", "Pipe.lean": "regular",
		"Out.lean": "outside the workspace", "Link.lean": "links resolved", "Gone.lean": "lsp: read Gone.lean: no such file",
	} {
		cases[fmt.Sprintf(`"diagnostics","path":%q`, path)] = want
	}
	for _, path := range []string{"", "/A.lean", "../A.lean", "./A.lean", "a//A.lean", ".git/A.lean", ".lake/Hidden.lean", "a/.lean", "A.txt", "a%20.lean", "a\n.lean"} {
		cases[fmt.Sprintf(`"diagnostics","path":%q`, path)] = "path must name"
	}
	for arguments, want := range cases {
		got := tooltest.Call(t, LSP(p.Server), `{"operation":`+arguments+`}`)
		if !got.IsError || !strings.Contains(got.Content, want) || strings.Contains(got.Content, filepath.Dir(p.ws.Root)) {
			t.Errorf("%s: got %q, want an error with %q", arguments, got.Content, want)
		}
	}
	same(t, p.counters().Starts, 0)
}

func TestImportsOf(t *testing.T) {
	for source, want := range map[string]string{
		"module\n\nprelude public meta import A.B import all C\ndef import": "A/B.lean C.lean ",
		"/- /- import X -/ -/ -- import Y\nimport «a.b c».D'\r\nopen E":     "a.b c/D'.lean ",
		"import Ünï.Code₁ /- unclosed":                                      "Ünï/Code₁.lean ",
	} {
		var got strings.Builder
		for _, module := range importsOf(source) {
			got.WriteString(moduleFile(module) + " ")
		}
		same(t, got.String(), want)
	}
}
