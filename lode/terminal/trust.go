package terminal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/lode-agent/lode/lode/settings"
)

// ErrInterrupted says that the user pressed Ctrl-C or Ctrl-D in place of an answer.
var ErrInterrupted = errors.New("interrupted")

// AskTrust shows what a project's settings file asks for, and reports whether the user accepts
// it, on the terminal of in and of the printer's output. Only the word yes accepts. The question comes once
// the keyboard is still, and what was typed before it is dropped, as it was meant for something else.
func (p *Printer) AskTrust(ctx context.Context, in *os.File, file *settings.File) (yes bool, err error) {
	out := terminalOf(p.output)
	if out == nil || terminalOf(Guard(in)) == nil {
		return false, ErrNoTerminal
	}
	modes, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, term.Restore(int(in.Fd()), modes)) }()

	keys := keyReader{ctx, in}
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{keys, out}, "Trust it until it changes? Type yes, or Enter for no: ")
	columns, height := sizeOf(out)
	if err := editor.SetSize(columns, height); err != nil {
		return false, err
	}
	fmt.Fprint(editor, "\n"+trustRequest(file, columns, height))
	if dropped, err := keys.drain(); err != nil {
		return false, err
	} else if dropped {
		fmt.Fprintln(editor, "What you typed before this question is dropped.")
	}
	for {
		line, err := editor.ReadLine()
		if errors.Is(err, io.EOF) {
			fmt.Fprint(out, "\r\n")
			return false, ErrInterrupted
		} else if err != nil {
			return false, err
		}
		switch strings.ToLower(strings.TrimSpace(line)) {
		case "yes":
			return true, nil
		case "", "n", "no":
			return false, nil
		}
	}
}

func trustRequest(file *settings.File, columns, height int) string {
	verb := " asks for:"
	if file.Changed {
		verb = " has changed since you trusted it, and asks for:"
	}
	lines := []string{escapeUnseen(file.Path) + verb}
	for _, request := range file.Requests() {
		lines = append(lines, "  "+escapeUnseen(request))
	}
	rows := 0
	for _, line := range lines {
		rows += len(fold(line, columns))
	}
	if rows > height-4 {
		lines = append(lines, fmt.Sprintf("That was %d rows: scroll up to read them all.", rows))
	}
	return asLines(lines...)
}

// A keyReader reads a raw terminal until its context ends.
type keyReader struct {
	ctx      context.Context
	terminal *os.File
}

func (k keyReader) Read(p []byte) (int, error) {
	for {
		if ready, err := k.await(frame); err != nil {
			return 0, err
		} else if ready {
			return k.terminal.Read(p)
		}
	}
}

// await reports whether a key comes within the time. It uses select, as macOS cannot poll a terminal.
func (k keyReader) await(limit time.Duration) (bool, error) {
	for fd := int(k.terminal.Fd()); k.ctx.Err() == nil; {
		var set unix.FdSet
		set.Set(fd)
		if n, err := unix.Select(fd+1, &set, nil, nil, new(unix.NsecToTimeval(limit.Nanoseconds()))); !errors.Is(err, unix.EINTR) {
			return n > 0, err
		}
	}
	return false, k.ctx.Err()
}

// drain reads until the user has stopped typing, and reports whether there was anything.
func (k keyReader) drain() (dropped bool, _ error) {
	const pause, ctrlC = 700 * time.Millisecond, 3
	for keys := make([]byte, 4096); ; dropped = true {
		if ready, err := k.await(pause); !ready {
			return dropped, err
		}
		if n, err := k.terminal.Read(keys); err != nil || bytes.IndexByte(keys[:n], ctrlC) >= 0 {
			return dropped, ErrInterrupted
		}
	}
}
