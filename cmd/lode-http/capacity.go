package main

import (
	"net/http"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const mib = 1 << 20

// busyClient keeps a connection for each session in a model call. Go's default
// keeps two for a host, and so has all other sessions dial again at each step.
func busyClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 4096, 4096
	// Or one HTTP/2 connection that has died in silence would stall all its sessions.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 30 * time.Second}
	return &http.Client{Transport: transport}
}

// paceCollector sets GOGC anew after every collection. A large heap is mostly
// conversations' text, which stays, and which the collector need not scan.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollector() }, struct{}{})
}

// gcPercent lets the heap double while it is small, and then grow by 24 MiB or a tenth.
func gcPercent(live uint64) int {
	const slack = 24 * mib
	return int(max(10, 100*slack/max(live, slack)))
}
