package wire

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
	"unique"

	"github.com/lode-agent/lode/provider"
)

func TestABodyGainsAMemberInMemoryAndInItsFile(t *testing.T) {
	turn, tail := `"`+strings.Repeat("x", minSpooled)+`"`, []byte("]}")
	inMemory := body{head: &head{data: unique.Make(`{"messages":[`)}, pieces: [][]byte{[]byte(turn), tail}, tail: tail}
	inFile := toFile(&provider.Spool{File: filepath.Join(t.TempDir(), "spool")}, nil, inMemory)
	if len(inFile.pieces) > 0 {
		t.Fatal("the body stayed in memory")
	}
	want := `{"messages":[` + turn + `],"more":1}`
	for _, b := range []body{inMemory, inFile} {
		r := b.with([]byte(`"more":1`)).reader()
		if got, err := io.ReadAll(r); string(got) != want || r.Len() != len(want) || err != nil {
			t.Errorf("read %d bytes of %d, ending in %q, and %v; want %d", len(got), r.Len(), got[len(got)-20:], err, len(want))
		}
	}
}
