//go:build linux && (amd64 || arm64)

package landlock

import (
	"encoding/gob"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// launch confines one thread, and replaces the process with the command from
// there. It returns only if that fails.
func launch() error {
	runtime.LockOSThread()
	syscall.CloseOnExec(planFD)
	syscall.CloseOnExec(reportFD)
	report(strconv.Itoa(os.Getpid()) + "\n")
	var p plan
	if err := gob.NewDecoder(os.NewFile(planFD, "plan")).Decode(&p); err != nil {
		return fmt.Errorf("read the plan: %w", err)
	}
	if err := os.Chdir(p.Dir); err != nil {
		return err
	}
	if err := dropPrivileges(); err != nil {
		return fmt.Errorf("drop privileges: %w", err)
	}
	if err := restrictFiles(p.ABI, p.Grants); err != nil {
		return fmt.Errorf("apply Landlock's rules: %w", err)
	}
	if err := restrictCalls(p); err != nil {
		return fmt.Errorf("apply the seccomp filter: %w", err)
	}
	return syscall.Exec(p.Args[0], p.Args, p.Env)
}

// dropPrivileges gives up every capability for good: with no new privileges,
// not even root regains one by running a program.
func dropPrivileges() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}

func report(text string) {
	_, _ = syscall.Write(reportFD, []byte(text)) // if the host has gone, no plan will come
}

// fail tells the host why the command did not start, and returns an exit code.
func fail(err error) int {
	report(err.Error())
	return 1
}
