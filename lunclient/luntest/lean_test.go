package luntest

import (
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/lun"
)

const shopURL = "https://github.com/acme/shop"

// shop is testdata/shop, in the directory lean of a repository, and a server that can fetch it.
type shop struct {
	*Server
	repo  *repotest.Repo
	files map[string]string
}

func newShop(t *testing.T) shop {
	t.Helper()
	files := map[string]string{"lean/lake-manifest.json": fmt.Sprintf(`{"version": "1.1.0", "name": "shop",
		"packagesDir": ".lake/packages", "lakeDir": ".lake", "packages": [{"name": "linen", "type": "git", "url": %q,
		"rev": %q, "inputRev": "v1.12.0", "inherited": false, "configFile": "lakefile.toml"}]}`, linenURL, needLinen(t).Commit())}
	err := fs.WalkDir(os.DirFS("testdata/shop"), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join("testdata/shop", path))
		files["lean/"+path] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	clone := repotest.Bare(t, files).Clone(t)
	return shop{New(t, Options{Repositories: map[string]Repository{shopURL: {Dir: clone.Dir, Private: true}}}), clone, files}
}

// request asks for the repository's head, through the broker if there are credentials.
func (s shop) request(t *testing.T, credentials, declarations string) string {
	t.Helper()
	origin := fmt.Sprintf(`"url": %q`, "file://"+s.repo.Dir)
	if credentials != "" {
		origin = fmt.Sprintf(`"url": %q, "credentials": %s`, shopURL, credentials)
	}
	return fmt.Sprintf(`{"source": {%s, "branch": "main", "path": "lean", "commit": %q}, %s`,
		origin, s.repo.Git(t, "rev-parse", "HEAD"), declarations[1:])
}

func TestGoodProject(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	request := s.request(t, credentialsJSON("o", "repositories.read", time.Hour), s.files["lean/lun.json"])
	s.repo.Commit(t, "A later commit is not built", map[string]string{"lean/Shop.lean": "broken"})
	id := await(t, s.Server, submit(t, s.Server, request), ready).ID
	path := "/v0/builds/" + id

	for _, fragment := range []string{
		`"diagnostics":[]`,
		`{"name":"fee","signature":"Unit → Eff [] Nat","arity":0,"producer":false}`,
		`Producer.Cursor × Option Nat)","arity":1,"producer":true}`,
		`{"name":"bill","inputs":["item"],"nodes":[{"id":0,"input":"item"},{"id":1,"function":"cost","args":[0]},` +
			`{"id":2,"function":"fee","args":[]},{"id":3,"function":"plus","args":[1,2]}],"sources":[0,2],"sinks":[3]}`,
	} {
		expect(t, s.Server, "GET "+path, "", http.StatusOK, fragment)
	}
	if log := expect(t, s.Server, "GET "+path+"/log", "", http.StatusOK, "Built Shop"); strings.Contains(log, "Built Linen") {
		t.Errorf("linen was compiled again:\n%s", log)
	}
	t.Run("functions", func(t *testing.T) { testFunctions(t, s.Server, "POST "+path+"/functions/") })
	t.Run("graphs", func(t *testing.T) { testGraphs(t, s.Server, "POST "+path+"/graphs/") })
	t.Run("a worker that overruns or dies is replaced", func(t *testing.T) {
		spin, w := "POST "+path+"/functions/spin", s.builds[id].worker
		w.process.kill()
		expect(t, s.Server, spin, `{"input": 0}`, http.StatusBadGateway, "the worker died")
		expect(t, s.Server, spin, `{"input": 0}`, http.StatusOK, `{"output":0}`)
		s.opts.CallTimeout = 200 * time.Millisecond
		expect(t, s.Server, spin, `{"input": 1}`, http.StatusGatewayTimeout, "timed out")
		s.opts.CallTimeout = time.Minute
		expect(t, s.Server, spin, `{"input": 0}`, http.StatusOK, `{"output":0}`)
	})

	if err := s.Close(); err != nil || exists(s.dir) {
		t.Errorf("Close = %v, and the builds' files exist = %v", err, exists(s.dir))
	}
	select {
	case <-s.builds[id].worker.process.exited:
	default:
		t.Error("the worker outlived Close")
	}
}

func testFunctions(t *testing.T, s *Server, route string) {
	t.Helper()
	const huge = "123456789012345678901234567890123456789"
	for _, c := range []struct{ name, body, want string }{
		{"fee", ``, `{"output": 250}`},
		{"fee", `{"input": "ignored"}`, `{"output": 250}`},
		{"cost", `{"input": {"cents": ` + huge + `, "qty": 10}}`, `{"output": ` + huge + `0}`},
		{"cost", `{}`, `{"error": "missing input"}`},
		{"cost", `{"input": {"cents": 1, "qty": 0}}`, `{"error": "organization permission denied: Error"}`},
		{"cost", `{"input": {"cents": 1, "qty": 0}, ` + granted + `}`, `{"error": "empty line"}`},
		{"plus", `{"input": [1, 2]}`, `{"error": "organization permission denied: Trace"}`},
		{"plus", `{"input": [9, 9], "inputs": [[1, 2], [1], [3, 4]], ` + granted + `}`,
			`{"outputs": [{"output": 3}, {"error": "expected an array of 2 arguments"}, {"output": 7}], "log": "1+2\n3+4"}`},
		{"plus", `{"inputs": []}`, `{"outputs": []}`},
		{"json.echo", `{"input": null}`, `{"output": null}`},
		{"json.echo", `{"input": ["é\n<😀\"", {"a": 1.5}]}`, `{"output": ["é\n<😀\"", {"a": 1.5}]}`},
		{"rescue", `{}`, `{"output": "caught"}`},
		{"drip", `{"input": [1]}`, `{"error": "drip is a producer: call it through a graph"}`},
	} {
		sameJSON(t, expect(t, s, route+c.name, c.body, http.StatusOK, "{"), c.want)
	}
	expect(t, s, route+"plus", `{"input": [1, -1]}`, http.StatusOK, `{"error":"cannot decode argument -1: `)
	expect(t, s, route+"shout", `{"inputs": [600000, 600000], `+granted+`}`, http.StatusOK,
		`[{"output":{}},{"error":"the trace of this request is too large"}]`)
}

func TestProjectRules(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	fails := func(request, want string) {
		t.Helper()
		got := await(t, s.Server, submit(t, s.Server, request), failed)
		if !strings.Contains(got.Error, want) || len(got.Diagnostics) > 0 {
			t.Errorf("error %q with diagnostics %v; want %q and none", got.Error, got.Diagnostics, want)
		}
	}
	declarations, reader := s.files["lean/lun.json"], credentialsJSON("o", "repositories.read", time.Hour)
	fails(s.request(t, "null", declarations), "not found")
	fails(s.request(t, credentialsJSON("o", "repositories.read", -time.Hour), declarations), "expired")
	fails(s.request(t, credentialsJSON("o", "repositories.write", time.Hour), declarations), "capability_denied")
	s.repo.Commit(t, "Add build outputs", map[string]string{"lean/.lake/x": ""})
	fails(s.request(t, reader, declarations), "lean/.lake")

	const manifest = "lean/lake-manifest.json"
	for _, file := range []string{"lean/lakefile.toml", "lean/lean-toolchain", manifest} {
		s.repo.Commit(t, "Remove a file", nil, file)
		fails(s.request(t, "", declarations), filepath.Base(file))
		s.repo.Commit(t, "Restore it", s.files)
	}
	for old, want := range map[string]string{`"shop`: "name must", `"linen`: "only package", `"git`: "from git", "typednotes": "url must"} {
		s.repo.Commit(t, "Spoil the manifest", map[string]string{manifest: strings.Replace(s.files[manifest], old, old+"!", 1)})
		fails(s.request(t, "", declarations), want)
	}
	s.repo.Git(t, "checkout", "-b", "side")
	s.repo.Commit(t, "Leave main", s.files)
	fails(s.request(t, "", declarations), "is not on branch main")
}

// diagnose builds declarations that must fail, and returns the errors by "scope name".
// The checks before publishing, which share no code with the double, must blame the same ones.
func (s shop) diagnose(t *testing.T, functions []functionSpec, graphs []graphSpec, onlyLocally ...string) map[string]diagnostic {
	t.Helper()
	declarations := string(encode(map[string]any{"open": []string{"Shop"}, "functions": functions, "graphs": graphs}))
	got := await(t, s.Server, submit(t, s.Server, s.request(t, "", declarations)), failed)
	if got.Error != "the build failed" || got.Functions != nil {
		t.Errorf("status = %+v", got)
	}
	found := map[string]diagnostic{}
	for _, d := range slices.Backward(got.Diagnostics) {
		if d.Severity == "error" {
			found[d.Scope+" "+d.Name] = d
		}
	}

	if err := os.WriteFile(filepath.Join(s.repo.Dir, "lean", "lun.json"), []byte(declarations), 0o644); err != nil {
		t.Fatal(err)
	}
	ws := &repo.Workspace{Root: s.repo.Dir, Project: "lean", Box: sandboxtest.Box(t, s.repo.Dir)}
	report, err := lun.Check(t.Context(), ws, lun.CheckOptions{Lean: lean.Options{PackageCache: s.PackageCache()}})
	if err != nil {
		t.Fatal(err)
	}
	local := []string{"build "} // Lake's summary
	for _, d := range report.Diagnostics {
		if d.Severity == "error" {
			local = append(local, d.Scope+" "+d.Name)
		}
	}
	if diff := cmp.Diff(set(slices.AppendSeq(onlyLocally, maps.Keys(found))), set(local)); diff != "" {
		t.Errorf("-the double +check:\n%s\n%s", diff, report)
	}
	return found
}

func set(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func TestTheDoubleAndCheckReportTheSameFaults(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	t.Run("functions", s.testFaultyFunctions)
	t.Run("graphs", s.testFaultyGraphs)
}

func (s shop) testFaultyFunctions(t *testing.T) {
	const nat, fee = "Eff [] Nat", "Unit → Eff [] Nat"
	cases := []struct {
		want string
		f    functionSpec
	}{
		{"", functionSpec{Function: "Shop.fee", Signature: fee}},
		{"", functionSpec{Module: "Shop.Broken", Function: "wiring", Signature: nat}},
		{"", functionSpec{Function: "Shop.spin", Signature: "Nat → Eff [] Nat", OutputType: "Nat"}},
		{"", functionSpec{Function: "Shop.cost", Signature: "Item → Eff [Error.Error String] Nat"}},
		{"", functionSpec{Function: "Shop.echo", Signature: "Option Lean.Json → Eff [Trace.Trace] (Option Lean.Json)"}},
		{"", functionSpec{Function: "Shop.burst", Producer: true, Signature: "Nat → Nat → Option Producer.Cursor → Eff [] (List Nat × Producer.Cursor × Option Nat)"}},
		{"but its signature is", functionSpec{Function: "Shop.spin", Signature: "Int → Eff [] Nat"}},
		{"but its signature is", functionSpec{Function: "Shop.fee", Signature: "Unit → Eff [Trace.Trace] Nat"}},
		{"but its signature is", functionSpec{Function: "Faults.fast", Signature: nat}},
		{"outputType is Int", functionSpec{Function: "Shop.fee", Signature: fee, OutputType: "Int"}},
		{"one Lean term", functionSpec{Function: "Shop.fee", Signature: fee + " def x := 1"}},
		{"not fully determined", functionSpec{Function: "Shop.fee", Signature: "Unit → Eff _ Nat"}},
		{"Nope", functionSpec{Function: "Shop.fee", Signature: "Nope → Eff [] Nat"}},
		{"dependent", functionSpec{Function: "Shop.fee", Signature: "(n : Nat) → Eff [] (Fin n)"}},
		{"must end in Eff", functionSpec{Function: "Faults.action", Signature: "IO Nat"}},
		{"producer's signature", functionSpec{Function: "Shop.fee", Signature: fee, Producer: true}},
		{"unknown declaration", functionSpec{Function: "Shop.nope", Signature: nat}},
		{"unknown declaration", functionSpec{Module: "Shop", Function: "two", Signature: nat}},
		{"unknown module", functionSpec{Module: "Nope", Function: "f", Signature: nat}},
		{"unknown namespace Shop", functionSpec{Module: "Shop.Alone", Function: "two", Signature: nat}},
		{"initialize", functionSpec{Module: "Shop.Init", Function: "Shop.one", Signature: nat}},
		{"ToJson", functionSpec{Function: "Faults.noCodec", Signature: "Eff [] Faults.Opaque"}},
		{"the effect Faults.Ask", functionSpec{Function: "Faults.ownEffect", Signature: "Eff [Faults.Ask] Nat"}},
		{"unreached uses sorry", functionSpec{Function: "Faults.viaSorry", Signature: nat}},
		{"uses sorry", functionSpec{Function: "Faults.viaPartial", Signature: "Nat → Eff [] Nat"}},
		{"uses sorry", functionSpec{Function: "Faults.viaCodec", Signature: "Eff [] Faults.Coded"}},
		{"is an axiom", functionSpec{Function: "Faults.viaAxiom", Signature: nat}},
		{"implemented_by", functionSpec{Function: "Faults.viaSwap", Signature: nat}},
		{"mentions IO", functionSpec{Function: "Faults.viaIO", Signature: nat}},
		{"is unsafe", functionSpec{Function: "Faults.viaUnsafe", Signature: nat}},
	}
	var functions []functionSpec
	for i, c := range cases {
		if c.f.Name = fmt.Sprint("f", i); c.f.Module == "" {
			c.f.Module = "Shop.Faults"
		}
		functions = append(functions, c.f)
	}
	// In lun a broken module hides its function, f1, and a failing function every graph.
	found := s.diagnose(t, functions, []graphSpec{{Name: "hidden", Program: "(fun x => x) 1"}}, "function f1", "graph hidden")
	for i, c := range cases {
		d, reported := found[fmt.Sprint("function f", i)]
		if reported != (c.want != "") || !strings.Contains(d.Message, c.want) || reported && d.File != fmt.Sprintf("LunDriver/Functions/F%d.lean", i) {
			t.Errorf("%+v\n got %+v\nwant %q", c.f, d, c.want)
		}
	}
	project := found["project "]
	want := diagnostic{Scope: "project", Severity: "error", File: "Shop/Broken.lean", Line: 3, Column: new(14), Message: project.Message}
	if diff := cmp.Diff(want, project); diff != "" || !strings.Contains(project.Message, "input") {
		t.Errorf("the broken module gave %+v:\n%s", project, diff)
	}
	if d, reported := found["graph hidden"]; reported {
		t.Errorf("a graph was checked though functions failed: %+v", d)
	}
	if d := found["build "]; d.Message == "" || d.File != "" || d.Line != 0 {
		t.Errorf("Lake's summary = %+v, want a message with no position", d)
	}
}

func (s shop) testFaultyGraphs(t *testing.T) {
	const start = "do\n  let x ← input \"x\" Nat\n  "
	cases := []struct {
		want string
		line int
		g    graphSpec
	}{
		{"", 0, graphSpec{Program: start + "add x x"}},
		{"mismatch", 4, graphSpec{Program: start + "let s ← input \"s\" String\n  add x s"}},
		{"minus", 3, graphSpec{Program: start + "minus x x"}},
		{"OfNat", 3, graphSpec{Program: start + "add x 1"}},
		{"one Lean term", 1, graphSpec{Program: start + "add x x\ndef y := 1"}},
		{"sorry", 1, graphSpec{Program: start + "add x sorry"}},
		{"G.add is not allowed", 1, graphSpec{Program: `G.add Nat ⟨"add", some []⟩`}},
		{"more than once", 1, graphSpec{Program: start + `input "x" Nat`}},
		{"the type Int", 1, graphSpec{Program: start + "add x x", InputTypes: map[string]string{"x": "Int"}}},
		{"not an input", 1, graphSpec{Program: start + "add x x", InputTypes: map[string]string{"y": "Nat"}}},
		{"[[x x]]", 4, graphSpec{Program: start + "add x x", Dependencies: map[string][]string{"add": {"x", "y"}}}},
		{"[[x x] [x x]]", 5, graphSpec{Program: start + "let _ ← add x x\n  add x x", Dependencies: map[string][]string{"add": {"x", "x"}}}},
	}
	var graphs []graphSpec
	for i, c := range cases {
		c.g.Name = fmt.Sprint("g", i)
		graphs = append(graphs, c.g)
	}
	add := functionSpec{Name: "add", Module: "Shop", Function: "Shop.plus", Signature: "Nat → Nat → Eff [Trace.Trace] Nat"}
	found := s.diagnose(t, []functionSpec{add}, graphs)
	for i, c := range cases {
		d, reported := found[fmt.Sprint("graph g", i)]
		if d.Line != c.line || !strings.Contains(d.Message, c.want) || reported && d.File != fmt.Sprintf("LunDriver/Graphs/G%d.lean", i) {
			t.Errorf("%+v\n got %+v\nwant %q at line %d", c.g, d, c.want, c.line)
		}
	}
}
