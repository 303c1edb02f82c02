package usage

import (
	"io/fs"
	"math"
	"path"
	"strconv"
	"strings"
)

// A Machine is what the host's processes can have in all. What is not known is [math.MaxInt64].
type Machine struct{ MemoryBytes, Threads int64 }

// MachineIn reads the kernel's limits from the root of a file system, and those
// of the cgroups that the host is in, such as its container's.
func MachineIn(root fs.FS) Machine {
	m := Machine{math.MaxInt64, math.MaxInt64}
	lower := func(limit *int64, file string) {
		text, _ := fs.ReadFile(root, file) // most are absent, or say "max"
		if n, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			*limit = min(*limit, n)
		}
	}
	if info, err := fs.ReadFile(root, "proc/meminfo"); err == nil {
		m.MemoryBytes = sum(info, "MemTotal") << 10
	}
	lower(&m.Threads, "proc/sys/kernel/pid_max")
	lower(&m.Threads, "proc/sys/kernel/threads-max")

	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controller, group, _ := strings.Cut(rest, ":")
		if controller != "" && controller != "memory" && controller != "pids" { // version 2 names none
			continue
		}
		for group = path.Join("/", group); ; group = path.Dir(group) {
			dir := path.Join("sys/fs/cgroup", controller, group)
			lower(&m.MemoryBytes, dir+"/memory.max")
			lower(&m.MemoryBytes, dir+"/memory.limit_in_bytes")
			lower(&m.Threads, dir+"/pids.max")
			if group == "/" {
				break
			}
		}
	}
	return m
}
