package repo_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

func TestAComparisonMarksEachKindOfChange(t *testing.T) {
	const odd = "odd \t\n\"é"
	s := start(t, repotest.Bare(t, files{
		"crlf": "a\nb\n", "gone": "bye\n", "mode": "m\n", "retyped": "r\n", "was": "moved\nhere\n", odd: "diff --git a\n",
	}).Source(), plainGit())
	s.write(files{"binary": "\x00\x01", "crlf": "a\r\nb\r\n", "long": strings.Repeat("é", 50_000), odd: "@@\n", "many": strings.Repeat("line\n", 20_000)})
	s.write(files{"not\xff": "caf\xe9 é\n"})
	s.sh("rm gone retyped; chmod +x mode; ln -s /etc/passwd link; ln -s crlf retyped; mv was zz; head -c 17000000 /dev/zero | tr '\\0' x >huge")
	got, err := s.Compare(t.Context(), repo.CompareQuery{})
	must(t, err)

	file := func(size int64) repo.FileVersion { return repo.FileVersion{Type: repo.TypeFile, Size: size} }
	const noEnd = "\n\\ No newline at end of file\n"
	equal(t, []repo.FileDiff{
		{Path: "binary", Kind: repo.Added, New: file(2), Binary: true},
		{Path: "crlf", Kind: repo.Modified, Old: file(4), New: file(6), LineEndsOnly: true, Added: 2, Removed: 2, Patch: "@@ -1,2 +1,2 @@\n-a\n-b\n+a\r\n+b\r\n"},
		{Path: "gone", Kind: repo.Deleted, Old: file(4), Removed: 1, Patch: "@@ -1 +0,0 @@\n-bye\n"},
		{Path: "huge", Kind: repo.Added, New: file(17_000_000), Large: true},
		{Path: "link", Kind: repo.Added, New: repo.FileVersion{Type: repo.TypeSymlink, Size: 11}, Added: 1, Patch: "@@ -0,0 +1 @@\n+/etc/passwd" + noEnd},
		{Path: "long", Kind: repo.Added, New: file(100_000), Added: 1, Patch: "@@ -0,0 +1 @@\n+" + strings.Repeat("é", 999) + "…" + noEnd, Cut: true},
		{Path: "many", Kind: repo.Added, New: file(100_000), Added: 20_000, Patch: "@@ -0,0 +1,20000 @@\n" + strings.Repeat("+line\n", 10_919), Cut: true},
		{Path: "mode", Kind: repo.Modified, Old: file(2), New: repo.FileVersion{Type: repo.TypeExecutable, Size: 2}},
		{Path: `not\xFF`, Kind: repo.Added, New: file(8), Added: 1, Patch: "@@ -0,0 +1 @@\n+caf\\xE9 é\n"},
		{Path: odd, Kind: repo.Modified, Old: file(13), New: file(3), Added: 1, Removed: 1, Patch: "@@ -1 +1 @@\n-diff --git a\n+@@\n"},
		{
			Path: "retyped", Kind: repo.Modified, Old: file(2), New: repo.FileVersion{Type: repo.TypeSymlink, Size: 4}, Added: 1, Removed: 1,
			Patch: "@@ -1 +0,0 @@\n-r\n@@ -0,0 +1 @@\n+crlf" + noEnd,
		},
		{Path: "zz", OldPath: "was", Kind: repo.Renamed, Old: file(11), New: file(11)},
	}, got.Files)

	one, err := s.Compare(t.Context(), repo.CompareQuery{File: new(6)})
	must(t, err)
	equal(t, repo.Comparison{Base: got.Base, Tree: got.Tree, Total: 12, Files: []repo.FileDiff{
		{Path: "many", Kind: repo.Added, New: file(100_000), Added: 20_000, Patch: "@@ -0,0 +1,20000 @@\n" + strings.Repeat("+line\n", 20_000)},
	}}, one)

	s.SetPackLimit(1 << 10)
	s.sh("head -c 100000 /dev/urandom >noise")
	if _, err := s.Compare(t.Context(), repo.CompareQuery{}); !errors.Is(err, repo.ErrTooLarge) {
		t.Errorf("past the limit the error is %v", err)
	}
}
