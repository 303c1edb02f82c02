package undo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Why there is no undo or redo.
var (
	ErrNothingToUndo = errors.New("there is nothing to undo")
	ErrNothingToRedo = errors.New("there is nothing to redo")
	ErrRunning       = errors.New("a run is in progress")
)

// A Report tells what an undo or redo did. Package repo describes the fields.
type Report struct {
	Redo             bool
	PassedOver       int
	Restored         []Restored
	Merged           []string
	Clashes, NotKept []Left
	Published        []string
	Incomplete       string
	Replaced         string
}

// Restored is a file that was added, removed or rewritten.
type Restored struct {
	Path           string
	Added, Deleted bool
}

// Left is a path that was left as it is.
type Left struct{ Path, Reason string }

// A move is an undo or a redo. It is stored before any file is touched, and can be made again.
type move struct {
	Changes  []change // by path
	Report   Report   // of what is known beforehand
	Replaced string   // names the directory for what it replaces
	Guessed  bool     // as in the run that it undoes
}

// Tell is given a report after the files are in place, and before the move counts as
// complete. If it fails, or the process dies, the move is completed and told again.
type Tell func(Report) error

// Move undoes the latest run that changed anything, or redoes the latest that was
// undone. If a move in that direction was cut off, it only completes that.
func (h *History) Move(ctx context.Context, redo bool, tell Tell) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.running {
		return ErrRunning
	} else if err := h.load(ctx); err != nil {
		return err
	}
	if m := h.Moving; m != nil {
		if err := h.complete(ctx, tell); err != nil || m.Report.Redo == redo {
			return err
		}
	}
	if h.survey = nil; h.Author != byUser {
		h.cut(ctx)
	}
	if !h.Current.isEmpty() {
		h.closeRun()
		h.journal.behind = true
	}
	m, err := h.plan(ctx, redo)
	if err != nil {
		return err
	}
	h.Moving, h.Author, m.Replaced = m, byUser, newReplacedName()
	if err := h.journal.rewrite(&h.state); err != nil {
		h.Moving = nil
		return err
	}
	return h.complete(ctx, tell)
}

// Complete makes the rest of a move that was cut off, if there is one.
func (h *History) Complete(ctx context.Context, tell Tell) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.load(ctx); err != nil || h.Moving == nil {
		return err
	}
	return h.complete(ctx, tell)
}

func (h *History) plan(ctx context.Context, redo bool) (*move, error) {
	switch {
	case redo && len(h.Undone) == 0:
		return nil, ErrNothingToRedo
	case redo:
		m, err := h.planReversal(ctx, chains{}.add(h.Undone[len(h.Undone)-1].Undone...))
		m.Report.Redo = true
		return m, err
	case len(h.Done) == 0 && h.Forgotten:
		return nil, fmt.Errorf("%w: the files of earlier runs are no longer kept", ErrNothingToUndo)
	case len(h.Done) == 0:
		return nil, ErrNothingToUndo
	}
	r := h.Done[len(h.Done)-1]
	m, err := h.planReversal(ctx, r.Changes)
	m.Report.PassedOver, m.Report.Incomplete, m.Guessed = h.Quiet, r.Failure, r.Guessed
	for _, path := range slices.Sorted(maps.Keys(r.Unsure)) {
		if r.Changes[path] == nil {
			m.Report.Clashes = append(m.Report.Clashes, Left{path, "it may be your change: it was made while a background job ran, or after a crash"})
		}
	}
	for path, f := range h.Index {
		if r.Guessed && f.Version.Omit == tooMany && r.Changes[path] == nil {
			m.Report.NotKept = append(m.Report.NotKept, Left{path, tooMany.String() + ", which the run may not have changed"})
		}
	}
	for _, p := range h.Commits {
		if p.Run >= r.Number {
			m.Report.Published = append(m.Report.Published, p.Commit)
		}
	}
	return m, err
}

// complete makes the move that is stored.
func (h *History) complete(ctx context.Context, tell Tell) error {
	report := h.Moving.Report
	// A failure must not stop the undo of a run that has filled the disk, and a redo has its own copies.
	if dir, err := h.saveReplaced(h.Moving); err == nil && h.Moving.Guessed && h.cfg.InPlace {
		report.Replaced = dir
	}
	h.dropOldReplaced()
	made, left, err := h.write(ctx, h.Moving.Changes)
	if err != nil {
		return fmt.Errorf("some files are back and others are not, so try again: %w", err)
	}
	report.Clashes, report.NotKept = sorted(report.Clashes, left), sorted(report.NotKept)
	report.Merged = slices.DeleteFunc(slices.Clone(report.Merged), func(path string) bool {
		return slices.ContainsFunc(left, func(l Left) bool { return l.Path == path })
	})
	own := slices.DeleteFunc(slices.Clone(made), func(c change) bool { return !c.isOfFile() })
	for _, c := range own {
		report.Restored = append(report.Restored, Restored{c.Path, !c.Before.hasBlob(), !c.After.hasBlob()})
	}
	if err := tell(report); err != nil {
		return err
	}

	from, to := &h.Done, &h.Undone
	if report.Redo {
		from, to = to, from
	}
	r := (*from)[len(*from)-1]
	if r.Undone = made; report.Redo {
		r.Undone = nil
	}
	*from, *to = (*from)[:len(*from)-1], append(*to, r)
	if h.Moving, h.Quiet = nil, 0; h.cfg.InPlace {
		h.Own = h.Own.add(own...)
	}
	err = h.journal.rewrite(&h.state)
	h.settle(ctx) // a job may still be running
	return err
}

func sorted(lists ...[]Left) []Left {
	return slices.SortedFunc(slices.Values(slices.Concat(lists...)), func(a, b Left) int { return strings.Compare(a.Path, b.Path) })
}
