package main_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lunclient/luntest"
	"github.com/lode-agent/lode/policy/liaison/liaisontest"
	"github.com/lode-agent/lode/repo/repotest"
)

const lunToken = "the-token-for-lun"

// startWithLun runs a server beside the double of lun.
func startWithLun(t *testing.T, opts luntest.Options) (*server, *luntest.Server) {
	opts.Token = lunToken
	lun := luntest.New(t, opts)
	return start(t, "LODE_LUN_URL="+lun.URL+"/", "LODE_LUN_TOKEN="+lunToken), lun
}

type lunStatus struct {
	LastBuild      *string
	Execution      json.RawMessage
	BuildContracts json.RawMessage
	Credentials    map[string]bool
}

func (s session) lunStatus() lunStatus {
	return decode[lunStatus](s.do("GET", s.path(""), nil).want(200))
}

func lunJSON(signature, lastLine string) string {
	return fmt.Sprintf(`{"functions": [{"name": "total", "module": "Shop", "function": "total", "signature": %q}],
		"graphs": [{"name": "cart", "program": "do\n  let n ← input \"n\" Nat\n  %s"}]}`, signature, lastLine)
}

func callLun(kind, name string, body object) object {
	return call("lun_call", object{"kind": kind, "name": name, "body": body})
}

func publishAll() step { return works(call("publish", object{"message": "Work"}), "Published") }

func executionOf(effects ...string) object {
	return object{
		"policy": object{"effects": effects, "domains": []string{}}, "binding": object{"org_id": "o1", "user_id": "u1", "graph_id": "g1"},
		"functions": []string{"total"}, "graphs": []string{"cart"}, "connectors": object{},
	}
}

func TestWithoutLunItsToolsSaySo(t *testing.T) {
	t.Parallel()
	sess, _ := start(t).play(spec(shop(t)),
		fails(call("lun_build", object{}), "no lun is configured"), fails(callLun("function", "total", object{}), "no lun is configured"))
	contains(t, strings.Join(sess.status().Tools, " "), "read ls grep write edit bash todo check lsp", "publish lun_build lun_call ask_user")
	equal(t, "status", sess.lunStatus(), lunStatus{
		Execution: []byte("null"), BuildContracts: []byte(`{"outputs":{},"inputs":{},"dependencies":{},"graph":null}`),
		Credentials: map[string]bool{"repo": false, "model": false, "lun": false, "execution": false},
	})
	contains(t, sess.do("GET", "/openapi.json", nil).want(200).body,
		`"buildContracts"`, `"verify"`, `"verification"`, `"lastBuild"`, `"org_id"`, `"warrant"`, `"contextWindow"`)
}

func TestLunBuildsAndCallsWhatIsPublished(t *testing.T) {
	t.Parallel()
	s, lun := startWithLun(t, luntest.Options{})
	origin := repotest.Bare(t, map[string]string{
		"pricing/lean-toolchain": "leanprover/lean4:v4.33.0\n",
		"pricing/lakefile.toml": "name = \"shop\"\n[[lean_lib]]\nname = \"Shop\"\n" +
			"[[require]]\nname = \"linen\"\ngit = \"https://github.com/typednotes/linen\"\nrev = \"v1.12.0\"\n",
		"pricing/lake-manifest.json": `{"version": "1.1.0", "name": "shop", "lakeDir": ".lake", "packagesDir": ".lake/packages", "packages": [
			{"name": "linen", "type": "git", "url": "https://github.com/typednotes/linen", "rev": "` + lun.LinenCommit() + `", "inputRev": "v1.12.0",
			"inherited": false, "configFile": "lakefile.toml", "manifestFile": "lake-manifest.json"}]}`,
		"pricing/Shop.lean": "import Linen.Control.Monad.Effect\ndef total (n : Nat) : Control.Monad.Effect.Eff [] Nat := pure (2 * n)\n",
		"pricing/lun.json":  lunJSON("String → Eff [] Nat", "total n"),
	})
	build := call("lun_build", object{})
	sess, got := s.play(spec(origin),
		fails(build, "[function total]"),
		works(write("lun.json", lunJSON("Nat → Eff [] Nat", "total 3")), ""), publishAll(), fails(build, "[graph cart]"),
		works(write("lun.json", lunJSON("Nat → Eff [] Nat", "total n")), ""), publishAll(), works(build, ": ready"),
		works(callLun("function", "total", object{"input": 21}), `{"output":42}`),
		fails(callLun("function", "total", object{"input": "many"}), `"error"`),
		works(callLun("graph", "cart", object{"inputs": object{"n": 2}}), `"output":4`))
	contains(t, got[0].Content, ": failed")
	contains(t, got[6].Content, "lun build "+*sess.lunStatus().LastBuild+": ready", "functions: total\ngraphs: cart")
}

func TestExecutionOnlyNarrows(t *testing.T) {
	t.Parallel()
	s, lun := startWithLun(t, luntest.Options{WithoutLean: true})
	lun.Inject(luntest.Fault{Route: luntest.Function, Times: -1, Body: `{"output":1}`})
	origin := repotest.Bare(t, map[string]string{"pricing/lun.json": lunJSON("Nat → Eff [] Nat", "total n")})
	try := use(callLun("function", "total", object{"input": 1}))
	request := with(spec(origin,
		use(call("lun_build", object{}), callLun("function", "total", object{"input": 1, "policy": executionOf("HTTP")["policy"]})), try, say(""),
		try, say(""), try, say("")),
		object{"requestKey": "k", "execution": executionOf("Trace", "Error"), "buildContracts": object{"outputs": object{"total": "Nat"}}})
	sess := s.create(request)
	message := func(fields object) response {
		return sess.post("/messages", with(object{"text": "-", "controlOnly": true}, fields))
	}
	refresh := func(body object) response { return s.do("PUT", sess.path("/credentials"), body) }

	message(object{"execution": executionOf("Trace")}).want(202)
	message(object{"execution": executionOf("Trace", "Error")}).refused(400, "Error")
	message(object{"execution": executionOf("Trace"), "buildContracts": object{}}).refused(400, "buildContracts")
	refresh(object{"execution": executionOf()}).refused(400, "execution")
	equal(t, "the smuggled policy is refused", results(sess.run("Go."))[1].IsError, true)

	s.crash()
	s.launch()
	equal(t, "the retried creation", s.create(request).id, sess.id)
	equal(t, "an execution is held", sess.lunStatus().Credentials["execution"], false)
	equal(t, "a call without one fails", last(results(sess.run("Again."))).IsError, true)
	refresh(object{"execution": executionOf("Trace")}).want(200)
	equal(t, "the answer", last(results(sess.run("Again."))).Content, `{"output":1}`)

	var policies []string
	for _, r := range lun.Requests() {
		if r.Route == luntest.Function {
			policies = append(policies, string(r.Policy))
		}
		if r.Route == luntest.Submit {
			contains(t, string(r.Body), `"outputType":"Nat"`)
		}
	}
	const narrowed = `{"domains":[],"effects":["Trace"]}`
	equal(t, "the policies that lun got", policies, []string{narrowed, narrowed})

	s.do("POST", "/v0/sessions", with(request, object{"buildContracts": object{}})).refused(409)
	s.create(spec(origin, say(""))).post("/messages", object{"text": "-", "execution": executionOf("Trace")}).refused(400, "cannot be added")
	other := liaisontest.New(t, liaisontest.Options{}).Credentials(liaisontest.Grant{Provider: "mistral"})
	s.do("POST", "/v0/sessions", with(spec(origin), object{"execution": executionOf("Trace"), "model": object{"name": "m", "credentials": other}})).
		refused(400, "one organization")
}
