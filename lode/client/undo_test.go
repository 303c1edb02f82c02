package client_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

func TestUndoAndRedo(t *testing.T) {
	var dir string
	remove := lode.NewTool("remove", "Remove a.", func(context.Context, struct{}) (string, error) { return "", os.Remove(filepath.Join(dir, "a")) })
	cfg := lode.Config{Model: scripted.New(scripted.Use("remove", "{}"), scripted.Say("Done.")), Tools: []lode.Tool{remove}, Sandbox: sandboxtest.Runner(t)}
	engine, c, _ := connect(t, cfg, func(api http.Handler) http.HandlerFunc { return api.ServeHTTP })
	ctx := t.Context()
	s := must(c.Create(ctx, lode.Spec{Source: repotest.Bare(t, map[string]string{"a": "one"}).Source()}))
	dir = must(must(engine.Session(ctx, s.ID())).Status(ctx)).Dir
	same(t, must(s.Run(ctx, "Go.")).Changed, []string{"a"})
	same(t, must(s.Undo(ctx)), lode.UndoReport{Restored: []repo.Change{{Path: "a", Kind: repo.Added}}})
	same(t, string(must(os.ReadFile(filepath.Join(dir, "a")))), "one")
	same(t, must(s.Redo(ctx)), lode.UndoReport{Redo: true, Restored: []repo.Change{{Path: "a", Kind: repo.Deleted}}})
	_, err := s.Redo(ctx)
	is(t, err, lode.ErrConflict)
}
