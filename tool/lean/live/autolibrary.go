package live

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/lode-agent/lode/tool/lean/live/internal/lsp"
)

//go:embed plugin/auto/*.lean
var autoFiles embed.FS

var autoSource = sync.OnceValue(func() string {
	var source strings.Builder
	entries, _ := autoFiles.ReadDir("plugin/auto") // what is embedded can be read
	for _, entry := range entries {
		part, _ := autoFiles.ReadFile("plugin/auto/" + entry.Name())
		source.Write(part)
	}
	return source.String()
})

// An autoLibrary is the compiled proof search. It is apart from the plugin so
// that probes neither wait for it nor fail with it. A running worker can load it.
type autoLibrary struct {
	build sync.Once
	tried chan struct{} // closed when the build has ended
	file  string        // empty if that failed
}

type loadParams struct {
	TextDocument documentID `json:"textDocument"`
	Library      string     `json:"library"`
}

// loadAuto reports whether r's worker has the search. The build outlives ctx.
func (r *revision) loadAuto(ctx context.Context) (bool, error) {
	p, library := r.proc, &r.proc.auto
	if !p.plugin.loaded {
		return false, nil
	}
	warn := func(cause error) {
		p.server.opts.Logger.Warn("the proof search is not used, so lean_auto tries only a few tactics", "error", cause)
	}
	library.build.Do(func() {
		library.tried = make(chan struct{})
		p.spawn(func() {
			defer close(library.tried)
			key := sha256.Sum256([]byte(autoSource()))
			file := filepath.Join(filepath.Dir(p.plugin.file), fmt.Sprintf("%x", key[:16]), "LodeAuto.so") // where Lean may read
			if err := p.buildLibrary(file, autoSource()); err == nil {
				library.file = file
			} else if p.alive() {
				warn(err)
			}
		})
	})
	if err := await(ctx, library.tried); err != nil || library.file == "" {
		return false, err
	}
	err := r.call(ctx, "$/lode/load", loadParams{TextDocument: r.id(), Library: library.file}, new(bool))
	if _, refused := errors.AsType[*lsp.Error](err); refused {
		warn(errors.Join(err, os.Remove(library.file))) // the next process builds it anew
		return false, nil
	}
	return err == nil, err
}
