package sandbox

import (
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox/internal/proxy"
)

// maxRefusals bounds the lines that are added to one command's stderr.
const maxRefusals = 10

// refusals are the hosts that were refused while a command ran. They go to its
// stderr, because most clients do not show why a proxy said no.
type refusals struct {
	stderr  lineWriter
	targets []egress.Target
	lines   []string
}

// watch makes c's stderr the place of the report.
func (r *refusals) watch(c *Command) {
	if c.Stderr == nil {
		return
	}
	if reflect.ValueOf(c.Stderr).Comparable() && c.Stdout == c.Stderr {
		c.Stdout = &r.stderr
	}
	r.stderr.to, c.Stderr = c.Stderr, &r.stderr
}

func (r *refusals) add(t egress.Target, why error) {
	if len(r.targets) > maxRefusals || slices.Contains(r.targets, t) {
		return
	}
	line := proxy.Notice(t, why)
	if len(r.targets) == maxRefusals {
		line = "lode: the sandbox refused connections to other hosts too"
	}
	r.targets, r.lines = append(r.targets, t), append(r.lines, line+"\n")
}

func (r *refusals) report() {
	if r.stderr.to == nil || len(r.lines) == 0 {
		return
	}
	text := strings.Join(r.lines, "")
	if r.stderr.midLine {
		text = "\n" + text
	}
	_, _ = io.WriteString(r.stderr.to, text) // a writer that fails has lost the command's output too
}

// A lineWriter knows whether its last line is finished.
type lineWriter struct {
	to      io.Writer
	midLine bool
}

func (w *lineWriter) Write(p []byte) (int, error) {
	if len(p) > 0 {
		w.midLine = p[len(p)-1] != '\n'
	}
	return w.to.Write(p)
}
