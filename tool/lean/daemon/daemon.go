// Package daemon keeps a process for each project between shell commands, so
// that Lean stays warm and handles stay valid.
//
// A [Client] starts the project's daemon when there is none, and hands it a
// listening Unix socket in a directory that only the user can enter. The daemon
// passes that to [Serve]. It ends when it is idle, when its project or its
// socket is gone, or when a client of another build replaces it.
package daemon

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/lean/live"
)

// Status describes a daemon. It is the first thing that one says on a connection.
type Status struct {
	Root    string    `json:"root"`
	PID     int       `json:"pid"`
	Build   string    `json:"build"`
	Started time.Time `json:"started"`
	Calls   int       `json:"calls"`
	// Warnings are for the user. Failure says why the daemon cannot work, and is about to end.
	Warnings []string `json:"warnings,omitempty"`
	Failure  string   `json:"failure,omitempty"`
}

// A request is the one thing that a client says. Every build must understand
// the two that end a daemon.
type request struct {
	// Stop ends the daemon now. Retire lets it finish the calls in flight.
	Stop   bool `json:"stop,omitempty"`
	Retire bool `json:"retire,omitempty"`
	// Overview asks for [Service.Overview].
	Overview bool `json:"overview,omitempty"`

	Tool      string          `json:"tool,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

type reply struct {
	Content    string          `json:"content"`
	IsError    bool            `json:"isError,omitempty"`
	Structured json.RawMessage `json:"structured,omitempty"`
	Overview   []live.Overview `json:"overview,omitempty"`
}

// A Handler runs one call. Its context ends if the client goes away.
type Handler func(ctx context.Context, name string, arguments []byte) (tool.Result, error)

// Build returns a value for [Client.Build] that changes when the program's file
// or any of the settings does. It does not read the file, which would take
// longer than a call.
func Build(program string, settings ...string) (string, error) {
	info, err := os.Stat(program)
	if err != nil {
		return "", err
	}
	inode := info.Sys().(*syscall.Stat_t).Ino
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %d %d %q", inode, info.Size(), info.ModTime().UnixNano(), settings))
	return hex.EncodeToString(sum[:8]), nil
}

const socketSuffix = ".sock"

func socketName(root string) string {
	sum := sha256.Sum256([]byte(root))
	return hex.EncodeToString(sum[:8]) + socketSuffix
}

// A socketDir is the open directory of the sockets.
type socketDir struct{ *os.File }

// openDir makes the directory if need be. Whoever can connect can run code as
// the user, so it refuses one that others can enter.
func openDir(path string) (socketDir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return socketDir{}, err
	}
	f, err := os.Open(path)
	if err != nil {
		return socketDir{}, err
	}
	info, err := f.Stat()
	if err == nil && (info.Mode().Perm()&0o077 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid()) {
		err = fmt.Errorf("%s must be yours alone, with mode 0700", path)
	}
	if err != nil {
		_ = f.Close()
		return socketDir{}, err
	}
	return socketDir{f}, nil
}

func (d socketDir) path(name string) string { return filepath.Join(d.Name(), name) }

func (d socketDir) address(name string) *net.UnixAddr {
	return &net.UnixAddr{Net: "unix", Name: filepath.Join(d.shortName(), name)}
}
