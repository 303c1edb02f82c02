package repo

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode-agent/lode/repo/internal/checkpoint"
	"github.com/lode-agent/lode/repo/internal/git"
)

// Renamed is a kind of change that only a [Comparison] has.
const Renamed ChangeKind = "renamed"

const (
	maxComparedFiles = 5000
	maxComparedBytes = 16 << 20 // of one file
)

// A Comparison says how a tree differs from a commit, in a bounded form for people to read.
type Comparison struct {
	Base string `json:"base"`
	Tree string `json:"tree"`
	// Total counts the files that differ. Files has the first 5000.
	Total int        `json:"total"`
	Files []FileDiff `json:"files"`
}

// A FileDiff is one file of a [Comparison]. In its paths and its patch,
// a byte that is not UTF-8 is written as \xE9 is.
type FileDiff struct {
	Path    string     `json:"path"`
	OldPath string     `json:"oldPath,omitzero"` // if it was renamed
	Kind    ChangeKind `json:"kind" jsonschema:"enum=added,enum=modified,enum=deleted,enum=renamed"`
	// Old is zero if the file was added, and New if it was deleted.
	Old FileVersion `json:"old,omitzero"`
	New FileVersion `json:"new,omitzero"`

	// A file that is Binary, or Large (over 16 MiB), has no patch and no counts.
	Binary bool `json:"binary,omitzero"`
	Large  bool `json:"large,omitzero"`
	// LineEndsOnly means that no more has changed than how lines end.
	LineEndsOnly bool `json:"lineEndsOnly,omitzero"`
	Added        int  `json:"added"`
	Removed      int  `json:"removed"`
	// Patch has the hunks of a unified diff. A line that is too long ends in "…".
	Patch string `json:"patch"`
	// Cut means that Patch lacks lines, or parts of them.
	Cut bool `json:"cut,omitzero"`
}

// A FileVersion is a file before or after its change.
type FileVersion struct {
	Type FileType `json:"type" jsonschema:"enum=file,enum=executable,enum=symlink,enum=submodule"`
	Size int64    `json:"size"`
}

// A FileType is what git keeps of a file's mode.
type FileType string

// The types.
const (
	TypeFile       FileType = "file"
	TypeExecutable FileType = "executable"
	TypeSymlink    FileType = "symlink"
	TypeSubmodule  FileType = "submodule"
)

// A CompareQuery says what a [Comparison] is to have. With the zero value it has all files,
// and patches of at most 2,000 bytes a line, 64 KiB a file and 1 MiB in all.
type CompareQuery struct {
	// File, unless nil, is the index of the one file wanted, whose patch may then have
	// 64 KiB a line and 4 MiB. If there is no such file, the comparison has none.
	File *int
}

// Compare is [Checkout.Diff] as data.
func (c *Checkout) Compare(ctx context.Context, q CompareQuery) (Comparison, error) {
	release, err := c.checkpoints.Hold(ctx)
	if err != nil {
		return Comparison{}, err
	}
	defer release()
	base, now, err := c.checkpoint(ctx, checkpoint.Request{Readable: true})
	if err != nil {
		return Comparison{}, err
	}
	return c.mirror.withCheckpoints().Compare(ctx, base, now.Tree, q)
}

// Compare says how tree differs from base.
func (m *Mirror) Compare(ctx context.Context, base, tree string, q CompareQuery) (Comparison, error) {
	d := treeDiff{m, base, tree}
	all, err := d.list(ctx)
	if err != nil {
		return Comparison{}, err
	}
	from, to, room := 0, min(len(all), maxComparedFiles), patchRoom{line: 2000, file: 64 << 10, total: 1 << 20}
	if q.File != nil {
		from, to, room = 0, 0, patchRoom{line: 64 << 10, file: 4 << 20, total: 4 << 20}
		if *q.File >= 0 && *q.File < len(all) {
			from, to = *q.File, *q.File+1
		}
	}
	wanted := all[from:to]
	if err := d.addSizes(ctx, wanted); err != nil {
		return Comparison{}, err
	} else if err := d.markLineEnds(ctx, wanted); err != nil {
		return Comparison{}, err
	} else if err := d.addPatches(ctx, all[:to], from, room); err != nil {
		return Comparison{}, err
	}
	c := Comparison{Base: base, Tree: tree, Total: len(all), Files: []FileDiff{}}
	for _, f := range wanted {
		f.Path, f.OldPath = escapeInvalid(f.Path), escapeInvalid(f.OldPath)
		c.Files = append(c.Files, f.FileDiff)
	}
	return c, nil
}

// A treeDiff asks git about two trees. Each of its answers has the files in the same order.
type treeDiff struct {
	mirror     *Mirror
	base, tree string
}

type comparedFile struct {
	FileDiff
	old, new entry
	retyped  bool // git's patch then deletes it and adds it again
}

func (d treeDiff) command(format ...string) git.Command {
	cmd := d.mirror.command(slices.Concat([]string{"diff-tree", "-r", "--find-renames"}, format, []string{d.base, d.tree})...)
	// Git takes a larger file for binary, and so does not load it.
	cmd.Env = append(cmd.Env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=core.bigFileThreshold", fmt.Sprint("GIT_CONFIG_VALUE_0=", maxComparedBytes))
	return cmd
}

func (d treeDiff) list(ctx context.Context) (files []comparedFile, err error) {
	out, err := d.command("-z", "--raw", "--numstat").Output(ctx)
	if err != nil {
		return nil, err
	}
	fields := splitNUL(out)
	for len(fields) > 1 && strings.HasPrefix(fields[0], ":") {
		var f comparedFile
		var status string
		if _, err := fmt.Sscanf(fields[0], ":%s %s %s %s %s", &f.old.mode, &f.new.mode, &f.old.id, &f.new.id, &status); err != nil {
			return nil, fmt.Errorf("git diff-tree printed %q: %w", fields[0], err)
		}
		f.Kind, f.retyped = kindOf(f.old.mode == modeAbsent, f.new.mode == modeAbsent), status == "T"
		f.Path, fields = fields[1], fields[2:]
		if status[0] == 'R' && len(fields) > 0 {
			f.Kind, f.OldPath, f.Path, fields = Renamed, f.Path, fields[0], fields[1:]
		}
		f.Old.Type, f.New.Type = typeOf(f.old.mode), typeOf(f.new.mode)
		files = append(files, f)
	}
	counts := parseCounts(fields)
	for i := range files {
		n := counts[files[i].Path]
		files[i].Added, files[i].Removed, files[i].Binary = n.added, n.removed, n.binary
	}
	return files, nil
}

func typeOf(mode string) FileType {
	switch mode {
	case modeAbsent:
		return ""
	case modeExecutable:
		return TypeExecutable
	case modeSymlink:
		return TypeSymlink
	case modeGitlink:
		return TypeSubmodule
	}
	return TypeFile
}

type lineCounts struct {
	added, removed int
	binary         bool
}

// parseCounts reads the output of --numstat -z, by new path.
func parseCounts(fields []string) map[string]lineCounts {
	counts := map[string]lineCounts{}
	for ; len(fields) > 0; fields = fields[1:] {
		added, rest, _ := strings.Cut(fields[0], "\t")
		removed, path, _ := strings.Cut(rest, "\t")
		if path == "" && len(fields) > 2 { // a rename's two paths follow
			path, fields = fields[2], fields[2:]
		}
		n := lineCounts{binary: added == "-"}
		n.added, _ = strconv.Atoi(added)
		n.removed, _ = strconv.Atoi(removed)
		counts[path] = n
	}
	return counts
}

func (d treeDiff) addSizes(ctx context.Context, files []comparedFile) error {
	var ids, out strings.Builder
	for _, f := range files {
		fmt.Fprintf(&ids, "%s\n%s\n", f.old.id, f.new.id)
	}
	if err := d.mirror.Git(ctx, strings.NewReader(ids.String()), &out, "cat-file", "--batch-check=%(objectsize)"); err != nil {
		return err
	}
	sizes := strings.Split(out.String(), "\n") // or "ID missing", for a side that has no file
	for i := range min(len(files), len(sizes)/2) {
		f := &files[i]
		f.Old.Size, _ = strconv.ParseInt(sizes[2*i], 10, 64)
		f.New.Size, _ = strconv.ParseInt(sizes[2*i+1], 10, 64)
		f.Large = max(f.Old.Size, f.New.Size) > maxComparedBytes
		f.Binary = f.Binary && !f.Large
	}
	return nil
}

func (d treeDiff) markLineEnds(ctx context.Context, files []comparedFile) error {
	possible := func(f comparedFile) bool { return f.Added > 0 && f.Added == f.Removed && !f.retyped }
	if !slices.ContainsFunc(files, possible) {
		return nil
	}
	out, err := d.command("-z", "--numstat", "--ignore-cr-at-eol").Output(ctx)
	counts := parseCounts(splitNUL(out))
	for i, f := range files {
		files[i].LineEndsOnly = possible(f) && counts[f.Path] == lineCounts{}
	}
	return err
}
