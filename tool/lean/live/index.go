package live

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/tool/lean/live/internal/lsp"
)

// indexDelay is how long the server must have had no call before Lean may read its index unasked.
const indexDelay = 5 * time.Second

// holdIndex puts off the reading of Lean's index of references, until it is
// needed or nothing else is. Lean would start on it at once, and take a core from
// the first checks for half a minute or more. It has no setting for that, so the loader
// lists first a directory whose only index file is a pipe, at which the reading waits.
//
// It returns the variables that tell the loader so. Without them nothing is held up.
func (p *process) holdIndex() (env []string) {
	dir, err := os.MkdirTemp(p.plugin.dir, "new-index")
	if err != nil {
		return nil
	}
	pipe := filepath.Join(dir, "Hold.ilean")
	if unix.Mkfifo(pipe, 0o600) != nil {
		_ = os.Remove(dir)
		return nil
	}
	p.tasks.Go(func() {
		writer := openOnceRead(p.ctx, pipe)
		_ = os.RemoveAll(dir)
		if writer != nil {
			defer writer.Close() // Lean skips an empty file
			p.awaitUseForIndex()
		}
	})
	return []string{"LODE_INDEX_HOLD=" + dir}
}

// openOnceRead opens a pipe for writing as soon as it has a reader, or returns nil when ctx ends.
func openOnceRead(ctx context.Context, pipe string) *os.File {
	for pause := 10 * time.Millisecond; ; pause = min(pause*5/4, time.Second) {
		if writer, err := os.OpenFile(pipe, os.O_WRONLY|unix.O_NONBLOCK, 0); err == nil {
			return writer
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil
		}
	}
}

func (p *process) awaitUseForIndex() {
	for {
		select {
		case <-p.indexWanted.Done():
			return
		case <-time.After(time.Second):
		}
		if used, idle := p.server.idleSince(); idle && !p.server.opts.LazyIndex && time.Since(used) > indexDelay {
			return
		}
	}
}

// waitForIndex waits until the server has read the index of every built module.
// It answers nothing else meanwhile, so this is only for what needs the index.
func (p *process) waitForIndex(ctx context.Context) error {
	p.wantIndex()
	return unlessUnsupported(p.call(ctx, "$/lean/waitForILeans", struct{}{}, nil))
}

// waitForIndex also waits until the index has r.
func (r *revision) waitForIndex(ctx context.Context) error {
	r.proc.wantIndex()
	return unlessUnsupported(r.call(ctx, "$/lean/waitForILeans", documentID{URI: r.uri, Version: r.version}, nil))
}

// unlessUnsupported lets a Lean that cannot wait answer from what it has read.
func unlessUnsupported(err error) error {
	if refusal, ok := errors.AsType[*lsp.Error](err); ok && refusal.Code == lsp.MethodNotFound {
		return nil
	}
	return err
}
