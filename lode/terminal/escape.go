package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/term"
)

// Escape returns text that a terminal shows and does not obey. Control
// characters, other than tabs and line ends, and the marks that reorder text
// are spelled as JSON spells them, so JSON keeps its meaning.
func Escape(text string) string {
	return spell(strings.ReplaceAll(text, "\r\n", "\n"), func(r rune) bool {
		return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control)
	})
}

// escapeUnseen is for text that a person vouches for. It also spells line ends,
// which could push a part off the screen, and what has no ink, such as a zero-width space.
func escapeUnseen(text string) string {
	return spell(text, func(r rune) bool {
		return !unicode.IsPrint(r) || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
	})
}

func spell(text string, unsafe func(rune) bool) string {
	var b strings.Builder
	for _, r := range text {
		if !unsafe(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

// Guard returns w itself, unless w is a terminal. Then it returns a writer
// that passes each write through [Escape], so a write should end on a whole character.
func Guard(w io.Writer) io.Writer {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return escaper{file}
	}
	return w
}

type escaper struct{ terminal *os.File }

// terminalOf returns the terminal behind a guarded writer, or nil.
func terminalOf(guarded io.Writer) *os.File {
	e, _ := guarded.(escaper)
	return e.terminal
}

func (e escaper) Write(p []byte) (int, error) {
	if _, err := io.WriteString(e.terminal, Escape(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
