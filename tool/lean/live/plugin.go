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
var pluginSource string

// pluginRecipe turns the source on its input into a library that Lean has
// loaded once, on its output. So the cache need not be writable in the sandbox.
// Lean finds the entry point by the file's name.
const pluginRecipe = `bin=$1/bin
dir=$(mktemp -d)
trap 'rm -r "$dir"' EXIT
cd "$dir"
cat > LodeProbe.lean
{
	"$bin/lean" -c LodeProbe.c LodeProbe.lean
	"$bin/leanc" -shared -fPIC -DLEAN_EXPORTING -o LodeProbe.so LodeProbe.c
	"$bin/lean" --plugin="$dir/LodeProbe.so" --stdin < /dev/null
} >&2
cat LodeProbe.so`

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
	key := sha256.Sum256(fmt.Appendf(nil, "%q", []string{env["LEAN_GITHASH"], p.plugin.sysroot, runtime.GOOS, runtime.GOARCH, pluginSource, pluginRecipe}))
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
			if err := p.buildPlugin(); err == nil {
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

func (p *process) buildPlugin() error {
	ctx, cancel := context.WithTimeout(p.ctx, pluginBuildTimeout)
	defer cancel()
	file := p.plugin.file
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
	library, err := renameio.NewPendingFile(file, renameio.WithTempDir(filepath.Dir(file)), renameio.WithPermissions(0o700))
	if err != nil {
		return err
	}
	defer func() { _ = library.Cleanup() }()
	log := sandbox.NewTail(2 << 10)
	exit, err := p.box.Run(ctx, sandbox.Command{
		Args:  []string{"sh", "-ec", pluginRecipe, "sh", p.plugin.sysroot},
		Stdin: strings.NewReader(pluginSource), Stdout: library, Stderr: log,
	})
	if err == nil && exit.Code != 0 {
		err = errors.New("it does not build: " + strings.TrimSpace(log.String()))
	}
	if err != nil {
		return err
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
