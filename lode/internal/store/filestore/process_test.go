package filestore

import (
	"github.com/lode-agent/lode/lode/internal/store"

	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"testing"
)

func TestFileStoreKilledHolderFreesItsLease(t *testing.T) {
	id := idOf(1)
	if dir := os.Getenv(childEnv); dir != "" {
		f := openStore(t, dir)
		lazy := stepCommit(1)
		lazy.Lazy = true
		f.must(f.start(store.Identity{ID: id}).Commit(t.Context(), lazy))
		// This outlives the holder, and would keep the lock if it had inherited it.
		cat := exec.Command("cat")
		cat.Stdin = os.Stdin
		f.must(cat.Start())
		fmt.Println("holding")
		f.must(cat.Wait())
		return
	}
	f := openStore(t, t.TempDir())
	input, keepOpen, err := os.Pipe()
	f.must(err)
	defer input.Close()
	defer keepOpen.Close()
	child := runChild(t, f.dir)
	child.Stdin = input
	output, err := child.StdoutPipe()
	f.must(err)
	f.must(child.Start())
	line, _ := bufio.NewReader(output).ReadString('\n')
	f.equal(line, "holding\n")

	_, err = f.Acquire(t.Context(), id)
	f.equal(errors.Is(err, store.ErrBusy), true)
	f.start(store.Identity{ID: idOf(2)})
	f.must(child.Process.Kill())
	_ = child.Wait()
	f.must(f.resume(id).Commit(t.Context(), stepCommit(2)))
	f.equal(f.entries(id), []string{`{"e":0}`, `{"e":1}`, `{"e":2}`})
}

// A limit on the size of files makes the kernel cut a write short, as a full disk does.
func TestFileStoreRollsBackAWriteThatDoesNotFit(t *testing.T) {
	dir := os.Getenv(childEnv)
	if dir == "" {
		if output, err := runChild(t, t.TempDir()).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	f := openStore(t, dir)
	lease := f.start(store.Identity{ID: idOf(1)})
	path := f.sessionPath(idOf(1), journalName)
	before := f.text(path)
	var roomy syscall.Rlimit
	f.must(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &roomy))
	for room := uint64(len(before)); ; room++ {
		f.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: roomy.Max}))
		err := lease.Commit(t.Context(), restCommit(1))
		f.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &roomy))
		if err == nil {
			f.equal(len(f.text(path)), int(room))
			break
		}
		if !errors.Is(err, syscall.EFBIG) || f.text(path) != before {
			t.Fatalf("with room for %d bytes: got %v, and the journal\n%s", room, err, f.text(path))
		}
	}
	f.must(lease.Close())
	f.must(f.resume(idOf(1)).Commit(t.Context(), restCommit(2)))
	f.equal(f.entries(idOf(1)), []string{`{"e":0}`, `{"e":1}`, `{"e":2}`})
}

func TestFileStoreSurvivesAKillInCreationOrDeletion(t *testing.T) {
	const killAt = "LODE_TEST_KILL_AT_SYNC"
	if dir := os.Getenv(childEnv); dir != "" {
		f := openStore(t, dir)
		left, _ := strconv.Atoi(os.Getenv(killAt))
		f.sync = func(*os.File) error {
			if left--; left < 0 {
				f.must(syscall.Kill(os.Getpid(), syscall.SIGKILL))
				select {}
			}
			return nil
		}
		f.must(f.start(store.Identity{ID: idOf(1), Key: "k"}).Delete(t.Context()))
		return
	}
	// The syncs follow the directory, the index line, the key, the journal and the deletion.
	for n, exists := range []bool{false, false, false, true, false} {
		dir := t.TempDir()
		if err := runChild(t, dir, fmt.Sprint(killAt, "=", n)).Run(); err == nil || err.Error() != "signal: killed" {
			t.Fatalf("sync %d: got %v, want the child killed", n, err)
		}
		f := openStore(t, dir)
		if exists {
			f.equal(f.listed(nil), []string{idOf(1)})
			f.equal(f.entries(idOf(1)), []string{`{"e":0}`})
			f.equal(f.keyHolder("", "k"), idOf(1))
			f.must(f.resume(idOf(1)).Delete(t.Context()))
		}
		f.start(store.Identity{ID: idOf(2), Key: "k"})
		f.equal(f.listed(nil), []string{idOf(2)})
		f.equal(f.names(f.path(trashDir)), []string(nil))
	}
}

func TestFileStoreIsSharedByRacingProcesses(t *testing.T) {
	const keys, processes = 12, 3
	if dir := os.Getenv(childEnv); dir != "" {
		_, _ = io.Copy(io.Discard, os.Stdin) // the starting signal
		f := openStore(t, dir)
		for n := range keys {
			lease, err := f.Create(t.Context(), store.Identity{ID: idOf(os.Getpid()*keys + n), Key: idOf(n)}, stepCommit(0))
			if _, taken := errors.AsType[*store.KeyTakenError](err); taken {
				continue
			}
			f.hold(lease, err)
			for range indexSlack / 4 { // enough for compactions to race too
				f.must(lease.Commit(t.Context(), store.Commit{Head: []byte("{}"), Lazy: true}))
			}
		}
		return
	}
	dir := t.TempDir()
	input, start, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	var children sync.WaitGroup
	for range processes {
		child := runChild(t, dir)
		var output bytes.Buffer
		child.Stdin, child.Stdout, child.Stderr = input, &output, &output
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		children.Go(func() {
			if err := child.Wait(); err != nil {
				t.Errorf("%v\n%s", err, &output)
			}
		})
	}
	_ = start.Close()
	children.Wait()
	f := openStore(t, dir)
	f.equal(len(f.listed(nil)), keys)
	f.equal(len(f.names(f.path(sessionsDir))), keys)
}
