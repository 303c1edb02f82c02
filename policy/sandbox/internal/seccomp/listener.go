//go:build linux && (amd64 || arm64)

package seccomp

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Delegate hands the call to the filter's listener.
func Delegate() Filter { return verdict(unix.SECCOMP_RET_USER_NOTIF) }

// Listen is [Apply] for a program that delegates. Once the listener is closed,
// such calls fail. It needs Linux 5.19, and that no earlier filter has a listener.
func Listen(program Filter) (listener *os.File, err error) {
	const (
		flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
		// SECCOMP_FILTER_FLAG_RESTART_BEFORE_RECV, of Linux 7.4. Without it a call fails with EINTR if a
		// signal comes before the listener has received it, and the signal's handler lacks SA_RESTART.
		restart = 1 << 6
	)
	fd, err := apply(program, flags|restart)
	if errors.Is(err, unix.EINVAL) {
		fd, err = apply(program, flags)
	}
	if err != nil {
		return nil, err
	}
	_ = unix.SetNonblock(fd, true) // so that Close ends a Serve
	// Since Linux 6.6 a caller can hand its processor straight to the listener, and get it back.
	_ = unix.IoctlSetInt(fd, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	return os.NewFile(uintptr(fd), "seccomp"), nil
}

// ErrProceed is the answer that leaves a call to the kernel.
var ErrProceed = errors.New("proceed")

// A Request is a call that waits for its answer.
type Request struct {
	Thread int
	Call   uint32
	Args   [6]uint64
	// Foreign means that a 32-bit program made it, whose calls have other numbers.
	Foreign bool

	id       uint64
	listener uintptr
}

// The kernel's seccomp_notif, seccomp_notif_addfd and seccomp_notif_resp.
type (
	notification struct {
		id                    uint64
		thread, _, call, arch uint32
		_                     uint64
		args                  [6]uint64
	}
	addition struct {
		id                                 uint64
		flags, source, target, targetFlags uint32
	}
	response struct {
		id       uint64
		value    int64
		negErrno int32
		flags    uint32
	}
)

// Serve gives each call the result of answer, until no caller is left or the listener is closed.
func Serve(listener *os.File, answer func(Request) (int, error)) {
	raw, err := listener.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Read(func(fd uintptr) (done bool) {
		for {
			// Receiving blocks whatever the descriptor's flags, so look first.
			// Calls come in bursts, and to wait here for the next is quicker than Go's poller.
			const waitMillis = 20
			ready := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
			if _, err := unix.Poll(ready, waitMillis); errors.Is(err, unix.EINTR) {
				continue
			} else if ready[0].Revents&unix.POLLIN == 0 {
				return err != nil || ready[0].Revents&unix.POLLHUP != 0
			}
			answerNext(fd, answer)
		}
	})
}

func answerNext(listener uintptr, answer func(Request) (int, error)) {
	var n notification
	if _, err := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &n); err != nil {
		return // the caller was interrupted
	}
	value, err := answer(Request{Thread: int(n.thread), Call: n.call, Args: n.args, Foreign: n.arch != nativeArch(), id: n.id, listener: listener})
	reply := response{id: n.id, value: int64(value)}
	if errno := unix.EIO; errors.Is(err, ErrProceed) {
		reply = response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	} else if err != nil {
		errors.As(err, &errno)
		reply = response{id: n.id, negErrno: -int32(errno)}
	}
	_, _ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &reply) // the caller may have been killed
}

// Waiting reports whether the caller is still there, so that what was read under its number was its own.
func (r Request) Waiting() bool {
	_, err := ioctl(r.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &r.id)
	return err == nil
}

// AnyFD has [Request.Give] choose a descriptor that is free.
const AnyFD = -1

// Give moves file to the caller's descriptor fd, with those of the flags that are
// O_NONBLOCK or O_CLOEXEC, and returns its number. Our copy is closed before the
// caller goes on, so that the caller's own close is the last.
func (r Request) Give(file *os.File, fd int, flags uint32) (int, error) {
	defer file.Close()
	a := addition{id: r.id, source: uint32(file.Fd()), targetFlags: flags & unix.O_CLOEXEC}
	if fd != AnyFD {
		a.flags, a.target = unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(fd)
	}
	if err := unix.SetNonblock(int(a.source), flags&unix.O_NONBLOCK != 0); err != nil {
		return 0, err
	}
	return ioctl(r.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &a)
}

func ioctl[T notification | addition | response | uint64](fd, operation uintptr, arg *T) (int, error) {
	for {
		result, _, errno := unix.Syscall(unix.SYS_IOCTL, fd, operation, uintptr(unsafe.Pointer(arg)))
		if errno == 0 {
			return int(result), nil
		} else if errno != unix.EINTR {
			return 0, errno
		}
	}
}
