package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/lode-agent/lode/repo/internal/records"
	"github.com/lode-agent/lode/repo/internal/usercommit"
)

// A Committer publishes for a session that works in the user's own working tree: it
// commits there, and pushes nothing. It is safe for concurrent use.
type Committer struct {
	workspace *Workspace
	start     string

	mu   sync.Mutex
	gate Gate
}

// NewCommitter returns the committer of a workspace that has [Snapshots], and whose Root is the
// top of a working tree. Start is what [HeadOf] said of it when the session began.
func NewCommitter(ws *Workspace, start string) *Committer {
	return &Committer{workspace: ws, start: start}
}

// HeadOf returns the commit that a working tree has checked out, or "" if it has none yet.
func HeadOf(ctx context.Context, dir string) (string, error) {
	r, err := usercommit.Open(ctx, dir, os.Environ())
	if err != nil {
		return "", err
	}
	return r.Head(ctx)
}

// Guard puts gate before every later commit, in place of any earlier one. It is
// given the working tree with and without all of the session's changes.
func (c *Committer) Guard(gate Gate) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.gate = gate
}

// Publish makes the session's changes one commit on the user's HEAD, in their name. What they have
// staged or changed stays as it is, also in a file that the session changed elsewhere. A file in
// which the two cannot be told apart is left out, and named in the Note. No file is written.
//
// Git runs with the process's environment, but with no hook or filter, and signs nothing.
// During a merge or a rebase, Publish fails. With no changes it returns [ErrNothingToPublish].
func (c *Committer) Publish(ctx context.Context, message string) (Publication, error) {
	if strings.TrimSpace(message) == "" || strings.ContainsRune(message, 0) {
		return Publication{}, errors.New("the commit message is blank or has a NUL: say what changed")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	snapshots := c.workspace.Snapshots()
	candidate, err := snapshots.Pending(ctx)
	if err != nil {
		return Publication{}, err
	}
	if expected, _ := ctx.Value(expectedKey{}).(string); expected != "" && expected != candidate.Tree {
		return Publication{}, fmt.Errorf("%w, so nothing was committed: publish again", ErrUnexpectedTree)
	}
	req, err := c.request(ctx, candidate, message)
	if err != nil {
		return Publication{}, err
	}
	defer os.RemoveAll(req.Temp)
	repository, err := usercommit.Open(ctx, c.workspace.Root, os.Environ())
	if err != nil {
		return Publication{}, err
	}
	plan, err := planCommit(ctx, repository, req)
	if err == nil && c.gate != nil {
		if err = c.gate(ctx, candidate); err == nil { // which takes time, in which the user may stage or commit
			plan, err = planCommit(ctx, repository, req)
		}
	}
	if err != nil {
		return Publication{}, err
	}
	commit, err := plan.Commit(ctx)
	if err != nil {
		return Publication{}, err
	}
	snapshots.Published(commit)
	return c.describe(context.WithoutCancel(ctx), repository, plan, commit), nil
}

func (c *Committer) request(ctx context.Context, candidate Candidate, message string) (req usercommit.Request, err error) {
	m := c.workspace.Snapshots().Mirror()
	req = usercommit.Request{
		Message: message, Start: c.start, Name: authorName, Email: authorEmail,
		Earlier: records.File(filepath.Join(m.dir, "committed")), // so that it is freed with the snapshots that it is about
		Read: func(ctx context.Context, id string, to io.Writer) error {
			return m.Git(ctx, nil, to, "cat-file", "blob", id)
		},
	}
	for _, change := range candidate.Changes {
		req.Changed = append(req.Changed, change.Path)
	}
	if req.Without, err = m.filesByName(ctx, candidate.Base); err != nil {
		return req, err
	}
	if req.With, err = m.filesByName(ctx, candidate.Tree); err != nil {
		return req, err
	}
	if req.Entangled, err = c.workspace.Snapshots().history.Entangled(ctx); err != nil {
		return req, err
	}
	req.Temp, err = os.MkdirTemp(m.dir, "scratch-")
	return req, err
}

func (m *Mirror) filesByName(ctx context.Context, tree string) (map[string]usercommit.File, error) {
	files, err := m.Files(ctx, tree)
	byName := make(map[string]usercommit.File, len(files))
	for _, f := range files {
		byName[f.Name] = usercommit.File{Mode: f.mode, ID: f.ID}
	}
	return byName, err
}

func planCommit(ctx context.Context, repository *usercommit.Repository, req usercommit.Request) (*usercommit.Plan, error) {
	plan, err := repository.Plan(ctx, req)
	if err == nil && plan.IsEmpty() {
		err = fmt.Errorf("%w: %s", ErrNothingToPublish, cmp.Or(leftOut(plan), "the last commit has all your changes."))
	}
	return plan, err
}

func leftOut(plan *usercommit.Plan) string {
	return sentences(sentences(
		about("Left out, since your changes cannot be told apart from the user's uncommitted work there, so that they must commit these themselves: %s.", plan.Entangled),
		about("Left out, since git runs a filter on them, so that the user must commit these: %s.", plan.Filtered)),
		about("Left out, as files of other repositories: %s.", plan.Nested))
}

func about(format string, paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return fmt.Sprintf(format, list(paths))
}

func (c *Committer) describe(ctx context.Context, repository *usercommit.Repository, plan *usercommit.Plan, commit string) Publication {
	p := Publication{Commit: commit, Branch: cmp.Or(plan.Branch, "HEAD"), Note: "The commit is local: nothing was pushed."}
	for kind, paths := range map[ChangeKind][]string{Added: plan.Added, Modified: plan.Modified, Deleted: plan.Deleted} {
		for _, path := range paths {
			p.Changes = append(p.Changes, Change{Path: path, Kind: kind})
		}
	}
	slices.SortFunc(p.Changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	if plan.Branch == "" {
		p.Note += " HEAD is detached, so it is on no branch."
	}
	if repository.Signs(ctx) {
		p.Note += " It is not signed."
	}
	p.Note = sentences(p.Note, about("These also have uncommitted changes of the user's, which stay uncommitted: %s.", plan.Separated))
	p.Note = sentences(sentences(p.Note, leftOut(plan)), about("These hooks did not run: %s.", installedHooks(repository.Hooks(ctx))))
	return p
}
