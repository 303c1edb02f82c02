package incident

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func outputs(t *testing.T, l Log) (all []string) {
	list, err := l.List()
	if err != nil {
		t.Error(err)
	}
	for _, i := range list {
		all = append(all, i.Output)
	}
	return all
}

func TestTheLastFiftyAreKept(t *testing.T) {
	l := In(t.TempDir())
	var want []string
	for n := range Kept + 5 {
		if err := l.Record(Incident{Kind: Worker, Output: strconv.Itoa(n)}); err != nil {
			t.Fatal(err)
		}
		want = append([]string{strconv.Itoa(n)}, want...)
	}
	if files, _ := os.ReadDir(l.dir); len(files) != Kept {
		t.Errorf("%d files", len(files))
	}
	if diff := cmp.Diff(want[:Kept], outputs(t, l)); diff != "" {
		t.Error(diff)
	}
}

func TestAWatchCountsOnceAndOnlyIfItsProcessDies(t *testing.T) {
	l := In(t.TempDir())
	watch := func(output string) Watch {
		w, err := l.Watch(Incident{Kind: Daemon, Output: output})
		if err != nil {
			t.Fatal(err)
		}
		return w
	}
	alive, ended, dead := watch("alive"), watch("ended"), watch("dead")
	defer alive.File.Close()
	_, _ = dead.File.WriteString(": panic")
	if ended.Cancel() != nil || dead.File.Close() != nil {
		t.Fatal("cannot end the watches")
	}
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() { outputs(t, l) })
	}
	readers.Wait()
	if diff := cmp.Diff([]string{"dead: panic"}, outputs(t, l)); diff != "" {
		t.Error(diff)
	}
}

func TestADamagedRecordHidesNoOther(t *testing.T) {
	l := In(t.TempDir())
	if list, err := l.List(); list != nil || err != nil {
		t.Errorf("an empty log has %v, %v", list, err)
	}
	if l.Record(Incident{Kind: Server}) != nil || os.WriteFile(filepath.Join(l.dir, "1"+recordSuffix), []byte("{"), 0o600) != nil {
		t.Fatal("cannot write the records")
	}
	if list, err := l.List(); len(list) != 1 || err == nil {
		t.Errorf("got %v, %v", list, err)
	}
}
