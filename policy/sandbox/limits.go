package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/lode-agent/lode/policy/sandbox/internal/proc"
)

// Limits cap what one command uses, with all that it starts. Zero means no cap.
// [Runner.Info] lists among its gaps those that are not enforced.
type Limits struct {
	// Processes counts processes and threads. If the host is root it needs Cgroup.
	Processes int
	// FileBytes caps the size of each file written, not their sum.
	FileBytes int64
	// MemoryBytes needs Cgroup.
	MemoryBytes int64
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
)

// A limiter holds the limits that can be enforced here.
type limiter struct {
	Limits
	// countsProcesses is set if the cgroup does, which unlike an rlimit binds root.
	countsProcesses bool
}

func newLimiter(b Backend, l Limits) (limiter, error) {
	switch {
	case l.Processes < 0 || l.FileBytes < 0 || l.MemoryBytes < 0:
		return limiter{}, errors.New("a limit cannot be negative: use 0 for none")
	case l.CPUs != 0 && !(l.CPUs >= minCPUs && l.CPUs <= maxCPUs):
		return limiter{}, fmt.Errorf("%v is not a limit on CPUs: use 0 for none, or a number from %v", l.CPUs, minCPUs)
	case !b.Info().Limits:
		return limiter{}, nil
	case l.Cgroup == "":
		return limiter{Limits: Limits{Processes: l.Processes, FileBytes: l.FileBytes}}, nil
	}
	control := filepath.Join(l.Cgroup, "cgroup.subtree_control")
	list, err := os.ReadFile(control)
	if err != nil {
		return limiter{}, fmt.Errorf("%s is not a cgroup v2 directory: %w", l.Cgroup, err)
	}
	enabled := strings.Fields(string(list))
	switch {
	case l.MemoryBytes > 0 && !slices.Contains(enabled, "memory"):
		return limiter{}, fmt.Errorf("the cgroup cannot limit memory: write +memory to %s", control)
	case l.CPUs > 0 && !slices.Contains(enabled, "cpu"):
		return limiter{}, fmt.Errorf("the cgroup cannot limit CPUs: write +cpu to %s", control)
	}
	return limiter{Limits: l, countsProcesses: l.Processes > 0 && slices.Contains(enabled, "pids")}, nil
}

func (l limiter) gaps() []string {
	var gaps, uncapped []string
	if l.MemoryBytes == 0 {
		uncapped = append(uncapped, "memory")
	}
	if l.CPUs == 0 {
		uncapped = append(uncapped, "CPU time")
	}
	if l.Processes == 0 {
		uncapped = append(uncapped, "processes")
	} else if os.Getuid() == 0 && !l.countsProcesses {
		gaps = append(gaps, "The limit on processes is not enforced: the host runs as root, and has no cgroup that counts them.")
	}
	if l.FileBytes == 0 {
		uncapped = append(uncapped, "file size")
	}
	return append(gaps, "These are not capped: "+strings.Join(append(uncapped, "total disk space"), ", ")+".")
}

// open returns one command's limits, with a cgroup of its own if there is to be one.
func (l limiter) open() (_ Limits, err error) {
	own := l.Limits
	if l.Cgroup == "" {
		return own, nil
	}
	if own.Cgroup, err = os.MkdirTemp(l.Cgroup, "lode-"); err != nil {
		return Limits{}, fmt.Errorf("make the command's cgroup: %w", err)
	}
	if l.MemoryBytes > 0 {
		err = own.set("memory.max", strconv.FormatInt(l.MemoryBytes, 10))
		_ = own.set("memory.swap.max", "0") // absent from a kernel without swap
	}
	if err == nil && l.CPUs > 0 {
		err = own.set("cpu.max", fmt.Sprintf("%.0f %d", l.CPUs*cpuPeriod, cpuPeriod))
	}
	if err == nil && l.countsProcesses {
		err = own.set("pids.max", strconv.Itoa(l.Processes))
	}
	if err != nil {
		own.close()
		return Limits{}, fmt.Errorf("limit the command's cgroup: %w", err)
	}
	return own, nil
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
