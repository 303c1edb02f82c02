package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/lean/live"
)

const (
	listenerFD      = 3 // the first after the standard streams
	maxRequestBytes = 16 << 20
	// patience is how long a client may take to make its request.
	patience = time.Minute
)

// Options configure [Serve].
type Options struct {
	// Dir and Build are the [Client]'s, and Root is the project.
	Dir, Build, Root string
	// Idle is how long the daemon lasts without a call. Zero means 30 minutes.
	Idle time.Duration
	// Open readies what the daemon serves. If it fails, a client is told why.
	Open func(context.Context) (*Service, error)
}

// A Service is what a daemon keeps warm.
type Service struct {
	Handler Handler
	Close   func() error
	// Overview, if set, answers [Client.Overview].
	Overview func(context.Context) []live.Overview
	// Warnings reach clients in [Status].
	Warnings []string
}

// Listener returns the socket that a [Client] handed to this process.
func Listener() (net.Listener, error) {
	f := os.NewFile(listenerFD, "listener")
	defer f.Close()
	listener, err := net.FileListener(f)
	if err != nil {
		return nil, fmt.Errorf("a daemon is started by its clients, which hand it a socket: %w", err)
	}
	return listener, nil
}

// Serve answers clients until the daemon is to end, or ctx does. It closes the listener.
func Serve(ctx context.Context, listener net.Listener, opts Options) error {
	defer listener.Close()
	s := &server{
		socket: filepath.Join(opts.Dir, socketName(opts.Root)), lastUsed: time.Now(),
		status: Status{Root: opts.Root, PID: os.Getpid(), Build: opts.Build, Started: time.Now()},
	}
	var err error
	if s.socketInfo, err = os.Stat(s.socket); err != nil {
		return err
	}
	// The name goes first. While the listener is open no client replaces it, so it is still ours.
	s.withdraw = sync.OnceFunc(func() {
		if same(s.socket, s.socketInfo) {
			_ = os.Remove(s.socket) // a client would do it otherwise
		}
		_ = listener.Close()
	})
	defer s.withdraw()
	ctx, s.stop = context.WithCancel(ctx)
	defer s.stop()
	defer context.AfterFunc(ctx, s.withdraw)()

	// Holding the project open keeps a new one of the same name from getting its inode.
	project, err := os.Open(opts.Root)
	if err == nil {
		defer project.Close()
		s.rootInfo, err = project.Stat()
	}
	if err == nil {
		s.service, err = opts.Open(ctx)
	}
	if err != nil {
		s.service, s.status.Failure = nil, err.Error()
	} else {
		s.status.Warnings = s.service.Warnings
	}

	var watcher, clients sync.WaitGroup
	watcher.Go(func() { s.watch(ctx, cmp.Or(opts.Idle, 30*time.Minute)) })
	for {
		conn, err := listener.Accept()
		if err != nil {
			break
		}
		clients.Go(func() { s.answer(ctx, conn) })
	}
	s.withdraw()
	clients.Wait()
	s.stop()
	watcher.Wait()
	if err = nil; s.service != nil { // a failure has gone to the client
		err = s.service.Close()
	}
	for _, conn := range s.stoppers {
		_ = conn.Close()
	}
	return err
}

type server struct {
	socket               string
	socketInfo, rootInfo os.FileInfo
	service              *Service // nil if it could not be opened
	withdraw             func()   // lets no new client in
	stop                 context.CancelFunc

	mu       sync.Mutex
	status   Status
	running  int
	lastUsed time.Time
	stoppers []net.Conn // they wait for the end
}

func same(path string, was os.FileInfo) bool {
	is, err := os.Stat(path)
	return err == nil && was != nil && os.SameFile(is, was)
}

func (s *server) watch(ctx context.Context, idle time.Duration) {
	ticker := time.NewTicker(min(idle, time.Second))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		s.mu.Lock()
		unused := s.running == 0 && time.Since(s.lastUsed) >= idle
		s.mu.Unlock()
		switch {
		case s.service != nil && !same(s.status.Root, s.rootInfo):
			s.stop()
		case unused || !same(s.socket, s.socketInfo):
			s.withdraw() // a client that has just been greeted still gets its answer
		}
	}
}

func (s *server) answer(ctx context.Context, conn net.Conn) {
	req, err := s.greet(ctx, conn)
	if err == nil && req.Stop {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.stoppers = append(s.stoppers, conn)
		s.stop()
		return
	}
	defer conn.Close()
	switch {
	case err != nil:
	case req.Retire:
		s.withdraw()
	case req.Overview:
		if s.service.Overview != nil {
			_ = conn.SetWriteDeadline(time.Now().Add(patience))
			_ = send(conn, reply{Overview: s.service.Overview(ctx)})
		}
	default:
		result := s.call(ctx, conn, req)
		_ = conn.SetWriteDeadline(time.Now().Add(patience))
		_ = send(conn, reply{Content: result.Content, IsError: result.IsError, Structured: result.Structured}) // the client has gone
	}
}

func (s *server) greet(ctx context.Context, conn net.Conn) (req request, err error) {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	s.mu.Lock()
	status := s.status
	s.mu.Unlock()
	if status.Failure != "" {
		s.withdraw()
		return req, errors.Join(errors.New(status.Failure), send(conn, status))
	}
	if !same(status.Root, s.rootInfo) { // Lean is in a directory that has been replaced
		s.withdraw()
		return req, os.ErrNotExist
	}
	if err := cmp.Or(conn.SetDeadline(time.Now().Add(patience)), send(conn, status)); err != nil {
		return req, err
	}
	err = json.NewDecoder(io.LimitReader(conn, maxRequestBytes)).Decode(&req)
	return req, cmp.Or(err, conn.SetDeadline(time.Time{}))
}

func (s *server) call(ctx context.Context, conn net.Conn, req request) tool.Result {
	s.mu.Lock()
	s.running++
	s.status.Calls++
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.running--
		s.lastUsed = time.Now()
	}()

	ctx, cancel := context.WithCancel(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		_, _ = io.Copy(io.Discard, conn) // it ends when the client goes away
		cancel()
	})
	result, err := s.service.Handler(ctx, req.Tool, req.Arguments)
	_ = conn.SetReadDeadline(time.Now())
	listening.Wait()
	if err != nil {
		return tool.Errorf("%v", err)
	}
	return result
}

func send[T request | reply | Status](conn net.Conn, message T) error {
	encoder := json.NewEncoder(conn)
	encoder.SetEscapeHTML(false) // structured results pass through as they are
	return encoder.Encode(message)
}
