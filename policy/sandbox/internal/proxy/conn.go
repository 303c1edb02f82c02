package proxy

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

// A listener accepts no more connections than the server has slots. It and
// they are closed when the server is.
type listener struct {
	*net.TCPListener
	server *Server
}

func (s *Server) bound(l *net.TCPListener) listener {
	context.AfterFunc(s.ctx, func() { l.Close() })
	return listener{l, s}
}

func (l listener) Accept() (net.Conn, error) {
	tcp, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(l.server.untilHangUp(), func() { tcp.Close() })
	select {
	case l.server.slots <- struct{}{}:
		return conn{tcp, sync.OnceFunc(func() { stop(); <-l.server.slots })}, nil
	case <-l.server.ctx.Done():
		return nil, net.ErrClosed
	}
}

// A conn holds a slot. It embeds the concrete type so that io.Copy still splices.
type conn struct {
	*net.TCPConn
	release func()
}

func (c conn) Close() error {
	c.release()
	return c.TCPConn.Close()
}

// untilHangUp returns the context that the connections of this moment end with.
func (s *Server) untilHangUp() context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.connected == nil {
		s.connected, s.hangUp = context.WithCancel(s.ctx)
	}
	return s.connected
}

// HangUp ends the connections that are open, and goes on listening. Call it when
// their clients are gone: a peer need not notice that, or act on it.
func (s *Server) HangUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.connected != nil {
		s.hangUp()
		s.connected = nil
	}
}

// join copies both ways until both have ended, and closes the server's side.
func (s *Server) join(client, server net.Conn) {
	defer server.Close()
	defer context.AfterFunc(s.untilHangUp(), func() { server.Close() })()
	var sending sync.WaitGroup
	sending.Go(func() { pass(server, client) })
	pass(client, server)
	sending.Wait()
}

// pass copies one way. A clean end is passed on, and leaves the other way open
// for as long as it carries something.
func pass(to, from net.Conn) {
	n, err := io.Copy(to, from)
	for n > 0 && errors.Is(err, os.ErrDeadlineExceeded) {
		_ = from.SetReadDeadline(time.Now().Add(idleTimeout)) // if it is closed, the copy says so
		n, err = io.Copy(to, from)
	}
	if half, ok := to.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
		to.Close()
		from.Close()
	}
	_ = to.SetReadDeadline(time.Now().Add(idleTimeout)) // likewise
}
