package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const fileSize = 4000

func fileName(n int) string { return fmt.Sprintf("d%d/f%d.txt", n/100, n) }

func lastLine(n int) string { return fmt.Sprintf("That was all of file %d.", n) }

var words = strings.Fields(`def theorem fun let have match with by exact simp rfl intro cases induction if then else
	Nat List String Option total price rate count index value left right := => + * ( ) [ ] "name" 0 1 42 x y xs`)

// fileText returns lines that look like code, and compress about as well.
func fileText(n int) []byte {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	var text []byte
	for len(text) < fileSize {
		for range 12 {
			text = append(append(text, words[random.IntN(len(words))]...), ' ')
		}
		text[len(text)-1] = '\n'
	}
	end := "\n" + lastLine(n) + "\n"
	return append(text[:fileSize-len(end)], end...)
}

// reads returns steps that read the first files in turn. Parameter is what the
// harness calls the path.
func reads(steps, files int, parameter string) []step {
	all := make([]step, steps)
	for i := range all {
		all[i] = step{"read", fmt.Sprintf(`{%q:%q}`, parameter, fileName(i%files)), lastLine(i % files)}
	}
	return all
}

// repository makes a bare repository with one commit of so many files, in one pack.
func (b *bench) repository(ctx context.Context, files int) (string, error) {
	return b.repositoryOf(ctx, files, fileText)
}

func (b *bench) repositoryOf(ctx context.Context, files int, textOf func(n int) []byte) (string, error) {
	stream := bytes.NewBufferString("commit refs/heads/main\ncommitter lode <lode@example.com> 0 +0000\ndata 5\nFiles\n")
	for n := range files {
		text := textOf(n)
		fmt.Fprintf(stream, "M 644 inline %s\ndata %d\n%s\n", fileName(n), len(text), text)
	}
	dir := filepath.Join(b.scratch(), "origin.git")
	if err := b.git(ctx, nil, "init", "--bare", "--initial-branch=main", dir); err != nil {
		return "", err
	}
	// Unrelated files make no useful deltas, and a repack would keep none.
	return dir, b.git(ctx, stream.Bytes(), "-C", dir, "-c", "fastimport.unpackLimit=0", "fast-import", "--depth=0")
}

func (b *bench) git(ctx context.Context, stdin []byte, args ...string) error {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Env, cmd.Stdin = b.environ(), bytes.NewReader(stdin)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("git %s: %w: %s", args, err, out)
	}
	return nil
}

// checkFiles fails unless dir has every one of a repository's files.
func checkFiles(dir string, files int) error {
	for n := range files {
		if info, err := os.Stat(filepath.Join(dir, fileName(n))); err != nil {
			return err
		} else if info.Size() != fileSize {
			return fmt.Errorf("%s in %s has %d bytes", fileName(n), dir, info.Size())
		}
	}
	return nil
}
