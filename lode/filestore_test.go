package lode

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestStoresRefuseWhatWouldBreakAJournal(t *testing.T) {
	f := fileOpen(t, t.TempDir())
	for _, store := range []Store{f.FileStore, NewMemoryStore()} {
		for _, id := range []Identity{{}, {ID: "../" + fileID(1)[3:]}, {ID: strings.Repeat("A", 32)}, {ID: fileID(1), Owner: "\xff"}} {
			if _, err := store.Create(t.Context(), id, fileStep(0)); !errors.Is(err, ErrInvalid) {
				t.Errorf("%T: Create(%q): got %v", store, id, err)
			}
		}
		lease := f.hold(store.Create(t.Context(), Identity{ID: fileID(1)}, fileStep(0)))
		for _, c := range []Commit{
			{Head: []byte("{\n}")}, {Head: []byte("[]")}, {Head: []byte{}},
			{Records: []Record{{}}}, {Records: []Record{{Data: []byte("1\n")}}},
		} {
			if err := lease.Commit(t.Context(), c); !errors.Is(err, ErrInvalid) {
				t.Errorf("%T: Commit(%+v): got %v", store, c, err)
			}
		}
	}
}

func TestFileStoreSyncsBeforeAnyoneSeesACommit(t *testing.T) {
	f := fileOpen(t, t.TempDir())
	id := fileID(1)
	var synced []string
	f.sync = func(file *os.File) error {
		name, err := filepath.Rel(f.dir, file.Name())
		synced = append(synced, name)
		if filepath.Base(name) == fileJournalName {
			f.equal(strings.Contains(f.text(file.Name()), `{"e":2}`), true)
			f.equal(f.entries(id), []string{`{"e":0}`, `{"e":1}`})
		}
		return err
	}
	lease := f.start(Identity{ID: id, Key: "k"})
	f.equal(synced, []string{"sessions", "index", "keys", "sessions/" + id})

	synced = nil
	lazy := fileStep(1)
	lazy.Lazy = true
	f.must(lease.Commit(t.Context(), lazy))
	f.equal(len(synced), 0)
	f.must(lease.Commit(t.Context(), fileRest(2)))
	f.must(lease.Delete(t.Context()))
	f.equal(synced, []string{"sessions/" + id + "/journal.jsonl", "sessions"})
}

func TestFileStoreLeaseRefusesCommitsAfterAFailedSync(t *testing.T) {
	f := fileOpen(t, t.TempDir())
	lease := f.start(Identity{ID: fileID(1)})
	failure := errors.New("input/output error")
	f.sync = func(*os.File) error { return failure }
	f.equal(errors.Is(lease.Commit(t.Context(), fileStep(1)), failure), true)
	f.sync = (*os.File).Sync
	f.equal(errors.Is(lease.Commit(t.Context(), fileStep(2)), failure), true)
	f.must(lease.Close())
	f.must(f.resume(fileID(1)).Commit(t.Context(), fileStep(3)))
	f.equal(f.entries(fileID(1)), []string{`{"e":0}`, `{"e":3}`})
}

func TestFileStoreFailedCreationLeavesNothing(t *testing.T) {
	for failing := range 4 {
		f := fileOpen(t, t.TempDir())
		syncs := 0
		f.sync = func(*os.File) error {
			if syncs++; syncs == failing+1 {
				return fs.ErrInvalid
			}
			return nil
		}
		_, err := f.Create(t.Context(), Identity{ID: fileID(1), Key: "k"}, fileStep(0))
		f.equal(errors.Is(err, fs.ErrInvalid), true)
		f.start(Identity{ID: fileID(2), Key: "k"})
		f.equal(f.names(f.path(fileSessionsDir)), []string{fileID(2)})
	}
}

func TestFileStoreIsPrivate(t *testing.T) {
	f := fileOpen(t, filepath.Join(t.TempDir(), "new", "state"))
	f.must(f.start(Identity{ID: fileID(1), Key: "k"}).Commit(t.Context(), fileRest(1)))
	f.must(filepath.Walk(f.dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode() != 0o600 && info.Mode() != fs.ModeDir|0o700 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestFileStoreWaitWakesWithoutPolling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := fileOpen(t, t.TempDir())
		lease := f.start(Identity{ID: fileID(1)})
		start, done := time.Now(), make(chan error)
		go func() { done <- f.Wait(t.Context(), fileID(1), 1) }()
		synctest.Wait()
		f.must(lease.Commit(t.Context(), fileStep(1)))
		f.must(<-done)
		f.equal(time.Since(start), time.Duration(0))
		f.equal(len(f.live.waiters), 0)
	})
}

func TestFileStoreDerivesFilesAtRest(t *testing.T) {
	f := fileOpen(t, t.TempDir())
	id := fileID(1)
	log := f.sessionPath(id, fileLogName)
	lease := f.start(Identity{ID: id, Owner: "o"})
	f.must(lease.Commit(t.Context(), fileStep(1)))
	f.equal(f.text(log), "{\"e\":0}\n")

	f.put(log, "{\"E\":0}\n") // stays, if only what is new is written
	f.must(lease.Commit(t.Context(), fileRest(2)))
	f.equal(f.text(log), "{\"E\":0}\n{\"e\":1}\n{\"e\":2}\n")
	var head struct {
		H     int
		Store fileCheckpoint
	}
	f.must(json.Unmarshal([]byte(f.text(f.sessionPath(id, fileHeadName))), &head))
	f.equal([]any{head.H, head.Store.Owner, head.Store.Entries, head.Store.Offset},
		[]any{2, "o", 3, int64(len(f.text(f.sessionPath(id, fileJournalName))))})

	f.must(lease.Commit(t.Context(), Commit{Head: []byte("{ }"), AtRest: true}))
	f.equal(json.Valid([]byte(f.text(f.sessionPath(id, fileHeadName)))), true)
}

func TestFileStoreRebuildsDerivedFiles(t *testing.T) {
	f := fileOpen(t, t.TempDir())
	id := fileID(1)
	lease := f.start(Identity{ID: id})
	paths := []string{f.sessionPath(id, fileHeadName), f.sessionPath(id, fileLogName)}
	stale := []string{f.text(paths[0]), f.text(paths[1])}
	f.must(lease.Commit(t.Context(), fileRest(1)))
	f.must(lease.Close())
	good := []string{f.text(paths[0]), f.text(paths[1])}
	for i, path := range paths {
		for _, bad := range []string{"missing", "", stale[i], good[i][:11], good[i] + "{", strings.Replace(good[i], "1", "7", 1)} {
			if f.put(path, bad); bad == "missing" {
				f.must(os.Remove(path))
			}
			f.equal(f.entries(id), []string{`{"e":0}`, `{"e":1}`})
			f.must(f.resume(id).Close())
			f.equal([]string{f.text(paths[0]), f.text(paths[1])}, good)
		}
	}
}

func TestFileStoreCommitsWhenNothingCanBeDerived(t *testing.T) {
	f := fileOpen(t, t.TempDir())
	lease := f.start(Identity{ID: fileID(1)})
	log := f.sessionPath(fileID(1), fileLogName)
	for _, path := range []string{log, f.path(fileIndexName)} {
		f.must(errors.Join(os.Remove(path), os.Mkdir(path, 0o700)))
	}
	f.must(lease.Commit(t.Context(), fileRest(1)))
	f.must(os.Remove(log))
	f.must(lease.Commit(t.Context(), fileRest(2)))
	f.equal(f.text(log), "{\"e\":0}\n{\"e\":1}\n{\"e\":2}\n")
}

func TestFileStoreDamagedSessionAffectsNoOther(t *testing.T) {
	f := fileOpen(t, t.TempDir())
	for n := range 4 {
		f.must(f.start(Identity{ID: fileID(n), Owner: "a"}).Close())
	}
	damaged := f.sessionPath(fileID(1), fileJournalName)
	f.put(damaged, f.text(damaged)+"rubbish\n")
	f.must(os.Remove(f.sessionPath(fileID(2), fileJournalName)))
	f.equal(f.listed(new("a")), []string{fileID(3), fileID(2) + " damaged", fileID(1) + " damaged", fileID(0)})
	for range 2 { // the failure keeps no lock
		if _, err := f.Acquire(t.Context(), fileID(1)); err == nil || !strings.HasPrefix(err.Error(), damaged+" is damaged at line 3") {
			t.Errorf("got %v", err)
		}
	}
	f.must(os.Remove(f.path(fileIndexName)))
	f.equal(len(f.listed(nil)), 4)
	f.equal(f.listed(new("b")), []string(nil))
}

func TestFileStoreRebuildsItsIndexAndKeys(t *testing.T) {
	f := fileOpen(t, t.TempDir())
	for i, n := range []int{2, 3, 1} {
		f.start(Identity{ID: fileID(n), Owner: "a", Key: fileID(n)})
		f.must(os.Chtimes(f.sessionPath(fileID(n), fileJournalName), time.Time{}, time.Unix(int64(i+1), 0)))
	}
	f.put(f.sessionPath("notes.txt", ""), "")
	want := []string{fileID(1), fileID(3), fileID(2)}
	index := f.text(f.path(fileIndexName))
	for _, bad := range []string{"", index[:100], strings.Replace(index, fileID(3), strings.Repeat("\x00", 32), 1)} {
		f.put(f.path(fileIndexName), bad)
		f.equal(f.listed(new("a")), want)
	}
	f.must(os.RemoveAll(f.path(fileKeysDir)))
	f = fileOpen(t, f.dir)
	f.equal(f.keyHolder("a", fileID(3)), fileID(3))
	f.equal(f.listed(nil), want)
}

func TestFileStoreCompactsItsIndex(t *testing.T) {
	f := fileOpen(t, t.TempDir())
	f.must(f.start(Identity{ID: fileID(0)}).Delete(t.Context()))
	busy := f.start(Identity{ID: fileID(1)})
	f.start(Identity{ID: fileID(2)})
	f.start(Identity{ID: fileID(3)})
	for range fileIndexSlack {
		f.must(busy.Commit(t.Context(), Commit{Head: []byte("{}"), Lazy: true}))
	}
	if index := f.text(f.path(fileIndexName)); len(index) > 10*fileIndexWidth || strings.Contains(index, fileID(0)) {
		t.Errorf("the index is not compact:\n%.1000s", index)
	}
	f.equal(f.listed(nil), []string{fileID(1), fileID(3), fileID(2)})
}
