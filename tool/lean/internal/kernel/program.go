package kernel

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/tool/lean/internal/olean"
)

//go:embed Replay.lean
var source []byte

const (
	module   = "LodeReplay"
	mainFile = "Main.lean"
)

// A Program is a directory with what [Kernel.Replay] runs.
type Program string

// Compiler returns how the program's Lean marks the files that it writes. The
// toolchain's own modules do not tell, since an earlier stage of Lean wrote them.
func (p Program) Compiler() (olean.Compiler, error) {
	f, err := os.Open(filepath.Join(string(p), module+".olean"))
	if err != nil {
		return olean.Compiler{}, err
	}
	defer f.Close()
	return olean.ReadCompiler(f)
}

// Compile returns the program, from the directory cache.
// Compiling it takes longer than most replays, so that is done once for
// each toolchain, which version identifies: calls that come meanwhile wait for it.
// The box must have run no one's code, and starts commands in dir.
func Compile(ctx context.Context, box *sandbox.Box, dir string, env []string, cache string, version string) (Program, error) {
	program := filepath.Join(cache, fmt.Sprintf("kernel-%.16x", sha256.Sum256(append([]byte(version), source...))))
	lock := flock.New(program + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", fmt.Errorf("wait for the judge's kernel program: %w", err)
	}
	defer lock.Close()
	if os.Chtimes(program, time.Time{}, time.Now()) == nil {
		return Program(program), nil
	}
	if err := os.WriteFile(filepath.Join(dir, module+".lean"), source, 0o600); err != nil {
		return "", err
	}
	out := sandbox.NewHead(2 << 10)
	exit, err := box.Run(ctx, sandbox.Command{Args: []string{"lean", module + ".lean", "-o", module + ".olean"}, Env: env, Stdout: out, Stderr: out})
	if err != nil {
		return "", fmt.Errorf("start lean: %w", err)
	}
	if exit.Code != 0 {
		return "", fmt.Errorf("the judge's kernel program does not compile with this version of Lean: %s", out)
	}
	compiled, err := os.ReadFile(filepath.Join(dir, module+".olean"))
	if err != nil {
		return "", err
	}
	staging, err := os.MkdirTemp(cache, "new-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)
	err = errors.Join(
		os.WriteFile(filepath.Join(staging, module+".olean"), compiled, 0o600),
		os.WriteFile(filepath.Join(staging, mainFile), []byte("import "+module+"\n"), 0o600),
	)
	if err != nil {
		return "", err
	}
	return Program(program), os.Rename(staging, program)
}
