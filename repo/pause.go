package repo

import (
	"context"
	"path/filepath"

	"github.com/lode-agent/lode/repo/internal/checkpoint"
)

// Pause keeps every process from taking or dropping a checkpoint of the checkout in
// dir, and so from starting a publish, until resume is called. It is for copying dir.
func Pause(ctx context.Context, dir string) (resume func(), err error) {
	return checkpoint.Pause(ctx, filepath.Join(dir, mirrorName, checkpointsName))
}
