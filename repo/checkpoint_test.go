package repo_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

func (s *session) checkpoint() string {
	s.t.Helper()
	tree, err := s.CheckpointReported(s.t.Context())
	must(s.t, err)
	return tree
}

// put writes a file as the tool write does.
func (s *session) put(name, content string) {
	s.t.Helper()
	s.write(files{name: content})
	s.Workspace().Wrote(name)
}

func (s *session) forkAt(state repo.State, trees ...string) (*session, error) {
	fork := &session{t: s.t, config: repo.Config{Dir: s.t.TempDir(), Source: s.config.Source}}
	var err error
	fork.Checkout, err = s.Fork(s.t.Context(), fork.config, state, trees...)
	return fork, err
}

func (s *session) inMirror(names ...string) string {
	return filepath.Join(s.config.Dir, "mirror.git", filepath.Join(names...))
}

func bytesIn(t *testing.T, dir string) (total int64) {
	t.Helper()
	must(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return err
	}))
	return total
}

func randomText(size int) string {
	data := make([]byte, size)
	rand.Read(data)
	return string(data)
}

func TestNoChangeHidesFromACheckpoint(t *testing.T) {
	t.Parallel()
	s := start(t, repotest.Bare(t, files{"times": "1\n", "swapped": "2\n", "assumed": "3\n", "mode": "4\n", "mapped": "5\n"}).Source(), nil)
	s.checkpoint()
	s.sh(`cp -p times old; echo x >times; touch -r old times; echo y >old; touch -r swapped old; mv old swapped
		git update-index --assume-unchanged assumed; echo z >assumed; chmod +x mode`)
	afterCommand := s.checkpoint()
	want, _, err := s.ReadAnew(t.Context())
	must(t, err)
	equal(t, want, afterCommand)

	// Only the first write to a mapped page moves the file's times.
	done := s.Workspace().Changing()
	f, err := os.OpenFile(filepath.Join(s.Workspace().Root, "mapped"), os.O_RDWR, 0)
	must(t, err)
	page, err := unix.Mmap(int(f.Fd()), 0, 2, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	must(t, err)
	page[0] = '6'
	s.sh("true") // for the clock to move on
	s.checkpoint()
	page[0] = '7'
	must(t, errors.Join(unix.Munmap(page), f.Close()))
	done()
	contains(t, s.diff(), "-5\n+7\n")
}

func TestACheckpointCostsWhatChanged(t *testing.T) {
	s := start(t, repotest.Bare(t, files{"a": "1\n", "dir/large": randomText(2 << 20), ".gitignore": "*.log\n"}).Source(), nil)
	checkpoint := func(mostRead int64) string {
		t.Helper()
		before := bytesRead(t)
		tree := s.checkpoint()
		if read := bytesRead(t) - before; read > mostRead {
			t.Errorf("%d bytes were read", read)
		}
		return tree
	}
	checkpoint(1 << 20)
	s.sh("cp dir/large copy; echo >>copy; sleep 0.02")
	checkpoint(5 << 20)
	s.restart()

	path := os.Getenv("PATH")
	t.Setenv("PATH", "") // so that no git can start
	checkpoint(1 << 20)
	s.put("a", "2\n")
	s.put("new/dir/file", "3\n")
	s.put("new/x.log", "4\n")
	reported := checkpoint(1 << 20)
	s.write(files{"dir/untold": "5\n"})
	equal(t, reported, checkpoint(1<<20))

	t.Setenv("PATH", path)
	must(t, os.Remove(filepath.Join(s.Workspace().Root, "dir/untold")))
	want, _, err := s.ReadAnew(t.Context())
	must(t, err)
	equal(t, want, reported)
}

// bytesRead counts for the whole process, so its test must not be parallel.
func bytesRead(t *testing.T) (n int64) {
	t.Helper()
	text, err := os.ReadFile("/proc/self/io")
	if err == nil {
		_, err = fmt.Sscanf(string(text), "rchar: %d", &n)
	}
	if err != nil {
		t.Skip("this system does not count what a process reads")
	}
	return n
}

func TestOldCheckpointsGiveWay(t *testing.T) {
	t.Parallel()
	const budget, build = 2 << 20, 300 << 10
	s := start(t, repotest.Bare(t, files{"a": "1\n"}).Source(), nil)
	s.config.CheckpointBytes = budget
	s.restart()
	state, trees, builds := s.State(), []string(nil), []string(nil) // the latest first
	for range 12 {
		builds = append([]string{randomText(build)}, builds...)
		s.put("out", builds[0])
		trees = append([]string{s.checkpoint()}, trees...)
		if size := bytesIn(t, s.inMirror("checkpoints")); size > budget {
			t.Fatalf("the checkpoints take %d bytes", size)
		}
	}
	_, err := s.forkAt(state, trees[11])
	wantLine(t, err, repo.ErrCheckpointGone)
	_, err = s.Bundle(t.Context(), io.Discard, &repo.Bundle{Root: state.LocalBase, State: state, Tree: trees[10]}, state, trees...)
	must(t, err)
	fork, err := s.forkAt(state, trees[1:]...)
	must(t, err)
	equal(t, true, fork.files()["out"] == builds[1])

	// The model's git has its own copy of what it committed.
	s.sh("git add out; git commit -qm Mine; git branch mine; rm out; echo 2 >a")
	s.publish()
	if size := bytesIn(t, s.inMirror()); size > build/2 {
		t.Errorf("the mirror takes %d bytes after a publish", size)
	}
	s.sh("git fsck --no-dangling; git show mine:out >/dev/null")
	wantLine(t, s.Restore(t.Context(), trees[0]), repo.ErrCheckpointGone)
	must(t, fork.Restore(t.Context(), trees[2]))
	equal(t, true, fork.files()["out"] == builds[2])
}

func TestAPublishKeepsTheCheckpointsThatCostLittle(t *testing.T) {
	t.Parallel()
	s := start(t, repotest.Bare(t, files{"a": "1\n"}).Source(), nil)
	s.config.CheckpointBytes = 2 << 20
	s.restart()
	s.put("large", randomText(300<<10))
	s.put("a", "2\n")
	want, tree := s.files(), s.checkpoint()
	s.put("a", "3\n")
	s.publish()
	if size := bytesIn(t, s.inMirror("checkpoints")); size > 10<<10 {
		t.Errorf("the checkpoints take %d bytes, though the mirror has the large file", size)
	}
	must(t, s.Restore(t.Context(), tree))
	equal(t, true, want["a"] == s.files()["a"] && want["large"] == s.files()["large"])
}

func TestAPowerCutLosesOnlyWhatItDamaged(t *testing.T) {
	t.Parallel()
	s := start(t, repotest.Bare(t, files{"a": "1\n"}).Source(), nil)
	s.put("a", "2\n")
	sound := s.checkpoint()
	s.put("dir/b", "3\n")
	damaged := s.checkpoint()

	blob := s.sh("git hash-object dir/b")
	s.diff() // which gives each object a file
	s.put("a", "5\n")
	lost := s.checkpoint()
	must(t, os.Truncate(s.inMirror("checkpoints", "objects", blob[:2], blob[2:]), 0))
	must(t, os.Truncate(s.inMirror("checkpoints", "waiting"), 20))
	ledger, err := os.ReadFile(s.inMirror("checkpoints", "ledger"))
	must(t, err)
	ledger[len(ledger)-1]++ // it was written before the machine last started
	must(t, os.WriteFile(s.inMirror("checkpoints", "ledger"), ledger, 0o600))
	s.restart()

	wantLine(t, s.Restore(t.Context(), damaged), repo.ErrCheckpointGone)
	wantLine(t, s.Restore(t.Context(), lost), repo.ErrCheckpointGone)
	contains(t, s.diff(), "+3\n", "+5\n")
	must(t, s.Restore(t.Context(), sound))
	equal(t, files{"a": "2\n"}, s.files())
}

// An interruptedWriter calls before once, ahead of its first write.
type interruptedWriter struct {
	text   strings.Builder
	before func()
}

func (w *interruptedWriter) Write(p []byte) (int, error) {
	if w.text.Len() == 0 {
		w.before()
	}
	return w.text.Write(p)
}

func TestAnotherProcessReadsBesideCheckpoints(t *testing.T) {
	t.Parallel()
	s := start(t, repotest.Bare(t, files{"a": "1\n", "z": "1\n"}).Source(), nil)
	s.config.CheckpointBytes = 1 // so that each drops all before it
	s.restart()
	other, err := repo.Open(s.config, s.State())
	must(t, err)

	s.put("a", strings.Repeat("so much that git waits for its reader\n", 10_000))
	s.put("z", "first\n")
	diff := &interruptedWriter{before: func() {
		s.put("z", "second\n")
		s.checkpoint()
	}}
	must(t, other.Diff(t.Context(), diff))
	equal(t, true, strings.HasSuffix(diff.text.String(), "+first\n"))

	// What the other drops, this one stores again.
	s.put("b", "kept\n")
	s.checkpoint()
	must(t, os.Remove(filepath.Join(s.Workspace().Root, "b")))
	s.put("a", "2\n")
	_, err = other.Checkpoint(t.Context())
	must(t, err)
	s.put("b", "kept\n")
	fork, err := s.forkAt(s.State(), s.checkpoint())
	must(t, err)
	equal(t, s.files(), fork.files())
}

func TestOversizedChangesMakeNoCheckpoint(t *testing.T) {
	t.Parallel()
	s := start(t, repotest.Bare(t, files{"a": "1\n"}).Source(), nil)
	s.SetPackLimit(100 << 10)
	s.put("dir/big", randomText(200<<10))
	for range 2 {
		_, err := s.Checkpoint(t.Context())
		wantLine(t, err, nil, "exceed", ".gitignore")
	}
	s.put(".gitignore", "big\n")
	equal(t, false, strings.Contains(s.diff(), "dir/big"))
}

func TestACheckpointAfterAFailedOneHasEveryFile(t *testing.T) {
	t.Parallel()
	s := start(t, repotest.Bare(t, files{"a": "1\n"}).Source(), nil)
	s.SetPackLimit(100 << 10)
	s.write(files{"big": randomText(200 << 10), "later": "2\n"})
	_, err := s.Checkpoint(t.Context())
	wantLine(t, err, nil, "exceed")
	s.sh("rm big")
	contains(t, s.diff(), "b/later")
}

func TestACheckpointHasAFileThatTheNewBaseRemoved(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "1\n", "disputed": "2\n"})
	s := start(t, origin.Source(), nil)
	s.put("disputed", "3\n")
	s.checkpoint()
	origin.Commit(t, "Remove it", nil, "disputed")
	s.wantConflict("disputed")
	contains(t, s.diff(), "+3\n")
}

// A file system that ignores case, as macOS has, takes a write under any spelling.
func TestACheckpointHasAWriteUnderAnotherSpelling(t *testing.T) {
	t.Parallel()
	s := start(t, repotest.Bare(t, files{"Dir/Notes": "1\n"}).Source(), nil)
	s.checkpoint()
	s.write(files{"Dir/Notes": "2\n"})
	s.Workspace().Wrote("dir/notes")
	got := s.checkpoint()
	want, _, err := s.ReadAnew(t.Context())
	must(t, err)
	equal(t, want, got)
}
