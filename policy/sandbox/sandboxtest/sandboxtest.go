// Package sandboxtest helps tests run real programs in a sandbox, and checks
// back ends against what a sandbox promises.
//
// Where a program is missing a test is skipped, unless CI=true, when it fails.
package sandboxtest

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
	"github.com/lode-agent/lode/policy/sandbox/gvisor"
)

var probe = sync.OnceValues(func() (sandbox.Backend, error) { return bwrap.New(context.Background()) })

// Need skips the test unless each program is on PATH. A bwrap or runsc that cannot make
// a sandbox counts as missing, and so does an elan proxy with no toolchain.
// The name "landlock" asks for a kernel that has it.
//
// Under go test -short it also skips a test that needs a program that is slow to
// start: a prover, a database, a browser, a package manager or gVisor.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	if i := slices.IndexFunc(programs, isSlow); i >= 0 && testing.Testing() && testing.Short() {
		t.Skipf("-short leaves out tests that need %s", programs[i])
	}
	for _, program := range programs {
		err := usable(program)
		switch {
		case err == nil:
		case inCI():
			t.Fatalf("this test needs %s, and CI=true forbids skipping it: %v", program, err)
		default:
			t.Skipf("this test needs %s: %v", program, err)
		}
	}
}

func isSlow(program string) bool {
	return slices.Contains([]string{"lake", "lean", "coqtop", "initdb", "chromium", "chromium-headless-shell", "cargo", "mvn", "npm", "pip", "runsc"}, program)
}

func usable(program string) error {
	if program == "landlock" {
		return kernelHasLandlock()
	}
	path, err := exec.LookPath(program)
	if err != nil {
		return err
	}
	switch program {
	case "bwrap":
		_, err = probe()
	case "runsc":
		_, err = gvisor.New(context.Background())
	case "lake", "lean":
		if _, noElan := os.Stat(filepath.Join(filepath.Dir(path), "elan")); noElan == nil {
			if out, failed := exec.Command(path, "--version").CombinedOutput(); failed != nil {
				err = fmt.Errorf("%s is elan's proxy: %s", path, bytes.TrimSpace(out))
			}
		}
	}
	return err
}

func inCI() bool { return os.Getenv("CI") == "true" }

// Runner returns a runner with the host's toolchains and no network. It uses
// bubblewrap where that works, and otherwise confines nothing.
func Runner(t testing.TB) *sandbox.Runner {
	t.Helper()
	backend, err := probe()
	if err != nil {
		if inCI() {
			t.Fatalf("CI=true forbids running unconfined: %v", err)
		}
		t.Logf("running unconfined: %v", err)
		backend = sandbox.None()
	}
	runner, err := sandbox.New(backend, sandbox.Options{Environ: os.Environ()})
	if err != nil {
		t.Fatal(err)
	}
	return runner
}

// Box returns a box of [Runner] on dir, with a scratch directory that lasts for the test.
func Box(t testing.TB, dir string) *sandbox.Box {
	t.Helper()
	return Runner(t).Box(sandbox.Mounts{Dir: dir, Scratch: t.TempDir()})
}
