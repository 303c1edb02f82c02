package githost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/internal/git"
)

// transferTimeout bounds a clone, a fetch or a push.
const transferTimeout = 10 * time.Minute

var errClosed = errors.New("the git host is closed")

// Options configure a [Host]. The zero value is ready to use.
type Options struct {
	Upstream Upstream
	// MaxPushBytes bounds the pack of one push, as sent. Zero means 256 MiB.
	MaxPushBytes int64
	// MaxUnpackedBytes bounds the objects of one push once they are unpacked, and
	// also a checkout of its commit, in which a file or a directory counts for at
	// least 4 KiB. Zero means 2 GiB.
	MaxUnpackedBytes int64
	// Logger receives the failures of the host's own work. Nil discards them.
	Logger *slog.Logger
}

// A Host serves one repository. It is safe for concurrent use, and several
// processes of one machine may open the same directory.
type Host struct {
	dir      string
	bare     repository
	log      *slog.Logger
	upstream *upstream // nil if there is none
	scratch  *scratch

	maxPush, maxUnpacked int64

	queue        *repo.Queue // for landings, and for the publishes that lead to them
	refLock      *lock       // held to move any ref
	checkoutLock *lock
	repacking    atomic.Bool

	life  context.Context
	stop  context.CancelCauseFunc
	mu    sync.Mutex // orders the start of work against Close
	work  sync.WaitGroup
	close func() error
}

// Open opens the repository in dir. If there is none it takes the upstream's
// main, or failing that makes a first commit with an index.md and an AGENTS.md.
// Only then must the upstream be within reach.
func Open(ctx context.Context, dir string, opts Options) (*Host, error) {
	if least := min(opts.MaxPushBytes, opts.MaxUnpackedBytes); least < 0 {
		return nil, fmt.Errorf("a limit on a push must be positive, not %d", least)
	}
	up, err := newUpstream(opts.Upstream)
	if err != nil {
		return nil, fmt.Errorf("upstream: %w", err)
	}
	if err := git.CheckVersion(ctx); err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := makeRunDir(dir); err != nil {
		return nil, err
	}
	h := &Host{
		dir:          dir,
		bare:         repository{dir: filepath.Join(dir, bareName)},
		maxPush:      cmp.Or(opts.MaxPushBytes, 256<<20),
		maxUnpacked:  cmp.Or(opts.MaxUnpackedBytes, 2<<30),
		log:          cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
		upstream:     up,
		refLock:      newLock(dir, refLockName),
		checkoutLock: newLock(dir, "checkout.lock"),
	}
	h.queue = repo.NewQueue(repo.QueueOptions{Dir: filepath.Join(dir, runName), Logger: h.log})
	h.life, h.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	h.close = sync.OnceValue(h.shutDown)
	if err := h.refLock.hold(ctx, func() error { return h.prepare(ctx) }); err != nil {
		_ = h.Close()
		return nil, fmt.Errorf("open the repository in %s: %w", dir, err)
	}
	h.mainMoved(ctx)
	if up != nil {
		h.work.Go(h.sweep)
	}
	return h, nil
}

// prepare clears up after a crash, and sees that there is a main.
func (h *Host) prepare(ctx context.Context) (err error) {
	if h.scratch, err = newScratch(h.dir); err != nil {
		return err
	}
	if err := h.bare.furnish(); err != nil {
		return err
	}
	if err := h.bare.removeRefLocks(); err != nil {
		return err
	}
	refs, err := h.bare.refs(ctx)
	switch {
	case err != nil:
		return err
	case h.upstream != nil:
		if _, err := h.follow(ctx, "boot"); err != nil && refs[mainRef] == "" {
			return fmt.Errorf("a new repository needs its upstream, %s: %w", h.upstream.address, err)
		}
	case len(refs) == 0:
		first, err := h.bare.firstCommit(ctx)
		if err != nil {
			return err
		}
		return h.bare.move(ctx, mainRef, "", first)
	}
	return nil
}

// Close ends every link and transfer, and waits for them.
func (h *Host) Close() error { return h.close() }

func (h *Host) shutDown() error {
	h.mu.Lock()
	h.stop(errClosed)
	h.mu.Unlock()
	h.work.Wait()
	if h.scratch == nil {
		return nil
	}
	return errors.Join(h.scratch.remove(), h.releaseCheckout())
}

// begin starts work that Close cancels and waits for.
func (h *Host) begin(ctx context.Context) (_ context.Context, end func(), err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.life.Err() != nil {
		return nil, nil, errClosed
	}
	h.work.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	detach := context.AfterFunc(h.life, func() { cancel(errClosed) })
	return ctx, func() {
		detach()
		cancel(nil)
		h.work.Done()
	}, nil
}

// A Client is somebody who fetches and pushes. OnPush may be called
// concurrently, and must not wait for its own link or host to close.
type Client struct {
	// Branch is the only branch that it may push, such as session/abc123.
	// If it is empty the client can only fetch.
	Branch string
	// AuthorName and AuthorEmail, if set, go into [Link].Env. A sandbox names an
	// author in its environment, which git prefers to the one in a clone.
	AuthorName, AuthorEmail string
	// OnPush, if set, is called for each push, before the pusher is answered.
	// Git sends none if the branch is up to date, or if it can see for itself
	// that the push is no fast-forward.
	OnPush func(Push)
	// Merge is for a client that lives for one command. If main moves during the
	// life of its link, or of its HTTP request, no fetch could have kept its push
	// up to date. The host then merges the two, provided that they changed different files.
	Merge bool

	linked bool   // its git runs in a sandbox, which has no filters
	began  string // where main was when that life began, if Merge is set
}

// starting returns c for a link or a request that begins now.
func (h *Host) starting(ctx context.Context, c Client) Client {
	if c.Merge {
		c.began = h.bare.main(ctx)
	}
	return c
}

func checkBranch(name string) error {
	if first, _, _ := strings.Cut(name, "/"); first == mainBranch || name == "HEAD" {
		return fmt.Errorf("%q cannot be a client's branch: use a name such as session/abc123", name)
	}
	_, err := repo.Source{URL: "/", Branch: name}.Clean()
	return err
}

// Clone makes dir, which must be empty or absent, a private clone on a new
// branch that starts at main, and returns that commit. With no branch it stays
// on main. The clone shares no file with the host. Its origin works in commands
// that have a [Link], where git pull merges main and git push lands.
func (h *Host) Clone(ctx context.Context, dir, branch, authorName, authorEmail string) (base string, err error) {
	if err := checkBranch(branch); err != nil {
		return "", err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	ctx, end, err := h.begin(ctx)
	if err != nil {
		return "", err
	}
	defer end()
	h.refresh(ctx, "session")

	run := func(in string, args ...string) (string, error) {
		noReflog := []string{"core.logAllRefUpdates=false"} // it would name the host's directory
		return git.Command{Dir: in, Config: noReflog, Args: args, Env: git.Env(nil), Timeout: transferTimeout}.Output(ctx)
	}
	if _, err := run("/", "clone", "--quiet", "--no-local", "--template=", "--branch="+mainBranch,
		"--config=user.name="+authorName, "--config=user.email="+authorEmail,
		"--config=push.default=current", "--config=pull.rebase=false", "--", h.bare.dir, dir); err != nil {
		return "", err
	}
	for _, args := range [][]string{
		{"config", "remote.origin.url", originURL},
		{"branch", "--move", "--force", "--", mainBranch, cmp.Or(branch, mainBranch)},
		{"rev-parse", "HEAD"},
	} {
		if base, err = run(dir, args...); err != nil {
			return "", errors.Join(err, os.RemoveAll(dir))
		}
	}
	return base, nil
}

// Prune deletes a branch if main contains it, and otherwise does nothing.
func (h *Host) Prune(ctx context.Context, branch string) error {
	if err := checkBranch(branch); err != nil {
		return err
	}
	ctx, end, err := h.begin(ctx)
	if err != nil {
		return err
	}
	defer end()
	return h.refLock.hold(ctx, func() error {
		refs, err := h.bare.refs(ctx)
		main, tip := refs[mainRef], refs[heads+branch]
		if err != nil || main == "" || tip == "" {
			return err
		}
		if landed, err := h.bare.contains(ctx, main, tip); !landed {
			return err
		}
		return h.bare.move(ctx, heads+branch, tip, "")
	})
}
