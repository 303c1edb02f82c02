package writer_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lunclient/luntest"
	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/policy/liaison/liaisontest"
	"github.com/lode-agent/lode/provider/scripted"
)

// lent is an execution field for the function f.
func lent(effects ...string) string {
	return fmt.Sprintf(`"execution": {"policy": {"effects": ["%s"], "domains": []}, "binding": {"org_id": "o1", "user_id": "u1", "graph_id": "g1"},
		"functions": ["f"], "graphs": [], "connectors": {}}`, strings.Join(effects, `", "`))
}

func TestThePromptsExamplesMakeAProjectThatLunServes(t *testing.T) {
	t.Parallel()
	execution := strings.NewReplacer(`["f"]`, `["price", "postage", "add", "remind"]`, `"graphs": []`, `"graphs": ["invoice"]`).Replace(lent("Trace", "Error"))
	d := newDesk(t, luntest.New(t, luntest.Options{}), withoutLSP+execution+`, "buildContracts": {"outputs": {"add": "Nat"}}, "verify": {"cases": [
		{"function": "add", "input": [9007199254740992, 1], "output": 9007199254740993},
		{"graph": "invoice", "inputs": {"line": {"cents": 100, "count": 2}}, "outputs": {"price": 200, "remind": 690}},
		{"function": "postage", "output": 0}]}`)
	contains(t, d.play(lode.EventError), "lun.json")
	contains(t, d.system, "[price, postage, add, remind]", "[invoice]", "[Trace, Error]", `"add":"Nat"`, "v1.12.0", "your work is verified")

	var files, commands []scripted.Reply
	for _, block := range regexp.MustCompile("(?s)([^\n]+)\n```(\\w*)\n(.*?)```").FindAllStringSubmatch(d.system, -1) {
		switch name, language, text := block[1], block[2], block[3]; {
		case language == "sh":
			commands = append(commands, runs(text))
		case slices.Contains([]string{"lean-toolchain", "lakefile.toml", "Shop.lean", "lun.json"}, name):
			files = append(files, writes(name, text))
		default:
			t.Errorf("nothing compiles the example after %q", name)
		}
	}
	d.play(lode.EventError, append(append(files, commands...), publishes())...)
	if v := d.verification(); v.Build == nil || fmt.Sprint(v.Failures) != "[The function postage should give 0, and gave 490]" {
		t.Errorf("only the wrong answer should fail: %+v", v)
	}
}

func TestAnOrdinaryProjectIsNotTaughtLun(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil, `"agent": "build"`)
	d.play(lode.EventFinished, writes("lun.json", oneFunction))
	// The prompt names the commit, whose id may end in "eff".
	prompt := strings.ReplaceAll(d.system, d.origin.Git(t, "rev-parse", "main"), "")
	if contains(t, d.system, "lun tools are not available"); regexp.MustCompile(`(?i)linen|lun\.json|lun_|Eff\b`).MatchString(prompt) {
		t.Errorf("the prompt teaches lun:\n%s", d.system)
	}
	d.play(lode.EventFinished)
	contains(t, d.system, "linen", "No lun is configured", "granted no effect")
}

func TestAForkKeepsAuthorityAndDropsResults(t *testing.T) {
	t.Parallel()
	d := newDesk(t, luntest.New(t, luntest.Options{WithoutLean: true}), lent("Trace")+`, "verify": {"published": true}`)
	d.play(lode.EventFinished, writes("lun.json", oneFunction), publishes(), scripted.Use("lun_build", "{}"))
	parent := d.status()
	var err error
	d.session, err = d.session.Fork(t.Context(), parent.Entries-1)
	must(t, err)
	fork := d.status().Fields
	for name, want := range map[string]string{"lastBuild": "null", "verification": "null", "execution": string(parent.Fields["execution"])} {
		if string(fork[name]) != want || string(parent.Fields[name]) == "null" {
			t.Errorf("%s is %s in the parent and %s in the fork", name, parent.Fields[name], fork[name])
		}
	}
	contains(t, fork["credentials"], `"execution":true`)
	contains(t, d.play(lode.EventError, writes("NOTES", "n")), "unpublished")
}

func TestLunReadsWithItsOwnCredentialsOrElseTheRepositorys(t *testing.T) {
	lun := luntest.New(t, luntest.Options{WithoutLean: true})
	h := newHost(t, func(h *host) {
		h.settings.LunURL = lun.URL
		h.origin.Commit(t, "Declare", map[string]string{"lun.json": oneFunction})
	}).launch()
	tags := regexp.MustCompile(`"tag": ?"[^"]+"`)
	builtWith := func(creds []byte) {
		t.Helper()
		contains(t, h.run("lun_build {}"), ": ready")
		submits := slices.DeleteFunc(lun.Requests(), func(r luntest.Request) bool { return r.Route != luntest.Submit })
		if sent := tags.Find(submits[len(submits)-1].Credentials); sent == nil || !bytes.Contains(creds, sent) {
			t.Errorf("lun got the warrant %s, which is not in %s", sent, creds)
		}
	}
	fresh := h.fresh()
	must(t, h.session.Refresh(t.Context(), fresh))
	builtWith(fresh["repo"])
	own := h.mint(liaisontest.Grant{})
	must(t, h.session.Refresh(t.Context(), lode.Fields{"lun": own}))
	builtWith(own)

	h.restart()
	must(t, h.session.Refresh(t.Context(), h.fresh()))
	contains(t, h.run("lun_build {}"), "no lun credentials are held")
}

func TestWarrantsOfAnExecutionReachLunAndNoFile(t *testing.T) {
	t.Parallel()
	var minted struct{ Warrant json.RawMessage }
	must(t, json.Unmarshal(liaisontest.New(t, liaisontest.Options{}).Credentials(liaisontest.Grant{}), &minted))
	var w liaison.Warrant
	must(t, json.Unmarshal(minted.Warrant, &w))
	execution := strings.NewReplacer(`"o1"`, `"`+w.Org()+`"`, `"connectors": {}`, strings.ReplaceAll(fmt.Sprintf(
		`"connectors": {"f": [{"provider": %q, "connection": %q, "account": "u1/%[2]s", "organization": CAP, "connectionPermissions": CAP, "cell": CAP,
		"warrants": [{"operation": %q, "cost": 0, "warrant": %s}]}]}`, w.Provider(), w.Resource(), w.Action(), minted.Warrant), "CAP", fmt.Sprintf(
		`{"provider": %q, "connection": %q, "maxRequestBytes": 9, "maxResponseBytes": 9, "scopes": [{"operation": %q, "root": [], "descendants": true}]}`,
		w.Provider(), w.Resource(), w.Action()))).Replace(lent("Connector"))

	lun := luntest.New(t, luntest.Options{WithoutLean: true})
	lun.Inject(luntest.Fault{Route: luntest.Function, Body: `{"output": 1}`})
	d := newDesk(t, lun, execution+`, "verify": {"cases": [{"function": "f", "output": 1}]}`)
	d.play(lode.EventFinished, writes("lun.json", oneFunction), publishes())
	var secret struct{ Tag string }
	must(t, json.Unmarshal(minted.Warrant, &secret))
	requests := lun.Requests()
	contains(t, requests[len(requests)-1].Body, secret.Tag)
	contains(t, d.system, "f may use the "+w.Provider())

	seen := d.system + fmt.Sprintf("%s", d.status().Fields)
	must(t, filepath.WalkDir(d.settings.Dir, func(name string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(name) // a directory has none
		seen += string(data)
		return err
	}))
	if strings.Contains(seen, secret.Tag) {
		t.Error("the warrant is in the prompt, the status or a file")
	}

	expired := regexp.MustCompile(`("expiresAt", ?"value": ?")\d+`).ReplaceAllString(execution, "${1}1")
	d = newDesk(t, lun, expired+`, "verify": {"cases": [{"function": "f", "output": 1}]}`)
	if feedback := d.play(lode.EventError, writes("lun.json", oneFunction), publishes()); feedback != nil {
		t.Errorf("the model was blamed for the caller's warrant: %q", feedback)
	}
	contains(t, d.status().Error, "could not be verified", "has expired")
}

func TestASessionOfTheLeanImplementationKeepsItsTerms(t *testing.T) {
	t.Parallel()
	d := newDesk(t, luntest.New(t, luntest.Options{WithoutLean: true}), `"agent": "build"`)
	must(t, d.engine.Close())
	id, build, head := strings.Repeat("5", 32), strings.Repeat("b", 64), d.origin.Git(t, "rev-parse", "main")
	dir := filepath.Join(d.settings.Dir, "sessions", id)
	d.origin.Git(t, "clone", "--quiet", ".", filepath.Join(dir, "checkout"))
	const bounds = `{"execution": {"policy": {"effects": [%s], "domains": []}, "binding": {"org_id": "o1", "user_id": "u1", "graph_id": "g1"},
		"connectors": {}}, "functions": ["f"], "graphs": []}`
	must(t, os.WriteFile(filepath.Join(dir, "log.jsonl"), nil, 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "session.json"), fmt.Appendf(nil, `{"id": %q, "created": 1790000000000, "agent": "build",
		"source": {"url": %q, "branch": "main", "path": ""}, "workspace": {"remoteHead": %[3]q, "localBase": %[3]q}, "tools": ["lun_call"],
		"model": {"api": "scripted", "name": "old", "baseUrl": "http://scripted", "maxTokens": 8192, "contextWindow": 200000,
			"script": [{"text": "", "calls": [{"name": "lun_call", "arguments": {"kind": "function", "name": "f"}}]}, {"text": "Bye."}]},
		"credentialBindings": {"repo": null, "model": {"provider": "mistral", "account": "u1/c1", "orgId": "o1"}, "lun": null},
		"executionCeiling": `+bounds+`, "executionBounds": `+bounds+`, "lastBuild": %q,
		"buildContracts": {"outputs": {"f": "Nat"}, "inputs": {}, "dependencies": {}, "graph": null}}`,
		id, d.origin.Source().URL, head, `"Trace", "Error"`, `"Trace"`, build), 0o600))
	d.session = nil
	d.restart()
	var err error
	d.session, err = d.engine.Session(t.Context(), id)
	must(t, err)

	contains(t, d.run("Go on."), "run_finished", "lun_call failed", "execution")
	fields := d.status().Fields
	contains(t, fmt.Sprintf("%s", fields), `"name":"old"`, `"effects":["Trace"]`, `"f":"Nat"`, build, `"execution":false`)
	wider, err := lode.ParseFields([]byte("{" + lent("Trace", "Error") + "}"))
	must(t, err)
	contains(t, d.session.Refresh(t.Context(), wider), "execution")
}
