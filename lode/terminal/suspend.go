package terminal

import (
	"context"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"
)

// jobControl says whether the process is a job on this terminal, and if so
// whether another job is in the foreground.
func jobControl(terminal *os.File) (isJob, inBackground bool) {
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0) // a process can always ask about itself
	return err == nil, err == nil && foreground != own
}

// suspend does what Ctrl-Z does on a terminal that is not raw. It returns once
// the job is in the foreground again, or ctx has ended. Bubble Tea's own way
// takes the terminal back as soon as the job goes on, so bg would stop it again.
func suspend(ctx context.Context, terminal *os.File) error {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, unix.SIGCONT)
	defer signal.Stop(continued)
	if err := unix.Kill(0, unix.SIGTSTP); err != nil {
		return err
	}
	select {
	case <-continued:
	case <-time.After(time.Second): // with no shell to continue it, a job is not stopped
	}
	// No signal says that a job which runs in the background has been brought forward.
	for ; ctx.Err() == nil; time.Sleep(frame) {
		if _, inBackground := jobControl(terminal); !inBackground {
			break
		}
	}
	return nil
}
