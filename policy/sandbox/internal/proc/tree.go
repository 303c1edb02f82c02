package proc

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Groups lists the process groups of a session's leader and of all the processes
// below it, from Linux's /proc.
func Groups(leader int) []int {
	groups := []int{leader}
	for queue := children(leader); len(queue) > 0; queue = queue[1:] {
		queue = append(queue, children(queue[0])...)
		if group, err := syscall.Getpgid(queue[0]); err == nil && group > 1 {
			groups = append(groups, group)
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

func children(pid int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, name := range lists {
		list, _ := os.ReadFile(name) // a thread that has gone has no children
		for field := range strings.FieldsSeq(string(list)) {
			if child, err := strconv.Atoi(field); err == nil {
				pids = append(pids, child)
			}
		}
	}
	return pids
}

// Exited reports whether pid is gone or a zombie, from Linux's /proc.
func Exited(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err != nil || bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" Z"))
}
