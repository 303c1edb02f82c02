package workspace

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const (
	// maxDiffed bounds the part of a file that is compared. Within it the time is
	// linear, since udiff settles for a longer diff when many lines differ.
	maxDiffed = 2 << 20

	noFile = "/dev/null"
)

// unifiedDiff shows a change to the file name, which is new unless it existed.
func unifiedDiff(name string, existed bool, before, after string) string {
	from, to := "a/"+name, "b/"+name
	if !existed {
		from = noFile
	}
	head, tail := sameEnds(before, after)
	skipped := strings.Count(before[:head], "\n")
	before, after = before[head:len(before)-tail], after[head:len(after)-tail]
	if max(len(before), len(after)) > maxDiffed || strings.ContainsRune(before, 0) || strings.ContainsRune(after, 0) {
		return undiffed(name)
	}
	diff, err := udiff.ToUnifiedDiff(from, to, before, udiff.Lines(before, after), udiff.DefaultContextLines)
	if err != nil {
		return undiffed(name)
	}
	for _, hunk := range diff.Hunks {
		hunk.FromLine += skipped
		hunk.ToLine += skipped
	}
	return diff.String()
}

// undiffed stands for the diff of a file that is too large, or not text.
func undiffed(name string) string { return fmt.Sprintf("Files a/%s and b/%s differ\n", name, name) }

// sameEnds returns how many bytes at the start and at the end are whole lines
// that a and b share, beyond those that a diff shows as context.
func sameEnds(a, b string) (head, tail int) {
	steps, shorter := []int{256, 16, 1}, min(len(a), len(b)) // many bytes are compared as fast as one
	for _, n := range steps {
		for head+n <= shorter && a[head:head+n] == b[head:head+n] {
			head += n
		}
	}
	for _, n := range steps {
		for head+tail+n <= shorter && a[len(a)-tail-n:len(a)-tail] == b[len(b)-tail-n:len(b)-tail] {
			tail += n
		}
	}
	start, end := a[:head], a[len(a)-tail:]
	for range udiff.DefaultContextLines + 1 { // the first is only part of a line
		start = start[:max(strings.LastIndexByte(start, '\n'), 0)]
		_, end, _ = strings.Cut(end, "\n")
	}
	if start == "" {
		return 0, len(end)
	}
	return len(start) + 1, len(end)
}
