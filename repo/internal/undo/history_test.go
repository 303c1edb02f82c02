package undo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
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

func TestAFileThatBothChangeDuringOneCommand(t *testing.T) {
	for _, test := range []struct {
		steps, want string // the command writes or only opens the file, the user saves it, the host dies
		clash       bool
	}{
		{"save write", "save", false},
		{"write write", "", false},
		{"open save", "save", false},
		{"open save write", "save", false},
		{"write save", "write save", true},
		{"write save write", "write save write", true},
		{"save die", "save", false},
		{"save write die", "save", false},
		{"write save die", "write save", true},
	} {
		t.Run(test.steps, func(t *testing.T) {
			cfg := testConfig(t, 1<<30)
			cfg.InPlace = true
			h, file, text := New(cfg), filepath.Join(cfg.Root, "file"), ""
			ok(t, os.WriteFile(file, nil, 0o600))
			ok(t, h.StartRun(t.Context(), false, true))
			ended := h.Call(t.Context(), Call{OfRun: true, ReportsWrites: true})
			ok(t, os.WriteFile(filepath.Join(cfg.Root, "other"), nil, 0o600))
			h.Wrote("other") // so that there is always something to undo
			for step := range strings.FieldsSeq(test.steps) {
				done := func() {}
				if step == "write" || step == "open" {
					done = h.Writing("file")
				}
				if step == "write" || step == "save" {
					text = strings.TrimSpace(text + " " + step)
					ok(t, os.WriteFile(file, []byte(text), 0o600))
				}
				done()
			}
			if strings.HasSuffix(test.steps, "die") {
				h.stopAlive()
				ok(t, os.Remove(h.path(aliveName))) // or the result would depend on how long this took
				h = New(cfg)
			} else {
				ended()
				_, err := h.EndRun(t.Context())
				ok(t, err)
			}
			report, err := undo(t, h)
			ok(t, err)
			if now, _ := os.ReadFile(file); string(now) != test.want || test.clash != (len(report.Clashes) == 1) {
				t.Errorf("the file has %q, want %q; %+v", now, test.want, report)
			}
		})
	}
}

func TestWritesThatReachAFileByAnotherName(t *testing.T) {
	// A step is the paths that a command is heard to write, and what it then does.
	for name, steps := range map[string][]string{
		"a symbolic link replaces a directory": {"dir dir/f new new/f: mv dir new; ln -s new dir"},
		"a hard link comes and goes":           {"dir/f tmp: ln dir/f tmp", "tmp: echo x >> tmp; rm tmp"},
		"a new hard link":                      {"dir/f new: ln dir/f new", "dir/f: echo x >> dir/f"},
		"each hard link in turn":               {"a: echo x >> a", "b: echo y >> b", "a: echo z >> a"},
		"a hard link is written and replaced":  {"a: echo x >> a", "a: rm a; echo y > a"},
	} {
		t.Run(name, func(t *testing.T) {
			cfg := testConfig(t, 1<<30)
			cfg.InPlace = true
			shell := func(script string) string {
				cmd := exec.Command("sh", "-ec", script)
				cmd.Dir = cfg.Root
				out, err := cmd.Output()
				ok(t, err)
				return string(out)
			}
			const list = "grep -r '' . | sort"
			before := shell("mkdir dir; echo f > dir/f; echo a > a; ln a b; " + list)
			h := New(cfg)
			ok(t, h.StartRun(t.Context(), false, true))
			ended := h.Call(t.Context(), Call{OfRun: true, ReportsWrites: true})
			for _, step := range steps {
				paths, script, _ := strings.Cut(step, ":")
				var finished []func()
				for path := range strings.FieldsSeq(paths) {
					finished = append(finished, h.Writing(path))
				}
				shell(script)
				for _, done := range finished {
					done()
				}
			}
			ended()
			_, err := h.EndRun(t.Context())
			ok(t, err)
			report, err := undo(t, h)
			ok(t, err)
			if diff := cmp.Diff(before, shell(list)); diff != "" {
				t.Errorf("%s%+v", diff, report)
			}
		})
	}
}

func TestWhatAnUndoReplacesOutlastsLaterRuns(t *testing.T) {
	const budget, size = 1 << 20, 100 << 10
	cfg := testConfig(t, budget)
	cfg.InPlace = true
	h := New(cfg)
	var saved []string
	for _, letter := range "abc" {
		ok(t, write(t, h, []byte(strings.Repeat(string(letter), size))))
		report, err := undo(t, h)
		ok(t, err)
		saved = append(saved, filepath.Join(report.Replaced, "file"))
	}
	ok(t, write(t, h, nil))
	for i, want := range []string{"", "b", "c"} { // a quarter of the budget holds two
		if got, _ := os.ReadFile(saved[i]); string(got) != strings.Repeat(want, size) {
			t.Errorf("%s has %d bytes, want those of run %d", saved[i], len(got), i)
		}
	}
}

func TestALargeIgnoredDirectoryIsNamedIfNotAllOfItCouldBeCopied(t *testing.T) {
	cfg := testConfig(t, 4*10*4096) // room for ten copies
	cfg.InPlace, cfg.Survey = true, func(context.Context) (*Survey, error) {
		return &Survey{Ignore: new(Survey).Ignore.With("", "data")}, nil
	}
	ok(t, os.Mkdir(filepath.Join(cfg.Root, "data"), 0o700))
	for i := range maxIgnoredEntries + 1 {
		ok(t, os.Symlink("x", filepath.Join(cfg.Root, fmt.Sprint("data/", i))))
	}
	h := New(cfg)
	ok(t, h.StartRun(t.Context(), false, true))
	ended := h.Call(t.Context(), Call{OfRun: true, ReportsWrites: true})
	for i := range 20 {
		name := fmt.Sprint("data/", i)
		done := h.Writing(name)
		if ok(t, os.Remove(filepath.Join(cfg.Root, name))); done != nil {
			done()
		}
	}
	ended()
	_, err := h.EndRun(t.Context())
	ok(t, err)
	report, err := undo(t, h)
	ok(t, err)
	if len(report.Restored) != 10 || !cmp.Equal(report.NotKept, []Left{{"data", tooMany.String()}}) {
		t.Errorf("got %+v", report)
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
