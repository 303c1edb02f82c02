package reserve

import (
	"errors"
	"os"
	"syscall"
)

func allocate(file *os.File, size int64) error {
	err := syscall.Fallocate(int(file.Fd()), 0, 0, size)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINTR) {
		return writeZeros(file, size)
	}
	return err
}
