package terminal

import (
	"io"
	"math"
	"strings"

	"github.com/lode-agent/lode/lode"
)

// WriteUndo writes what [lode.Session.Undo] or [lode.Session.Redo] did, with a line for each file.
func WriteUndo(w io.Writer, report lode.UndoReport) error {
	_, err := io.WriteString(w, Escape(strings.Join(report.Lines(math.MaxInt), "\n"))+"\n")
	return err
}
