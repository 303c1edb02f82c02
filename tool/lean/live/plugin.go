package live

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/lode-agent/lode/policy/sandbox"
)

//go:embed plugin/LodeProbe.lean
var probeSource string

//go:embed plugin/Save.lean
var saveSource string

// pluginRecipe turns the source on its input into a library that Lean has
// loaded once, on its output. So the cache need not be writable in the sandbox.
// Lean finds the entry point by the file's name, which is the second argument.
const pluginRecipe = `bin=$1/bin
dir=$(mktemp -d)
trap 'rm -r "$dir"' EXIT
cd "$dir"
cat > "$2.lean"
{
	"$bin/lean" -c "$2.c" "$2.lean" || exit $(($? == 1 ? 65 : 1))
	"$bin/leanc" -shared -fPIC -DLEAN_EXPORTING -o "$2.so" "$2.c"
	"$bin/lean" --plugin="$dir/$2.so" --stdin < /dev/null
} >&2
cat "$2.so"`

// rejectedCode is the recipe's exit code for errors in the source. Any other
// failure may pass, and must not leave a plugin that cannot save in the cache.
const rejectedCode = 65

var errRejected = errors.New("this version of Lean does not accept it")

const pluginBuildTimeout = 10 * time.Minute

// errPluginBuilt stops a process so that the next can load the plugin.
var errPluginBuilt = fmt.Errorf("the probe plugin was built (%w)", errSuperseded)

// A plugin is what one process knows of the library that makes probes fast.
type plugin struct {
	sysroot string // the toolchain's
	file    string // where it is or would be cached; empty if it is not to be used
	loaded  bool

	build sync.Once
	tried chan struct{} // closed when the build has ended
}

// findPlugin looks in the cache, given the variables that `lake env` prints.
func (p *process) findPlugin(env map[string]string) {
	s := p.server
	p.plugin.sysroot, p.plugin.tried = env["LEAN_SYSROOT"], make(chan struct{})
	if s.opts.Plugins == "" || p.plugin.sysroot == "" {
		return
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q", []string{env["LEAN_GITHASH"], p.plugin.sysroot, runtime.GOOS, runtime.GOARCH, probeSource, saveSource, pluginRecipe}))
	file, err := filepath.Abs(filepath.Join(s.opts.Plugins, fmt.Sprintf("%x", key[:16]), "LodeProbe.so"))
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && file != s.badPlugin {
		p.plugin.file, p.plugin.loaded = file, statOf(file) != fileStat{}
	}
}

func (s *Server) giveUpPlugin(file string, cause error) {
	s.opts.Logger.Warn("the probe plugin is not used, so probes and saves are slower", "error", cause)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.badPlugin = file
}

// needPlugin builds the plugin if that has not been tried. Only a new process
// can load it, so a success ends this one. The build outlives ctx.
func (p *process) needPlugin(ctx context.Context) error {
	if p.plugin.loaded || p.plugin.file == "" {
		return nil
	}
	p.plugin.build.Do(func() {
		p.spawn(func() {
			defer close(p.plugin.tried)
			if err := p.buildLibrary(p.plugin.file, probeSource+saveSource, probeSource); err == nil {
				p.stop(errPluginBuilt)
			} else if p.alive() {
				p.server.giveUpPlugin(p.plugin.file, err)
			}
		})
	})
	ctx, release := either(ctx, p.ctx)
	defer release()
	return cmp.Or(await(ctx, p.plugin.tried), context.Cause(p.ctx))
}

// buildLibrary compiles the first of the sources that Lean accepts, unless the file exists.
func (p *process) buildLibrary(file string, sources ...string) error {
	ctx, cancel := context.WithTimeout(p.ctx, pluginBuildTimeout)
	defer cancel()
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
	box := p.box
	if runner := p.server.opts.Lean.Sandbox; runner != nil { // other sessions will load it, so this one must have no hand in it
		dir, err := os.MkdirTemp(filepath.Dir(file), "build")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		box = runner.Hiding(p.ws.Root).Box(sandbox.Mounts{Dir: dir, Scratch: dir})
	}
	library := plugin{sysroot: p.plugin.sysroot, file: file}
	return library.compile(ctx, box, sources...)
}

// compile caches the first of the sources that Lean accepts.
func (pl *plugin) compile(ctx context.Context, box *sandbox.Box, sources ...string) (err error) {
	for _, source := range sources {
		if err = pl.compileOne(ctx, box, source); !errors.Is(err, errRejected) {
			break
		}
	}
	return err
}

func (pl *plugin) compileOne(ctx context.Context, box *sandbox.Box, source string) error {
	library, err := renameio.NewPendingFile(pl.file, renameio.WithTempDir(filepath.Dir(pl.file)), renameio.WithPermissions(0o700))
	if err != nil {
		return err
	}
	defer func() { _ = library.Cleanup() }()
	log := sandbox.NewTail(2 << 10)
	exit, err := box.Run(ctx, sandbox.Command{
		Args:  []string{"sh", "-ec", pluginRecipe, "sh", pl.sysroot, strings.TrimSuffix(filepath.Base(pl.file), ".so")},
		Stdin: strings.NewReader(source), Stdout: library, Stderr: log,
	})
	switch said := strings.TrimSpace(log.String()); {
	case err != nil:
		return err
	case exit.Code == rejectedCode:
		return fmt.Errorf("%w: %s", errRejected, said)
	case exit.Code != 0:
		return errors.New("it does not build: " + said)
	}
	return library.CloseAtomicallyReplace()
}

// heirloom returns the version that a file had when the plugin's arrival stopped
// the last process, if nothing has changed since: its caller should not notice.
func (p *process) heirloom(src source) (version int, ok bool) {
	doc := p.inherited[src.file]
	delete(p.inherited, src.file)
	if doc == nil || doc.rev.source != src || len(doc.imports.touched()) > 0 || doc.rev.proc.config.edited() {
		return 0, false
	}
	return doc.rev.version, true
}
