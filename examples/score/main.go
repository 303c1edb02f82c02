// Score runs lode-cli prove on a file of tasks, and reports how many were proved
// and refuted, the time and the cost. Run again, it goes on where it stopped.
//
//	make score ARGS='-pin -jobs 2 tasks.jsonl'
//	make score ARGS='-model anthropic/claude-sonnet-5-5 -attempts 2 -budget usd=1 tasks.jsonl'
//
// Each line of the file is {"id", "theorem", "text"}: the text of a Lean file, and
// the theorem in it to prove. See docs/proving.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	if stop(); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "score:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("score [flags] TASKS.jsonl", flag.ContinueOnError)
	var (
		program  = flags.String("lode-cli", "lode-cli", "the `program` to measure")
		results  = flags.String("results", "score.jsonl", "the `file` that keeps each task's result, and its proof")
		project  = flags.String("project", "", "a `directory` whose lakefile, manifest and toolchain each task gets")
		seconds  = flags.Float64("seconds", 60, "automation's time for each sorry")
		model    = flags.String("model", "", "the model, as `PROVIDER/NAME`; without it only automation runs")
		attempts = flags.Int("attempts", 1, "the model's sessions for each task")
		budget   = flags.String("budget", "usd=1", "what the model may spend on each task")
		jobs     = flags.Int("jobs", 1, "how many tasks run at once")
		pin      = flags.Bool("pin", false, "keep each task to one core of its own (Linux, with taskset)")
	)
	if err := flags.Parse(args); err != nil {
		return err
	} else if flags.NArg() != 1 || *jobs < 1 {
		return errors.New("give flags and then one file of tasks, with -jobs at least 1: see -help")
	}
	p := prover{program: *program, project: *project, flags: []string{"--seconds", strconv.FormatFloat(*seconds, 'f', -1, 64), "--no-model"}}
	if *model != "" {
		p.flags = append(p.flags[:2], "--model", *model, "--attempts", strconv.Itoa(*attempts), "--budget", *budget)
	}
	tasks, err := readTasks(flags.Arg(0))
	if err != nil {
		return err
	}
	cores := make([]string, *jobs)
	if *pin {
		if cores, err = allowedCores(*jobs); err != nil {
			return err
		}
	}
	if err := p.identify(*pin); err != nil {
		return err
	}
	log, err := openLog(*results)
	if err != nil {
		return err
	}
	defer log.Close()

	err = score(ctx, p, tasks, cores, log, out)
	var done []result
	for _, t := range tasks {
		if r, ok := log.results[p.key(t)]; ok {
			done = append(done, r)
		}
	}
	fmt.Fprintln(out, summary(done, len(tasks)))
	return err
}

// score runs the tasks that have no result yet, one at a time on each of cores.
func score(ctx context.Context, p prover, tasks []task, cores []string, log *resultLog, out io.Writer) error {
	todo := make(chan task, len(tasks))
	for _, t := range tasks {
		if r, ok := log.results[p.key(t)]; !ok || r.Status == failed {
			todo <- t
		}
	}
	if close(todo); len(todo) == 0 {
		return nil
	}
	fmt.Fprintf(out, "%d of %d tasks to run\n", len(todo), len(tasks))
	// The first run with a toolchain compiles lode's plugins, which is no task's time.
	if r := p.prove(ctx, task{Text: "theorem warm_up (n : Nat) : n ≤ n + 1 := by\n  sorry\n"}, ""); r.Status == failed {
		return fmt.Errorf("lode-cli prove does not work: %s", r.Detail)
	}

	var mu sync.Mutex
	var errs []error
	var workers sync.WaitGroup
	for _, core := range cores {
		workers.Go(func() {
			for t := range todo {
				r := p.prove(ctx, t, core)
				if ctx.Err() != nil {
					return
				}
				mu.Lock()
				fmt.Fprintln(out, r)
				if errs = append(errs, log.add(r)); r.Status == failed {
					errs = append(errs, fmt.Errorf("%s failed, and will be run again next time", t.ID))
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	return errors.Join(append(errs, context.Cause(ctx))...)
}
