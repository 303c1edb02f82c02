package main

import (
	"math"
	"net/http"
	"syscall"
	"time"
)

// busyClient keeps a connection for each session in a model call. Go's default
// keeps two for a host, and so has all other sessions dial again at each step.
func busyClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 4096, 4096
	transport.ReadBufferSize, transport.WriteBufferSize = 1<<10, 1<<10 // they are for headers: bodies go round them
	// Past a share of the limit on open files, calls wait for a connection, so that sessions can still be stored.
	var files syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) == nil {
		transport.MaxConnsPerHost = int(min(files.Cur/4, math.MaxInt32))
	}
	// Or one HTTP/2 connection that has died in silence would stall all its sessions.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 30 * time.Second}
	return &http.Client{Transport: transport}
}
