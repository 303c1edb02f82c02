package sandbox

import (
	"bytes"
	"io"
	"slices"
	"testing"
)

func TestBoundedWriters(t *testing.T) {
	type bounded interface {
		io.Writer
		String() string
		Dropped() int64
	}
	for _, tt := range []struct {
		in                       string
		limit                    int
		head, tail               string
		headDropped, tailDropped int64
	}{
		{"abc", 3, "abc", "abc", 0, 0},
		{"abcdefghijk", 2, "ab", "jk", 9, 9},
		{"abc", 0, "", "", 3, 3},
		{"→→→→", 7, "→→", "→→", 6, 6},
		{"→→→→", 6, "→→", "→→", 6, 6},
		{"𝔸𝔹", 7, "𝔸", "𝔹", 4, 4},
		{"𝔸", 3, "", "", 4, 4},
		{"\x80a\xff\xfeb\xe2", 9, "�a�b�", "�a�b�", 0, 0},
	} {
		for size := 1; size <= len(tt.in); size++ {
			check := func(w bounded, want string, dropped int64) {
				for chunk := range slices.Chunk([]byte(tt.in), size) {
					if n, err := w.Write(chunk); n != len(chunk) || err != nil {
						t.Fatalf("Write = %d, %v", n, err)
					}
				}
				if w.String() != want || w.Dropped() != dropped {
					t.Errorf("%T(%d) of %q in writes of %d = %q, %d; want %q, %d", w, tt.limit, tt.in, size, w, w.Dropped(), want, dropped)
				}
			}
			check(NewHead(tt.limit), tt.head, tt.headDropped)
			check(NewTail(tt.limit), tt.tail, tt.tailDropped)
		}
	}
}

func TestBoundedWritersHoldLittleOfTwoGigabytes(t *testing.T) {
	head, tail := NewHead(1000), NewTail(1000)
	chunk := bytes.Repeat([]byte("x"), 1<<15)
	for range 1 << 16 {
		_, _ = io.MultiWriter(head, tail).Write(chunk)
	}
	const dropped = 1<<31 - 1000
	if held := cap(head.buf) + cap(tail.buf); held > 8000 || head.Dropped() != dropped || tail.Dropped() != dropped {
		t.Errorf("held %d bytes, dropped %d and %d", held, head.Dropped(), tail.Dropped())
	}
}
