package crashtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo"
)

const (
	undoDirVar = "CRASHTEST_UNDO_DIR"
	undoIDVar  = "CRASHTEST_UNDO_ID"
	undoFiles  = 100
)

func workFile(dir string, i int) string { return filepath.Join(dir, "work", fmt.Sprintf("%03d", i)) }

func fill(dir, content string) error {
	for i := range undoFiles {
		if err := os.WriteFile(workFile(dir, i), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func die() {
	_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	select {}
}

// undoConfig has a model whose one call changes every file, and kills the process.
func undoConfig(dir string) lode.Config {
	return lode.Config{Dir: filepath.Join(dir, "state"), Model: scripted.New(scripted.Use("fatal", "{}")), Tools: []lode.Tool{
		lode.NewTool("fatal", "Change the files.", func(context.Context, struct{}) (string, error) {
			defer die()
			return "", fill(dir, "run")
		}),
	}}
}

// dieInUndo is killed as soon as one file is back, and at the latest before the undo is logged.
func dieInUndo(ctx context.Context, dir, id string) error {
	ws, err := repo.OpenDir(repo.DirConfig{Root: filepath.Join(dir, "work"), Dir: filepath.Join(dir, "state", "sessions", id)})
	if err != nil {
		return err
	}
	go func() {
		for {
			if content, _ := os.ReadFile(workFile(dir, 2)); string(content) == "user" {
				die()
			}
		}
	}()
	return ws.Snapshots().Undo(ctx, func(repo.UndoReport) error { select {} })
}

func TestUndoSurvivesKills(t *testing.T) {
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	session := func(dir string) (*lode.Engine, *lode.Session) {
		engine, err := lode.Open(ctx, undoConfig(dir))
		must(err)
		s, err := engine.Create(ctx, lode.Spec{Dir: filepath.Join(dir, "work"), Key: sessionKey})
		must(err)
		return engine, s
	}
	if dir, id := os.Getenv(undoDirVar), os.Getenv(undoIDVar); id != "" {
		t.Fatal(dieInUndo(ctx, dir, id))
	} else if dir != "" {
		_, s := session(dir)
		t.Fatal(s.Run(ctx, "go"))
	}

	dir := t.TempDir()
	must(os.Mkdir(filepath.Join(dir, "work"), 0o700))
	must(fill(dir, "user"))
	killed := func(id string) {
		t.Helper()
		child := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), undoDirVar+"="+dir, undoIDVar+"="+id)
		if out, err := child.CombinedOutput(); err == nil || !strings.Contains(err.Error(), "killed") {
			t.Fatalf("the child was not killed: %v\n%s", err, out)
		}
	}
	engine, s := session(dir)
	must(engine.Close())
	killed("")

	// The user's edit must come after the mark of the process's end, by the file system's clock.
	for later := false; !later; time.Sleep(10 * time.Millisecond) {
		mark, err := os.Stat(filepath.Join(dir, "state", "sessions", s.ID(), "mirror.git", "undo", "alive"))
		must(err)
		later = mark.Size() > 0 && time.Since(mark.ModTime()) > 50*time.Millisecond
	}
	must(os.WriteFile(workFile(dir, 0), []byte("after the first kill"), 0o600))
	killed(s.ID())
	must(os.WriteFile(workFile(dir, undoFiles-1), []byte("after the second"), 0o600))

	engine, s = session(dir)
	defer engine.Close()
	report, err := s.Undo(ctx)
	must(err)
	got := map[string]int{"restored": len(report.Restored), "clashes": len(report.Clashes)}
	entries, err := os.ReadDir(filepath.Join(dir, "work"))
	must(err)
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, "work", entry.Name()))
		must(err)
		got[string(content)]++
	}
	want := map[string]int{"restored": undoFiles - 2, "clashes": 2, "user": undoFiles - 2, "after the first kill": 1, "after the second": 1}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s\n%s", diff, report)
	}
}
