// Package usage measures what commands take, and what the machine has.
// Processes are measured through Linux's /proc; elsewhere they measure as nothing.
package usage

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A Tree is the processes below one root, at about one moment.
type Tree struct {
	// Threads counts the threads of them all. A zombie counts as one.
	Threads int

	root      int
	processes []process
	guest     bool // see Guest
}

type process struct {
	pid, parent int
	dir         string // in /proc: that of a live thread, since the first may have exited
	resident    int64  // with the pages that it shares counted in full
	shared      bool   // it maps shared memory
}

// Below lists the processes below root. It stops once they have more than
// most threads, or it might never catch up with a loop that forks.
func Below(root, most int) Tree {
	t := Tree{root: root}
	for queue := []process{{pid: root}}; len(queue) > 0 && t.Threads <= most; queue = queue[1:] {
		p, tasks := queue[0], fmt.Sprintf("/proc/%d/task/", queue[0].pid)
		threads := names(tasks)
		for _, thread := range threads {
			for child := range bytes.FieldsSeq(read(tasks + thread + "/children")) {
				pid, _ := strconv.Atoi(string(child))
				queue = append(queue, process{pid: pid, parent: p.pid})
			}
			if p.resident == 0 && p.pid != root {
				p.dir = tasks + thread
				status := read(p.dir + "/status")
				p.resident = sum(status, "RssAnon", "RssShmem", "VmSwap", "VmPTE") << 10
				p.shared = sum(status, "RssShmem") > 0
			}
		}
		if p.pid != root {
			t.Threads += len(threads)
		}
		if p.resident > 0 {
			t.processes = append(t.processes, p)
		}
	}
	return t
}

// Memory returns the tree's anonymous and shared memory, with what it keeps in
// files that live in memory. Mapped files of a disk are left out, since the
// kernel can drop their pages.
//
// It is exact only if the result is above enough. Below that it may count a
// page once for each process that has it, which is far quicker to find out.
func (t Tree) Memory(enough int64) int64 {
	if t.guest {
		return t.guestMemory()
	}
	files := t.inMemory()
	total := files.bytes
	for _, p := range t.processes {
		total += p.resident
	}
	if total <= enough {
		return total
	}
	total = files.bytes
	for _, p := range t.processes {
		total += p.share(files)
	}
	return total
}

// share returns the process's part of the pages that it maps, less those of files.
func (p process) share(files memoryFiles) int64 {
	if sameMemory(p.pid, p.parent) { // as between vfork and exec
		return 0
	}
	rollup, err := os.ReadFile(p.dir + "/smaps_rollup")
	status := read(p.dir + "/status")
	if err != nil || !bytes.Contains(rollup, []byte("Pss_Anon")) {
		return sum(status, "RssAnon", "RssShmem", "VmSwap", "VmPTE") << 10
	}
	shared := sum(rollup, "Pss_Shmem")
	if p.shared && files.bytes > 0 {
		shared = max(shared-files.mappedKiB(read(p.dir+"/smaps")), 0)
	}
	return (sum(rollup, "Pss_Anon", "SwapPss") + shared + sum(status, "VmPTE")) << 10
}

// memoryFiles are the files that are counted whole, whether or not they are mapped.
type memoryFiles struct {
	bytes   int64
	devices []uint64 // the tree's own file systems
	unnamed map[fileID]bool
}

func (t Tree) inMemory() memoryFiles {
	files := memoryFiles{unnamed: map[fileID]bool{}}
	for _, dir := range []string{"/tmp", "/dev/shm"} {
		own, err := SpaceAt(fmt.Sprintf("/proc/%d/root%s", t.root, dir))
		if host, _ := SpaceAt(dir); err == nil && own.inMemory && own.Device != host.Device {
			const inodeBytes = 1 << 10 // as the kernel reckons them
			files.bytes += own.Size - own.Free + (own.inodes-own.freeInodes)*inodeBytes
			files.devices = append(files.devices, own.Device)
		}
	}
	t.eachUnnamed(func(link string, stat *unix.Stat_t) {
		if target, _ := os.Readlink(link); strings.HasPrefix(target, "/memfd:") && !files.unnamed[idOf(stat)] {
			files.unnamed[idOf(stat)] = true
			files.bytes += stat.Blocks * sector
		}
	})
	return files
}

// mappedKiB returns how much of the files a process's smaps accounts for.
func (f memoryFiles) mappedKiB(smaps []byte) (kib int64) {
	counted := false
	for line := range bytes.Lines(smaps) {
		if fields := strings.Fields(string(line)); len(fields) >= 5 && !strings.HasSuffix(fields[0], ":") {
			var major, minor uint32
			_, _ = fmt.Sscanf(fields[3], "%x:%x", &major, &minor)
			inode, _ := strconv.ParseUint(fields[4], 10, 64)
			id := fileID{unix.Mkdev(major, minor), inode}
			counted = f.unnamed[id] || slices.Contains(f.devices, id.device)
		} else if counted {
			kib += sum(line, "Pss")
		}
	}
	return kib
}

// eachUnnamed visits the open files that are in no directory.
func (t Tree) eachUnnamed(visit func(link string, stat *unix.Stat_t)) {
	for _, p := range t.processes {
		for _, fd := range names(p.dir + "/fd") {
			var stat unix.Stat_t
			if link := p.dir + "/fd/" + fd; unix.Stat(link, &stat) == nil && stat.Nlink == 0 && stat.Mode&unix.S_IFMT == unix.S_IFREG {
				visit(link, &stat)
			}
		}
	}
}

// Written returns how much the tree has written to disks, in its processes that have ended too.
func (t Tree) Written() int64 {
	total := sum(read(fmt.Sprintf("/proc/%d/io", t.root)), "write_bytes")
	for _, p := range t.processes {
		total += sum(read(fmt.Sprintf("/proc/%d/io", p.pid)), "write_bytes")
	}
	return total
}

// sum adds up the numbers on the lines of text that start with one of the keys and a colon.
func sum(text []byte, keys ...string) (total int64) {
	for line := range bytes.Lines(text) {
		if key, value, _ := bytes.Cut(line, []byte(":")); slices.Contains(keys, string(key)) {
			n, _ := strconv.ParseInt(string(bytes.Trim(value, " \tkB\n")), 10, 64)
			total += n
		}
	}
	return total
}

// read returns nothing for a file that has gone, as a process's may at any moment.
func read(path string) []byte {
	content, _ := os.ReadFile(path)
	return content
}

func names(path string) []string {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer dir.Close()
	list, _ := dir.Readdirnames(0) // those read before an error still count
	return list
}
