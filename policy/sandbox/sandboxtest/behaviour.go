package sandboxtest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
)

// behaviour lists what every back end must do, even one that confines nothing.
func behaviour() []check {
	return []check{
		{"streams and exit code", streamsAndExitCode},
		{"death by signal", deathBySignal},
		{"writes its directories", writesItsDirectories},
		{"changes the modes of its own files", changesItsOwnModes},
		{"reads what it is shown", readsWhatItIsShown},
		{"has no input or terminal", hasNoInputOrTerminal},
		{"inherits no open file", inheritsNoOpenFile},
		{"connects with the network on", connectsWithNetworkOn},
		{"connects to a listed Unix socket", dialsListed},
		{"children do not delay the return", childrenDoNotDelay},
		{"background child is killed", backgroundChildIsKilled},
		{"timeout", timesOut},
		{"a child's trap runs to its end", trapRuns},
		{"ignoring TERM does not help", ignoringTermDoesNotHelp},
		{"outlives the thread that started it", outlivesThreads},
	}
}

func streamsAndExitCode(f *fixture) error {
	var stdout, stderr strings.Builder
	c := bash(`cat; printf %s "$1" >&2; exit 7`, "a 'b' $c\n--d")
	c.Stdin, c.Stdout, c.Stderr = strings.NewReader("in"), &stdout, &stderr
	exit, err := f.box().Run(f.t.Context(), c)
	return errors.Join(err,
		expect("exit", exit, sandbox.Exit{Code: 7}),
		expect("stdout", stdout.String(), "in"),
		expect("stderr", stderr.String(), "a 'b' $c\n--d"))
}

func deathBySignal(f *fixture) error {
	_, exit := f.run(f.t.Context(), bash(`kill -KILL $$`))
	return expect("exit", exit, sandbox.Exit{Code: 137})
}

func writesItsDirectories(f *fixture) error {
	f.sh(`mkdir d; echo -n 1 >d/a; mv d/a a; echo -n 2 >~/b; echo -n 3 >"$TMPDIR/c"`)
	onHost, err := os.ReadFile(filepath.Join(f.mounts.Dir, "a"))
	return errors.Join(err,
		expect("on the host", string(onHost), "1"),
		expect("in the next command", f.sh(`cat a ~/b "$TMPDIR/c"`), "123"))
}

func readsWhatItIsShown(f *fixture) error {
	f.opts.Read = []string{f.dir("shown")}
	f.mounts.Read = []string{f.dir("state/cache")}
	return expect("output", f.sh(`cat "$1/file" "$2/file"`, f.opts.Read[0], f.mounts.Read[0]), secret+secret)
}

func hasNoInputOrTerminal(f *fixture) error {
	// Leading a session of its own, or being in one that is not the host's, it has
	// no terminal even when the test has one.
	host, _, _ := syscall.RawSyscall(syscall.SYS_GETSID, 0, 0, 0)
	script := `cat; read -ra stat </proc/self/stat; [ "${stat[5]}" != "$1" ] && echo "terminal ${stat[6]}"`
	return expect("output", f.sh(script, strconv.Itoa(int(host))), "terminal 0\n")
}

func inheritsNoOpenFile(f *fixture) error {
	file, err := os.Open(filepath.Join(f.dir("state"), "file"))
	f.must(err)
	defer file.Close()
	// Unlike Go's own descriptors, this copy survives an exec.
	fd, _, errno := syscall.Syscall(syscall.SYS_FCNTL, file.Fd(), syscall.F_DUPFD, 40)
	if errno != 0 {
		f.must(errno)
	}
	defer syscall.Close(int(fd))
	return unseen(f.sh(`cat <&"$1"`, strconv.Itoa(int(fd))))
}

func (f *fixture) connects() bool {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.must(err)
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	f.must(err)
	return f.sh(`: <>"/dev/tcp/127.0.0.1/$1" && echo connected`, port) == "connected\n"
}

func connectsWithNetworkOn(f *fixture) error {
	f.opts.Network = true
	return expect("connected", f.connects(), true)
}

// sockets listens in one hidden directory, whose path is short enough for a socket's.
func (f *fixture) sockets(names ...string) (paths []string) {
	Need(f.t, "perl")
	dir, err := os.MkdirTemp("/tmp", "sockets")
	f.must(err)
	f.t.Cleanup(func() { os.RemoveAll(dir) })
	f.opts.Hide = append(f.opts.Hide, dir)
	for _, name := range names {
		listener, err := net.Listen("unix", filepath.Join(dir, name))
		f.must(err)
		f.t.Cleanup(func() { listener.Close() })
		paths = append(paths, listener.Addr().String())
	}
	return paths
}

func (f *fixture) dials(socket string) bool {
	return f.sh(`perl -MIO::Socket::UNIX -e 'print "connected" if IO::Socket::UNIX->new(shift)' "$1"`, socket) == "connected"
}

func dialsListed(f *fixture) error {
	f.mounts.Sockets = f.sockets("listed")
	return expect("connected", f.dials(f.mounts.Sockets[0]), true)
}

func childrenDoNotDelay(f *fixture) error {
	f.watch()
	out := f.sh(`sleep 600 & setsid ` + linger + ` & ` + awaitUp + `; echo ok`)
	f.sh(`setsid bash -c ': >loud; exec yes' & until [ -e loud ]; do sleep 0.01; done`)
	return expect("output", out, "ok\n")
}

func backgroundChildIsKilled(f *fixture) error {
	gone := f.watch()
	f.sh(linger + ` & ` + awaitUp)
	return expect("child gone", eventually(gone), true)
}

func timesOut(f *fixture) error {
	c := bash(`sleep 600`)
	c.Timeout = 50 * time.Millisecond
	_, exit := f.run(f.t.Context(), c)
	if !exit.TimedOut || exit.Canceled || exit.Code == 0 {
		return fmt.Errorf("got %+v, want a timeout", exit)
	}
	return nil
}

func trapRuns(f *fixture) error {
	// The outer shell dies at once; the inner one needs a moment.
	out, exit := f.interrupt(`echo start; (trap 'sleep 0.1; echo cleaned; exit' TERM; : >up; while :; do sleep 0.05 & wait; done); echo unreached`)
	return errors.Join(
		expect("output", out, "start\ncleaned\n"),
		expect("exit", exit, sandbox.Exit{Code: 143, Canceled: true}))
}

func ignoringTermDoesNotHelp(f *fixture) error {
	gone := f.watch()
	out, exit := f.interrupt(`echo start; trap '' TERM; ` + linger + ` & wait`)
	return errors.Join(
		expect("output", out, "start\n"),
		expect("exit", exit, sandbox.Exit{Code: 137, Canceled: true}),
		expect("child gone", eventually(gone), true))
}

// outlivesThreads ends threads while commands run: a parent-death signal
// follows the thread that forked, not the host.
func outlivesThreads(f *fixture) error {
	box := f.box()
	errs := make([]error, 8)
	var commands sync.WaitGroup
	for i := range errs {
		commands.Go(func() {
			exit, err := box.Run(f.t.Context(), bash(`: >up; until [ -e stop ]; do sleep 0.05; done`))
			errs[i] = errors.Join(err, expect("exit", exit, sandbox.Exit{}))
		})
	}
	eventually(f.isUp)
	for range 200 {
		var thread sync.WaitGroup
		thread.Go(runtime.LockOSThread)
		thread.Wait()
	}
	err := os.WriteFile(filepath.Join(f.mounts.Dir, "stop"), nil, 0o600)
	commands.Wait()
	return errors.Join(append(errs, err)...)
}
