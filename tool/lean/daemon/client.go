package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/lode-agent/lode/tool"
)

const (
	// attempts bounds the daemons that one call meets, each ending or of another build.
	attempts = 5
	// crashLog gets what daemons write on stderr, which is only why one crashed.
	crashLog = "crash.log"
)

// A Client reaches the daemons of one user.
type Client struct {
	// Dir holds the sockets. It is made if need be, with mode 0700.
	Dir string
	// Build identifies the program and its settings. A daemon of another is replaced.
	Build string
	// Command returns the command of a project's daemon, which is to call
	// [Listener] and [Serve]. Its streams and process attributes are overwritten.
	Command func(root string) *exec.Cmd
	// Started, if set, is told of a daemon that a call had to start.
	Started func(Status)
}

// errAbsent means that no daemon listens on a socket. errLeaving means that one
// hung up before its greeting. In neither case has it been asked anything.
var (
	errAbsent  = errors.New("no daemon is running")
	errLeaving = errors.New("the daemon ended before it answered")
)

// Call runs a tool in the daemon of the project at root, which must be a real
// path. A call is sent once at most.
func (c *Client) Call(ctx context.Context, root, name string, arguments []byte) (tool.Result, error) {
	dir, err := openDir(c.Dir)
	if err != nil {
		return tool.Result{}, err
	}
	defer dir.Close()
	conn, err := c.reach(ctx, dir, root)
	if err != nil {
		return tool.Result{}, err
	}
	defer conn.close()
	var answer reply
	if err = send(conn, request{Tool: name, Arguments: arguments}); err == nil {
		err = conn.decoder.Decode(&answer)
	}
	switch {
	case ctx.Err() != nil:
		return tool.Result{}, context.Cause(ctx)
	case err != nil:
		return tool.Result{}, fmt.Errorf("the daemon ended during the call (%w); the next one starts another", err)
	}
	return tool.Result{Content: answer.Content, IsError: answer.IsError, Structured: answer.Structured}, nil
}

// reach returns a connection to a daemon of this build.
func (c *Client) reach(ctx context.Context, dir socketDir, root string) (*connection, error) {
	name := socketName(root)
	for range attempts {
		started := false
		conn, err := connect(ctx, dir, name)
		if errors.Is(err, errAbsent) {
			if started, err = c.start(ctx, dir, root); err != nil {
				return nil, fmt.Errorf("start the daemon: %w", err)
			}
			conn, err = connect(ctx, dir, name)
		}
		switch {
		case errors.Is(err, errAbsent), errors.Is(err, errLeaving):
		case err != nil:
			return nil, err
		case conn.status.Build != c.Build && !started:
			conn.end(request{Retire: true})
		case conn.status.Failure != "":
			conn.close()
			return nil, errors.New(conn.status.Failure)
		default:
			if started && c.Started != nil {
				c.Started(conn.status)
			}
			return conn, nil
		}
	}
	return nil, fmt.Errorf("%w, %d times: see %s", errLeaving, attempts, dir.path(crashLog))
}

// start starts a daemon, unless another client just has. The socket listens
// before the lock is let go, so there is nothing to wait or to poll for.
func (c *Client) start(ctx context.Context, dir socketDir, root string) (started bool, err error) {
	unlock, err := dir.lock(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	name := socketName(root)
	if alive, err := dir.removeIfDead(name); alive || err != nil {
		return false, err
	}
	listener, err := net.ListenUnix("unix", dir.address(name))
	if err != nil {
		return false, err
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		return false, err
	}
	defer socket.Close()
	log, err := os.OpenFile(dir.path(crashLog), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return false, err
	}
	defer log.Close()

	cmd := c.Command(root)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = nil, nil, log, []*os.File{socket}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of the terminal's signals
	if err := cmd.Start(); err != nil {
		return false, err
	}
	listener.SetUnlinkOnClose(false)
	go func() { _ = cmd.Wait() }() // in case this process outlives the daemon
	return true, nil
}

// List returns the status of every daemon, by project.
func (c *Client) List(ctx context.Context) ([]Status, error) {
	return c.visit(ctx, func(conn *connection) bool {
		conn.close()
		return true
	})
}

// Stop ends the daemon of the project at root, or every daemon if root is empty.
// It returns once their processes are gone, with what their status was.
func (c *Client) Stop(ctx context.Context, root string) ([]Status, error) {
	return c.visit(ctx, func(conn *connection) bool {
		if root != "" && root != conn.status.Root {
			conn.close()
			return false
		}
		conn.end(request{Stop: true})
		return true
	})
}

func (c *Client) visit(ctx context.Context, use func(*connection) (listed bool)) ([]Status, error) {
	dir, err := openDir(c.Dir)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.sockets()
	list := []Status{}
	for _, name := range names {
		switch conn, err := connect(ctx, dir, name); {
		case errors.Is(err, errAbsent), errors.Is(err, errLeaving):
		case err != nil:
			return nil, err
		case use(conn):
			list = append(list, conn.status)
		}
	}
	slices.SortFunc(list, func(a, b Status) int { return strings.Compare(a.Root, b.Root) })
	return list, errors.Join(err, ctx.Err())
}

// Prune removes the sockets of daemons that were killed, and says how many
// there were. It also empties the log of crashes.
func (c *Client) Prune(ctx context.Context) (removed int, err error) {
	dir, err := openDir(c.Dir)
	if err != nil {
		return 0, err
	}
	defer dir.Close()
	unlock, err := dir.lock(ctx)
	if err != nil {
		return 0, err
	}
	defer unlock()
	names, err := dir.sockets()
	for _, name := range names {
		if alive, err := dir.removeIfDead(name); err != nil {
			return removed, err
		} else if !alive {
			removed++
		}
	}
	return removed, errors.Join(err, os.WriteFile(dir.path(crashLog), nil, 0o600))
}

// lock is held by whoever makes a socket, or removes one that is not its own.
func (d socketDir) lock(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(d.Name(), flock.SetFlag(os.O_RDONLY))
	_, err = lock.TryLockContext(ctx, 2*time.Millisecond)
	return func() { _ = lock.Close() }, err
}

func (d socketDir) sockets() ([]string, error) {
	names, err := d.Readdirnames(0)
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, socketSuffix) }), err
}

func (d socketDir) dial(name string) (net.Conn, error) {
	conn, err := net.DialUnix("unix", nil, d.address(name))
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, errAbsent
	}
	return conn, err
}

func (d socketDir) removeIfDead(name string) (alive bool, err error) {
	conn, err := d.dial(name)
	if err == nil {
		return true, conn.Close()
	}
	if errors.Is(err, errAbsent) {
		err = os.RemoveAll(d.path(name))
	}
	return false, err
}

// A connection has had its daemon's greeting. It is closed when its context ends.
type connection struct {
	net.Conn
	decoder *json.Decoder
	status  Status
	release func() bool
}

func connect(ctx context.Context, dir socketDir, name string) (*connection, error) {
	raw, err := dir.dial(name)
	if err != nil {
		return nil, err
	}
	conn := &connection{Conn: raw, decoder: json.NewDecoder(raw), release: context.AfterFunc(ctx, func() { _ = raw.Close() })}
	if err := conn.decoder.Decode(&conn.status); err != nil {
		conn.close()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, errLeaving
	}
	return conn, nil
}

// end makes a request that the daemon answers by hanging up.
func (c *connection) end(req request) {
	defer c.close()
	if send(c, req) == nil {
		_, _ = io.Copy(io.Discard, c)
	}
}

func (c *connection) close() {
	c.release()
	_ = c.Close()
}
