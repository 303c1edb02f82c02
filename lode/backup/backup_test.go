package backup_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/backup"
	"github.com/lode-agent/lode/lode/internal/tree"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func refused(t *testing.T, says string) func(backup.Info, error) {
	return func(_ backup.Info, err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want an error that says %q", err, says)
		}
	}
}

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("bash", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func names(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

// newState returns a state directory, and the path in it of its one session's checkout.
func newState(t *testing.T) (state, checkout string) {
	t.Helper()
	state = t.TempDir()
	engine, err := lode.Open(t.Context(), lode.Config{Dir: state, ManualPrune: true})
	must(t, err)
	session, err := engine.Create(t.Context(), lode.Spec{})
	must(t, errors.Join(err, engine.Close()))
	checkout = filepath.Join("sessions", session.ID(), "checkout")
	must(t, os.Mkdir(filepath.Join(state, checkout), 0o700))
	return state, checkout
}

func roundTrip(t *testing.T, state string) (info backup.Info, restored string) {
	t.Helper()
	info, err := backup.Create(t.Context(), state, filepath.Join(t.TempDir(), "new", "backup"))
	must(t, err)
	restored = filepath.Join(t.TempDir(), "restored")
	_, err = backup.Restore(t.Context(), info.Dir, restored)
	must(t, err)
	return info, restored
}

func TestWorkIsKeptAndCachesAreNot(t *testing.T) {
	sandboxtest.Need(t, "git", "bash")
	state, checkout := newState(t)
	sh(t, filepath.Join(state, checkout), `git init -q --template= .
		mkdir -p tracked .lake/build target node_modules fixture/node_modules empty ../scratch ../../../cache
		touch tracked/CACHEDIR.TAG .lake/build/a target/CACHEDIR.TAG node_modules/.package-lock.json fixture/node_modules/a ../scratch/a ../../../cache/a
		git add tracked; touch .git/index.lock Cargo.lock
		echo odd > $'\xff\n-'; echo hi > tool; chmod 4755 tool; ln tool twin; chmod 666 Cargo.lock; ln -s ../../.. up; mkfifo pipe
		echo start > sparse; truncate -s 64M sparse; echo end >> sparse; truncate -s 128M sparse`)
	store, err := lode.NewFileStore(state)
	must(t, err)
	grant := json.RawMessage(`{"tool":"bash"}`)
	must(t, store.PutGrant(t.Context(), "ada", filepath.Base(filepath.Dir(checkout)), grant))

	info, restored := roundTrip(t, state)
	same(t, "the warnings", info.Warnings(), nil)
	same(t, "the parts", names(restored), []string{"grants", "sessions"})
	same(t, "the files", sh(t, filepath.Join(restored, checkout), `ls -Ab . ../scratch .git/*.lock 2>/dev/null | xargs -d '\n' || :`),
		`.: .git Cargo.lock empty fixture sparse tool tracked twin up \377\n-`)
	same(t, "what they are", sh(t, filepath.Join(restored, checkout), `ls fixture/node_modules/a tracked/CACHEDIR.TAG; stat -c '%a %h' tool Cargo.lock; readlink up
		cmp sparse `+filepath.Join(state, checkout, "sparse")+`; test $(stat -c %b sparse) -lt 10000; find ../../.. -type d -perm /077`),
		"fixture/node_modules/a\ntracked/CACHEDIR.TAG\n755 2\n666 1\n../../..")
	store, err = lode.NewFileStore(restored)
	must(t, err)
	grants, err := store.Grants(t.Context(), "ada")
	must(t, err)
	same(t, "the grants", grants, []json.RawMessage{grant})
}

func TestWhatIsLeftOutIsNamed(t *testing.T) {
	state, checkout := newState(t)
	sh(t, filepath.Join(state, checkout), `touch ../../../other-store; for i in {1..25}; do mkdir $(printf %0200d 0); cd 0*; touch file; done`)
	info, _ := roundTrip(t, state)
	if w := info.Warnings(); len(w) != 2 || !strings.Contains(w[0], "pg_dump") || !strings.Contains(w[1], checkout+"/000") {
		t.Errorf("the warnings are %.300q", w)
	}
}

func TestNothingIsOverwrittenOrHalfRestored(t *testing.T) {
	ctx := t.Context()
	state, checkout := newState(t)
	must(t, os.WriteFile(filepath.Join(state, checkout, "work"), []byte("work"), 0o600))
	info, restored := roundTrip(t, state)
	empty := t.TempDir()

	refused(t, "exists")(backup.Create(ctx, state, info.Dir))
	refused(t, "inside")(backup.Create(ctx, state, filepath.Join(state, "backups", "a")))
	refused(t, "no state directory")(backup.Create(ctx, t.TempDir(), filepath.Join(empty, "a")))
	refused(t, "not empty")(backup.Restore(ctx, info.Dir, restored))
	refused(t, "not a backup")(backup.Restore(ctx, state, empty))
	refused(t, "inside")(backup.Restore(ctx, info.Dir, filepath.Join(info.Dir, "sessions", "a")))
	canceled, cancel := context.WithCancel(ctx)
	cancel()
	refused(t, "canceled")(backup.Create(canceled, state, filepath.Join(empty, "a")))
	same(t, "what failures leave", names(empty), nil)

	// As a killed restore leaves it.
	must(t, os.MkdirAll(filepath.Join(empty, tree.Unfinished, "sessions"), 0o700))
	_, err := lode.Open(ctx, lode.Config{Dir: empty})
	refused(t, "restore again")(info, err)
	_, err = backup.Restore(ctx, info.Dir, empty)
	must(t, err)
	same(t, "the second try", names(empty), []string{"sessions"})

	empty = t.TempDir()
	refused(t, "name one, such as "+info.Dir)(backup.Restore(ctx, filepath.Dir(info.Dir), empty))
	for _, damage := range []struct{ script, says string }{
		{"printf w >work; echo 'left by a file manager' >.DS_Store", `work" was a file of 4 bytes, and is a file of 1 bytes`},
		{"rm work; ln -s .DS_Store work", "and is a link"},
		{"rm work", `work" is missing`},
		{": >../../../contents.txt", "lists 0 of"},
		{"rm ../../../contents.txt", "incomplete"},
	} {
		sh(t, filepath.Join(info.Dir, checkout), damage.script)
		refused(t, damage.says)(backup.Restore(ctx, info.Dir, empty))
	}
	same(t, "what that leaves", names(empty), nil)
	must(t, os.WriteFile(filepath.Join(info.Dir, "backup.json"), []byte(`{"format": 2}`), 0o600))
	refused(t, "upgrade lode")(backup.Restore(ctx, info.Dir, empty))
}

func TestAScheduleRemovesOnlyItsOwnAndOnlyAfterASuccess(t *testing.T) {
	state, _ := newState(t)
	dir := t.TempDir()
	day := func(n int) string { return fmt.Sprintf("lode-200001%02dT000000Z", n) }
	synctest.Test(t, func(t *testing.T) {
		// Each call is a start of two servers, which last for so many days.
		serve := func(days time.Duration) {
			ctx, cancel := context.WithTimeout(t.Context(), days*24*time.Hour-time.Second)
			defer cancel()
			for range 2 {
				s, err := backup.NewSchedule(state, backup.Options{Dir: dir, Keep: 2})
				must(t, err)
				go s.Run(ctx)
				synctest.Wait()
			}
			time.Sleep(days * 24 * time.Hour)
		}
		_, err := backup.Create(t.Context(), state, filepath.Join(dir, "lode-19990101T000000Z"))
		must(t, err)
		must(t, os.MkdirAll(filepath.Join(dir, tree.Unfinished, "of a killed one"), 0o700))
		serve(1)
		must(t, os.Rename(filepath.Join(dir, day(1)), filepath.Join(dir, "keep")))
		serve(3)
		same(t, "after four days", names(dir), []string{"keep", "lode-19990101T000000Z", day(3), day(4)})

		must(t, os.RemoveAll(filepath.Join(state, "sessions")))
		serve(1)
		same(t, "after failures", names(dir), []string{"keep", "lode-19990101T000000Z", day(3), day(4)})

		must(t, errors.Join(os.RemoveAll(state), os.MkdirAll(filepath.Join(state, "sessions"), 0o700)))
		serve(3)
		same(t, "after the state was lost", names(dir), []string{"keep", "lode-19990101T000000Z", day(3), day(4), day(7), day(8)})
	})
}

func TestABackupLeavesASmallDiskAsItWas(t *testing.T) {
	disk := os.Getenv("SMALL_DISK")
	if disk == "" {
		sandboxtest.Need(t, "bwrap")
		disk = t.TempDir()
		cmd := exec.CommandContext(t.Context(), "bwrap", "--dev-bind", "/", "/", "--size", "1048576", "--tmpfs", disk, os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "SMALL_DISK="+disk)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	state, checkout := newState(t)
	must(t, os.WriteFile(filepath.Join(state, checkout, "large"), make([]byte, 500<<10), 0o600))
	_, err := backup.Create(t.Context(), state, filepath.Join(disk, "first"))
	must(t, err)
	if _, err := backup.Create(t.Context(), state, filepath.Join(disk, "second")); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v, want a full disk", err)
	}
	same(t, "the backups", names(disk), []string{"first"})
	if _, err := backup.Create(t.Context(), state, filepath.Join(disk, "first")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v, want that it exists", err)
	}
}
