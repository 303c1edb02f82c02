//go:build linux

// Meter runs a command and writes to a file what it cost, as JSON.
//
//	meter REPORT COMMAND [ARGUMENT...]
//
// It is a subreaper, so it also counts the processes that their parents never
// waited for, as a sandbox's are. It is a small program of its own because
// Linux starts a child's peak memory at its parent's.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: meter REPORT COMMAND [ARGUMENT...]")
	}
	if err := meter(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func meter(report string, argv []string) error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return err
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return err
	}
	wall := time.Since(start)

	for {
		if _, err := unix.Wait4(-1, nil, 0, nil); errors.Is(err, unix.ECHILD) {
			break
		}
	}
	var all unix.Rusage
	if err := unix.Getrusage(unix.RUSAGE_CHILDREN, &all); err != nil {
		return err
	}
	cost := fmt.Appendf(nil, `{"Wall": %d, "CPU": %d, "Peak": %d}`, wall, all.Utime.Nano()+all.Stime.Nano(), all.Maxrss<<10)
	return os.WriteFile(report, cost, 0o600)
}
