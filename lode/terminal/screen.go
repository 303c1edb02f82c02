package terminal

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// A screen is a terminal in raw mode, with lines that scroll away as usual and,
// below them, a footer that is drawn again and again. It is safe for concurrent
// use, and takes only text that has been escaped.
type screen struct {
	in, out *os.File

	mu     sync.Mutex
	before *term.State // the terminal's own modes; nil while it is released
	held   string      // the lines that came while it was released
	footer footer
	drawn  string
}

// A footer is rows that each fit the screen, and the cursor's place in them.
type footer struct {
	rows        []string
	row, column int
}

const (
	markPastes, plainPastes = "\x1b[?2004h", "\x1b[?2004l"
	// The footer never wraps, so a misjudged width cannot make us lose count of its rows.
	noWrapping, wrapping = "\x1b[?7l", "\x1b[?7h"
	eraseBelow           = "\x1b[J"
)

// take takes over the terminal until release is called.
func (s *screen) take() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.before, err = term.MakeRaw(int(s.in.Fd())); err == nil {
		s.write(markPastes)
		s.replace("", footer{})
	}
	return err
}

// release erases the footer, and leaves the terminal as take found it.
func (s *screen) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.before != nil {
		s.replace("", footer{})
		s.write(plainPastes)
		_ = term.Restore(int(s.in.Fd()), s.before) // fails only if the terminal is gone
		s.before = nil
	}
}

// sizeOf is the usual size if the terminal does not know its own.
func sizeOf(terminal *os.File) (columns, rows int) {
	columns, rows, err := term.GetSize(int(terminal.Fd()))
	if err != nil || columns == 0 || rows == 0 {
		return 80, 24
	}
	return columns, rows
}

// print adds whole lines above the footer.
func (s *screen) print(lines string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if lines != "" {
		s.replace(lines, s.footer)
	}
}

// update adds whole lines, if any, and replaces the footer.
func (s *screen) update(lines string, f footer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if lines != "" || f.String() != s.drawn {
		s.replace(lines, f)
	}
}

func (s *screen) replace(lines string, f footer) {
	if s.before == nil {
		s.held += lines
		return
	}
	lines, s.held = s.held+lines, ""
	erase := "\r" + move(s.footer.row, 'A') + eraseBelow
	s.footer, s.drawn = f, f.String()
	s.write(erase + strings.ReplaceAll(lines, "\n", "\r\n") + s.drawn)
}

// write ignores a failure, since the keyboard then fails too and ends the chat.
func (s *screen) write(text string) { _, _ = s.out.WriteString(text) }

func (f footer) String() string {
	return noWrapping + strings.Join(f.rows, "\r\n") + wrapping + "\r" + move(len(f.rows)-1-f.row, 'A') + move(f.column, 'C')
}

func move(n int, direction rune) string {
	if n <= 0 { // a terminal takes 0 for 1
		return ""
	}
	return fmt.Sprintf("\x1b[%d%c", n, direction)
}
