// Package records keeps a list in a file that only grows.
package records

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A File is the path of a list of strings, which may hold any bytes. Several processes may append to it.
type File string

// Read returns the records, less any that a crash or a full disk cut short.
func (f File) Read() (list []string) {
	data, _ := os.ReadFile(string(f)) // there is none at first
	for line := range strings.SplitSeq(string(data), "\n") {
		if record, err := strconv.Unquote(line); err == nil {
			list = append(list, record)
		}
	}
	return list
}

// Append adds records if it can. Those who keep them in memory too lose nothing until
// a restart, whereas to fail would refuse the very command that could free the disk.
func (f File) Append(list ...string) {
	if len(list) == 0 {
		return
	}
	var data []byte
	for _, record := range list {
		data = strconv.AppendQuote(append(data, '\n'), record)
	}
	_ = os.MkdirAll(filepath.Dir(string(f)), 0o700)
	if out, err := os.OpenFile(string(f), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = out.Write(data)
		out.Close()
	}
}
