package hub

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/lode/hub/internal/db"
)

const (
	replyBytes = 1 << 20  // of each stream, in a reply that is not streamed
	auditBytes = 64 << 10 // of each stream, in the audit log
)

// A capture keeps the start of a stream, and counts all of it.
type capture struct {
	head  []byte
	total int64
}

func (c *capture) Write(p []byte) (int, error) {
	c.head = append(c.head, p[:min(len(p), replyBytes-len(c.head))]...)
	c.total += int64(len(p))
	return len(p), nil
}

func (c *capture) String() string { return strings.ToValidUTF8(string(c.head), "\uFFFD") }

// audited returns what the audit log keeps of a stream.
func (h *Hub) audited(c *capture) string {
	if bytes.IndexByte(c.head[:min(len(c.head), auditBytes)], 0) >= 0 {
		return fmt.Sprintf("<binary, %d bytes>", c.total)
	}
	// Redacted before it is cut, or half a token could remain.
	text := h.redact(string(c.head[:min(len(c.head), 2*auditBytes)]))
	return strings.ToValidUTF8(text[:min(len(text), auditBytes)], "\uFFFD")
}

// redact removes the secrets that the hub can recognise. That of a git link
// has the form of a token.
func (h *Hub) redact(text string) string {
	return redactTokens(h.opts.Git.Upstream.Token.Redact(h.opts.Token.Redact(text)))
}

func redactTokens(text string) string { return db.Secrets.ReplaceAllLiteralString(text, "[redacted]") }
