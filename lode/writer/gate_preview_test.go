package writer_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

// A heldRemote calls hold before each push.
type heldRemote struct {
	repo.Remote
	hold func()
}

func (r heldRemote) Push(ctx context.Context, m *repo.Mirror, onto repo.Head, commit string) (repo.Head, error) {
	r.hold()
	return r.Remote.Push(ctx, m, onto, commit)
}

func TestAWaitingPublishIsCheckedBesideTheOneAhead(t *testing.T) {
	for name, c := range map[string]struct{ check, says, checked string }{
		"passes": {"true", "Published", "second, first second"},
		// A failure is not kept. The base is checked too, in case it fails as well.
		"fails once merged": {"! test -e first -a -e second", "the merged work is what fails", "second, first second, first, first second, first"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			origin, state := repotest.Bare(t, map[string]string{".gitignore": "\n"}), t.TempDir()
			cfg, err := writer.Config(writer.Settings{
				Dir: state, Sandbox: sandboxtest.Runner(t), Local: true, Model: scripted.New(publishes(), stops()),
				CheckCommand: `echo * >>"$HOME/checked"; ` + c.check,
			})
			must(t, err)
			pushing, goOn := make(chan struct{}, 2), make(chan struct{})
			cfg.Toolkits = append(cfg.Toolkits, lode.Toolkit{Name: "held", Remote: func(*lode.Env) (repo.Remote, error) {
				return heldRemote{repo.Git(repo.GitOptions{}), func() {
					pushing <- struct{}{}
					select {
					case <-goOn:
					case <-t.Context().Done():
					}
				}}, nil
			}})
			engine, err := lode.Open(t.Context(), cfg)
			must(t, err)
			t.Cleanup(func() { must(t, engine.Close()) })

			publish := func(name string) (id string, said <-chan string) {
				s, err := engine.Create(t.Context(), lode.Spec{Source: origin.Source()})
				must(t, err)
				must(t, os.WriteFile(filepath.Join(state, "sessions", s.ID(), "checkout", name), nil, 0o644))
				result := make(chan string, 1)
				go func() {
					run, _ := s.Run(t.Context(), "Go.")
					result <- saidBy("publish", run)
				}()
				return s.ID(), result
			}
			_, first := publish("first")
			<-pushing
			id, second := publish("second")
			checked := func() (runs string) {
				_ = filepath.WalkDir(state, func(path string, _ fs.DirEntry, _ error) error {
					if filepath.Base(path) == "checked" && strings.Contains(path, id) {
						text, _ := os.ReadFile(path)
						runs = strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", ", ")
					}
					return nil
				})
				return runs
			}
			for start := time.Now(); !strings.Contains(checked(), "first second"); time.Sleep(20 * time.Millisecond) {
				if time.Since(start) > 2*time.Minute {
					t.Fatalf("the merged work was not checked, only: %s", checked())
				}
			}
			close(goOn)
			if a, b := <-first, <-second; !strings.Contains(a, "Published") || !strings.Contains(b, c.says) {
				t.Errorf("the publishes said:\n%s\n%s", a, b)
			}
			equal(t, checked(), c.checked)
		})
	}
}
