package filestore

import (
	"github.com/lode-agent/lode/lode/internal/store"

	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	oldHead   = "{\"agent\": \"build\",\n \"requestKey\": \"launch-7\"}\n"
	oldUser   = `{"type":"user","time":1,"text":"a {\"type\":\"user\",\"time\":9} b"}`
	oldAnswer = `{"calls":[{"id":"c","name":"ls"}],"replay":[{"type":"reasoning"}],"time":2,"type":"assistant"}`
)

func openOld(t *testing.T, log string) fixture {
	dir := t.TempDir()
	f := fixture{TB: t}
	f.put(filepath.Join(dir, "sessions", idOf(1), "session.json"), oldHead)
	f.put(filepath.Join(dir, "sessions", idOf(1), "log.jsonl"), log)
	return openStore(t, dir)
}

func TestFileStoreOpensAndMigratesAnOldSession(t *testing.T) {
	id, log := idOf(1), oldUser+"\n"+oldAnswer[:20]+oldAnswer+"\n"
	f := openOld(t, log)
	want := store.Head{
		Identity: store.Identity{ID: id, Key: "launch-7"},
		Data:     []byte(`{"agent":"build","requestKey":"launch-7"}`),
		Entries:  2,
		Version:  3,
	}
	check := func() {
		t.Helper()
		head, err := f.Head(t.Context(), id)
		f.must(err)
		f.equal(head, want)
		f.equal(f.entries(id), []string{oldUser, oldAnswer})
		f.equal(f.listed(new("")), []string{id})
		f.equal(f.keyHolder("", "launch-7"), id)
	}
	check()
	f.equal(f.names(f.sessionPath(id, "")), []string{"log.jsonl", "session.json"})

	// Cut the migration off at each of its syncs, until it gets through.
	for allowed := 0; ; allowed++ {
		left := allowed
		f.sync = func(*os.File) error {
			if left--; left < 0 {
				return fs.ErrInvalid
			}
			return nil
		}
		lease, err := f.Acquire(t.Context(), id)
		f.sync = (*os.File).Sync
		check()
		if err == nil {
			f.equal(allowed > 0, true)
			f.must(lease.Commit(t.Context(), restCommit(1)))
			f.must(lease.Close())
			break
		}
	}
	f.equal(f.text(f.sessionPath(id, "session.json.orig")), oldHead)
	f.equal(f.text(f.sessionPath(id, "log.jsonl.orig")), log)
	f.equal(f.text(f.sessionPath(id, "log.jsonl")), oldUser+"\n"+oldAnswer+"\n{\"e\":1}\n")
}

func TestFileStoreRecoversOldEntriesAroundATearAtEveryByte(t *testing.T) {
	f := openOld(t, "")
	for _, torn := range []string{oldUser, oldAnswer} {
		for size := range len(torn) + 1 {
			tear := torn[:size]
			log := strings.Join([]string{oldUser + "\r\n", tear, oldAnswer + "\n", tear, tear, oldUser + "\n", tear}, "")
			want := []string{oldUser, oldAnswer, oldUser}
			if tear == torn {
				want = []string{oldUser, torn, oldAnswer, torn, torn, oldUser, torn}
			}
			f.put(f.sessionPath(idOf(1), "log.jsonl"), log)
			f.equal(f.entries(idOf(1)), want)
		}
	}
}

func TestFileStoreListsADamagedOldSession(t *testing.T) {
	f := openOld(t, "")
	for _, bad := range []string{"", "null", "[]", `{"agent":`} {
		f.put(f.sessionPath(idOf(1), "session.json"), bad)
		f.equal(f.listed(nil), []string{idOf(1) + " damaged"})
	}
}
