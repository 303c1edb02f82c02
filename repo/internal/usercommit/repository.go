package usercommit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lode-agent/lode/repo/internal/git"
)

const timeout = 10 * time.Minute

// A Repository is the user's. Git runs there with their settings, but with none of their hooks
// and filters: those may be scripts in the working tree, which the session can have changed.
type Repository struct {
	root   string
	config []string
	env    []string
}

// Open returns the repository whose working tree is root.
func Open(ctx context.Context, root string, environ []string) (*Repository, error) {
	r := &Repository{root: root, config: []string{"core.hooksPath=/dev/null", "core.fsmonitor=false", "log.showSignature=false"}, env: git.Env(environ)}
	for _, variable := range environ {
		if strings.HasPrefix(variable, "GIT_AUTHOR_") || strings.HasPrefix(variable, "GIT_COMMITTER_") {
			r.env = append(r.env, variable)
		}
	}
	names, err := r.git(ctx, nil, "config", "-z", "--name-only", "--get-regexp", `^filter\..*\.(clean|process)$`)
	if err != nil && !git.SaidNo(err) {
		return nil, err
	}
	for _, name := range fields(names) {
		r.config = append(r.config, name+"=", name[:strings.LastIndex(name, ".")]+".required=false")
	}
	return r, nil
}

func (r *Repository) command(stdin io.Reader, args ...string) git.Command {
	return git.Command{Dir: r.root, Config: r.config, Args: args, Env: slices.Clip(r.env), Stdin: stdin, Timeout: timeout}
}

func (r *Repository) git(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	return r.command(stdin, args...).Output(ctx)
}

func fields(s string) []string { return strings.FieldsFunc(s, func(r rune) bool { return r == 0 }) }

// Head returns the commit that is checked out, or "" if there is none yet.
func (r *Repository) Head(ctx context.Context) (string, error) {
	head, err := r.git(ctx, nil, "rev-parse", "--quiet", "--verify", "HEAD^{commit}")
	if git.SaidNo(err) {
		return "", nil
	}
	return head, err
}

// checkIdle refuses a repository in which a commit would conclude, or upset, something of the user's.
func (r *Repository) checkIdle(ctx context.Context) error {
	dir, err := r.git(ctx, nil, "rev-parse", "--absolute-git-dir")
	for _, operation := range []struct{ file, name string }{
		{"MERGE_HEAD", "merge"}, {"rebase-merge", "rebase"}, {"rebase-apply", "rebase"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisection"},
	} {
		if _, missing := os.Lstat(filepath.Join(dir, operation.file)); err == nil && missing == nil {
			return fmt.Errorf("a %s is in progress, which is the user's to conclude. Your changes stay in the files: tell them so", operation.name)
		}
	}
	return err
}

// An entry is a file in a tree or the index. The zero value is a file that is not there.
type entry struct{ mode, id string }

const modeGitlink = "160000"

func (e entry) isFile() bool { return strings.HasPrefix(e.mode, "100") }

// entries are by path.
type entries map[string]entry

func (r *Repository) tree(ctx context.Context, commit string) (entries, error) {
	if commit == "" {
		return entries{}, nil
	}
	listing, err := r.git(ctx, nil, "ls-tree", "-r", "-z", "--full-tree", commit)
	all := entries{}
	for _, record := range fields(listing) {
		about, name, _ := strings.Cut(record, "\t")
		if f := strings.Fields(about); len(f) == 3 {
			all[name] = entry{f[0], f[2]}
		}
	}
	return all, err
}

func (r *Repository) index(ctx context.Context) (entries, error) {
	listing, err := r.git(ctx, nil, "ls-files", "-z", "--stage")
	all := entries{}
	for _, record := range fields(listing) {
		about, name, _ := strings.Cut(record, "\t")
		if f := strings.Fields(about); len(f) == 3 && f[2] == "0" {
			all[name] = entry{f[0], f[1]}
		} else {
			return nil, errors.New("the index has conflicts, which are the user's to mark as resolved. Your changes stay in the files: tell them so")
		}
	}
	return all, err
}

// stage puts files in an index: the user's own if its name is empty.
func (r *Repository) stage(ctx context.Context, index string, files entries, idLength int) error {
	var removed, added strings.Builder // in this order, since a file may take a directory's place
	for name, e := range files {
		if e == (entry{}) {
			fmt.Fprintf(&removed, "0 %s\t%s\x00", strings.Repeat("0", idLength), name)
		} else {
			fmt.Fprintf(&added, "%s %s\t%s\x00", e.mode, e.id, name)
		}
	}
	_, err := r.onIndex(ctx, index, strings.NewReader(removed.String()+added.String()), "update-index", "-z", "--index-info")
	return err
}

func (r *Repository) onIndex(ctx context.Context, index string, stdin io.Reader, args ...string) (string, error) {
	cmd := r.command(stdin, args...)
	if index != "" {
		cmd.Env, cmd.Config = append(cmd.Env, "GIT_INDEX_FILE="+index), slices.Concat(cmd.Config, []string{"core.splitIndex=false", "core.sparseCheckout=false"})
	}
	return cmd.Output(ctx)
}

// A version is the content of a path. An empty id stands for no file.
type version struct{ path, id string }

// versionsSince returns what files were before and after each commit that head has gained since start.
func (r *Repository) versionsSince(ctx context.Context, start, head string) (map[version]bool, error) {
	versions := map[version]bool{}
	if head == start || head == "" {
		return versions, nil
	}
	args := []string{"rev-list", "--ignore-missing", "--max-count=1000", head}
	if start != "" {
		args = append(args, "^"+start)
	}
	commits, err := r.git(ctx, nil, args...)
	if err != nil {
		return nil, err
	}
	listing, err := r.git(ctx, strings.NewReader(commits+"\n"), "diff-tree", "--stdin", "--root", "-m", "-r", "-z", "--no-commit-id", "--no-renames")
	for record := range slices.Chunk(fields(listing), 2) {
		if f := strings.Fields(record[0]); len(f) == 5 && len(record) == 2 {
			for _, id := range f[2:4] {
				if strings.Trim(id, "0") == "" {
					id = ""
				}
				versions[version{record[1], id}] = true
			}
		}
	}
	return versions, err
}

// filtered returns the paths for which git is told to run a program, such as LFS or git-crypt.
func (r *Repository) filtered(ctx context.Context, paths []string) (map[string]bool, error) {
	listing, err := r.git(ctx, strings.NewReader(strings.Join(paths, "\x00")), "check-attr", "-z", "--stdin", "filter")
	filtered := map[string]bool{}
	for record := range slices.Chunk(strings.Split(listing, "\x00"), 3) {
		if len(record) == 3 && record[2] != "unspecified" && record[2] != "unset" {
			filtered[record[0]] = true
		}
	}
	return filtered, err
}

// merge applies to onto the change from before to after. It reports false if the two conflict.
func (r *Repository) merge(ctx context.Context, temp string, before, after, onto entry) (_ entry, ok bool, err error) {
	mode, modeOK := pick(before.mode, after.mode, onto.mode)
	if id, ok := pick(before.id, after.id, onto.id); ok || !modeOK || !before.isFile() || !after.isFile() || !onto.isFile() {
		return entry{mode, id}, ok && modeOK && (mode == "") == (id == ""), nil
	}
	args := []string{"merge-file", "--quiet"}
	for i, e := range []entry{onto, before, after} {
		name := filepath.Join(temp, fmt.Sprint(i))
		f, err := os.Create(name)
		if err != nil {
			return entry{}, false, err
		}
		if err := errors.Join(r.command(nil, "cat-file", "blob", e.id).Run(ctx, f), f.Close()); err != nil {
			return entry{}, false, err
		}
		args = append(args, name)
	}
	_, err = r.git(ctx, nil, args...)
	if _, conflicts := errors.AsType[*git.Error](err); conflicts || err != nil { // or the file is binary
		return entry{}, false, context.Cause(ctx)
	}
	id, err := r.git(ctx, nil, "hash-object", "-w", "--no-filters", args[2])
	return entry{mode, id}, true, err
}

// pick merges two values that have no parts.
func pick(before, after, onto string) (_ string, ok bool) {
	if before == after {
		return onto, true
	}
	return after, onto == before || onto == after
}
