package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/lode-agent/lode/lode"
)

// largeFileOnPostgres has one node write a large file, and a second read the log and carry the session on.
func (b *bench) largeFileOnPostgres(ctx context.Context) ([]line, error) {
	megabytes := max(1, b.megabytes/10)
	work := fmt.Sprintf("A PostgreSQL node and a file of %d MB, ", megabytes)
	database, stopDatabase, err := startPostgres(ctx)
	if errors.Is(err, exec.ErrNotFound) {
		return []line{{work: work + "memory", lode: "skipped: PostgreSQL is not installed"}}, nil
	} else if err != nil {
		return nil, err
	}
	defer stopDatabase()
	origin, err := b.repository(ctx, 1)
	if err != nil {
		return nil, err
	}

	m := &model{steps: []step{{"bash", `{"command":"echo $((6*7))th"}`, "42th"}}}
	modelURL, stopModel := m.serve()
	defer stopModel()
	run := func(h *host, id string, steps ...step) error {
		m.mu.Lock()
		m.steps = append(m.steps, steps...)
		m.mu.Unlock()
		return finish(ctx, h.Session(id))
	}
	bash := func(script, proof string) step { return step{"bash", fmt.Sprintf(`{"command":%q}`, script), proof} }
	// A node has run a small session before anything is measured.
	node := func() (h *host, id string, err error) {
		if h, err = b.startHost(ctx, b.scratch(), modelURL, "LODE_DATABASE_URL="+database); err != nil {
			return nil, "", err
		}
		s, err := h.Create(ctx, lode.Spec{Source: lode.Source{URL: origin, Branch: "main"}})
		if err == nil {
			err = finish(ctx, s)
		}
		if err != nil {
			h.stop()
			return nil, "", err
		}
		return h, s.ID(), nil
	}

	first, id, err := node()
	if err != nil {
		return nil, err
	}
	second, _, err := node()
	if err != nil {
		first.stop()
		return nil, err
	}
	defer second.stop()
	stored, err := first.growth(func() error {
		return run(first, id, bash(fmt.Sprintf("head -c %d000000 /dev/urandom >large && sha1sum large >sum", megabytes), "exit code 0"))
	})
	if first.stop(); err != nil {
		return nil, err
	}
	read, errRead := second.growth(func() error {
		page, err := second.Session(id).Log(ctx, lode.LogQuery{})
		if err == nil && len(page.Entries) == 0 {
			err = errors.New("the log is empty")
		}
		return err
	})
	moved, errMoved := second.growth(func() error {
		if err := run(second, id, bash("sha1sum -c sum", "large: OK")); err != nil {
			return err
		}
		status, err := second.Session(id).Status(ctx)
		if err == nil {
			_, err = second.Session(id).Fork(ctx, status.Entries-1)
		}
		return err
	})
	return []line{
		under(48*mebibyte, work+"storing it: growth of memory", stored),
		under(48*mebibyte, work+"taking its session over and forking it: growth of memory", moved),
		under(4*mebibyte, work+"reading the log: growth of memory", read),
	}, cmp.Or(errRead, errMoved)
}

// growth returns how far the host's memory rises during work.
func (h *host) growth(work func() error) (size, error) {
	const resetPeak = "5"
	if err := os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", h.cmd.Process.Pid), []byte(resetPeak), 0); err != nil {
		return 0, err
	}
	before, _, errBefore := h.memory()
	err := work()
	_, peak, errAfter := h.memory()
	return max(0, peak-before), cmp.Or(err, errBefore, errAfter)
}

// startPostgres starts a server that listens only on a Unix socket of its own.
func startPostgres(ctx context.Context) (databaseURL string, stop func(), err error) {
	initdb, err := exec.LookPath("initdb")
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(debian) > 0 {
		initdb = debian[len(debian)-1]
	} else if err != nil {
		return "", nil, err
	}
	dir, err := os.MkdirTemp("", "lode-pg-") // short, for the socket's sake
	if err != nil {
		return "", nil, err
	}
	var owner *syscall.Credential
	if os.Geteuid() == 0 { // which PostgreSQL refuses
		const nobody = 65534
		owner, err = &syscall.Credential{Uid: nobody, Gid: nobody}, os.Chown(dir, nobody, nobody)
	}
	run := func(ctx context.Context, program string, args ...string) error {
		cmd := exec.CommandContext(ctx, filepath.Join(filepath.Dir(initdb), program), args...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "PGDATA=" + filepath.Join(dir, "data")}
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", program, err, strings.TrimSpace(string(out)))
		}
		return nil
	}
	stop = func() {
		_ = run(context.WithoutCancel(ctx), "pg_ctl", "stop", "--wait", "--mode=immediate") // it may not have started
		_ = os.RemoveAll(dir)
	}
	if err == nil {
		err = run(ctx, "initdb", "--no-sync", "--auth=trust", "--username=lode", "--no-locale")
	}
	if err == nil {
		err = run(ctx, "pg_ctl", "start", "--wait", "--log=log", "--options=-c listen_addresses= -k "+dir)
	}
	if err != nil {
		stop()
		return "", nil, err
	}
	return "postgres://lode@/postgres?host=" + url.QueryEscape(dir), stop, nil
}
