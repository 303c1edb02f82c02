package providertest

import (
	"fmt"

	"github.com/lode-agent/lode/provider"
)

// lookback is how many blocks Claude searches for a cached prefix, from each breakpoint.
const lookback = 20

// countInput divides the request's tokens into new and cached ones, and caches it.
func (s *Server) countInput(r *request, usage *provider.Usage) {
	automatic := r.family != claudeFamily
	// A cache is of one model, and Claude's of one way of thinking.
	key := digest{}.with(block{text: r.Model})
	if !automatic {
		key = key.with(block{text: fmt.Sprint(r.thinks, r.Effort, r.Budget)})
	}
	var bytes, found, foundAt, read, written int
	for i, b := range r.blocks {
		key, bytes = key.with(b), bytes+b.size()
		if s.cache[key] {
			found, foundAt = bytes, i
		}
		if automatic || b.breakpoint {
			if i-foundAt < lookback {
				read = found
			}
			s.cache[key], written = true, bytes
		}
	}
	usage.CacheRead = tokens(read)
	if !automatic || r.chargesWrites() {
		usage.CacheWrite = tokens(written) - usage.CacheRead
	}
	usage.Input = tokens(bytes) - usage.CacheRead - usage.CacheWrite
}
