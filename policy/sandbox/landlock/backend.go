//go:build linux && (amd64 || arm64)

package landlock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/internal/modes"
	"github.com/lode-agent/lode/policy/sandbox/internal/probe"
)

// The versions of Landlock that first control these things.
const (
	abiTruncate = 3 // the least that keeps a file's contents safe
	abiIoctl    = 5
	abiScopes   = 6 // signals and abstract sockets
	abiSockets  = 9 // sockets with a path
)

// A copy of the host learns its role from the name it is started under.
const (
	self           = "/proc/self/exe" // right even after the file has been replaced
	supervisorName = "lode-sandbox-supervisor"
	launcherName   = "lode-sandbox-launcher"
)

// initialized is a fact about the program: without Init, a copy would run its main again.
var initialized atomic.Bool

func takeRole() {
	// Not os.Exit, whose hooks for coverage and the race detector print and sleep.
	switch os.Args[0] {
	case supervisorName:
		syscall.Exit(supervise())
	case launcherName:
		syscall.Exit(fail(launch()))
	}
	initialized.Store(true)
}

type backend struct {
	abi       int
	noNetwork error // why commands cannot have a network of their own
	// unjudgedModes means that a supervisor cannot change modes for its command.
	unjudgedModes bool
}

func open(ctx context.Context) (sandbox.Backend, error) {
	if !initialized.Load() {
		return nil, errors.New("the Landlock sandbox is not set up: call landlock.Init first in main")
	}
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return nil, fmt.Errorf("this system offers no Landlock (%w): add it to the kernel's lsm= list and allow its system calls, or choose another sandbox", err)
	}
	if abi < abiTruncate {
		return nil, fmt.Errorf("this kernel's Landlock, version %d, cannot protect files: use Linux 6.2 or later, or choose another sandbox", abi)
	}
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		return nil, fmt.Errorf("the Landlock sandbox could not find a command's processes (%w): mount /proc, on a kernel with CONFIG_PROC_CHILDREN", err)
	}
	ctx, cancel := context.WithTimeout(ctx, probe.Timeout)
	defer cancel()
	b := backend{abi: abi, unjudgedModes: !modes.CanAnswer()}
	if err = probe.RunProxied(ctx, b); err == nil {
		return b, nil
	}
	b.noNetwork = fmt.Errorf("the Landlock sandbox cannot give them one of their own here (%w)", err)
	if probe.Run(ctx, b) == nil {
		return b, nil
	}
	b.unjudgedModes = true // as where a filter of the host's own has the one listener
	if err := probe.Run(ctx, b); err != nil {
		return nil, fmt.Errorf("the Landlock sandbox does not work here (%w): choose another sandbox", err)
	}
	return b, nil
}

func (b backend) Info() sandbox.Info {
	gaps := []string{
		"Commands can learn whether any path exists, and change the times of any file that the host's user owns.",
		"Commands can list the host's processes, read their command lines and lower their priority.",
		"Commands cannot use /tmp, /dev/shm or terminals, or list a directory above a hidden path, and are refused if their own directory holds one.",
		"If a command's supervisor is itself killed with SIGKILL, the command's children live on.",
		"Commands share the host's kernel, and so its bugs.",
	}
	if b.unjudgedModes {
		gaps = append(gaps, "On this system commands can change the mode and attributes of any file that the host's user owns.")
	}
	if b.abi < abiScopes {
		gaps = append(gaps, "On this kernel commands can signal the processes of the host's user, the host and their supervisor included.")
	}
	if b.abi < abiSockets {
		gaps = append(gaps, "On this kernel a command that is given one Unix socket can connect to all that the host can; other commands can use none.")
	}
	return sandbox.Info{Backend: "landlock", Proxy: b.noNetwork == nil, Limits: true, ExposesModes: b.unjudgedModes, WholeTrees: true, Gaps: gaps}
}
