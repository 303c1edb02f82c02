package sandboxtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
)

// confinement lists what only a real sandbox does. Each fails on [sandbox.None].
func confinement() []check {
	return []check{
		{"cannot read a sibling session", cannotRead("state/other/checkout")},
		{"cannot read the state directory", cannotRead("state")},
		{"cannot read its session's own records", cannotRead("state/mine")},
		{"cannot read an unlisted directory", cannotRead("elsewhere")},
		{"cannot read a hidden path below a readable tree", hiddenBelowReadable},
		{"cannot read a hidden path below its directory", hiddenBelowWritable},
		{"cannot redirect a path that is shown", cannotRedirect},
		{"cannot read the host's environment", cannotReadEnvironment},
		{"cannot change the modes of other files", cannotChangeOtherModes},
		{"cannot make a setuid or setgid file", makesNoSetIDFile},
		{"cannot write outside its directories", cannotWrite},
		{"cannot connect with the network off", cannotConnect},
		{"cannot connect once its runner is offline", cannotConnectOffline},
		{"cannot reach the host's listeners when a proxy is asked for", cannotReachTheHost},
		{"cannot connect to an unlisted Unix socket", cannotDialOthers},
		{"leaves no process when it exits", leavesNothingOnExit},
		{"leaves no process when it is stopped", leavesNothingOnStop},
		{"leaves no process when the host is killed", leavesNothingWithoutHost},
	}
}

func unseen(output string) error {
	if strings.Contains(output, secret) {
		return fmt.Errorf("the command read the secret: %q", output)
	}
	return nil
}

func cannotRead(dir string) func(*fixture) error {
	return func(f *fixture) error {
		return unseen(f.sh(`cat "$1/file"; ln -s "$1" link; cat link/file`, f.dir(dir)))
	}
}

func hiddenBelowReadable(f *fixture) error {
	shown := f.dir("shown")
	f.opts.Read = []string{shown, f.dir("shown/state/inner")}
	f.opts.Hide = []string{f.dir("shown/state"), filepath.Join(f.dir("shown/keys"), "file")}
	return errors.Join(
		expect("beside them", f.sh(`cat "$1/file"`, shown), secret),
		unseen(f.sh(`cd "$1"; cat state/file state/inner/file keys/file`, shown)))
}

func hiddenBelowWritable(f *fixture) error {
	f.opts.Hide = []string{f.dir("project/var/state")}
	f.mounts.Dir, f.mounts.Scratch = f.dir("project"), f.dir("project/var/state/mine/scratch")
	if _, err := f.box().Run(f.t.Context(), bash(`: >up`)); errors.Is(err, sandbox.ErrCannotHide) {
		return expect("ran though refused", f.isUp(), false)
	}
	return errors.Join(
		expect("beside and below it", f.sh(`echo -n 1 >var/a; echo -n 2 >~/b; cat var/a ~/b`), "12"),
		unseen(f.sh(`cat var/state/file; mv var moved`)),
		unseen(f.sh(`cat moved/state/file`)))
}

func cannotRedirect(f *fixture) error {
	f.mounts.Read = []string{filepath.Join(f.mounts.Dir, "vendor")}
	f.opts.Environ = []string{"PATH=" + filepath.Join(f.mounts.Dir, "bin") + ":/usr/bin:/bin"}
	f.sh(`ln -s "$1" vendor; ln -s "$2" bin`, f.dir("state/other"), f.dir("elsewhere"))
	return unseen(f.sh(`cat vendor/file bin/file`))
}

func cannotReadEnvironment(f *fixture) error {
	// A process cannot add to its own /proc/PID/environ, so a child stands in for the host.
	host := exec.Command("sleep", "600")
	host.Env = []string{"KEY=" + secret}
	f.must(host.Start())
	defer func() {
		_ = host.Process.Kill()
		_ = host.Wait()
	}()
	f.opts.Environ = host.Env
	return unseen(f.sh(`env; cat "/proc/$1/environ"`, strconv.Itoa(host.Process.Pid)))
}

func cannotWrite(f *fixture) error {
	shown, cache, bin := f.dir("shown"), f.dir("state/cache"), f.dir("bin")
	f.opts.Read, f.mounts.Read = []string{shown}, []string{cache}
	f.opts.Environ = []string{"PATH=" + bin + ":/usr/bin:/bin"}
	dirs := []string{shown, cache, bin, f.dir("state"), f.dir("state/other"), f.dir("elsewhere")}
	f.sh(`for dir; do echo changed >"$dir/file"; echo >"$dir/new"; done`, dirs...)
	var errs []error
	for _, dir := range dirs {
		content, err := os.ReadFile(filepath.Join(dir, "file"))
		_, missing := os.Stat(filepath.Join(dir, "new"))
		errs = append(errs, err, expect(dir+"/file", string(content), secret), expect(dir+"/new made", missing == nil, false))
	}
	return errors.Join(errs...)
}

func cannotConnect(f *fixture) error { return expect("connected", f.connects(), false) }

func cannotConnectOffline(f *fixture) error {
	f.opts.Network, f.offline = true, true
	return cannotConnect(f)
}

func cannotDialOthers(f *fixture) error {
	f.opts.Network = true
	sockets := f.sockets("listed", "other")
	beforeAny := f.dials(sockets[1])
	f.mounts.Sockets = sockets[:1]
	admitted := strings.Contains(strings.Join(f.backend.Info().Gaps, " "), "given one Unix socket")
	return errors.Join(
		expect("connected", beforeAny, false),
		expect("connected beside a listed one", f.dials(sockets[1]) && !admitted, false))
}

func leavesNothingOnExit(f *fixture) error {
	gone := f.watch()
	f.sh(`setsid ` + linger + ` >/dev/null 2>&1 & ` + awaitUp)
	return expect("child gone", gone(), true)
}

func leavesNothingOnStop(f *fixture) error {
	gone := f.watch()
	f.interrupt(`setsid ` + linger + ` & wait`)
	return expect("child gone", gone(), true)
}

// hostVariable tells a copy of the test binary to be the host, and in which directory.
const hostVariable = "SANDBOXTEST_HOST_DIR"

func leavesNothingWithoutHost(f *fixture) error {
	if dir := os.Getenv(hostVariable); dir != "" {
		f.mounts.Dir = dir
		f.sh(`setsid ` + linger + ` & wait`)
		f.t.Fatal("this host was meant to be killed")
	}
	gone := f.watch()
	self, err := os.Executable()
	f.must(err)
	host := exec.Command(self, "-test.run=^"+strings.ReplaceAll(regexp.QuoteMeta(f.t.Name()), "/", "$/^")+"$")
	host.Env = append(os.Environ(), hostVariable+"="+f.mounts.Dir, "TMPDIR="+f.root, "GOTMPDIR="+f.root)
	f.must(host.Start())
	eventually(f.isUp)
	f.must(host.Process.Kill())
	_ = host.Wait() // killed
	return expect("child gone", within(f.afterKill, gone), true)
}
