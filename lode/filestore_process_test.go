package lode

import (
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
	id := fileID(1)
	if dir := os.Getenv(fileChildEnv); dir != "" {
		f := fileOpen(t, dir)
		lazy := fileStep(1)
		lazy.Lazy = true
		f.must(f.start(Identity{ID: id}).Commit(t.Context(), lazy))
		// This outlives the holder, and would keep the lock if it had inherited it.
		cat := exec.Command("cat")
		cat.Stdin = os.Stdin
		f.must(cat.Start())
		fmt.Println("holding")
		f.must(cat.Wait())
		return
	}
	f := fileOpen(t, t.TempDir())
	input, keepOpen, err := os.Pipe()
	f.must(err)
	defer input.Close()
	defer keepOpen.Close()
	child := fileChild(t, f.dir)
	child.Stdin = input
	output, err := child.StdoutPipe()
	f.must(err)
	f.must(child.Start())
	line, _ := bufio.NewReader(output).ReadString('\n')
	f.equal(line, "holding\n")

	_, err = f.Acquire(t.Context(), id)
	f.equal(errors.Is(err, ErrBusy), true)
	f.start(Identity{ID: fileID(2)})
	f.must(child.Process.Kill())
	_ = child.Wait()
	f.must(f.resume(id).Commit(t.Context(), fileStep(2)))
	f.equal(f.entries(id), []string{`{"e":0}`, `{"e":1}`, `{"e":2}`})
}

// A limit on the size of files makes the kernel cut a write short, as a full disk does.
func TestFileStoreRollsBackAWriteThatDoesNotFit(t *testing.T) {
	dir := os.Getenv(fileChildEnv)
	if dir == "" {
		if output, err := fileChild(t, t.TempDir()).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	f := fileOpen(t, dir)
	lease := f.start(Identity{ID: fileID(1)})
	path := f.sessionPath(fileID(1), fileJournalName)
	before := f.text(path)
	var roomy syscall.Rlimit
	f.must(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &roomy))
	for room := uint64(len(before)); ; room++ {
		f.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: roomy.Max}))
		err := lease.Commit(t.Context(), fileRest(1))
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
	f.must(f.resume(fileID(1)).Commit(t.Context(), fileRest(2)))
	f.equal(f.entries(fileID(1)), []string{`{"e":0}`, `{"e":1}`, `{"e":2}`})
}

func TestFileStoreSurvivesAKillInCreationOrDeletion(t *testing.T) {
	const killAt = "LODE_TEST_KILL_AT_SYNC"
	if dir := os.Getenv(fileChildEnv); dir != "" {
		f := fileOpen(t, dir)
		left, _ := strconv.Atoi(os.Getenv(killAt))
		f.sync = func(*os.File) error {
			if left--; left < 0 {
				f.must(syscall.Kill(os.Getpid(), syscall.SIGKILL))
				select {}
			}
			return nil
		}
		f.must(f.start(Identity{ID: fileID(1), Key: "k"}).Delete(t.Context()))
		return
	}
	// The syncs follow the directory, the index line, the key, the journal and the deletion.
	for n, exists := range []bool{false, false, false, true, false} {
		dir := t.TempDir()
		if err := fileChild(t, dir, fmt.Sprint(killAt, "=", n)).Run(); err == nil || err.Error() != "signal: killed" {
			t.Fatalf("sync %d: got %v, want the child killed", n, err)
		}
		f := fileOpen(t, dir)
		if exists {
			f.equal(f.listed(nil), []string{fileID(1)})
			f.equal(f.entries(fileID(1)), []string{`{"e":0}`})
			f.equal(f.keyHolder("", "k"), fileID(1))
			f.must(f.resume(fileID(1)).Delete(t.Context()))
		}
		f.start(Identity{ID: fileID(2), Key: "k"})
		f.equal(f.listed(nil), []string{fileID(2)})
		f.equal(f.names(f.path(fileTrashDir)), []string(nil))
	}
}

func TestFileStoreIsSharedByRacingProcesses(t *testing.T) {
	const keys, processes = 12, 3
	if dir := os.Getenv(fileChildEnv); dir != "" {
		_, _ = io.Copy(io.Discard, os.Stdin) // the starting signal
		f := fileOpen(t, dir)
		for n := range keys {
			lease, err := f.Create(t.Context(), Identity{ID: fileID(os.Getpid()*keys + n), Key: fileID(n)}, fileStep(0))
			if _, taken := errors.AsType[*KeyTakenError](err); taken {
				continue
			}
			f.hold(lease, err)
			for range fileIndexSlack / 4 { // enough for compactions to race too
				f.must(lease.Commit(t.Context(), Commit{Head: []byte("{}"), Lazy: true}))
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
		child := fileChild(t, dir)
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
	f := fileOpen(t, dir)
	f.equal(len(f.listed(nil)), keys)
	f.equal(len(f.names(f.path(fileSessionsDir))), keys)
}
