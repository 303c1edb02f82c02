package githost

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"
)

const (
	// maxConnections bounds the git processes that one link can start. Others wait.
	maxConnections = 8
	greetingWait   = 30 * time.Second
	acceptRetry    = 100 * time.Millisecond
)

// A Link lets git in a sandbox reach the host with no network. A clone's origin
// is lode::origin, for which git runs the host's own program as a remote
// helper, which connects to the link's socket.
type Link struct {
	// Sockets and Read go into the sandbox's Mounts.
	Sockets, Read []string
	// Env goes into each Command. It leaves PATH alone, and sets GIT_CONFIG_COUNT.
	// LODE_GIT_SECRET, which git never prints, keeps out other sessions where the
	// sandbox cannot hide a socket; it is of no use from outside the machine.
	// It is "lode_" and 48 hexadecimal digits, by which a log can leave it out.
	Env []string

	stop context.CancelFunc
	done chan struct{}
}

// Close ends the link's transfers, waits for them, and removes its socket.
func (l *Link) Close() error {
	l.stop()
	<-l.done
	return nil
}

// Attach makes a link for c. The program must have called [Init].
func (h *Host) Attach(c Client) (*Link, error) {
	c.linked = true
	if !initialized.Load() {
		return nil, errors.New("git's remote helper is not set up: call githost.Init first in main")
	}
	if err := checkBranch(c.Branch); err != nil {
		return nil, err
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ctx, end, err := h.begin(context.Background())
	if err != nil {
		return nil, err
	}
	c = h.starting(ctx, c)
	socket, secret := filepath.Join(h.scratch.dir, rand.Text()[:12]), newSecret()
	listener, err := listen(socket)
	if err != nil {
		end()
		return nil, fmt.Errorf("listen at %s: %w", socket, err)
	}
	ctx, stop := context.WithCancel(ctx)
	l := &Link{Sockets: []string{socket}, Read: []string{program}, Env: helperEnv(program, socket, secret), stop: stop, done: make(chan struct{})}
	if c.AuthorName != "" {
		l.Env = append(l.Env, "GIT_AUTHOR_NAME="+c.AuthorName, "GIT_COMMITTER_NAME="+c.AuthorName)
	}
	if c.AuthorEmail != "" {
		l.Env = append(l.Env, "GIT_AUTHOR_EMAIL="+c.AuthorEmail, "GIT_COMMITTER_EMAIL="+c.AuthorEmail)
	}
	go func() {
		defer end()
		defer close(l.done)
		defer os.Remove(socket)
		h.serveLink(ctx, listener, c, secret)
	}()
	return l, nil
}

func newSecret() string {
	var random [24]byte
	rand.Read(random[:])
	return fmt.Sprintf("lode_%x", random)
}

// listen names the socket through an open directory, since an address has room
// for about a hundred bytes.
func listen(path string) (*net.UnixListener, error) {
	if runtime.GOOS == "linux" {
		dir, err := os.Open(filepath.Dir(path))
		if err != nil {
			return nil, err
		}
		defer dir.Close()
		path = fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path))
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // that name will not last
	return listener, nil
}

func (h *Host) serveLink(ctx context.Context, listener *net.UnixListener, c Client, secret string) {
	var servers sync.WaitGroup
	servers.Go(func() {
		<-ctx.Done()
		listener.Close()
	})
	slots := make(chan struct{}, maxConnections)
	for ctx.Err() == nil {
		slots <- struct{}{}
		conn, err := listener.AcceptUnix()
		if err != nil {
			<-slots
			select { // descriptors may have run out for a moment
			case <-ctx.Done():
			case <-time.After(acceptRetry):
			}
			continue
		}
		servers.Go(func() {
			defer func() { <-slots }()
			if err := h.serveConn(ctx, conn, c, secret); err != nil {
				h.log.Debug("a git request failed", "branch", c.Branch, "error", err)
			}
		})
	}
	servers.Wait()
}

// serveConn serves one fetch or push. The helper's greeting is a packet with the
// secret and the service.
func (h *Host) serveConn(ctx context.Context, conn *net.UnixConn, c Client, secret string) error {
	defer conn.Close()
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	_ = conn.SetReadDeadline(time.Now().Add(greetingWait))
	greeting, err := readPacket(conn)
	if err != nil {
		return err
	}
	_ = conn.SetReadDeadline(time.Time{})
	given, service, _ := strings.Cut(greeting, " ")
	if subtle.ConstantTimeCompare([]byte(given), []byte(secret)) != 1 {
		_, err := io.WriteString(conn, packet("ERR lode: this socket belongs to another session, or "+secretVariable+" has been changed"))
		return err
	}
	switch service {
	case uploadPack:
		h.refresh(ctx, "fetch")
		file, err := conn.File()
		if err != nil {
			return err
		}
		defer file.Close()
		return h.uploadPack(ctx, false, file, file)
	case receivePack:
		if err := h.advertise(ctx, conn); err != nil {
			return err
		}
		return h.receive(ctx, c, conn, conn)
	}
	_, err = io.WriteString(conn, packet("ERR lode: only fetch and push are served"))
	return err
}
