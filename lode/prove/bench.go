package prove

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean/incident"
	"github.com/lode-agent/lode/tool/lean/live"
	"github.com/lode-agent/lode/tool/lean/search"
)

// A bench is a private copy of the project, with a Lean server. It serves one
// goal after another, so that dependencies are copied and imports built once.
type bench struct {
	ws     *repo.Workspace
	root   *os.Root // code that runs in the copy can leave links there
	server *live.Server
	index  *search.Index
}

// addBench makes a copy of the project as it is now. It starts no process.
func (p *prover) addBench(ctx context.Context) error {
	dir := filepath.Join(p.state.Temp, "bench-"+strconv.Itoa(len(p.benches)))
	mounts := sandbox.Mounts{Dir: filepath.Join(dir, "copy"), Scratch: filepath.Join(dir, "scratch")}
	if err := os.MkdirAll(mounts.Dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(mounts.Dir)
	if err != nil {
		return err
	}
	b := &bench{root: root, ws: &repo.Workspace{Root: mounts.Dir, Project: p.history.Source().Path, Box: p.opts.Sandbox.Box(mounts)}}
	b.server = live.New(b.ws, live.Options{
		Lean: p.leanOptions(), Timeout: p.opts.Timeout + 2*p.opts.Search, MaxFiles: 2, Plugins: p.state.Plugins(), Logger: p.opts.Logger,
		Incidents: incident.In(p.state.Root),
		LazyIndex: true, // reading it would take the search's time
	})
	b.index = search.New(b.ws, search.Options{Shared: p.state.Search(), Private: filepath.Join(dir, "search")})
	p.benches = append(p.benches, b)
	if err := p.history.Export(ctx, p.tree, root, nil); err != nil {
		return fmt.Errorf("copy the project: %w", err)
	}
	// Lake uses of the user's build what still fits. The judge uses none of it.
	for _, pkg := range append([]string{p.project.dir}, p.project.beside...) {
		build := filepath.Join(pkg, lakeDir, "build")
		copied := filepath.Join(mounts.Dir, p.project.nameOf(build))
		if err := os.CopyFS(copied, os.DirFS(build)); err != nil {
			_ = os.RemoveAll(copied)
		}
	}
	return nil
}

func (p *prover) closeBenches() {
	for _, b := range p.benches {
		_ = errors.Join(b.server.Close(), b.index.Close(), b.root.Close()) // none holds anything that could be lost
	}
}

func (b *bench) path(f *file) string { return filepath.Join(b.ws.Root, f.name) }

// put gives a file a text, and leaves it untouched if it has that already.
func (b *bench) put(f *file, text string) error {
	if old, err := b.get(f); err == nil && old == text {
		return nil
	}
	if err := b.root.RemoveAll(f.name); err != nil {
		return err
	}
	return b.root.WriteFile(f.name, []byte(text), 0o644)
}

func (b *bench) get(f *file) (string, error) {
	const maxBytes = 16 << 20
	if info, err := b.root.Lstat(f.name); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() || info.Size() > maxBytes {
		return "", &fs.PathError{Op: "read", Path: f.name, Err: errors.New("it is too large, or not a regular file")}
	}
	content, err := b.root.ReadFile(f.name)
	return normalize(string(content)), err
}

// reset makes the files with goals what they are in the project.
func (b *bench) reset(files []*file) error {
	for _, f := range files {
		if err := b.put(f, f.text); err != nil {
			return err
		}
	}
	return nil
}
