package lode

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	fileOldHead   = "{\"agent\": \"build\",\n \"requestKey\": \"launch-7\"}\n"
	fileOldUser   = `{"type":"user","time":1,"text":"a {\"type\":\"user\",\"time\":9} b"}`
	fileOldAnswer = `{"calls":[{"id":"c","name":"ls"}],"replay":[{"type":"reasoning"}],"time":2,"type":"assistant"}`
)

func fileOpenOld(t *testing.T, log string) fileFixture {
	dir := t.TempDir()
	f := fileFixture{TB: t}
	f.put(filepath.Join(dir, "sessions", fileID(1), "session.json"), fileOldHead)
	f.put(filepath.Join(dir, "sessions", fileID(1), "log.jsonl"), log)
	return fileOpen(t, dir)
}

func TestFileStoreOpensAndMigratesAnOldSession(t *testing.T) {
	id, log := fileID(1), fileOldUser+"\n"+fileOldAnswer[:20]+fileOldAnswer+"\n"
	f := fileOpenOld(t, log)
	want := Head{
		Identity: Identity{ID: id, Key: "launch-7"},
		Data:     []byte(`{"agent":"build","requestKey":"launch-7"}`),
		Entries:  2,
		Version:  3,
	}
	check := func() {
		t.Helper()
		head, err := f.Head(t.Context(), id)
		f.must(err)
		f.equal(head, want)
		f.equal(f.entries(id), []string{fileOldUser, fileOldAnswer})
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
			f.must(lease.Commit(t.Context(), fileRest(1)))
			f.must(lease.Close())
			break
		}
	}
	f.equal(f.text(f.sessionPath(id, "session.json.orig")), fileOldHead)
	f.equal(f.text(f.sessionPath(id, "log.jsonl.orig")), log)
	f.equal(f.text(f.sessionPath(id, "log.jsonl")), fileOldUser+"\n"+fileOldAnswer+"\n{\"e\":1}\n")
}

func TestFileStoreRecoversOldEntriesAroundATearAtEveryByte(t *testing.T) {
	f := fileOpenOld(t, "")
	for _, torn := range []string{fileOldUser, fileOldAnswer} {
		for size := range len(torn) + 1 {
			tear := torn[:size]
			log := strings.Join([]string{fileOldUser + "\r\n", tear, fileOldAnswer + "\n", tear, tear, fileOldUser + "\n", tear}, "")
			want := []string{fileOldUser, fileOldAnswer, fileOldUser}
			if tear == torn {
				want = []string{fileOldUser, torn, fileOldAnswer, torn, torn, fileOldUser, torn}
			}
			f.put(f.sessionPath(fileID(1), "log.jsonl"), log)
			f.equal(f.entries(fileID(1)), want)
		}
	}
}

func TestFileStoreListsADamagedOldSession(t *testing.T) {
	f := fileOpenOld(t, "")
	for _, bad := range []string{"", "null", "[]", `{"agent":`} {
		f.put(f.sessionPath(fileID(1), "session.json"), bad)
		f.equal(f.listed(nil), []string{fileID(1) + " damaged"})
	}
}
