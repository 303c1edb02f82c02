package terminal

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/lode"
)

// A key is text that was typed or pasted, or else an action.
type key struct {
	text   string
	action action
}

type action int

const (
	insert action = iota
	submit
	interrupt
	suspend
	deleteOrLeave
	left
	right
	wordLeft
	wordRight
	home
	end
	older
	newer
	deleteLeft
	deleteRight
	deleteWord
	deleteToHome
	deleteToEnd
)

const (
	escape     = '\x1b'
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// keyOf knows the sequences of xterm and its kin, and readline's control keys.
// It ignores the others.
func keyOf(sequence string) key {
	switch sequence {
	case "\n", "\x1b\r":
		return key{text: "\n"}
	case "\r":
		return key{action: submit}
	case "\x03":
		return key{action: interrupt}
	case "\x1a":
		return key{action: suspend}
	case "\x04":
		return key{action: deleteOrLeave}
	case "\x02", "\x1b[D", "\x1bOD":
		return key{action: left}
	case "\x06", "\x1b[C", "\x1bOC":
		return key{action: right}
	case "\x1bb", "\x1b[1;5D", "\x1b[1;3D":
		return key{action: wordLeft}
	case "\x1bf", "\x1b[1;5C", "\x1b[1;3C":
		return key{action: wordRight}
	case "\x01", "\x1b[H", "\x1bOH", "\x1b[1~":
		return key{action: home}
	case "\x05", "\x1b[F", "\x1bOF", "\x1b[4~":
		return key{action: end}
	case "\x10", "\x1b[A", "\x1bOA":
		return key{action: older}
	case "\x0e", "\x1b[B", "\x1bOB":
		return key{action: newer}
	case "\x7f", "\b":
		return key{action: deleteLeft}
	case "\x1b[3~":
		return key{action: deleteRight}
	case "\x17", "\x1b\x7f":
		return key{action: deleteWord}
	case "\x15":
		return key{action: deleteToHome}
	case "\x0b":
		return key{action: deleteToEnd}
	}
	return key{}
}

func readKey(in *bufio.Reader) (key, error) {
	r, _, err := in.ReadRune()
	switch {
	case err != nil:
		return key{}, err
	case r == '\t' || !unicode.IsControl(r):
		return key{text: string(r)}, nil
	case r != escape:
		return keyOf(string(r)), nil
	}
	sequence, err := readSequence(in)
	if sequence == pasteStart {
		return readPaste(in)
	}
	return keyOf(sequence), err
}

// readSequence reads what follows an escape. After the Esc key, that is nothing.
func readSequence(in *bufio.Reader) (string, error) {
	const longest = 32
	sequence, withAlt := []byte{escape}, in.Buffered() > 0
	b, err := in.ReadByte()
	switch {
	case err != nil:
		return "", err
	case b == '[' || b == 'O':
		for sequence = append(sequence, b); len(sequence) < longest; {
			if b, err = in.ReadByte(); err != nil {
				break
			} else if sequence = append(sequence, b); b >= '@' {
				break
			}
		}
		return string(sequence), err
	case withAlt && keyOf(string(append(sequence, b))) != key{}:
		return string(append(sequence, b)), nil
	}
	return "", in.UnreadByte()
}

// readPaste keeps enough of a paste that is too long to tell that it is.
func readPaste(in *bufio.Reader) (key, error) {
	const most = 2*lode.MaxMessageBytes + len(pasteEnd) + 2 // CRLF counts as one
	var text []byte
	for !bytes.HasSuffix(text, []byte(pasteEnd)) {
		b, err := in.ReadByte()
		if err != nil {
			return key{}, err
		}
		if len(text) == most+len(pasteEnd) {
			text = append(text[:most], text[most+1:]...)
		}
		text = append(text, b)
	}
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text[:len(text)-len(pasteEnd)]))
	return key{text: strings.TrimPrefix(lines, "\ufeff")}, nil
}

// A keyboard reads a terminal until a context ends. A plain read could not be
// called off, and would take a key from whoever reads next.
type keyboard struct {
	ctx  context.Context
	file *os.File
}

func (k keyboard) Read(p []byte) (int, error) {
	fd := int(k.file.Fd())
	if fd >= unix.FD_SETSIZE {
		return 0, errors.New("the terminal's file descriptor is too high to wait on")
	}
	for k.ctx.Err() == nil {
		var readable unix.FdSet
		readable.Set(fd)
		patience := unix.NsecToTimeval(int64(frame))
		switch n, err := unix.Select(fd+1, &readable, nil, nil, &patience); { // macOS cannot poll a terminal
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, err
		case n > 0:
			if _, inBackground := jobControl(k.file); !inBackground {
				return k.file.Read(p)
			}
			time.Sleep(frame) // the keys are another job's, and reading them would stop this one
		}
	}
	return 0, io.EOF
}

// frame is the time between two pictures of something that moves.
const frame = 100 * time.Millisecond
