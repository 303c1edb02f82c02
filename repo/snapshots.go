package repo

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/lode-agent/lode/repo/internal/checkpoint"
	"github.com/lode-agent/lode/repo/internal/git"
	"github.com/lode-agent/lode/repo/internal/undo"
)

const (
	undoName = "undo" // in the mirror's directory

	snapshotBytes = 1 << 30
)

// Snapshots keep copies of a workspace's files beside its [Mirror], so that what a run
// has changed can be told from what the user has, and undone. Whoever drives the
// workspace says when runs, calls and jobs start and end; those methods do nothing on nil.
// They are safe for concurrent use, but only one process at a time may record.
type Snapshots struct {
	workspace *Workspace
	mirror    *Mirror
	history   *undo.History
}

// Snapshots returns nil unless the workspace is a [Checkout]'s, or was made by [OpenDir]. W may be nil.
func (w *Workspace) Snapshots() *Snapshots {
	if w == nil {
		return nil
	}
	return w.snapshots
}

// keepSnapshots completes cfg.
func (w *Workspace) keepSnapshots(m *Mirror, cfg undo.Config) {
	s := &Snapshots{workspace: w, mirror: m}
	cfg.Root, cfg.Dir, cfg.Merge = w.Root, filepath.Join(m.dir, undoName), s.mergeFile
	cfg.Budget = func() int64 { return min(snapshotBytes, w.Box.DiskCap()/4) }
	s.history, w.snapshots = undo.New(cfg), s
}

// A RunStart describes a run to [Snapshots.StartRun].
type RunStart struct {
	// Continues means that it goes on after a question, and is undone with the run that asked.
	Continues bool
	// Attended means that the user may edit a checkout's files meanwhile, so they are
	// compared around each call. The files of [OpenDir] always are.
	Attended bool
	// Tell is given the report of an undo or redo that a crash cut off, which is completed first.
	Tell func(UndoReport) error
}

// StartRun notes that a run starts. It costs nothing until a call can change a file.
func (s *Snapshots) StartRun(ctx context.Context, run RunStart) error {
	if s == nil {
		return nil
	} else if err := s.history.Complete(ctx, s.telling(run.Tell)); err != nil {
		return err
	}
	return s.history.StartRun(ctx, run.Continues, run.Attended)
}

// EndRun notes that the run has ended, or waits for the user. It returns the files that the
// run has changed, in order, and an error if there may be others. It works even if ctx has ended.
func (s *Snapshots) EndRun(ctx context.Context) (changed []string, err error) {
	if s == nil {
		return nil, nil
	}
	return s.history.EndRun(ctx)
}

// A CallStart describes a call to [Snapshots.StartCall].
type CallStart struct {
	// Direct means that it is no part of a run, and so is never undone.
	Direct bool
	// ReportsWrites promises that each change is made by a command in the workspace's
	// Box, or is told to [Workspace.Wrote] or [Workspace.Changing].
	ReportsWrites bool
}

// StartCall takes what changes until done for the session's work.
func (s *Snapshots) StartCall(ctx context.Context, call CallStart) (done func()) {
	if s == nil {
		return func() {}
	}
	return s.history.Call(ctx, undo.Call{OfRun: !call.Direct, ReportsWrites: call.ReportsWrites})
}

// StartJob notes, during a call, that it leaves a command running until done.
func (s *Snapshots) StartJob(ctx context.Context) (done func()) {
	if s == nil {
		return func() {}
	}
	return s.history.Job(ctx)
}

// Published notes a commit of the session's, so that an undo can say that it stays.
func (s *Snapshots) Published(commit string) {
	if s != nil {
		s.history.Published(context.Background(), commit)
	}
}

// mergeFile is [undo.Config.Merge].
func (s *Snapshots) mergeFile(ctx context.Context, base, ours, theirs []byte) (merged []byte, clean bool, err error) {
	args := []string{"merge-file", "--stdout", "--quiet"}
	for _, content := range [][]byte{ours, base, theirs} {
		f, err := os.CreateTemp(s.history.ObjectsDir(), "tmp_")
		if err != nil {
			return nil, false, err
		}
		defer os.Remove(f.Name())
		_, err = f.Write(content)
		if err := errors.Join(err, f.Close()); err != nil {
			return nil, false, err
		}
		args = append(args, f.Name())
	}
	var out bytes.Buffer
	err = s.mirror.Git(ctx, nil, &out, args...)
	if _, refused := errors.AsType[*git.Error](err); refused { // for a conflict, or a file that is not text
		return nil, false, nil
	}
	return out.Bytes(), err == nil, err
}

// keepSnapshots has the snapshots borrow the files that are as the mirror has them.
func (c *Checkout) keepSnapshots() {
	c.workspace.keepSnapshots(c.mirror, undo.Config{
		Survey: c.survey, Fetch: c.fetchBlobs,
		CheckRoom: func(bytes int64) error { return c.workspace.Box.CheckRoom(bytes) },
	})
}

func (c *Checkout) survey(ctx context.Context) (*undo.Survey, error) {
	// Without c.updating, which the caller may hold. If it fails, more files are read.
	_, _ = c.takeCheckpoint(ctx, checkpoint.Request{Base: c.State().LocalBase, Reported: true})
	excludes, err := c.mirror.readUserFile(userExcludes)
	survey := &undo.Survey{Tracked: c.checkpoints.Tracked()}
	survey.Ignore = survey.Ignore.With("", string(excludes))
	return survey, err
}

func (c *Checkout) fetchBlobs(ctx context.Context, blobs []checkpoint.ID, use func([]byte) error) error {
	var ids, present []string
	for _, id := range blobs {
		ids = append(ids, id.String())
	}
	has, err := checkpointGit{c}.Has(ctx, ids)
	for i := range has {
		if has[i] {
			present = append(present, ids[i])
		}
	}
	if len(present) == 0 {
		return err
	}
	return c.mirror.ReadBlobs(ctx, present, func(_ int, r io.Reader) error {
		content, err := io.ReadAll(r)
		if err != nil {
			return err
		}
		return use(content)
	})
}

// forgetRuns removes the snapshots of a checkout that has just been opened, unless it has the files of tree.
func (c *Checkout) forgetRuns(ctx context.Context, tree string) error {
	dir := filepath.Join(c.mirror.dir, undoName)
	if tree != "" && exists(dir) {
		if now, err := c.Checkpoint(ctx); err == nil && now == tree {
			return nil
		}
	}
	return os.RemoveAll(dir)
}
