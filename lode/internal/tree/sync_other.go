//go:build !linux

package tree

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func syncDisk(file *os.File) error { return errors.Join(unix.Sync(), file.Sync()) }
