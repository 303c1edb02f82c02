package liaisontest_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/liaison/liaisontest"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

// A host is a broker that serves acme/books.
type host struct {
	*liaisontest.Broker
	t         *testing.T
	dir, base string
}

// newHost starts main with lean/A.lean and the extra files, each a mode and a path.
func newHost(t *testing.T, extra ...string) *host {
	t.Helper()
	sandboxtest.Need(t, "git")
	h := &host{Broker: liaisontest.New(t, liaisontest.Options{}), t: t, dir: t.TempDir()}
	script := []string{"commit refs/heads/main", "committer A <a@example.com> 0 +0000", "data 0"}
	for _, file := range append(extra, "100644 lean/A.lean") {
		script = append(script, "M "+strings.Replace(file, " ", " inline ", 1), "data 48", strings.Repeat("a", 48))
	}
	h.git("", "init", "--bare", "--template=", "--initial-branch=main")
	h.git(strings.Join(script, "\n")+"\n", "fast-import")
	h.base = h.git("", "rev-parse", "main")
	h.AddRepository("acme", "books", h.dir)
	return h
}

func (h *host) git(input string, args ...string) string {
	h.t.Helper()
	cmd := exec.CommandContext(h.t.Context(), "git", args...)
	cmd.Dir, cmd.Stdin, cmd.Env = h.dir, strings.NewReader(input), []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}
	out, err := cmd.CombinedOutput()
	if err != nil {
		h.t.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// call writes an envelope in whose payload BASE is the first commit.
func (h *host) call(g liaisontest.Grant, selector, payload string) string {
	return envelope(h.Credentials(g), "", selector, strings.ReplaceAll(payload, "BASE", h.base))
}

const (
	treeView = `{"view":"tree","ref":"BASE"}`
	fileView = `{"ref":"BASE"}`
	plan     = `{"view":"commit","branch":"main","expectedHead":"BASE","message":"Add B","changes":[
		{"resource":["d","B \"é\".sh"],"contents":"b","mode":"100755","delete":false},
		{"resource":["A.lean"],"contents":null,"mode":"000000","delete":true}]}`
)

var writer = liaisontest.Grant{Operations: []string{"repositories.write"}, Delete: true, PublishRoot: []string{"lean"}}

func TestViews(t *testing.T) {
	h := newHost(t)
	content := strings.Repeat("YWFh", 15)
	for _, c := range [][5]string{
		{"github", "acme/books", `{"view":"branch","ref":"main"}`, "200", `"commit":{"parents":[],"sha":"` + h.base},
		{"gitlab", "Acme/books", `{"view":"branch","ref":"main"}`, "200", `"commit":{"id":"` + h.base},
		{"github", "acme/books", `{"view":"branch","ref":"gone"}`, "404", ""},
		{"github", "acme/gone", `{"view":"branch","ref":"main"}`, "404", ""},
		{"github", "acme/books", `{"view":"branch","ref":"a+b"}`, capability, "ref"},
		{"github", "acme/books", `{"view":"branch","ref":"a.lock/b"}`, capability, "not a branch name"},
		{"gitlab", "acme/books", treeView, "200", `"tree":[{"path":"lean","type":"tree","mode":"040000","sha":"` + h.git("", "rev-parse", "main:lean")},
		{"github", "acme/gone", treeView, resource, "no such"},
		{"github", "acme/books/lean", treeView, capability, "selector"},
		{"github", "acme/books", `{"view":"tree","ref":"main"}`, capability, "ref"},
		{"github", "acme/books/lean/A.lean", fileView, "200", `"content":"` + content + `\nYWFh\n"`},
		{"gitlab", "acme/books/lean/A.lean", fileView, "200", `"content":"` + content + `YWFh"`},
		{"github", "acme/books/gone", fileView, resource, "no such file"},
		{"gitlab", "acme/books/gone", fileView, "404", ""},
		{"github", "acme/books/lean/A.lean", `{"view":"file","ref":"BASE"}`, capability, "view is not an allowed key"},
		{"github", "acme/books", `{"view":"ancestry","ref":"BASE","branch":"main"}`, "200", "identical"},
		{"gitlab", "acme/books", `{"view":"metadata"}`, "200", `"default_branch":"main"`},
		{"github", "acme", treeView, capability, "owner"},
	} {
		expect(t, h.Broker, h.call(liaisontest.Grant{Provider: c[0]}, c[1], c[2]), c[3], c[4])
	}
	exact := &liaisontest.Ceiling{Scopes: []liaisontest.Scope{{Operation: "repositories.read", Root: []string{"acme", "books"}}}}
	expect(t, h.Broker, h.call(liaisontest.Grant{Cell: exact}, "acme/books", treeView), capability, "cell ceiling")

	h.Inject(liaisontest.Fault{Status: 429, Times: -1})
	expect(t, h.Broker, h.call(liaisontest.Grant{}, "acme/books/lean/A.lean", fileView), resource, "429")
	expect(t, h.Broker, h.call(liaisontest.Grant{Provider: "gitlab"}, "acme/books/lean/A.lean", fileView), "429", "")
}

func TestOneUnsupportedEntryRefusesTreeAndCommit(t *testing.T) {
	for file, why := range map[string]string{"120000 link": "mode", "100644 50%": "selector", "100644 x/.LAKE/a": ".LAKE", "100644 Lean": "case"} {
		h := newHost(t, file)
		expect(t, h.Broker, h.call(liaisontest.Grant{}, "acme/books", treeView), resource, why)
		expect(t, h.Broker, h.call(writer, "acme/books/lean", plan), resource, why)
	}
}

func TestGitHubFilesCannotBeReadInALargeRepository(t *testing.T) {
	for count, outcome := range map[int]string{200: "200", 400: capability} {
		var files []string
		for i := range count {
			files = append(files, fmt.Sprintf("100644 lean/Module%d.lean", i))
		}
		h := newHost(t, files...)
		expect(t, h.Broker, h.call(liaisontest.Grant{}, "acme/books", treeView), "200", "")
		expect(t, h.Broker, h.call(liaisontest.Grant{}, "acme/books/lean/A.lean", fileView), outcome, "")
		expect(t, h.Broker, h.call(liaisontest.Grant{Provider: "gitlab"}, "acme/books/lean/Module7.lean", fileView), "200", "YWFh")
	}
}

func TestRefusedPlansChangeNothing(t *testing.T) {
	h := newHost(t, "100644 lean/C.lean", "100644 lean/dir/D.lean")
	const written = `"d","B \"é\".sh"`
	for _, e := range [][4]string{
		{`"view":"commit",`, ``, capability, "view is missing"},
		{`"main"`, `"other"`, capability, "bound to"},
		{`"Add B"`, `""`, capability, "message"},
		{`,"delete":false`, ``, capability, "delete is missing"},
		{`"contents":null`, `"contents":""`, capability, "not null"},
		{`100755`, `120000`, capability, "mode"},
		{written, ``, capability, "empty"},
		{written, `".Git","a"`, capability, ".Git"},
		{written, `"A.lean"`, capability, "repeats"},
		{written, `"A.lean","a"`, capability, "also changed"},
		{written, `"C.lean","a"`, resource, "under the file"},
		{written, `"dir"`, resource, "is a directory"},
		{`A.lean`, `Gone.lean`, resource, "no file"},
		{`BASE`, strings.Repeat("1", 40), resource, "not the expected"},
	} {
		expect(t, h.Broker, h.call(writer, "acme/books/lean", edit(t, plan, e[0], e[1])), e[2], e[3])
	}
	expect(t, h.Broker, h.call(writer, "acme/books", plan), capability, "outside the bound root")
	expect(t, h.Broker, h.call(writer, "Acme/books/lean", plan), resource, "spells")
	for why, g := range map[string]liaisontest.Grant{
		"does not grant repositories.delete": {Operations: writer.Operations},
		"writes under a warrant for":         {Operations: []string{"repositories.delete", "repositories.write"}},
		"no publication binding":             {Operations: writer.Operations, Delete: true, Unbound: true},
	} {
		expect(t, h.Broker, h.call(g, "acme/books/lean", plan), capability, why)
	}
	if head := h.git("", "rev-parse", "main"); head != h.base {
		t.Errorf("the branch moved to %s", head)
	}
}

func TestOneOfManyRacingCommitsLands(t *testing.T) {
	h := newHost(t, "100644 README")
	replies := make([]reply, 6)
	var wg sync.WaitGroup
	for i := range replies {
		call := h.call(writer, "acme/books/lean", edit(t, plan, "Add B", fmt.Sprint("Add B ", i)))
		wg.Go(func() { replies[i] = post(h.Broker, call) })
	}
	wg.Wait()
	head := h.git("", "rev-parse", "main")
	outcomes := map[string]int{}
	for _, r := range replies {
		outcomes[r.outcome+r.body]++
	}
	if diff := cmp.Diff(map[string]int{`200{"commit":"` + head + `"}`: 1, resource: 5}, outcomes); diff != "" {
		t.Error(diff)
	}
	got := []string{
		h.git("", "log", "-1", "--format=%P", "main"),
		h.git("", "for-each-ref", "--format=%(refname)"),
		h.git("", "ls-tree", "-rz", "--format=%(objectmode) %(objectsize);", "main"),
		h.git("", "show", `main:lean/d/B "é".sh`),
	}
	if diff := cmp.Diff([]string{h.base, "refs/heads/main", "100644 48;\x00100755 1;\x00", "b"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestACommitCanLandUnacknowledged(t *testing.T) {
	for outcome, fault := range map[string]liaisontest.Fault{"lost": {LoseReply: true}, noCredit: {RefuseAfter: "budget_unavailable"}} {
		h := newHost(t)
		fault.View = "commit"
		h.Inject(fault)
		call := h.call(writer, "acme/books/lean", plan)
		expect(t, h.Broker, call, outcome, "")
		expect(t, h.Broker, call, resource, "not the expected")
		expect(t, h.Broker, h.call(liaisontest.Grant{}, "acme/books", `{"view":"ancestry","ref":"BASE","branch":"main"}`), "200", "behind")
	}
}
