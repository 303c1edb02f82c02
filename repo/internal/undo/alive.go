package undo

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// markAlive keeps the time of a file at the last moment when this process can have
// been alive, until stop is called. After a crash, that tells what a call had
// changed from what the user changed later.
//
// The time is kept a little ahead, which holds however the process ends. If it is
// killed alone, a shell that waits for its end sets the exact time.
func markAlive(path string) (stop func(), err error) {
	const interval, lead = 250 * time.Millisecond, time.Second
	beat := func() error { return os.Chtimes(path, time.Time{}, time.Now().Add(lead)) }
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	shell := exec.Command("/bin/sh", "-c", "read -r _; echo")
	shell.Dir, shell.Env, shell.Stdout, shell.SysProcAttr = "/", []string{}, f, &syscall.SysProcAttr{Setsid: true}
	if err = beat(); err == nil {
		_, err = shell.StdinPipe() // open until Wait
	}
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		return nil, err
	}

	var beating sync.WaitGroup
	stopped := make(chan struct{})
	beating.Go(func() {
		for {
			select {
			case <-time.After(interval):
				_ = beat() // or more is left to the user
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		beating.Wait()
		_ = shell.Process.Kill()
		_ = shell.Wait()
	}, nil
}
