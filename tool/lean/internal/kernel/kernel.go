// Package kernel has Lean's kernel check modules again, in a process where none
// of their code runs.
package kernel

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lode-agent/lode/policy/sandbox"
)

// Root is the first part of the name under which a project's module is imported.
const Root = "LodeChecked"

const (
	maxProcesses      = 4
	modulesPerProcess = 16 // fewer do not repay its start
	maxOutputBytes    = 256 << 20
)

// A Kernel is a Lean toolchain, and the modules that it may import.
type Kernel struct {
	// Box must be able to read the search path and the files, and none of their code may have run in it.
	Box     *sandbox.Box
	Program Program
	Env     []string
	// SearchPath comes after the toolchain's own modules.
	SearchPath []string
}

// A Result is the kernel's word on one module.
type Result struct {
	// Error says why none of it could be checked.
	Error string
	// Constants are in the file's order.
	Constants []Constant
	// Origins has the module of each dependency's definition that a statement or definition mentions.
	Origins map[string]string
}

// A Constant is the kernel's word on one declaration.
type Constant struct {
	// Rejected says why, if it was.
	Rejected string
	// Predicate reports that it is a proposition, a set or a relation, or a structure that holds one.
	Predicate bool
	// Proof reports that it is a definition whose type is a proposition.
	Proof bool
	// Trusts names the axioms and open theorems of dependencies that it rests on.
	Trusts []string
}

// Replay checks each file on top of its imports, which it believes. The files
// must come from olean's Rewrite, with each constant after those that it uses.
func (k Kernel) Replay(ctx context.Context, files []string) ([]Result, error) {
	if len(files) == 0 {
		return nil, nil
	}
	processes := min(1+len(files)/modulesPerProcess, runtime.GOMAXPROCS(0), maxProcesses)
	shares := slices.Collect(slices.Chunk(files, (len(files)+processes-1)/processes))
	results := make([][]Result, len(shares))
	group, ctx := errgroup.WithContext(ctx)
	for i, share := range shares {
		group.Go(func() error {
			for len(results[i]) < len(share) {
				some, err := k.run(ctx, share[len(results[i]):])
				if err != nil {
					return err
				}
				results[i] = append(results[i], some...)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(results...), nil
}

// run returns at least one result. A file on which Lean crashes is the last.
func (k Kernel) run(ctx context.Context, files []string) (results []Result, err error) {
	stdout, stderr := sandbox.NewHead(maxOutputBytes), sandbox.NewTail(1<<10)
	exit, err := k.Box.Reading(string(k.Program)).Run(ctx, sandbox.Command{
		Args:  append([]string{"lean", "--run", filepath.Join(string(k.Program), mainFile)}, k.SearchPath...),
		Env:   append(slices.Clone(k.Env), "LEAN_PATH="+string(k.Program)),
		Stdin: strings.NewReader(strings.Join(files, "\n") + "\n"), Stdout: stdout, Stderr: stderr,
	})
	if err != nil || ctx.Err() != nil {
		return nil, fmt.Errorf("start the kernel: %w", cmp.Or(ctx.Err(), err))
	}
	_, out, ready := strings.Cut("\n"+stdout.String(), "\nready\n")
	if !ready {
		return nil, fmt.Errorf("the kernel did not start: %.2000s%s", stdout, stderr)
	}
	if exit.Code == killed {
		return nil, fmt.Errorf("the kernel was killed, perhaps for lack of memory: %s", stderr)
	}
	for lines := json.NewDecoder(strings.NewReader(out)); len(results) < len(files); {
		var r Result
		if lines.Decode(&r) != nil {
			return append(results, Result{Error: fmt.Sprintf("the kernel ended with status %d. %s", exit.Code, stderr)}), nil
		}
		results = append(results, r)
	}
	return results, nil
}

// killed is the exit status after SIGKILL, which says nothing about the module.
const killed = 128 + 9
