package commitcheck

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lode-agent/lode/repo"
)

// A tree maps the path of each file to the id of its blob.
type tree map[string]string

type file struct {
	path, id string
	size     int64 // set by splitBySize
}

func listTree(ctx context.Context, m *repo.Mirror, id string) (tree, error) {
	var listing strings.Builder
	if err := m.Git(ctx, nil, &listing, "ls-tree", "-r", "-z", "--end-of-options", id); err != nil {
		return nil, err
	}
	t := tree{}
	for record := range strings.SplitSeq(listing.String(), "\x00") {
		about, path, _ := strings.Cut(record, "\t")
		if _, blob, ok := strings.Cut(about, " blob "); ok {
			t[path] = blob
		}
	}
	return t, nil
}

func (t tree) has(path string) bool { return t[path] != "" }

// without returns the files of t that are missing or different in other, sorted by path.
func (t tree) without(other tree) []file {
	var files []file
	for path, id := range t {
		if other[path] != id {
			files = append(files, file{path: path, id: id})
		}
	}
	slices.SortFunc(files, func(a, b file) int { return cmp.Compare(a.path, b.path) })
	return files
}

// splitBySize separates the files above [MaxFileSize], by their headers alone.
func splitBySize(ctx context.Context, m *repo.Mirror, files []file) (small, huge []file, err error) {
	if len(files) == 0 {
		return nil, nil, nil
	}
	var out strings.Builder
	if err := m.Git(ctx, strings.NewReader(strings.Join(idsOf(files), "\n")), &out, "cat-file", "--buffer", "--batch-check=%(objectsize)"); err != nil {
		return nil, nil, err
	}
	sizes := strings.NewReader(out.String())
	for _, f := range files {
		if _, err := fmt.Fscanln(sizes, &f.size); err != nil {
			return nil, nil, fmt.Errorf("read the size of %s: %w", f.path, err)
		}
		if f.size > MaxFileSize {
			huge = append(huge, f)
		} else {
			small = append(small, f)
		}
	}
	return small, huge, nil
}

// readTexts passes use the decoded content of each file.
func readTexts(ctx context.Context, m *repo.Mirror, files []file, use func(f file, text string)) error {
	if len(files) == 0 {
		return nil
	}
	return m.ReadBlobs(ctx, idsOf(files), func(i int, content io.Reader) error {
		data := make([]byte, files[i].size)
		if _, err := io.ReadFull(content, data); err != nil {
			return err
		}
		use(files[i], decode(data))
		return ctx.Err()
	})
}

func idsOf(files []file) []string {
	ids := make([]string, len(files))
	for i, f := range files {
		ids[i] = f.id
	}
	return ids
}
