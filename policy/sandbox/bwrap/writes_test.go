package bwrap_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
	"github.com/lode-agent/lode/policy/sandbox/internal/rerun"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

// An observer keeps the names below dir that it hears of, and "*" for any.
type observer struct {
	dir      string
	finished func(name string)

	mu    sync.Mutex
	names map[string]bool
}

func (o *observer) Writing(path string) func() {
	name, below := strings.CutPrefix(path, o.dir+"/")
	if !below {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.names[name] = true
	return func() { o.finished(name) }
}

func (o *observer) Changing() func() { return o.Writing(o.dir + "/*") }

// observe runs a script after another that is not observed, and returns the names that were heard of.
func observe(t *testing.T, before, script string, finished func(dir, name string)) string {
	sandboxtest.Need(t, "bwrap")
	backend, err := bwrap.New(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	runner, err := sandbox.New(backend, sandbox.Options{Proxy: true})
	if err != nil {
		t.Fatal(err)
	}
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	o := &observer{dir: dir, names: map[string]bool{}, finished: func(name string) { finished(dir, name) }}
	box := runner.Box(sandbox.Mounts{Dir: dir, Scratch: t.TempDir()})
	run := func(box *sandbox.Box, script string) {
		var out strings.Builder
		if exit, err := box.Run(t.Context(), sandbox.Command{Args: []string{"bash", "-ec", script}, Stderr: &out}); err != nil || exit.Code != 0 {
			t.Fatalf("%+v, %v: %s", exit, err, &out)
		}
	}
	run(box, before)
	run(box.Observed(o), script)
	return strings.Join(slices.Sorted(maps.Keys(o.names)), " ")
}

func TestAnObserverHearsOfWhatIsWritten(t *testing.T) {
	t.Parallel()
	got := observe(t, `mkdir -p dir/sub real tree; touch read linked mode time cut gone reopened dir/sub/f tree/leaf; ln -s real via; ln -s real/target link`,
		`cat read; ls -R >/dev/null; echo >/dev/stderr; echo >/tmp/outside; echo > >(cat); ! echo >/missing/file
		echo >new; echo >>via/through; echo >link; (cd real; echo >../up); echo >"$PWD/absolute"; echo 4<reopened >/dev/fd/4
		chmod 600 mode; touch -h time; truncate -s 1 cut; rm -r gone tree; mkdir made/; ln linked hard; ln -s nowhere soft; mv dir moved`,
		func(_, _ string) {})
	want := "absolute cut dir dir/sub dir/sub/f gone hard link linked made mode moved moved/sub moved/sub/f new real/target real/through reopened soft time tree tree/leaf up"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if got := observe(t, "ln -s loop loop", "! echo >loop/file", func(_, _ string) {}); !strings.Contains(got, "*") {
		t.Errorf("after a path that could not be resolved, it heard of %q", got)
	}
}

func TestAnObserverHearsWhenAFileIsClosed(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var order []string
	observe(t, "", `exec 4>held; echo >closed; until [ -e closed.finished ]; do sleep 0.01; done
		[ ! -e held.finished ]; exec 4>&-; until [ -e held.finished ]; do sleep 0.01; done`,
		func(dir, name string) {
			mu.Lock()
			defer mu.Unlock()
			order = append(order, name)
			if err := os.WriteFile(filepath.Join(dir, name+".finished"), nil, 0o600); err != nil {
				t.Error(err)
			}
		})
	if diff := cmp.Diff([]string{"closed", "held"}, order); diff != "" {
		t.Error(diff)
	}
}

func TestAnObserverOfAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "bwrap")
	const nobody = 65534
	rerun.Unprivileged(t, nobody, "TestAnObserverHearsOfWhatIsWritten")
}
