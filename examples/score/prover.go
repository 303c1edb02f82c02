package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/lode-agent/lode/lode/prove"
)

const taskFile = "Task.lean"

// A prover is lode-cli prove, with its settings.
type prover struct {
	program, project string
	flags            []string

	files    map[string][]byte // the project's
	identity [sha256.Size]byte
}

// identify reads what the results depend on, so that those of another build or setting are not taken for these.
func (p *prover) identify(pinned bool) (err error) {
	if p.program, err = exec.LookPath(p.program); err != nil {
		return err
	} else if p.program, err = filepath.Abs(p.program); err != nil {
		return err
	}
	program, err := os.ReadFile(p.program)
	if err != nil {
		return err
	}
	p.files = map[string][]byte{}
	if p.project != "" {
		for _, name := range []string{"lakefile.toml", "lakefile.lean", "lake-manifest.json", "lean-toolchain"} {
			if content, err := os.ReadFile(filepath.Join(p.project, name)); err == nil {
				p.files[name] = content
			}
		}
		if p.files["lakefile.toml"] == nil && p.files["lakefile.lean"] == nil {
			return fmt.Errorf("%s has no lakefile", p.project)
		}
	}
	p.identity = sha256.Sum256(fmt.Appendf(program, "%q %q %t", p.flags, p.files, pinned))
	return nil
}

func (p prover) key(t task) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%x %q", p.identity, t)))
}

// prove runs one task in a directory of its own, on the core if one is named.
func (p prover) prove(ctx context.Context, t task, core string) result {
	r, began := result{Key: p.key(t), ID: t.ID, Status: failed}, time.Now()
	report, err := p.run(ctx, t, core)
	r.Seconds, r.Tokens, r.USD = float64(time.Since(began).Milliseconds())/1000, report.Cost.Tokens, report.Cost.USD
	if err != nil {
		r.Detail = err.Error()
		return r
	}
	var details []string
	for _, g := range report.Goals {
		r.Search, r.By = r.Search+g.Seconds, max(r.By, g.By) // the model, if it had a part
		details = append(details, cmp.Or(g.Counterexample, g.Reason, strings.Join(g.Proof, "\n")))
	}
	switch r.Detail = strings.Join(details, "\n"); {
	case report.Count(prove.Proved) == len(report.Goals):
		r.Status = prove.Proved
	case report.Count(prove.Refuted) > 0:
		r.Status, r.By = prove.Refuted, ""
	default:
		r.Status, r.By = prove.Open, ""
	}
	return r
}

func (p prover) run(ctx context.Context, t task, core string) (report prove.Report, err error) {
	dir, err := os.MkdirTemp("", "lode-score-")
	if err != nil {
		return report, err
	}
	defer os.RemoveAll(dir)
	err = os.WriteFile(filepath.Join(dir, taskFile), []byte(t.Text), 0o600)
	for name, content := range p.files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	if err != nil {
		return report, err
	}
	args := slices.Concat([]string{p.program, "prove", "--json"}, p.flags, []string{"--", taskFile})
	if t.Theorem != "" {
		args = append(args, t.Theorem)
	}
	if core != "" {
		args = append([]string{"taskset", "--cpu-list", core}, args...)
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // or Ctrl-C would reach it twice, and it would not clean up
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	stdout, err := cmd.Output()
	if json.Unmarshal(stdout, &report) != nil || cmd.ProcessState.ExitCode() > 1 {
		return report, fmt.Errorf("%w: %s", cmp.Or(err, errors.New("there is no report")), strings.ReplaceAll(strings.TrimSpace(stderr.String()), "\n", "; "))
	} else if len(report.Goals) == 0 {
		return report, errors.New("the task has no sorry")
	}
	return report, nil
}

var allowedList = regexp.MustCompile(`(?m)^Cpus_allowed_list:\s*(\S+)`)

// allowedCores returns n of the cores that this process may use.
func allowedCores(n int) (cores []string, _ error) {
	status, _ := os.ReadFile("/proc/self/status")
	list := allowedList.FindSubmatch(status)
	if _, err := exec.LookPath("taskset"); err != nil || list == nil {
		return nil, errors.New("-pin needs Linux, and taskset from util-linux")
	}
	for part := range strings.SplitSeq(string(list[1]), ",") {
		from, to, _ := strings.Cut(part, "-")
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(cmp.Or(to, from))
		for core := first; core <= last; core++ {
			cores = append(cores, strconv.Itoa(core))
		}
	}
	if len(cores) < n {
		return nil, fmt.Errorf("-pin needs a core for each of %d jobs, and there are %d", n, len(cores))
	}
	return cores[:n], nil
}
