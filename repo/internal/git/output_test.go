package git

import (
	"bytes"
	"os/exec"
	"testing"
	"time"
)

// A slowWriter takes nothing until the command has long ended.
type slowWriter struct{ taken bytes.Buffer }

func (w *slowWriter) Write(p []byte) (int, error) {
	if w.taken.Len() == 0 {
		time.Sleep(200 * time.Millisecond)
	}
	return w.taken.Write(p)
}

func TestASlowWriterGetsAllOfTheOutput(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "head", "-c", "60000", "/dev/zero")
	cmd.WaitDelay = time.Millisecond
	var w slowWriter
	if err := runInto(t.Context(), cmd, &w); err != nil || w.taken.Len() != 60000 {
		t.Errorf("got %d bytes of 60000, and %v", w.taken.Len(), err)
	}
}
