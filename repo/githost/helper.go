package githost

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
)

const (
	originURL = "lode::origin"
	// helperArgument tells a copy of the host's program to be git's remote helper.
	helperArgument = "lode-git-remote-helper"

	programVariable = "LODE_GIT_HELPER"
	socketVariable  = "LODE_GIT_SOCKET"
	secretVariable  = "LODE_GIT_SECRET"
)

// initialized is a fact about the program: without Init, git would run its main again.
var initialized atomic.Bool

// Init must be called at the start of main, or of TestMain, by a program that
// uses [Host.Attach]. It returns at once, unless git started this process as its
// remote helper, when it never does.
func Init() {
	if len(os.Args) < 2 || os.Args[1] != helperArgument {
		initialized.Store(true)
		return
	}
	// Not os.Exit, whose hooks for coverage and the race detector print and sleep.
	if err := runHelper(); err != nil {
		fmt.Fprintln(os.Stderr, "lode:", err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

// helperEnv defines `git remote-lode`, which git runs for a lode:: URL, as an
// alias. So the helper needs no file of its own, and no place on PATH.
func helperEnv(program, socket, secret string) []string {
	return []string{
		"GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=alias.remote-lode",
		`GIT_CONFIG_VALUE_0=!exec "$` + programVariable + `" ` + helperArgument,
		programVariable + "=" + program,
		socketVariable + "=" + socket,
		secretVariable + "=" + secret,
	}
}

// runHelper speaks gitremote-helpers(7), and offers only to connect.
func runHelper() error {
	in := bufio.NewReader(os.Stdin)
	for {
		line, _ := in.ReadString('\n')
		switch command, service, _ := strings.Cut(strings.TrimSpace(line), " "); command {
		case "":
			return nil
		case "capabilities":
			if _, err := io.WriteString(os.Stdout, "connect\n\n"); err != nil {
				return err
			}
		case "connect":
			return connect(service, in)
		default:
			return fmt.Errorf("the remote helper has no command %q", command)
		}
	}
}

func connect(service string, in io.Reader) error {
	dir, name := filepath.Split(os.Getenv(socketVariable))
	var conn *net.UnixConn
	err := os.Chdir(dir) // the whole path may be too long for an address
	if err == nil {
		conn, err = net.DialUnix("unix", nil, &net.UnixAddr{Name: name})
	}
	if err != nil {
		return fmt.Errorf("the repository is out of reach, perhaps because the session has ended: %w", err)
	}
	if _, err := io.WriteString(conn, packet(os.Getenv(secretVariable)+" "+service)); err != nil {
		return err
	}
	if _, err := io.WriteString(os.Stdout, "\n"); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(conn, in) // if the host has stopped reading, its answer says why
		_ = conn.CloseWrite()
	}()
	if _, err := io.Copy(os.Stdout, conn); err != nil && !errors.Is(err, syscall.ECONNRESET) {
		return err
	}
	return nil
}
