package live

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/lean/incident"
	"github.com/lode-agent/lode/tool/lean/live/internal/lsp"
)

const (
	manifestFile = "lake-manifest.json"
	// maxPackages is how many packages keep their process when no call needs it.
	maxPackages = 3
)

// A process is one run of `lake serve`, for one package.
type process struct {
	server *Server
	ws     *repo.Workspace // with the package as its project
	ctx    context.Context // ends when the process is to stop
	stop   context.CancelCauseFunc
	ready  chan struct{}  // closed once it has started
	done   chan struct{}  // closed once it and its helpers are gone
	tasks  sync.WaitGroup // helpers that end with ctx

	indexWanted context.Context // ends when a call needs Lean's index
	wantIndex   context.CancelFunc

	// These are set before ready is closed.
	box        *sandbox.Box
	env        []string // for every lake command
	conn       *lsp.Conn
	sources    []string // the directories in which imports can change
	fetched    []string // those of the packages that Lake fetched
	lakeEnv    string   // what `lake env` printed
	buildsMore bool     // a lakefile gives modules inputs that are not Lean sources
	plugin     plugin

	lastUsed       time.Time
	config         watch
	docs           map[string]*document // by real path
	verdictWritten chan struct{}        // closed once the latest verdict is stored
}

func (p *process) alive() bool { return p != nil && p.ctx.Err() == nil }

// absolute names a path from the package's directory.
func (p *process) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(p.ws.ProjectDir(), path)
}

// process returns a started process that has today's configuration. The start
// outlives ctx, so that callers with little time still make progress.
func (s *Server) process(ctx context.Context, pkg *repo.Workspace) (*process, error) {
	s.mu.Lock()
	if s.life.Err() != nil {
		s.mu.Unlock()
		return nil, ErrClosed
	}
	p := s.procs[pkg.ProjectDir()]
	if p.alive() && p.config.edited() {
		p.stop(errSuperseded)
	}
	if previous := p; !previous.alive() {
		s.makeRoom()
		p = &process{server: s, ws: pkg, ready: make(chan struct{}), done: make(chan struct{}), docs: map[string]*document{}}
		p.ctx, p.stop = context.WithCancelCause(s.life)
		p.indexWanted, p.wantIndex = context.WithCancel(p.ctx)
		s.procs[pkg.ProjectDir()] = p
		s.tasks.Go(func() { p.run(previous) })
	}
	p.lastUsed = time.Now()
	s.mu.Unlock()

	ctx, release := either(ctx, p.ctx)
	defer release()
	return p, await(ctx, p.ready)
}

// makeRoom stops the processes that were used longest ago, but none with a file in use.
func (s *Server) makeRoom() {
	running := s.running()
	slices.SortFunc(running, func(a, b *process) int { return b.lastUsed.Compare(a.lastUsed) })
	for _, p := range running[min(len(running), maxPackages-1):] {
		if !slices.ContainsFunc(slices.Collect(maps.Values(p.docs)), func(doc *document) bool { return doc.users > 0 }) {
			p.stop(errSuperseded)
		}
	}
}

func (p *process) run(previous *process) {
	defer close(p.done)
	if previous != nil {
		<-previous.done
	}
	pool, log := p.server.opts.Pool, p.server.opts.Logger
	if pool.admit(p) != nil {
		return
	}
	defer pool.remove(p)

	if err := p.start(); err != nil {
		p.stop(err)
	} else {
		log.Debug("the Lean server started")
		close(p.ready)
		if await(p.ctx, p.conn.Done()) == nil {
			p.server.count(&p.server.stats.Crashes)
			p.server.died(incident.Server, "", p.conn.Err().Error())
			p.stop(fmt.Errorf("%w (%w)", ErrCrashed, p.conn.Err()))
		}
	}
	p.server.mu.Lock() // a helper that saw p alive has been counted once the lock is free
	conn := p.conn
	p.server.mu.Unlock()
	if conn != nil {
		conn.Close()
	}
	p.tasks.Wait()
	log.Debug("the Lean server stopped", "cause", context.Cause(p.ctx))
}

// spawn starts a helper, unless p has stopped.
func (p *process) spawn(helper func()) {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	if p.alive() {
		p.tasks.Go(helper)
	}
}

func (s *Server) count(counter *int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*counter++
}

func (p *process) start() error {
	s := p.server
	s.count(&s.stats.Starts)
	ctx, cancel := context.WithTimeoutCause(p.ctx, max(s.opts.Timeout, s.opts.Lean.Timeout, 30*time.Minute), ErrIncomplete)
	defer cancel()
	if err := p.configure(ctx); err != nil {
		return err
	}
	if s.opts.ExpectProbes {
		p.startBuild(probeLibrary)
	}
	_, err := p.built(ctx, loaderLibrary)
	if err == nil {
		if err = p.serve(ctx); errors.Is(err, lsp.ErrClosed) {
			p.conn.Close()
			err = p.giveUp(loaderLibrary, errors.Join(err, os.Remove(p.plugin.file(loaderLibrary)))) // the next host builds it anew
		}
	}
	if errors.Is(err, errNoLibrary) {
		p.plugin.absent = err
		return p.serve(ctx)
	}
	return err
}

func (p *process) serve(ctx context.Context) (err error) {
	box, cmd := p.lean("serve", "--")
	// The proof search runs code that indexes out of bounds thousands of times, and each backtrace is slow.
	cmd.Env = slices.Concat(cmd.Env, []string{"LEAN_BACKTRACE=0"})
	if p.plugin.absent == nil {
		cmd.Env = slices.Concat(cmd.Env, p.holdIndex())
	}
	cmd.Outdated = func() { p.stop(errSuperseded) }
	if p.conn, err = lsp.Start(box, cmd, p.notified); err != nil {
		return err
	}
	if err := p.conn.Call(ctx, "initialize", initializeParams{RootURI: fileURI(p.ws.ProjectDir())}, nil); err != nil {
		return err
	}
	return p.conn.Notify("initialized", struct{}{})
}

// lean returns a lake command that starts Lean, with the loader if there is one, and the box for it.
func (p *process) lean(args ...string) (*sandbox.Box, sandbox.Command) {
	args = slices.Concat(args, p.leanFlags())
	if p.plugin.absent != nil {
		return p.box, p.lake(args...)
	}
	return p.box.Reading(p.plugin.dir), p.lake(append(args, "--plugin="+p.plugin.file(loaderLibrary))...)
}

// leanFlags are for every Lean process that checks a document.
func (p *process) leanFlags() []string {
	// By default Lean holds back each report for 200 ms.
	return []string{"-Dserver.reportDelayMs=0", "-M" + strconv.Itoa(p.server.opts.MemoryMiB)}
}

// lake returns a command for p.box.
func (p *process) lake(args ...string) sandbox.Command {
	return sandbox.Command{Args: append([]string{"lake"}, args...), Dir: p.ws.ProjectDir(), Env: p.env}
}

type lakeOutput struct {
	code           int
	stdout, stderr string // their ends
}

// runLake runs lake to its end. That it fails is not an error.
func (p *process) runLake(ctx context.Context, args ...string) (lakeOutput, error) {
	stdout, stderr := sandbox.NewTail(16<<20), sandbox.NewTail(4<<10) // setup-file lists every import
	cmd := p.lake(args...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	exit, err := p.box.Run(ctx, cmd)
	switch {
	case ctx.Err() != nil:
		return lakeOutput{}, context.Cause(ctx)
	case err != nil:
		return lakeOutput{}, fmt.Errorf("start lake: %w", err)
	}
	return lakeOutput{code: exit.Code, stdout: stdout.String(), stderr: strings.TrimSpace(stderr.String())}, nil
}

// configure readies the toolchain and the dependencies, and notes what they came from.
func (p *process) configure(ctx context.Context) error {
	s := p.server
	p.box = p.ws.Box
	var config watch
	config.addLakefiles(p.ws.ProjectDir())
	p.watchToolchain(&config)
	lake, err := lean.Lake(ctx, p.ws)
	if err != nil {
		return err
	}
	p.env = lake.Env
	if err := lean.Seed(ctx, p.ws, s.opts.Lean); err != nil { // Lake will build what is missing
		s.opts.Logger.Warn("dependencies could not be seeded", "error", err)
	}
	if err := p.askLake(ctx); err != nil {
		return err
	}
	config.add(filepath.Join(p.ws.ProjectDir(), manifestFile)) // Lake may just have written it
	for _, dir := range p.sources {
		p.buildsMore = buildsMore.Match(config.addLakefiles(dir)) || p.buildsMore
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p.config = config
	return nil
}

// watchToolchain watches the nearest lean-toolchain file, and the places for a nearer one.
func (p *process) watchToolchain(config *watch) {
	for dir := p.ws.ProjectDir(); ; dir = filepath.Dir(dir) {
		if config.add(filepath.Join(dir, "lean-toolchain")) != nil || len(dir) <= len(p.ws.Root) {
			return
		}
	}
}

// askLake finds where modules and the toolchain are. That also brings out a broken
// lakefile, over which `lake serve` would start a server without the project's options.
func (p *process) askLake(ctx context.Context) error {
	out, err := p.runLake(ctx, "env")
	if err != nil {
		return err
	}
	if out.code != 0 {
		return fmt.Errorf("lake cannot load the project: %s", out.stderr)
	}
	env := map[string]string{}
	for line := range strings.Lines(out.stdout) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		env[name] = value
	}
	p.sources = []string{p.ws.ProjectDir()}
	for _, dir := range filepath.SplitList(env["LEAN_SRC_PATH"]) {
		p.addSource(dir)
	}
	p.plugin = newPlugin(p.server.opts.Plugins, env)
	p.lakeEnv = digest(env["LEAN_GITHASH"], env["LEAN_SYSROOT"], env["LEAN_PATH"], env["LEAN_SRC_PATH"])
	return nil
}

// addSource sets apart the packages that Lake fetched: the manifest pins them,
// and they have too many files to look at on every call.
func (p *process) addSource(dir string) {
	const maxSources = 256
	dir = p.absolute(dir)
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		dir = target
	}
	switch {
	case slices.Contains(p.sources, dir):
	case strings.HasPrefix(dir, p.absolute(".lake/packages")+"/") || len(p.sources) == maxSources:
		p.fetched = append(p.fetched, dir)
	default:
		p.sources = append(p.sources, dir)
	}
}
