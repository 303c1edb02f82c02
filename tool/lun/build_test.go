package lun_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
	"github.com/lode-agent/lode/tool/internal/tooltest"
	"github.com/lode-agent/lode/tool/lun"
)

func TestBuildSendsThePublishedManifestAndKeepsTheReadyBuild(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "git")
	ready, failed := strings.Repeat("a", 64), strings.Repeat("b", 64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"outputType":"String"`) {
			fmt.Fprintf(w, `{"id":%q,"state":"failed","diagnostics":[{"scope":"function","name":"fee","file":"LunDriver/Functions/F1.lean","message":"no"}]}`, failed)
		} else {
			fmt.Fprintf(w, `{"id":%q,"state":"ready","functions":[{"name":"cost"},{"name":"fee"}]}`, ready)
		}
	}))
	defer server.Close()
	dir := t.TempDir()
	tree := filepath.Join(dir, "checkout")
	checkout, err := repo.Clone(t.Context(), repo.Config{Dir: dir, Source: repotest.Bare(t, shopFiles("")).Source(), Box: sandboxtest.Box(t, tree)})
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(tree, "lun.json"), []byte("unpublished"), 0o644); err != nil {
		t.Fatal(err)
	}
	var builds lun.Builds
	opts := session(t, server.URL, &builds)
	expect := func(isError bool, want string) {
		t.Helper()
		if got := tooltest.Call(t, lun.Build(checkout, opts), "{}"); got.IsError != isError || !strings.Contains(got.Content, want) {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
	expect(false, "1 unpublished change(s).\n\nlun build "+ready+": ready\n\nfunctions: cost, fee\ngraphs: ")
	opts.Contracts.Outputs = map[string]string{"fee": "String"}
	expect(true, ": failed\n\n1 diagnostic(s):\n[function fee] lun.json: error: no")
	if builds.Last.ID != failed || builds.Ready != (lun.Built{ID: ready, Commit: checkout.State().RemoteHead}) {
		t.Errorf("builds = %+v", builds)
	}
	opts.Contracts.Graph = "absent"
	expect(true, "lun_build failed: lun.json: graphs must declare absent")
	opts.Execution = func() (*lunclient.Limits, *lunclient.Execution) { return &lunclient.Limits{}, nil }
	expect(true, "not among the functions")
}
