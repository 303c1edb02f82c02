package repo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

const emptyBlob = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"

// CheckFilters applies the rule of [Checkout.Publish] about filters to a commit
// that was made elsewhere on top of base, and returns an error that wraps
// [ErrFiltered] if it is broken. ObjectDirs are the absolute paths of the git
// object directories that hold both commits.
func CheckFilters(ctx context.Context, base, commit string, objectDirs ...string) error {
	if !objectID.MatchString(base) || !objectID.MatchString(commit) {
		return errors.New("check filters: name both commits by their full ids")
	}
	m, remove, err := newMirror(os.TempDir(), defaultTimeout).scratch()
	if err != nil {
		return err
	}
	defer remove()
	info := filepath.Join(m.objects(), "info")
	if err := errors.Join(os.Mkdir(info, 0o700), os.WriteFile(filepath.Join(info, "alternates"), []byte(strings.Join(objectDirs, "\n")), 0o600)); err != nil {
		return err
	}
	edits, err := m.edits(ctx, base, commit)
	if err != nil {
		return err
	}
	return m.checkFilters(ctx, base, commit, edits)
}

// withFilterAdvice tells the model what it can do about a refusal.
func withFilterAdvice(err error) error {
	if !errors.Is(err, ErrFiltered) {
		return err
	}
	return fmt.Errorf("%w Nothing was published, and your files are as you left them. To publish the rest, move what you wrote there into .lake/, "+
		"restore tracked files with `git checkout HEAD -- path`, and tell the user what is left for them to commit", err)
}

// checkFilters refuses edits, which turn base into tree, if the user's git
// would have stored something else. lode runs no filter: its command is the
// user's own, may need their keys, and may call a script that the model wrote.
func (m *Mirror) checkFilters(ctx context.Context, base, tree string, edits []edit) error {
	special, err := m.specialFiles(ctx, base)
	if err != nil {
		return err
	}
	var written []File
	for _, e := range edits {
		if f := (File{e.path, e.new.id, e.new.mode}); f.IsRegular() {
			written = append(written, f)
		}
	}
	texts, err := m.compareAttributes(ctx, special, written)
	if err != nil || !texts.mention("filter") && !texts.mention("working-tree-encoding") {
		return err
	}
	problems, err := m.unstorable(ctx, base, tree, written, texts.isReal)
	if err != nil {
		return err
	}
	if changed := texts.changedRules(edits); len(changed) > 0 {
		problems = append(problems, fmt.Sprintf("%s: lines that name a filter were changed, which only the user may do.", list(changed)))
	}
	if len(problems) == 0 {
		return nil
	}
	return fmt.Errorf("%w. %s", ErrFiltered, strings.Join(problems, " "))
}

// An attributeChange is the attribute files around one publish.
type attributeChange struct {
	before  map[string]string // by path
	written map[string]string // by path
	user    []string
	filters []string // that the user has set up
}

func (m *Mirror) compareAttributes(ctx context.Context, stored, written []File) (c attributeChange, err error) {
	for _, f := range []userFile{userGlobalAttributes, userCloneAttributes} {
		text, err := m.readUserFile(f)
		if err != nil {
			return c, err
		}
		c.user = append(c.user, string(text))
	}
	filters, err := m.readUserFile(userFilters)
	if err != nil {
		return c, err
	}
	c.filters = strings.Split(string(filters), "\n")
	if c.before, err = m.attributeTexts(ctx, stored); err != nil {
		return c, err
	}
	c.written, err = m.attributeTexts(ctx, written)
	return c, err
}

// isReal reports whether anyone's git may run a filter. One that only the work
// has heard of does nothing, as git passes over a filter that is not set up.
func (c attributeChange) isReal(filter string) bool {
	return filter == "lfs" || strings.Contains(filter, "crypt") || slices.Contains(c.filters, filter) ||
		slices.ContainsFunc(c.earlier(), func(text string) bool { return strings.Contains(text, "filter="+filter) })
}

func (c attributeChange) earlier() []string {
	return append(slices.Collect(maps.Values(c.before)), c.user...)
}

func (c attributeChange) all() []string {
	return slices.AppendSeq(c.earlier(), maps.Values(c.written))
}

func (c attributeChange) mention(attribute string) bool {
	return slices.ContainsFunc(c.all(), func(text string) bool { return strings.Contains(text, attribute) })
}

// changedRules names the edited files whose rules about filters changed. A rule
// counts even if it matches no file yet: without it, the next publish or the
// user's next commit would store clear text. The first rules may be added.
func (c attributeChange) changedRules(edits []edit) (paths []string) {
	names := filterNamesIn(c.all())
	if len(names.rules(strings.Join(c.earlier(), "\n"))) == 0 {
		return nil
	}
	for _, e := range edits {
		if path.Base(e.path) == ".gitattributes" && !slices.Equal(names.rules(c.before[e.path]), names.rules(c.written[e.path])) {
			paths = append(paths, e.path)
		}
	}
	return paths
}

// unstorable returns a sentence for each reason why some of written cannot be
// stored as they are. What a filter has already produced may be moved or copied,
// as long as it stays under that filter.
func (m *Mirror) unstorable(ctx context.Context, base, tree string, written []File, isReal func(filter string) bool) ([]string, error) {
	stored, err := m.Files(ctx, base)
	if err != nil {
		return nil, err
	}
	var paths []string
	origins := map[string][]string{} // by blob, where base has it
	for _, f := range written {
		paths, origins[f.ID] = append(paths, f.Name), nil
	}
	for _, f := range stored {
		if _, ok := origins[f.ID]; ok && f.IsRegular() {
			paths, origins[f.ID] = append(paths, f.Name), append(origins[f.ID], f.Name)
		}
	}
	before, err := m.attributesOf(ctx, base, paths)
	if err != nil {
		return nil, err
	}
	after, err := m.attributesOf(ctx, tree, paths)
	if err != nil {
		return nil, err
	}

	refused := map[string][]string{} // paths by reason
	refuse := func(f File, reason, name string) {
		reason = fmt.Sprintf(reason, name)
		refused[reason] = append(refused[reason], f.Name)
	}
	var encoded []File
	for _, f := range written {
		filter := cmp.Or(before[f.Name].filter, after[f.Name].filter)
		if before[f.Name].filter == "" && !isReal(filter) {
			filter = ""
		}
		switch {
		case slices.ContainsFunc(origins[f.ID], func(origin string) bool { return before[origin].filter == filter }),
			f.ID == emptyBlob && (filter == "" || filter == "lfs"): // LFS stores an empty file as it is
		case filter != "":
			refuse(f, "must be stored through the filter %q, which lode does not run; do not publish the content under another name.", filter)
		case len(origins[f.ID]) > 0:
			refuse(f, "made by the filter %q, and unreadable at a path that lacks it.", before[origins[f.ID][0]].filter)
		case after[f.Name].encoding != "":
			encoded = append(encoded, f)
		}
	}
	err = m.readFiles(ctx, encoded, func(f File, content io.Reader) error {
		text, err := io.ReadAll(content)
		if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 { // UTF-16 can pass for UTF-8 with NULs
			refuse(f, "must be UTF-8 here, which git turns into %q for the user; convert it with iconv.", after[f.Name].encoding)
		}
		return err
	})
	var problems []string
	for _, reason := range slices.Sorted(maps.Keys(refused)) {
		problems = append(problems, list(refused[reason])+": "+reason)
	}
	return problems, err
}
