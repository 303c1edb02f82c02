package repo

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode-agent/lode/repo/internal/undo"
)

// Why there is no undo or redo.
var (
	ErrNothingToUndo = undo.ErrNothingToUndo
	ErrNothingToRedo = undo.ErrNothingToRedo
	ErrRunning       = undo.ErrRunning
)

// An UndoReport tells what an undo or a redo did. Its paths are from the workspace's root, and in order.
type UndoReport struct {
	Redo bool `json:"redo"`
	// PassedOver counts the later runs, which changed nothing.
	PassedOver int `json:"passedOver,omitzero"`
	// Restored says what was done to each file: an undo deletes one that the run added.
	Restored []Change `json:"restored,omitempty"`
	// Merged are those of them that keep someone else's changes, to other lines.
	Merged []string `json:"merged,omitempty"`
	// Clashes were left as they are, since someone else has changed them too, or may have.
	Clashes []LeftFile `json:"clashes,omitempty"`
	// NotKept were left as they are, since there is no copy of them.
	NotKept []LeftFile `json:"notKept,omitempty"`
	// Published are the commits made since the run began. They stay.
	Published []string `json:"published,omitempty"`
	// Incomplete, unless empty, says why the run may have changed files that are not named here.
	Incomplete string `json:"incomplete,omitzero"`
	// Replaced, unless empty, is a directory with the files as they were just before. It is
	// named if the user's edits could not be told from the run's, and so may have been undone too.
	Replaced string `json:"replaced,omitzero"`
}

// A LeftFile is a file or directory that an undo or redo did not touch.
type LeftFile struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Undo puts back what the latest run that changed anything, and is not yet undone, has changed.
// Tell is called once the files are in place. If it fails, or the process dies first, the next
// Undo completes this one and goes no further.
func (s *Snapshots) Undo(ctx context.Context, tell func(UndoReport) error) error {
	return s.history.Move(ctx, false, s.telling(tell))
}

// Redo reverses the latest undo, unless a run has changed files since.
func (s *Snapshots) Redo(ctx context.Context, tell func(UndoReport) error) error {
	return s.history.Move(ctx, true, s.telling(tell))
}

func (s *Snapshots) telling(tell func(UndoReport) error) undo.Tell {
	return func(r undo.Report) error {
		if a := s.workspace.activity; a != nil {
			a.Changing()()
		}
		report := UndoReport{
			Redo: r.Redo, PassedOver: r.PassedOver, Merged: r.Merged, Clashes: leftFiles(r.Clashes), NotKept: leftFiles(r.NotKept),
			Published: r.Published, Incomplete: r.Incomplete, Replaced: r.Replaced,
		}
		for _, f := range r.Restored {
			report.Restored = append(report.Restored, Change{f.Path, kindOf(f.Added, f.Deleted)})
		}
		return tell(report)
	}
}

func leftFiles(all []undo.Left) (files []LeftFile) {
	for _, left := range all {
		files = append(files, LeftFile(left))
	}
	return files
}

// IsWhole reports whether all that the run changed was undone, or redone.
func (r UndoReport) IsWhole() bool { return len(r.Clashes)+len(r.NotKept) == 0 && r.Incomplete == "" }

// String tells the report in a few lines, with the first files of each list.
func (r UndoReport) String() string { return strings.Join(r.Lines(40), "\n") }

// Lines tells the report with at most so many files of each list, one a line.
func (r UndoReport) Lines(most int) []string {
	head := fmt.Sprintf("Undid a run: %d file(s) put back.", len(r.Restored))
	if r.Redo {
		head = fmt.Sprintf("Redid a run: %d file(s) changed again.", len(r.Restored))
	} else if r.PassedOver > 0 {
		head += fmt.Sprintf(" The %d run(s) after it changed nothing.", r.PassedOver)
	}
	var lines []string
	section := func(title string, count int, line func(int) (path, remark string)) {
		if count > 0 || lines == nil {
			lines = append(lines, title)
		}
		for i := range min(count, most) {
			path, remark := line(i)
			if quoted := strconv.Quote(path); quoted != `"`+path+`"` {
				path = quoted
			}
			lines = append(lines, "  "+path+": "+remark)
		}
		if count > most {
			lines = append(lines, fmt.Sprintf("  and %d more", count-most))
		}
	}
	section(head, len(r.Restored), func(i int) (string, string) {
		c := r.Restored[i]
		if slices.Contains(r.Merged, c.Path) {
			return c.Path, "restored, keeping other edits to it"
		}
		return c.Path, map[ChangeKind]string{Added: "brought back", Modified: "restored", Deleted: "removed"}[c.Kind]
	})
	section("Left as they are, because of a clash:", len(r.Clashes), func(i int) (string, string) { return r.Clashes[i].Path, r.Clashes[i].Reason })
	section("Left as they are, because no copy was kept:", len(r.NotKept), func(i int) (string, string) { return r.NotKept[i].Path, r.NotKept[i].Reason })
	if len(r.Published) > 0 {
		lines = append(lines, "What was committed stays committed, and only the files have changed: "+strings.Join(r.Published, ", ")+".")
	}
	if r.Incomplete != "" {
		lines = append(lines, "The run may have changed other files, since not all could be recorded: "+r.Incomplete)
	}
	if r.Replaced != "" {
		lines = append(lines, "Edits that the user saved during the run may have been undone too. The files as they were just now are in "+r.Replaced)
	}
	return lines
}
