package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// A Protector says what one command, which is about to start, must leave alone.
type Protector func(context.Context) (Protection, error)

// A Protection takes parts of a directory from a command. It can remove none of them, and rename no
// directory above one. Paths are absolute and have no symbolic link in them. Those that do not exist are passed over.
type Protection struct {
	ReadOnly, Hidden []string
	// Pinned are files that can still be written.
	Pinned []string
	// Replaced maps read-only files to the files that the command sees in their place.
	Replaced map[string]string
	// Shown lists paths outside the directory that belong with it, to be shown read-only.
	Shown []string
	// Outdated, unless nil, stops the command when it is closed.
	Outdated <-chan struct{}
	// Release, unless nil, is called once the command has ended. What it returns is added to the command's Stderr.
	Release func() (remark string)
}

// Protecting returns a copy of r that asks protect before each command that is given dir or a part of it.
// If [Info].WholeTrees, a command that would need any protection fails with [ErrCannotHide].
func (r *Runner) Protecting(dir string, protect Protector) *Runner {
	if r == nil {
		return nil
	}
	c := *r
	c.protected, c.protect = realPath(dir), protect
	return &c
}

func (r *Runner) protection(ctx context.Context, m Mounts) (p Protection, err error) {
	overlaps := func(tree route) bool { return within(tree.resolved, r.protected) || within(r.protected, tree.resolved) }
	if r.protect != nil && slices.ContainsFunc(follow(slices.Concat([]string{m.Dir}, m.Read, m.Write)...), overlaps) {
		p, err = r.protect(ctx)
	}
	return p, err
}

func (p Protection) release() (remark string) {
	if p.Release == nil {
		return ""
	}
	return p.Release()
}

var errOutdated = errors.New("stopped, since a file that it must not reach has appeared or been replaced: start it again")

// until returns a context that also ends when p is outdated, after a call of warn unless that is nil.
func (p Protection) until(ctx context.Context, warn func()) (_ context.Context, stop func()) {
	if p.Outdated == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-p.Outdated:
			if warn != nil {
				warn()
			}
			cancel(errOutdated)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

// runProtected runs c with what the runner's [Protector] asks for.
func (b *Box) runProtected(ctx context.Context, c Command) (exit Exit, err error) {
	p, err := b.runner.protection(ctx, b.mounts)
	if ctx.Err() != nil && err != nil {
		return Exit{Code: -1, Canceled: true}, nil
	} else if err != nil {
		return Exit{}, fmt.Errorf("sandbox: %w", err)
	}
	defer func() {
		if remark := p.release(); remark != "" && c.Stderr != nil {
			fmt.Fprintf(c.Stderr, "\nlode: %s\n", remark)
		}
	}()
	ctx, stop := p.until(ctx, c.Outdated)
	defer stop()
	protected := *b
	if protected.protection = p; b.runner.proxied() && !c.Offline {
		exit, err = protected.runProxied(ctx, c)
	} else {
		exit, err = protected.runOn(ctx, c, nil)
	}
	if exit.Canceled && errors.Is(context.Cause(ctx), errOutdated) && c.Stderr != nil {
		fmt.Fprintf(c.Stderr, "\nlode: %v\n", errOutdated)
	}
	return exit, err
}

// protect is applied last, so that nothing else that was asked for can lift it.
func (v *view) protect(p Protection) {
	for _, path := range p.ReadOnly {
		if v.at(path) == Writable {
			v.access[path] = ReadOnly
		}
	}
	for _, path := range p.Hidden {
		v.hideTree(path)
	}
	v.replaced, v.pinned = p.Replaced, p.Pinned
}
