package leanhost

import (
	"context"
	"os"
	"path/filepath"

	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/ledger"
)

// Verify is [lean.JudgeLocal] with the host's sandbox and cache. The tool lean_verify calls it.
func (h *Host) Verify(ctx context.Context, work lean.LocalWork) (*ledger.Ledger, error) {
	// Below the host's own scratch space, which is cleared even after a crash.
	dir, err := os.MkdirTemp(h.state.Temp, "")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	return lean.JudgeLocal(ctx, h.opts.Sandbox, work, lean.JudgeOptions{
		// No Seed: whoever did the work could have written the project's built dependencies.
		Options: lean.Options{Timeout: h.opts.Timeout, PackageCache: h.opts.PackageCache, Cache: h.state.Packages(), Sandbox: h.opts.Sandbox},
		Dir:     filepath.Join(dir, "copies"), Known: h.state.Known(),
	})
}
