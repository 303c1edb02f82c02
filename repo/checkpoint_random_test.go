package repo_test

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lode-agent/lode/repo/repotest"
)

var seeds = flag.Int("seeds", 1, "how many random histories to compare checkpoints on")

func TestCheckpointsAreWhatAPublishReads(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{
		"a": "1\n", "a.b": "2\r\n", "x.log": "3\n", "b/a": "4\n", "b/b/x.log": "5\n", "b/.lake/a": "6\n", "p/a/a": "7\n", ".gitignore": "*.log\n",
	})
	user := origin.Clone(t)
	user.Git(t, "update-index", "--add", "--cacheinfo", "160000,"+user.Git(t, "rev-parse", "HEAD")+",p/b")
	user.Commit(t, "Add a submodule", nil)
	user.Git(t, "push", "-q")
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := start(t, in(origin.Source(), []string{"p", ""}[seed%2]), nil)
			v := vandal{session: s, Rand: rand.New(rand.NewPCG(seed, 17))}
			for round := 0; round < 16 && !t.Failed(); round++ {
				for range 6 {
					v.act()
					_, err := s.CheckpointReported(t.Context())
					must(t, err)
				}
				got, err := s.CheckpointReported(t.Context())
				must(t, err)
				must(t, s.Diff(t.Context(), io.Discard)) // which needs the objects
				changes, err := s.Changes(t.Context())
				must(t, err)
				want, wantChanges, err := s.ReadAnew(t.Context())
				must(t, err)
				equal(t, wantChanges, changes)
				equal(t, want, got)
			}
		})
	}
}

// A vandal changes a working tree at random. Many of its tries fail, which does no harm.
type vandal struct {
	*session
	*rand.Rand
}

func (v vandal) pick(from ...string) string { return from[v.IntN(len(from))] }
func (v vandal) dir() string {
	return v.pick("", "", "a", "b", "p", "b/b", "p/a", "p/b", "b/.lake", "x.log")
}
func (v vandal) name() string {
	return path.Join(v.dir(), v.pick("a", "a", "b", "p", "a.b", "x.log", "é \n", ".LAKE", "git~1", ".lode-incoming"))
}

func (v vandal) act() {
	ws := v.Workspace()
	root, err := os.OpenRoot(ws.Root)
	must(v.t, err)
	defer root.Close()
	name, text := v.name(), fmt.Sprint(v.IntN(10))+v.pick("\n", "\n", "\r\n", "$Id: 1 $\n", "\x00\r\n")
	switch v.IntN(8) {
	case 0:
		name, text = path.Join(v.dir(), ".gitignore"), v.pick("", "a\n", "!x.log\n", "b/\n", "*\n!*/\n", "/p/a\n!.lake\n")
	case 1:
		name, text = path.Join(v.dir(), ".gitattributes"), v.pick("", "* text\n", "* text=auto\n", "a* ident\n", "a -text\n", "*.b eol=crlf\n")
	}
	if v.IntN(3) == 0 { // as the tool write does
		parent, _ := filepath.EvalSymlinks(filepath.Join(ws.Root, path.Dir(name)))
		if root.MkdirAll(path.Dir(name), 0o755) == nil && parent == filepath.Join(ws.Root, path.Dir(name)) &&
			root.WriteFile("new", []byte(text), 0o644) == nil {
			v.t.Logf("write %q %q: %v", name, text, root.Rename("new", name))
			_ = root.Remove("new")
			ws.Wrote(name)
		}
		return
	}
	defer ws.Changing()()
	_ = root.MkdirAll(path.Dir(name), 0o755)
	other, action := v.name(), v.pick("overwrite", "overwrite", "overwrite", "remove", "rename", "chmod", "link", "mkdir", "fifo", "init", "uninit", "restart")
	if strings.Contains(name, ".git") {
		action = v.pick("overwrite", "overwrite", "remove")
	}
	before, statErr := root.Stat(name)
	switch action {
	case "overwrite":
		if statErr != nil || before.Mode().IsRegular() {
			err = root.WriteFile(name, []byte(text), 0o644)
		}
		if statErr == nil {
			_ = root.Chtimes(name, before.ModTime(), before.ModTime())
		}
	case "remove":
		err = root.RemoveAll(name)
	case "rename":
		if statErr == nil && before.Mode().Type() != os.ModeNamedPipe { // git fails on one in a tracked file's place
			err = cmp.Or(root.RemoveAll(other), root.Rename(name, other))
		}
	case "chmod":
		if statErr == nil && !before.IsDir() {
			err = root.Chmod(name, before.Mode()^0o100)
		}
	case "link":
		err = cmp.Or(root.RemoveAll(name), root.Symlink(v.pick("a", "b", "../b", "/etc"), name))
	case "mkdir":
		err = cmp.Or(root.RemoveAll(name), root.Mkdir(name, 0o755))
	case "fifo":
		err = syscall.Mkfifo(filepath.Join(ws.Root, "fifo"), 0o644)
	case "init":
		name = v.pick("a", "b", "p", "b/b", "p/a", "x.log") // git fails on a broken one in a submodule
		err = cmp.Or(root.MkdirAll(name+"/.git/objects", 0o755), root.MkdirAll(name+"/.git/refs", 0o755),
			root.WriteFile(name+"/.git/HEAD", []byte(v.pick("ref: refs/heads/main\n", v.State().LocalBase+"\n", "broken\n")), 0o644))
	case "uninit":
		name = cmp.Or(v.dir(), "p")
		err = root.RemoveAll(name + "/.git")
	case "restart":
		v.restart()
	}
	v.t.Logf("%s %q %q %q: %v", action, name, other, text, err)
}
