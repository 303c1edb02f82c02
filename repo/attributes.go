package repo

import (
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// attributes are those of a file that make git store something other than its bytes, line endings and $Id$ aside.
type attributes struct {
	filter   string
	encoding string // working-tree-encoding
}

// attributesOf asks git about paths, with the attribute files of tree and the user's.
func (m *Mirror) attributesOf(ctx context.Context, tree string, paths []string) (map[string]attributes, error) {
	// A repository of its own, since in the mirror the user's attributes would also steer merges.
	scratch, remove, err := m.scratch()
	if err != nil {
		return nil, err
	}
	defer remove()
	if err := os.Mkdir(filepath.Join(scratch.dir, "info"), 0o700); err != nil {
		return nil, err
	}
	if err := os.Symlink(m.userPath(userCloneAttributes), filepath.Join(scratch.dir, "info", "attributes")); err != nil {
		return nil, err
	}
	var out string
	for _, args := range [][]string{{"read-tree", tree}, {"check-attr", "--cached", "-z", "--stdin", "filter", "working-tree-encoding"}} {
		cmd := scratch.command(args...)
		cmd.Env = append(cmd.Env, "GIT_OBJECT_DIRECTORY="+m.objects())
		cmd.Config = []string{"core.attributesFile=" + m.userPath(userGlobalAttributes)}
		cmd.Stdin = strings.NewReader(strings.Join(paths, "\x00"))
		if out, err = cmd.Output(ctx); err != nil {
			return nil, err
		}
	}
	found := map[string]attributes{}
	for record := range slices.Chunk(strings.Split(out, "\x00"), 3) {
		if len(record) < 3 || slices.Contains([]string{"unspecified", "unset", "set"}, record[2]) {
			continue
		}
		a := found[record[0]]
		if record[1] == "filter" {
			a.filter = record[2]
		} else {
			a.encoding = record[2]
		}
		found[record[0]] = a
	}
	return found, nil
}

// attributeTexts returns, by path, what git reads of the .gitattributes among files.
func (m *Mirror) attributeTexts(ctx context.Context, files []File) (map[string]string, error) {
	const ignoredSize = 100 << 20 // git's limit
	files = slices.DeleteFunc(slices.Clone(files), func(f File) bool { return path.Base(f.Name) != ".gitattributes" || !f.IsRegular() })
	texts := map[string]string{}
	return texts, m.readFiles(ctx, files, func(f File, content io.Reader) error {
		text, err := io.ReadAll(io.LimitReader(content, ignoredSize))
		if len(text) < ignoredSize {
			texts[f.Name], _, _ = strings.Cut(string(text), "\x00")
		}
		return err
	})
}

// filterNames are the attribute "filter" and the macros that set or unset it.
type filterNames []string

func filterNamesIn(texts []string) filterNames {
	names := filterNames{"filter"}
	for known := 0; known < len(names); {
		known = len(names)
		for _, rule := range names.rules(strings.Join(texts, "\n")) {
			if macro, ok := strings.CutPrefix(strings.Fields(rule)[0], "[attr]"); ok && !slices.Contains(names, macro) {
				names = append(names, macro)
			}
		}
	}
	return names
}

// rules returns the lines of an attribute file that bear on filters.
func (names filterNames) rules(text string) (lines []string) {
	isFilter := func(field string) bool {
		name, _, _ := strings.Cut(strings.TrimLeft(field, "-!"), "=")
		return slices.Contains(names, name)
	}
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		if macro, ok := strings.CutPrefix(fields[0], "[attr]"); ok && isFilter(macro) || slices.ContainsFunc(fields[1:], isFilter) {
			lines = append(lines, line)
		}
	}
	return lines
}
