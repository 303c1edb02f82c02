// Package repo gives a session a private checkout of a git branch, and
// publishes its changes as single commits that overwrite nobody's work.
//
// A [Checkout] has two halves. The working tree belongs to the model: nothing
// in it is trusted, and after [Clone] git touches it only inside the sandbox.
// The [Mirror] beside it belongs to the host: it fetches, merges and pushes,
// and takes nothing from the working tree but checked objects. A [Remote]
// connects the mirror to the repository, and alone holds credentials.
package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo/internal/checkpoint"
)

const (
	checkoutName   = "checkout"
	mirrorName     = "mirror.git"
	defaultTimeout = 10 * time.Minute
)

// Config describes a checkout. Dir and Source are required.
type Config struct {
	// Dir is the session's directory. The checkout owns Dir/checkout and Dir/mirror.git.
	Dir string
	// ID names the branch lode/{ID}, where commits wait when a working clone
	// cannot be fast-forwarded. Empty means the last element of Dir.
	ID     string
	Source Source
	// Remote reaches the source. Nil means Git(GitOptions{}).
	Remote Remote
	// Shared, if set, is where checkouts of one source keep its history once, as
	// hard links: forks, and those whose remote speaks git. Each gets no more than its own
	// fetch would have brought. Give each owner a directory, on the file system of Dir,
	// and call [TrimShared] after deleting checkouts. It can be deleted at any time.
	Shared string
	// Queue, if set, has the publishes of the checkouts that name it take turns.
	Queue *Queue
	// Owner is whose checkout it is. Those of one owner may see each other's unpublished work.
	Owner string
	// Box runs git on the working tree. Its writable directory is Dir/checkout.
	Box *sandbox.Box
	// Save stores the state, durably by the time it returns. Nil stores nothing.
	Save func(context.Context, State) error
	// Timeout bounds each git command. Zero means 10 minutes.
	Timeout time.Duration
	// CheckpointBytes is the budget of [Checkout.Checkpoint]. Zero means 256 MiB,
	// or a quarter of the Box's disk cap if that is less.
	CheckpointBytes int64
}

// A Workspace is a directory that tools work in.
type Workspace struct {
	// Root is the real path of the working tree.
	Root string
	// Project is the project directory, as a slash path below Root. Empty means Root.
	Project string
	// Box runs commands there.
	Box *sandbox.Box
	// Guard is nil unless the directory is the user's own. A tool that opens files itself must ask it.
	Guard *Guard

	// These are nil unless it is a checkout's.
	mirror   *Mirror
	activity *checkpoint.Activity

	snapshots *Snapshots // or nil
}

// ProjectDir returns the absolute path of the project directory.
func (w *Workspace) ProjectDir() string { return filepath.Join(w.Root, filepath.FromSlash(w.Project)) }

// A Checkout is one session's copy of a branch. It is safe for concurrent use,
// but only one Checkout at a time may publish from a directory.
type Checkout struct {
	workspace *Workspace
	mirror    *Mirror
	remote    Remote
	saveState func(context.Context, State) error
	packLimit int64
	queue     *Queue // or nil
	owner     string
	pace      pace

	checkpoints *checkpoint.Tracker

	publishing sync.Mutex                       // held by whatever may change the state
	reported   *conflict                        // the conflict that Publish last returned; guarded by publishing
	gate       Gate                             // guarded by publishing
	preview    func(context.Context, Candidate) // guarded by publishing

	updating sync.RWMutex // keeps a diff from seeing a half-updated working tree

	mu    sync.Mutex
	state State
}

// Open returns the checkout that [Clone] made in cfg.Dir, given its last saved
// state. It starts no process; call [Checkout.Recover] before work resumes.
func Open(cfg Config, s State) (*Checkout, error) {
	if s.LocalBase == "" || s.Branch == "" {
		return nil, errors.New("open checkout: the saved state names no branch or commit")
	}
	cfg.Source.Branch = s.Branch
	c, err := newCheckout(cfg)
	if err != nil {
		return nil, fmt.Errorf("open checkout: %w", err)
	}
	for _, dir := range []string{c.workspace.Root, c.mirror.dir} {
		if !exists(dir) {
			return nil, fmt.Errorf("open checkout: %s is missing: start a new session", dir)
		}
	}
	c.state = s
	return c, nil
}

func newCheckout(cfg Config) (*Checkout, error) {
	source, err := cfg.Source.Clean()
	if err != nil {
		return nil, err
	}
	dir, err := realPath(cfg.Dir)
	if err != nil {
		return nil, err
	}
	c := &Checkout{
		workspace: &Workspace{Root: filepath.Join(dir, checkoutName), Project: source.Path},
		mirror:    newMirror(filepath.Join(dir, mirrorName), cmp.Or(cfg.Timeout, defaultTimeout)),
		remote:    cfg.Remote,
		saveState: cfg.Save,
		packLimit: maxPack,
		queue:     cfg.Queue,
		owner:     cfg.Owner,
		pace:      defaultPace,
	}
	if remote, ok := cfg.Remote.(QueuedRemote); ok {
		c.queue = remote.Queue()
	}
	c.mirror.source, c.mirror.fallback = source, "lode/"+cmp.Or(cfg.ID, filepath.Base(dir))
	c.mirror.shared, c.mirror.copiesPacks = cfg.Shared, cfg.Box.ExposesModes()
	if c.remote == nil {
		c.remote = Git(GitOptions{})
	}
	box := cfg.Box
	if box == nil {
		box = (*sandbox.Runner)(nil).Box(sandbox.Mounts{Dir: c.workspace.Root})
	}
	c.checkpoints = c.newTracker(cfg.CheckpointBytes)
	c.workspace.mirror, c.workspace.activity = c.mirror, &c.checkpoints.Activity
	c.workspace.Box = box.Reading(c.mirror.objects()).Notifying(c.workspace.Changing)
	c.keepSnapshots()
	return c, nil
}

// Workspace returns the working tree. Use its Box rather than the one in
// [Config]: it also shows the history that git needs there.
func (c *Checkout) Workspace() *Workspace { return c.workspace }

// Mirror returns the host's repository.
func (c *Checkout) Mirror() *Mirror { return c.mirror }

// State returns the current state. It never waits for a publish.
func (c *Checkout) State() State {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}

// save makes s the state, unless it cannot be stored.
func (c *Checkout) save(ctx context.Context, s State) error {
	if c.saveState != nil {
		if err := c.saveState(ctx, s); err != nil {
			return fmt.Errorf("save the checkout's state: %w", err)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state = s
	return nil
}

func realPath(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}
