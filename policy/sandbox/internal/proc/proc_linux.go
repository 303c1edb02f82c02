package proc

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

func dieWithParent(attr *syscall.SysProcAttr) {
	attr.Pdeathsig = cmp.Or(attr.Pdeathsig, syscall.SIGKILL)
}

// Limit caps pid and the processes that it has yet to start. Zero values do nothing.
func Limit(pid, processes int, fileBytes int64, cgroup string) error {
	err := cmp.Or(lower(pid, unix.RLIMIT_NPROC, int64(processes)), lower(pid, unix.RLIMIT_FSIZE, fileBytes))
	if err == nil && cgroup != "" {
		err = os.WriteFile(filepath.Join(cgroup, "cgroup.procs"), []byte(strconv.Itoa(pid)), 0o600)
	}
	if err != nil && !errors.Is(err, unix.ESRCH) { // the caller will learn why it died
		return fmt.Errorf("apply the limits: %w", err)
	}
	return nil
}

func lower(pid, resource int, to int64) error {
	if to == 0 {
		return nil
	}
	var old unix.Rlimit
	if err := unix.Prlimit(pid, resource, nil, &old); err != nil {
		return err
	}
	return unix.Prlimit(pid, resource, &unix.Rlimit{Cur: min(old.Cur, uint64(to)), Max: min(old.Max, uint64(to))}, nil)
}
