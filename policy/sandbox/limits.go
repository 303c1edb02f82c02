package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/lode-agent/lode/policy/sandbox/internal/proc"
	"github.com/lode-agent/lode/policy/sandbox/internal/usage"
)

// NoLimit lifts one of the [Limits] that have a default.
const NoLimit = math.MaxInt

// Limits cap what commands use, with all that they start. The first three are
// for a session: the boxes of one runner, or of its copies, that have the same
// Mounts.Scratch. For those zero means the default; for the others, no cap.
// [Runner.Info] lists among its gaps those that are not enforced.
type Limits struct {
	// MemoryBytes counts anonymous and shared memory, not mapped files or reserved
	// addresses. The default is half of the machine's or the container's, or up
	// to three quarters where that is less than 4 GiB.
	MemoryBytes int64
	// Processes counts processes and threads. The default is 4096, or more on a
	// machine with over 32 processors, but at most half of what the system allows.
	Processes int
	// DiskBytes caps what the writable directories hold. The default is a quarter
	// of their file system, and at least 16 GiB. Whatever it is, commands must
	// leave a tenth of the file system free, or 1 GiB if that is less.
	DiskBytes int64

	// FileBytes caps the size of each file written.
	FileBytes int64
	// CPUs is how many processors' time the command gets, from 0.01. It needs Cgroup.
	CPUs float64
	// Cgroup is a cgroup v2 directory delegated to the host's user, with the
	// controllers enabled for its children. Each command gets a group in it.
	Cgroup string
}

const (
	cpuPeriod = 100_000 // microseconds
	minCPUs   = 0.01    // the kernel's smallest quota
	maxCPUs   = 1e6
	maxPIDs   = 1 << 22 // the most that pids.max takes
)

// A limiter holds the limits that can be enforced here. The zero value enforces none.
type limiter struct {
	Limits               // as they were asked for
	caps        Limits   // with the machine's defaults
	controllers []string // those that the cgroup offers
	accounts    *accounts
	ownKernel   bool
}

// newLimiter shares the accounts of an earlier limiter, if it is given any.
func newLimiter(b Backend, l Limits, shared *accounts) (limiter, error) {
	switch {
	case l.Processes < 0 || l.FileBytes < 0 || l.MemoryBytes < 0 || l.DiskBytes < 0:
		return limiter{}, errors.New("a limit cannot be negative: use 0 for the default, or NoLimit")
	case l.CPUs != 0 && !(l.CPUs >= minCPUs && l.CPUs <= maxCPUs):
		return limiter{}, fmt.Errorf("%v is not a limit on CPUs: use 0 for none, or a number from %v", l.CPUs, minCPUs)
	case !b.Info().Limits:
		return limiter{}, nil
	case l.Cgroup == "":
		l.CPUs = 0
	}
	controllers, err := l.controllers()
	return limiter{
		Limits: l, caps: l.withDefaults(usage.MachineIn(os.DirFS("/")), runtime.NumCPU()), controllers: controllers,
		accounts: cmp.Or(shared, &accounts{byScratch: map[string]*account{}}), ownKernel: b.Info().OwnKernel,
	}, err
}

func (l Limits) withDefaults(m usage.Machine, cpus int) Limits {
	l.MemoryBytes = cmp.Or(l.MemoryBytes, max(m.MemoryBytes/2, min(m.MemoryBytes/4*3, 4<<30)))
	// A build starts a compiler for each processor, and each starts threads for each.
	l.Processes = cmp.Or(l.Processes, int(min(int64(max(4096, 4*cpus*cpus)), m.Threads/2)))
	return l
}

// controllers lists those of the cgroup, which must have the ones that l asks for.
func (l Limits) controllers() ([]string, error) {
	if l.Cgroup == "" {
		return nil, nil
	}
	control := filepath.Join(l.Cgroup, "cgroup.subtree_control")
	list, err := os.ReadFile(control)
	if err != nil {
		return nil, fmt.Errorf("%s is not a cgroup v2 directory: %w", l.Cgroup, err)
	}
	enabled := strings.Fields(string(list))
	switch {
	case binds(l.MemoryBytes) && !slices.Contains(enabled, "memory"):
		return nil, fmt.Errorf("the cgroup cannot limit memory: write +memory to %s", control)
	case l.CPUs > 0 && !slices.Contains(enabled, "cpu"):
		return nil, fmt.Errorf("the cgroup cannot limit CPUs: write +cpu to %s", control)
	}
	return enabled, nil
}

func binds[T int | int64](limit T) bool { return limit != 0 && limit != NoLimit }

func (l limiter) gaps() []string {
	var uncapped []string
	note := func(what string, capped bool) {
		if !capped {
			uncapped = append(uncapped, what)
		}
	}
	disk := l.accounts != nil && l.DiskBytes != NoLimit
	note("memory", binds(l.caps.MemoryBytes))
	note("CPU time", l.CPUs != 0)
	note("processes", binds(l.caps.Processes))
	note("file size", disk || binds(l.FileBytes))
	note("total disk space", disk)
	if len(uncapped) == 0 {
		return nil
	}
	return []string{"These are not capped: " + strings.Join(uncapped, ", ") + "."}
}

// open returns what the kernel is to enforce for one command, with a cgroup of
// its own if there is to be one.
func (l limiter) open() (own Limits, err error) {
	own = Limits{FileBytes: l.FileBytes}
	if binds(l.caps.Processes) {
		// Well above the cap: a command that merely fails to fork is never told why.
		own.Processes = 2 * min(l.caps.Processes, math.MaxInt32/4)
	}
	if l.Cgroup == "" {
		return own, nil
	}
	if own.Cgroup, err = os.MkdirTemp(l.Cgroup, "lode-"); err != nil {
		return Limits{}, fmt.Errorf("make the command's cgroup: %w", err)
	}
	memory, processes := l.caps.MemoryBytes, l.caps.Processes
	if l.ownKernel {
		// The group counts gVisor too. At the caps themselves, it would starve gVisor before the watch saw them passed.
		memory, processes = usage.HostBytes(memory), usage.HostThreads(processes)
	}
	if binds(l.caps.MemoryBytes) && slices.Contains(l.controllers, "memory") {
		err = own.set("memory.max", strconv.FormatInt(memory, 10))
		_ = own.set("memory.swap.max", "0") // absent from a kernel without swap
		if l.ownKernel {
			// To kill one of gVisor's processes frees none of the command's memory, and can leave it hanging.
			err = cmp.Or(err, own.set("memory.oom.group", "1"))
		}
	}
	if err == nil && l.CPUs > 0 {
		err = own.set("cpu.max", fmt.Sprintf("%.0f %d", l.CPUs*cpuPeriod, cpuPeriod))
	}
	if err == nil && binds(l.caps.Processes) && slices.Contains(l.controllers, "pids") {
		err = own.set("pids.max", strconv.Itoa(min(processes, maxPIDs)))
	}
	if err != nil {
		own.close()
		return Limits{}, fmt.Errorf("limit the command's cgroup: %w", err)
	}
	return own, nil
}

// enforcedBy returns the cap that a command's own cgroup has had to enforce, if any.
func (l limiter) enforcedBy(own Limits) Cap {
	happened := func(file, event string) bool {
		events, _ := os.ReadFile(filepath.Join(own.Cgroup, file)) // absent without its controller
		words := strings.Fields(string(events))
		i := slices.Index(words, event)
		return i >= 0 && i+1 < len(words) && words[i+1] != "0"
	}
	switch {
	case own.Cgroup == "":
	case happened("memory.events", "oom"):
		return Cap{Memory, l.caps.MemoryBytes}
	case happened("pids.events", "max"):
		return Cap{Processes, int64(l.caps.Processes)}
	}
	return Cap{}
}

func (l Limits) set(name, value string) error {
	return os.WriteFile(filepath.Join(l.Cgroup, name), []byte(value), 0o600)
}

// close removes a command's cgroup, which is busy until its last process has gone.
func (l Limits) close() {
	if l.Cgroup != "" {
		_ = l.set("cgroup.kill", "1") // since Linux 5.14; the back end has killed them anyway
		proc.Await(proc.ReapLimit, func() bool { return !errors.Is(os.Remove(l.Cgroup), syscall.EBUSY) })
	}
}
