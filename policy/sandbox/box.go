package sandbox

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
	"syscall"
	"time"
)

// grace is the time between SIGTERM and SIGKILL.
const grace = 2 * time.Second

// A Box runs commands for one session. It is immutable, and its commands may
// run concurrently.
type Box struct {
	runner   *Runner
	mounts   Mounts
	notify   func() (ended func())
	observer Observer // may be nil

	protection Protection // of the one command that this copy is for
}

// A Command is a program to run in a [Box].
type Command struct {
	// Args holds the program and its arguments. No shell interprets them.
	Args []string
	// Dir is the working directory. Empty means Mounts.Dir.
	Dir string
	// Env holds NAME=value entries that add to or override the runner's.
	Env []string
	// Stdin is empty if nil. A file is handed to the command. Any other reader is
	// copied, and a Read that blocks may still be pending when Run returns.
	Stdin io.Reader
	// Stdout and Stderr are discarded if nil. If they are the same writer it gets
	// both in order. Run waits for each Write, and makes none after it returns.
	Stdout, Stderr io.Writer
	// Timeout bounds the command. Zero leaves that to the context.
	Timeout time.Duration
	// Offline says that the command needs no network. It gets none, and opens none.
	Offline bool
	// Outdated, unless nil, is called just before the command is stopped because its
	// [Protection] is outdated. The owner of a server can so tell that from a crash.
	Outdated func()
}

// Exit says how a command ended.
type Exit struct {
	// Code is the exit status, or 128 plus the number of a fatal signal. It is
	// never zero for a command that was stopped.
	Code int
	// TimedOut means that Command.Timeout passed; Canceled, that the context ended.
	TimedOut, Canceled bool
	// Cap, unless zero, is the limit that stopped the command, or that it turned out
	// to have exceeded. The last line of its Stderr then says so.
	Cap Cap
}

// In returns a copy of b that has dir in place of b's own directory, and
// scratch, unless that is empty, in place of its scratch directory.
func (b *Box) In(dir, scratch string) *Box {
	if b == nil {
		return nil
	}
	c := *b
	c.mounts.Dir, c.mounts.Scratch = dir, cmp.Or(scratch, b.mounts.Scratch)
	return &c
}

// Reading returns a copy of b that also shows paths, read-only, even below a
// hidden path. What the box can already write stays writable.
func (b *Box) Reading(paths ...string) *Box {
	if b == nil {
		return nil
	}
	c := *b
	c.mounts.Read = slices.Concat(b.mounts.Read, paths)
	return &c
}

// Notifying returns a copy of b that calls starting before each command, and what that returns after it.
func (b *Box) Notifying(starting func() (ended func())) *Box {
	if b == nil {
		return nil
	}
	c := *b
	c.notify = starting
	return &c
}

// Err returns [ErrNoBackend] if b is nil or comes from a nil [Runner], and so can run nothing.
func (b *Box) Err() error {
	if b == nil || b.runner == nil {
		return ErrNoBackend
	}
	return nil
}

// LookPath is [Runner.LookPath].
func (b *Box) LookPath(name string) (string, error) {
	if b == nil {
		return "", ErrNoBackend
	}
	return b.runner.LookPath(name)
}

// Run runs c to its end, and then kills what it left in the background. On a
// timeout, or when ctx ends, its processes get SIGTERM, and SIGKILL two
// seconds later. Its Stderr ends with a line for each host that the proxy
// refused meanwhile, and then one for a [Cap] that it ran into.
//
// An error means that the command did not start. For a missing program it
// wraps [os/exec.ErrNotFound].
func (b *Box) Run(ctx context.Context, c Command) (exit Exit, err error) {
	if err := b.Err(); err != nil {
		return Exit{}, err
	}
	if b.notify != nil {
		defer b.notify()()
	}
	if b.observer != nil && !b.seesWrites() {
		defer b.observer.Changing()()
	}
	if b.runner.cache != nil && !c.Offline && filepath.IsAbs(b.mounts.Scratch) {
		b.runner.cache.Seed(ctx, b.mounts.Scratch, c.Args)
	}
	exit, err = b.runProtected(ctx, c)
	if reason := exit.Cap.Err(); reason != nil && c.Stderr != nil {
		fmt.Fprintf(c.Stderr, "\nlode: %v\n", reason)
	}
	return exit, err
}

func (b *Box) runOn(ctx context.Context, c Command, own Network) (Exit, error) {
	m := b.mounts
	if m.Scratch == "" {
		scratch, err := os.MkdirTemp("", "lode-scratch-")
		if err != nil {
			return Exit{}, fmt.Errorf("sandbox: %w", err)
		}
		defer os.RemoveAll(scratch)
		m.Scratch = scratch
	}
	spec, err := b.runner.spec(m, b.protection, c)
	if err != nil {
		return Exit{}, fmt.Errorf("sandbox: %w", err)
	}
	if spec.OwnNetwork = own; b.seesWrites() {
		spec.Observer = b.observer
	}
	if spec.Limits, err = b.runner.limits.open(); err != nil {
		return Exit{}, fmt.Errorf("sandbox: %w", err)
	}
	defer spec.Limits.close()
	watch := b.runner.limits.watch(b.mounts.Scratch, spec, slices.Concat([]string{m.Dir, m.Scratch}, m.Write))
	exit, err := run(ctx, b.runner.backend, spec, c)
	if exit.Cap = watch.end(exit.Code); exit.Code != 0 {
		exit.Cap = cmp.Or(exit.Cap, b.runner.limits.enforcedBy(spec.Limits))
	}
	if exit.Cap != (Cap{}) {
		exit.Code = cmp.Or(exit.Code, 128+int(syscall.SIGKILL))
	}
	return exit, err
}

// spec settles everything about c but its streams.
func (r *Runner) spec(m Mounts, p Protection, c Command) (*Spec, error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	if !filepath.IsAbs(m.Dir) || !filepath.IsAbs(m.Scratch) {
		return nil, fmt.Errorf("the box's directories must be absolute, not %q and %q", m.Dir, m.Scratch)
	}
	if m.Alias != "" && (!filepath.IsAbs(m.Alias) || m.Alias != filepath.Clean(m.Alias) || m.Alias == "/") {
		return nil, fmt.Errorf("the alias %q must be a clean absolute path, such as /workspace", m.Alias)
	}
	dir := m.unalias(cmp.Or(c.Dir, m.Dir))
	if !isDir(dir) {
		return nil, fmt.Errorf("the working directory %s does not exist", dir)
	}
	if err := r.furnish(m.Scratch); err != nil {
		return nil, err
	}
	short := shortName(m.Scratch)
	env := r.commandEnv(m.Scratch, cmp.Or(short.Path, m.Scratch), c.Env)
	program, err := lookPath(m.unalias(c.Args[0]), filepath.SplitList(env["PATH"]), dir)
	if err != nil {
		return nil, err
	}
	v, err := r.view(m, p)
	if err != nil {
		return nil, err
	}
	v.addLink(short)
	spec := &Spec{
		Args:    slices.Concat([]string{program}, c.Args[1:]),
		Dir:     dir,
		Env:     env.list(),
		Network: r.network && !c.Offline,
		Grace:   grace,
		Rules:   v.rules(),
		Links:   v.outerLinks(),
		Sockets: v.sockets,

		ShortScratch: short,
	}
	if m.Alias == "" || m.Alias == m.Dir || !r.backend.Info().Alias {
		return spec, nil
	}
	spec.Dir = cmp.Or(c.Dir, m.Dir)
	return spec, spec.alias(m)
}

func (c Command) validate() error {
	switch {
	case len(c.Args) == 0:
		return errors.New("the command is empty")
	case c.Dir != "" && !filepath.IsAbs(c.Dir):
		return fmt.Errorf("the working directory %q must be absolute", c.Dir)
	case slices.ContainsFunc(slices.Concat(c.Args, c.Env), func(s string) bool { return strings.Contains(s, "\x00") }):
		return errors.New("the command contains a NUL byte")
	case slices.ContainsFunc(c.Env, func(s string) bool { return strings.Index(s, "=") < 1 }):
		return errors.New("each of the command's variables must be NAME=value")
	}
	return nil
}

// furnish makes what the environment points to in the scratch directory.
func (r *Runner) furnish(scratch string) error {
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return err
	}
	// Commands write here, so links are not followed out of it. Whatever they have
	// put in the way is theirs, and must not stop the command that would repair it.
	root, err := os.OpenRoot(scratch)
	if err != nil {
		return err
	}
	defer root.Close()
	_ = root.Mkdir(scratchTmp, 0o700)
	r.mirrorElan(root)
	r.writeSettings(root)
	return nil
}

func run(ctx context.Context, backend Backend, spec *Spec, c Command) (Exit, error) {
	if ctx.Err() != nil {
		return Exit{Code: -1, Canceled: true}, nil
	}
	var s streams
	defer s.close()
	if err := s.attach(spec, c); err != nil {
		return Exit{}, fmt.Errorf("sandbox: %w", err)
	}
	limited := ctx
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	code, err := backend.Run(limited, spec)
	if limited.Err() != nil {
		// A trap may exit with 0, but the work was not finished.
		canceled := ctx.Err() != nil
		return Exit{Code: cmp.Or(code, -1), TimedOut: !canceled, Canceled: canceled}, nil
	}
	if err != nil {
		return Exit{}, fmt.Errorf("sandbox: start %s: %w", c.Args[0], err)
	}
	return Exit{Code: code}, nil
}
