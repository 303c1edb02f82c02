package undo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func testConfig(t testing.TB, budget int64) Config {
	return Config{
		Root: t.TempDir(), Dir: filepath.Join(t.TempDir(), "undo"),
		Survey:    func(context.Context) (*Survey, error) { return new(Survey), nil },
		Budget:    func() int64 { return budget },
		CheckRoom: func(int64) error { return nil },
	}
}

// write is a run that replaces one file.
func write(t testing.TB, h *History, content []byte) error {
	ok(t, h.StartRun(t.Context(), false, true))
	done := h.Call(t.Context(), Call{OfRun: true})
	ok(t, os.WriteFile(filepath.Join(h.cfg.Root, "file"), content, 0o600))
	done()
	_, err := h.EndRun(t.Context())
	return err
}

func undo(t *testing.T, h *History) (report Report, err error) {
	err = h.Move(t.Context(), false, func(r Report) error { report = r; return nil })
	return report, err
}

func TestOldRunsAreDroppedToStayInTheBudget(t *testing.T) {
	const budget, size, runs = 1 << 20, 100 << 10, 8
	cfg := testConfig(t, budget)
	var versions [runs][size]byte
	for i := range versions {
		rand.Read(versions[i][:])
		ok(t, write(t, New(cfg), versions[i][:]))
	}
	if objects, _ := filepath.Glob(filepath.Join(cfg.Dir, objectsName, "*", "*")); len(objects) != 4 {
		t.Errorf("%d versions are kept, want the file's, the last run's and two more", len(objects))
	}
	h := New(cfg)
	for i := runs - 2; i >= runs-4; i-- {
		_, err := undo(t, h)
		ok(t, err)
		if now, _ := os.ReadFile(filepath.Join(cfg.Root, "file")); string(now) != string(versions[i][:]) {
			t.Fatalf("version %d is not back", i)
		}
	}
	if _, err := undo(t, h); !errors.Is(err, ErrNothingToUndo) || !strings.Contains(err.Error(), "no longer kept") {
		t.Errorf("the error is %v", err)
	}
}

func TestWithNoRoomAFileIsNamedAndLeft(t *testing.T) {
	cfg := testConfig(t, 1<<30)
	cfg.CheckRoom = func(int64) error { return errors.New("the disk is full") }
	h, large := New(cfg), make([]byte, 2<<20)
	ok(t, write(t, h, large))
	report, err := undo(t, h)
	ok(t, err)
	if diff := cmp.Diff(Report{NotKept: []Left{{"file", noRoom.String()}}}, report); diff != "" {
		t.Error(diff)
	}
}

func TestARunThatCouldNotBeRecordedSaysSo(t *testing.T) {
	cfg := testConfig(t, 1<<30)
	cfg.Survey = func(context.Context) (*Survey, error) { return nil, errors.New("no answer") }
	h := New(cfg)
	if write(t, h, nil) == nil {
		t.Error("the run's end has no error")
	}
	if report, err := undo(t, h); err != nil || !strings.Contains(report.Incomplete, "no answer") {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestARecordThatWasCutOffIsDropped(t *testing.T) {
	cfg := testConfig(t, 1<<30)
	ok(t, write(t, New(cfg), []byte("one")))
	ok(t, write(t, New(cfg), []byte("two")))
	path := filepath.Join(cfg.Dir, journalName)
	info, err := os.Stat(path)
	ok(t, err)
	ok(t, os.Truncate(path, info.Size()-3))
	ok(t, write(t, New(cfg), []byte("three")))
	for _, want := range []string{"two", "one", ""} {
		_, err := undo(t, New(cfg))
		ok(t, err)
		if now, _ := os.ReadFile(filepath.Join(cfg.Root, "file")); string(now) != want {
			t.Errorf("the file has %q, want %q", now, want)
		}
	}
}

// BenchmarkCall is a call that changes one of 10,000 files, with the user at work.
func BenchmarkCall(b *testing.B) {
	cfg := testConfig(b, 1<<30)
	for i := range 10_000 {
		dir := filepath.Join(cfg.Root, fmt.Sprint(i/20))
		ok(b, os.MkdirAll(dir, 0o700))
		ok(b, os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), []byte(strings.Repeat(rand.Text(), 100)), 0o600))
	}
	h, start := New(cfg), time.Now()
	ok(b, write(b, h, nil))
	first := time.Since(start)
	for b.Loop() {
		ok(b, write(b, h, []byte(rand.Text())))
	}
	b.ReportMetric(first.Seconds(), "first-s")
}
