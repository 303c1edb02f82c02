package sandbox

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/lode-agent/lode/policy/sandbox/internal/usage"
)

// A watch looks again before a command that takes this much a second could reach a cap.
const (
	memoryRate = 8 << 30
	threadRate = 20_000
	diskRate   = 4 << 30

	minPause = 5 * time.Millisecond
	maxPause = 500 * time.Millisecond
)

// A watch measures one command while it runs, and stops the session's greediest
// when they exceed a cap together. It needs no cgroup, and binds root too.
type watch struct {
	account *account
	caps    Limits // with no default left to fill in
	below   func(root, most int) usage.Tree
	start   time.Time
	// fileCap is the cap that the limit on a file's size stands for, if any.
	fileCap Cap

	root int
	kill func()
	cap  Cap

	memory, threads atomic.Int64 // as last measured

	done  chan struct{}
	loops sync.WaitGroup
}

// watch prepares spec to be watched. The caller must call end. If the back end
// enforces no limits, nothing is watched.
func (l limiter) watch(scratch string, spec *Spec, dirs []string) *watch {
	if l.accounts == nil {
		return nil
	}
	w := &watch{caps: l.caps, start: usage.FileTime(), below: usage.Below, done: make(chan struct{})}
	if l.ownKernel {
		w.below = usage.Guest
	}
	w.account = l.accounts.join(scratch, w)
	w.caps.DiskBytes = w.account.disk.open(dirs, w.caps.DiskBytes, len(w.account.running()) == 0)
	// One call can allocate a whole disk, which is too quick for any watch.
	if most, reason := w.account.disk.largestFile(w.caps.DiskBytes); most < cmp.Or(spec.Limits.FileBytes, NoLimit) {
		spec.Limits.FileBytes, w.fileCap = most, reason
	}
	spec.Started = w.started
	return w
}

func (w *watch) started(root int, kill func()) {
	w.account.mu.Lock()
	w.root, w.kill = root, kill
	w.account.mu.Unlock()
	// Apart, so that a long walk through the files leaves memory watched.
	w.loops.Go(func() {
		w.repeat(w.checkProcesses)
		w.memory.Store(0)
		w.threads.Store(0)
	})
	w.loops.Go(func() { w.repeat(w.checkDisk) })
}

// repeat calls check, which says how many seconds the nearest cap is away, until the command ends.
func (w *watch) repeat(check func() (seconds float64)) {
	timer := time.NewTimer(2 * minPause) // most commands are over by then
	defer timer.Stop()
	for {
		select {
		case <-w.done:
			return
		case <-timer.C:
		}
		start := time.Now()
		pause := time.Duration(min(check(), maxPause.Seconds()) * float64(time.Second))
		// A session that stays near a cap must not keep a processor busy with this.
		timer.Reset(max(pause, minPause, min(4*time.Since(start), maxPause/5)))
	}
}

func (w *watch) checkProcesses() (seconds float64) {
	threadCap, memoryCap := int64(w.caps.Processes), w.caps.MemoryBytes
	threadsOf := func(c *watch) int64 { return c.threads.Load() }
	memoryOf := func(c *watch) int64 { return c.memory.Load() }

	tree := w.below(w.root, w.caps.Processes)
	w.threads.Store(int64(tree.Threads))
	commands := w.account.running()
	threads := total(commands, threadsOf)
	if threads > threadCap {
		greediest(commands, threadsOf).stop(Cap{Processes, threadCap})
		return 0
	}

	w.memory.Store(tree.Memory(memoryCap))
	if total(commands, memoryOf) > memoryCap {
		// The figures may be old or rough, and a command is about to be killed for them.
		for _, c := range commands {
			c.memory.Store(w.below(c.root, w.caps.Processes).Memory(0))
		}
	}
	commands = w.account.running()
	memory := total(commands, memoryOf)
	if memory > memoryCap {
		greediest(commands, memoryOf).stop(Cap{Memory, memoryCap})
	}
	return min(float64(threadCap-threads)/threadRate, float64(memoryCap-memory)/memoryRate)
}

func (w *watch) checkDisk() (seconds float64) {
	commands := w.account.running()
	if len(commands) == 0 {
		return math.Inf(1)
	}
	trees := func() (trees []usage.Tree) {
		for _, c := range commands {
			trees = append(trees, w.below(c.root, w.caps.Processes))
		}
		return trees
	}
	room, exceeded := w.account.disk.check(w.caps.DiskBytes, commands[0].start, trees)
	if exceeded != (Cap{}) {
		greediest(commands, (*watch).writeRate).stop(exceeded)
	}
	return float64(room) / diskRate
}

// writeRate returns the bytes a second that the command has written, unless they are too few to matter.
func (w *watch) writeRate() int64 {
	written := w.below(w.root, w.caps.Processes).Written()
	if written <= maxSlack {
		return 0
	}
	return int64(float64(written) / time.Since(w.start).Seconds())
}

func total(commands []*watch, of func(*watch) int64) (n int64) {
	for _, c := range commands {
		n += of(c)
	}
	return n
}

// greediest returns the command that takes most, and of equals the newest.
func greediest(commands []*watch, takes func(*watch) int64) *watch {
	newestFirst := slices.Clone(commands)
	slices.Reverse(newestFirst)
	return slices.MaxFunc(newestFirst, func(a, b *watch) int { return cmp.Compare(takes(a), takes(b)) })
}

func (w *watch) stop(c Cap) {
	w.account.mu.Lock()
	defer w.account.mu.Unlock()
	w.cap = cmp.Or(w.cap, c)
	w.kill()
}

// end returns the cap that the command ran into, if any, given how it exited.
func (w *watch) end(code int) Cap {
	if w == nil {
		return Cap{}
	}
	close(w.done)
	w.loops.Wait()
	defer w.account.leave(w)
	// It may have been too quick to be seen, or have written much since the last look.
	if running := w.account.running(); len(running) == 1 && running[0] == w {
		if _, exceeded := w.account.disk.check(w.caps.DiskBytes, w.start, nil); exceeded != (Cap{}) {
			return exceeded
		}
	}
	w.account.mu.Lock()
	defer w.account.mu.Unlock()
	if code == 128+int(syscall.SIGXFSZ) {
		return cmp.Or(w.cap, w.fileCap)
	}
	return w.cap
}
