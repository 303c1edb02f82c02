package live

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/tool/lean/live/internal/lsp"
)

var (
	//go:embed plugin/LodeLoader.lean
	loaderSource string
	//go:embed plugin/children.c
	childrenSource string
	//go:embed plugin/LodeProbe.lean
	probeSource string
	//go:embed plugin/LodeSave.lean
	saveSource string
)

// A library is Lean code that runs inside a worker. Each is compiled on its
// own, so that none waits for another, or fails with it on another version of Lean.
type library struct {
	name    string // Lean finds the entry point by it
	lean, c string
	without string // what follows if it cannot be used
}

var (
	// Lean starts with the loader, through which a running worker takes the others.
	loaderLibrary = &library{name: "LodeLoader", lean: loaderSource, c: childrenSource, without: "no library can be loaded"}
	probeLibrary  = &library{name: "LodeProbe", lean: probeSource, without: "probes run in a second worker, which is slower"}
	saveLibrary   = &library{name: "LodeSave", lean: saveSource, without: "a save takes a build"}
)

// libraryRecipe turns the Lean source on its input into a shared library on its
// output. So the cache need not be writable in the sandbox.
const libraryRecipe = `bin=$1/bin
dir=$(mktemp -d)
trap 'rm -r "$dir"' EXIT
cd "$dir"
cat > "$2.lean"
[ -z "$3" ] || printf %s "$3" > more.c
{
	"$bin/lean" -c "$2.c" "$2.lean"
	"$bin/leanc" -shared -fPIC -DLEAN_EXPORTING -o "$2.so" ./*.c
} >&2
cat "$2.so"`

const libraryBuildTimeout = 10 * time.Minute

// errNoLibrary is wrapped by the error for a library that cannot be used. Its caller finds another way.
var errNoLibrary = errors.New("the library cannot be used")

// A plugin is what one process has of the libraries.
type plugin struct {
	sysroot string // the toolchain's
	dir     string // where its libraries are cached; empty if none is to be used
	absent  error  // why Lean runs without the loader

	builds map[*library]chan struct{} // each is closed when it has ended; the server's lock guards the map
}

// newPlugin takes the variables that `lake env` prints.
func newPlugin(cache string, env map[string]string) plugin {
	pl := plugin{sysroot: env["LEAN_SYSROOT"], builds: map[*library]chan struct{}{}}
	if dir, err := filepath.Abs(cache); err == nil && cache != "" && pl.sysroot != "" {
		pl.dir = filepath.Join(dir, digest(env["LEAN_GITHASH"], pl.sysroot, runtime.GOOS, runtime.GOARCH, libraryRecipe))
	} else {
		pl.absent = fmt.Errorf("%w: no directory is set for plugins", errNoLibrary)
	}
	return pl
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:16])
}

func (pl *plugin) file(lib *library) string {
	return filepath.Join(pl.dir, digest(lib.lean, lib.c), lib.name+".so")
}

// has reports whether a library is compiled already.
func (pl *plugin) has(lib *library) bool {
	return pl.absent == nil && statOf(pl.file(lib)) != fileStat{}
}

// giveUp keeps this server from trying a library again, and returns the error for it.
func (p *process) giveUp(lib *library, cause error) error {
	s := p.server
	s.opts.Logger.Warn(lib.name+" is not used, so "+lib.without, "error", cause)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unusable[p.plugin.file(lib)] = fmt.Errorf("%w: %w", errNoLibrary, cause)
	return s.unusable[p.plugin.file(lib)]
}

// startBuild compiles a library in the background, unless that has been tried,
// and returns a channel that is closed once it has been.
func (p *process) startBuild(lib *library) <-chan struct{} {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	done := p.plugin.builds[lib]
	if done != nil {
		return done
	}
	done = make(chan struct{})
	p.plugin.builds[lib] = done
	file := p.plugin.file(lib)
	if !p.alive() || p.plugin.absent != nil || p.server.unusable[file] != nil || p.plugin.has(lib) {
		close(done)
		return done
	}
	p.tasks.Go(func() {
		defer close(done)
		if err := p.buildLibrary(lib); err != nil && p.alive() {
			_ = p.giveUp(lib, err)
		}
	})
	return done
}

// built returns the file of a library, once it is compiled. The build outlives ctx.
func (p *process) built(ctx context.Context, lib *library) (string, error) {
	if p.plugin.absent != nil {
		return "", p.plugin.absent
	}
	if err := await(ctx, p.startBuild(lib)); err != nil {
		return "", err
	}
	if !p.alive() {
		return "", context.Cause(p.ctx)
	}
	file := p.plugin.file(lib)
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	return file, p.server.unusable[file]
}

func (p *process) buildLibrary(lib *library) error {
	ctx, cancel := context.WithTimeout(p.ctx, libraryBuildTimeout)
	defer cancel()
	file := p.plugin.file(lib)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	lock := flock.New(file + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if statOf(file) != (fileStat{}) { // another host had the lock
		return nil
	}
	dir := filepath.Join(filepath.Dir(file), "build")
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil { // a host that was killed may have left it
		return err
	}
	defer os.RemoveAll(dir)
	box := p.ws.Box
	if runner := p.server.opts.Lean.Sandbox; runner != nil { // other sessions will load it, so this one must have no hand in it
		scratch := filepath.Join(dir, "scratch")
		if err := os.Mkdir(scratch, 0o700); err != nil {
			return err
		}
		box = runner.Hiding(p.ws.Root).Box(sandbox.Mounts{Dir: scratch, Scratch: scratch})
	}

	out, err := renameio.NewPendingFile(file, renameio.WithTempDir(dir), renameio.WithPermissions(0o700))
	if err != nil {
		return err
	}
	defer func() { _ = out.Cleanup() }()
	log := sandbox.NewTail(2 << 10)
	exit, err := box.Run(ctx, sandbox.Command{
		Args:  []string{"sh", "-ec", libraryRecipe, "sh", p.plugin.sysroot, lib.name, lib.c},
		Stdin: strings.NewReader(lib.lean), Stdout: out, Stderr: log,
	})
	switch {
	case err != nil:
		return err
	case exit.Code != 0:
		return errors.New("it does not build: " + strings.TrimSpace(log.String()))
	}
	return out.CloseAtomicallyReplace()
}

type loadParams struct {
	TextDocument documentID `json:"textDocument"`
	Library      string     `json:"library"`
}

// load gives r's worker a library. Each revision asks anew, since Lean replaces
// a worker by itself when the layout of the header changes.
func (r *revision) load(ctx context.Context, lib *library) error {
	if _, loaded := r.libraries.Load(lib); loaded {
		return nil
	}
	r.tellIfCompiling(lib)
	file, err := r.proc.built(ctx, lib)
	if err != nil {
		return err
	}
	if err := r.awaitImports(ctx); err != nil {
		return err
	}
	err = r.call(ctx, "$/lode/load", loadParams{TextDocument: r.id(), Library: file}, nil)
	if _, refused := errors.AsType[*lsp.Error](err); refused {
		return r.proc.giveUp(lib, errors.Join(err, os.Remove(file))) // the next host builds it anew
	}
	if err == nil {
		r.libraries.Store(lib, true)
	}
	return err
}

func (r *revision) tellIfCompiling(lib *library) {
	if r.proc.plugin.absent != nil {
		return
	}
	select {
	case <-r.proc.startBuild(lib):
	default:
		r.proc.server.mu.Lock()
		defer r.proc.server.mu.Unlock()
		r.tell(Notice{Kind: NoticeCompiling})
	}
}

// awaitImports returns once the worker has read the file's imports, with an error if it could not.
func (r *revision) awaitImports(ctx context.Context) error {
	return r.ask(ctx, "$/lean/plainGoal", r.at(Position{}), nil)
}
