package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/client"
	"github.com/lode-agent/lode/policy/retry"
)

const task = "Read the files."

// environ leaves out the user's settings and keys.
func (b *bench) environ(more ...string) []string {
	return append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(b.dir, "home")}, more...)
}

// lodeEnviron names the sandbox, so that lode fails sooner than do without.
func (b *bench) lodeEnviron(state, modelURL string) []string {
	return b.environ("LODE_WORKDIR="+state, "LODE_SANDBOX="+b.sandbox, "LODE_MAX_STEPS=100000",
		"LODE_MODEL_API=openai", "LODE_MODEL_NAME=bench", "LODE_MODEL_BASE_URL="+modelURL)
}

// A command is a program to measure.
type command struct {
	args []string
	env  []string
	dir  string
}

// lodeRun gives the task to a new session.
func (b *bench) lodeRun(origin, state, modelURL string) command {
	return command{args: []string{b.program("lode-cli"), "run", "--repo", origin, task}, env: b.lodeEnviron(state, modelURL)}
}

// A cost is that of a command and all its descendants.
type cost struct {
	Wall, CPU time.Duration
	Peak      size // of the largest process
}

// measure runs c, and returns its standard output too.
func (b *bench) measure(ctx context.Context, c command) (spent cost, stdout string, err error) {
	dir := b.scratch()
	report := filepath.Join(dir, "cost")
	stderr, err := os.Create(filepath.Join(dir, "stderr"))
	if err != nil {
		return spent, "", err
	}
	defer stderr.Close()
	cmd := exec.CommandContext(ctx, b.program("meter"), append([]string{report}, c.args...)...)
	cmd.Env, cmd.Dir, cmd.Stderr = c.env, cmp.Or(c.dir, dir), stderr
	out, err := cmd.Output()
	if err != nil {
		said, _ := os.ReadFile(stderr.Name())
		return spent, "", fmt.Errorf("%s: %w: %s", filepath.Base(c.args[0]), err, said[max(0, len(said)-1000):])
	}
	data, err := os.ReadFile(report)
	return spent, string(out), cmp.Or(err, json.Unmarshal(data, &spent))
}

// converse measures a harness that has one conversation with m.
func (b *bench) converse(ctx context.Context, m *model, harness func(modelURL string) (command, error)) (cost, error) {
	url, stop := m.serve()
	defer stop()
	c, err := harness(url)
	if err != nil {
		return cost{}, err
	}
	spent, out, err := b.measure(ctx, c)
	if err == nil && strings.TrimSpace(out) != answer {
		err = fmt.Errorf("%s answered %.200q", filepath.Base(c.args[0]), out)
	}
	return spent, cmp.Or(err, m.check(1))
}

// A host is a running lode-http.
type host struct {
	*client.Client
	url       string
	cmd       *exec.Cmd
	transport *http.Transport
}

func (b *bench) startHost(ctx context.Context, state, modelURL string, env ...string) (*host, error) {
	cmd := exec.CommandContext(ctx, b.program("lode-http"))
	cmd.Env = append(b.lodeEnviron(state, modelURL), "LODE_ADDR=127.0.0.1:0", "LODE_TOKEN=bench", "LODE_ALLOW_LOCAL=1", "LODE_LOG_LEVEL=warn", "LODE_MAX_RUNS=100000")
	cmd.Env = append(cmd.Env, env...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	h := &host{cmd: cmd, transport: &http.Transport{MaxIdleConnsPerHost: b.sessions}}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	var port int
	if _, err = fmt.Sscanf(line, "lode listening on :%d", &port); err == nil {
		h.url = fmt.Sprint("http://127.0.0.1:", port)
		h.Client, err = client.New(h.url, client.Options{
			Token: lode.NewSecret("bench"), HTTPClient: &http.Client{Transport: h.transport}, Retry: retry.Policy{Attempts: 1},
		})
	}
	if err != nil {
		h.stop()
		return nil, fmt.Errorf("lode-http did not start: %w: %s", err, &stderr)
	}
	return h, nil
}

func (h *host) stop() {
	h.transport.CloseIdleConnections()
	_ = h.cmd.Process.Signal(syscall.SIGTERM)
	_ = h.cmd.Wait() // what it did has been checked by now
}

// memory returns the host's resident memory, now and at its highest.
func (h *host) memory() (now, peak size, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", h.cmd.Process.Pid))
	if err != nil {
		return 0, 0, err
	}
	_, rest, _ := bytes.Cut(status, []byte("VmHWM:"))
	_, err = fmt.Sscanf(string(rest), "%d kB\nVmRSS: %d kB", &peak, &now)
	return now << 10, peak << 10, err
}

// finish runs the task in a session, to the model's answer.
func finish(ctx context.Context, s *client.Session) error {
	result, err := s.Run(ctx, task)
	if err == nil && result.Text != answer {
		return fmt.Errorf("session %s answered %.200q", s.ID(), result.Text)
	}
	return err
}
