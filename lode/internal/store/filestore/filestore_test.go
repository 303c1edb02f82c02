package filestore

import (
	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/lode/internal/store/memstore"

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
	f := openStore(t, t.TempDir())
	for _, s := range []store.Store{f.Store, memstore.New()} {
		for _, id := range []store.Identity{{}, {ID: "../" + idOf(1)[3:]}, {ID: strings.Repeat("A", 32)}, {ID: idOf(1), Owner: "\xff"}} {
			if _, err := s.Create(t.Context(), id, stepCommit(0)); !errors.Is(err, store.ErrInvalid) {
				t.Errorf("%T: Create(%q): got %v", s, id, err)
			}
		}
		lease := f.hold(s.Create(t.Context(), store.Identity{ID: idOf(1)}, stepCommit(0)))
		for _, c := range []store.Commit{
			{Head: []byte("{\n}")}, {Head: []byte("[]")}, {Head: []byte{}},
			{Records: []store.Record{{}}}, {Records: []store.Record{{Data: []byte("1\n")}}},
		} {
			if err := lease.Commit(t.Context(), c); !errors.Is(err, store.ErrInvalid) {
				t.Errorf("%T: Commit(%+v): got %v", s, c, err)
			}
		}
	}
}

func TestFileStoreSyncsBeforeAnyoneSeesACommit(t *testing.T) {
	f := openStore(t, t.TempDir())
	id := idOf(1)
	var synced []string
	f.sync = func(file *os.File) error {
		name, err := filepath.Rel(f.dir, file.Name())
		synced = append(synced, name)
		if filepath.Base(name) == journalName {
			f.equal(strings.Contains(f.text(file.Name()), `{"e":2}`), true)
			f.equal(f.entries(id), []string{`{"e":0}`, `{"e":1}`})
		}
		return err
	}
	lease := f.start(store.Identity{ID: id, Key: "k"})
	f.equal(synced, []string{"sessions", "index", "keys", "sessions/" + id})

	synced = nil
	lazy := stepCommit(1)
	lazy.Lazy = true
	f.must(lease.Commit(t.Context(), lazy))
	f.equal(len(synced), 0)
	f.must(lease.Commit(t.Context(), restCommit(2)))
	f.must(lease.Delete(t.Context()))
	f.equal(synced, []string{"sessions/" + id + "/journal.jsonl", "sessions"})
}

func TestFileStoreLeaseRefusesCommitsAfterAFailedSync(t *testing.T) {
	f := openStore(t, t.TempDir())
	lease := f.start(store.Identity{ID: idOf(1)})
	failure := errors.New("input/output error")
	f.sync = func(*os.File) error { return failure }
	f.equal(errors.Is(lease.Commit(t.Context(), stepCommit(1)), failure), true)
	f.sync = (*os.File).Sync
	f.equal(errors.Is(lease.Commit(t.Context(), stepCommit(2)), failure), true)
	f.must(lease.Close())
	f.must(f.resume(idOf(1)).Commit(t.Context(), stepCommit(3)))
	f.equal(f.entries(idOf(1)), []string{`{"e":0}`, `{"e":3}`})
}

func TestFileStoreFailedCreationLeavesNothing(t *testing.T) {
	for failing := range 4 {
		f := openStore(t, t.TempDir())
		syncs := 0
		f.sync = func(*os.File) error {
			if syncs++; syncs == failing+1 {
				return fs.ErrInvalid
			}
			return nil
		}
		_, err := f.Create(t.Context(), store.Identity{ID: idOf(1), Key: "k"}, stepCommit(0))
		f.equal(errors.Is(err, fs.ErrInvalid), true)
		f.start(store.Identity{ID: idOf(2), Key: "k"})
		f.equal(f.names(f.path(sessionsDir)), []string{idOf(2)})
	}
}

func TestFileStoreIsPrivate(t *testing.T) {
	f := openStore(t, filepath.Join(t.TempDir(), "new", "state"))
	f.must(f.start(store.Identity{ID: idOf(1), Key: "k"}).Commit(t.Context(), restCommit(1)))
	f.must(filepath.Walk(f.dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode() != 0o600 && info.Mode() != fs.ModeDir|0o700 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestFileStoreWaitWakesWithoutPolling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := openStore(t, t.TempDir())
		lease := f.start(store.Identity{ID: idOf(1)})
		start, done := time.Now(), make(chan error)
		go func() { done <- f.Wait(t.Context(), idOf(1), 1) }()
		synctest.Wait()
		f.must(lease.Commit(t.Context(), stepCommit(1)))
		f.must(<-done)
		f.equal(time.Since(start), time.Duration(0))
		f.equal(len(f.live.waiters), 0)
	})
}

func TestFileStoreDerivesFilesAtRest(t *testing.T) {
	f := openStore(t, t.TempDir())
	id := idOf(1)
	log := f.sessionPath(id, logName)
	lease := f.start(store.Identity{ID: id, Owner: "o"})
	f.must(lease.Commit(t.Context(), stepCommit(1)))
	f.equal(f.text(log), "{\"e\":0}\n")

	f.put(log, "{\"E\":0}\n") // stays, if only what is new is written
	f.must(lease.Commit(t.Context(), restCommit(2)))
	f.equal(f.text(log), "{\"E\":0}\n{\"e\":1}\n{\"e\":2}\n")
	var head struct {
		H     int
		Store checkpoint
	}
	f.must(json.Unmarshal([]byte(f.text(f.sessionPath(id, headName))), &head))
	f.equal([]any{head.H, head.Store.Owner, head.Store.Entries, head.Store.Offset},
		[]any{2, "o", 3, int64(len(f.text(f.sessionPath(id, journalName))))})

	f.must(lease.Commit(t.Context(), store.Commit{Head: []byte("{ }"), AtRest: true}))
	f.equal(json.Valid([]byte(f.text(f.sessionPath(id, headName)))), true)
}

func TestFileStoreRebuildsDerivedFiles(t *testing.T) {
	f := openStore(t, t.TempDir())
	id := idOf(1)
	lease := f.start(store.Identity{ID: id})
	paths := []string{f.sessionPath(id, headName), f.sessionPath(id, logName)}
	stale := []string{f.text(paths[0]), f.text(paths[1])}
	f.must(lease.Commit(t.Context(), restCommit(1)))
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
	f := openStore(t, t.TempDir())
	lease := f.start(store.Identity{ID: idOf(1)})
	log := f.sessionPath(idOf(1), logName)
	for _, path := range []string{log, f.path(indexName)} {
		f.must(errors.Join(os.Remove(path), os.Mkdir(path, 0o700)))
	}
	f.must(lease.Commit(t.Context(), restCommit(1)))
	f.must(os.Remove(log))
	f.must(lease.Commit(t.Context(), restCommit(2)))
	f.equal(f.text(log), "{\"e\":0}\n{\"e\":1}\n{\"e\":2}\n")
}

func TestFileStoreDamagedSessionAffectsNoOther(t *testing.T) {
	f := openStore(t, t.TempDir())
	for n := range 4 {
		f.must(f.start(store.Identity{ID: idOf(n), Owner: "a"}).Close())
	}
	damaged := f.sessionPath(idOf(1), journalName)
	f.put(damaged, f.text(damaged)+"rubbish\n")
	f.must(os.Remove(f.sessionPath(idOf(2), journalName)))
	f.equal(f.listed(new("a")), []string{idOf(3), idOf(2) + " damaged", idOf(1) + " damaged", idOf(0)})
	for range 2 { // the failure keeps no lock
		if _, err := f.Acquire(t.Context(), idOf(1)); err == nil || !strings.HasPrefix(err.Error(), damaged+" is damaged at line 3") {
			t.Errorf("got %v", err)
		}
	}
	f.must(os.Remove(f.path(indexName)))
	f.equal(len(f.listed(nil)), 4)
	f.equal(f.listed(new("b")), []string(nil))
}

func TestFileStoreRebuildsItsIndexAndKeys(t *testing.T) {
	f := openStore(t, t.TempDir())
	for i, n := range []int{2, 3, 1} {
		f.start(store.Identity{ID: idOf(n), Owner: "a", Key: idOf(n)})
		f.must(os.Chtimes(f.sessionPath(idOf(n), journalName), time.Time{}, time.Unix(int64(i+1), 0)))
	}
	f.put(f.sessionPath("notes.txt", ""), "")
	want := []string{idOf(1), idOf(3), idOf(2)}
	index := f.text(f.path(indexName))
	for _, bad := range []string{"", index[:100], strings.Replace(index, idOf(3), strings.Repeat("\x00", 32), 1)} {
		f.put(f.path(indexName), bad)
		f.equal(f.listed(new("a")), want)
	}
	f.must(os.RemoveAll(f.path(keysDir)))
	f = openStore(t, f.dir)
	f.equal(f.keyHolder("a", idOf(3)), idOf(3))
	f.equal(f.listed(nil), want)
}

func TestFileStoreCompactsItsIndex(t *testing.T) {
	f := openStore(t, t.TempDir())
	f.must(f.start(store.Identity{ID: idOf(0)}).Delete(t.Context()))
	busy := f.start(store.Identity{ID: idOf(1)})
	f.start(store.Identity{ID: idOf(2)})
	f.start(store.Identity{ID: idOf(3)})
	for range indexSlack {
		f.must(busy.Commit(t.Context(), store.Commit{Head: []byte("{}"), Lazy: true}))
	}
	if index := f.text(f.path(indexName)); len(index) > 20*indexWidth || strings.Contains(index, idOf(0)) {
		t.Errorf("the index is not compact:\n%.1000s", index)
	}
	f.equal(f.listed(nil), []string{idOf(1), idOf(3), idOf(2)})
}
