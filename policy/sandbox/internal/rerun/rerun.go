// Package rerun runs some of a test binary's tests again, in other conditions.
package rerun

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// Unprivileged runs the named test as an ordinary user, which is uid if the
// caller is root, and through the wrapper command if there is one. After a
// slash, the name may have a pattern for subtests.
func Unprivileged(t *testing.T, uid int, test string, wrapper ...string) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out second runs as another user")
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// The go command keeps the binary where only its owner can reach.
	dir, err := os.MkdirTemp("/tmp", "rerun")
	must(err)
	defer os.RemoveAll(dir)
	binary, err := os.ReadFile("/proc/self/exe")
	must(err)
	program := filepath.Join(dir, "test")
	syscall.ForkLock.RLock() // a child forked meanwhile would keep the file busy
	err = os.WriteFile(program, binary, 0o700)
	syscall.ForkLock.RUnlock()
	must(err)

	test, subtests, _ := strings.Cut(test, "/")
	args := slices.Concat(wrapper, []string{program, "-test.v", "-test.run=^" + test + "$/" + subtests})
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin", "TMPDIR=" + dir, "CI=" + os.Getenv("CI")}
	if os.Getuid() == 0 {
		must(os.Chown(dir, uid, uid))
		must(os.Chown(program, uid, uid))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(uid)}}
	}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+test+" ") {
		t.Fatalf("%v\n%s", err, out)
	}
}
