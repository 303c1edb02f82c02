package brokered

import (
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/lode-agent/lode/repo"
)

// blobID returns git's id for a file's content.
func blobID(content []byte) string {
	hash := sha1.New()
	fmt.Fprintf(hash, "blob %d\x00", len(content))
	hash.Write(content)
	return hex.EncodeToString(hash.Sum(nil))
}

func git(ctx context.Context, m *repo.Mirror, stdin io.Reader, args ...string) (string, error) {
	var out strings.Builder
	err := m.Git(ctx, stdin, &out, args...)
	return out.String(), err
}

// missing returns one path for each blob of files that the mirror lacks.
func missing(ctx context.Context, m *repo.Mirror, files tree) (paths []string, err error) {
	var ids strings.Builder
	pathOf := map[string]string{}
	for _, path := range files.paths() {
		if id := files[path].id; pathOf[id] == "" {
			pathOf[id] = path
			ids.WriteString(id + "\n")
		}
	}
	out, err := git(ctx, m, strings.NewReader(ids.String()), "cat-file", "--buffer", "--batch-check")
	for line := range strings.Lines(out) {
		if id, ok := strings.CutSuffix(line, " missing\n"); ok {
			paths = append(paths, pathOf[id])
		}
	}
	return paths, err
}

// importCommit stores blobs, and a commit of files whose parent may be "".
func importCommit(ctx context.Context, m *repo.Mirror, message, parent string, files tree, blobs [][]byte) (string, error) {
	var stream []io.Reader
	for _, content := range blobs {
		stream = append(stream, strings.NewReader(fmt.Sprintf("blob\ndata %d\n", len(content))), bytes.NewReader(content))
	}
	var commit strings.Builder
	fmt.Fprintf(&commit, "commit refs/fetched\nmark :1\ncommitter lode <lode@typednotes.org> %d +0000\ndata %d\n%s\n", time.Now().Unix(), len(message), message)
	if parent != "" {
		fmt.Fprintf(&commit, "from %s\ndeleteall\n", parent)
	}
	for path, f := range files { // a checked path needs no other escape
		fmt.Fprintf(&commit, "M %s %s \"%s\"\n", f.mode, f.id, strings.ReplaceAll(path, `"`, `\"`))
	}
	commit.WriteString("\nget-mark :1\ndone\n")
	out, err := git(ctx, m, io.MultiReader(append(stream, strings.NewReader(commit.String()))...), "fast-import", "--quiet", "--force", "--done")
	return strings.TrimSpace(out), err
}

// listTree returns the files of a commit in the mirror, and their sizes.
func listTree(ctx context.Context, m *repo.Mirror, commit string) (tree, map[string]int64, error) {
	out, err := git(ctx, m, nil, "ls-tree", "-r", "-z", "--long", commit)
	files, sizes := tree{}, map[string]int64{}
	for record := range strings.SplitSeq(out, "\x00") {
		if facts, path, ok := strings.Cut(record, "\t"); ok {
			var (
				f    file
				size int64
			)
			_, _ = fmt.Sscan(facts, &f.mode, new(string), &f.id, &size) // a submodule has no size
			files[path], sizes[path] = f, size
		}
	}
	return files, sizes, err
}

// readBlobs returns the contents of paths, given what listTree said of them.
func readBlobs(ctx context.Context, m *repo.Mirror, files tree, sizes map[string]int64, paths []string) (map[string]string, error) {
	var ids strings.Builder
	for _, path := range paths {
		ids.WriteString(files[path].id + "\n")
	}
	out, err := git(ctx, m, strings.NewReader(ids.String()), "cat-file", "--buffer", "--batch")
	if err != nil {
		return nil, err
	}
	contents := make(map[string]string, len(paths))
	for _, path := range paths {
		_, out, _ = strings.Cut(out, "\n")
		n := sizes[path]
		if int64(len(out)) <= n {
			return nil, fmt.Errorf("the mirror lacks the content of %q", path)
		}
		contents[path], out = out[:n], out[n+1:]
	}
	return contents, nil
}
