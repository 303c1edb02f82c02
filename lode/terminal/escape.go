package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// Escape returns text that a terminal shows and does not obey. Control
// characters, other than tabs and line ends, and the marks that reorder text
// are spelled as JSON spells them, so JSON keeps its meaning.
func Escape(text string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Guard returns w itself, unless w is a terminal. Then it returns a writer
// that passes each write through [Escape], so a write should end on a whole character.
func Guard(w io.Writer) io.Writer {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return escaper{w}
	}
	return w
}

type escaper struct{ terminal io.Writer }

func (e escaper) Write(p []byte) (int, error) {
	if _, err := io.WriteString(e.terminal, Escape(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
