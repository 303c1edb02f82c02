package search

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean/search/internal/extract"
)

// Check reports why the modules that the project's toolchain compiles cannot be
// read, so that searches go by the sources alone. It reads one module, and indexes nothing.
func Check(ctx context.Context, ws *repo.Workspace) error {
	files, err := ws.Box.Files()
	if err != nil {
		return err
	}
	d := disk{files}
	dir, _, err := (&Index{ws: ws}).findToolchain(ctx, d, new(watch))
	if err != nil {
		return err
	}
	parts, err := (&worker{build: &build{disk: d}}).parts(unit{olean: filepath.Join(dir, "lib/lean/Init/Prelude.olean")})
	if err == nil {
		_, err = extract.CompiledOutline(parts)
	}
	if err != nil {
		return fmt.Errorf("compiled modules cannot be read, so only their sources are searched: %w", err)
	}
	return nil
}
