package usage

import "math"

// What gVisor may take for itself. It starts with about 20 MiB and 40 threads.
const (
	kernelBytes   = 64 << 20
	kernelThreads = 1024
)

// HostBytes returns the host's memory that a command on gVisor needs to pass a cap as [Guest] measures it.
func HostBytes(limit int64) int64 {
	const share = 2 * kernelBytes // half is for its program, and what the host's kernel keeps for it
	return min(limit, math.MaxInt64-share) + share
}

// HostThreads returns how many threads gVisor may have on the host, for a command of so many processes.
func HostThreads(processes int) int { return 4*min(processes, math.MaxInt32/8) + kernelThreads }

// Guest is [Below] for a command on a kernel of its own, gVisor's. Its Threads counts
// the command's processes, at their most so far, and its Memory leaves out the kernel's share.
func Guest(root, most int) Tree {
	mostOnHost := HostThreads(most)
	t := Below(root, mostOnHost)
	if t.guest = true; t.Threads > mostOnHost {
		return t
	}
	// The kernel has a child for each address space, and one from which it makes them. It keeps them for reuse.
	children := map[int]int{}
	t.Threads = 0
	for _, p := range t.processes {
		t.Threads = max(t.Threads, children[p.parent])
		children[p.parent]++
	}
	return t
}

// guestMemory needs no exact shares: the command's memory is all in the kernel's memory files.
// The kernel's own grows with the command's threads, pipes and open files.
func (t Tree) guestMemory() int64 {
	var kernel int64
	for _, p := range t.processes {
		kernel += sum(read(p.dir+"/status"), "RssAnon", "VmSwap", "VmPTE") << 10
	}
	return t.inMemory().bytes + max(kernel-kernelBytes, 0)
}
