package workspace_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/tool/internal/tooltest"
	"github.com/lode-agent/lode/tool/workspace"
)

const clipped = " …(line truncated)"

func TestRead(t *testing.T) {
	wide := strings.Repeat("𝓧", 2000)
	for name, c := range map[string]struct {
		file          string
		offset, limit any
		want          string
	}{
		"final newline":      {file: "a\n\nb\n", want: "1\ta\n2\t\n3\tb"},
		"no final newline":   {file: "a\nb", want: "1\ta\n2\tb"},
		"BOM and CRLF":       {file: "\uFEFFa\r\nb\r\n", want: "1\ta\n2\tb"},
		"UTF-16":             {file: "\xff\xfea\x00\r\x00\n\x00b\x00", want: "1\ta\n2\tb"},
		"empty":              {want: "(empty file)"},
		"one newline":        {file: "\n", want: "(empty file)"},
		"window":             {file: strings.Repeat("x\n", 11) + "y", offset: 9, limit: 2, want: " 9\tx\n10\tx\n\n(2 more lines; continue with offset=11)"},
		"limit at the end":   {file: "a\nb\n", limit: 2, want: "1\ta\n2\tb"},
		"past the end":       {file: "a\nb", offset: 3, want: "(the offset is past the end: the file has 2 lines)"},
		"longest whole line": {file: wide + "\r\n", want: "1\t" + wide},
		"one character more": {file: wide + "x\nb", want: "1\t" + wide + clipped + "\n2\tb"},
		"long last line":     {file: wide + wide, want: "1\t" + wide + clipped},
		"long lines around":  {file: wide + wide + "\nb\n" + wide + wide, offset: 2, limit: 1, want: "2\tb\n\n(1 more lines; continue with offset=3)"},
	} {
		t.Run(name, func(t *testing.T) {
			ws := plain(t, files{"f": c.file})
			wantText(t, call(t, workspace.Read(ws), args{"path": "f", "offset": c.offset, "limit": c.limit}), c.want)
		})
	}
}

func TestReadRefuses(t *testing.T) {
	read := workspace.Read(plain(t, files{"A.olean": "olean\x02\x00\x00", "latin": "a\ncaf\xe9\n"}))
	wantError(t, call(t, read, args{"path": "A.olean"}), "binary", "8 bytes")
	wantError(t, call(t, read, args{"path": "latin"}), "7 bytes", "line 2 is not UTF-8")
	wantError(t, call(t, read, args{"path": "./nope"}), "'./nope' does not exist")
	wantError(t, call(t, read, args{"path": "latin", "offset": 0}), "invalid arguments", "offset")
	wantError(t, call(t, read, args{"path": "latin", "limit": -1}), "invalid arguments", "limit")
}

func TestFollowingTheHintReadsEveryLineOnce(t *testing.T) {
	const total = 4500
	for _, line := range []string{"x", strings.Repeat("ℕ", 30)} { // cut by lines, then by size
		read := workspace.Read(plain(t, files{"f": strings.Repeat(line+"\n", total)}))
		next := 1
		for more := true; more; {
			var body, hint string
			body, hint, more = strings.Cut(call(t, read, args{"path": "f", "offset": next, "limit": 9999}).Content, "\n\n")
			lines := strings.Split(body, "\n")
			if len(body) > 50_000 || len(lines) > 2000 {
				t.Fatalf("a page has %d bytes in %d lines", len(body), len(lines))
			}
			for _, got := range lines {
				if want := fmt.Sprintf("%d\t%s", next, line); strings.TrimLeft(got, " ") != want {
					t.Fatalf("got %q, want %q", got, want)
				}
				next++
			}
			if want := fmt.Sprintf("(%d more lines; continue with offset=%d)", total-next+1, next); more && hint != want {
				t.Fatalf("hint %q, want %q", hint, want)
			}
		}
		if next != total+1 {
			t.Errorf("the hints ended at line %d", next)
		}
	}
}

func TestHugeLinesAreStreamed(t *testing.T) {
	ws := plain(t, files{"f": strings.Repeat("x", 3<<20) + "end\nb\n"})
	read, grep := workspace.Read(ws), workspace.Grep(ws)
	start := strings.Repeat("x", 2000) + clipped
	used := allocated(func() {
		wantText(t, call(t, read, args{"path": "f"}), "1\t"+start+"\n2\tb")
		wantText(t, call(t, grep, args{"path": "f", "pattern": "^(x+end|b)$"}), "f:1:"+start+"\nf:2:b")
	})
	if used > 2<<20 {
		t.Errorf("allocated %d bytes, as if the line were held whole", used)
	}
}

func TestScanningStopsWhenCanceled(t *testing.T) {
	ws := plain(t, files{"f": strings.Repeat("x\n", 10_000)})
	must(t, os.Truncate(filepath.Join(ws.Root, "f"), 1<<40)) // sparse, and too long to finish
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	wantError(t, tooltest.CallContext(ctx, t, workspace.Read(ws), `{"path":"f"}`), "deadline exceeded")
	ctx, cancel = context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	wantError(t, tooltest.CallContext(ctx, t, workspace.Grep(ws), `{"path":"f","pattern":"y"}`), "deadline exceeded")
}

// Bytes per operation should level off once the file fills a page.
func BenchmarkRead(b *testing.B) {
	for _, size := range []int{4 << 10, 1 << 20, 1 << 30} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			read := workspace.Read(plain(b, files{"f": strings.Repeat(strings.Repeat("x", 63)+"\n", size/64)}))
			b.ReportAllocs()
			for b.Loop() {
				if got := tooltest.Call(b, read, `{"path":"f"}`); got.IsError {
					b.Fatal(got.Content)
				}
			}
		})
	}
}
