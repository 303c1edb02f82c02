package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/terminal"
)

// readText reads text as an editor saved it, and returns it as UTF-8 with LF line ends.
func readText(r io.Reader) (string, error) {
	const most = lode.MaxMessageBytes
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), 2*most+1))
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	switch {
	case err != nil:
		return "", err
	case len(text) > most:
		return "", fmt.Errorf("it is over the limit of %d bytes: shorten it", most)
	case !utf8.ValidString(text), strings.ContainsRune(text, 0):
		return "", errors.New("it is not UTF-8 text: save it as UTF-8")
	}
	return text, nil
}

// readTask returns the argument if there is one, and otherwise all of stdin.
func readTask(args []string, printer *terminal.Printer) (string, error) {
	var source io.Reader = os.Stdin
	if len(args) > 0 && args[0] != "-" {
		source = strings.NewReader(args[0])
	} else if term.IsTerminal(int(os.Stdin.Fd())) {
		printer.Notef("type the task, then Ctrl-D on a line of its own (or give it as an argument)")
	}
	task, err := readText(source)
	switch {
	case err != nil:
		return "", inputError{fmt.Errorf("the task: %w", err)}
	case strings.TrimSpace(task) == "":
		return "", inputError{errors.New("the task is blank: give it as an argument or on stdin")}
	}
	return task, nil
}

// readConfig reads a session request from a file. The caller names the file in errors.
func readConfig(path string, printer *terminal.Printer) (lode.Spec, error) {
	file, err := os.Open(path)
	if err != nil {
		return lode.Spec{}, fmt.Errorf("%w: check the path", errors.Unwrap(err))
	}
	defer file.Close()
	text, err := readText(file)
	if err != nil {
		return lode.Spec{}, err
	}
	spec, err := lode.ParseSpec([]byte(text))
	switch {
	case err != nil:
		return spec, err
	case spec.Fields["message"] != nil:
		return spec, errors.New(`remove "message": give the task as an argument or on stdin`)
	case spec.Fields["execution"] != nil:
		return spec, errors.New(`remove "execution": it is for the HTTP service`)
	}
	known := strings.Fields("source model lun agent tools approve budget buildContracts verify background requestKey hosts attended images answerSchema")
	for _, name := range slices.Sorted(maps.Keys(spec.Fields)) {
		if !slices.Contains(known, name) {
			printer.Notef("warning: %s has the unknown field %q, which is ignored", path, name)
		}
	}
	spec.Background = false
	return spec, nil
}
