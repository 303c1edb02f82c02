package luntest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
)

var errNoWorker = errors.New("this double runs without Lean, and has no worker")

// A worker is the Lean process that serves one build, one request at a time.
// If it dies or overruns, the next request starts another.
type worker struct {
	lifetime context.Context
	running  *sync.WaitGroup
	command  func(context.Context) *exec.Cmd

	turn    chan struct{}
	process *process
}

// A process reads a line for each request on descriptor 3, and answers on 4.
type process struct {
	requests, replies *os.File
	lines             *bufio.Reader
	kill              context.CancelFunc
	exited            chan struct{}
	output            bytes.Buffer // read only once it has exited
}

func newWorker(lifetime context.Context, running *sync.WaitGroup, command func(context.Context) *exec.Cmd) *worker {
	return &worker{lifetime: lifetime, running: running, command: command, turn: make(chan struct{}, 1)}
}

// start starts the process, and returns its report.
func (w *worker) start(ctx context.Context) ([]byte, error) {
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, theirRequests.Close(), requests.Close())
	}
	lifetime, kill := context.WithCancel(w.lifetime)
	p := &process{requests: requests, replies: replies, lines: bufio.NewReader(replies), kill: kill, exited: make(chan struct{})}
	cmd := w.command(lifetime)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = &p.output, &p.output, []*os.File{theirRequests, theirReplies}
	if err := errors.Join(cmd.Start(), theirRequests.Close(), theirReplies.Close()); err != nil {
		kill()
		return nil, errors.Join(err, requests.Close(), replies.Close())
	}
	w.running.Go(func() {
		fmt.Fprint(&p.output, errors.Join(cmd.Wait(), requests.Close(), replies.Close()))
		close(p.exited)
	})
	w.process = p
	return w.exchange(ctx, nil)
}

// stop ends the process, if there is one, and waits for it.
func (w *worker) stop() {
	if w != nil && w.process != nil {
		w.process.kill()
		<-w.process.exited
		w.process = nil
	}
}

// exchange sends a request, which may be empty, and reads one line.
func (w *worker) exchange(ctx context.Context, request []byte) ([]byte, error) {
	p := w.process
	spare := context.AfterFunc(ctx, p.kill)
	_, writeErr := p.requests.Write(request)
	line, readErr := p.lines.ReadBytes('\n')
	if errors.Join(writeErr, readErr) != nil {
		<-p.exited // It has closed its pipes; let it say why.
	}
	if spare() && errors.Join(writeErr, readErr) == nil {
		return line, nil
	}
	w.stop()
	return nil, fmt.Errorf("the worker died: %.4000s", &p.output)
}

func (w *worker) ask(ctx context.Context, request []byte) ([]byte, error) {
	if w == nil {
		return nil, errNoWorker
	}
	release, err := acquire(ctx, w.turn)
	if err != nil {
		return nil, err
	}
	defer release()
	if w.process == nil {
		if _, err := w.start(ctx); err != nil {
			return nil, err
		}
	}
	return w.exchange(ctx, append(request, '\n'))
}

// A run is one HTTP request's use of a worker: its effects, and what it has traced.
type run struct {
	worker  *worker
	effects []string
	room    int
	log     []string
}

func newRun(w *worker, effects []string) *run {
	return &run{worker: w, effects: effects, room: 1 << 20}
}

// invoke calls an entry point of the worker. An error means that the worker failed, not the function.
func (r *run) invoke(ctx context.Context, entry string, args ...json.RawMessage) (outcome, error) {
	line, err := r.worker.ask(ctx, encode(map[string]any{
		"entry": entry, "args": append([]json.RawMessage{}, args...), "effects": r.effects, "room": r.room,
	}))
	if err != nil {
		return outcome{}, err
	}
	answer, err := parse(line)
	if err != nil {
		return outcome{}, fmt.Errorf("the worker's answer: %w", err)
	}
	for _, message := range answer.key("log").texts(anyText) {
		r.log, r.room = append(r.log, message), r.room-len(message)
	}
	if message, isError := answer.key("error").tree.(string); isError {
		return failure(message), answer.err()
	}
	return outcome{Output: answer.key("output").raw()}, answer.err()
}
