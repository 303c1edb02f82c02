package journal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A source is a journal in memory, which counts the bytes read from it.
type source struct {
	data []byte
	read int
}

func (s *source) Name() string { return "journal.jsonl" }

func (s *source) ReadAt(p []byte, at int64) (int, error) {
	s.read += len(p)
	return bytes.NewReader(s.data).ReadAt(p, at)
}

func (s *source) records(skip int) (records []Record, err error) {
	state, err := Latest(s, int64(len(s.data)))
	if err != nil {
		return nil, err
	}
	for r, err := range Records(s, state, skip) {
		if err != nil {
			return records, err
		}
		records = append(records, r)
	}
	return records, nil
}

// sample returns commits of an entry and another record each. The first two have heads.
func sample(n, padding int) (commits []Commit, records []Record) {
	for i := range n {
		data := fmt.Appendf(nil, `{"n":[%d],"pad":"%*s"}`, i, padding*(i%3), "")
		c := Commit{Records: []Record{{Entry: true, Data: data}, {Data: []byte("1")}}}
		if i < 2 {
			c.Head = fmt.Appendf(nil, `{"h":%d}`, i)
		}
		commits, records = append(commits, c), append(records, c.Records...)
	}
	return commits, records
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func noSync(*os.File) error { return nil }

func TestLinesAreJSON(t *testing.T) {
	commits, _ := sample(3, 0)
	for line := range bytes.Lines(Encode(Header{ID: "a", Owner: "\n"}, append(commits, Commit{})...)) {
		if !json.Valid(line) {
			t.Errorf("not JSON: %s", line)
		}
	}
}

func TestTailTornAtEveryByte(t *testing.T) {
	commits, records := sample(3, 0)
	whole := Encode(Header{}, commits...)
	added := Commit{Records: []Record{{Entry: true, Data: []byte("2")}}}
	path := filepath.Join(t.TempDir(), "journal.jsonl")
	for size := len(Encode(Header{}, commits[0])) - 1; size <= len(whole); size++ {
		// A commit that lacks only its newline is whole.
		kept := bytes.Count(whole[:min(size+1, len(whole))], []byte("\n")) - 1
		got, err := (&source{data: whole[:size]}).records(0)
		must(t, err)
		if diff := cmp.Diff(records[:2*kept], got); diff != "" {
			t.Fatalf("cut at %d (-want +got):\n%s", size, diff)
		}

		must(t, os.WriteFile(path, whole[:size], 0o600))
		want := slices.Clone(commits[:kept])
		for range 2 {
			w, err := Open(path, noSync)
			must(t, err)
			must(t, w.Append(added, true))
			want = append(want, added)
			file, err := os.ReadFile(path)
			must(t, err)
			if diff := cmp.Diff(string(Encode(Header{}, want...)), string(file)); diff != "" {
				t.Fatalf("cut at %d, then added to (-want +got):\n%s", size, diff)
			}
		}
	}
}

func TestLastLineWithUnfilledBlocksIsTorn(t *testing.T) {
	commits, records := sample(3, 0)
	data := Encode(Header{}, commits...)
	clear(data[len(data)-40 : len(data)-10])
	got, err := (&source{data: data}).records(0)
	must(t, err)
	if diff := cmp.Diff(records[:4], got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestDamageAtEveryByteNamesItsLine(t *testing.T) {
	commits, _ := sample(4, 0)
	whole := Encode(Header{}, commits...)
	for i := range len(whole) - 1 {
		data := slices.Clone(whole)
		data[i] = '#'
		want := fmt.Sprintf("journal.jsonl is damaged at line %d:", bytes.Count(whole[:i], []byte("\n"))+1)
		if _, err := (&source{data: data}).records(0); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Fatalf("byte %d: got %v, want %s", i, err, want)
		}
	}
}

func TestMissingLineIsDamageAndIsLeftAlone(t *testing.T) {
	commits, _ := sample(5, 0)
	path := filepath.Join(t.TempDir(), "journal.jsonl")
	for missing := 1; missing < len(commits); missing++ {
		lines := slices.Collect(bytes.Lines(Encode(Header{}, commits...)))
		data := append(slices.Concat(slices.Delete(lines, missing, missing+1)...), "torn"...)
		must(t, os.WriteFile(path, data, 0o600))
		want := fmt.Sprintf("%s is damaged at line %d:", path, missing+1)
		if _, err := Open(path, noSync); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(after, data) {
			t.Error("the damaged journal was changed")
		}
	}
}

func TestNewerFormatAsksForAnUpgrade(t *testing.T) {
	_, err := (&source{data: []byte(`{"format":2,"id":{}}` + "\n")}).records(0)
	if err == nil || !strings.Contains(err.Error(), "has format 2") || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}

func TestBisectionFindsEveryEntry(t *testing.T) {
	for _, padding := range []int{0, window} {
		commits, records := sample(60, padding)
		src := &source{data: Encode(Header{}, commits...)}
		for skip := 1; skip <= len(commits); skip++ {
			got, err := src.records(skip)
			must(t, err)
			if !slices.EqualFunc(records[2*skip-1:], got, func(a, b Record) bool { return bytes.Equal(a.Data, b.Data) }) {
				t.Fatalf("padding %d, skip %d: got %d records, not the last %d", padding, skip, len(got), len(records)-2*skip+1)
			}
		}
	}
}

func TestTheEndOfALongJournalIsReadWithoutTheRest(t *testing.T) {
	commits, _ := sample(2000, 4000)
	src := &source{data: Encode(Header{}, commits...)}
	got, err := src.records(1999)
	must(t, err)
	if len(got) != 3 || src.read > len(src.data)/20 {
		t.Errorf("got %d records by reading %d of %d bytes", len(got), src.read, len(src.data))
	}
}
